"""A markdown page of limited size, filled in order of importance and printed in order of reading."""

from collections.abc import Iterable
from typing import NamedTuple

from backlog_memory.base.text import byte_size
from backlog_memory.context.budget import fit


class Piece(NamedTuple):
    part: str  # its `#` heading
    section: str = ""  # its `##` heading, if it has one
    text: str = ""  # ends in a newline, and opens with one where a blank line belongs before it
    position: tuple[int, ...] = ()  # within its part


class Page:
    def __init__(self, room: int) -> None:
        self._room = room
        self._parts: dict[str, dict[str, set[Piece]]] = {}

    def __contains__(self, piece: Piece) -> bool:
        return piece in self._parts.get(piece.part, {}).get(piece.section, ())

    def add(self, pieces: Iterable[Piece], allowance: int) -> None:
        """As many as fit into the allowance, of those that it does not have yet."""
        missing = (piece for piece in pieces if piece not in self)
        for piece in fit(missing, min(allowance, self._room), self._size):
            self._room -= self._size(piece)
            self._parts.setdefault(piece.part, {}).setdefault(piece.section, set()).add(piece)

    def lacks(self, pieces: Iterable[Piece]) -> int:
        """How many of them."""
        return sum(piece not in self for piece in pieces)

    def render(self, parts: Iterable[str]) -> str:
        return "\n".join(self._render_part(part) for part in parts if part in self._parts)

    def _size(self, piece: Piece) -> int:
        """With the headings that it would be the first to need."""
        size = byte_size(piece.text)
        if piece.part not in self._parts:
            size += byte_size(piece.part) + len("\n\n")
        if piece.section not in self._parts.get(piece.part, ()):
            size += byte_size(piece.section) + len("\n\n")
        return size

    def _render_part(self, part: str) -> str:
        sections = [sorted(pieces, key=_position) for pieces in self._parts[part].values()]
        sections.sort(key=lambda pieces: pieces[0].position)
        return "\n".join([f"{part}\n", *filter(None, map(_render_section, sections))])


def _position(piece: Piece) -> tuple[int, ...]:
    return piece.position


def _render_section(pieces: list[Piece]) -> str:
    body = "".join(piece.text for piece in pieces).lstrip("\n")
    return f"{pieces[0].section}\n{body}" if pieces[0].section else body
