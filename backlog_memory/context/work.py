"""Which changes are a task's own."""

from typing import NamedTuple

from backlog_memory.backlog.tasks import Task
from backlog_memory.context.select import Sources
from backlog_memory.recall import changed
from backlog_memory.recall.changed import Landed


class TaskChanges(NamedTuple):
    commits: list[Landed]
    committed: list[str]  # paths from the top of the repository, outside the backlog
    uncommitted: list[str]

    @property
    def files(self) -> list[str]:
        return list(dict.fromkeys([*self.uncommitted, *self.committed]))


NO_CHANGES = TaskChanges([], [], [])


def work_on(sources: Sources, task: Task, *, alone: bool = True) -> TaskChanges:
    """Its commits; and if this checkout is its own, the rest of the branch and the uncommitted changes.

    Among several tasks of which the branch names none, no one is `alone`, and nothing says whose those are.
    """
    project, repo = sources.project, sources.project.repo
    if not repo:
        return NO_CHANGES
    is_here = alone and _is_worked_on_here(sources, task)
    commits = changed.commits_of(sources.trails, task, changed.branch_of(repo).commits if is_here else ())
    uncommitted = changed.uncommitted_code(project) if is_here else []
    return TaskChanges(commits, changed.files_of(project, sources.db, commits), uncommitted)


def _is_worked_on_here(sources: Sources, task: Task) -> bool:
    if sources.branch_task:
        return sources.branch_task.key == task.key
    return sources.project.workflow.state(task.status, task.folder) == "started"
