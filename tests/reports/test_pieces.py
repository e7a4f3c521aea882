"""The parts from which a context and a review are put together."""

import pytest

from backlog_memory.recall.shown import MaskedNote
from backlog_memory.reports import context, review_text
from backlog_memory.reports.briefing import Briefing
from backlog_memory.reports.context import Cuts
from backlog_memory.reports.handover import FileList, file_lines
from backlog_memory.reports.markdown import Piece, PieceSet, Rendered, note_bullet
from backlog_memory.reports.review_text import ReviewItem, ReviewReport

NOTE = MaskedNote("r", "constraint", "Whole cents only.", "memory", "task-1", "2025-01-02", inferred=False)
GUESS = NOTE._replace(kind="decision", inferred=True)


@pytest.mark.parametrize(
    ("note", "options", "expected"),
    [
        (NOTE, {}, "- Constraint: Whole cents only. [r]\n"),
        (NOTE._replace(remarks=("a", "b")), {"label": ""}, "- Whole cents only. (a; b) [r]\n"),
        (NOTE, {"most_chars": 17}, "- Constraint: Whole cents only. [r]\n"),
        (NOTE, {"most_chars": 13}, "- Constraint: Whole cents… [r]\n"),
        (GUESS, {"most_chars": 13}, "- Whole cents only. [r]\n"),
        (NOTE._replace(text="```\nx\n```"), {}, "- Constraint:\n  ```\n  x\n  ```\n  [r]\n"),
        (NOTE._replace(text="```\nx\n```", remarks=("a",)), {"label": ""}, "- ```\n  x\n  ```\n  (a) [r]\n"),
    ],
)
def test_a_notes_bullet(note, options, expected):
    assert note_bullet(note, **options) == expected


@pytest.mark.parametrize(
    ("refs", "given", "was_given"),
    [
        ((), [], False),
        (("a", "b"), ["a"], False),
        (("a", "b"), ["a", "b"], True),
        ((), [Piece("", text="x").name], True),
    ],
)
def test_a_piece_was_given_as_itself_or_as_all_its_notes(refs, given, was_given):
    assert Piece("# Part", text="x\n", refs=refs).was_given(given) == was_given


@pytest.mark.parametrize(
    ("room", "expected"),
    [
        (16, ""),
        (17, "# A\n\n## B\n- two\n"),
        (23, "# A\n\n## B\n- one\n- two\n"),
        (37, "# A\n\n## C\n- three\n\n## B\n- one\n- two\n"),
    ],
)
def test_a_piece_pays_for_the_headings_that_it_is_the_first_to_need(room, expected):
    page, rows = PieceSet(room), [("## B", "two", 2), ("## B", "one", 1), ("## C", "three", 0)]
    page.add([Piece("# A", section, f"- {text}\n", (at,)) for section, text, at in rows], room)
    assert Rendered(page.in_order(["# A"])).text == expected


@pytest.mark.parametrize(
    ("cuts", "said", "command"),
    [
        (Cuts({"task-1": 2}, ["a.md"], 0, 0, 1), "2 entries of task-1, part of `a.md`, 1 other note", "view task-1"),
        (Cuts({}, [], 1, 2, 0), "1 started task, 2 rules or requirements", "context --budget 50000"),
        (Cuts(dict.fromkeys("abcd", 1), [], 0, 0, 0), "parts of 4 memories", "view a"),
    ],
)
def test_the_line_that_counts_what_was_cut(cuts, said, command):
    assert cuts.line() == f"\nLeft out for space: {said}. `backlog-memory {command}` shows more.\n"


@pytest.mark.parametrize(
    ("fields", "is_complete", "expected"),
    [
        ({}, True, []),
        ({"standing": [NOTE]}, True, ["No task is started"]),
        ({"other_tasks": 2}, True, ["No task is started", "Not shown: 2 finished tasks"]),
        ({"handovers": [1], "other_knowledge": 1}, True, ["Not shown: 1 knowledge entry"]),
        ({"handovers": [1], "also_started": ["task-2"]}, True, ["Also started: task-2"]),
        ({"handovers": [1], "other_tasks": 2}, False, ["The history is still being read"]),
    ],
)
def test_the_closing_lines(fields, is_complete, expected):
    briefing = Briefing([], [], FileList([], 0), [], [], [], 0, 0, 0, [])._replace(**fields)
    said = context.closing_lines(briefing, is_complete=is_complete).strip().splitlines()
    assert [line.replace(",", ".").partition(".")[0] for line in said] == expected


def test_files_are_listed_ten_to_a_line_and_the_rest_are_counted():
    first = ", ".join(f"`{name}`" for name in "abcdefghij")
    assert file_lines("New", FileList(list("abcdefghijk"), 3)) == [f"- New: {first}\n", "- New: `k`, and 3 more\n"]


@pytest.mark.parametrize(
    ("note", "relation", "has_advice"), [(NOTE, "removes", True), (NOTE, "ends", False), (GUESS, "removes", False)]
)
def test_a_review_says_how_to_supersede_only_a_written_note_that_still_holds(note, relation, has_advice):
    report = ReviewReport([ReviewItem("a.py", (), relation, note, "commit 1a2b3c4")])
    forms = review_text.as_text, review_text.as_markdown, review_text.as_github
    assert ["Supersedes: REF" in "".join(form(report)) for form in forms] == [has_advice] * 3


@pytest.mark.parametrize("unread", [[], ["It is shallow."]])
def test_an_empty_review_says_only_what_it_could_not_read(unread):
    assert review_text.as_markdown(ReviewReport(unread=unread)) == unread
