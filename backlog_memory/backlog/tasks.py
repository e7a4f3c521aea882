"""Backlog.md task files, as people save them."""

import re
from collections.abc import Callable, Collection
from functools import cached_property
from typing import NamedTuple

from backlog_memory.backlog import ids
from backlog_memory.backlog.trees import Tree
from backlog_memory.base import frontmatter
from backlog_memory.base.errors import UserError, explain
from backlog_memory.base.lazy import regex
from backlog_memory.base.text import one_line, readable

FOLDERS = ("tasks", "completed", "drafts", "archive/tasks", "archive/drafts")

UNDATED = "unknown"  # as a date, so that such a task is still told from others by its title

_OPEN_FOLDERS = ("tasks/", "drafts/")
_STATUS_LINE = regex(r"\A---\r?\n(?:(?!---).*\n)*?status: (\w[\w ]*)\r?\n")
_MERGETOOL = regex(r"_(?:BACKUP|BASE|LOCAL|REMOTE)_\d+\.md$")
_DESCRIPTION = regex(r"^## +Description\s*?$(.*?)(?=^## |\Z)", re.MULTILINE | re.DOTALL | re.IGNORECASE)


class Task(NamedTuple):
    path: str
    id: str
    key: str
    title: str = ""
    status: str = ""
    created: str = ""
    fields: frontmatter.Fields = {}  # noqa: RUF012 - never changed
    body: str = ""
    problem: str = ""  # why it cannot be read, and what to do

    @property
    def readable(self) -> bool:
        return not self.problem

    @property
    def folder(self) -> str:
        return self.path.rpartition("/")[0]

    @property
    def live(self) -> bool:
        """An archived task has given up its id, which Backlog.md may hand out again."""
        return not self.path.startswith("archive/")

    @property
    def labels(self) -> list[str]:
        return [label.casefold() for label in frontmatter.list_of(self.fields, "labels")]

    @property
    def description(self) -> str:
        _, begun, rest = self.body.partition("<!-- SECTION:DESCRIPTION:BEGIN -->")
        if begun:
            return rest.partition("<!-- SECTION:DESCRIPTION:END -->")[0].strip()
        match = _DESCRIPTION.search(self.body)
        return (match[1] if match else ("\n" + self.body).partition("\n## ")[0]).strip()


def is_task_path(path: str) -> bool:
    folder, _, name = path.rpartition("/")
    return folder in FOLDERS and name.lower().endswith(".md") and not _is_scratch_copy(name)


def _is_scratch_copy(name: str) -> bool:
    """What an editor, macOS or `git mergetool` leaves beside a file."""
    return name.startswith((".", "#", "~")) or name[-4:-3] == "~" or ("_" in name and bool(_MERGETOOL.search(name)))


def unreadable(path: str, problem: str) -> Task | None:
    """A file that is named like a task still holds its id. Any other is no task."""
    named = _id_in_name(path)
    return Task(path, named, ids.key_of(named), problem=problem) if named else None


def _id_in_name(path: str) -> str:
    return ids.leading_id(path.rpartition("/")[2]).lower()


def _fault(head: str, fields: frontmatter.Fields) -> str:
    if not fields:
        return "It has no frontmatter. Add one with its id, title and status."
    if "\n<<<<<<<" in f"\n{head}":
        return "Its frontmatter holds conflict markers. Settle them."
    if len({value.casefold() for value in frontmatter.every_text_of(head, "status")}) > 1:
        return "It has two different `status` keys. Delete one."
    return ""


def parse_task(path: str, text: str) -> Task | None:
    """None for a file that is no task."""
    head, body = frontmatter.split(text)
    fields = frontmatter.read_flat(head or "")
    if fault := _fault(head or "", fields):
        return unreadable(path, fault)
    stated = frontmatter.text_of(fields, "id").lower()
    task_id = stated if ids.is_id(stated) else _id_in_name(path)
    if not task_id:
        return None
    title, status, created = (one_line(frontmatter.text_of(fields, key)) for key in ("title", "status", "created_date"))
    return Task(path, task_id, ids.key_of(task_id), title, status, created or UNDATED, fields, readable(body))


_INDEX_AFTER_LOOKUPS = 10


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
    def _finders(self) -> "dict[str, _Finder]":
        return {folder: _finder(folder, names) for folder, names in self._names.items()}

    def _paths(self) -> list[str]:
        paths = [f"{folder}/{name}" for folder, names in self._names.items() for name in names]
        return sorted(filter(is_task_path, paths))

    def with_key(self, key: str) -> list[Task]:
        """The tasks with this id, going by file names and by the files read so far."""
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

    def possibly_open(self, is_closed: Callable[[str], bool]) -> list[Task]:
        """Every task whose status may not be a closed one. Most plainly are, and are not worth parsing."""
        paths = (path for path in self._paths() if path.startswith(_OPEN_FOLDERS))
        return list(filter(None, (self.load(path) for path in paths if not self._plainly(is_closed, path))))

    def _plainly(self, is_closed: Callable[[str], bool], path: str) -> bool:
        try:
            status = _STATUS_LINE.search(self._tree.read(path) or "")
        except (OSError, UserError):
            return False
        return bool(status and is_closed(status[1]))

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
        """The ids as the file names spell them. No file is read for this."""
        return {name.partition(" ")[0] for names in self._names.values() for name in names}

    def holders(self, key: str) -> list[Task]:
        return [task for task in self.with_key(key) if task.live]

    def find(self, key: str) -> Task | None:
        """The task that someone means by this id: the live one, or else the newest archived one."""
        if not self.with_key(key):
            self.all()  # the id in a file wins over the one in its name
        return max(self.with_key(key), key=lambda task: (task.live, task.readable, task.created), default=None)


class _Finder:
    """Sifts one folder's names for a key, and indexes them once it has been asked often enough for that to pay."""

    def __init__(self, names: list[str]) -> None:
        self.names = names
        self._asked = 0
        self._index: dict[str, list[str]] = {}

    def named(self, key: str) -> list[str]:
        self._asked += 1
        if self._asked < _INDEX_AFTER_LOOKUPS:
            return _by_key(ids.numbered(self.names, key)).get(key, [])
        self._index = self._index or _by_key(self.names)
        return self._index.get(key, [])


_finders: dict[str, _Finder] = {}


def _finder(folder: str, names: list[str]) -> _Finder:
    """A tree hands out the same list while the folder is unchanged, so a long-lived process keeps its index."""
    finder = _finders.get(folder)
    if finder is None or finder.names is not names:
        finder = _finders[folder] = _Finder(names)
    return finder


def _by_key(names: list[str]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for name in names:
        if named := ids.leading_id(name):
            found.setdefault(ids.key_of(named), []).append(name)
    return found
