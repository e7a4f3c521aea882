"""A gate that has gone is named by `doctor` and, in one line, by the commands in daily use."""

import sys

import pytest

from backlog_memory.git.repo import find_repo
from backlog_memory.install import gate_status
from backlog_memory.install.edits import template
from tests.install.tools import RUNNER_CONFIG, adopt, assert_commit_is_gated, leak, worktree
from tests.scratch import ACTIVE

HOOK, RUN_HOOK, LAUNCHER = ".git/hooks/pre-commit", ".git/backlog-memory/run-hook", ".git/backlog-memory/backlog-memory"
LAPSES = {
    "deleted": lambda repo: repo.remove(".git/hooks/pre-push"),
    "overwritten": lambda repo: repo.script(HOOK, "#!/bin/sh\ntouch ran\n"),
    "not executable": lambda repo: (repo.root / HOOK).chmod(0o644),
    "hooks moved": lambda repo: repo.git("config", "core.hooksPath", "else where"),
    "script deleted": lambda repo: repo.remove(RUN_HOOK),
    "script emptied": lambda repo: repo.write(RUN_HOOK, ""),
    "script cut short": lambda repo: repo.write(RUN_HOOK, repo.read(RUN_HOOK).partition("run() {")[0]),
    "launcher emptied": lambda repo: repo.write(LAUNCHER, ""),
    "launcher cut short": lambda repo: repo.write(LAUNCHER, repo.read(LAUNCHER).partition("if [")[0]),
    "hook emptied": lambda repo: repo.write(HOOK, ""),
    "python gone": lambda repo: repo.replace(LAUNCHER, "\npython=", "\npython=/gone"),
}
SUBTLE_LAPSES = {
    "exits first": lambda repo: repo.replace(HOOK, "# >>>", "exit 0\n# >>>"),
    "ignores the verdict": lambda repo: repo.replace(HOOK, "|| exit", "|| true"),
}


def warning(repo):
    return gate_status.warning(find_repo(repo.root))


@pytest.mark.parametrize("name", LAPSES)
def test_a_lapse_is_noticed(repo, name):
    assert warning(repo) is None
    LAPSES[name](repo)
    assert "gate is off" in warning(repo)


@pytest.mark.parametrize("name", LAPSES | SUBTLE_LAPSES)
def test_doctor_is_not_healthy_unless_git_reaches_us(repo, name):
    (LAPSES | SUBTLE_LAPSES)[name](repo)
    assert {problem["kind"] for problem in repo.json("doctor", status=1)["problems"]} == {"hooks"}
    assert not repo.exists("ran")


@pytest.mark.parametrize("script", [RUN_HOOK, LAUNCHER])
def test_a_commit_says_that_a_script_is_empty_and_doctor_mends_it(repo, script):
    repo.start()
    repo.write(script, "")
    assert "gate is off" in leak(repo).said
    repo.git("reset", "-q", "--hard", "HEAD~")
    repo.cli("doctor", "--fix")
    assert_commit_is_gated(repo)


def test_doctor_asks_in_each_worktree(repo):
    side = worktree(repo)
    repo.git("config", "extensions.worktreeConfig", "true")
    side.git("config", "--worktree", "core.hooksPath", str(repo.root.parent / "none"))
    assert [problem["path"] for problem in repo.json("doctor", status=1)["problems"]] == [side.root.as_posix()]
    assert warning(side) and not warning(repo)


@pytest.mark.parametrize("command", [["append", "A note."], ["context"]], ids=["append", "context"])
def test_daily_commands_warn_in_one_line_and_still_work(repo, command):
    repo.start()
    repo.remove(HOOK)
    (line,) = repo.cli(*command).stderr.splitlines()
    assert "gate is off" in line and "doctor" in line


def test_there_is_no_warning_where_nothing_was_wired_or_after_uninstall(repo):
    repo.cli("uninstall")
    assert warning(repo) is None


def test_a_hooks_path_in_an_included_file_raises_no_false_alarm(bare, tmp_path):
    (tmp_path / "included").write_text(f"[core]\nhooksPath = {(tmp_path / 'hooks').as_posix()}\n")
    bare.git("config", "include.path", str(tmp_path / "included"))
    bare.cli("init")
    assert warning(bare) is None


@pytest.mark.parametrize("runner", ["pre-commit", "prek"])
def test_under_a_runner_the_gate_goes_with_its_entry(bare, runner):
    assert warning(adopt(bare, runner)) is None and bare.json("doctor")["status"] == "healthy"
    bare.write(".pre-commit-config.yaml", RUNNER_CONFIG)
    assert "entry was removed" in warning(bare)


def test_entries_that_do_not_scan_are_no_gate(bare):
    adopt(bare, "pre-commit").replace(".pre-commit-config.yaml", "id: backlog-memory", "id: backlog-memory-lifecycle")
    (problem,) = bare.json("doctor", status=1)["problems"]
    assert "backlog-memory-scan" in problem["remedy"] and "does not scan" in warning(bare)


def test_an_entry_that_never_runs_does_not_open_the_gate(bare):
    adopt(bare, "pre-commit").replace(".pre-commit-config.yaml", "stages: [pre-commit]", "stages: [manual]")
    leak(bare, status=1)


@pytest.mark.parametrize("trigger", ["commit", "doctor"])
def test_the_scripts_of_an_earlier_release_refresh_themselves(repo, trigger):
    current = repo.read(HOOK)
    repo.write(RUN_HOOK, '# Usage: run-hook HOOK\nsh .git/backlog-memory/backlog-memory hook "$@"\ncase x in\nesac\n')
    repo.script(HOOK, f"#!/bin/sh\n# >>> backlog-memory\nsh {RUN_HOOK} pre-commit || exit\n# <<< backlog-memory\n")
    if trigger == "commit":
        repo.commit()
    else:
        repo.cli("doctor")
    assert (repo.read(RUN_HOOK), repo.read(HOOK)) == (template("run-hook"), current)


@pytest.mark.parametrize("code", ["import a_missing_library", "from os import nothing", "def ("])
def test_a_package_that_fails_to_import_stops_the_commit(repo, tmp_path, code):
    repo.start()
    repo.write("../broken/backlog_memory/__init__.py", code)
    repo.add(ACTIVE, "- A note.\n")
    assert "fails to import" in repo.commit(status=1, PYTHONPATH=str(tmp_path / "broken")).said


@pytest.mark.parametrize("leftovers", [[], ["backlog_memory/cli/__pycache__/old.pyc"]])
def test_a_package_that_is_gone_steps_aside(repo, tmp_path, leftovers):
    repo.start()
    assert_commit_is_gated(repo)
    repo.script("../python", f'#!/bin/sh\nexec "{sys.executable}" -S "$@"\n')
    repo.replace(LAUNCHER, "\npython=", f"\npython={tmp_path / 'python'} # ")
    for path in leftovers:
        repo.write(f"../left/{path}", "")
    assert "not installed any more" in leak(repo, PYTHONPATH=str(tmp_path / "left")).said
