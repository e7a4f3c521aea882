"""The report of `doctor`, and its safe repairs."""

import os
from collections import Counter
from typing import Any

from backlog_memory.backlog.project import SETTINGS_FILE, Project
from backlog_memory.backlog.settings import Settings
from backlog_memory.base.console import runnable
from backlog_memory.base.errors import UserError, explain
from backlog_memory.base.text import counted
from backlog_memory.health import agents, installation, records, summary
from backlog_memory.health.contents import ContentChecks
from backlog_memory.health.problem import Problem
from backlog_memory.lifecycle import wiped_notes
from backlog_memory.lifecycle.memories import Memories
from backlog_memory.lifecycle.reconcile import Reconciler
from backlog_memory.memory import layout
from backlog_memory.merging import misfiled

_NAMED = 3


def health_check(backlog_dir: str | os.PathLike[str]) -> dict[str, Any]:
    """Return what `doctor --format json` prints. It changes none of the project's files."""
    project = Project(backlog_dir)
    problems = _settings_problems(project)
    examination, notices = ContentChecks(project), []
    finished: list[str] = []
    try:
        for stage, found in (
            (summary.CLONE, installation.problems(project)),
            (summary.AGENTS, agents.problems(project)),
            (summary.FILES, examination.problems()),
        ):
            problems += found
            finished.append(stage)
        notices = [*installation.notices(project), *_notices(project, examination), *agents.notices(project)]
        notices += records.notices(project)
    except (UserError, OSError) as error:
        problems.append(
            Problem("unreadable", project.display("memory"), "The examination stopped here.", explain(error))
        )
    checks = summary.checks(examination, problems, finished)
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
        more = f", and {len(leftovers) - _NAMED} more" if len(leftovers) > _NAMED else ""
        notices.append(
            f"Passed over {counted(len(leftovers), 'file')} with a task's name but no readable frontmatter. "
            f"No memory depends on {'them' if leftovers[1:] else 'it'}: {', '.join(leftovers[:_NAMED])}{more}."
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
    wiped_notes.prune(project)
    for folder in (*layout.folders(project.tree, layout.ACTIVE), *layout.folders(project.tree, layout.ARCHIVE)):
        for name in project.tree.names(folder):
            if name.startswith(".") and name.endswith(".tmp"):  # left by a killed writer
                project.tree.remove(f"{folder}/{name}")
