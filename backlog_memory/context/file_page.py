"""The notes about some files as markdown, within a byte budget."""

from collections.abc import Collection, Iterator
from typing import Any

from backlog_memory.backlog.project import Project
from backlog_memory.base.console import runnable
from backlog_memory.base.text import byte_size, shorten
from backlog_memory.context.budget import fit
from backlog_memory.context.bullets import note_bullet
from backlog_memory.context.escape import as_code
from backlog_memory.gate.policy import Gate
from backlog_memory.notes.masking import Masked, masked
from backlog_memory.notes.note import KINDS
from backlog_memory.recall.about import REUSED, Found

_NOTE_CHARS = 600
_BULLET_BYTES = 60  # beside a note's text, roughly
_MORE = "`backlog-memory why PATH` has more.\n"


class FilePage:
    def __init__(self, project: Project, budget: int) -> None:
        self.gate, self.budget = Gate(project), budget
        self.refs: list[str] = []
        self.notes: list[dict[str, Any]] = []
        self._bullets: dict[str, list[tuple[int, str]]] = {}  # by heading
        self._headings: dict[str, str] = {}  # by path
        self._footer = ""

    def add_notes(self, found: list[Found], given: Collection[str]) -> None:
        wanted = [one for one in self._each_file_alone(found) if one.note.ref not in given]
        if len(wanted) < sum(one.note.ref not in given for one in found) and wanted:
            self._footer = runnable(_MORE)
        room = self.budget - byte_size(self._footer)
        for one, note, bullet in fit(map(self._prepare, wanted), room, self._cost):
            self._bullets.setdefault(self._heading(one), []).append((KINDS.index(note.kind), bullet))
            self.refs.append(one.note.ref)
            self.notes.append(note.as_json() | {"stale": bool(one.stale), "reused": one.reused})

    def render(self) -> str:
        parts = []
        for heading, bullets in self._bullets.items():
            parts += [heading, *(bullet for _, bullet in sorted(bullets, key=lambda pair: pair[0]))]
        return "".join([*parts, self._footer]) if parts else ""

    def _each_file_alone(self, found: list[Found]) -> Iterator[Found]:
        """A file has one budget's worth of notes to give, so reading it again does not bring ever weaker ones."""
        spent = {one.path: byte_size(self._heading(one) + _MORE) for one in found}
        for one in found:
            spent[one.path] += byte_size(one.note.text[:_NOTE_CHARS]) + _BULLET_BYTES
            if spent[one.path] <= self.budget:
                yield one

    def _prepare(self, found: Found) -> tuple[Found, Masked, str]:
        mask = self.gate.masker(found.whole)
        remarks = [found.note.date, "possibly stale" if found.stale else "", REUSED if found.reused else ""]
        note = masked(found.note, mask, remarks)
        if len(note.text) > _NOTE_CHARS:
            note = note._replace(text=shorten(note.text, _NOTE_CHARS))
        return found, note, note_bullet(note)

    def _cost(self, prepared: tuple[Found, Masked, str]) -> int:
        heading = self._heading(prepared[0])
        return byte_size(prepared[2] if heading in self._bullets else heading + prepared[2])

    def _heading(self, found: Found) -> str:
        if found.path not in self._headings:
            self._headings[found.path] = f"Notes about {as_code(self.gate.outgoing(found.path or '.'))}:\n"
        return self._headings[found.path]
