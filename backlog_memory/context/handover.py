"""One task as it is now, masked: all that someone needs in order to carry on with it."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from backlog_memory.backlog.tasks import Task, parse_task
from backlog_memory.base import frontmatter
from backlog_memory.base.errors import MissingObjectError
from backlog_memory.context import task_text
from backlog_memory.context.select import Chosen, Recollection, Sources
from backlog_memory.context.task_text import TaskText, gist
from backlog_memory.context.work import TaskChanges
from backlog_memory.memory import conflicts
from backlog_memory.memory.entries import Entry
from backlog_memory.notes.masking import Masked, masked
from backlog_memory.notes.note import Note
from backlog_memory.recall import links
from backlog_memory.recall.wording import words_of

MAX_FILES = 40

_DESCRIPTION_SECTION = "context"
_COMMITS_SECTION = "From its commits"
_MAX_VERSIONS = 30
_REWORDED = 0.7  # the share of a copy's words that a description still has after an edit


class Remembered(NamedTuple):
    note: Masked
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
    references: list[str]
    committed: FileList
    uncommitted: FileList
    memory: list[Remembered]  # in the file's order


def hand_over(sources: Sources, chosen: Chosen, work: TaskChanges, given: Collection[str] = ()) -> Handover:
    project, gate, task = sources.project, sources.gate, chosen.task
    memory = sources.recollect(chosen)
    body = conflicts.without_markers(task.body) if task else ""
    references = _references(task) if task else []
    committed = [path for path in work.committed if path not in work.uncommitted]
    path = project.display(task.path) if task else ""
    mask = gate.masker("\n\n".join([chosen.title, body, path, *references]))
    is_started = task is None or project.workflow.state(task.status, task.folder) == "started"
    text = task_text.read(mask(chosen.title), mask(body))
    remembered = _each_once([*_from_memory(sources, task, memory), *_from_commits(sources, work)], text)
    noted = {gist(one.note.text) for one in remembered}
    text = text._replace(notes=[passage for passage in text.notes if gist(passage.item) not in noted])
    return Handover(
        chosen.task_id,
        mask(chosen.title),
        mask(path),
        "" if is_started or not task else gate.outgoing(task.status),
        list(_problems(sources, chosen, memory)),
        text,
        list(map(mask, references)),
        list_files(sources, committed),
        list_files(sources, work.uncommitted),
        [one for one in remembered if one.note.ref not in given],
    )


def list_files(sources: Sources, paths: list[str]) -> FileList:
    listed = sorted(paths[:MAX_FILES])
    mask = sources.gate.masker("\n\n".join(listed)) if listed else str
    return FileList(list(map(mask, listed)), len(paths) - len(listed))


def _references(task: Task) -> list[str]:
    return [item for key in ("references", "documentation") for item in frontmatter.list_of(task.fields, key)]


def _problems(sources: Sources, chosen: Chosen, memory: Recollection) -> Iterator[str]:
    if chosen.task and not chosen.task.readable:
        yield f"This task's file cannot be read: {sources.gate.outgoing(chosen.task.problem).rstrip('.')}."
    if memory.unreadable:
        yield f"This task's memory is not shown: {memory.unreadable}"
    if memory.in_conflict:
        yield "This memory is in conflict, and the disputed entries are not shown. `backlog-memory resolve` settles it."


def _from_memory(sources: Sources, task: Task | None, memory: Recollection) -> Iterator[Remembered]:
    notes = list(_without_description(sources, task, memory)) if task else memory.entries
    mask = sources.gate.masker(memory.text) if notes else str
    for note, entry in notes:
        remarks = (remark.text for remark in sources.staleness.remarks(note))
        yield Remembered(masked(note, mask, remarks), mask(entry.section), entry.time)


def _from_commits(sources: Sources, work: TaskChanges) -> Iterator[Remembered]:
    shelf = sources.shelf
    commits = reversed(shelf.of_commits([commit.seq for commit in work.commits]))
    notes = [note for commit in commits for note in shelf.notes(commit)]
    ended = links.superseded(sources.db, notes)
    standing = (note for note in notes if note.ref not in ended)
    return (Remembered(sources.masked(note), _COMMITS_SECTION, note.date) for note in standing)


def _each_once(remembered: list[Remembered], text: TaskText) -> list[Remembered]:
    first: dict[tuple[str, str], Remembered] = {}
    for one in remembered:
        first.setdefault((one.note.kind, gist(one.note.text)), one)
    described = {gist(passage.item) for passage in text.description}
    return [one for (_, said), one in first.items() if said not in described]


def _without_description(sources: Sources, task: Task, memory: Recollection) -> Iterator[tuple[Note, Entry]]:
    """A new memory gets a copy of the description, as one line. What someone has written under that line stays."""
    for position, (note, entry) in enumerate(memory.entries):
        line, _, below = entry.text.partition("\n")
        is_in_its_place = position == 0 and entry.section.lower() == _DESCRIPTION_SECTION and entry.raw.startswith(line)
        copy = entry._replace(text=line)
        if entry.time or not (_is_copy(sources, copy, task) or (is_in_its_place and _is_old_copy(sources, copy, task))):
            yield note, entry
        elif below.strip():
            yield note._replace(text=below.strip()), entry


def _is_copy(sources: Sources, entry: Entry, task: Task) -> bool:
    return not sources.boilerplate.notes([entry], task)


def _is_old_copy(sources: Sources, entry: Entry, task: Task) -> bool:
    """Of a description that has since been edited or rewritten."""
    if entry.text.startswith(" ".join(task.description.split()) or "\n"):
        return False  # someone has added to it
    words = set(words_of(entry.text))
    if words and len(words.intersection(words_of(task.description))) >= _REWORDED * len(words):
        return True
    return any(_is_copy(sources, entry, version) for version in _versions(sources, task))


def _versions(sources: Sources, task: Task) -> Iterator[Task]:
    repo = sources.project.repo
    for touch in sources.trails.of(sources.project.display(task.path))[:_MAX_VERSIONS]:
        try:
            version = parse_task(task.path, repo.text(touch.blob)) if repo and touch.blob else None
        except MissingObjectError:  # in a partial clone, where the old copy is then shown
            return
        if version:
            yield version
