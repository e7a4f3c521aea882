"""The context as markdown, within a byte budget."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from backlog_memory.base.console import runnable
from backlog_memory.base.errors import UsageError
from backlog_memory.base.text import byte_size, counted, one_line, shorten
from backlog_memory.context.select import Material, Note, TaskNotes, masked, statement
from backlog_memory.gate.policy import Gate
from backlog_memory.knowledge.entries import Knowledge

DEFAULT_BYTES = 9_500
SMALLEST_BYTES = 200

_HEADINGS = {
    "governanceRules": "Rules",
    "projectRequirements": "Requirements",
    "architectureLessons": "Lessons and decisions",
    "reasoningPatterns": "Patterns",
    "historicalIssues": "Recent issues",
    "qaInsights": "QA insights",
}
_KNOWLEDGE, _RELATED = "# Project knowledge\n", "# Related earlier tasks\n"


class _Piece(NamedTuple):
    part: str  # its `#` heading, with whatever goes under it
    section: str
    position: int
    text: str


def inert(text: str) -> str:
    """A host takes `@word` for a file to load, and a comment could end our block or hide the rest."""
    escaped = re.sub(r"(?<!\\)(?:(\\+)|(?<![^\W_]))@", r"\1\1\\@", text) if "@" in text else text
    return escaped.replace("<!--", "&lt;!--")


def _bullet(text: str) -> str:
    first, *rest = inert(text).split("\n")
    return "\n".join([f"- {first}", *(f"  {line}".rstrip() for line in rest)]) + "\n"


class _Page:
    def __init__(self, room: int) -> None:
        self.room = self.capacity = room
        self.parts: dict[str, dict[str, list[_Piece]]] = {}

    def _cost(self, piece: _Piece) -> int:
        sections = self.parts.get(piece.part)
        headings = f"\n{piece.part}" * (sections is None) + f"\n{piece.section}\n" * (
            piece.section not in (sections or ())
        )
        return byte_size(headings + piece.text)

    def add(self, pieces: Iterable[_Piece], allowance: int) -> list[_Piece]:
        """Whole pieces, in order, until one does not fit. Returns those that were taken."""
        taken, left = [], min(allowance, self.room)
        for piece in pieces:
            cost = self._cost(piece)
            if piece in self.parts.get(piece.part, {}).get(piece.section, ()):
                continue
            if cost <= left:
                self.parts.setdefault(piece.part, {}).setdefault(piece.section, []).append(piece)
                taken.append(piece)
                left, self.room = left - cost, self.room - cost
            elif cost <= self.capacity // 2:  # an outsized one must not keep all the others out
                break
        return taken

    def count(self, part: str) -> int:
        return sum(bool(piece.text) for pieces in self.parts.get(part, {}).values() for piece in pieces)

    def render(self, order: list[str]) -> str:
        return "\n".join(
            part + self._render_part(self.parts[part]) for part in dict.fromkeys(order) if part in self.parts
        )

    @staticmethod
    def _render_part(sections: dict[str, list[_Piece]]) -> str:
        ordered = sorted(
            (sorted(pieces, key=lambda piece: piece.position) for pieces in sections.values()),
            key=lambda pieces: pieces[0].position,
        )
        return "".join(
            f"\n{pieces[0].section}" + "".join(piece.text for piece in pieces) for pieces in ordered if pieces[0].text
        )


def brief(material: Material, gate: Gate, budget: int = DEFAULT_BYTES) -> str:
    if budget < SMALLEST_BYTES:
        raise UsageError(f"A budget of {budget} bytes cannot hold a context. Give at least {SMALLEST_BYTES}.")
    text, footer = _compose(material, gate, budget)
    if footer:
        # The second pass leaves room for the footer, whose counts may then grow by a few digits.
        text, footer = _compose(material, gate, budget - byte_size(footer) - 60)
    return text + footer if byte_size(text + footer) <= budget else "Left out: everything. Give a larger budget.\n"


def _compose(material: Material, gate: Gate, room: int) -> tuple[str, str]:
    page, tasks = _Page(room), material.tasks
    parts = [_task_heading(task) for task in tasks]
    notes = [[_note_piece(part, note) for note in task.notes] for part, task in zip(parts, tasks, strict=True)]
    related = [
        _Piece(
            _RELATED, "", at, _bullet(f"{hit.task_id}: {shorten(hit.title, 80)}. {shorten(hit.snippet, 120)}".strip())
        )
        for at, hit in enumerate(material.related)
    ]
    page.add((_Piece(part, "", -1, "") for part in parts[:1]), room)
    page.add(_knowledge_pieces(material, gate), room // 3)
    page.add(related, room // 12)
    page.add((_Piece(part, "", -1, "") for part in parts[1:]), room // 8)
    if material.first_leads:
        page.add(notes.pop(0), room)
    waiting = sorted(filter(None, notes), key=lambda pieces: sum(len(piece.text) for piece in pieces))
    for at, pieces in enumerate(waiting):  # the shortest first, so that what one leaves goes to the others
        page.add(pieces, page.room // (len(waiting) - at))
    for pieces_left in (
        *waiting,
        _knowledge_pieces(material, gate),
        related,
        (_Piece(part, "", -1, "") for part in parts),
    ):
        page.add(pieces_left, room)
    return page.render([*parts, _KNOWLEDGE, _RELATED]), _footer(material, page, parts)


def _task_heading(task: TaskNotes) -> str:
    heading = f"# {task.task_id}: {inert(shorten(task.title, 120))}".rstrip(": ") + "\n"
    conflict = (
        runnable(
            "This memory is in conflict, and the disputed entries are not shown. `backlog-memory resolve` settles it.\n"
        )
        if task.in_conflict
        else ""
    )
    return heading + conflict


def _note_piece(part: str, note: Note) -> _Piece:
    remarks = "".join(f" ({remark.text})" for remark in note.remarks)
    first, newline, rest = note.text.removeprefix("### ").partition("\n")
    section = f"## {inert(one_line(note.section))}\n" if note.section else ""
    return _Piece(part, section, note.position, _bullet(f"{first}{remarks} [{note.ref}]{newline}{rest}"))


def _knowledge_pieces(material: Material, gate: Gate) -> Iterator[_Piece]:
    entries = ((group, entry) for group, found in material.knowledge.items() for entry in found)
    for at, (group, entry) in enumerate(entries):
        yield _Piece(_KNOWLEDGE, f"## {_HEADINGS[group]}\n", at, _bullet(_knowledge_line(masked(gate, entry))))


def _knowledge_line(entry: Knowledge) -> str:
    strength = f"({entry.enforcement}) " * (entry.kind == "rule")
    details = "".join(
        f" {label}: {entry.text(key)}"
        for key, label in (("rationale", "Why"), ("resolution", "Outcome"))
        if entry.text(key)
    )
    return one_line(f"{strength}{statement(entry)}{details} [{entry.id}]")


def _footer(material: Material, page: _Page, parts: list[str]) -> str:
    cut = {task.task_id: len(task.notes) - page.count(part) for task, part in zip(material.tasks, parts, strict=True)}
    left_out = [f"{counted(count, 'entry', 'entries')} of {task_id}" for task_id, count in cut.items() if count]
    if len(left_out) > 3:
        left_out = [f"{sum(cut.values())} entries of {len(left_out)} tasks"]
    if hidden := sum(part not in page.parts for part in parts):
        left_out.append(counted(hidden, "started task"))
    if knowledge := sum(map(len, material.knowledge.values())) - page.count(_KNOWLEDGE):
        left_out.append(counted(knowledge, "knowledge entry", "knowledge entries"))
    if not left_out:
        return ""
    task_id = next((task_id for task_id, count in cut.items() if count), None)
    command = f"view {task_id}" if task_id else "context --budget 50000"
    return runnable(f"\nLeft out for space: {', '.join(left_out)}. `backlog-memory {command}` shows more.\n")
