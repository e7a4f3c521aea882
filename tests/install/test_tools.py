"""The table in docs/hooks.md, with the real tools."""

from functools import partial

import pytest

from tests.install.tools import MARK, TOOLS, adopt, assert_commit_is_gated, leak, worktree


@pytest.mark.parametrize("place", ["clone", "new worktree"])
@pytest.mark.parametrize("name", TOOLS)
def test_the_gate_and_the_lifecycle_hold_beside_each_tool(bare, name, place):
    repo = adopt(bare, name).clone("teammate")
    if name == "plain":
        repo.script(".git/hooks/pre-commit", f"#!/bin/sh\necho {MARK}\n")
    install = partial(repo.run, *TOOLS[name].install)
    install()
    assert_commit_is_gated(repo)  # the first commit, which wires the clone
    if place == "new worktree":
        repo = worktree(repo)
        assert_commit_is_gated(repo)
        if name == "husky":  # the only one with hook files in each worktree
            install = partial(repo.run, "husky")
    install()  # regenerates the hooks

    repo.task(1, "Done")
    assert MARK in repo.commit().said
    assert (repo.memories(), repo.status()) == (["archive/task-1.md"], [])

    leak(repo, "--no-verify", path="backlog/memory/archive/task-1.md")
    install()
    assert "github-token" in repo.git("push", "origin", "HEAD:refs/heads/leak", status=1).said
    repo.git("push", "-q", "origin", "HEAD~:refs/heads/clean")
