"""Putting a document and its notes into the index, and taking them out."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

from backlog_memory.index.schema import PASSAGE_BREAK, Database, segment
from backlog_memory.notes.note import Note, canonical

NOTE_COLUMNS = ", ".join(f"notes.{name}" for name in Note._fields)


_ROWS_AT_ONCE = 60  # an older SQLite takes 999 values
_SEARCHED = ("task", "memory", "knowledge", "commit")


class Document(NamedTuple):
    kind: str  # one that is searched; or "broken" knowledge, a "skipped" file, or "other"
    task_id: str = ""
    key: str = ""
    title: str = ""
    passages: Sequence[str] = ()
    notes: Sequence[Note] = ()
    facets: Mapping[str, Iterable[str]] = {}
    status: str = ""
    created: float | None = None
    entry: str = ""  # knowledge as JSON, or why a file is broken or skipped
    seq: int | None = None  # of a commit


class Stored(NamedTuple):
    folder: str
    name: str
    document: Document


def insert(db: Database, stored: Sequence[Stored]) -> None:
    docs, facets, notes, texts = [], list[tuple[str, str, int]](), list[tuple[object, ...]](), []
    first = db.execute("SELECT coalesce(max(id), 0) + 1 FROM docs").fetchone()[0]
    for doc, (folder, name, one) in enumerate(stored, first):
        docs.append((doc, folder, name, one.kind, one.task_id, one.key, one.status, one.created, one.entry, one.seq))
        facets += [(facet, value, doc) for facet, values in one.facets.items() for value in values]
        facets += [(facet, value, doc) for note in one.notes for facet, value in _facets_of(note)]
        notes += [(doc, position, *map(_stored, note)) for position, note in enumerate(one.notes)]
        if one.kind in _SEARCHED:
            texts.append((doc, segment(one.title), segment(f" {PASSAGE_BREAK} ".join(one.passages))))
    add(db, "docs", docs)
    add(db, "facets", facets)
    add(db, "notes", notes)
    db.executemany("INSERT INTO texts (rowid, title, body) VALUES (?, ?, ?)", texts)


def add(db: Database, table: str, rows: Sequence[tuple[object, ...]]) -> None:
    """Many rows to a statement, which is twice as fast as `executemany`. One that is there already is replaced."""
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        some = rows[start : start + _ROWS_AT_ONCE]
        slots = ", ".join([f"({', '.join('?' * len(some[0]))})"] * len(some))
        db.execute(f"INSERT OR REPLACE INTO {table} VALUES {slots}", list(chain.from_iterable(some)))


def remove(db: Database, condition: str, *values: object) -> None:
    docs = db.execute(f"SELECT id FROM docs WHERE {condition}", values).fetchall()
    for table, column in (("docs", "id"), ("facets", "doc"), ("notes", "doc"), ("texts", "rowid")):
        db.executemany(f"DELETE FROM {table} WHERE {column} = ?", docs)


def note_from(row: Sequence[Any]) -> Note:
    """From the `NOTE_COLUMNS`."""
    ref, kind, text, source, task_id, date, paths, patterns, supersedes, aliases, expires, retired, strength = row
    lists = _listed(paths), _listed(patterns), _listed(supersedes), _listed(aliases)
    return Note(ref, kind, text, source, task_id, date, *lists, expires, bool(retired), strength)


def ending(name: str) -> tuple[str, str]:
    """The facet of a document that supersedes this name. The hash comes first, for a ref whose owner has changed."""
    return "ends", hash_first(canonical(name))


def hash_first(name: str) -> str:
    owner, mark, digest = name.partition("#")
    return digest + mark + owner


def _facets_of(note: Note) -> list[tuple[str, str]]:
    facets = [("name", name) for name in note.names]
    facets += [("cited", path) for path in note.paths]
    facets += [ending(name) for name in note.supersedes]
    if note.retired:  # and with it the note that it was made of, or the knowledge that it became
        facets += [ending(name) for name in note.names if "#" in name]
    if note.patterns:
        facets.append(("has", "patterns"))
    return facets


def _stored(value: object) -> object:
    return "\n".join(value) if isinstance(value, tuple) else value


def _listed(stored: str) -> tuple[str, ...]:
    return tuple(stored.split("\n")) if stored else ()
