"""The notes about some files as markdown, within a byte budget. For most files there is nothing."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple

from backlog_memory.base.text import byte_size, counted, shorten
from backlog_memory.context import overlap
from backlog_memory.context.budget import fit
from backlog_memory.context.bullets import note_bullet
from backlog_memory.context.escape import as_code
from backlog_memory.history import lines
from backlog_memory.index import Index
from backlog_memory.index.documents import REUSED
from backlog_memory.notes.anchors import in_words
from backlog_memory.recall.about import Finder, Found, Target, in_order
from backlog_memory.recall.shown import Outlet, Shown

BUDGET_BYTES = 2_000
NOTE_CHARS = 600

_MAX_ASKED, _MAX_VOLUNTEERED = 4, 2  # inferred notes
_SHORT_RANGE = 80  # lines
_OVERLAPS = f"{overlap.HEADING}:\n"


class FileContext(NamedTuple):
    text: str = ""
    refs: Sequence[str] = ()  # of all that the text holds
    notes: Sequence[dict[str, Any]] = ()
    omitted: int = 0  # written notes for which there was no room
    overlaps: Sequence[str] = ()  # who else is changing the files


def notes_for(finder: Finder, targets: Sequence[Target]) -> list[Found]:
    """List all the written notes about some files or lines, and a few inferred ones, most needed first."""
    written = [one for target in targets for one in finder.written(target)]
    if finder.is_asked:
        guesses = [one for target in targets for one in finder.all_inferred(target) if not one.place.stale]
    else:
        read = {path: lines.lines_in(spans) for path, spans in targets}
        guesses = finder.on_point({path: numbers for path, numbers in read.items() if len(numbers) <= _SHORT_RANGE})
    return [*in_order(written), *guesses[: _MAX_ASKED if finder.is_asked else _MAX_VOLUNTEERED]]


def render(
    index: Index, paths: Sequence[str], found: Iterable[Found], given: Collection[str] = (), budget: int | None = None
) -> FileContext:
    """Render notes about some files, without the refs already given, and say who else is changing those files."""
    news = list({one.note: one for one in reversed(list(found)) if one.note.ref not in given}.values())[::-1]
    room, outlet = budget or BUDGET_BYTES, Outlet(index)
    elsewhere = overlap.about(index.project, paths, given=given, with_branches=not index.deadline.is_set)
    overlaps = list(
        fit(elsewhere, (room // 2 if news else room) - byte_size(_OVERLAPS), lambda line: byte_size(line.text))
    )
    footer = "".join([_OVERLAPS, *(line.text for line in overlaps)]) if overlaps else ""
    bullets: dict[str, list[str]] = {}  # by heading

    def cost(pair: tuple[Found, Shown]) -> int:
        heading = _heading(pair[1])
        return byte_size(note_bullet(pair[1]) + ("" if heading in bullets else heading))

    notes, room = [], room - byte_size(footer + left_out(len(news), max(map(outlet.text, paths), key=len, default="")))
    for one, shown in fit(((one, _shown(index, outlet, one)) for one in news), room, cost):
        bullets.setdefault(_heading(shown), []).append(note_bullet(shown))
        notes.append((one, shown.as_json() | {"reused": index.is_reused(one.note)}))
    told = [one for one, _ in notes]
    cut = [one for one in news if not one.note.inferred and one not in told]
    text = "".join(line for heading, own in bullets.items() for line in (heading, *own))
    text += left_out(len(cut), outlet.text(cut[0].path)) if cut else ""
    refs = [*(one.note.ref for one in told), *(line.ref for line in overlaps)]
    return FileContext(text + footer, refs, [row for _, row in notes], len(cut), [line.text for line in overlaps])


def left_out(count: int, path: str) -> str:
    command = as_code("why " + (path or "."))
    return f"No room for {counted(count, 'more written note')}: see backlog-memory's {command}.\n"


def _shown(index: Index, outlet: Outlet, found: Found) -> Shown:
    note, _, place = found
    remarks = in_words(place.lines), note.date, "possibly stale" * place.stale, REUSED * index.is_reused(note)
    return shortened(outlet.found(found, *remarks))


def shortened(shown: Shown) -> Shown:
    """Cut a long written note short. An inferred one is whole sentences, and never long."""
    is_long = len(shown.text) > NOTE_CHARS and not shown.inferred
    return shown._replace(text=shorten(shown.text, NOTE_CHARS)) if is_long else shown


def _heading(shown: Shown) -> str:
    return f"Notes about {as_code(shown.path or '.')}:\n"
