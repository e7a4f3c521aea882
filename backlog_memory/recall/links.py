"""Supersession, which is a link between refs and so works across tasks and sources."""

from collections.abc import Iterable

from backlog_memory.base import clock
from backlog_memory.index import Database, rows
from backlog_memory.notes.note import Note, canonical
from backlog_memory.recall.shelf import DocumentStore


def named(db: Database, name: str) -> list[Note]:
    """What `Supersedes: name` would end: a note by its ref, or those of a commit or of a block of trailers."""
    shelf, wanted = DocumentStore(db), canonical(name)
    notes = [note for doc in shelf.with_facet("name", [wanted]) for note in shelf.notes(doc) if wanted in note.names]
    return sorted(notes, key=lambda note: canonical(note.ref) != wanted)


def find(db: Database, ref: str) -> Note | None:
    """The note with this ref, whether or not it still holds."""
    return next(iter(named(db, ref)), None)


def superseded(db: Database, notes: Iterable[Note]) -> set[str]:
    """The refs of those that no longer hold: superseded, struck through, retired or expired."""
    today = clock.today()
    any_links = db.execute("SELECT 1 FROM facets WHERE facet = 'ends' LIMIT 1").fetchone()
    return {note.ref for note in notes if note.has_ended(today) or (any_links and _links_to(db, note))}


def promoted_to(db: Database, note: Note) -> list[str]:
    """The ids of the knowledge that a memory's note became."""
    made = "SELECT task_id FROM facets JOIN docs ON id = doc WHERE facet = 'name' AND value = ? AND +kind = 'knowledge'"
    return [entry_id for (entry_id,) in db.execute(made, (canonical(note.ref),))] if note.source == "memory" else []


def superseder(db: Database, note: Note) -> str | None:
    """The ref of the note that replaced this one, or else the commit that did."""
    shelf = DocumentStore(db)
    for doc in shelf.with_facet("ends", _links_to(db, note)):
        for other in shelf.notes(doc):
            if set(map(canonical, other.supersedes)).intersection(note.names):
                return other.ref
        if doc.kind == "commit":
            return doc.task_id
    return None


def _links_to(db: Database, note: Note) -> list[str]:
    """A record that is written again under its old id replaces the old one, and not itself."""
    names = {*note.names, *map(canonical, promoted_to(db, note))} - set(map(canonical, note.supersedes))
    return [link for name in names for link in _links_to_name(db, name)]


def _links_to_name(db: Database, name: str) -> list[str]:
    """A squash changes a commit's hash, and a task can be renumbered. Such a ref is still known by its second half."""
    wanted = rows.hash_first(name)
    digest, mark, _ = wanted.partition("#")
    span = (f"{digest}#", f"{digest}$") if mark else (wanted, wanted)
    links = db.execute("SELECT value FROM facets WHERE facet = 'ends' AND value BETWEEN ? AND ?", span).fetchall()
    return [link for (link,) in links if link == wanted or not _exists(db, rows.hash_first(link))]


def _exists(db: Database, name: str) -> bool:
    return bool(db.execute("SELECT 1 FROM facets WHERE facet = 'name' AND value = ?", (name,)).fetchone())
