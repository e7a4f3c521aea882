"""What is selected for a session, before it is fitted to a budget."""

import pytest

from backlog_memory.reports import Request, context
from backlog_memory.reports.briefing import brief, brief_in_short
from backlog_memory.reports.handover import pieces_of
from backlog_memory.reports.selection import ReportInputs
from tests.samples import fill_memory, know
from tests.steps import ask, change, code

CAUSE = "The feed repeated rows, because the vendor resends a page."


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
