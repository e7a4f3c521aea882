"""A markdown page of limited size, filled in order of importance and printed in order of reading."""

from collections.abc import Callable, Collection, Iterable
from itertools import groupby
from typing import NamedTuple

from backlog_memory.base.text import byte_size, short_hash
from backlog_memory.context.budget import fit


class Piece(NamedTuple):
    part: str  # its `#` heading; the last lines of a page have none
    section: str = ""  # its `##` heading, if it has one
    text: str = ""  # ends in a newline, and opens with one where a blank line belongs before it
    position: tuple[int, ...] = ()  # within its part
    refs: tuple[str, ...] = ()  # of the notes that it is
    holds: tuple[str, ...] = ()  # what else it delivers: its task's key, or the refs of sentences within it

    @property
    def name(self) -> str:
        """What a session remembers it by."""
        return short_hash(self.text.strip() or self.part)

    def was_given(self, given: Collection[str]) -> bool:
        """Tell whether a session has had it. A note may have come with a file, in other words."""
        return self.name in given or (bool(self.refs) and all(ref in given for ref in self.refs))

    def is_in(self, page: str) -> bool:
        return f"\n{self.text.strip() or self.part}\n" in f"\n{page}"


class Rendered(NamedTuple):
    """A finished page, which knows what it delivers."""

    pieces: list[Piece]  # in the order of reading

    @property
    def text(self) -> str:
        parts = []
        for part, in_part in groupby(self.pieces, key=lambda piece: piece.part):
            sections = (_section(name, own) for name, own in groupby(in_part, key=lambda piece: piece.section))
            parts += [f"{part}\n" if part else "", *sections]
        return "\n".join(filter(None, parts))

    @property
    def refs(self) -> set[str]:
        return {ref for piece in self.pieces for ref in piece.refs}

    @property
    def names(self) -> set[str]:
        """All that a session has to remember in order not to be given any of it again."""
        return {name for piece in self.pieces for name in (piece.name, *piece.refs, *piece.holds)}

    def only(self, keep: Callable[[Piece], bool]) -> "Rendered":
        return self._replace(pieces=list(filter(keep, self.pieces)))


def _section(heading: str, pieces: Iterable[Piece]) -> str:
    body = "".join(piece.text for piece in pieces).lstrip("\n")
    return f"{heading}\n{body}" if heading else body


class Page:
    def __init__(self, room: int) -> None:
        self._room = room
        self._parts: dict[str, dict[str, set[Piece]]] = {}

    def __contains__(self, piece: Piece) -> bool:
        return piece in self._parts.get(piece.part, {}).get(piece.section, ())

    def add(self, pieces: Iterable[Piece], allowance: int) -> None:
        """Add as many as fit into the allowance, of those that it does not have yet."""
        missing = (piece for piece in pieces if piece not in self)
        for piece in fit(missing, min(allowance, self._room), self._size):
            self._room -= self._size(piece)
            self._parts.setdefault(piece.part, {}).setdefault(piece.section, set()).add(piece)

    def count_missing(self, pieces: Iterable[Piece]) -> int:
        return sum(piece not in self for piece in pieces)

    def in_order(self, parts: Iterable[str]) -> list[Piece]:
        """List its pieces, with the parts in this order and each section where its first piece belongs."""
        ordered = []
        for part in dict.fromkeys(parts):
            sections = [
                sorted(pieces, key=lambda piece: piece.position) for pieces in self._parts.get(part, {}).values()
            ]
            ordered += [piece for pieces in sorted(sections, key=lambda pieces: pieces[0].position) for piece in pieces]
        return ordered

    def _size(self, piece: Piece) -> int:
        """Measure a piece with the headings that it would be the first to need."""
        size = byte_size(piece.text)
        if piece.part not in self._parts:
            size += byte_size(piece.part) + len("\n\n")
        if piece.section not in self._parts.get(piece.part, ()):
            size += byte_size(piece.section) + len("\n\n")
        return size
