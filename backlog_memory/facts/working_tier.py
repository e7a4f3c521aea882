"""Facts that last for hours or days, in SQLite."""

import json
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from itertools import product
from pathlib import Path

from backlog_memory.backlog.project import Project
from backlog_memory.base.errors import UserError
from backlog_memory.base.files import locked
from backlog_memory.facts.tiers import WORKING_BYTES, Fact

WORKING_SCHEMA = 1


_SCHEMA = f"""
CREATE TABLE IF NOT EXISTS facts (
    key TEXT PRIMARY KEY, size INTEGER NOT NULL, created_at REAL NOT NULL, expires_at REAL NOT NULL,
    source_session TEXT NOT NULL, tags TEXT NOT NULL, access_count INTEGER NOT NULL, value TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS by_expiry ON facts (expires_at, size);
PRAGMA user_version = {WORKING_SCHEMA};
"""


_COLUMNS = "key, value, created_at, expires_at, source_session, tags, access_count"


class _Database:
    """When it is full, the fact that would expire soonest goes first."""

    def __init__(self, folder: Path, now: Callable[[], float], *, purge: bool) -> None:
        self._path = folder / "working.sqlite"
        self._purge = purge
        self._now = now

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with closing(sqlite3.connect(self._path, timeout=30)) as db, db:
                db.execute("PRAGMA secure_delete = ON")
                version = db.execute("PRAGMA user_version").fetchone()[0]
                if version > WORKING_SCHEMA:
                    raise UserError(f"{self._path} was written by a newer backlog-memory. Upgrade to read it.")
                if not version:
                    db.executescript(_SCHEMA)
                yield db
        except sqlite3.DatabaseError as error:
            raise UserError(
                f"Cannot use {self._path}: {error}. If it is damaged, move it away to start afresh."
            ) from None

    def _select(self, condition: str = "1", *arguments: str) -> list[Fact]:
        if not self._path.exists():
            return []
        with self._open() as db:
            if self._purge:
                self._drop_expired(db)
            rows = db.execute(f"SELECT {_COLUMNS} FROM facts WHERE {condition} ORDER BY key", arguments).fetchall()
        facts = (Fact._make([*row[:5], tuple(json.loads(row[5])), row[6], None]) for row in rows)
        return [fact for fact in facts if fact.is_live(self._now())]

    def _drop_expired(self, db: sqlite3.Connection) -> None:
        if db.execute("SELECT 1 FROM facts WHERE expires_at <= ? LIMIT 1", (self._now(),)).fetchone():
            with suppress(sqlite3.OperationalError):  # where the file is read-only, a later writer will
                db.execute("DELETE FROM facts WHERE expires_at <= ?", (self._now(),))

    def get(self, key: str) -> Fact | None:
        return next(iter(self._select("key = ?", key)), None)

    def all(self) -> list[Fact]:
        return self._select()

    def put(self, *facts: Fact) -> None:
        rows = [(*fact[:5], json.dumps(fact.tags), fact.access_count, fact.size) for fact in facts]
        with self._open() as db:
            self._drop_expired(db)
            db.executemany(f"INSERT OR REPLACE INTO facts ({_COLUMNS}, size) VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows)
            excess = db.execute("SELECT total(size) FROM facts").fetchone()[0] - WORKING_BYTES
            while excess > 0:
                soonest = "SELECT key, size FROM facts WHERE key != ? ORDER BY expires_at LIMIT 1"
                key, size = db.execute(soonest, (facts[-1].key,)).fetchone()
                db.execute("DELETE FROM facts WHERE key = ?", (key,))
                excess -= size

    def delete(self, key: str) -> bool:
        if self.get(key) is None:
            return False
        with self._open() as db:
            return db.execute("DELETE FROM facts WHERE key = ?", (key,)).rowcount > 0


class WorkingTier:
    """In the git folder. What a sandbox could not write there is kept beside the memories, and is the newer value."""

    def __init__(self, project: Project, now: Callable[[], float], *, purge: bool = True) -> None:
        self._project = project
        self._in = partial(_Database, now=now, purge=purge)

    def _newest_first(self) -> list[_Database]:
        return [self._in(folder) for folder in reversed(self._project.safekeeping)]

    def get(self, key: str) -> Fact | None:
        return next(filter(None, (database.get(key) for database in self._newest_first())), None)

    def all(self) -> list[Fact]:
        facts = {fact.key: fact for database in reversed(self._newest_first()) for fact in database.all()}
        return [facts[key] for key in sorted(facts)]

    def put(self, *facts: Fact) -> None:
        def write_into(folder: Path) -> None:
            with locked(folder / "working.lock"):  # which, unlike SQLite, says so if the folder is read-only
                self._in(folder).put(*facts)
            for other, fact in product(self._project.safekeeping[1:], facts):
                if other != folder:
                    self._in(other).delete(fact.key)

        self._project.keep(write_into)

    def delete(self, key: str) -> bool:
        return sum(database.delete(key) for database in self._newest_first()) > 0
