"""One SQLite file that is only a cache. Where it cannot be written, the work goes on in a copy in memory."""

import marshal
import sqlite3
from binascii import crc32
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import Any

from backlog_memory.base.clock import Deadline
from backlog_memory.base.files import locked
from backlog_memory.notes.anchors import Anchor
from backlog_memory.notes.note import Note

# The full-text table follows only when somebody asks for words. It needs a row's old text in order to let go of it.
FULLTEXT_TABLES = (
    "CREATE TABLE words_indexed (last INTEGER); CREATE TABLE outdated (id INTEGER PRIMARY KEY, title, body)"
)

_PATIENCE_SECONDS, _HOOKS_PATIENCE_SECONDS = 60.0, 0.1  # for another process's transaction
_MAX_VALUES = 900  # an older SQLite takes 999 in one statement
_OUT_OF_REACH = ("is locked", "readonly database", "unable to open", "disk is full")

_MARSHAL = 2  # a format that every Python reads


class Database:
    def __init__(self, file: Path | None, tables: str, basis: str, deadline: Deadline | None = None) -> None:
        """Open a database.

        A file that was made on another `basis` is thrown away. Without a file, the database is in memory.
        """
        self._file, self._tables = file, tables
        self._patience = _HOOKS_PATIENCE_SECONDS if deadline and deadline.is_set else _PATIENCE_SECONDS
        self._unsaved: list[tuple[str, Sequence[object]]] = []
        self._version = crc32((tables + basis).encode(errors="replace")) % 2**31 or 1
        self._temporary: dict[str, tuple[str, Sequence[Sequence[object]]]] = {}
        self._connection = self._open()
        if not self.value("PRAGMA user_version"):
            with self.writing():
                pass

    def later(self, statement: str, *values: object) -> None:
        """Store something that was worked out on the way. It is written at the end, in one transaction."""
        self._unsaved.append((statement, values))

    def close(self) -> None:
        with closing(self._connection), suppress(sqlite3.OperationalError):  # it can be worked out again
            if self._unsaved:
                self._begin()
                with self._connection:
                    for statement, values in self._unsaved:
                        self._connection.execute(statement, values)

    def fill_temporary(self, table: str, columns: str, rows: Sequence[Sequence[object]]) -> None:
        """Give this connection a table of its own."""
        self._temporary[table] = columns, rows
        self._connection.execute(f"CREATE TEMP TABLE IF NOT EXISTS {table} ({columns})")
        self.insert(table, rows)

    def rows(self, statement: str, *values: object) -> list[Any]:
        return self._connection.execute(statement, values).fetchall()

    def column(self, statement: str, *values: object) -> list[Any]:
        return [row[0] for row in self._connection.execute(statement, values)]

    def value(self, statement: str, *values: object) -> Any:
        """Return the first column of the first row, or None."""
        return next(iter(self.column(statement, *values)), None)

    def rows_among(self, statement: str, items: Iterable[object], *values: object) -> list[Any]:
        """Run a statement that ends in `IN` for any number of items."""
        listed = list(items)
        parts = (listed[start : start + _MAX_VALUES] for start in range(0, len(listed), _MAX_VALUES))
        return [row for part in parts for row in self.rows(f"{statement} ({_slots(part)})", *values, *part)]

    def each(self, statement: str, rows: Iterable[Sequence[object]]) -> None:
        self._connection.executemany(statement, rows)

    def insert(self, table: str, rows: Sequence[Sequence[object]]) -> None:
        """Add the rows that are not there yet, many to a statement, which is twice as fast as `executemany`."""
        step = _MAX_VALUES // len(rows[0]) if rows else 1
        for start in range(0, len(rows), step):
            some = rows[start : start + step]
            slots = ", ".join([f"({_slots(some[0])})"] * len(some))
            self._connection.execute(f"INSERT OR IGNORE INTO {table} VALUES {slots}", list(chain.from_iterable(some)))

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Make one transaction. Keep it short: a killed process loses it, and others cannot read while it is stored."""
        try:
            self._begin()
        except sqlite3.OperationalError as error:
            if not is_out_of_reach(error):
                raise
            self.go_on_in_memory()
            self._begin()
        with self._connection:
            yield

    @contextmanager
    def building(self) -> Iterator[None]:
        """Let one process at a time do long work, so that the next finds it done."""
        with ExitStack() as stack:
            with suppress(OSError):  # where `.git` is read-only, each works in its own copy
                if self._file:
                    stack.enter_context(locked(self._file.with_suffix(".lock"), patience=float("inf")))
            yield

    def _begin(self) -> None:
        self._connection.execute("BEGIN IMMEDIATE")
        if not self.value("PRAGMA user_version"):
            for statement in self._tables.split(";"):
                self._connection.execute(statement)
        self._connection.execute(f"PRAGMA user_version = {self._version}")  # which also shows that it can be written

    def _open(self) -> sqlite3.Connection:
        if self._file:
            with suppress(OSError):
                self._file.parent.mkdir(parents=True, exist_ok=True)
                connection = self._connect(self._file)
                if connection.execute("PRAGMA user_version").fetchone()[0] in (0, self._version):
                    return connection
                connection.close()
                remove(self._file)
                return self._connect(self._file)
        self._file = None
        return self._connect(":memory:")

    def _connect(self, file: Path | str) -> sqlite3.Connection:
        try:
            connection = sqlite3.connect(file, timeout=self._patience, isolation_level=None)
        except sqlite3.OperationalError as error:  # no such file can be made here
            raise OSError(str(error)) from None
        connection.execute("PRAGMA synchronous = OFF")
        connection.execute("PRAGMA cache_size = -16000")
        connection.execute("PRAGMA mmap_size = 268435456")
        connection.execute("PRAGMA temp_store = MEMORY")
        return connection

    def go_on_in_memory(self) -> None:
        """Leave the file as it is, and work on a copy from here on."""
        stored, copy = self._connection, self._connect(":memory:")
        stored.rollback()
        stored.execute("BEGIN")
        stored.execute("PRAGMA user_version")  # fails on a locked file, for which `backup` would wait without end
        stored.backup(copy)
        stored.close()
        self._connection, self._file = copy, None
        for table, (columns, rows) in self._temporary.items():
            self.fill_temporary(table, columns, rows)


def is_out_of_reach(error: Exception) -> bool:
    return any(cause in str(error) for cause in _OUT_OF_REACH)


def remove(file: Path) -> None:
    for suffix in ("", "-journal"):
        Path(f"{file}{suffix}").unlink(missing_ok=True)


def _slots(values: Sequence[object]) -> str:
    return ", ".join("?" * len(values))


def pack(value: Any) -> bytes:
    return marshal.dumps(value, _MARSHAL)


def unpack(data: bytes) -> Any:
    try:
        return marshal.loads(data)
    except (EOFError, ValueError, TypeError):
        raise sqlite3.DatabaseError("a stored value is damaged") from None


def pack_notes(notes: Iterable[Note]) -> bytes:
    return pack([tuple(note._replace(anchors=tuple(map(tuple, note.anchors)))) for note in notes])  # type: ignore[arg-type]


def unpack_notes(data: bytes) -> list[Note]:
    notes = map(Note._make, unpack(data))
    return [note._replace(anchors=tuple(map(Anchor._make, note.anchors))) if note.anchors else note for note in notes]
