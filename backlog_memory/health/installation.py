"""Whether the hooks and the merge driver would really run: the gate's own check, and then a trial."""

import sys
from collections.abc import Iterator
from pathlib import Path

from backlog_memory.backlog.project import Project
from backlog_memory.base.checkout import LAUNCHER
from backlog_memory.base.errors import RefusedError
from backlog_memory.base.files import read_text
from backlog_memory.git import worktrees
from backlog_memory.git.repo import Repo
from backlog_memory.health import probe
from backlog_memory.health.problem import Problem
from backlog_memory.install import clone, gate_status, jujutsu, refresh, registration, registry
from backlog_memory.install.gate_status import FIX, INIT, Fault
from backlog_memory.memory import layout


def why_untried(project: Project) -> str | None:
    """Say why no hooks are expected in this project, if none are."""
    if not project.repo:
        return "This is no git repository, so there are no hooks."
    if not project.config_path and (project.has_backlog or project.memory_dir.is_dir()):
        return "This backlog has no config.yml, so the hooks were not tried."
    if not project.settings.wire and not registry.is_installed(project.repo):
        return (
            "With `wire: false` no hooks are installed. Only the entry in your hook tool scans, and it was not tried."
        )
    return None


def notices(project: Project) -> Iterator[str]:
    if project.repo:
        yield from gate_status.gaps(project.repo)


def problems(project: Project) -> Iterator[Problem]:
    repo = project.repo
    if not repo or why_untried(project):
        if (top := jujutsu.workspace(project.backlog_dir)) and not jujutsu.ci_job(top):
            yield Problem("hooks", "", f"{jujutsu.NO_HOOKS}.", jujutsu.ADD_THE_JOB)
        return
    if not registry.is_installed(repo):
        yield Problem("hooks", "", "The git hooks and the merge driver are not installed in this clone.", INIT)
        return
    is_this_python = Path(registry.installed_python(repo) or "") == Path(sys.executable)
    if is_this_python and registry.are_scripts_whole(repo) and refresh.is_stale(repo):
        clone.install_from_hook(repo)  # as the next hook would
    yield from _gate_problems(repo)
    yield from _git_folder_problems(project, repo)
    if not registry.uses_runner(repo):
        yield from _registration_problems(repo)


def _gate_problems(repo: Repo) -> Iterator[Problem]:
    """Yield each fault once, for the first worktree that has it."""
    faults: dict[Fault, Repo] = {}
    for worktree in (repo, *worktrees.others(repo)):
        if not worktree.checkout.is_bare and (fault := gate_status.fault(worktree) or probe.fault(worktree)):
            faults.setdefault(fault, worktree)
    if "scan" in registry.skipped_parts():
        faults[Fault("SKIP or PREK_SKIP turns the scan off in this shell", "Unset the variable.")] = repo
    for fault, worktree in faults.items():
        where, remedy = ("", fault.remedy) if worktree is repo else (worktree.root.as_posix(), f"There: {fault.remedy}")
        yield Problem("hooks", where, f"The gate is off: {fault.cause}.", remedy)


def _git_folder_problems(project: Project, repo: Repo) -> Iterator[Problem]:
    edits = clone.new_edits(repo, dry_run=True)
    clone.install_in_git_folder(repo, _backlogs(project), edits, registry.installed_python(repo))
    for _, subject in edits.done:
        if not subject.endswith(f"/{LAUNCHER}"):
            is_driver = subject.endswith((clone.DRIVER, "attributes"))
            yield Problem("driver" if is_driver else "hooks", subject, "It is missing or out of date.", FIX)
    memory = project.display(layout.path_for(f"{project.prefix}-1", archived=False, sharded=False))
    if (
        _backlogs(project)
        and not edits.done
        and repo.fields("check-attr", "-z", "merge", "--", memory)[-1] != "backlog-memory"
    ):
        yield Problem("driver", "info/attributes", "A later line overrides the merge driver.", "Remove that line.")


def _registration_problems(repo: Repo) -> Iterator[Problem]:
    edits = clone.new_edits(repo, dry_run=True)
    try:
        registration.register(repo, edits)
    except RefusedError as error:
        yield Problem("hooks", "", str(error), INIT)
    if files := [subject for _, subject in edits.done]:
        message = "The hook manager's files do not call backlog-memory, so it can drop the gate when it next installs."
        yield Problem("hooks", files[0], message, INIT)


def repair(project: Project) -> None:
    repo = project.repo
    if repo and registry.is_installed(repo):
        edits = clone.new_edits(repo)
        python = registry.installed_python(repo) if probe.launcher_failure(repo) is None else None
        clone.install(repo, _backlogs(project), edits, read_text(repo.shared_state / registry.RUNNER) or None, python)
        if project.has_backlog:
            clone.scaffold(project, edits)


def _backlogs(project: Project) -> list[Project]:
    return [project] if project.has_backlog else []
