"""Listing notes, looking one up, and taking one back."""

import os
from contextlib import nullcontext
from itertools import islice
from typing import Any

from backlog_memory import index
from backlog_memory.backlog.project import Project
from backlog_memory.base import clock
from backlog_memory.base.errors import NotFoundError, UsageError
from backlog_memory.base.text import shorten
from backlog_memory.cli.parser import changing, key_for
from backlog_memory.gate.policy import Gate
from backlog_memory.memory import retirements
from backlog_memory.notes.kinds import KINDS
from backlog_memory.notes.note import Note, canonical
from backlog_memory.recall.about import Target
from backlog_memory.recall.catalogue import Catalogue, Filter, Listed, Row
from backlog_memory.recall.target import split_place

SOURCES = ("memory", "task", "commit", "record", "knowledge")
KIND_NAMES = tuple(KINDS)
MAX_LISTED = 50
_QUOTED_CHARS = 200


def notes(
    project: Project,
    path: str | None = None,
    *,
    kind: str | None = None,
    source: str | None = None,
    task_id: str | None = None,
    since: str | None = None,
    stale: bool = False,
    with_ended: bool = False,
    limit: int = MAX_LISTED,
) -> tuple[list[Row], bool]:
    """Return the newest notes that pass every filter, and whether there are more."""
    for value, known in ((kind, KIND_NAMES), (source, SOURCES)):
        if value and value not in known:
            raise UsageError(f"That is no kind or source of note. Choose one of: {', '.join(known)}.")
    if since and clock.parse(since) is None:
        raise UsageError("That date cannot be read. Write it as YYYY-MM-DD.")
    key, day = key_for(project, task_id) if task_id else None, clock.day(clock.parse(since)) if since else None
    wanted, place = Filter(kind, source, key, day), split_place(project, path) if path else None

    def question(opened: index.Index) -> tuple[list[Row], bool]:
        catalogue, here = Catalogue(opened, with_ended=with_ended), {}
        if place:
            finder, target = catalogue.finder, Target(place[0], (place[1],) if place[1] else ())
            here = {one.note: one for one in (*finder.written(target), *finder.all_inferred(target, None))}
            if not (here or finder.changes(target.path) or os.path.lexists(project.top / target.path)):
                raise NotFoundError(f"There is no {target.path}, here or in the history. Check the path.")
        found = catalogue.notes(wanted, here if place else None)
        chosen: list[Listed] = []
        while len(chosen) <= limit and (batch := list(islice(found, limit + 1))):
            catalogue.finder.places.prepare(batch)
            placed = (catalogue.placed(note, here.get(note)) for note in batch)
            chosen += [one for one in placed if one.stale or not stale]
        return list(map(catalogue.row, chosen[:limit])), len(chosen) > limit

    return index.query(project, question)


def view(project: Project, ref: str) -> Row:
    """Return one note, with its code, what it replaced and what ended it."""

    def question(opened: index.Index) -> Row:
        catalogue, note = Catalogue(opened, with_ended=True), _named(opened, ref)
        replaced = {old.ref: old for name in note.supersedes for old in opened.notes_named(name)[::-1] if old != note}
        row = catalogue.row(listed := catalogue.placed(note))
        for (path, place), said in zip(listed.places.items(), row["places"], strict=True):
            said["code"] = catalogue.excerpts(path, place.lines[:1])
        return row | {"replaced": [catalogue.row(catalogue.placed(old)) for old in reversed(replaced.values())]}

    return index.query(project, question)


def retire(project: Project, ref: str, reason: str) -> dict[str, Any]:
    """End a note. Returns its ref, the retirement's path, and whether anything was written."""
    if not any(map(str.isalnum, reason)):
        raise UsageError("The reason is empty. Say why the note no longer holds, for whoever reads it later.")
    Gate(project).check(reason)

    def question(opened: index.Index) -> tuple[Note, Row]:
        note = _named(opened, ref)
        return note, Catalogue(opened, with_ended=True).row(Listed(note, {}, stale=False))

    note, row = index.query(project, question)  # before the lock, since it may read the history
    if row["ended"] and row["ended"]["cause"] == "retired":
        return {"ref": row["ref"], "path": row["ended"]["by"] or None, "changed": False}
    others = [name for name in note.aliases if ("#" in name and note.source == "commit") or note.source == "knowledge"]
    with changing(project, "retire") if project.has_backlog else nullcontext():
        path = retirements.write(project, [note.ref, *others], reason, shorten(row["text"], _QUOTED_CHARS))
    return {"ref": row["ref"], "path": project.display(path), "changed": True}


def _named(opened: index.Index, typed: str) -> Note:
    ref = typed.strip().strip("[]`")
    found = opened.notes_named(ref)
    if not found:
        raise NotFoundError("No note has that ref here. `backlog-memory notes --all` lists them, each with its ref.")
    if any(note.ref != found[0].ref for note in found) and not found[0].is_named(canonical(ref), by_ref=True):
        mask = Gate(opened.project).outgoing
        raise UsageError(f"That names several notes. Give one of: {', '.join(mask(note.ref) for note in found[:10])}.")
    return found[0]
