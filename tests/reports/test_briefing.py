"""What is selected for a session, before it is fitted to a budget."""

import pytest

from backlog_memory.base.clock import Deadline
from backlog_memory.reports import Request, context
from backlog_memory.reports.briefing import RelevanceFilter, brief, brief_in_short
from backlog_memory.reports.handover import pieces_of
from backlog_memory.reports.selection import ReportInputs
from tests.samples import CAUSE, fill_memory, know
from tests.steps import ask, change, code


def briefed(repo, *, budget=9500, given=None, **request):
    return ask(repo, lambda index: brief(ReportInputs(index), Request(**request), budget, given))


def said(notes):
    return [f"{label or ''}{note.text.partition(':')[0]}" for note, label in notes]


@pytest.fixture
def ruled(bare):
    fill_memory(bare, 1, Key_Decisions=["By wire."], Open_Questions=["By post?"], Notes=["Half way."])
    know(bare, "advice", "rule", "enforcement: advisory")
    know(bare, "law", "rule", "enforcement: strict")
    know(bare, "need", "requirement")
    know(bare, "tip", "lesson", "enforcement: strict")
    return bare


@pytest.mark.parametrize(
    ("options", "standing", "others"),
    [
        ({}, ["Rule (strict): Law", "Requirement: Need"], 2),
        ({"advisory": True}, ["Rule (strict): Law", "Requirement: Need", "Rule (advisory): Advice"], 1),
        ({"given": []}, [], 0),
    ],
)
def test_what_is_always_shown_and_what_is_only_counted(ruled, options, standing, others):
    found = briefed(ruled, **options)
    assert (said(found.standing), found.relevant, found.other_knowledge) == (standing, [], others)


def test_a_subagent_gets_the_decisions_and_the_strict_rules_alone(ruled):
    found = ask(ruled, lambda index: brief_in_short(ReportInputs(index), Request(), 3000))
    assert [one.note.text for one in found.handovers[0].memory] == ["By wire."]
    assert said(found.standing) == ["Rule (strict): Law"]


@pytest.mark.parametrize(
    ("own", "other", "is_later", "is_named"),
    [
        ("In Progress", "Done", True, True),
        ("To Do", "Done", True, True),
        ("In Progress", "Done", False, False),
        ("In Progress", "In Progress", True, False),
        ("Done", "Done", True, False),
    ],
)
def test_work_on_its_files_is_named_if_that_was_finished_since_the_task_was_written(
    bare, own, other, is_later, is_named
):
    def work():
        bare.task(2, other, "Gamma")
        change(bare, "task-2: mend it", {"app.py": code("mend", 2)})

    change(bare, "Begin", {"app.py": code("parse", 2)})
    if not is_later:
        work()
    bare.task(1, own, "Delta", body="Look at `app.py`.")
    bare.commit(message="Plan")
    change(bare, "task-1: begin", {"app.py": code("own", 2)})
    if is_later:
        work()
    related = [(one.task_id, one.remark) for one in briefed(bare, task_id="1").related]
    assert related == [("task-2", "Done; changed `app.py` since this task was written")] * is_named


@pytest.mark.parametrize(("date", "is_named"), [("2025-01-01T20:00:00Z", False), ("2025-01-05T00:00:00Z", True)])
def test_a_task_that_is_not_committed_goes_by_its_date(bare, date, is_named):
    bare.task(2, "Done", "Gamma")
    bare.write("app.py", code("parse", 2))
    bare.commit(message="task-2: mend it", GIT_COMMITTER_DATE=date)
    bare.task(1, "In Progress", "Delta", body="Look at `app.py`.")
    assert [one.task_id for one in briefed(bare).related] == ["task-2"] * is_named


def test_constraints_on_the_changed_files_lead_and_what_no_page_could_hold_is_counted(bare):
    know(bare, "tip", "lesson", body="See `app.py`.")
    change(bare, "Parse\n\nDecision: by line\nLimit: integers", {"app.py": code("parse", 4)})
    bare.task(1, "In Progress", "Delta")
    bare.add("app.py", "more = 1\n")
    whole, cut = briefed(bare), briefed(bare, budget=120)
    assert (said(whole.relevant), whole.beyond_budget) == (["integers", "Lesson: Tip", "by line"], 0)
    assert (said(cut.relevant), cut.beyond_budget) == (["integers", "Lesson: Tip"], 1)


@pytest.mark.parametrize(
    ("branch", "handed_over", "also_started", "unassigned"),
    [("main", ["task-1", "task-2"], [], ["app.py"]), ("task-2", ["task-2"], ["task-1"], [])],
)
def test_who_is_handed_over_and_whose_the_uncommitted_files_are(bare, branch, handed_over, also_started, unassigned):
    for number in (1, 2):
        bare.task(number, "In Progress")
    bare.commit()
    bare.git("switch", "-qC", branch)
    bare.write("app.py", "1\n")
    found = briefed(bare)
    assert ([one.task_id for one in found.handovers], found.also_started) == (handed_over, also_started)
    assert (found.unassigned.paths, found.files) == (unassigned, ["app.py"])
    assert briefed(bare, with_uncommitted=False).files == []


@pytest.mark.parametrize(
    ("notes", "longest", "is_held"),
    [
        (CAUSE, 500, True),
        (f"{CAUSE} {'Then more was done. ' * 9}", 100, True),
        (f"{'First this was done. ' * 9}{CAUSE}", 100, False),
    ],
    ids=["whole", "cut after it", "cut before it"],
)
def test_a_piece_of_the_task_delivers_the_reasons_that_are_left_in_it(bare, notes, longest, is_held):
    bare.task(1, "In Progress", body=f"A job.\n\n## Implementation Notes\n\n{notes}")
    (handover,) = briefed(bare).handovers
    ((sentence, *_),) = handover.sentences.values()
    (piece,) = pieces_of(handover, longest).task_notes
    assert (sentence.ref in piece.holds) == is_held


@pytest.mark.parametrize(
    ("criteria", "expected"),
    [
        ("- [ ] #1 Pears", "## Still to do\n- #1 Pears\n"),
        ("- [x] #1 Plums\n- [ ] #2 Pears", "## Still to do (1 other criterion is met)\n- #2 Pears\n"),
        ("- [x] #1 Plums", "## Still to do\nEvery acceptance criterion is met.\n"),
    ],
)
def test_the_criteria_that_are_left(bare, criteria, expected):
    bare.task(1, "In Progress", body=f"Sell.\n\n## Acceptance Criteria\n\n{criteria}")
    assert ask(bare, lambda index: context.render(index, Request()).text) == f"# task-1: Job 1\n\nSell.\n\n{expected}"


@pytest.mark.parametrize(("status", "has_closing"), [("In Progress", False), ("To Do", True)])
def test_in_a_small_budget_the_closing_lines_give_way_to_a_task(bare, status, has_closing):
    bare.task(1, status)
    bare.task(2, "Done", "Gamma")
    text = ask(bare, lambda index: context.render(index, Request(budget=250)).text)
    assert ("Not shown" in text, "# task-1" in text) == (has_closing, not has_closing)


def handed_over(repo, **options):
    (handover,) = briefed(repo, task_id="1", **options).handovers
    return handover


@pytest.mark.parametrize(("status", "shown"), [("In Progress", ""), ("To Do", "To Do"), ("Done", "Done")])
def test_a_handover_gives_the_status_unless_the_task_is_started_and_its_references(bare, status, shown):
    bare.task(1, status, extra="references: [a.md]\ndocumentation: [b.md]\n")
    handover = handed_over(bare)
    assert (handover.status, handover.references, handover.problems) == (shown, ["a.md", "b.md"], [])


def test_a_file_with_later_edits_is_listed_as_not_committed(bare):
    bare.task(1, "In Progress")
    change(bare, "task-1: begin", {"a.py": "1\n", "b.py": "1\n"})
    bare.add("b.py", "2\n")
    assert (handed_over(bare).committed.paths, handed_over(bare).uncommitted.paths) == (["a.py"], ["b.py"])


def test_a_note_is_handed_over_once_wherever_it_was_written(bare):
    fill_memory(bare, 1, Notes=["Sell pears.", "By wire.", "By wire.", "Given."])
    bare.task(1, "In Progress", body="Sell pears.\n\n## Implementation Notes\n\n- By wire.\n- By post.")
    given = [one.note.ref for one in handed_over(bare).memory if one.note.text == "Given."]
    handover = handed_over(bare, given=given)
    assert [one.note.text for one in handover.memory] == ["By wire."]
    assert [one.item for one in handover.text.notes] == ["By post."]


def test_of_a_huge_memory_only_twice_a_page_is_judged(bare):
    fill_memory(bare, 1, Notes=[f"Step {number:02} {'x' * 22}" for number in range(20)])
    handover = handed_over(bare, budget=200)
    assert ([one.note.text[5:7] for one in handover.memory], handover.beyond_budget) == ([*map(str, range(11, 20))], 11)


@pytest.mark.parametrize(
    ("step", "times"), [("Run the tests.", 2), ("Run the tests of the parser, and of the feed too.", 1)]
)
def test_only_a_long_passage_counts_as_repeated(bare, step, times):
    bare.task(1, "In Progress", body=f"{step}\n\n## Implementation Plan\n\n{step}")
    text = handed_over(bare).text
    assert len(text.description + text.plan) == times


def test_of_a_notes_remarks_the_one_that_calls_it_stale_is_given(bare):
    know(bare, "need", "requirement", body="See `moved.py` and `gone.py`.")
    change(bare, "Begin", {"moved.py": code("parse", 5), "gone.py": code("feed", 5)})
    bare.git("mv", "moved.py", "here.py")
    bare.remove("gone.py")
    bare.commit()
    ((note, _),) = briefed(bare).standing
    assert ["gone.py" in remark for remark in note.remarks] == [True]


def test_the_notes_on_its_files_are_neither_knowledge_nor_the_tasks_own(bare):
    know(bare, "tip", "lesson", body="See `app.py`.")
    fill_memory(bare, 1, Notes=["Constraint: Own, in `app.py`."])
    fill_memory(bare, 2, Notes=["Constraint: Theirs, in `app.py`."])
    change(bare, "Begin", {"app.py": "1\n"})

    def on_files(index):
        inputs = ReportInputs(index)
        return RelevanceFilter(inputs, [inputs.look_up("1").task], ["app.py"], ()).notes_on_files()

    assert [one.note.text for one in ask(bare, on_files)] == ["Theirs, in `app.py`."]


@pytest.mark.parametrize(("seconds", "given", "is_told"), [(60, None, True), (60, [], False), (None, None, False)])
def test_an_agent_is_told_at_its_start_that_a_rule_could_not_be_read(bare, seconds, given, is_told):
    know(bare, "law", "rule", "enforcement: [strict")
    text = ask(bare, lambda index: context.render(index, Request(), given).text, seconds and Deadline(seconds))
    assert text.strip() == "Could not be read: 1 file of notes. `backlog-memory notes` says why." * is_told
