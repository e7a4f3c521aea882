"""What every context starts from: which tasks it is for, and what their memories still say."""

import time
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple, TypeVar

from backlog_memory import index
from backlog_memory.backlog import ids
from backlog_memory.backlog.project import Project
from backlog_memory.backlog.tasks import Task
from backlog_memory.base import clock, console
from backlog_memory.base.errors import NotFoundError, UsageError
from backlog_memory.gate.policy import Gate
from backlog_memory.knowledge.entries import BUILDERS
from backlog_memory.lifecycle.memories import Memories, Memory
from backlog_memory.memory import conflicts
from backlog_memory.memory.entries import Entry, entries_of
from backlog_memory.memory.templates import Boilerplate
from backlog_memory.notes import from_memory
from backlog_memory.notes.masking import Masked, masked
from backlog_memory.notes.note import Note
from backlog_memory.recall import current, links, stored
from backlog_memory.recall.shelf import Doc, DocumentStore
from backlog_memory.recall.stale import Staleness
from backlog_memory.recall.stored import Stored
from backlog_memory.recall.trails import FileHistory

ISSUE_DAYS = 30

Result = TypeVar("Result")


class Request(NamedTuple):
    task_id: str | None = None
    builder: str | None = None
    module: str | None = None
    advisory: bool = False


class Chosen(NamedTuple):
    """A task, its memory, or both."""

    task_id: str
    task: Task | None
    memory: Memory | None

    @property
    def key(self) -> str:
        return ids.key_of(self.task_id)

    @property
    def title(self) -> str:
        if self.task:
            return self.task.title
        return self.memory.file.header.title if self.memory else ""


class Choice(NamedTuple):
    tasks: list[Chosen]
    first_leads: bool  # the first was asked for, or is the branch's


class Recollection(NamedTuple):
    """The entries of one memory that still hold, in the file's order."""

    entries: list[tuple[Note, Entry]]
    text: str = ""  # the whole of it, against which each part is masked
    in_conflict: bool = False  # and then the disputed entries are left out
    unreadable: str = ""  # the cause and the remedy


class Sources:
    """Everything that one answer is read from."""

    def __init__(self, project: Project, db: index.Database) -> None:
        self.project, self.db = project, db
        self.memories = Memories(project)
        self.gate = Gate(project)
        self.shelf = DocumentStore(db)
        self.trails = FileHistory(project, db)
        self.staleness = Staleness(project, db, self.trails)

    @cached_property
    def boilerplate(self) -> Boilerplate:
        return Boilerplate(self.project)

    @cached_property
    def started(self) -> list[Task]:
        return current.started_in(self.project, self.memories.catalog, self.db)

    @cached_property
    def branch_task(self) -> Task | None:
        return current.branch_task(self.project, self.memories.catalog, lambda: self.started)

    def choose(self, task_id: str | None) -> Choice:
        """The task that was asked for, or else the started ones that are not parked, the branch's first."""
        if task_id:
            return Choice([self.look_up(task_id)], first_leads=True)
        started = map(self.look_up, dict.fromkeys(task.key for task in self.started))
        tasks = [chosen for chosen in started if not (chosen.memory and chosen.memory.state == "parked")]
        leaders = [chosen for chosen in tasks if self.branch_task and chosen.key == self.branch_task.key]
        return Choice([*leaders, *(chosen for chosen in tasks if chosen not in leaders)], bool(leaders))

    def look_up(self, task_id: str) -> Chosen:
        key = ids.key_of(ids.qualify(task_id, self.project.prefix))
        if memory := self.memories.find(key):
            task = self.memories.catalog.find(key)
            if task is None or memory.task == task:
                return Chosen(memory.task_id, task, memory)
        if task := self.memories.catalog.find(key):
            return Chosen(task.id, task, None)
        raise NotFoundError(f"There is no task {key}. `backlog task list` shows the ids.")

    def recollect(self, chosen: Chosen) -> Recollection:
        if not chosen.memory:
            return Recollection([])
        if chosen.memory.unreadable:
            return Recollection([], unreadable=self.gate.outgoing(chosen.memory.unreadable))
        text = chosen.memory.read()
        entries = entries_of(conflicts.without_markers(text, keep_sides=False))
        written = [entry for entry in entries if not entry.superseded and not self.boilerplate.is_stock(entry)]
        notes = [from_memory.note_of(entry, chosen.task_id) for entry in written]
        ended = links.superseded(self.db, notes)
        standing = [(note, entry) for note, entry in zip(notes, written, strict=True) if note.ref not in ended]
        return Recollection(standing, text, in_conflict=bool(conflicts.find(text)))

    def home_of(self, note: Note) -> Doc | None:
        return next((doc for doc in self.shelf.with_facet("name", note.names[:1]) if doc.kind == note.source), None)

    def masked(self, note: Note, *remarks: str) -> Masked:
        """A note from the index. The passages around it may be what gives a secret in it away."""
        home = self.home_of(note)
        around = self.shelf.excerpt(home, note) if home and home.kind != "knowledge" else ""
        return masked(note, self.gate.masker("\n\n".join([around, note.to_be_scanned, *remarks])), remarks)

    def knowledge(self, request: Request) -> list[Stored]:
        """What still holds for this builder and module. Advisory rules are among it."""
        fitting = (one for one in stored.knowledge(self.db) if one.entry.fits(request.builder, request.module))
        return [one for one in fitting if one.entry.kind != "issue" or is_recent(one.created)]


def is_recent(moment: float | None) -> bool:
    return moment is None or moment // clock.DAY >= time.time() // clock.DAY - ISSUE_DAYS


def consult(
    project: Project, request: Request, question: Callable[[Sources], Result], *, complain: bool = False
) -> Result:
    """With `complain`, knowledge files that could not be read are named on stderr."""
    if request.builder and request.builder.lower() not in BUILDERS:
        raise UsageError(f"There is no builder {request.builder!r}. Choose one of: {', '.join(BUILDERS)}.")

    def ask(db: index.Database) -> Result:
        for message in stored.complaints(project, db) if complain else ():
            console.remark(message)
        return question(Sources(project, db))

    return index.consult(project, ask)
