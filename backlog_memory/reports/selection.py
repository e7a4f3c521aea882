"""What every context starts from: which tasks it is for, and what their memories still say."""

import time
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from backlog_memory.backlog import catalog, ids
from backlog_memory.backlog.tasks import Task
from backlog_memory.base import clock
from backlog_memory.base.errors import UsageError
from backlog_memory.base.text import readable
from backlog_memory.gate.policy import Gate
from backlog_memory.git import log, status
from backlog_memory.history.commit_store import LandedCommit
from backlog_memory.history.index import Index
from backlog_memory.lifecycle import misfiled
from backlog_memory.lifecycle.memories import Memories, Memory
from backlog_memory.memory import document
from backlog_memory.memory.entries import Entry, entries_of
from backlog_memory.memory.knowledge import BUILDERS, Knowledge
from backlog_memory.notes import from_memory, kinds
from backlog_memory.notes.note import Note
from backlog_memory.recall.places import Places
from backlog_memory.recall.shown import Masker
from backlog_memory.recall.state import HOLDING, NoteStates
from backlog_memory.reports import Request

ISSUE_DAYS = 30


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


class OwnNotes(NamedTuple):
    """What one task's memory still says."""

    notes: list[Note]  # in the file's order, without what came with the template
    entries: list[Entry]  # all of them; a note's `passage` is the position of its own
    text: str = ""  # the whole of it, against which each part is masked
    in_conflict: bool = False  # and then the disputed entries are left out
    unreadable: str = ""  # the cause and the remedy

    def by_need(self) -> list[Note]:
        """List the notes in the order in which they are kept when space is short: reasons first, then the latest."""
        return sorted(
            self.notes, key=lambda one: (kinds.is_reason(one.kind), self.entries[one.passage].time, one.passage)
        )[::-1]


class TaskChanges(NamedTuple):
    commits: list[LandedCommit]
    committed: list[str]  # paths from the top of the repository, outside the backlog
    uncommitted: list[str]

    @property
    def files(self) -> list[str]:
        return list(dict.fromkeys([*self.uncommitted, *self.committed]))


class KnowledgeNote(NamedTuple):
    entry: Knowledge
    note: Note
    created: float | None


class ReportInputs:
    """Everything that one answer is read from."""

    def __init__(self, index: Index) -> None:
        self.index, self.project = index, index.project
        self.memories, self.gate = Memories(self.project), Gate(self.project)
        self.states, self.places = NoteStates(index), Places(index)
        self.masker = Masker(index)

    @cached_property
    def started(self) -> list[Task]:
        return catalog.started_tasks(self.project, self.memories.catalog)

    @cached_property
    def branch_task(self) -> Task | None:
        return catalog.branch_task(self.project, self.memories.catalog, lambda: self.started)

    @cached_property
    def _misfiled(self) -> list[misfiled.Misfiled]:
        return (misfiled.suspected if self.index.deadline.is_set else misfiled.recent)(self.memories)

    def choose(self, task_id: str | None) -> Choice:
        """Choose the task that was asked for, or else the started ones that are not parked, the branch's first."""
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
        task = self.memories.catalog.require(key)
        return Chosen(task.id, task, None)

    def own_notes(self, chosen: Chosen) -> OwnNotes:
        if not chosen.memory:
            return OwnNotes([], [])
        if chosen.memory.unreadable:
            return OwnNotes([], [], unreadable=self.gate.outgoing(chosen.memory.unreadable))
        text = misfiled.as_put_back(chosen.memory, self._misfiled)
        entries = entries_of(document.without_markers(text, keep_sides=False))
        notes = from_memory.notes_of(entries, chosen.task_id, home=chosen.memory.file.place.path)
        return OwnNotes(
            self.states.select(notes, HOLDING), entries, text, in_conflict=bool(document.find_conflicts(text))
        )

    def changes_of(self, task: Task | None, *, alone: bool = True, with_uncommitted: bool = True) -> TaskChanges:
        """Find a task's commits, and if this checkout is its own, the rest of the branch and the uncommitted changes.

        Among several tasks of which the branch names none, no one is `alone`, and nothing says whose those are.
        """
        repo, history = self.project.repo, self.index.history
        if not repo or not task:
            return TaskChanges([], [], [])
        is_its_own = self.branch_task.key == task.key if self.branch_task else self.project.state_of(task) == "started"
        fork = log.since_trunk(repo, "-s") if alone and is_its_own else None
        versions = self.index.files.of(self.project.display(task.path))
        on_branch = [commit.id for commit in fork.commits] if fork else []
        commits = history.work_on(task, versions[-1].seq if versions else None, on_branch)
        uncommitted = self.uncommitted_code() if alone and is_its_own and with_uncommitted else []
        return TaskChanges(commits, history.files_of(commits), uncommitted)

    def notes_of(self, commits: Iterable[LandedCommit]) -> list[Note]:
        return [note for commit in commits for note in self.index.history.notes(commit)]

    def uncommitted_code(self) -> list[str]:
        repo, location = self.project.repo, self.project.location
        changes = status.uncommitted(repo, f":(exclude,literal){location}") if repo and location else []
        return [readable(change.path) for change in changes]

    def knowledge(self, request: Request) -> list[KnowledgeNote]:
        """List what still holds for this builder and module. Advisory rules are among it."""
        if request.builder and request.builder.lower() not in BUILDERS:
            raise UsageError(f"There is no builder {request.builder!r}. Choose one of: {', '.join(BUILDERS)}.")
        stored = (KnowledgeNote(Knowledge(*fields), note, at) for note, fields, at in self.index.documents.knowledge())
        fitting = (one for one in stored if one.entry.fits(request.builder, request.module))
        holding = (one for one in fitting if self.states.of(one.note) in HOLDING)
        return [one for one in holding if one.entry.kind != "issue" or is_recent(one.created)]


def is_recent(moment: float | None) -> bool:
    return moment is None or moment // clock.DAY >= time.time() // clock.DAY - ISSUE_DAYS
