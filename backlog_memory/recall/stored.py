"""The knowledge that the index holds, and other things that a context asks it for in bulk."""

import json
from collections.abc import Collection
from typing import Literal, NamedTuple

from backlog_memory.backlog import ids
from backlog_memory.backlog.project import Project
from backlog_memory.backlog.workflow import CLOSED
from backlog_memory.index import Database, rows
from backlog_memory.knowledge.entries import Knowledge, complaint
from backlog_memory.notes.note import Note
from backlog_memory.recall import links
from backlog_memory.recall.shelf import Doc, DocumentStore


class Stored(NamedTuple):
    entry: Knowledge
    note: Note
    created: float | None
    path: str  # inside the backlog


def knowledge(db: Database) -> list[Stored]:
    """The entries that still hold, by file name. Facts have their own commands."""
    listed = db.execute(
        f"SELECT entry, created, folder || '/' || name, {rows.NOTE_COLUMNS} FROM docs JOIN notes ON doc = id "
        "WHERE docs.kind = 'knowledge' AND status != 'fact' ORDER BY name"
    )
    found = [Stored(Knowledge(*json.loads(row[0])), rows.note_from(row[3:]), row[1], row[2]) for row in listed]
    ended = links.superseded(db, (stored.note for stored in found))
    return [stored for stored in found if stored.note.ref not in ended]


def complaints(project: Project, db: Database) -> list[str]:
    broken = db.execute("SELECT folder, name, entry FROM docs WHERE kind = 'broken'")
    return [complaint(project, f"{folder}/{name}", reason) for folder, name, reason in broken]


def memories_with_rejections(db: Database, since: float, most: int) -> list[Doc]:
    """The latest first."""
    having = "id IN (SELECT doc FROM facets WHERE facet = 'has' AND value = 'rejected')"
    return DocumentStore(db).where(
        f"{having} AND coalesce(created, 9e99) >= ? ORDER BY created DESC LIMIT ?", since, most
    )


def count_closed(project: Project, db: Database, but: Collection[str]) -> int:
    """The finished tasks, other than those with these ids."""

    def closed(condition: str, *values: str) -> int:
        counts = f"SELECT status, folder, count(*) FROM docs WHERE {condition} GROUP BY folder, status"
        found = db.execute(counts, values)
        return sum(count for status, folder, count in found if project.workflow.state(status, folder) in CLOSED)

    named = f"key IN ({', '.join('?' * len(but))}) AND +folder IN ('tasks', 'completed')"
    return closed("folder IN ('tasks', 'completed')") - closed(named, *map(ids.key_of, but))


def in_memory(db: Database, key: str, facet: Literal["link", "file"]) -> list[str]:
    """The keys of the tasks that a task's memory speaks of, or the paths that it cites."""
    values = "SELECT value FROM docs CROSS JOIN facets INDEXED BY facets_by_doc ON doc = id"
    return [
        value for (value,) in db.execute(f"{values} WHERE key = ? AND facet = ? AND +kind = 'memory'", (key, facet))
    ]
