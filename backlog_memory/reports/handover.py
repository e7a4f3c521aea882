"""One task as it is now, masked: all that someone needs in order to carry on with it."""

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from backlog_memory.backlog import ids
from backlog_memory.backlog.task_body import Part, TaskPassage
from backlog_memory.backlog.tasks import Task
from backlog_memory.base import grouped, unique
from backlog_memory.base.console import runnable
from backlog_memory.base.text import byte_size, counted, gist, one_line, shorten
from backlog_memory.notes import from_task, kinds
from backlog_memory.notes.note import Note
from backlog_memory.recall.shown import Mask, MaskedNote, masked
from backlog_memory.recall.state import HOLDING
from backlog_memory.reports.markdown import Piece, as_code, bullet, for_host, in_turns, note_bullet
from backlog_memory.reports.selection import Chosen, OwnNotes, ReportInputs, TaskChanges

_MAX_FILES = 40
_COMMITS_SECTION = "From its commits"
_SHORTEST_REPEAT = 40  # characters; a step such as "Run the tests" may well come twice
_BULLET_BYTES = 20  # beside a note's text, at the least

_TITLE_CHARS = 160
_PATHS_A_LINE = 10

# In the order of reading.
_OPENING, _DESCRIPTION, _CRITERIA, _PLAN, _NOTES, _FILES, _MEMORY = range(7)


class TaskText(NamedTuple):
    """A task's body, without whatever only repeats its title or an earlier passage."""

    description: list[TaskPassage]
    unmet: list[TaskPassage]
    met: int
    not_done: list[TaskPassage]  # what is left of the Definition of Done
    plan: list[TaskPassage]
    notes: list[TaskPassage]  # every other section


class Remembered(NamedTuple):
    note: MaskedNote
    section: str
    time: str


class FileList(NamedTuple):
    paths: list[str]
    more: int


class Handover(NamedTuple):
    task_id: str
    title: str
    path: str  # of the task's file, if it has one
    status: str  # unless it is started
    problems: list[str]
    text: TaskText
    sentences: dict[TaskPassage, list[MaskedNote]]  # the task's own inferred notes, by the passage that holds them
    references: list[str]
    committed: FileList
    uncommitted: FileList
    memory: list[Remembered]  # in the file's order
    beyond_budget: int  # how many more notes it has, which no page of this size could hold


def hand_over(
    inputs: ReportInputs, chosen: Chosen, changes: TaskChanges, budget: int, given: Collection[str]
) -> Handover:
    project, gate, task = inputs.project, inputs.gate, chosen.task
    memory = inputs.own_notes(chosen)
    references = [*task.listed("references"), *task.listed("documentation")] if task else []
    path = project.display(task.path) if task else ""
    mask = inputs.masker.text
    passages, sentences = _passages(inputs, task, inputs.masker.within(task.body)) if task else ([], {})
    text = task_text(mask(chosen.title), passages)
    of_commits = inputs.notes_of(changes.commits)
    own, trailers = memory.by_need(), inputs.states.select(reversed(of_commits), HOLDING)
    likely = sorted(_within(budget, own), key=lambda note: note.passage), _within(budget, trailers)[::-1]
    remembered = [
        *_from_memory(inputs, memory, likely[0]),
        *(Remembered(inputs.masker.note(note), _COMMITS_SECTION, note.date) for note in likely[1]),
    ]
    noted = {gist(one.note.text) for one in remembered}
    return Handover(
        chosen.task_id,
        mask(chosen.title),
        mask(path),
        gate.outgoing(task.status) if task and project.state_of(task) != "started" else "",
        list(_problems(inputs, chosen, memory)),
        text._replace(notes=[passage for passage in text.notes if gist(passage.item) not in noted]),
        sentences,
        list(map(mask, references)),
        list_files(inputs, [path for path in changes.committed if path not in changes.uncommitted]),
        list_files(inputs, changes.uncommitted),
        [one for one in _each_once(remembered, text) if one.note.ref not in given],
        len(own) + len(trailers) - len(remembered),
    )


def task_text(title: str, passages: Iterable[TaskPassage]) -> TaskText:
    parts: dict[Part, list[TaskPassage]] = {"description": [], "criteria": [], "done": [], "plan": [], "notes": []}
    said = {gist(title)}
    for passage in passages:
        if passage.part == "criteria" or gist(passage.item) not in said:
            parts.get(passage.part, parts["notes"]).append(passage)
        if len(passage.item) >= _SHORTEST_REPEAT:
            said.add(gist(passage.item))
    criteria = [passage for passage in parts["criteria"] if passage.checkboxes] or parts["criteria"]
    return TaskText(
        parts["description"],
        [passage for passage in criteria if not passage.is_ticked],
        sum(passage.is_ticked for passage in criteria),
        [passage for passage in parts["done"] if not passage.is_ticked],
        parts["plan"],
        parts["notes"],
    )


def list_files(inputs: ReportInputs, paths: list[str]) -> FileList:
    listed = sorted(paths[:_MAX_FILES])
    return FileList(list(map(inputs.masker.text, listed)), len(paths) - len(listed))


def _passages(
    inputs: ReportInputs, task: Task, mask: Mask
) -> tuple[list[TaskPassage], dict[TaskPassage, list[MaskedNote]]]:
    written = from_task.passages_of(task)
    passages = [passage._replace(section=mask(passage.section), text=mask(passage.text)) for passage in written]
    notes = from_task.read(inputs.project, task, written)
    return passages, grouped((passages[note.passage], masked(note, mask)) for note in notes)


def _within(budget: int, notes: list[Note]) -> list[Note]:
    """Keep the first notes, up to twice what a page holds, so that a huge memory is not judged whole."""
    left = 2 * budget
    for count, note in enumerate(notes):
        if left < 0:
            return notes[:count]
        left -= min(len(note.text), budget // 3) + _BULLET_BYTES
    return notes


def _problems(inputs: ReportInputs, chosen: Chosen, memory: OwnNotes) -> Iterator[str]:
    if chosen.task and not chosen.task.readable:
        yield f"This task's file cannot be read: {inputs.gate.outgoing(chosen.task.problem).rstrip('.')}."
    if memory.unreadable:
        yield f"This task's memory is not shown: {memory.unreadable}"
    if memory.in_conflict:
        yield "This memory is in conflict, and the disputed entries are not shown. `backlog-memory resolve` settles it."


def _from_memory(inputs: ReportInputs, memory: OwnNotes, notes: list[Note]) -> Iterator[Remembered]:
    mask = inputs.masker.within(memory.text)
    for note in notes:
        remarks, entry = (remark.text for remark in inputs.places.remarks(note)), memory.entries[note.passage]
        yield Remembered(masked(note, mask, remarks), mask(entry.section), entry.time)


def _each_once(remembered: list[Remembered], text: TaskText) -> list[Remembered]:
    described = {gist(passage.item) for passage in text.description}
    news = (one for one in remembered if gist(one.note.text) not in described)
    return unique(news, lambda one: (one.note.kind, gist(one.note.text)))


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
