"""Which tasks a commit belongs to, wherever that is asked."""

import pytest

from backlog_memory.backlog import ids
from tests.steps import change, notes_for, origins


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        ("Finish task 3", ["task-3"]),
        ("Task 3: retry; TASK-04.1 and job_5", ["task-3", "task-4.1", "task-5"]),
        ("Retry the task 3 times", []),
        ("Retry task 3 times, and give each task 20 tries", []),
        ("Let task 30s run; subtask-3", []),
        ("Redo the task-3 export", ["task-3"]),
    ],
)
def test_a_count_is_no_task(text, keys):
    assert [key.replace("job", "task") for key in ids.mentioned(text, "job")] == keys


@pytest.mark.parametrize(
    "message", ["task-7: bound it", "Bound it\n\nTask: task-7", "Bound it (#4)\n\n* task-7: begin"]
)
def test_every_command_agrees_on_a_commits_task(bare, message):
    bare.task(7, "To Do")
    bare.commit()
    bare.git("switch", "-qc", "limits")
    change(bare, message, {"a.py": "pass\n"})
    assert origins(bare, "a.py") == ["task-7"] and "`a.py`" in bare.cli("context", "7").stdout
    bare.cli("append", "7", "Bounded at 64.", "--section", "decisions")
    assert "Bounded at 64." in bare.cli("pr-section").stdout
    bare.git("stash", "-u")
    bare.git("switch", "-q", "main")
    assert [row["task_id"] for row in bare.json("elsewhere")] == ["task-7"]


def test_the_innermost_merge_that_names_a_task_decides(bare):
    for number in (1, 2):
        bare.task(number, "In Progress")
    bare.commit()
    for branch in ("outer", "middle", "inner"):
        bare.git("switch", "-qc", branch)
        change(bare, "Step", {f"{branch}.py": "pass\n"})
    for target, source, message in [
        ("middle", "inner", "task-2"),
        ("outer", "middle", "Join"),
        ("main", "outer", "task-1"),
    ]:
        bare.git("switch", "-q", target)
        bare.git("merge", "-q", "--no-ff", source, "-m", message)
    assert [origins(bare, f"{name}.py") for name in ("outer", "middle", "inner")] == [
        ["task-1"],
        ["task-1"],
        ["task-2"],
    ]
    handover = bare.cli("context", "1").stdout
    assert "`middle.py`, `outer.py`" in handover and "inner.py" not in handover


def test_an_empty_folder_where_a_packed_branch_would_be_stops_nothing(bare):
    commit = change(bare, "Step", {"a.py": "pass\n"})
    bare.git("pack-refs", "--all")
    (bare.root / ".git/refs/heads/main").mkdir()
    assert origins(bare, "a.py") == [commit]


@pytest.mark.parametrize(("noted", "owners"), [((1,), ["task-1"]), ((), []), ((1, 2), [])])
def test_a_commit_that_names_no_task_belongs_to_the_one_that_it_adds_notes_to(bare, noted, owners):
    for number in (1, 2):
        bare.task(number, "In Progress")
    bare.commit()
    bare.cli("create", "1")
    for number in noted:
        bare.cli("append", str(number), "Git LFS", "--result", "rejected", "--reason", "It costs money.")
    commit = change(bare, "Size limit (#12)", {"size.py": "limit = 100\n"})
    assert origins(bare, "size.py") == (owners or [commit])
    assert notes_for(bare, "size.py") == ["Git LFS — It costs money."] * len(owners)


def test_a_task_dated_in_the_future_has_the_commits_since_its_file_came(bare):
    change(bare, "task-1: an older one\n\nDecision: by post", {"old.py": "pass\n"})
    bare.task(1, "In Progress", created="2099-01-01 10:00")
    bare.commit(message="Plan")
    change(bare, "task-1: begin\n\nDecision: by wire", {"new.py": "pass\n"})
    bare.task(2, "In Progress")
    said = bare.cli("context", "1").stdout
    assert "by wire" in said and "by post" not in said
