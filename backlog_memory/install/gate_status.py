"""Noticing that a gate which was installed is off, and naming what it cannot cover."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from backlog_memory.base import console
from backlog_memory.base.errors import GitError, explain
from backlog_memory.base.files import read_text
from backlog_memory.base.patterns import regex
from backlog_memory.git.repo import Repo
from backlog_memory.install import registry

JUJUTSU_RUNS_NO_HOOK = "Jujutsu runs no git hook, so nothing scans `jj commit` or `jj git push`"
ADD_THE_JOB = "Add the CI job, which runs `backlog-memory scan --range`; docs/ci.md in backlog-memory has it."

_CI_FILES = (
    *(f"{folder}/*" for folder in (".github/workflows", ".forgejo/workflows", ".gitea/workflows", ".gitlab/ci")),
    *(f"{folder}/*" for folder in (".buildkite", ".builds", ".circleci", ".woodpecker")),
    *(f"{name}.y*ml" for name in (".gitlab-ci", ".woodpecker", "azure-pipelines", "bitbucket-pipelines")),
    "Jenkinsfile",
)
_SCAN = regex(r"(?m)^[^#\n]*(?:backlog[-_]memory scan\b|/backlog-memory@)")

FIX, INIT = "Run `backlog-memory doctor --fix`.", "Run `backlog-memory init`."


def jujutsu_workspace(start: Path) -> Path | None:
    """Return the top of the nearest work tree at or above a folder, if Jujutsu manages it."""
    for folder in (start, *start.parents):
        if (folder / ".jj").is_dir():
            return folder
        if (folder / ".git").exists():
            break
    return None


def ci_job(top: Path) -> str | None:
    """Name a CI file that runs our scan or our action."""
    files = (file for pattern in _CI_FILES for file in sorted(top.glob(pattern)) if file.is_file())
    return next((file.relative_to(top).as_posix() for file in files if _SCAN.search(read_text(file))), None)


class Fault(NamedTuple):
    cause: str
    remedy: str = FIX


def warning(repo: Repo | None) -> str | None:
    """Return a line that says why the gate is off, or None if it is in place or was never installed."""
    try:
        found = fault(repo) if repo else None
    except (OSError, GitError) as error:
        return f"warning: cannot tell whether the secret gate is on: {explain(error)}"
    return f"warning: the secret gate is off here: {found.cause}. Run `backlog-memory doctor`." if found else None


def warn(repo: Repo | None) -> None:
    if line := warning(repo):
        console.remark(line)


def gaps(repo: Repo) -> Iterator[str]:
    """Yield the ways to commit that pass by a gate which is on."""
    if jujutsu_workspace(repo.root) and (job := ci_job(repo.root)):
        yield f"{JUJUTSU_RUNS_NO_HOOK}. The CI job in {job} finds a secret only once it is pushed."


def fault(repo: Repo) -> Fault | None:
    """Say why git would not get to the scanner in this worktree, if it would not."""
    if not registry.is_installed(repo):
        return Fault("its hook script was deleted", INIT) if repo.config("merge.backlog-memory.driver") else None
    if not registry.are_scripts_whole(repo):
        return Fault("one of its scripts in the git folder is empty or cut short")
    if found := _route_fault(repo):
        return found
    if not registry.installed_python(repo):
        return Fault("the Python that its hooks start is gone")
    if jujutsu_workspace(repo.root) and not ci_job(repo.root):
        return Fault(f"{JUJUTSU_RUNS_NO_HOOK}, and no CI job makes up for that", ADD_THE_JOB)
    return None


def _route_fault(repo: Repo) -> Fault | None:
    folder, script = repo.hooks_folder(), read_text(repo.shared_state / registry.RUN_HOOK)
    gates = [hook for hook in registry.GATES if hook in script]  # a gate that an upgrade adds comes with the next hook
    if registry.uses_runner(repo):
        if "scan" not in registry.configured_parts(repo):
            remedy = f"Put the id `backlog-memory` or `backlog-memory-scan` in its config. Or, for plain hooks: {INIT}"
            return Fault("the hook runner's entry was removed, or does not scan", remedy)
        if registry.is_runner(folder / "pre-commit") or repo.ask("config", "--get-regexp", r"^hook\.", "hook-impl"):
            gates = ["pre-push"]  # the entry guards the commit, and installs whatever is missing
        elif registry.was_runner_installed(repo):
            return Fault("git no longer calls the hook runner", INIT)
    missing = [hook for hook in gates if not registry.find_route(repo.root, folder, hook)]
    return Fault(f"git's {missing[0]} hook no longer reaches it") if missing else None
