"""Which tasks another branch works on, and with which commits."""

import pytest

from backlog_memory.recall.branch_work import BranchCommit, by_task
from tests.recall.sides import DB, decide, listed, plan, rows, squash, worktree
from tests.scratch import memory_text
from tests.steps import change


@pytest.mark.parametrize(
    ("steps", "named", "expected"),
    [
        ("a: :", "", "b= a=01"),
        (": a: : b: :", "", "a=012 b=34"),
        ("a: b: a:", "", "b=1 a=02"),
        ("a:b :b", "", "a=0 b=1"),
        (":ab x:", "", "a=01 b=01"),
        ("a: x:x", "b", "a=0 b=1"),
        (":", "", "a= b="),
    ],
)
def test_a_commit_that_names_no_task_joins_the_one_before(steps, named, expected):
    """A step is its owner and the tasks that it touches. Only a and b are worked on, and the latest comes last."""
    pairs = (step.split(":") for step in steps.split())
    commits = [BranchCommit(at, [], owner or None, list(touched)) for at, (owner, touched) in enumerate(pairs)]
    found = by_task(commits, "ab", list(named))
    assert " ".join(f"{key}={''.join(str(one.commit) for one in own)}" for key, own in found.items()) == expected


@pytest.mark.parametrize(
    ("before", "now", "body", "has_memory", "is_work"),
    [
        ("To Do", "In Progress", "", False, True),
        ("To Do", "Done", "", False, True),
        ("To Do", "To Do", "Planned better.", False, False),
        ("To Do", "To Do", "", True, True),
        ("In Progress", "In Progress", "Half way.", False, True),
        ("In Progress", "In Progress", "", True, True),
        ("In Progress", "Done", "", False, True),
        ("In Progress", "To Do", "", False, False),
        ("Done", "Done", "Spelt better.", False, False),
        ("Done", "In Progress", "", False, True),
    ],
)
@pytest.mark.parametrize("is_committed", [True, False])
def test_which_changes_to_a_task_are_work_on_it(bare, before, now, body, has_memory, is_work, is_committed):
    bare.task(1, before)
    bare.commit()
    side = worktree(bare, "side")
    side.task(1, now, body=body)
    if has_memory:
        side.write("backlog/memory/task-1.md", memory_text())
    if is_committed:
        side.commit()
    assert listed(bare) == [("task-1", "side")] * is_work


def test_a_task_that_is_taken_up_again_is_work_until_that_is_merged(bare):
    bare.task(1, "Done")
    bare.commit()
    side = worktree(bare, "task-1")
    side.task(1, "Done", body="It needed a second fix.")
    change(side, "Mend it again", {DB: "more\n"})
    assert listed(bare) == [("task-1", "task-1")]
    squash(bare, "task-1")
    change(bare, "Go on", {DB: "ours\n"})
    assert listed(bare) == []


def test_a_new_label_is_no_work_on_a_started_task(bare):
    bare.task(1, "In Progress")
    bare.commit()
    worktree(bare, "side").task(1, "In Progress", extra="labels: [api]\n")
    assert listed(bare) == []


@pytest.mark.parametrize(
    ("text", "expected"), [(memory_text(7, title="Only there"), [("task-7", "Only there")]), ("", [])]
)
def test_a_task_that_we_lack_is_known_by_its_memory_or_not_at_all(bare, text, expected):
    side = worktree(plan(bare), "task-7")
    change(side, "Work", {DB: "more\n"} | ({"backlog/memory/task-7.md": text} if text else {}))
    assert [(row["task_id"], row["title"]) for row in rows(bare)] == expected


def test_a_note_that_is_taken_back_there_is_not_told(bare):
    side = worktree(plan(bare), "task-1")
    decide(side, "Kept.", "Deleted.", "Struck.")
    first = change(side, "Try\n\nDecision: superseded", {DB: "more\n"})
    change(side, f"Go on\n\nDecision: newer\nSupersedes: {first}", {DB: "more\n"})
    side.replace("backlog/memory/task-1.md", "- 2025-01-02 10:01 - Deleted.\n", "")
    side.replace("backlog/memory/task-1.md", "2025-01-02 10:02 - Struck.", "~~2025-01-02 10:02 - Struck.~~")
    assert [note["text"] for row in rows(bare) for note in row["notes"]] == ["Kept.", "newer"]


def test_a_branch_with_no_common_commit_is_passed_over_in_silence(bare, capsys):
    plan(bare).git("switch", "-q", "--orphan", "task-1")
    change(bare, "task-1: begin", {"site.html": "x\n"})
    bare.git("switch", "-q", "main")
    assert (listed(bare), capsys.readouterr().err) == ([], "")
