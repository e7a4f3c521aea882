"""Replacing an earlier note. One in the same memory is struck through; any other is only linked to."""

from typing import NamedTuple

from backlog_memory.backlog import ids
from backlog_memory.backlog.project import Project
from backlog_memory.base.errors import NotFoundError
from backlog_memory.knowledge import entries as knowledge
from backlog_memory.knowledge.retire import retire
from backlog_memory.memory.blocks import replace_block, struck
from backlog_memory.memory.entries import Entry, entries_of
from backlog_memory.memory.layout import Place
from backlog_memory.notes.note import canonical


class Replacement(NamedTuple):
    ref: str  # of the outdated note
    text: str  # of the memory that the new note goes into
    links: list[str]  # what the new note has to name


def prepare(project: Project, place: Place, text: str, typed: str) -> Replacement:
    ref = typed.strip().strip("[]`")
    if entry := _own_entry(place, text, ref):
        edited = text if entry.superseded else replace_block(text, entry.raw, struck(entry.raw))
        return Replacement(f"{place.id}#{entry.hash}", edited, [])
    from backlog_memory.api.recall import notes_named

    if not notes_named(project, ref):
        raise NotFoundError(
            f"No note has that ref. `backlog-memory view {place.id} --format json` lists this task's, and `why`, "
            "`context` and `knowledge list` show the others."
        )
    # A link cannot hold a blank, which only a knowledge file's name has. That file is retired all the same.
    return Replacement(ref, text, [ref] if ref.split() == [ref] else [])


def _own_entry(place: Place, text: str, ref: str) -> Entry | None:
    task_id, _, wanted = ref.lower().rpartition("#")
    if task_id and not (ids.is_id(task_id) and ids.key_of(task_id) == place.key):
        return None
    return next((entry for entry in entries_of(text) if entry.hash == wanted), None)


def retire_knowledge(project: Project, ref: str, by: str) -> None:
    """In its own file, so that it stays retired when the memory that holds the link is gone."""
    for path, entry in knowledge.read_all(project).entries.items():
        if entry.kind != "fact" and canonical(ref) in (canonical(entry.id), canonical(entry.text("source"))):
            retire(project, path, entry, f"Superseded by {by}.")
