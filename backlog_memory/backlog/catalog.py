"""Finding the tasks of one tree."""

from collections.abc import Collection
from functools import cached_property

from backlog_memory.backlog import ids
from backlog_memory.backlog.tasks import FOLDERS, Task, is_task_path, parse_task, unreadable
from backlog_memory.backlog.trees import Tree
from backlog_memory.base.errors import UserError, explain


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
        found: dict[str, list[Task]] = {}
        for task in self.all():
            found.setdefault(task.title.casefold(), []).append(task)
        return found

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
