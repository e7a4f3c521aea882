"""A clone whose hooks are `hook.*` settings. These need git 2.54 or later on PATH, and some an older one as well."""

import os
import re
import shutil
import subprocess

import pytest

from backlog_memory.git.repo import find_repo
from backlog_memory.install import gate_status
from tests.install.tools import assert_commit_is_gated, leak, worktree
from tests.scratch import BIN

OWN, EVENT = "hook.backlog-memory-pre-commit.enabled", "hook.pre-push.enabled"


def use_git(repo, monkeypatch, *, new):
    """Puts such a git first on PATH, alone. `make test` fetches a new one where it can."""
    for folder in (*os.get_exec_path(), BIN.parent / "tools/newer/bin"):
        if git := shutil.which("git", path=folder):
            version = re.findall(r"\d+", repo.run(git, "version").stdout)
            if ((int(version[0]), int(version[1])) >= (2, 54)) == new:
                first = repo.root.parent / ("new" if new else "old")
                first.mkdir(exist_ok=True)
                if not (link := first / os.path.basename(git)).exists():
                    link.symlink_to(git)
                repo.env = repo.env | {"PATH": f"{first}{os.pathsep}{os.environ['PATH']}"}
                return monkeypatch.setenv("PATH", repo.env["PATH"])
    return pytest.skip(f"there is no git {'of 2.54 or later' if new else 'older than 2.54'} on PATH")


@pytest.fixture
def repo(bare, monkeypatch):
    use_git(bare, monkeypatch, new=True)
    bare.git("config", "core.hooksPath", str(bare.root.parent / "hooks"))
    bare.init_said = bare.cli("init").stderr
    bare.start()
    return bare


def test_init_and_doctor_name_the_older_git(repo):
    assert_commit_is_gated(repo)
    (notice,) = repo.json("doctor")["notices"]
    assert "older than 2.54" in notice and notice in repo.init_said and not repo.exists("../hooks")


def test_a_clone_that_installs_itself_names_it_too(bare, monkeypatch):
    use_git(bare, monkeypatch, new=True)
    bare.cli("init", "--hooks", "pre-commit")
    bare.commit()
    clone = bare.clone("clone")
    clone.git("config", "core.hooksPath", str(bare.root.parent / "hooks"))
    clone.run("prek", "install")
    assert "older than 2.54" in clone.commit().said + clone.commit().said  # git reads its settings only as it starts


@pytest.mark.parametrize(("command", "is_new"), [(["init", "--hook-files"], True), (["doctor", "--fix"], False)])
def test_an_older_git_is_told_that_the_gate_is_off_until_there_are_files(repo, monkeypatch, command, is_new):
    use_git(repo, monkeypatch, new=False)
    assert "older than 2.54" in repo.cli("append", "A note.").stderr
    repo.commit()
    assert "older than 2.54" in repo.json("doctor", status=1)["problems"][0]["message"]
    use_git(repo, monkeypatch, new=is_new)
    repo.cli(*command)
    for new in (False, True):
        use_git(repo, monkeypatch, new=new)
        assert repo.json("init") == [] and repo.json("doctor")["notices"] == []
        assert leak(repo, status=1).said.count("github-token") == 1
        repo.git("reset", "-q", "--hard")


@pytest.mark.parametrize("key", [OWN, EVENT])
@pytest.mark.parametrize("scope", ["--local", "--global", "--worktree"])
def test_a_hook_that_is_switched_off_is_named_and_switched_on_again(repo, key, scope):
    repo.env = repo.env | {"GIT_CONFIG_GLOBAL": str(repo.root.parent / "gitconfig")}
    repo.git("config", "extensions.worktreeConfig", "true")
    side = worktree(repo)
    assert side.cli("append", "1", "A note.").stderr == ""
    side.git("config", scope, key, "no")
    assert f"`{key}` is false" in side.cli("append", "1", "Another.").stderr
    assert key in side.json("doctor", status=1)["problems"][0]["message"]
    side.cli("doctor", "--fix")
    assert side.cli("append", "1", "A third.").stderr == ""
    assert_commit_is_gated(side)


def test_switching_an_event_off_leaves_hook_files_running(repo):
    repo.cli("init", "--hook-files")
    repo.git("config", "hook.pre-commit.enabled", "false")
    assert_commit_is_gated(repo)


def test_git_is_not_asked_again_while_nothing_changes(repo, monkeypatch):
    assert gate_status.warning(find_repo(repo.root)) is None
    monkeypatch.delattr(subprocess, "Popen")
    assert gate_status.warning(find_repo(repo.root)) is None


def test_a_commit_says_that_the_script_is_empty(repo):
    repo.write(".git/backlog-memory/run-hook", "")
    assert leak(repo).said.count("gate is off") == 1
