"""Which sentences of a task are reasons."""

import pytest

from backlog_memory.backlog.project import Project
from backlog_memory.backlog.settings import Settings
from backlog_memory.backlog.tasks import Task
from backlog_memory.base.text import short_hash
from backlog_memory.notes import from_task

REASON = "Chose a bucket because a window lets bursts through."


@pytest.fixture
def notes_in(tmp_path):
    def read(body, status="In Progress", **settings):
        project = Project(tmp_path / "backlog")
        project.settings = Settings(**settings)
        task = Task("tasks/task-1.md", "task-1", "task-1", status=status, created="2025-01-01", body=body)
        return [(note.kind, note.text) for note in from_task.read(project, task)]

    return read


@pytest.mark.parametrize(
    ("sentence", "kind"),
    [
        (REASON, "decision"),
        ("The cache is per process, to avoid a lock.", "decision"),
        ("Tried a fixed window first, but it doubles at the edge.", "rejected"),
        ("Sharding was rejected because it multiplies the set-up.", "rejected"),
        ("The queue must stay ordered for the replay.", "constraint"),
        ("The driver doesn\u2019t support streaming yet.", "constraint"),
        ("The hang was caused by an unread pipe.", "lesson"),
        ("Tried it on staging.", None),
        ("Updated the limiter and its docs.", None),
        ("Negative amounts are rejected with an error.", None),
        ("It now prints JSON instead of text.", None),
        ('The error says "cannot start because the port is taken".', None),
        ("All 12 tests pass, because the fixture is new.", None),
        ("Rebased onto main because of a conflict.", None),
        ("Chose these three because they are small:", None),
    ],
)
def test_only_a_reason_a_limit_or_a_failure_is_kept(notes_in, sentence, kind):
    assert notes_in(f"## Implementation Notes\n\n- {sentence}\n") == ([(kind, sentence)] if kind else [])


@pytest.mark.parametrize(
    ("body", "is_read"),
    [
        ("## Final Summary\r\n\r\n{}\r\n", True),
        ("## Implementation Notes\n\n## Design\n\n{}\n", True),
        ("<!-- COMMENTS:BEGIN -->\nauthor: a\ncreated: 2025-01-01\n---\n{}\n---\n<!-- COMMENTS:END -->\n", True),
        ("## Description\n\n{}\n", False),
        ("## Implementation Notes\n\nDone.\n\n## Implementation Plan\n\n1. {}\n", False),
        ("<!-- SECTION:PLAN:BEGIN -->\n## Notes\n{}\n<!-- SECTION:PLAN:END -->\n", False),
        ("## Implementation Notes\n\n- [x] {}\n", False),
        ("## Implementation Notes\n\n```\n{}\n```\n", False),
    ],
)
def test_only_what_was_written_after_the_work_is_read(notes_in, body, is_read):
    assert notes_in(body.format(REASON)) == ([("decision", REASON)] if is_read else [])


@pytest.mark.parametrize(
    ("written", "kept"),
    [
        (
            "Done. Chose a bucket, e.g. for `a. b`, because\nbursts are fine. Next.",
            "Chose a bucket, e.g. for `a. b`, because bursts are fine.",
        ),
        (
            "Added a flag. Polls every second. This is because inotify drops events.",
            "Polls every second. This is because inotify drops events.",
        ),
        ("It stays off because it is slow.", None),
        (f"Second review round: {REASON}", REASON),
        ("**Decision:** keep the **old** parser for now.", "keep the old parser for now."),
        (f"{REASON}\n\n## Final Summary\n\nChose a bucket because a window lets bursts in.", REASON),
        ("### Known limitations\n\n- One process for each folder.", "One process for each folder."),
    ],
)
def test_a_note_is_whole_and_stands_alone(notes_in, written, kept):
    assert [text for _, text in notes_in(f"## Implementation Notes\n\n{written}\n")] == ([kept] if kept else [])


@pytest.mark.parametrize(
    ("sentence", "cue"),
    [("Ein Bucket, weil Spitzen erlaubt sind.", "Weil"), ("因为窗口太小所以使用令牌桶。", "因为")],
)
def test_a_project_adds_cues_of_its_own(notes_in, sentence, cue):
    body = f"## Implementation Notes\n\n{sentence}\n"
    assert (notes_in(body), notes_in(body, cues={"decision": [cue]})) == ([], [("decision", sentence)])


def test_a_description_counts_once_its_task_is_finished(notes_in):
    body = "## Description\n\nThe parser dropped the last row, because the file had no final newline.\n"
    assert [len(notes_in(body, status)) for status in ("To Do", "In Progress", "Done")] == [0, 0, 1]


def test_a_project_can_turn_the_picker_off(notes_in):
    body = f"## Implementation Notes\n\n{REASON}\n"
    assert [len(notes_in(body, inferred_notes=is_on)) for is_on in (True, False)] == [1, 0]


def test_a_finished_tasks_description_is_marked_as_from_before_its_work(bare):
    problem = "The lexer in `lex.py` drops the rest of a string, because it stops at an escaped quote."
    fix = "We scan `lex.py` input by hand, because the regex engine cannot look behind."
    bare.write("lex.py", "pass\n")
    bare.task(1, "Done", body=f"{problem}\n\n## Implementation Notes\n\n{fix}\n\nReason: Clear win for UX")
    said = bare.cli("context", "--path", "lex.py").stdout.splitlines()[1:]
    assert {problem in line: "before that task was done" in line for line in said} == {True: True, False: False}
    assert len(bare.json("notes")) == 2


def test_a_sentence_is_also_known_by_the_ref_of_its_part_after_an_abbreviation(tmp_path):
    rest = "East replica because a window lets bursts through."
    body = f"## Implementation Notes\n\nChose the U.S. {rest}\n"
    task = Task("tasks/task-1.md", "task-1", "task-1", status="In Progress", body=body)
    (note,) = from_task.read(Project(tmp_path / "backlog"), task)
    assert note.text == f"Chose the U.S. {rest}" and note.is_named(f"task-1#{short_hash(rest)}")
