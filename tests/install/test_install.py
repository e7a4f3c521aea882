"""Wiring: by `init`, by a runner's entry, and taking it out again."""

import os
import re
import shutil

import pytest

from tests import fakes
from tests.scratch import ACTIVE, ARCHIVED, BIN, CHECKOUT, Scratch, memory_text

LOCAL = (
    "  - {{id: backlog-memory{0}, name: memory{0}, entry: backlog-memory hook entry {1}, language: system, "
    "pass_filenames: false, always_run: true}}\n"
)
OTHER = "repos:\n    - repo: local\n      hooks: [{id: other, name: other, entry: 'true', language: system}]\n"


def configure(repo, *parts):
    hooks = "".join(LOCAL.format("" if part == "all" else f"-{part}", part) for part in parts or ["all"])
    repo.write(".pre-commit-config.yaml", f"repos:\n- repo: local\n  hooks:\n{hooks}")


def snapshot(repo):
    files = (
        path
        for path in repo.root.rglob("*")
        if path.is_file() and not {"objects", "backlog-memory", "index"} & set(path.parts)
    )
    return {path: (path.read_bytes(), path.stat().st_mode, path.is_symlink()) for path in files}


@pytest.fixture(params=["pre-commit", "prek"])
def runner(request):
    return request.param


def test_the_first_commit_wires_and_strands_no_edit(bare, runner):
    bare.task(1, "In Progress")
    bare.write(ACTIVE, memory_text())
    configure(bare)
    bare.commit()
    bare.run(runner, "install")
    bare.add(ACTIVE, "- Unstaged.\n")
    bare.git("add", bare.task(1, "Done"), bare.task(2, "In Progress"))
    assert "init --agent" in bare.git("commit", "-qm", "first").said
    assert bare.memories() == ["task-1.md", "task-2.md"]
    assert "backlog-memory resolve" in bare.committed("backlog/memory/.gitattributes")
    bare.git("add", bare.task(2, "Done"))
    assert "init --agent" not in bare.git("commit", "-qm", "second").said
    assert bare.memories() == ["archive/task-1.md", "archive/task-2.md"]
    assert bare.status() == [f" M {ARCHIVED}"] and "Unstaged." in bare.read(ARCHIVED)
    bare.add(ARCHIVED, f"- {fakes.token()}\n")
    refusal = bare.commit(status=1).said
    assert "redact" in refusal and fakes.token() not in refusal


@pytest.mark.parametrize("leaving", ["entry", "runner", "skip"])
def test_wired_hooks_are_easy_to_leave(bare, runner, leaving):
    configure(bare)
    bare.run(runner, "install")
    bare.commit()
    if leaving == "entry":
        bare.write(".pre-commit-config.yaml", OTHER + "# id: backlog-memory\n")
    if leaving == "runner":
        bare.run(runner, "uninstall")
    bare.task(1, "In Progress")
    bare.commit(SKIP="backlog-memory" if leaving == "skip" else "")
    assert bare.memories() == []


def test_checking_parts_and_wire_false_never_wire(bare):
    bare.run("pre-commit", "install")
    bare.task(1, "In Progress")
    configure(bare, "scan", "conflicts", "rules")
    bare.commit()
    configure(bare)
    bare.settings("wire: false\n")
    bare.task(2, "In Progress")
    bare.commit()
    assert bare.memories() == [] and not bare.exists(".git/hooks/post-commit")
    assert "sync task-1 task-2" in bare.run("pre-commit", "run", "--all-files", "--verbose").said


@pytest.mark.parametrize("part", ["all", "scan"])
def test_in_ci_nothing_is_written_and_a_committed_secret_fails(bare, runner, part):
    configure(bare, part)
    bare.task(1, "In Progress")
    bare.commit()
    bare.run(runner, "run", "--all-files")
    assert bare.status() == [] and not bare.exists(".git/hooks/post-commit")
    bare.write(ACTIVE, memory_text(body=f"- {fakes.token()}\n"))
    bare.commit("--no-verify")
    assert f"{ACTIVE}:8" in bare.run(runner, "run", "--all-files", status=1).said


def test_the_readmes_way_in_as_it_is_written(bare, tmp_path):
    """pre-commit and pipx each build their own environment from a commit of this checkout."""
    unwanted = shutil.ignore_patterns(".git", ".venv", ".*_cache", "__pycache__")
    source = Scratch(shutil.copytree(CHECKOUT, tmp_path / "source", ignore=unwanted))
    source.git("init", "-q")
    source.commit()
    readme = source.read("README.md").replace("URL", source.root.as_uri())
    entry, commands = re.findall(r"(?s)```(?:yaml|sh)\n(.*?)```", readme)[:2]
    bare.write(".pre-commit-config.yaml", entry)
    bare.run("sh", "-ec", commands, PIPX_HOME=str(tmp_path / "pipx"), PIPX_BIN_DIR=str(tmp_path / "bin"))
    assert bare.run(str(tmp_path / "bin/backlog-memory"), "--version").stdout == bare.cli("--version").stdout
    # From here on, as a teammate who has only the hooks.
    bare.env["PATH"] = os.pathsep.join(
        folder for folder in bare.env["PATH"].split(os.pathsep) if not shutil.which("backlog-memory", path=folder)
    )
    bare.task(1, "In Progress")
    bare.commit()
    bare.add(ACTIVE, f"- {fakes.token()}\n")
    named = bare.commit(status=1).said.split("`")[1]
    bare.run("sh", "-c", named)
    bare.commit()
    bare.run(str(BIN / "pre-commit"), "clean")
    bare.task(1, "Done")
    bare.commit()
    bare.commit()
    assert (bare.memories(), bare.status()) == (["archive/task-1.md"], [])


def test_init_keeps_other_hooks_is_repeatable_and_can_be_undone(bare, tmp_path):
    bare.script(".git/hooks/pre-commit", '#!/bin/sh -e\necho "shell $(basename "$0")" >&2\n')
    bare.script(".git/hooks/post-commit", f"#!{BIN / 'python'}\nprint('python hook')\n")
    bare.script(".git/hooks/pre-push", '#!/usr/bin/env bash\nread -r ref _; echo "pushing $ref" >&2\n')
    bare.write(".git/hooks/post-merge", "#!/bin/sh\necho disabled\n")
    before = snapshot(bare)
    assert bare.json("init", "--dry-run") and snapshot(bare) == before
    bare.cli("init", "--agent", "claude", "--agent", "cursor")
    installed = snapshot(bare)
    assert bare.json("init", "--agent", "claude") == [] and snapshot(bare) == installed
    working = Scratch(shutil.copytree(bare.root, tmp_path / "working"))
    assert working.commit().said.split("\n")[:2] == ["shell pre-commit", "python hook"]
    working.git("init", "-q", "--bare", "../remote.git")
    assert "pushing refs/heads/main" in working.git("push", "../remote.git", "main").said
    bare.cli("uninstall")
    assert snapshot(bare) == before


def test_init_with_pre_commit_adds_the_entry_and_uninstall_removes_it(bare):
    original = "# Ours.\n" + OTHER
    bare.write(".pre-commit-config.yaml", original)
    bare.cli("init", "--hooks", "pre-commit")
    assert bare.json("init") == []
    bare.task(1, "In Progress")
    assert bare.commit().said.count("Passed") == 2 and bare.memories() == ["task-1.md"]
    bare.cli("uninstall")
    assert bare.read(".pre-commit-config.yaml") == original and bare.exists(ACTIVE)


def test_a_runner_installed_after_plain_hooks(repo, runner):
    repo.write(".pre-commit-config.yaml", OTHER)
    repo.run(runner, "install")
    repo.task(1, "In Progress")
    repo.commit()
    assert repo.memories() == ["task-1.md"] and repo.json("doctor")["status"] == "healthy"


def test_core_hooks_path(bare):
    bare.script(".githooks/pre-commit", "#!/bin/sh\necho theirs >&2\n")
    bare.git("config", "core.hooksPath", ".githooks")
    before = snapshot(bare)
    bare.cli("init")
    bare.cli("uninstall")
    assert snapshot(bare) == before
    bare.cli("init")
    bare.task(1, "In Progress")
    assert "theirs" in bare.commit().said and bare.memories() == ["task-1.md"]


def test_plain_hooks_let_git_go_on_once_we_are_uninstalled(repo):
    repo.replace(".git/backlog-memory/backlog-memory", "python=", "python=/gone")
    repo.task(1, "In Progress")
    assert "not installed any more" in repo.commit().said
    assert repo.json("doctor", status=1)["problems"][0]["kind"] == "hooks"
    assert repo.json("doctor", "--fix")["status"] == "healthy"
