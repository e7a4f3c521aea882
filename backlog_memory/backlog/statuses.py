"""The status of every task in `tasks/` and `drafts/`, from a cache that spares reading thousands of finished ones."""

import marshal
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cache

from backlog_memory.backlog import ids
from backlog_memory.backlog.catalog import Catalog
from backlog_memory.backlog.project import Project
from backlog_memory.backlog.tasks import Task, is_task_path
from backlog_memory.backlog.workflow import State
from backlog_memory.base.files import FileVersion, file_versions, is_settled, write_atomic

_WORTH_CACHING = 50  # files

_Statuses = dict[str, tuple[FileVersion | None, str]]  # by file name


def tasks_in_state(project: Project, catalog: Catalog, states: Collection[State]) -> list[Task]:
    """List the tasks of the work tree that are in one of these states, in the order of their ids."""
    paths = [path for folder in ("tasks", "drafts") for path in _paths_in_state(project, catalog, folder, states)]
    return sorted(filter(None, map(catalog.load, filter(is_task_path, paths))), key=lambda task: ids.order(task.key))


def _paths_in_state(project: Project, catalog: Catalog, folder: str, states: Collection[State]) -> Iterator[str]:
    is_wanted = cache(lambda status: project.workflow.state(status, folder) in states)
    return (
        f"{folder}/{name}" for name, (_, status) in _statuses(project, catalog, folder).items() if is_wanted(status)
    )


def _statuses(project: Project, catalog: Catalog, folder: str) -> _Statuses:
    versions, stored = file_versions(project.tree.folder(folder)), _load(project, folder)
    found: _Statuses = {}
    for name in project.tree.names(folder):
        known, version = stored.get(name), versions.get(name)
        if known and version and known[0] == version:
            found[name] = known
        else:
            task = catalog.load(path) if is_task_path(path := f"{folder}/{name}") else None
            found[name] = version if version and is_settled(version[0]) else None, task.status if task else ""
    if found != stored and len(found) > _WORTH_CACHING:
        with suppress(OSError):  # as where `.git` is read-only
            data = marshal.dumps((project.fingerprint, found))
            write_atomic(project.worktree_state / f"statuses-of-{folder}", data, durable=False)
    return found


def _load(project: Project, folder: str) -> _Statuses:
    with suppress(OSError, EOFError, ValueError, TypeError):
        fingerprint, stored = marshal.loads((project.worktree_state / f"statuses-of-{folder}").read_bytes())
        if fingerprint == project.fingerprint:
            return dict(stored)
    return {}
