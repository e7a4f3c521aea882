"""What counts as work elsewhere, and what looking at it may not do."""

import os
import shutil

import pytest

from backlog_memory.backlog.project import Project
from backlog_memory.base import console
from backlog_memory.recall.elsewhere import borrow
from tests.recall.sides import DB, DECISION, branch, decide, listed, plan, rows, said, work, worktree
from tests.scratch import ACTIVE, ARCHIVED, Scratch, memory_text


@pytest.fixture
def main(bare):
    return plan(bare)


@pytest.fixture
def pool(main):
    """Another worktree, with uncommitted work on task 1."""
    side = worktree(main, "pool")
    work(side)
    return side


def test_a_worktree_shows_its_task_files_and_uncommitted_decisions(main, pool):
    pool.write("src/new file.py", "")
    main.add(DB, "ours\n")
    (row,) = rows(main)
    assert [(note["kind"], note["text"]) for note in row.pop("notes")] == [("decision", DECISION)]
    assert row == {
        "task_id": "task-1",
        "title": "Job 1",
        "branch": "pool",
        "worktree": str(pool.root),
        "files": [DB, "src/new file.py"],
        "shared_files": [DB],
    }


def test_committed_and_uncommitted_work_make_one_row(main, pool):
    pool.commit()
    pool.add("src/ui.py", "more\n")
    decide(pool, "Second thoughts.")
    assert [(row["files"], len(row["notes"])) for row in rows(main)] == [([DB, "src/ui.py"], 1)]
    assert said(main) == ["Second thoughts."]


@pytest.mark.parametrize(("path", "found"), [(DB, 1), ("src", 1), (".", 1), ("src/ui.py", 0), ("src/db", 0)])
def test_paths_choose_the_rows(main, pool, path, found):
    assert len(rows(main, path)) == found


def test_a_file_is_shared_only_if_our_own_branch_changed_it(main):
    ours = worktree(main, "ours")
    ours.add("src/ui.py", "ours\n")
    ours.commit()
    main.add(DB, "a newer trunk\n")
    main.commit()
    theirs = worktree(main, "theirs")
    work(theirs)
    theirs.add("src/ui.py", "theirs\n")
    assert [row["shared_files"] for row in rows(ours)] == [["src/ui.py"]]


def test_only_notes_written_since_parting_are_told(main):
    decide(main, "Old news.")
    main.commit()
    side = worktree(main, "pool")
    decide(side, "Old news.", "Fresh.")
    side.add(ACTIVE, "\n- 2025-01-03 10:00 - Half way.\n\n## Open Questions\n\n- How many?\n- ~~Struck.~~\n")
    assert said(main) == ["Fresh.", "How many?"]


def test_trailers_are_notes_too(main):
    main.git("switch", "-qc", "side")
    main.add(DB, "more\n")
    main.commit(message="task-1: Pool\n\nRejected: one lock | it stalls the writer")
    main.git("switch", "-q", "main")
    assert said(main) == ["one lock — it stalls the writer"]


def test_the_name_of_a_branch_says_which_task_its_code_is_for(main):
    worktree(main, "task-2-logs").add(DB, "more\n")
    assert listed(main) == [("task-2", "task-2-logs")]


def test_planning_and_tidying_are_not_work_on_a_task(main):
    done = main.task(4, "Done")
    main.commit()
    side = worktree(main, "tidy")
    side.task(5, "To Do")
    side.remove(done)
    side.task(4, "Done", folder="completed")
    side.commit(message="Create task-5")
    side.add(DB, "for no task\n")
    assert listed(main) == []


def test_each_task_of_a_branch_has_its_own_files(main, pool):
    pool.commit()
    work(pool, 2, "src/ui.py")
    pool.commit()
    pool.write("src/more.py", "")
    assert {row["task_id"]: row["files"] for row in rows(main)} == {
        "task-1": [DB],
        "task-2": ["src/more.py", "src/ui.py"],
    }


def test_the_main_checkout_is_seen_from_a_linked_worktree(main):
    ours = worktree(main, "ours")
    work(main)
    main.commit()
    assert listed(ours) == [("task-1", "main")]


def test_what_is_finished_on_the_trunk_is_not_work_elsewhere(main):
    ours = worktree(main, "ours")
    work(main)
    main.task(1, "Done")
    main.commit()
    assert listed(ours) == []


def test_a_deleted_locked_or_detached_worktree_hides_no_other(main, pool):
    gone = worktree(main, "gone")
    work(gone, 2)
    gone.commit()
    shutil.rmtree(gone.root)
    work(worktree(main, ""), 3)
    main.git("worktree", "lock", str(pool.root))
    found = {row["task_id"]: (row["branch"], bool(row["worktree"])) for row in rows(main)}
    assert found == {"task-1": ("pool", True), "task-2": ("gone", False), "task-3": (None, True)}


def test_a_broken_worktree_is_named_and_hides_no_other(main, pool, capsys):
    broken = worktree(main, "broken")
    next((main.root / ".git/worktrees").glob("*broken")).joinpath("index").write_text("rubbish")
    main.write(".git/refs/heads/dangling", "1" * 40 + "\n")
    assert listed(main) == [("task-1", "pool")]
    assert str(broken.root) in capsys.readouterr().err


@pytest.mark.parametrize("operation", ["merge", "rebase"])
def test_a_half_merged_worktree_shows_its_own_work_alone(main, pool, operation):
    pool.commit()
    work(main, 2, "src/ui.py", "The trunk's own.")
    main.replace(DB, "line 1\n", "a rival\n")
    main.commit()
    pool.git(operation, "main", status=1)
    assert [(row["task_id"], row["branch"], row["files"]) for row in rows(main)] == [("task-1", "pool", [DB])]


def test_a_worktree_inside_another_is_not_one_of_its_files(main, pool):
    pool.git("worktree", "add", "-q", "nested", "-b", "nested")
    assert rows(main)[0]["files"] == [DB]


def test_packed_refs_and_names_with_folders_are_read(main):
    branch(main, "team/ana/pool")
    main.git("tag", "v1")
    main.git("pack-refs", "--all")
    branch(main, "team/bo/logs", number=2)
    assert listed(main) == [("task-1", "team/ana/pool"), ("task-2", "team/bo/logs")]


def everything_in(*folders):
    files = (path for folder in folders for path in folder.rglob("*") if path.is_file())
    return {path: (path.stat().st_mtime_ns, path.read_bytes()) for path in files}


def test_looking_runs_no_hook_monitor_or_filter_and_changes_nothing(main, pool, tmp_path):
    trace = tmp_path / "ran"
    main.script(".git/hooks/post-index-change", f"#!/bin/sh\ntouch '{trace}'\n")
    pool.write(".gitattributes", "*.py filter=spy\n")
    main.git("config", "extensions.worktreeConfig", "true")
    pool.git("config", "--worktree", "filter.spy.clean", f"touch '{trace}'; cat")
    pool.git("config", "--worktree", "filter.spy.required", "true")
    pool.git("config", "--worktree", "core.fsmonitor", f"touch '{trace}'")
    os.utime(pool.root / "src/ui.py", (1, 1))
    before = everything_in(pool.root, main.root / ".git/worktrees")
    assert rows(main)[0]["files"] == [".gitattributes", DB]
    assert not trace.exists()
    assert everything_in(pool.root, main.root / ".git/worktrees") == before


def test_a_filtered_file_is_not_taken_for_a_changed_one(main):
    main.git("config", "filter.case.clean", "tr a-z A-Z")
    main.git("config", "filter.case.smudge", "tr A-Z a-z")
    main.write(".gitattributes", "*.bin filter=case\n")
    main.write("model.bin", "weights\n")
    main.commit()
    side = worktree(main, "pool")
    work(side)
    os.utime(side.root / "model.bin", (1, 1))
    assert rows(main)[0]["files"] == [DB]


def test_the_index_of_the_commit_in_progress_does_not_reach_another_worktree(main, pool, monkeypatch):
    main.add("src/ui.py", "ours\n")
    main.git("add", "-A")
    monkeypatch.chdir(main.root)
    monkeypatch.setenv("GIT_INDEX_FILE", str(main.root / ".git/index"))
    assert rows(main)[0]["files"] == [DB]


def test_their_text_passes_our_gate_whatever_their_settings_say(main, pool):
    decide(pool, "Ticket ZX-4471 has the details.")
    assert said(main) == ["Ticket ZX-4471 has the details."]
    pool.settings("pii: off\n")
    main.settings("patterns:\n  ticket: 'ZX-\\d+'\n")
    assert "4471" not in said(main)[0]


def test_a_memory_that_is_a_link_is_not_followed(main, pool, tmp_path, capsys):
    (tmp_path / "private.md").write_text(memory_text(2, "## Key Decisions\n\n- Private.\n"))
    (pool.backlog / "memory/task-2.md").symlink_to(tmp_path / "private.md")
    assert said(main) == [DECISION]
    assert "symbolic link" in capsys.readouterr().err


def test_fetched_branches_appear_only_on_request_and_once(main):
    branch(main, "pool")
    branch(main, "logs", number=2)
    clone = main.clone("clone")
    clone.git("branch", "-q", "pool", "origin/pool")
    assert listed(clone, remotes=True) == [("task-1", "pool"), ("task-2", "origin/logs")]
    assert listed(clone) == [("task-1", "pool")]
    assert borrow(Project(clone.backlog), "task-2") is None


def test_a_partial_clone_lists_what_it_can_and_the_rest_once_it_has_it(main, capsys):
    branch(main, "task-1-pool")
    main.git("config", "uploadpack.allowFilter", "true")
    clone = main.clone("clone", "--filter=blob:none")
    for _ in range(2):
        console._warned.clear()
        assert [(row["files"], row["notes"]) for row in rows(clone, remotes=True)] == [([DB], [])]
        assert "partial clone" in capsys.readouterr().err
    clone.git("diff", "main", "origin/task-1-pool")
    assert said(clone, remotes=True) == [DECISION]


def test_a_shallow_clone_says_that_it_skips_an_older_branch(main, capsys):
    branch(main, "task-1-pool")
    main.commit()
    assert rows(main.clone("clone", "--depth=1", "--no-single-branch"), remotes=True) == []
    assert "--unshallow" in capsys.readouterr().err


def test_the_command_prints_each_task_with_its_place_files_and_notes(main, pool):
    main.add(DB, "ours\n")
    pool.add("src/ui.py", "theirs\n")
    assert main.cli("elsewhere", "db.py", cwd="src").stdout.splitlines() == [
        "task-1  Job 1",
        f"    unmerged, on pool, in {pool.root}",
        "    also changed here: src/db.py",
        "    other files: src/ui.py",
        f"    Decision: {DECISION}",
    ]


def test_a_repository_without_commits_has_nothing_elsewhere(tmp_path):
    assert rows(Scratch.create(tmp_path / "new")) == []


def test_a_memory_is_borrowed_from_a_worktree_as_it_is_now(main, pool):
    pool.commit()
    decide(pool, "Second thoughts.")
    borrowed = borrow(Project(main.backlog), "task-1")
    assert (borrowed.text, borrowed.origin) == (pool.read(ACTIVE), f"the worktree {pool.root} (branch pool)")


def test_a_memory_is_borrowed_from_a_branch(main):
    branch(main, "pool")
    borrowed = borrow(Project(main.backlog), "task-1")
    assert (borrowed.text, borrowed.origin) == (main.committed(ACTIVE, "pool"), "the branch pool")


@pytest.mark.parametrize(
    ("status", "path", "state"),
    [("In Progress", ACTIVE, "active"), ("Done", ACTIVE, "archived"), ("In Progress", ARCHIVED, "archived")],
)
def test_a_borrowed_memory_is_archived_by_its_task_or_by_its_folder(main, status, path, state):
    side = worktree(main, "pool")
    side.task(1, status)
    side.write(path, memory_text(body="## Notes\n\n- Theirs.\n"))
    borrowed = borrow(Project(main.backlog), "task-1")
    assert (borrowed.path, borrowed.state) == (path, state)


def test_a_memory_is_borrowed_from_a_trunk_that_is_ahead(main):
    main.git("branch", "ours")
    work(main)
    main.commit()
    main.git("switch", "-q", "ours")
    assert borrow(Project(main.backlog), "task-1").origin == "the branch main"


def test_a_memory_that_we_deleted_is_not_borrowed_back(main):
    decide(main, "Old news.")
    main.commit()
    worktree(main, "behind")
    main.remove(ACTIVE)
    main.commit()
    assert borrow(Project(main.backlog), "task-1") is None


def test_the_memory_of_another_task_with_our_id_is_not_borrowed(main, pool):
    pool.task(4, "In Progress")
    decide(pool, "Theirs.", number=4)
    main.task(4, "To Do", "Something of ours", created="2025-06-01 09:00")
    assert borrow(Project(main.backlog), "task-4") is None


def test_a_teammates_fetched_memory_is_pointed_to_and_not_shown(main):
    branch(main, "pool")
    clone = main.clone("clone")
    done = clone.cli("view", "1", status=1)
    assert "origin/pool" in done.stderr and "create" not in done.stderr and DECISION not in done.said


def test_fetched_branches_are_printed_the_latest_first_and_the_rest_is_counted(main):
    for number in (2, 3, 1):
        main.env = main.env | {"GIT_COMMITTER_DATE": f"2025-01-0{number}T12:00:00Z"}
        branch(main, f"job-{number}", number=number)
    done = main.clone("clone").cli("elsewhere", "--remotes", "--limit", "2")
    assert [line[:6] for line in done.stdout.splitlines() if line.startswith("task")] == ["task-3", "task-2"]
    assert done.stderr.strip().startswith("1 more")
