"""All that the page shows, as plain values that have passed the gate."""

import os
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

from backlog_memory.backlog import ids
from backlog_memory.base import clock, console
from backlog_memory.index import Index
from backlog_memory.notes.anchors import Span
from backlog_memory.notes.note import Note, short_commit
from backlog_memory.notes.sources import MEMORY
from backlog_memory.recall.catalogue import Catalogue, Filter, Listed, Row

MAX_INFERRED = 2_000  # finding the lines of older ones takes minutes in a long history. Written ones all stay.
RECENT_COMMITS = 1_000  # over which a file's changes are counted
_MAX_BUSY_FILES = 300  # that have no note
_MAX_EXCERPTS = 3  # of one note, each from another file


def collect(index: Index) -> dict[str, Any]:
    catalogue = Catalogue(index, with_ended=True)
    notes, is_cut = _notes(catalogue)
    catalogue.finder.places.prepare(notes)
    entries = [catalogue.placed(note) for note in console.progress(notes, "Finding each note's code")]
    rows = list(map(catalogue.row, entries))
    _add_code(catalogue, entries, rows)
    refs = {entry.note.ref: row["ref"] for entry, row in zip(entries, rows, strict=True)}
    return {
        "project": catalogue.outlet.text(index.project.name or index.project.top.name),
        "commit": short_commit(index.history.head),
        "written": clock.today(),
        "has_backlog": index.project.has_backlog,
        "inferred_since": min(note.date for note in notes if note.inferred) if is_cut else None,
        "max_inferred": MAX_INFERRED,
        "recent_commits": RECENT_COMMITS,
        "notes": rows,
        "tasks": _masked(catalogue, _tasks(index, rows)),
        "files": _masked(catalogue, _files(index, entries)),
        "merged_decisions": [
            {"task_id": ids.key_of(group[0].task_id), "refs": [refs[note.ref] for note in group]}
            for group in _merged_decisions(catalogue, entries)
        ],
    }


def _notes(catalogue: Catalogue) -> tuple[list[Note], bool]:
    """List the notes, newest first, and tell whether any were left out."""
    written = list(catalogue.notes(Filter(with_inferred=False)))
    room, inferred = MAX_INFERRED, list[Note]()
    coming = (note for note in catalogue.notes(Filter()) if note.inferred)
    for _ in console.progress(range(room // 100 + 1), "Reading the reasons"):
        inferred += islice(coming, 100)
    return sorted([*written, *inferred[:room]], key=lambda note: note.date, reverse=True), len(inferred) > room


def _add_code(catalogue: Catalogue, entries: Sequence[Listed], rows: Sequence[Row]) -> None:
    """Give each note a few lines of its code. Each file is read once."""
    wanted: dict[str, list[tuple[Row, Span]]] = {}
    for entry, row in zip(entries, rows, strict=True):
        tied = [
            (path, one, said)
            for (path, one), said in zip(entry.places.items(), row["places"], strict=True)
            if one.lines
        ]
        for path, place, said in sorted(tied, key=lambda each: -each[1].overlap(()))[:_MAX_EXCERPTS]:
            wanted.setdefault(path, []).append((said, max(place.lines, key=lambda span: span[1] - span[0])))
    for path in console.progress(list(wanted), "Quoting the code"):
        excerpts = catalogue.excerpts(path, [span for _, span in wanted[path]])
        for (said, _), excerpt in zip(wanted[path], excerpts, strict=True):
            said["code"] = [excerpt]


def _tasks(index: Index, rows: Iterable[Row]) -> list[Row]:
    keys = {row["task_id"] for row in rows if row["task_id"]}
    found = []
    for key in sorted(keys, key=ids.order):
        doc = next(iter(index.documents.tasks(key) or index.documents.memories(key)), None)
        about = (doc.title, doc.status, index.project.display(doc.path)) if doc else ("", "", "")
        found.append(dict(zip(("id", "title", "status", "path"), (key, *about), strict=True)))
    return found


def _files(index: Index, entries: Iterable[Listed]) -> list[Row]:
    """List the files that have a note, and the busiest of those that have none."""
    project, changes = index.project, index.commits.busiest(RECENT_COMMITS)
    noted = {path for entry in entries for path in entry.places}
    others = (path for path in sorted(changes, key=lambda path: (-changes[path], path)) if path not in noted)
    busy = (path for path in others if project.inside(path) is None and os.path.isfile(project.top / path))
    return [
        {"path": path, "changes": changes.get(path, 0), "exists": os.path.lexists(project.top / path)}
        for path in sorted([*noted, *islice(busy, _MAX_BUSY_FILES)])
    ]


def _merged_decisions(catalogue: Catalogue, entries: Iterable[Listed]) -> list[list[Note]]:
    """Group the decisions of each memory that were made on two branches. Nobody may have seen that they disagree."""
    by_memory: dict[str, list[Note]] = {}
    for entry in entries:
        if (
            entry.note.source == MEMORY.name
            and entry.note.kind == "decision"
            and not catalogue.finder.states.ending(entry.note)
        ):
            by_memory.setdefault(entry.note.home, []).append(entry.note)
    return [apart for notes in by_memory.values() if notes[1:] and (apart := catalogue.written_apart(notes))]


def _masked(catalogue: Catalogue, rows: list[Row]) -> list[Row]:
    mask = catalogue.outlet.text
    return [{key: mask(value) if isinstance(value, str) else value for key, value in row.items()} for row in rows]
