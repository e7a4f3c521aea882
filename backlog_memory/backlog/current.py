"""Which task someone means when they name none."""

import re
from collections.abc import Callable

from backlog_memory.backlog import ids
from backlog_memory.backlog.catalog import Catalog
from backlog_memory.backlog.project import Project
from backlog_memory.backlog.statuses import tasks_in_state
from backlog_memory.backlog.tasks import Task
from backlog_memory.base.errors import UsageError


def started_tasks(project: Project, catalog: Catalog) -> list[Task]:
    return tasks_in_state(project, catalog, ["started"])


def branch_task(project: Project, catalog: Catalog, started: Callable[[], list[Task]]) -> Task | None:
    """Return the task that the branch's name holds.

    `feature/task-7-limits` names a task. `7-limits` may be an issue's, so it counts only if task 7 is started.
    """
    branch = project.repo.branch() if project.repo else ""
    if named := next(filter(None, map(catalog.find, ids.mentioned(branch, project.prefix))), None):
        return named
    number = re.search(rf"(?:^|/)({ids.NUMBER})(?:[-_]|$)", branch)
    key = ids.key_of(f"{project.prefix}-{number[1]}") if number else None
    return next((task for task in started() if task.key == key), None) if key else None


def current_id(project: Project) -> str:
    """Return the id of the branch's task, or else of the only started one."""
    catalog = Catalog(project.tree)
    if task := branch_task(project, catalog, lambda: started_tasks(project, catalog)):
        return task.id
    started = started_tasks(project, catalog)
    if len(started) == 1:
        return started[0].id
    names = ", ".join(task.id for task in started[:8])
    which = f"Several tasks are started ({names})" if started else "No task is started"
    raise UsageError(f"{which}, and the branch names none. Give the task's id.")
