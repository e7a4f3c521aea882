"""Which tasks a commit belongs to, wherever that is asked."""

import pytest

from backlog_memory.backlog import ids
from tests.scratch import memory_text
from tests.steps import ask, change, code, merge, notes_for, origins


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


def tasks_by_subject(repo):
    """The keys of each commit's tasks, if it has any."""
    return ask(
        repo,
        lambda index: {
            one.subject: keys for one in index.commits.starting_with("") if (keys := index.history.tasks_of(one))
        },
    )


NOTED = memory_text(2, "## Notes\n\n- 2025-01-03 10:00 - Kept it small.\n")


@pytest.mark.parametrize(
    ("message", "statuses", "files", "expected"),
    [
        ("Bill", {1: "Done"}, {"a.py": "x"}, ["task-1"]),
        ("Bill", {1: "Done"}, {"README.md": "x"}, ["task-1"]),
        ("Bill", {1: "Done"}, {"backlog/docs/a.md": "x", "backlog/memory/config.yml": ""}, []),
        ("Bill", {1: "Done", 2: "Done"}, {"a.py": "x"}, []),
        ("Bill", {1: "In Progress"}, {"a.py": "x"}, []),
        ("Bill (#4)", {1: "In Progress"}, {"a.py": "x"}, ["task-1"]),
        ("Bill (#4)", {1: "To Do"}, {"a.py": "x"}, []),
        ("Bill", {}, {"a.py": "x", "other/tasks/task-1 - Job.md": "---\nid: task-1\nstatus: Done\n---\n"}, []),
        ("task-3: bill", {1: "Done"}, {"a.py": "x"}, ["task-3"]),
        ("Bill\n\nCloses task-03", {1: "Done"}, {"a.py": "x"}, ["task-3"]),
        ("Bill\n\nAs in task-3.", {}, {"a.py": "x"}, []),
        ("Bill", {}, {"a.py": "x", "backlog/memory/task-2.md": NOTED}, ["task-2"]),
        ("Bill", {}, {"backlog/memory/task-2.md": NOTED}, []),
        ("Bill", {1: "Done"}, {"a.py": "x", "backlog/memory/task-2.md": NOTED}, ["task-1"]),
    ],
)
def test_what_decides_a_commits_task(bare, message, statuses, files, expected):
    bare.commit()
    for number, status in statuses.items():
        bare.task(number, status)
    change(bare, message, files)
    assert next(iter(tasks_by_subject(bare).values()), []) == expected
    found = ask(bare, lambda index: [key for key in ("task-1", "task-2", "task-3") if index.history.commits_of(key)])
    assert found == expected


def test_a_first_commit_belongs_to_no_task_that_it_brings(bare):
    bare.task(1, "Done")
    change(bare, "Import", {"a.py": "x"})
    assert tasks_by_subject(bare) == {}


def test_a_renumbered_task_takes_the_commits_that_were_made_while_it_had_the_number(bare):
    change(bare, "task-1: of an earlier task", {"a.py": "1\n"})
    first = bare.task(1, "In Progress", "Bill", body=code("why", 9))
    change(bare, "task-1: begin", {"a.py": "2\n"})
    bare.remove(first)
    second = bare.task(1, "In Progress", "Invoice", body=code("why", 9))
    change(bare, "task-1: go on, as task-7 did", {"a.py": "3\n"})
    bare.add(second, "More.\n")
    bare.commit()
    bare.remove(second)
    bare.task(5, "In Progress", "Invoice", body=code("why", 9))
    bare.commit(message="Renumber")
    change(bare, "task-1: of the next task", {"a.py": "4\n"})
    assert tasks_by_subject(bare) == {
        "task-1: of an earlier task": ["task-1"],
        "task-1: begin": ["task-5"],
        "task-1: go on, as task-7 did": ["task-5", "task-7"],
        "task-1: of the next task": ["task-1"],
    }
    assert ask(bare, lambda index: [index.history.numbers_of([key]) for key in ("task-5", "task-7")]) == [
        {"1", "5"},
        {"7"},
    ]


def test_a_task_of_another_backlog_that_is_renumbered_takes_no_commit(bare):
    other = bare.task(1, "In Progress", base="vendor/backlog")
    change(bare, "task-1: begin", {"a.py": "1\n"})
    bare.git("mv", other, other.replace("task-1", "task-5"))
    bare.commit()
    assert tasks_by_subject(bare) == {"task-1: begin": ["task-1"]}


def test_a_merge_gives_its_task_the_commits_that_name_no_other(bare):
    bare.commit()
    bare.git("switch", "-qc", "side")
    for subject in ("Plain", "task-2: aside"):
        change(bare, subject, {"a.py": "x\n"})
    merge(bare, "side", "Merge branch 'task-1' into task-3")
    found = ask(bare, lambda index: [one.subject for one in index.history.commits_of("task-1")])
    assert found == ["Plain", "Merge branch 'task-1' into task-3"]


def test_the_files_of_some_work_leave_out_what_came_and_went(bare):
    change(bare, "Begin", {name: code(name[:-3], 3) for name in ("old.py", "gone.py", "kept.py")})
    bare.task(1, "In Progress")
    change(bare, "task-1: draft", {"draft.py": "x\n", "kept.py": "y\n", "new.py": "z\n"})
    bare.git("mv", "old.py", "renamed.py")
    bare.git("rm", "-q", "gone.py", "draft.py")
    bare.commit(message="task-1: tidy")
    found = ask(bare, lambda index: index.history.files_of(index.history.commits_of("task-1")))
    assert found == ["renamed.py", "gone.py", "new.py", "kept.py"]


@pytest.mark.parametrize(
    ("subject", "date", "is_before_archiving", "title"),
    [
        ("task-1: step", "2024-06-01", True, "Old"),
        ("task-1: step", "2025-06-01", True, "Old"),
        ("task-1: step", "2025-06-01", False, "New"),
        ("task-1: OLD, once more", "2025-06-01", False, "Old"),
        ("task-1: step", "2024-06-01", False, "Old"),
        ("task-1: step", "2024-12-31", False, "Old"),
        ("task-1: step", "2020-01-01", True, None),
    ],
)
def test_which_of_two_tasks_with_one_id_a_commit_is_of(bare, subject, date, is_before_archiving, title):
    def work():
        bare.commit(message=subject, GIT_COMMITTER_DATE=f"{date}T23:00:00Z")

    old = bare.task(1, "In Progress", "Old", created="2024-01-01")
    bare.commit()
    if is_before_archiving:
        work()
    bare.remove(old)
    bare.task(1, "In Progress", "Old", created="2024-01-01", folder="archive/tasks")
    bare.commit()
    bare.task(1, "In Progress", "New", created="2025-01-01 10:00")
    bare.commit()
    if not is_before_archiving:
        work()
    found = ask(bare, lambda index: index.tasks_behind(*index.history.commits_of("task-1")))
    assert [task.title for task in found] == ([title] if title else [])
