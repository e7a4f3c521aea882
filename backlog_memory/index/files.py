"""Keeping the index in step with the backlog's files."""

import marshal
import os
import sqlite3
from binascii import crc32
from collections.abc import Iterable
from itertools import repeat
from operator import attrgetter
from pathlib import Path

from backlog_memory.backlog.project import Project
from backlog_memory.backlog.tasks import FOLDERS
from backlog_memory.base import console
from backlog_memory.base.errors import UserError, explain
from backlog_memory.base.files import is_settled
from backlog_memory.base.text import encode, readable, short_hash
from backlog_memory.index import rows
from backlog_memory.index.schema import Database, NotReadyError
from backlog_memory.memory import layout

Statuses = dict[str, tuple[int, int, int]]  # by file name
Version = int | str  # a hash of a file's times and size, or of its content while it is fresh

_VERSION_OF = attrgetter("st_ctime_ns", "st_mtime_ns", "st_size")
_UNSETTLED = "unsettled"
_MARSHAL = 2  # a format that every Python reads
_MAX_FILES_IN_A_HURRY = 100


def refresh(project: Project, db: Database, *, hurried: bool) -> None:
    _Refresh(project, db, hurried).run()


class _Refresh:
    def __init__(self, project: Project, db: Database, hurried: bool) -> None:
        self.project, self.db, self.hurried = project, db, hurried
        # What a reader makes of a file depends on these too.
        self.basis = crc32(encode(f"{project.prefix} {project.settings.cues}"))
        self.known = {folder: rest for folder, *rest in db.execute("SELECT folder, version, stamp FROM folders")}
        self.knowledge_changed = False

    def run(self) -> None:
        waiting = sorted({*FOLDERS, layout.ACTIVE, layout.ARCHIVE, layout.KNOWLEDGE, *self.known})
        while waiting:
            folder = waiting.pop()
            waiting += [found for found in _subfolders(folder, self._folder(folder)) if found not in self.known]
        if self.knowledge_changed:
            self._tell_namesakes_apart()

    def _folder(self, folder: str) -> Iterable[str]:
        """Returns the names in it, unless its own time stamp spared us the look."""
        location = self.project.tree.folder(folder)
        old_version, old_stamp = self.known.get(folder, (None, None))
        stamp = self._stamp(location)
        if self.hurried and stamp == old_stamp != _UNSETTLED and folder != layout.ACTIVE:
            return ()
        files = _stat_files(location)
        version = f"{self.basis} {hash(tuple(files.values()))} {crc32(encode(''.join(files)))}"
        if not files and folder not in self.known:
            return ()
        if version != old_version and not self._files(folder, files):
            version = stamp = _UNSETTLED
        if (version, stamp) != (old_version, old_stamp):
            self.db.execute("INSERT OR REPLACE INTO folders VALUES (?, ?, ?)", (folder, version, stamp))
        return files

    def _stamp(self, location: Path | None) -> str:
        status = _lstat(location) if location else None
        if status and not is_settled(status.st_mtime_ns):
            return _UNSETTLED
        return f"{self.basis} {status and _VERSION_OF(status)}"

    def _files(self, folder: str, files: Statuses) -> bool:
        """False while a file is so fresh that another edit could hide behind the same time stamp."""
        stored = self._listing(folder)
        versions: dict[str, Version] = dict(zip(files, map(hash, zip(repeat(self.basis), files.values())), strict=True))
        differing = [name for name, version in versions.items() if stored.get(name) != version]
        changed = sorted(filter(_is_markdown, differing))
        if self.hurried and len(changed) > _MAX_FILES_IN_A_HURRY:
            raise NotReadyError
        self.knowledge_changed |= folder.startswith(layout.KNOWLEDGE)
        for name in stored.keys() - versions.keys():
            rows.remove(self.db, "folder = ? AND name = ?", folder, name)
        fresh = {name for name in changed if not is_settled(files[name][0])}
        for name in console.progress(changed, f"Indexing {folder}"):
            content = self._file(folder, name, unless=stored.get(name))
            if name in fresh:  # known by its content until its time stamp can be trusted
                versions[name] = content
        self.db.execute("INSERT OR REPLACE INTO listings VALUES (?, ?)", (folder, marshal.dumps(versions, _MARSHAL)))
        return not fresh

    def _listing(self, folder: str) -> dict[str, Version]:
        row = self.db.execute("SELECT versions FROM listings WHERE folder = ?", (folder,)).fetchone()
        try:
            listing: dict[str, Version] = marshal.loads(row[0]) if row else {}
        except (EOFError, ValueError, TypeError):
            raise sqlite3.DatabaseError("a listing is damaged") from None
        return listing

    def _file(self, folder: str, name: str, *, unless: Version | None = None, entry_id: str = "") -> Version:
        """Index a file, unless its content has this version. Returns the version of its content."""
        path, text, complaint = f"{folder}/{name}", "", ""
        try:
            text = self.project.tree.read(path) or ""
        except (OSError, UserError) as error:
            complaint = readable(explain(error))
        content = f"{self.basis} {len(text)} {short_hash(text + complaint)}"
        if content != unless:
            from backlog_memory.index import documents  # with every reader, which most runs do not need

            found = rows.Document("skipped", entry=complaint) if complaint else None
            rows.remove(self.db, "folder = ? AND name = ?", folder, name)
            document = found or documents.read(self.project, path, text, entry_id)
            rows.insert(self.db, [rows.Stored(folder, name, document)])
        return content

    def _tell_namesakes_apart(self) -> None:
        """A knowledge file's id depends on whether another file has its name."""
        from backlog_memory.knowledge import entries

        ids = entries.ids(self.project.tree)
        stored = self.db.execute("SELECT folder, name, task_id FROM docs WHERE kind = 'knowledge'")
        for folder, name, old_id in stored.fetchall():
            entry_id = ids.get(f"{folder}/{name}", old_id)
            if entry_id != old_id:
                self._file(folder, name, entry_id=entry_id)


def _is_markdown(name: str) -> bool:
    return name.endswith((".md", ".MD")) and name[0] != "." and readable(name) == name


def _subfolders(folder: str, names: Iterable[str]) -> list[str]:
    """Shards, and whatever folders people sort their knowledge into."""
    if folder in (layout.ACTIVE, layout.ARCHIVE):
        return [f"{folder}/{name}" for name in names if name.isdigit()]
    if folder.startswith(layout.KNOWLEDGE) and folder.count("/") < layout.KNOWLEDGE_DEPTH:
        return [f"{folder}/{name}" for name in names if name[0] != "." and not name.lower().endswith(".md")]
    return []


def _stat_files(folder: Path | None) -> Statuses:
    """An edit in place does not change the folder's own time, so every file is asked. In a large backlog this is
    most of a search's time, hence the relative lookups."""
    if not folder or not folder.is_dir():
        return {}
    descriptor = os.open(folder, os.O_RDONLY) if os.stat in os.supports_dir_fd else None
    try:
        base = "" if descriptor is not None else f"{folder}{os.sep}"
        return {name: _VERSION_OF(os.lstat(base + name, dir_fd=descriptor)) for name in os.listdir(folder)}
    except FileNotFoundError:  # one was moved meanwhile
        return {file.name: _VERSION_OF(status) for file in folder.iterdir() if (status := _lstat(file))}
    finally:
        if descriptor is not None:
            os.close(descriptor)


def _lstat(file: Path) -> os.stat_result | None:
    try:
        return file.lstat()
    except (FileNotFoundError, NotADirectoryError):
        return None
