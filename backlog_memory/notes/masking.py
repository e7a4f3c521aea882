"""Notes that have passed the gate. Whatever shows a note takes one of these, so that none can go around it."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from backlog_memory.notes.note import Kind, Note
from backlog_memory.notes.sources import SOURCES

# `Gate.outgoing`, or `Gate.masker(whole)` for the notes of one file, where one note can give away a value in the next.
Mask = Callable[[str], str]

_BACKGROUND = "written before that task was done"


class Masked(NamedTuple):
    ref: str
    kind: Kind
    text: str
    source: str
    task_id: str
    date: str
    inferred: bool
    remarks: tuple[str, ...]  # what we have to say about it: that it is stale, or why it is shown

    def as_json(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in ("ref", "kind", "text", "source", "date", "inferred")}


def to_be_scanned(note: Note) -> str:
    """Return all of a note that someone wrote. A ref that is a hash of ours would only look like a token."""
    return f"{note.text}\n\n{note.ref.partition('#')[0]}" if SOURCES[note.source].has_named_refs else note.text


def masked(note: Note, mask: Mask, remarks: Iterable[str] = ()) -> Masked:
    """Mask a note and the remarks on it. Shorten it only afterwards: half a secret is no longer recognised."""
    name, *digest = note.ref.partition("#")
    ref = "".join([mask(name), *digest]) if SOURCES[note.source].has_named_refs else note.ref
    said = tuple(mask(remark) for remark in (*remarks, _BACKGROUND * note.is_background) if remark)
    return Masked(ref, note.kind, mask(note.text), note.source, note.task_id, note.date, note.inferred, said)
