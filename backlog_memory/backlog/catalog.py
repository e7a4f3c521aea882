"""Finding tasks: by id, by state, and the one that someone means when they name none."""

import os
import re
from collections.abc import Callable, Collection
from functools import cache, cached_property

from backlog_memory.backlog import ids
from backlog_memory.backlog.project import Project
from backlog_memory.backlog.tasks import FOLDERS, Task, TaskState, is_task_path, parse_task, unreadable
from backlog_memory.backlog.trees import Tree
from backlog_memory.base import grouped
from backlog_memory.base.errors import NotFoundError, UsageError, UserError, explain
from backlog_memory.base.patterns import regex

_PLAIN_STATUS = regex(rb"(?s)---\r?\n(?:(?!---)[^\n]*\n){0,30}?status: ([\w ]+)\r?\n(?![ \t])")
_HEAD_BYTES = 1000


class Catalog:
    """The tasks in one tree. File names say where to look, so most questions read one file, not all of them."""

    def __init__(self, tree: Tree, known_paths: Collection[str] = ()) -> None:
        self._tree = tree
        self._read: dict[str, Task | None] = {}
        self._by_key: dict[str, list[Task]] = {}
        self._looked_up: set[str] = set()
        self._complete = False
        # Only under the name that the folder lists: where case does not count, an old name would still open.
        listed = {folder: set(self._names[folder]) for folder in {path.rpartition("/")[0] for path in known_paths}}
        for path in known_paths:
            if path.rpartition("/")[2] in listed[path.rpartition("/")[0]]:
                self.load(path)

    def load(self, path: str) -> Task | None:
        if path not in self._read:
            task = self._read[path] = self._parse(path)
            if task:
                self._by_key.setdefault(task.key, []).append(task)
        return self._read[path]

    def _parse(self, path: str) -> Task | None:
        try:
            text = self._tree.read(path)
        except (OSError, UserError) as error:
            return unreadable(path, explain(error))
        return None if text is None else parse_task(path, text)

    @cached_property
    def _names(self) -> dict[str, list[str]]:
        return {folder: self._tree.names(folder) for folder in FOLDERS}

    @cached_property
    def _finders(self) -> dict[str, ids.NameFinder]:
        return {folder: ids.NameFinder(names) for folder, names in self._names.items()}

    def _paths(self) -> list[str]:
        paths = [f"{folder}/{name}" for folder, names in self._names.items() for name in names]
        return sorted(filter(is_task_path, paths))

    def with_key(self, key: str) -> list[Task]:
        """List the tasks with this id, going by file names and by the files read so far."""
        if not self._complete and key not in self._looked_up:
            self._looked_up.add(key)
            for path in self._paths_named(key):
                self.load(path)
        return self._by_key.get(key, [])

    def _paths_named(self, key: str) -> list[str]:
        paths = (f"{folder}/{name}" for folder, finder in self._finders.items() for name in finder.named(key))
        return sorted(filter(is_task_path, paths))

    def all(self) -> list[Task]:
        if not self._complete:
            for path in self._paths():
                self.load(path)
            self._complete = True
        return self.loaded()

    def loaded(self) -> list[Task]:
        return [task for task in self._read.values() if task]

    def assume(self, task: Task, instead_of: Task) -> None:
        """Treat a task as changed before its file is."""
        self._by_key[task.key] = [task, *(other for other in self.with_key(task.key) if other != instead_of)]
        self._read |= {instead_of.path: None, task.path: task}

    @cached_property
    def _by_title(self) -> dict[str, list[Task]]:
        return grouped((task.title.casefold(), task) for task in self.all())

    def with_title(self, title: str) -> list[Task]:
        return self._by_title.get(title.casefold(), [])

    def file_ids(self) -> set[str]:
        """Return the ids as the file names spell them. No file is read for this."""
        return {name.partition(" ")[0] for names in self._names.values() for name in names}

    def holders(self, key: str) -> list[Task]:
        return [task for task in self.with_key(key) if task.live]

    def find(self, key: str) -> Task | None:
        """Find the task that someone means by this id: the live one, or else the newest archived one."""
        if not self.with_key(key):
            self.all()  # the id in a file wins over the one in its name
        return max(self.with_key(key), key=lambda task: (task.live, task.readable, task.created), default=None)

    def require(self, key: str) -> Task:
        if task := self.find(key):
            return task
        raise NotFoundError(f"There is no task {key}. `backlog task list` shows the ids.")


def tasks_in_state(project: Project, catalog: Catalog, states: Collection[TaskState]) -> list[Task]:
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
