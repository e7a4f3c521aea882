"""Finding the tasks in some state, without parsing the thousands that are plainly in another."""

import os
from collections.abc import Collection
from functools import cache

from backlog_memory.backlog import ids
from backlog_memory.backlog.catalog import Catalog
from backlog_memory.backlog.project import Project
from backlog_memory.backlog.tasks import Task, is_task_path
from backlog_memory.backlog.workflow import State
from backlog_memory.base.lazy import regex

_PLAIN_STATUS = regex(rb"(?s)---\r?\n(?:(?!---)[^\n]*\n){0,30}?status: ([\w ]+)\r?\n(?![ \t])")
_HEAD_BYTES = 1000


def tasks_in_state(project: Project, catalog: Catalog, states: Collection[State]) -> list[Task]:
    """List the tasks of the work tree that are in one of these states, in the order of their ids."""
    state_of, tasks = cache(project.workflow.state), []
    for folder in ("tasks", "drafts"):
        real = project.tree.folder(folder)
        for name in project.tree.names(folder):
            status = _plain_status(f"{real}/{name}")
            if (status is None or state_of(status, folder) in states) and is_task_path(path := f"{folder}/{name}"):
                task = catalog.load(path)
                tasks += [task] if task and state_of(task.status, folder) in states else []
    return sorted(tasks, key=lambda task: ids.order(task.key))


def _plain_status(file: str) -> str | None:
    """Return the status if it is written as Backlog.md writes it. `open` and its buffers would take twice as long."""
    try:
        descriptor = os.open(file, os.O_RDONLY | getattr(os, "O_NONBLOCK", 0))
        try:
            found = _PLAIN_STATUS.match(os.read(descriptor, _HEAD_BYTES))
        finally:
            os.close(descriptor)
    except OSError:  # the catalog says why, or reads it from the index
        return None
    return found[1].decode() if found else None
