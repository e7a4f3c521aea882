"""Values as the index stores them."""

import marshal
import sqlite3
from collections.abc import Iterable
from typing import Any

from backlog_memory.notes.anchors import Anchor
from backlog_memory.notes.note import Note

_MARSHAL = 2  # a format that every Python reads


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
