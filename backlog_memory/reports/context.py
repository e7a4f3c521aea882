"""The context as markdown, within a byte budget."""

from collections.abc import Collection
from typing import NamedTuple

from backlog_memory.base.console import runnable
from backlog_memory.base.errors import UsageError
from backlog_memory.base.text import byte_size, counted, shorten, some_of
from backlog_memory.history.index import Index
from backlog_memory.reports import Request, for_file
from backlog_memory.reports.briefing import Briefing, Labelled, RelatedTask, brief, brief_in_short
from backlog_memory.reports.handover import chars_within, file_lines, heading_of, interleaved, pieces_of
from backlog_memory.reports.markdown import Piece, PieceSet, Rendered, as_code, bullet, indented, note_bullet
from backlog_memory.reports.selection import ReportInputs

_MAX_NAMED = 3
_MAX_ALSO_STARTED = 8

DEFAULT_BYTES, SHORT_BYTES = 9_500, 3_000
SMALLEST_BYTES = 200
_UNASSIGNED = "# Changes in the work tree"
_ELSEWHERE = f"# {for_file.OVERLAP_HEADING}"
_STANDING = "# Rules and requirements"
_RELEVANT = "# Notes that bear on this work"
_RELATED = "# Related tasks"
_TOO_MANY_CUTS = "\nLeft out for space: the rest. Give a larger budget.\n"
_NOTE_BYTES = 600
_SHORTEST_RULE_BYTES = 80
_SHORTEST_CUT_BYTES = 300
_COUNTS_MAY_GROW_BYTES = 40


class Cuts(NamedTuple):
    """What the budget had no room for."""

    entries: dict[str, int]  # of memories, by task
    task_files: list[str]
    tasks: int
    standing: int
    others: int

    def line(self) -> str:
        of_memories = [f"{counted(count, 'entry', 'entries')} of {task_id}" for task_id, count in self.entries.items()]
        cuts = [
            *_named(of_memories, "memories"),
            *_named([f"part of {as_code(path)}" for path in self.task_files], "task files"),
            *_some(self.tasks, "started task"),
            *_some(self.standing, "rule or requirement", "rules or requirements"),
            *_some(self.others, "other note"),
        ]
        if not cuts:
            return ""
        command = f"view {next(iter(self.entries))}" if self.entries else "context --budget 50000"
        remedy = runnable(f"`backlog-memory {command}` shows more.")
        return f"\nLeft out for space: {', '.join(cuts)}. {remedy}\n"


def closing_lines(briefing: Briefing, *, is_complete: bool, invalid_files: int = 0) -> str:
    """Name the tasks that were not handed over, and count all that was not relevant or could not be read."""
    rest = [
        *_some(briefing.other_knowledge, "knowledge entry", "knowledge entries"),
        *_some(briefing.other_tasks, "finished task"),
    ]
    lines = []
    if briefing.also_started:
        others = some_of(briefing.also_started, _MAX_ALSO_STARTED)
        lines.append(f"Also started: {others}. `backlog-memory context ID` hands one over.")
    elif not briefing.handovers and (briefing.standing or rest):
        lines.append("No task is started. `backlog-memory context ID` hands one over.")
    if not is_complete:
        lines.append("The history is still being read, so earlier commits and related notes are missing for now.")
    elif rest:
        lines.append(f"Not shown: {' and '.join(rest)}. `backlog-memory search WORDS --all` searches them.")
    if invalid_files:
        lines.append(f"Could not be read: {counted(invalid_files, 'file')} of notes. `backlog-memory notes` says why.")
    return runnable("\n" + "\n".join(lines) + "\n") if lines else ""


def _some(count: int, noun: str, plural: str = "") -> list[str]:
    return [counted(count, noun, plural)] if count else []


def _named(cuts: list[str], plural: str) -> list[str]:
    return cuts if len(cuts) <= _MAX_NAMED else [f"parts of {len(cuts)} {plural}"]


def render(index: Index, request: Request, given: Collection[str] | None = None) -> Rendered:
    """Render a session's context. If it was `given` its start already, it gets neither the rules nor those refs."""
    budget = request.budget or DEFAULT_BYTES
    if budget < SMALLEST_BYTES:
        raise UsageError(f"A budget of {budget} bytes cannot hold a context. Give at least {SMALLEST_BYTES}.")
    briefing = brief(ReportInputs(index), request, budget, given)
    overlaps = for_file.overlaps_about(
        index.project,
        briefing.files,
        given=given or (),
        with_branches=request.with_uncommitted and not index.deadline.is_set,
    )
    # Whoever asks is warned on stderr, which no agent sees of a hook.
    invalid = index.documents.problems(invalid=True) if index.deadline.is_set and given is None else []
    closing = closing_lines(briefing, is_complete=not index.deadline.was_missed, invalid_files=len(invalid))
    if byte_size(closing) > budget // 4 and (briefing.handovers or briefing.standing):
        closing = ""
    pieces = _fitted(_Layout(briefing, overlaps, budget), budget - byte_size(closing))
    page = Rendered([*pieces, *_footer(closing)])
    return page if byte_size(page.text) <= budget else page._replace(pieces=_footer(_TOO_MANY_CUTS))


def short(index: Index, request: Request) -> Rendered:
    """Render only the tasks' titles, their decisions, rejections and constraints, and the strict rules."""
    briefing = brief_in_short(ReportInputs(index), request, SHORT_BYTES)
    is_empty = not (briefing.standing or any(handover.memory for handover in briefing.handovers))
    return Rendered([] if is_empty else _fitted(_Layout(briefing, [], SHORT_BYTES), SHORT_BYTES))


def _fitted(layout: "_Layout", room: int) -> list[Piece]:
    """Fill the room. If that cuts anything, fill it again with space left for the line that says so."""
    pieces, cuts = layout.fill(room)
    if cuts:
        reserve = byte_size(cuts) + _COUNTS_MAY_GROW_BYTES
        pieces, cuts = layout.fill(room - (reserve if reserve <= room // 2 else byte_size(_TOO_MANY_CUTS)))
        if byte_size(Rendered(pieces).text + cuts) > room:
            cuts = _TOO_MANY_CUTS
    return [*pieces, *_footer(cuts)]


def _footer(text: str) -> list[Piece]:
    return [Piece("", text=text)] if text else []


class _Layout:
    def __init__(self, briefing: Briefing, overlaps: list[for_file.OverlapLine], budget: int) -> None:
        self.handovers, self.beyond_budget = briefing.handovers, briefing.beyond_budget
        longest = max(budget // 3, _SHORTEST_CUT_BYTES)
        self.tasks = [pieces_of(handover, longest) for handover in briefing.handovers]
        lines = enumerate(file_lines("Not committed", briefing.unassigned))
        self.unassigned = [Piece(_UNASSIGNED, "", line, (at,)) for at, line in lines]
        self.elsewhere = [Piece(_ELSEWHERE, "", line.text, (at,), (line.ref,)) for at, line in enumerate(overlaps)]
        self.standing = _standing_pieces(briefing.standing, budget // 2 if self.tasks else budget)
        self.relevant = _note_pieces(_RELEVANT, briefing.relevant, _NOTE_BYTES)
        self.related = [_related_piece(task, at) for at, task in enumerate(briefing.related)]

    def fill(self, room: int) -> tuple[list[Piece], str]:
        """Return a page and a line on what it lacks.

        Each kind of piece gets a share, and then a turn at what is left.
        """
        each = interleaved(self.tasks)
        shares = [
            (each.heading[:1], 1),
            (self.standing, 2 / 3),
            (each.heading, 1 / 4),
            (each.criteria, 1 / 6),
            (each.reasons, 1 / 4),
            (each.description, 1 / 5),
            (each.files + self.unassigned, 1 / 10),
            (self.elsewhere, 1 / 8),
            (each.task_notes, 1 / 8),
            (each.other_memory, 1 / 8),
            (self.relevant, 1 / 6),
            (each.plan, 1 / 12),
            (self.related, 1 / 10),
        ]
        page = PieceSet(room)
        for pieces, share in shares:
            page.add(pieces, int(room * share))
        for pieces, _ in shares:
            page.add(pieces, room)
        others = [_UNASSIGNED, _ELSEWHERE, _STANDING, _RELEVANT, _RELATED]
        return page.in_order([*map(heading_of, self.handovers), *others]), self._cuts(page).line()

    def _cuts(self, page: PieceSet) -> Cuts:
        pairs = list(zip(self.handovers, self.tasks, strict=True))
        entries = {one.task_id: page.count_missing(task.of_memory) + one.beyond_budget for one, task in pairs}
        return Cuts(
            {task_id: count for task_id, count in entries.items() if count},
            [handover.path for handover, task in pairs if page.count_missing(task.of_task_file)],
            tasks=page.count_missing(task.heading[0] for task in self.tasks),
            standing=page.count_missing(self.standing),
            others=page.count_missing([*self.elsewhere, *self.relevant, *self.related]) + self.beyond_budget,
        )


def _note_pieces(part: str, notes: list[Labelled], longest: int) -> list[Piece]:
    return [
        Piece(part, "", note_bullet(note, label=label, most_chars=chars_within(note.text, longest)), (at,), (note.ref,))
        for at, (note, label) in enumerate(notes)
    ]


def _standing_pieces(standing: list[Labelled], room: int) -> list[Piece]:
    """Render the rules. Every rule is shown, so where they are too long for the room the longest are cut short."""
    longest = room
    while True:
        pieces = _note_pieces(_STANDING, standing, longest)
        if sum(byte_size(piece.text) for piece in pieces) <= room or longest <= _SHORTEST_RULE_BYTES:
            return pieces
        longest = max(longest * 2 // 3, _SHORTEST_RULE_BYTES)


def _related_piece(task: RelatedTask, at: int) -> Piece:
    notes = "".join(piece.text for piece in _note_pieces("", list(map(Labelled, task.notes)), _NOTE_BYTES))
    text = bullet(f"{task.task_id}: {shorten(task.title, 120)} ({task.remark})") + indented(notes)
    return Piece(_RELATED, "", text, (at,), tuple(note.ref for note in task.notes))
