"""The index: an SQLite cache of this worktree's backlog and of its history, which anyone may delete."""

import sqlite3
from collections.abc import Callable
from contextlib import closing, suppress
from functools import cache
from pathlib import Path
from typing import TypeVar

from backlog_memory.backlog.project import Project
from backlog_memory.base import console
from backlog_memory.base.files import locked
from backlog_memory.index import commits, files, schema
from backlog_memory.index.schema import Database, NotReadyError

__all__ = ["Database", "NotReadyError", "consult", "discard", "glance", "prepare"]

_GLANCE_PATIENCE_SECONDS = 0.05
_DAMAGE = (sqlite3.DatabaseError, UnicodeDecodeError)

Result = TypeVar("Result")
Question = Callable[[Database], Result]


def consult(project: Project, question: Question[Result], *, history: bool = True) -> Result:
    """Ask an index that is up to date. A damaged one is rebuilt, and one that cannot be written is used as a copy."""

    def ask(db: Database) -> Result:
        with closing(db):
            _update(project, db, history=history)
            for (reason,) in db.execute("SELECT entry FROM docs WHERE kind = 'skipped'").fetchall():
                console.warn_once(f"skipped: {reason}")
            return question(db)

    with suppress(OSError, *_DAMAGE), locked(project.worktree_state / "index.lock"):
        try:
            return ask(sqlite3.connect(_file(project)))
        except _DAMAGE as error:
            if _is_out_of_reach(error):
                raise
            discard(project)
            return ask(sqlite3.connect(_file(project)))
    with suppress(*_DAMAGE):
        return ask(_copy(project))
    return ask(sqlite3.connect(":memory:"))


def glance(project: Project, question: Question[Result]) -> Result:
    """`consult` for a caller who cannot wait. It takes no lock, and raises NotReadyError rather than do long work.

    Only active memories are checked one by one, so a task or knowledge file that was edited in place may be missed.
    """

    def ask(db: Database) -> Result:
        with closing(db):
            _update(project, db, hurried=True)
            return question(db)

    with suppress(OSError, *_DAMAGE):
        project.worktree_state.mkdir(parents=True, exist_ok=True)
        return ask(sqlite3.connect(_file(project), timeout=_GLANCE_PATIENCE_SECONDS))
    with suppress(*_DAMAGE):
        return ask(_copy(project))
    raise NotReadyError


def prepare(project: Project) -> None:
    """Do the long work that `glance` refuses."""
    consult(project, lambda _: None)


def discard(project: Project) -> None:
    for suffix in ("", "-journal"):
        Path(f"{_file(project)}{suffix}").unlink(missing_ok=True)


def _file(project: Project) -> Path:
    return project.worktree_state / "index.sqlite"


def _copy(project: Project) -> Database:
    """In memory, where it can catch up although `.git` is read-only or another process is writing."""
    if not _file(project).exists():
        return sqlite3.connect(":memory:")
    with closing(sqlite3.connect(_file(project), timeout=_GLANCE_PATIENCE_SECONDS)) as stored:
        stored.execute("BEGIN")
        _version(stored)  # fails on a locked file, for which `backup` would wait without end
        copy = sqlite3.connect(":memory:")
        stored.backup(copy)
    return copy


def _is_out_of_reach(error: Exception) -> bool:
    return any(cause in str(error) for cause in ("is locked", "readonly database", "unable to open"))


def _version(db: Database) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def _update(project: Project, db: Database, *, history: bool = True, hurried: bool = False) -> None:
    """In one transaction, in which SQLite refuses to write on top of what a `glance` changed meanwhile."""
    db.execute("PRAGMA synchronous = OFF")
    db.execute("PRAGMA cache_size = -16000")
    with db:
        db.execute("BEGIN" if hurried else "BEGIN IMMEDIATE")
        if _version(db) != schema.VERSION:
            for statement in schema.TABLES.split(";"):
                db.execute(statement)  # fails on another version's tables, which has the index rebuilt
        refresh_files = cache(lambda: files.refresh(project, db, hurried=hurried))
        if history and project.repo:
            commits.catch_up(project, project.repo, db, hurried=hurried, meanwhile=refresh_files)
        refresh_files()
