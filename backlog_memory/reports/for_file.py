"""The notes about some files as markdown, within a byte budget. For most files there is nothing."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from backlog_memory.backlog.project import Project
from backlog_memory.base import unique
from backlog_memory.base.text import byte_size, counted, short_hash, shorten, some_of
from backlog_memory.gate.policy import Gate
from backlog_memory.git.refs import other_worktrees
from backlog_memory.history import lines
from backlog_memory.history.document_store import REUSED
from backlog_memory.history.files import read_file
from backlog_memory.history.index import Index
from backlog_memory.notes import kinds
from backlog_memory.notes.anchors import in_words
from backlog_memory.notes.note import Note
from backlog_memory.recall.about import NoteFinder, NoteInFile, Target, in_order
from backlog_memory.recall.branch_work import OtherBranch, TaskElsewhere, repo_refs, without_copies
from backlog_memory.recall.shown import MaskedNote, Masker
from backlog_memory.reports.markdown import as_code, bullet, fit, indented, note_bullet

OVERLAP_HEADING = "Unmerged work elsewhere on the same files"

_COMMAND = "backlog-memory's `elsewhere PATH`"
_TASKS = 3
_NOTES = 3
_FILES = 4
_TITLE_CHARS = 80
_NOTE_CHARS = 300

BUDGET_BYTES = 2_000
NOTE_CHARS = 600

_MAX_ASKED, _MAX_VOLUNTEERED = 4, 2  # inferred notes
_SHORT_RANGE = 80  # lines
_OVERLAPS = f"{OVERLAP_HEADING}:\n"


class OverlapLine(NamedTuple):
    ref: str
    text: str  # a masked and escaped bullet, which ends in its ref


def overlaps_about(
    project: Project, paths: Collection[str], *, given: Collection[str] = (), with_branches: bool = True
) -> list[OverlapLine]:
    """Give a line for each task that is changing one of these paths, and under it a few of its notes about them."""

    def may_overlap(other: OtherBranch) -> bool:
        if not other.worktree:
            return with_branches
        return any(read_file(other.worktree.root / path) != read_file(project.top / path) for path in paths)

    repo = project.repo
    if not (repo and paths and (with_branches or other_worktrees(repo))):
        return []
    refs = repo_refs(repo)
    if not (others := list(filter(may_overlap, refs.others))):
        return []
    from backlog_memory.recall.elsewhere import survey  # with the readers of tasks, which the file hook seldom needs

    found = survey(project, refs._replace(others=others), set(paths))
    return [OverlapLine(*line) for line in _lines(project, found, set(paths), given)]


def _lines(
    project: Project, found: list[TaskElsewhere], paths: set[str], given: Collection[str]
) -> Iterator[tuple[str, str]]:
    """Yield each line with its ref. Worktrees come first: someone is at work there now."""
    overlapping = without_copies([one for one in found if not paths.isdisjoint(one.work.paths)])
    told = set(given)
    for one in overlapping[:_TASKS]:
        shared = [path for path in one.work.paths if path in paths]
        ref = _ref(one.work.key, one.branch.name, *shared)
        notes = [note for note in one.notes_about(shared)[:_NOTES] if note.ref not in told]
        if notes or ref not in told:
            yield ref, bullet(Gate(project).outgoing(_who(one, shared)), ref)
        for note in notes:
            told.add(note.ref)
            yield note.ref, indented(note_bullet(note, most_chars=_NOTE_CHARS))
    if rest := overlapping[_TASKS:]:
        ref = _ref(*(one.branch.name for one in rest))
        if ref not in told:
            yield ref, bullet(f"{_COMMAND} lists {counted(len(rest), 'more task')}.", ref)


def _ref(*parts: str) -> str:
    """Make a ref for a line that is no note, so that it too is said only once in a session."""
    return f"elsewhere#{short_hash(' '.join(parts))}"


def _who(found: TaskElsewhere, shared: list[str]) -> str:
    branch, work = found
    task = f"{work.task_id} ({shorten(work.title, _TITLE_CHARS)})" if work.title else work.task_id
    files = some_of(list(map(as_code, shared)), _FILES)
    where = f"on the branch {as_code(branch.name)}" if branch.name else "on a detached HEAD"
    if branch.worktree:
        where = f"in another worktree, {where}"
    told = found.notes_about(shared)[:_NOTES]
    has_more = any(kinds.is_reason(note.kind) and note not in told for note, _ in work.notes)
    sentence = f"{task} has unmerged changes to {files} {where}."
    return f"{sentence} {_COMMAND} has more of its notes." if has_more else sentence


class FileContext(NamedTuple):
    text: str = ""
    refs: Sequence[str] = ()  # of all that the text holds
    notes: Sequence[dict[str, Any]] = ()
    omitted: int = 0  # written notes for which there was no room
    overlaps: Sequence[str] = ()  # who else is changing the files


def notes_for(finder: NoteFinder, targets: Sequence[Target], budget: int | None = None) -> list[NoteInFile]:
    """List all the written notes about some files or lines, and a few inferred ones, most needed first."""
    written = [one for target in targets for one in finder.written(target)]
    if finder.is_asked and sum(map(_least_bytes, {one.note for one in written})) > (budget or BUDGET_BYTES):
        guesses = []  # there would be no room for one
    elif finder.is_asked:
        guesses = [one for target in targets for one in finder.all_inferred(target) if not one.place.stale]
    else:
        read = {path: lines.lines_in(spans) for path, spans in targets}
        guesses = finder.on_point({path: numbers for path, numbers in read.items() if len(numbers) <= _SHORT_RANGE})
    return [*in_order(written), *guesses[: _MAX_ASKED if finder.is_asked else _MAX_VOLUNTEERED]]


def _least_bytes(note: Note) -> int:
    return len(f"- {kinds.KINDS[note.kind].label}{note.text[: NOTE_CHARS // 2]} ({note.date}) [{note.ref}]\n")


def render(
    index: Index,
    paths: Sequence[str],
    found: Iterable[NoteInFile],
    given: Collection[str] = (),
    budget: int | None = None,
) -> FileContext:
    """Render notes about some files, without the refs already given, and say who else is changing those files."""
    news = unique((one for one in found if one.note.ref not in given), lambda one: one.note)
    room, masker = budget or BUDGET_BYTES, Masker(index)
    elsewhere = overlaps_about(index.project, paths, given=given, with_branches=not index.deadline.is_set)
    overlaps = list(
        fit(elsewhere, (room // 2 if news else room) - byte_size(_OVERLAPS), lambda line: byte_size(line.text))
    )
    footer = "".join([_OVERLAPS, *(line.text for line in overlaps)]) if overlaps else ""
    only_overlaps = FileContext(footer, [line.ref for line in overlaps], overlaps=[line.text for line in overlaps])
    if not news:
        return only_overlaps
    bullets: dict[str, list[str]] = {}  # by heading

    def cost(pair: tuple[NoteInFile, MaskedNote]) -> int:
        heading = _heading(pair[1])
        return byte_size(note_bullet(pair[1]) + ("" if heading in bullets else heading))

    notes, room = [], room - byte_size(footer + left_out(len(news), max(map(masker.text, paths), key=len, default="")))
    for one, shown in fit(((one, _shown(index, masker, one)) for one in news), room, cost):
        bullets.setdefault(_heading(shown), []).append(note_bullet(shown))
        notes.append((one, shown.as_json() | {"reused": index.is_reused(one.note)}))
    told = [one for one, _ in notes]
    cut = [one for one in news if not one.note.inferred and one not in told]
    text = "".join(line for heading, own in bullets.items() for line in (heading, *own))
    text += left_out(len(cut), masker.text(cut[0].path)) if cut else ""
    refs = [*(one.note.ref for one in told), *only_overlaps.refs]
    return FileContext(text + footer, refs, [row for _, row in notes], len(cut), only_overlaps.overlaps)


def left_out(count: int, path: str) -> str:
    command = as_code("why " + (path or "."))
    return f"No room for {counted(count, 'more written note')}: see backlog-memory's {command}.\n"


def _shown(index: Index, masker: Masker, found: NoteInFile) -> MaskedNote:
    note, _, place = found
    remarks = in_words(place.lines), note.date, "possibly stale" * place.stale, REUSED * index.is_reused(note)
    return shortened(masker.found(found, *remarks))


def shortened(shown: MaskedNote) -> MaskedNote:
    """Cut a long written note short. An inferred one is whole sentences, and never long."""
    is_long = len(shown.text) > NOTE_CHARS and not shown.inferred
    return shown._replace(text=shorten(shown.text, NOTE_CHARS)) if is_long else shown


def _heading(shown: MaskedNote) -> str:
    return f"Notes about {as_code(shown.path or '.')}:\n"
