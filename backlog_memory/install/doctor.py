"""The report of `doctor`, and its safe repairs."""

import os
from collections import Counter
from collections.abc import Collection, Iterator
from typing import Any

from backlog_memory.backlog.project import SETTINGS_FILE, Project
from backlog_memory.backlog.settings import Settings
from backlog_memory.base.console import runnable
from backlog_memory.base.errors import UserError, explain
from backlog_memory.base.text import counted, some_of
from backlog_memory.git import refs
from backlog_memory.git.repo import Repo
from backlog_memory.install import check_agents, check_files, check_hooks, registry
from backlog_memory.install.check_files import ContentChecks
from backlog_memory.install.check_hooks import Check, Problem
from backlog_memory.lifecycle import misfiled, recovery
from backlog_memory.lifecycle.memories import Memories
from backlog_memory.lifecycle.reconcile import Reconciler
from backlog_memory.memory import layout

CLONE, AGENTS, FILES = "clone", "agents", "files"  # the stages of an examination

_CHECK_OF_KIND = {"hooks": "gate", "driver": "merges", "agent": "agents", "finding": "secrets"}
_FAILURES = {
    "gate": "A secret may get into a commit or a push",
    "merges": "Git would not use the merge driver",
    "agents": "An agent may not get its notes",
    "secrets": "A file or a commit message holds a secret or personal data",
    "files": "Some tasks, memories or settings need attention",
}

_NAMED = 3


def _summary_checks(examination: ContentChecks, problems: list[Problem], finished: Collection[str]) -> Iterator[Check]:
    """Yield each check's result. One whose stage did not get to its end has proved nothing."""
    failed = [_CHECK_OF_KIND.get(problem.kind, "files") for problem in problems]
    for name, stage, conclude in (
        ("gate", CLONE, _gate),
        ("merges", CLONE, _merges),
        ("agents", AGENTS, _agents),
        ("secrets", FILES, _secrets),
        ("files", FILES, _files),
    ):
        if name in failed:
            yield Check(name, "failed", f"{_FAILURES[name]}: {counted(failed.count(name), 'problem')} below.")
        elif stage not in finished:
            yield Check(name, "skipped", "The examination stopped before this was done.")
        else:
            is_proved, message = conclude(examination)
            yield Check(name, "ok" if is_proved else "skipped", message)


def _gate(examination: ContentChecks) -> tuple[bool, str]:
    repo, reason = examination.project.repo, check_hooks.why_untried(examination.project)
    if reason or not repo:
        return False, f"Secrets are refused by our own commands. {reason}"
    return True, f"Git's commit and push hooks reach the scanner{_where(repo)}, and it refused a made-up secret."


def _where(repo: Repo) -> str:
    count = sum(not worktree.checkout.is_bare for worktree in (repo, *refs.other_worktrees(repo)))
    return f" in {count} worktrees" if count > 1 else ""


def _merges(examination: ContentChecks) -> tuple[bool, str]:
    repo = examination.project.repo
    if not repo or not registry.is_installed(repo):
        return False, "The merge driver is not installed here."
    if reason := check_hooks.why_untried(examination.project):
        return False, reason
    if not examination.project.has_backlog:
        return False, "There is no backlog, so there is no memory to merge."
    return True, "Git names our merge driver for the memories."


def _agents(examination: ContentChecks) -> tuple[bool, str]:
    names = ", ".join(check_agents.names(examination.project))
    if not names:
        how = " `backlog-memory init --agent NAME` does that." if examination.project.repo else ""
        return False, f"None is set up.{how}"
    if not examination.project.repo:
        return False, f"The hooks of {names} cannot be tried outside a git repository."
    return True, f"Each hook of {names} was started, and answered."


def _secrets(examination: ContentChecks) -> tuple[bool, str]:
    if examination.unscanned:
        return False, f"{counted(examination.unscanned, 'file')} could not be read."
    messages = " and the latest commit messages" if examination.project.repo else ""
    return True, f"Scanned {counted(examination.scanned, 'file')}{messages}, and found nothing that stops a commit."


def _files(examination: ContentChecks) -> tuple[bool, str]:
    tasks = counted(sum(task.readable for task in examination.work.catalog.all()), "task")
    return True, f"Read {tasks} and {counted(len(examination.copies), 'memory', 'memories')}, and found them in step."


def health_check(backlog_dir: str | os.PathLike[str]) -> dict[str, Any]:
    """Return what `doctor --format json` prints. It changes none of the project's files."""
    project = Project(backlog_dir)
    problems = _settings_problems(project)
    examination, notices = ContentChecks(project), []
    finished: list[str] = []
    try:
        for stage, found in (
            (CLONE, check_hooks.problems(project)),
            (AGENTS, check_agents.problems(project)),
            (FILES, examination.problems()),
        ):
            problems += found
            finished.append(stage)
        notices = [*check_hooks.notices(project), *_notices(project, examination), *check_agents.notices(project)]
        notices += check_files.record_notices(project)
    except (UserError, OSError) as error:
        problems.append(
            Problem("unreadable", project.display("memory"), "The examination stopped here.", explain(error))
        )
    checks = _summary_checks(examination, problems, finished)
    states = Counter(memory.listed_as for memory in examination.work.memories.all())
    return {
        "status": "unhealthy" if problems else "healthy",
        "active_memories": states["active"],
        "archived_memories": states["archived"],
        "memory_dir_exists": project.memory_dir.is_dir(),
        "archive_dir_exists": (project.backlog_dir / layout.ARCHIVE).is_dir(),
        "checks": [check._replace(message=runnable(check.message))._asdict() for check in checks],
        "problems": [problem._replace(remedy=runnable(problem.remedy))._asdict() for problem in problems],
        "pragmas": examination.pragmas,
        "notices": [runnable(notice) for notice in notices],
    }


def _settings_problems(project: Project) -> list[Problem]:
    path = project.display(project.own_file(SETTINGS_FILE))
    try:
        unknown = project.settings.unknown_keys
    except (UserError, OSError) as error:
        project.settings = Settings()  # so that the rest can be examined
        return [Problem("settings", path, "The settings cannot be used.", explain(error))]
    known = ", ".join(Settings._fields[:-1])
    return [
        Problem("settings", path, f"`{key}` is not a setting, and is ignored.", f"Use one of: {known}.")
        for key in unknown
    ]


def _notices(project: Project, examination: ContentChecks) -> list[str]:
    notices = []
    if leftovers := [project.display(task.path) for task in examination.leftovers]:
        notices.append(
            f"Passed over {counted(len(leftovers), 'file')} with a task's name but no readable frontmatter. "
            f"No memory depends on {'them' if leftovers[1:] else 'it'}: {some_of(leftovers, _NAMED)}."
        )
    if examination.pragmas:
        notices.append(f"`pragma: allowlist secret` is used {counted(examination.pragmas, 'time')}.")
    if lacking := examination.work.started(examination.work.lacking(None)):
        notices.append(
            f"No memory yet for {counted(len(lacking), 'started task')}. `backlog-memory sync` creates them."
        )
    if len(examination.copies) > layout.SHARD_ABOVE and not project.tree.exists(layout.SHARDED):
        notices.append("There are more than 10,000 memories. `backlog-memory shard` spreads them over subfolders.")
    return notices


def repair(project: Project) -> None:
    """Repair only what loses nothing and needs no judgement. The caller holds the project's lock."""
    project.tree.locate(layout.ARCHIVE).mkdir(parents=True, exist_ok=True)
    misfiled.repair(Memories(project))
    Reconciler(project, project.tree).settle(None)
    recovery.prune(project)
    for folder in (*layout.folders(project.tree, layout.ACTIVE), *layout.folders(project.tree, layout.ARCHIVE)):
        for name in project.tree.names(folder):
            if name.startswith(".") and name.endswith(".tmp"):  # left by a killed writer
                project.tree.remove(f"{folder}/{name}")
