"""The hooks are files, so the gate is on for every git that uses the clone."""

import os
import re
import shutil

import pytest

from tests import fakes
from tests.scratch import ACTIVE, BIN


def git_of_age(repo, *, new):
    """Find a git that reads `hook.*` settings, or one that does not. `make test` fetches a new one where it can."""
    for folder in (*os.get_exec_path(), BIN.parent / "tools/newer/bin"):
        if git := shutil.which("git", path=folder):
            version = re.findall(r"\d+", repo.run(git, "version").stdout)
            if ((int(version[0]), int(version[1])) >= (2, 54)) == new:
                return git
    return pytest.skip(f"there is no git {'of 2.54 or later' if new else 'older than 2.54'} on PATH")


def test_init_under_a_new_git_guards_an_older_one_too(bare):
    gits = [git_of_age(bare, new=new) for new in (True, False)]
    bare.git("config", "core.hooksPath", str(bare.root.parent / "hooks"))
    bare.cli("init", PATH=f"{os.path.dirname(gits[0])}{os.pathsep}{bare.env['PATH']}")
    bare.start()
    bare.add(ACTIVE, f"- {fakes.token()}\n")
    assert [bare.run(git, "commit", "-qam", "leak", status=1).said.count("github-token") for git in gits] == [1, 1]
    assert bare.json("init", "--hook-files") == []


@pytest.mark.parametrize("command", ["init", "uninstall"])
def test_our_hook_settings_are_taken_out_and_no_others(repo, command):
    for name in ("backlog-memory-pre-commit", "backlog-memory-pre-push", "lint"):
        repo.git("config", f"hook.{name}.command", "true")
    repo.cli(command)
    assert repo.git("config", "--get-regexp", "^hook").stdout == "hook.lint.command true\n"
