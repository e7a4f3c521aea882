"""A handover as pieces of a page."""

from collections.abc import Iterable
from typing import NamedTuple

from backlog_memory.backlog import ids
from backlog_memory.backlog.task_body import TaskPassage
from backlog_memory.base.console import runnable
from backlog_memory.base.text import byte_size, counted, one_line, shorten
from backlog_memory.context.budget import in_turns
from backlog_memory.context.bullets import bullet, note_bullet
from backlog_memory.context.escape import as_code, for_host
from backlog_memory.context.handover import FileList, Handover, Remembered
from backlog_memory.context.page import Piece
from backlog_memory.notes import kinds

_TITLE_CHARS = 160
_PATHS_A_LINE = 10

# In the order of reading.
_OPENING, _DESCRIPTION, _CRITERIA, _PLAN, _NOTES, _FILES, _MEMORY = range(7)


class TaskPieces(NamedTuple):
    """Each list is in the order in which its pieces are kept."""

    heading: list[Piece]
    description: list[Piece]
    criteria: list[Piece]
    files: list[Piece]
    reasons: list[Piece]  # the memory's decisions, rejections, constraints, lessons and questions
    task_notes: list[Piece]
    other_memory: list[Piece]
    plan: list[Piece]

    @property
    def of_memory(self) -> list[Piece]:
        return self.reasons + self.other_memory

    @property
    def of_task_file(self) -> list[Piece]:
        return self.description + self.criteria + self.task_notes + self.plan


def pieces_of(handover: Handover, longest: int) -> TaskPieces:
    """Cut a handover into pieces, none longer than `longest` bytes, give or take its label and its ref."""
    cutter, text = _Cutter(handover, longest), handover.text
    latest_first = sorted(enumerate(handover.memory), key=lambda pair: (pair[1].time, pair[0]), reverse=True)
    return TaskPieces(
        [cutter.opening()],
        cutter.passages(text.description, _DESCRIPTION, section="") + cutter.references(),
        cutter.criteria(),
        cutter.files(),
        [cutter.remembered(one, at) for at, one in latest_first if kinds.is_reason(one.note.kind)],
        cutter.passages(text.notes, _NOTES)[::-1],
        [cutter.remembered(one, at) for at, one in latest_first if not kinds.is_reason(one.note.kind)],
        cutter.passages(text.plan, _PLAN),
    )


def interleaved(tasks: list[TaskPieces]) -> TaskPieces:
    """Make several tasks into one, taking turns in each list."""
    lists = {name: list(in_turns(getattr(task, name) for task in tasks)) for name in TaskPieces._fields}
    return TaskPieces(**lists)


def heading_of(handover: Handover) -> str:
    return f"# {handover.task_id}: {for_host(shorten(handover.title, _TITLE_CHARS))}".rstrip(": ")


def file_lines(label: str, files: FileList) -> list[str]:
    names = [*map(as_code, files.paths), *([f"and {files.more} more"] if files.more else [])]
    rows = [names[start : start + _PATHS_A_LINE] for start in range(0, len(names), _PATHS_A_LINE)]
    return [bullet(f"{label}: {', '.join(row)}") for row in rows]


def chars_within(text: str, size: int) -> int:
    """Count how many of its characters take about this many bytes."""
    return size * len(text) // max(byte_size(text), 1)


class _Cutter:
    def __init__(self, handover: Handover, longest: int) -> None:
        self.handover, self.part, self.longest = handover, heading_of(handover), longest

    def opening(self) -> Piece:
        handover = self.handover
        lines = [f"Status: {handover.status}."] if handover.status else []
        lines += map(runnable, handover.problems)
        text = "".join(f"{for_host(line)}\n" for line in lines)
        return Piece(self.part, "", text, (_OPENING,), holds=(ids.key_of(handover.task_id),))

    def passages(self, passages: Iterable[TaskPassage], place: int, section: str | None = None) -> list[Piece]:
        pieces = []
        for at, passage in enumerate(passages):
            heading = _section(passage.section) if section is None else section
            gap = "\n" if passage.after_blank or not at else ""
            text, sentences = self._cut(passage.text), self.handover.sentences.get(passage, ())
            holds = tuple(note.ref for note in sentences if text == passage.text or note.text in text)
            pieces.append(Piece(self.part, heading, f"{gap}{for_host(text)}\n", (place, at), holds=holds))
        return pieces

    def references(self) -> list[Piece]:
        handover = self.handover
        line = self._cut(f"See also: {', '.join(handover.references)}")
        position = (_DESCRIPTION, len(handover.text.description))
        return [Piece(self.part, "", f"\n{for_host(line)}\n", position)] if handover.references else []

    def criteria(self) -> list[Piece]:
        text = self.handover.text
        heading = "## Still to do"
        lines = [bullet(self._cut(passage.item)) for passage in text.unmet]
        if text.unmet and text.met:
            heading += f" ({counted(text.met, 'other criterion is', 'other criteria are')} met)"
        elif text.met:
            lines.append("Every acceptance criterion is met.\n")
        if text.not_done:
            checks = "; ".join(one_line(passage.unnumbered) for passage in text.not_done)
            lines.append(bullet(self._cut(f"Definition of done: {checks}")))
        return [Piece(self.part, heading, line, (_CRITERIA, at)) for at, line in enumerate(lines)]

    def files(self) -> list[Piece]:
        handover = self.handover
        lines = file_lines("Not committed", handover.uncommitted) + file_lines("Committed", handover.committed)
        return [Piece(self.part, "## Files changed so far", line, (_FILES, at)) for at, line in enumerate(lines)]

    def remembered(self, one: Remembered, at: int) -> Piece:
        note = one.note
        label = "" if note.kind == kinds.of_section(one.section) else None  # the heading has said it
        text = note_bullet(note, label=label, most_chars=chars_within(note.text, self.longest))
        return Piece(self.part, _section(one.section or "Memory"), text, (_MEMORY, at), (note.ref,))

    def _cut(self, text: str) -> str:
        return shorten(text, chars_within(text, self.longest)) if byte_size(text) > self.longest else text


def _section(name: str) -> str:
    return f"## {for_host(shorten(name, _TITLE_CHARS))}"
