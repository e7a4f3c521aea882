"""The search index: an SQLite cache of this worktree's files, which anyone may delete."""

import os
import sqlite3
from binascii import crc32
from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from functools import partial
from operator import attrgetter
from pathlib import Path
from typing import TypeVar

from backlog_memory.backlog import ids
from backlog_memory.backlog.project import Project
from backlog_memory.backlog.tasks import FOLDERS
from backlog_memory.base import console
from backlog_memory.base.files import is_settled, locked
from backlog_memory.base.lazy import regex
from backlog_memory.base.text import encode, readable
from backlog_memory.memory import layout

SCHEMA_VERSION = 1
TOKENIZER = "tokenize = 'porter unicode61 remove_diacritics 2'"
PASSAGE_BREAK = "\x1e"
WORD_BREAK = "\u200b"

_SCHEMA = f"""
CREATE TABLE folders (folder TEXT PRIMARY KEY, version TEXT);
CREATE TABLE docs (
    id INTEGER PRIMARY KEY, folder TEXT, name TEXT, version TEXT, kind TEXT, task_id TEXT, key TEXT, status TEXT,
    created REAL, entry TEXT, UNIQUE (folder, name)
);
CREATE INDEX docs_by_key ON docs (key);
CREATE INDEX docs_by_time ON docs (kind, created);
CREATE INDEX docs_by_status ON docs (folder, status);
CREATE TABLE facets (facet TEXT, value TEXT, doc INTEGER, PRIMARY KEY (facet, value, doc)) WITHOUT ROWID;
CREATE INDEX facets_by_doc ON facets (doc);
CREATE VIRTUAL TABLE texts USING fts5(title, body, {TOKENIZER});
PRAGMA user_version = {SCHEMA_VERSION};
"""
_UNSPACED_SCRIPT = regex("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\uf900-\ufaff]")
_VERSION_OF = attrgetter("st_ctime_ns", "st_mtime_ns", "st_size")
_UNSETTLED = "unsettled"

Database = sqlite3.Connection
Result = TypeVar("Result")


def segment(text: str) -> str:
    """Chinese, Japanese, Korean and Thai are indexed by character, and searched for as phrases."""
    return text if text.isascii() else _UNSPACED_SCRIPT.sub(rf"{WORD_BREAK}\g<0>{WORD_BREAK}", text)


def unsegment(text: str) -> str:
    return text.replace(WORD_BREAK, "")


def _file(project: Project) -> Path:
    return project.worktree_state / "index.sqlite"


def discard(project: Project) -> None:
    for suffix in ("", "-journal"):
        Path(f"{_file(project)}{suffix}").unlink(missing_ok=True)


def consult(project: Project, question: Callable[[sqlite3.Connection], Result]) -> Result:
    """Ask an index that is up to date. A damaged one is rebuilt, and without a place to keep one it lives in memory."""
    with suppress(OSError, sqlite3.DatabaseError), locked(project.worktree_state / "index.lock"):
        try:
            return _ask(project, str(_file(project)), question)
        except (sqlite3.DatabaseError, UnicodeDecodeError):
            discard(project)
            return _ask(project, str(_file(project)), question)
    return _ask(project, ":memory:", question)


def _ask(project: Project, location: str, question: Callable[[sqlite3.Connection], Result]) -> Result:
    with closing(sqlite3.connect(location)) as db:
        db.execute("PRAGMA synchronous = OFF")
        if db.execute("PRAGMA user_version").fetchone()[0] != SCHEMA_VERSION:
            db.executescript(_SCHEMA)  # fails on another version's tables, which has the index rebuilt
        with db:
            _refresh(project, db)
        return question(db)


def _subfolders(folder: str, names: Iterable[str]) -> list[str]:
    """Shards, and whatever folders people sort their knowledge into."""
    if folder in (layout.ACTIVE, layout.ARCHIVE):
        return [f"{folder}/{name}" for name in names if name.isdigit()]
    is_knowledge = folder.startswith(layout.KNOWLEDGE) and folder.count("/") < layout.KNOWLEDGE_DEPTH
    return [f"{folder}/{name}" for name in names if "." not in name] if is_knowledge else []


def _stat_files(folder: Path | None) -> dict[str, tuple[int, int, int]]:
    """An edit in place does not change the folder's own time, so every file is asked. In a large backlog this is
    most of a search's time, hence the relative lookups and the loop that stays out of Python."""
    if not folder or not folder.is_dir():
        return {}
    descriptor = os.open(folder, os.O_RDONLY) if os.stat in os.supports_dir_fd else None
    try:
        names = os.listdir(folder)
        paths = names if descriptor is not None else [os.path.join(folder, name) for name in names]
        return dict(zip(names, map(_VERSION_OF, map(partial(os.lstat, dir_fd=descriptor), paths)), strict=True))
    except FileNotFoundError:  # one was moved meanwhile
        return {file.name: _VERSION_OF(status) for file in folder.iterdir() if (status := _lstat(file))}
    finally:
        if descriptor is not None:
            os.close(descriptor)


def _lstat(file: Path) -> os.stat_result | None:
    try:
        return file.lstat()
    except FileNotFoundError:
        return None


def _refresh(project: Project, db: sqlite3.Connection) -> None:
    known = dict(db.execute("SELECT folder, version FROM folders"))
    waiting = sorted({*FOLDERS, layout.ACTIVE, layout.ARCHIVE, layout.KNOWLEDGE, *known})
    while waiting:
        files = _stat_files(project.tree.folder(folder := waiting.pop()))
        waiting += [found for found in _subfolders(folder, files) if found not in known]
        version = f"{project.prefix} {hash(tuple(files.values()))} {crc32(encode(''.join(files)))}"
        if known.get(folder) != version and (files or folder in known):
            settled = _refresh_folder(project, db, folder, files)
            db.execute("INSERT OR REPLACE INTO folders VALUES (?, ?)", (folder, version if settled else _UNSETTLED))


def _refresh_folder(
    project: Project, db: sqlite3.Connection, folder: str, files: dict[str, tuple[int, int, int]]
) -> bool:
    """False while a file is so fresh that another edit could hide behind the same time stamp."""
    stored = dict(db.execute("SELECT name, version FROM docs WHERE folder = ?", (folder,)))
    prefix, all_settled = project.prefix, True
    files = {name: status for name, status in files.items() if name.endswith((".md", ".MD")) and name[0] != "."}
    changed = [name for name, status in files.items() if stored.pop(name, None) != f"{prefix} {hash(status)}"]
    for name in stored:
        _remove(db, folder, name)
    for name in console.progress(changed, f"Indexing {folder}"):
        settled = is_settled(files[name][0])
        all_settled &= settled
        if readable(name) == name:
            _update(project, db, folder, name, f"{prefix} {hash(files[name])}" if settled else None)
    return all_settled


def _remove(db: sqlite3.Connection, folder: str, name: str) -> None:
    for doc in db.execute("SELECT id FROM docs WHERE folder = ? AND name = ?", (folder, name)).fetchall():
        db.execute("DELETE FROM docs WHERE id = ?", doc)
        db.execute("DELETE FROM facets WHERE doc = ?", doc)
        db.execute("DELETE FROM texts WHERE rowid = ?", doc)


def _update(project: Project, db: sqlite3.Connection, folder: str, name: str, version: str | None) -> None:
    """A fresh file is known by its content until its time stamp can be trusted."""
    text = project.tree.read_or_empty(f"{folder}/{name}")
    content = f"{_UNSETTLED} {project.prefix} {len(text)} {crc32(encode(text))}"
    same = "UPDATE docs SET version = ? WHERE folder = ? AND name = ? AND version = ?"
    if not db.execute(same, (version or content, folder, name, content)).rowcount:
        _remove(db, folder, name)
        _insert(project, db, (folder, name, version or content), text)


def _insert(project: Project, db: sqlite3.Connection, file: tuple[str, str, str], text: str) -> None:
    import json

    from backlog_memory.recall import documents

    found = documents.read(f"{file[0]}/{file[1]}", text, project.prefix) or documents.Indexed("other", "", "", [])
    key = ids.key_of(found.task_id) if found.kind in ("task", "memory") else found.task_id
    entry = json.dumps(found.extra["entry"]) if found.kind == "knowledge" else found.title * (found.kind == "broken")
    row = (*file, found.kind, found.task_id, key, found.status, found.created, entry)
    doc = db.execute("INSERT INTO docs VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)", row).lastrowid
    facets = [(facet, value, doc) for facet, values in found.extra.get("facets", {}).items() for value in values]
    db.executemany("INSERT OR IGNORE INTO facets VALUES (?, ?, ?)", facets)
    if found.kind in ("task", "memory", "knowledge"):
        body = f" {PASSAGE_BREAK} ".join(found.passages)
        db.execute(
            "INSERT INTO texts (rowid, title, body) VALUES (?, ?, ?)", (doc, segment(found.title), segment(body))
        )
