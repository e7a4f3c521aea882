"""The other tasks that pass the floor, each with the few of its notes that bear on this one."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from backlog_memory.backlog import ids
from backlog_memory.backlog.tasks import Task
from backlog_memory.base import frontmatter
from backlog_memory.base.lazy import regex
from backlog_memory.context.relevance import LEAST_OVERLAP, Known, RelevanceFilter, same_subject, subject_of
from backlog_memory.notes.note import Note
from backlog_memory.recall import stored
from backlog_memory.recall.shelf import Doc
from backlog_memory.recall.stored import Stored
from backlog_memory.recall.subject import Subject, Text

_MAX_TASKS = 4
_MAX_BY_SUBJECT = 3
_MAX_NOTES = 3
_CODE_SPAN = regex(r"`[^`\n]+`")


class Neighbour(NamedTuple):
    task_id: str
    title: str
    status: str
    why: str
    notes: list[Note]


def neighbours(floor: RelevanceFilter) -> list[Neighbour]:
    """Only for a single task: among several, the reader could not tell whose neighbour each is."""
    found = _near(floor, floor.tasks[0], floor.subjects[0]) if len(floor.tasks) == 1 else {}
    title = floor.shelf.title
    return [Neighbour(doc.task_id, title(doc), _status(doc), why, _notes(floor, doc)) for doc, why in found.items()]


def relevant_knowledge(floor: RelevanceFilter, entries: Sequence[Stored]) -> list[Known]:
    """What passes the floor by itself, and then what was learnt in a neighbour, whatever its own words are."""
    known = floor.knowledge(entries)
    taken = {one.stored.note.ref for one in known}
    promoted = [one for one in entries if one.note.task_id and one.note.ref not in taken]
    if not promoted:
        return known
    keys = {doc.key for pair in zip(floor.tasks, floor.subjects, strict=False) for doc in _near(floor, *pair)}
    inherited = (one for one in promoted if ids.key_of(one.note.task_id) in keys)
    return known + [Known(one, f"learnt in {one.note.task_id}") for one in inherited]


def _status(task: Doc) -> str:
    return "archived" if task.gave_up_id else task.status


def _near(floor: RelevanceFilter, task: Task, subject: Subject) -> dict[Doc, str]:
    """Each with why. Those that the task's writer linked it to come first."""
    found: dict[Doc, str] = {}
    for doc, why in (*_linked(floor, task), *_on_subject(floor, subject)):
        if doc.key not in floor.own_keys and len(found) < _MAX_TASKS:
            found.setdefault(doc, why)
    return found


def _linked(floor: RelevanceFilter, task: Task) -> Iterator[tuple[Doc, str]]:
    prefix = floor.sources.project.prefix
    for why, keys in _declared(task, prefix).items():
        yield from ((doc, why) for doc in _tasks(floor, keys))
    asked = subject_of(task)
    prose = _CODE_SPAN.sub(lambda span: "" if " " in span[0] else span[0], asked.body)  # a command's id is an example
    named = ids.mentioned(f"{asked.title}\n{prose}", prefix) + stored.in_memory(floor.sources.db, task.key, "link")
    yield from ((doc, "named in this task") for doc in _tasks(floor, named) if floor.has_begun(doc))
    # A task's notes name others for all sorts of reasons, such as having used one as test data.
    naming = _tasks(floor, [doc.key for doc in floor.shelf.with_facet("link", [task.key]) if not doc.gave_up_id])
    for doc in naming:
        if floor.has_begun(doc) and floor.match(Text(floor.shelf.title(doc))):
            yield doc, "it names this task"


def _declared(task: Task, prefix: str) -> dict[str, list[str]]:
    def keys(names: list[str]) -> list[str]:
        whole = (f"{prefix}-{name}" if name[:1].isdigit() else name for name in names)
        return [ids.key_of(name) for name in whole if ids.is_id(name)]

    return {
        "this task depends on it": keys(frontmatter.list_of(task.fields, "dependencies")),
        "this task's parent": keys([frontmatter.text_of(task.fields, "parent_task_id", "parent")]),
    }


def _tasks(floor: RelevanceFilter, keys: list[str]) -> list[Doc]:
    """The latest first. Of two tasks with one id, the one that has it now."""
    holders = (floor.shelf.of_task(key, "task") for key in sorted(set(keys), key=ids.order, reverse=True))
    return [min(docs, key=lambda doc: doc.gave_up_id) for docs in holders if docs]


def _on_subject(floor: RelevanceFilter, subject: Subject) -> list[tuple[Doc, str]]:
    """By their titles alone: a long task mentions many subjects."""
    tasks = dict.fromkeys(filter(None, map(floor.shelf.task_of, floor.candidates)))
    titles = {doc: floor.shelf.title(doc) for doc in tasks if floor.has_begun(doc)}
    floor.vocabulary.learn(titles.values())
    matches = {doc: match for doc, title in titles.items() if (match := subject.match_title(title))}
    closest = sorted(matches, key=lambda doc: (matches[doc].score, doc.created or 0), reverse=True)
    return [(doc, same_subject(matches[doc])) for doc in closest[:_MAX_BY_SUBJECT]]


def _notes(floor: RelevanceFilter, task: Doc) -> list[Note]:
    if not floor.has_begun(task):
        return []
    docs = [*floor.shelf.memories_of(task), task]
    notes = floor.lasting(note for doc in docs for note in floor.shelf.notes(doc))
    floor.vocabulary.learn(note.text for note in notes)
    overlap = {note: floor.subjects[0].overlap(note.text) for note in notes}
    bearing = [note for note in notes if note.source == "memory" or overlap[note] >= LEAST_OVERLAP]
    bearing.sort(key=lambda note: (note.source == "memory", note.kind == "rejected", overlap[note]), reverse=True)
    return bearing[:_MAX_NOTES]
