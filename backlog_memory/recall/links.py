"""Supersession, which is a link between refs and so works across tasks and sources."""

from collections.abc import Iterable

from backlog_memory.base import clock
from backlog_memory.notes.note import Note, canonical
from backlog_memory.recall.index import Database, rows
from backlog_memory.recall.shelf import Shelf


def named(db: Database, name: str) -> list[Note]:
    """What `Supersedes: name` would end: a note by its ref, or those of a commit or of a block of trailers."""
    shelf, wanted = Shelf(db), canonical(name)
    notes = [note for doc in shelf.with_facet("name", [wanted]) for note in shelf.notes(doc) if wanted in note.names]
    return sorted(notes, key=lambda note: canonical(note.ref) != wanted)


def find(db: Database, ref: str) -> Note | None:
    """The note with this ref, whether or not it still holds."""
    return next(iter(named(db, ref)), None)


def superseded(db: Database, notes: Iterable[Note]) -> set[str]:
    """The refs of those that no longer hold: superseded, struck through, retired or expired."""
    today = clock.today()
    any_links = db.execute("SELECT 1 FROM facets WHERE facet = 'ends' LIMIT 1").fetchone()
    return {note.ref for note in notes if note.has_ended(today) or (any_links and _is_replaced(db, note))}


def promoted_to(db: Database, note: Note) -> list[str]:
    """The ids of the knowledge that a memory's note became."""
    made = "SELECT task_id FROM facets JOIN docs ON id = doc WHERE facet = 'name' AND value = ? AND +kind = 'knowledge'"
    return [entry_id for (entry_id,) in db.execute(made, (canonical(note.ref),))] if note.source == "memory" else []


def _is_replaced(db: Database, note: Note) -> bool:
    """A record that is written again under its old id replaces the old one, and not itself."""
    own_links = set(map(canonical, note.supersedes))
    names = {*note.names, *map(canonical, promoted_to(db, note))} - own_links
    return any(_is_ended(db, name) for name in names)


def _is_ended(db: Database, name: str) -> bool:
    """A squash changes a commit's hash, and a task can be renumbered. Such a ref is still known by its second half."""
    wanted = rows.hash_first(name)
    digest, mark, _ = wanted.partition("#")
    span = (f"{digest}#", f"{digest}$") if mark else (wanted, wanted)
    targets = db.execute("SELECT value FROM facets WHERE facet = 'ends' AND value BETWEEN ? AND ?", span).fetchall()
    return any(target == wanted or not _exists(db, rows.hash_first(target)) for (target,) in targets)


def _exists(db: Database, name: str) -> bool:
    return bool(db.execute("SELECT 1 FROM facets WHERE facet = 'name' AND value = ?", (name,)).fetchone())
