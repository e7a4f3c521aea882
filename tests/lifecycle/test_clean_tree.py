"""After a commit that carried a memory, git's plumbing finds the tree as clean as it would be without us."""

import os

import pytest

from tests.install.tools import adopt
from tests.scratch import ACTIVE, ARCHIVED


def changed(repo):
    """Unlike `git status`, this trusts the index and does not refresh it."""
    return repo.git("diff-index", "--name-only", "HEAD", "--").stdout.splitlines()


def edit_by_hand(repo):
    repo.add(ACTIVE, "- By hand.\n")
    repo.replace(ACTIVE, "**Last Updated**: 2", "**Last Updated**: 1")


def finish_with_a_lesson(repo):
    repo.cli("append", "Lesson: Pin the parser.")
    repo.task(1, "Done")


STEPS = {
    "created": lambda repo: repo.task(2, "In Progress"),
    "archived": lambda repo: repo.task(1, "Done"),
    "stamped": edit_by_hand,
    "promoted": finish_with_a_lesson,
    "removed": lambda repo: repo.task(1, "Archived"),
}


@pytest.mark.parametrize("flags", [(), ("-a",), ("--amend",)], ids=["plain", "all", "amend"])
@pytest.mark.parametrize("step", STEPS)
def test_nothing_looks_changed(repo, step, flags):
    repo.start()
    before = repo.git("rev-parse", "HEAD:backlog/memory").stdout
    STEPS[step](repo)
    repo.commit(*flags)
    assert changed(repo) == [] and repo.git("rev-parse", "HEAD:backlog/memory").stdout != before


def test_nothing_looks_changed_under_pre_commit(bare):
    adopt(bare, "pre-commit").task(1, "Done")
    bare.commit()
    assert changed(bare) == [] and bare.memories() == ["archive/task-1.md"]


def test_an_unstaged_edit_still_looks_changed_and_stays_out(repo):
    repo.start()
    repo.git("add", repo.task(1, "Done"))
    repo.add(ACTIVE, "- Not yet.\n")
    os.utime(repo.root / ACTIVE, (0, 0))
    repo.git("commit", "-qm", "finish")
    assert changed(repo) == [ARCHIVED] and "Not yet" not in repo.committed(ARCHIVED)
