"""How a note ends. Supersession is a link between refs, and so works across tasks and sources."""

from collections.abc import Iterator
from typing import NamedTuple

from backlog_memory.notes.note import Note, canonical


class Link(NamedTuple):
    name: str  # of what is ended, in its canonical spelling
    by: str  # the ref or the commit that ends it, or the path of a retirement
    cause: str = "superseded"
    home: str = ""  # where the link is written, as for a note

    @property
    def packed(self) -> str:
        return "\n".join(self[:3])


def links_from(note: Note) -> Iterator[Link]:
    """Yield what a note ends. A retired one takes along the note that it was made of, or the knowledge it became."""
    yield from (Link(canonical(name), note.ref) for name in note.supersedes)
    if note.retired:
        cause = "superseded" if note.successor else "retired"
        yield from (Link(name, note.successor, cause) for name in note.names if "#" in name)
