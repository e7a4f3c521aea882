"""The index keeps up with history, and answers a caller who cannot wait."""

import random
import sqlite3
from contextlib import closing

import pytest

from backlog_memory import index
from backlog_memory.backlog.project import Project
from backlog_memory.context.for_file import for_files
from tests.steps import change

_HISTORY = (
    "SELECT * FROM commits",
    "SELECT * FROM changes",
    "SELECT seq, ref FROM notes JOIN docs ON id = doc ORDER BY 1, 2",
)


def history_in(repo):
    return index.consult(Project(repo.backlog), lambda db: [db.execute(query).fetchall() for query in _HISTORY])


def hurried(repo, path="a.py"):
    return [note["text"] for note in for_files(Project(repo.backlog), [path], wait=False).notes]


def add_commits(repo, count):
    tip = repo.git("rev-parse", "HEAD").stdout.strip()
    commit = "commit refs/heads/main\ncommitter T <t@example.com> 1700000000 +0000\ndata 4\nstep\n"
    repo.git("fast-import", "--quiet", stdin=f"{commit}from {tip}\n" + commit * (count - 1))


@pytest.mark.parametrize("seed", range(3))
def test_an_index_that_kept_up_equals_a_new_one(bare, seed):
    draw, branches = random.Random(seed), ["main", "task-1", "other"]
    bare.commit()
    for name in branches[1:]:
        bare.git("branch", name)
    for step in range(25):
        action, branch = draw.choice(["commit", "commit", "switch", "merge", "reset"]), draw.choice(branches)
        if action == "commit":
            change(bare, f"Step {step}\n\nLimit: number {step}", {f"f{step}.py": f"{step}\n"})
        elif action == "switch":
            bare.git("switch", "-q", branch)
        elif action == "merge":
            bare.git("merge", "-q", "--no-edit", draw.choice(["--ff", "--no-ff"]), branch)
        else:
            bare.git("reset", "-q", "--hard", "HEAD~", status=None)
        kept_up = history_in(bare)
    index.discard(Project(bare.backlog))
    assert kept_up == history_in(bare)
    assert {row[1] for row in kept_up[0]} == set(bare.git("rev-list", "HEAD").stdout.split())


@pytest.mark.parametrize(
    "move", [("commit", "--allow-empty", "-m", "More"), ("reset", "HEAD~"), ("switch", "-d", "HEAD~")]
)
def test_old_commits_are_not_read_again(bare, move):
    change(bare, "First", {"a.py": "1\n"})
    change(bare, "Second", {"a.py": "2\n"})
    index.consult(Project(bare.backlog), lambda db: db.executescript("UPDATE commits SET subject = 'as stored'"))
    bare.git(*move)
    assert history_in(bare)[0][0][4] == "as stored"


def test_a_tip_that_git_has_pruned_is_forgotten(bare):
    change(bare, "First", {"a.py": "1\n"})
    change(bare, "Second\n\nLimit: one", {"a.py": "2\n"})
    assert hurried(bare) == ["one"]
    bare.git("commit", "-q", "--amend", "-m", "Second\n\nLimit: two")
    bare.git("reflog", "expire", "--expire=now", "--all")
    bare.git("gc", "-q", "--prune=now")
    assert hurried(bare) == ["two"]


def test_a_long_history_is_left_to_a_caller_who_can_wait(bare):
    change(bare, "First\n\nLimit: one", {"a.py": "1\n"})
    add_commits(bare, 2100)
    with pytest.raises(index.NotReadyError):
        hurried(bare)
    index.prepare(Project(bare.backlog))
    assert (hurried(bare), len(history_in(bare)[0])) == (["one"], 2101)


def test_a_hurried_caller_sees_new_notes_while_another_process_writes(bare):
    change(bare, "First", {"a.py": "1\n"})
    bare.start()
    project = Project(bare.backlog)
    index.prepare(project)
    bare.cli("append", "1", "Keep a.py small.")
    change(bare, "Second\n\nLimit: one", {"a.py": "2\n"})
    with closing(sqlite3.connect(project.worktree_state / "index.sqlite")) as writer:
        writer.execute("BEGIN IMMEDIATE")
        assert hurried(bare) == ["one", "Keep a.py small."]


def test_a_file_that_is_skipped_is_named_each_time(bare):
    path = bare.task(1, "Done", body="pears " * 1_000_000)
    assert all(path.removeprefix("backlog/") in bare.cli("search", "pears").stderr for _ in range(2))


def test_knowledge_files_that_share_a_name_are_told_apart(bare):
    for folder, expected in (("a", ["pin"]), ("b", ["a/pin", "b/pin"])):
        bare.write(f"backlog/memory/knowledge/{folder}/pin.md", "---\nkind: lesson\n---\n# Pin the parser\n")
        assert sorted(hit["task_id"] for hit in bare.json("search", "parser")) == expected
