"""The hook tools that we live beside, each with a hook of its own that leaves a mark."""

import json
import shutil
from pathlib import Path
from typing import NamedTuple

import pytest

from tests import fakes
from tests.scratch import ACTIVE, Scratch, sealed_environment

MARK = "the other hook ran"
RUNNER_CONFIG = f"repos:\n- repo: local\n  hooks:\n  - {{id: other, name: {MARK}, entry: 'true', language: system}}\n"
LEFTHOOK_CONFIG = f"pre-commit:\n  jobs:\n    - run: echo {MARK}\n"


class Tool(NamedTuple):
    files: dict[str, str]
    install: list[str]  # what a teammate runs in a new clone, and what regenerates the hooks
    init: tuple[str, ...] = ()


TOOLS = {
    "plain": Tool({}, ["backlog-memory", "init"]),
    "pre-commit": Tool(
        {".pre-commit-config.yaml": RUNNER_CONFIG}, ["pre-commit", "install"], ("--hooks", "pre-commit")
    ),
    "prek": Tool({".pre-commit-config.yaml": RUNNER_CONFIG}, ["prek", "install"], ("--hooks", "pre-commit")),
    "husky": Tool(
        {".husky/pre-commit": "lint-staged --verbose\n", ".lintstagedrc.json": json.dumps({"*.md": f"echo {MARK}"})},
        ["husky"],
    ),
    "lefthook": Tool({"lefthook.yml": LEFTHOOK_CONFIG}, ["lefthook", "install"]),
}


def needs(program):
    if not shutil.which(program, path=sealed_environment(Path())["PATH"]):
        pytest.skip(f"{program} is not installed; `make test` installs it")


def adopt(repo, name, files=None):
    """The tool comes first, and then `init`. One task is started."""
    tool = TOOLS[name]
    needs(tool.install[0])
    for path, text in (files or tool.files).items():
        repo.write(path, text)
    repo.run(*tool.install)
    repo.cli("init", *tool.init)
    repo.task(1, "In Progress")
    repo.cli("sync")
    repo.commit("--no-verify")
    return repo


def add_remote(repo):
    repo.git("remote", "add", "origin", repo.clone("remote.git", "--bare").root.as_uri())
    repo.git("fetch", "-q", "origin")


def worktree(repo, name="side", start="HEAD"):
    repo.git("worktree", "add", "-q", "-b", name, f"../{name}", start)
    return Scratch(repo.root.parent / name, repo.env)


def leak(repo, *flags, path=ACTIVE, **options):
    repo.add(path, f"- {fakes.token()}\n")
    return repo.commit(*flags, **options)


def assert_commit_is_gated(repo):
    assert "github-token" in leak(repo, status=1).said
    repo.git("reset", "-q", "--hard")
