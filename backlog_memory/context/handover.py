"""One task as it is now, masked: all that someone needs in order to carry on with it."""

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from backlog_memory.backlog.task_body import Part, TaskPassage
from backlog_memory.backlog.tasks import Task
from backlog_memory.base.text import gist
from backlog_memory.context.select import Chosen, OwnNotes, Sources, TaskChanges
from backlog_memory.notes import from_task
from backlog_memory.notes.note import Note
from backlog_memory.recall.shown import Mask, Shown, masked
from backlog_memory.recall.state import HOLDING

_MAX_FILES = 40
_COMMITS_SECTION = "From its commits"
_SHORTEST_REPEAT = 40  # characters; a step such as "Run the tests" may well come twice
_BULLET_BYTES = 20  # beside a note's text, at the least


class TaskText(NamedTuple):
    """A task's body, without whatever only repeats its title or an earlier passage."""

    description: list[TaskPassage]
    unmet: list[TaskPassage]
    met: int
    not_done: list[TaskPassage]  # what is left of the Definition of Done
    plan: list[TaskPassage]
    notes: list[TaskPassage]  # every other section


class Remembered(NamedTuple):
    note: Shown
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
    sentences: dict[TaskPassage, list[Shown]]  # the task's own inferred notes, by the passage that holds them
    references: list[str]
    committed: FileList
    uncommitted: FileList
    memory: list[Remembered]  # in the file's order
    beyond_budget: int  # how many more notes it has, which no page of this size could hold


def hand_over(sources: Sources, chosen: Chosen, changes: TaskChanges, budget: int, given: Collection[str]) -> Handover:
    project, gate, task = sources.project, sources.gate, chosen.task
    memory = sources.own_notes(chosen)
    references = [*task.listed("references"), *task.listed("documentation")] if task else []
    path = project.display(task.path) if task else ""
    mask = sources.outlet.text
    passages, sentences = _passages(sources, task, sources.outlet.masker(task.body)) if task else ([], {})
    text = task_text(mask(chosen.title), passages)
    of_commits = sources.notes_of(changes.commits)
    own, trailers = memory.by_need(), sources.states.select(reversed(of_commits), HOLDING)
    likely = sorted(_within(budget, own), key=lambda note: note.passage), _within(budget, trailers)[::-1]
    remembered = [
        *_from_memory(sources, memory, likely[0]),
        *(Remembered(sources.outlet.note(note), _COMMITS_SECTION, note.date) for note in likely[1]),
    ]
    noted = {gist(one.note.text) for one in remembered}
    return Handover(
        chosen.task_id,
        mask(chosen.title),
        mask(path),
        gate.outgoing(task.status) if task and project.state_of(task) != "started" else "",
        list(_problems(sources, chosen, memory)),
        text._replace(notes=[passage for passage in text.notes if gist(passage.item) not in noted]),
        sentences,
        list(map(mask, references)),
        list_files(sources, [path for path in changes.committed if path not in changes.uncommitted]),
        list_files(sources, changes.uncommitted),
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


def list_files(sources: Sources, paths: list[str]) -> FileList:
    listed = sorted(paths[:_MAX_FILES])
    return FileList(list(map(sources.outlet.text, listed)), len(paths) - len(listed))


def _passages(sources: Sources, task: Task, mask: Mask) -> tuple[list[TaskPassage], dict[TaskPassage, list[Shown]]]:
    written = from_task.passages_of(task)
    passages = [passage._replace(section=mask(passage.section), text=mask(passage.text)) for passage in written]
    sentences: dict[TaskPassage, list[Shown]] = {}
    for note in from_task.read(sources.project, task, written):
        sentences.setdefault(passages[note.passage], []).append(masked(note, mask))
    return passages, sentences


def _within(budget: int, notes: list[Note]) -> list[Note]:
    """Keep the first notes, up to twice what a page could hold, so that not all of a huge memory is judged."""
    left = 2 * budget
    for count, note in enumerate(notes):
        if left < 0:
            return notes[:count]
        left -= min(len(note.text), budget // 3) + _BULLET_BYTES
    return notes


def _problems(sources: Sources, chosen: Chosen, memory: OwnNotes) -> Iterator[str]:
    if chosen.task and not chosen.task.readable:
        yield f"This task's file cannot be read: {sources.gate.outgoing(chosen.task.problem).rstrip('.')}."
    if memory.unreadable:
        yield f"This task's memory is not shown: {memory.unreadable}"
    if memory.in_conflict:
        yield "This memory is in conflict, and the disputed entries are not shown. `backlog-memory resolve` settles it."


def _from_memory(sources: Sources, memory: OwnNotes, notes: list[Note]) -> Iterator[Remembered]:
    mask = sources.outlet.masker(memory.text)
    for note in notes:
        remarks, entry = (remark.text for remark in sources.places.remarks(note)), memory.entries[note.passage]
        yield Remembered(masked(note, mask, remarks), mask(entry.section), entry.time)


def _each_once(remembered: list[Remembered], text: TaskText) -> list[Remembered]:
    first: dict[tuple[str, str], Remembered] = {}
    for one in remembered:
        first.setdefault((one.note.kind, gist(one.note.text)), one)
    described = {gist(passage.item) for passage in text.description}
    return [one for (_, said), one in first.items() if said not in described]
