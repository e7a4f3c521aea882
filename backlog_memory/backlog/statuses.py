"""The status of every task in `tasks/` and `drafts/`, from a cache that spares reading thousands of finished ones."""

import marshal
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from backlog_memory.backlog import ids
from backlog_memory.backlog.catalog import Catalog
from backlog_memory.backlog.project import Project
from backlog_memory.backlog.tasks import Task, is_task_path
from backlog_memory.backlog.workflow import State
from backlog_memory.base.files import FileVersion, file_versions, is_settled, write_atomic

_WORTH_CACHING = 50  # files


def tasks_in_state(project: Project, catalog: Catalog, states: Collection[State]) -> list[Task]:
    """List the tasks of the work tree that are in one of these states, in the order of their ids."""
    paths = []
    for folder in ("tasks", "drafts"):
        statuses = _statuses(project, catalog, folder)
        wanted = {status for status in set(statuses.values()) if project.workflow.state(status, folder) in states}
        paths += [f"{folder}/{name}" for name, status in statuses.items() if status in wanted]
    return sorted(filter(None, map(catalog.load, filter(is_task_path, paths))), key=lambda task: ids.order(task.key))


def _statuses(project: Project, catalog: Catalog, folder: str) -> dict[str, str]:
    """Return the status in each file of a folder, reading only the files that have changed."""
    versions, names = file_versions(project.tree.folder(folder)), project.tree.names(folder)
    known_versions, statuses = _load(project, folder)
    if known_versions == versions and len(versions) == len(names):
        return statuses
    for name in names:
        if name not in versions or known_versions.get(name) != versions[name]:
            task = catalog.load(path) if is_task_path(path := f"{folder}/{name}") else None
            statuses[name] = task.status if task else ""
    statuses = {name: statuses[name] for name in names}
    settled = {name: version for name, version in versions.items() if is_settled(version[0])}
    if len(names) > _WORTH_CACHING and settled != known_versions:
        with suppress(OSError):  # as where `.git` is read-only
            write_atomic(_file(project, folder), marshal.dumps((project.fingerprint, settled, statuses)), durable=False)
    return statuses


def _load(project: Project, folder: str) -> tuple[dict[str, FileVersion], dict[str, str]]:
    with suppress(OSError, EOFError, ValueError, TypeError):
        fingerprint, versions, statuses = marshal.loads(_file(project, folder).read_bytes())
        if fingerprint == project.fingerprint:
            return versions, statuses
    return {}, {}


def _file(project: Project, folder: str) -> Path:
    return project.worktree_state / f"statuses-of-{folder}"
