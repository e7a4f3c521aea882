"""A branch drops out once its work is ours, however it got here, and only then."""

import pytest

from tests.recall.sides import DB, DECISION, branch, decide, listed, plan, rows, said, squash, work, worktree
from tests.scratch import ACTIVE, ARCHIVED, Scratch

POOL = [("task-1", "pool")]


@pytest.fixture
def main(bare):
    """With the branch `pool`."""
    branch(plan(bare), "pool")
    bare.git("switch", "-q", "pool")
    bare.add("src/ui.py", "for the pool\n")
    bare.commit(message="More")
    bare.git("switch", "-q", "main")
    return bare


def change_the_same_files(main):
    main.replace(DB, "line 10\n", "ours\n")
    main.replace("src/ui.py", "line 10\n", "ours\n")
    main.commit()


MERGES = {
    "merge": lambda main: main.git("merge", "-q", "--no-edit", "pool"),
    "squash": lambda main: squash(main, "pool"),
    "rebase": lambda main: main.git("cherry-pick", "-x", "main..pool"),
}


@pytest.mark.parametrize("how", MERGES)
@pytest.mark.parametrize("has_moved", [False, True])
def test_a_merged_branch_drops_out_and_stays_out(main, how, has_moved):
    if has_moved:
        change_the_same_files(main)
    MERGES[how](main)
    assert listed(main) == []
    main.task(1, "Done")
    main.write(DB, "rewritten\n")
    main.write(ARCHIVED, "Rewritten too.\n")
    main.remove(ACTIVE)
    main.commit()
    assert listed(main) == []


def test_our_own_changes_to_its_files_do_not_merge_it(main):
    main.task(1, "In Progress")
    change_the_same_files(main)
    assert [row["shared_files"] for row in rows(main)] == [[DB, "src/ui.py"]]


def test_a_squash_whose_conflict_was_settled_by_hand_merges_it(main):
    main.replace(DB, "line 1\n", "a rival\n")
    main.commit()
    main.git("merge", "-q", "--squash", "pool", status=1)
    main.write(DB, "a compromise\n")
    main.commit()
    assert listed(main) == []


def test_a_note_written_after_the_squash_keeps_it_listed(main):
    squash(main, "pool")
    main.git("switch", "-q", "pool")
    decide(main, DECISION, "One more thing.")
    main.commit()
    main.git("switch", "-q", "main")
    assert said(main) == ["One more thing."]


@pytest.mark.parametrize("how", MERGES)
def test_undoing_the_merge_brings_it_back(main, how):
    before = main.git("rev-parse", "HEAD").stdout.strip()
    MERGES[how](main)
    assert listed(main) == []
    main.git("reset", "-q", "--hard", before)
    assert listed(main) == POOL


def test_what_it_merged_from_the_trunk_is_not_its_work(main):
    ours = worktree(main, "ours")
    main.task(2, "Done")
    main.write("src/logs.py", "new\n")
    main.commit(message="task-2: Log")
    main.git("switch", "-q", "pool")
    main.git("merge", "-q", "--no-edit", "main")
    assert [(row["task_id"], row["files"]) for row in rows(ours)] == [("task-1", [DB, "src/ui.py"])]


def test_a_squash_into_the_trunk_merges_it_for_every_worktree(main):
    ours = worktree(main, "ours")
    squash(main, "pool")
    assert listed(ours) == []


def test_a_squash_that_was_only_fetched_merges_it(main):
    site = main.clone("site")
    squash(site, "origin/pool")
    main.git("remote", "add", "origin", str(site.root))
    main.git("fetch", "-q")
    assert listed(main) == []


def test_leftovers_in_the_worktree_of_a_finished_task_are_not_work(bare):
    side = worktree(plan(bare), "task-1-pool")
    work(side)
    side.task(1, "Done")
    side.commit()
    squash(bare, "task-1-pool")
    side.write("scratch.txt", "")
    assert listed(bare) == []


def test_a_new_worktree_goes_by_its_own_history(main):
    main.git("switch", "-qc", "ahead")
    squash(main, "pool")
    assert listed(main) == []
    main.git("branch", "behind", "main")
    behind = Scratch(main.root.parent / "behind", main.env)
    main.git("worktree", "add", "-q", str(behind.root), "behind")
    assert ("task-1", "pool") in listed(behind)


def test_a_branch_without_notes_is_merged_file_by_file(bare):
    plan(bare).git("switch", "-qc", "task-1-pool")
    for path in (DB, "src/ui.py"):
        bare.add(path, "for the pool\n")
        bare.commit()
    bare.git("switch", "-q", "main")
    bare.git("cherry-pick", "-x", "task-1-pool~")
    assert [row["files"] for row in rows(bare)] == [["src/ui.py"]]
