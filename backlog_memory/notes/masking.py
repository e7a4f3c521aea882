"""Notes that have passed the gate. Whatever shows a note takes one of these, so that none can go around it."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from backlog_memory.notes.note import Kind, Note, Source

# `Gate.outgoing`, or `Gate.masker(whole)` for the notes of one file, where one note can give away a value in the next.
Mask = Callable[[str], str]


class Masked(NamedTuple):
    ref: str
    kind: Kind
    text: str
    source: Source
    task_id: str
    date: str
    remarks: tuple[str, ...]  # what we have to say about it: that it is stale, or why it is shown

    def as_json(self) -> dict[str, Any]:
        return {"ref": self.ref, "kind": self.kind, "text": self.text, "source": self.source, "date": self.date}


def masked(note: Note, mask: Mask, remarks: Iterable[str] = ()) -> Masked:
    """Shorten a note only after this: half a secret is no longer recognised."""
    ref = mask(note.ref) if note.source == "knowledge" else note.ref  # a file's name is someone's text too
    said = tuple(mask(remark) for remark in remarks if remark)
    return Masked(ref, note.kind, mask(note.text), note.source, note.task_id, note.date, said)
