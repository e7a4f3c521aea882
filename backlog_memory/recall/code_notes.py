"""The notes to show about some code, and their order."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from backlog_memory.notes import kinds
from backlog_memory.notes.note import Note
from backlog_memory.recall.places import Place

THRESHOLD = 0.33  # of relevance

_MAX_NOTES = 20
_MAX_STALE = 5
MAX_INFERRED = 4
_FADING_CHANGES = 20  # after this many changes to the file, a note weighs half


class CodeNote(NamedTuple):
    """A note, as one about a file."""

    note: Note
    path: str
    place: Place
    relevance: float  # from 0 to 1
    later: int = 0  # roughly how often the file has changed since

    @property
    def stale(self) -> bool:
        return self.place.stale

    def as_json(self, mask: Callable[[str], str]) -> dict[str, Any]:
        return {"stale": self.stale, "path": mask(self.path), "lines": list(map(list, self.place.lines))}

    @property
    def weight(self) -> float:
        fading = 1 + self.later / _FADING_CHANGES / (
            4 if self.place.lines else 1
        )  # lines that are still there age well
        return self.relevance * self.note.strength * kinds.KINDS[self.note.kind].weight / fading


def need(one: CodeNote) -> tuple[bool, bool, int, float, int]:
    """Order notes for whoever is about to change the code: the written first, and of those what must not be done."""
    rank = 0 if one.note.inferred else kinds.KINDS[one.note.kind].rank + (one.note.strength < 1)
    return one.note.inferred, one.stale, rank, -one.weight, kinds.position(one.note.kind)


def shortlist(notes: Iterable[CodeNote], most_inferred: int = MAX_INFERRED) -> list[CodeNote]:
    """Keep the most needed, and only a few that are inferred or stale."""
    kept, inferred, stale = [], 0, 0
    for one in sorted(sorted(notes, key=lambda one: one.note.date, reverse=True), key=need):
        inferred, stale = inferred + one.note.inferred, stale + one.stale
        if not (one.note.inferred and inferred > most_inferred) and not (one.stale and stale > _MAX_STALE):
            kept.append(one)
    return kept[:_MAX_NOTES]
