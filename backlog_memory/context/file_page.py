"""The notes about some files as markdown, within a byte budget."""

from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from backlog_memory.backlog.project import Project
from backlog_memory.base.text import byte_size, shorten
from backlog_memory.context import overlap
from backlog_memory.context.budget import fit
from backlog_memory.context.bullets import note_bullet
from backlog_memory.context.escape import as_code
from backlog_memory.gate.policy import Gate
from backlog_memory.notes.masking import Mask, Masked, masked
from backlog_memory.notes.note import KINDS
from backlog_memory.recall.about import Found
from backlog_memory.recall.shelf import REUSED

_NOTE_CHARS = 600
_BULLET_BYTES = 60  # beside a note's text, roughly
_MORE = "There are more, which backlog-memory's `why PATH` gives.\n"
_OVERLAPS = f"{overlap.HEADING}:\n"


class _Entry(NamedTuple):
    heading: str
    found: Found
    note: Masked
    bullet: str


class FilePage:
    def __init__(self, project: Project, budget: int) -> None:
        self.gate, self.budget = Gate(project), budget
        self.refs: list[str] = []
        self.notes: list[dict[str, Any]] = []
        self.overlaps: list[str] = []
        self._bullets: dict[str, list[tuple[int, str]]] = {}  # by heading
        self._is_cut = False

    def add_overlaps(self, lines: list[overlap.OverlapLine], room: int) -> None:
        for line in fit(lines, room - byte_size(_OVERLAPS), lambda line: byte_size(line.text)):
            self.overlaps.append(line.text)
            self.refs.append(line.ref)

    def add_notes(self, found: list[Found], given: Collection[str]) -> None:
        wanted = [one for one in self._each_file_alone(found) if one.note.ref not in given]
        room = self.budget - byte_size(self.render() + _MORE)
        mask = self.gate.masker("\n\n".join(f"{one.path}\n\n{one.whole}" for one in wanted))
        for heading, one, note, bullet in fit((_prepared(one, mask) for one in wanted), room, self._cost):
            self._bullets.setdefault(heading, []).append((KINDS.index(note.kind), bullet))
            self.refs.append(one.note.ref)
            self.notes.append(note.as_json() | {"stale": bool(one.stale), "reused": one.reused})
        self._is_cut = bool(self.notes) and len(self.notes) < sum(one.note.ref not in given for one in found)

    def render(self) -> str:
        parts = []
        for heading, bullets in self._bullets.items():
            parts += [heading, *(bullet for _, bullet in sorted(bullets, key=lambda pair: pair[0]))]
        if self._is_cut:
            parts.append(_MORE)
        if self.overlaps:
            parts += [_OVERLAPS, *self.overlaps]
        return "".join(parts)

    def _each_file_alone(self, found: list[Found]) -> Iterator[Found]:
        """A file has one budget's worth of notes to give, so reading it again does not bring ever weaker ones."""
        spent = {one.path: byte_size(_heading(one.path) + _MORE) for one in found}
        for one in found:
            spent[one.path] += byte_size(one.note.text[:_NOTE_CHARS]) + _BULLET_BYTES
            if spent[one.path] <= self.budget:
                yield one

    def _cost(self, item: _Entry) -> int:
        return byte_size(item.bullet if item.heading in self._bullets else item.heading + item.bullet)


def _prepared(found: Found, mask: Mask) -> _Entry:
    remarks = [found.note.date, "possibly stale" if found.stale else "", REUSED if found.reused else ""]
    note = masked(found.note, mask, remarks)
    if len(note.text) > _NOTE_CHARS:
        note = note._replace(text=shorten(note.text, _NOTE_CHARS))
    return _Entry(_heading(mask(found.path)), found, note, note_bullet(note))


def _heading(path: str) -> str:
    return f"Notes about {as_code(path or '.')}:\n"
