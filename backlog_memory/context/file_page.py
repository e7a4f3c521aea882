"""The notes about some files as markdown, within a byte budget."""

from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from backlog_memory.base.text import byte_size, shorten
from backlog_memory.context import overlap
from backlog_memory.context.budget import fit
from backlog_memory.context.bullets import note_bullet
from backlog_memory.context.escape import as_code
from backlog_memory.gate.policy import Gate
from backlog_memory.index import Index
from backlog_memory.index.documents import REUSED
from backlog_memory.notes.anchors import in_words
from backlog_memory.notes.masking import Mask, Masked, masked, to_be_scanned
from backlog_memory.recall.code_notes import CodeNote

_NOTE_CHARS = 600
_BULLET_BYTES = 60  # beside a note's text, roughly
_MORE = "There are more, which backlog-memory's `why PATH` gives.\n"
_OVERLAPS = f"{overlap.HEADING}:\n"


class _Bullet(NamedTuple):
    heading: str
    found: CodeNote
    note: Masked
    bullet: str


class FilePage:
    def __init__(self, index: Index, budget: int) -> None:
        self._index, self.budget = index, budget
        self.refs: list[str] = []
        self.notes: list[dict[str, Any]] = []
        self.overlaps: list[str] = []
        self._bullets: dict[str, list[str]] = {}  # by heading
        self._is_cut = False

    def add_overlaps(self, lines: list[overlap.OverlapLine], room: int) -> None:
        for line in fit(lines, room - byte_size(_OVERLAPS), lambda line: byte_size(line.text)):
            self.overlaps.append(line.text)
            self.refs.append(line.ref)

    def add_notes(self, found: list[CodeNote], given: Collection[str]) -> None:
        wanted = [one for one in self._each_file_alone(found) if one.note.ref not in given]
        room = self.budget - byte_size(self.render() + _MORE)
        texts = (
            text for one in wanted for text in (one.path, self._index.text_around(one.note), to_be_scanned(one.note))
        )
        mask = Gate(self._index.project).masker("\n\n".join(texts))
        for heading, one, note, bullet in fit((self._prepared(one, mask) for one in wanted), room, self._cost):
            self._bullets.setdefault(heading, []).append(bullet)
            self.refs.append(one.note.ref)
            self.notes.append(note.as_json() | one.as_json(mask) | {"reused": self._index.is_reused(one.note)})
        self._is_cut = bool(self.notes) and len(self.notes) < sum(one.note.ref not in given for one in found)

    def render(self) -> str:
        parts = []
        for heading, bullets in self._bullets.items():
            parts += [heading, *bullets]
        if self._is_cut:
            parts.append(_MORE)
        if self.overlaps:
            parts += [_OVERLAPS, *self.overlaps]
        return "".join(parts)

    def _each_file_alone(self, found: list[CodeNote]) -> Iterator[CodeNote]:
        """Keep what fits for each file alone.

        A file has one budget's worth, so reading it again brings no weaker notes.
        """
        spent = {one.path: byte_size(_heading(one.path) + _MORE) for one in found}
        for one in found:
            spent[one.path] += byte_size(one.note.text[:_NOTE_CHARS]) + _BULLET_BYTES
            if spent[one.path] <= self.budget:
                yield one

    def _prepared(self, found: CodeNote, mask: Mask) -> _Bullet:
        reused = REUSED if self._index.is_reused(found.note) else ""
        note = masked(
            found.note,
            mask,
            [in_words(found.place.lines), found.note.date, "possibly stale" if found.stale else "", reused],
        )
        if len(note.text) > _NOTE_CHARS:
            note = note._replace(text=shorten(note.text, _NOTE_CHARS))
        return _Bullet(_heading(mask(found.path)), found, note, note_bullet(note))

    def _cost(self, item: _Bullet) -> int:
        return byte_size(item.bullet if item.heading in self._bullets else item.heading + item.bullet)


def _heading(path: str) -> str:
    return f"Notes about {as_code(path or '.')}:\n"
