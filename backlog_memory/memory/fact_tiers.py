"""Where facts are kept: in the process, in SQLite, or as committed knowledge. Values travel as JSON text."""

import json
import sqlite3
from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from backlog_memory.backlog.project import Project
from backlog_memory.base import clock
from backlog_memory.base.errors import RefusedError, UserError
from backlog_memory.base.files import locked
from backlog_memory.base.text import byte_size, short_hash, shorten
from backlog_memory.memory import knowledge

SESSION_BYTES = 100 * 1024
WORKING_BYTES = 10 * 1024 * 1024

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

_BATCH_SIZE = 100


class Fact(NamedTuple):
    key: str
    json: str
    created_at: float
    expires_at: float | None = None
    source_session: str = ""
    tags: tuple[str, ...] = ()
    access_count: int = 0
    accessed_at: float | None = None

    @property
    def value(self) -> Any:
        return json.loads(self.json)

    @property
    def size(self) -> int:
        return byte_size(self.key + self.json)

    def is_live(self, now: float) -> bool:
        return self.expires_at is None or self.expires_at > now


class Tier(Protocol):
    def get(self, key: str) -> Fact | None: ...

    def put(self, fact: Fact) -> None: ...

    def delete(self, key: str) -> bool: ...

    def all(self) -> list[Fact]: ...


class SessionTier:
    """In the process. When it is full, the least recently used fact goes first."""

    def __init__(self, now: Callable[[], float], capacity: int = SESSION_BYTES) -> None:
        self._now = now
        self._capacity = capacity
        self._facts: OrderedDict[str, Fact] = OrderedDict()
        self._size = 0

    def get(self, key: str) -> Fact | None:
        fact = self._facts.get(key)
        if fact is None or not fact.is_live(self._now()):
            self.delete(key)
            return None
        self._facts[key] = fact._replace(accessed_at=self._now(), access_count=fact.access_count + 1)
        self._facts.move_to_end(key)
        return self._facts[key]

    def put(self, fact: Fact) -> None:
        self.delete(fact.key)
        self._facts[fact.key] = fact._replace(accessed_at=self._now())
        self._size += fact.size
        while self._size > self._capacity and len(self._facts) > 1:
            self.delete(next(iter(self._facts)))

    def delete(self, key: str) -> bool:
        fact = self._facts.pop(key, None)
        self._size -= fact.size if fact else 0
        return fact is not None and fact.is_live(self._now())

    def all(self) -> list[Fact]:
        return [fact for fact in self._facts.values() if fact.is_live(self._now())]


class _FactFile:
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
        self._in = partial(_FactFile, now=now, purge=purge)

    def _newest_first(self) -> list[_FactFile]:
        return [self._in(folder) for folder in reversed(self._project.state_folders)]

    def get(self, key: str) -> Fact | None:
        return next(filter(None, (database.get(key) for database in self._newest_first())), None)

    def all(self) -> list[Fact]:
        facts = {fact.key: fact for database in reversed(self._newest_first()) for fact in database.all()}
        return [facts[key] for key in sorted(facts)]

    def put(self, *facts: Fact) -> None:
        def write_into(folder: Path) -> None:
            with locked(folder / "working.lock"):  # which, unlike SQLite, says so if the folder is read-only
                self._in(folder).put(*facts)
            for other, fact in product(self._project.state_folders[1:], facts):
                if other != folder:
                    self._in(other).delete(fact.key)

        self._project.keep(write_into)

    def delete(self, key: str) -> bool:
        return sum(database.delete(key) for database in self._newest_first()) > 0


class Batched:
    """The working tier, with writes gathered into one transaction."""

    def __init__(self, tier: WorkingTier, now: Callable[[], float]) -> None:
        self._tier = tier
        self._now = now
        self._waiting: dict[str, Fact] = {}

    def get(self, key: str) -> Fact | None:
        fact = self._waiting.get(key) or self._tier.get(key)
        return fact if fact and fact.is_live(self._now()) else None

    def put(self, fact: Fact) -> None:
        self._waiting[fact.key] = fact
        if len(self._waiting) >= _BATCH_SIZE:
            self.flush()

    def delete(self, key: str) -> bool:
        return (self._waiting.pop(key, None) is not None) | self._tier.delete(key)

    def all(self) -> list[Fact]:
        self.flush()
        return self._tier.all()

    def flush(self) -> None:
        if self._waiting:
            self._tier.put(*self._waiting.values())
            self._waiting.clear()


class Private:
    """Reads fall through to the disk. Writes and deletions stay in the process."""

    def __init__(self, tier: Tier, now: Callable[[], float]) -> None:
        self._tier = tier
        self._own = SessionTier(now, WORKING_BYTES)
        self._hidden: set[str] = set()

    def get(self, key: str) -> Fact | None:
        return self._own.get(key) if key in self._hidden else self._tier.get(key)

    def put(self, fact: Fact) -> None:
        self._hidden.add(fact.key)
        self._own.put(fact)

    def delete(self, key: str) -> bool:
        existed = self.get(key) is not None
        self._own.delete(key)
        self._hidden.add(key)
        return existed

    def all(self) -> list[Fact]:
        return self._own.all() + [fact for fact in self._tier.all() if fact.key not in self._hidden]


class KnowledgeTier:
    """A committed markdown file for each fact. Its name follows from the key, so no lookup reads the folder."""

    def __init__(self, project: Project) -> None:
        self._project = project

    def _paths(self, key: str) -> list[str]:
        """List the paths that a fact may have: its key if that is a safe name, and one that no other key has."""
        name = knowledge.file_name_for(key)
        unique = knowledge.path_of(f"{name or 'fact'}-{short_hash(key)}")
        return [knowledge.path_of(key), unique] if name == key else [unique]

    def _read(self, path: str) -> Fact | None:
        text = self._project.tree.read(path)
        if text is None:
            return None
        try:
            entry = knowledge.parse(path, text)
        except ValueError as error:
            raise RefusedError(knowledge.complaint(self._project, path, str(error)) + " Correct that file.") from None
        return _as_fact(entry) if entry.kind == "fact" else None

    def _find(self, key: str) -> tuple[str, Fact] | None:
        return next(((path, fact) for path in self._paths(key) if (fact := self._read(path)) and fact.key == key), None)

    def get(self, key: str) -> Fact | None:
        found = self._find(key)
        return found[1] if found else None

    def put(self, fact: Fact) -> None:
        fields = {"kind": "fact", "key": fact.key, "date": clock.iso(fact.created_at)[:10], "tags": list(fact.tags)}
        body = f"```json\n{json.dumps(fact.value, indent=2, ensure_ascii=False)}\n```"
        with self._project.lock():
            found = self._find(fact.key)
            free = (path for path in self._paths(fact.key) if not self._project.tree.exists(path))
            path = found[0] if found else next(free, None)
            if path is None:
                raise RefusedError("Another knowledge file has the name that this key needs. Choose another key.")
            given = {name: value for name, value in fields.items() if value}
            self._project.tree.write(path, knowledge.render(shorten(fact.key, 100), body, given))

    def delete(self, key: str) -> bool:
        if self._find(key) is None:
            return False
        with self._project.lock():
            found = self._find(key)
            if found:
                self._project.tree.remove(found[0])
        return found is not None

    def all(self) -> list[Fact]:
        entries = knowledge.read_all(self._project, mentioning=("fact",)).entries.values()
        return [_as_fact(entry) for entry in entries if entry.kind == "fact"]


def _as_fact(entry: knowledge.Knowledge) -> Fact:
    """Read a knowledge entry as a fact. A fact written by hand may be plain prose, which is then its value."""
    value: Any = entry.description
    if entry.description.startswith("```json"):
        with suppress(ValueError):
            value = json.loads(entry.description.removeprefix("```json").rpartition("```")[0])
    created = clock.parse(entry.text("date")) or 0
    return Fact(
        entry.text("key") or entry.id, json.dumps(value, ensure_ascii=False), created, tags=tuple(entry.items("tags"))
    )
