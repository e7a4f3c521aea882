"""The context as markdown, within a byte budget."""

from backlog_memory.base.errors import UsageError
from backlog_memory.base.text import byte_size, shorten
from backlog_memory.context import overlap
from backlog_memory.context.briefing import Briefing, Labelled, RelatedTask
from backlog_memory.context.bullets import bullet, note_bullet
from backlog_memory.context.footer import Cuts, closing_lines
from backlog_memory.context.page import Page, Piece
from backlog_memory.context.task_pieces import chars_within, file_lines, heading_of, interleaved, pieces_of

DEFAULT_BYTES = 9_500
SMALLEST_BYTES = 200

_UNASSIGNED = "# Changes in the work tree"
_ELSEWHERE = f"# {overlap.HEADING}"
_STANDING = "# Rules and requirements"
_BEARING = "# Notes that bear on this work"
_RELATED = "# Related tasks"

_TOO_MANY_CUTS = "\nLeft out for space: the rest. Give a larger budget.\n"

_NOTE_BYTES = 600
_SHORTEST_RULE_BYTES = 80
_SHORTEST_CUT_BYTES = 300
_COUNTS_MAY_GROW_BYTES = 40


def render(briefing: Briefing, overlaps: list[str], budget: int = DEFAULT_BYTES) -> str:
    if budget < SMALLEST_BYTES:
        raise UsageError(f"A budget of {budget} bytes cannot hold a context. Give at least {SMALLEST_BYTES}.")
    layout = _Layout(briefing, overlaps, budget)
    closing = closing_lines(briefing)
    if byte_size(closing) > budget // 4 and (briefing.handovers or briefing.standing):
        closing = ""
    room = budget - byte_size(closing)
    text, cuts = layout.fill(room)
    if cuts:
        reserve = byte_size(cuts) + _COUNTS_MAY_GROW_BYTES
        text, cuts = layout.fill(room - (reserve if reserve <= room // 2 else byte_size(_TOO_MANY_CUTS)))
        if byte_size(text + cuts) > room:
            cuts = _TOO_MANY_CUTS
    whole = (text + cuts + closing).lstrip("\n")
    return whole if byte_size(whole) <= budget else _TOO_MANY_CUTS.lstrip()


class _Layout:
    def __init__(self, briefing: Briefing, overlaps: list[str], budget: int) -> None:
        self.handovers = briefing.handovers
        longest = max(budget // 3, _SHORTEST_CUT_BYTES)
        self.tasks = [pieces_of(handover, longest) for handover in briefing.handovers]
        self.unassigned = _pieces(_UNASSIGNED, file_lines("Not committed", briefing.unassigned))
        self.elsewhere = _pieces(_ELSEWHERE, overlaps)
        self.standing = _pieces(_STANDING, _standing_lines(briefing.standing, budget // 2 if self.tasks else budget))
        self.bearing = _pieces(_BEARING, [_line(one, _NOTE_BYTES) for one in briefing.bearing])
        self.related = _pieces(_RELATED, list(map(_related_lines, briefing.related)))

    def fill(self, room: int) -> tuple[str, str]:
        """The page, and a line on what it lacks. Each kind of piece gets a share, and then a turn at what is left."""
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
            (self.bearing, 1 / 6),
            (each.plan, 1 / 12),
            (self.related, 1 / 10),
        ]
        page = Page(room)
        for pieces, share in shares:
            page.add(pieces, int(room * share))
        for pieces, _ in shares:
            page.add(pieces, room)
        others = [_UNASSIGNED, _ELSEWHERE, _STANDING, _BEARING, _RELATED]
        return page.render([*map(heading_of, self.handovers), *others]), self._cuts(page).line()

    def _cuts(self, page: Page) -> Cuts:
        pairs = list(zip(self.handovers, self.tasks, strict=True))
        entries = {handover.task_id: page.lacks(task.of_memory) for handover, task in pairs}
        return Cuts(
            {task_id: count for task_id, count in entries.items() if count},
            [handover.path for handover, task in pairs if page.lacks(task.of_task_file)],
            tasks=page.lacks(task.heading[0] for task in self.tasks),
            standing=page.lacks(self.standing),
            others=page.lacks([*self.elsewhere, *self.bearing, *self.related]),
        )


def _pieces(part: str, lines: list[str]) -> list[Piece]:
    return [Piece(part, "", line, (at,)) for at, line in enumerate(lines)]


def _line(labelled: Labelled, longest: int) -> str:
    return note_bullet(labelled.note, label=labelled.label, most_chars=chars_within(labelled.note.text, longest))


def _standing_lines(standing: list[Labelled], room: int) -> list[str]:
    """Every rule goes out, so where they are too long for the room the longest are cut short."""
    longest = room
    while True:
        lines = [_line(one, longest) for one in standing]
        if sum(map(byte_size, lines)) <= room or longest <= _SHORTEST_RULE_BYTES:
            return lines
        longest = max(longest * 2 // 3, _SHORTEST_RULE_BYTES)


def _related_lines(task: RelatedTask) -> str:
    notes = "".join(_line(Labelled(note), _NOTE_BYTES) for note in task.notes)
    indented = "".join(f"  {line}".rstrip() + "\n" for line in notes.splitlines())
    return bullet(f"{task.task_id}: {shorten(task.title, 120)} ({task.remark})") + indented
