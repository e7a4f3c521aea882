"""From another side's changes to the tasks that it works on, each with its files and its notes."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from backlog_memory.backlog import ids
from backlog_memory.backlog.project import Project
from backlog_memory.backlog.tasks import Catalog, Task, parse_task
from backlog_memory.backlog.trees import WorkTree, check_size
from backlog_memory.backlog.workflow import CLOSED, State
from backlog_memory.base import clock, console
from backlog_memory.base.errors import UserError, explain
from backlog_memory.base.text import decode
from backlog_memory.gate.policy import Gate
from backlog_memory.git.changes import Change
from backlog_memory.git.history import Commit
from backlog_memory.git.repo import Repo, require_repo
from backlog_memory.memory import conflicts, header
from backlog_memory.memory.entries import entries_of
from backlog_memory.notes import from_commit, from_memory, from_task
from backlog_memory.notes.cues import Cues
from backlog_memory.notes.masking import masked
from backlog_memory.notes.note import Note, canonical
from backlog_memory.recall.elsewhere import paths
from backlog_memory.recall.elsewhere.work import Cited, Work


class Changes(NamedTuple):
    """A side's commits, or a worktree's edits as one commit that is yet to be made."""

    steps: list[Commit]
    net: list[Change]
    text_of: Callable[[Change], str]  # a file as it is there now
    named: list[str]  # the keys of the tasks that the side is known to be for


class _Versions(NamedTuple):
    """A task's file and its memories, on one side of a diff."""

    task: Task | None
    memories: list[str]


def text_at(repo: Repo, change: Change) -> str:
    data = repo.blob(change.new) if change.new else b""
    check_size(change.path, len(data))
    return decode(data)


def text_in(worktree: Repo, path: str) -> str:
    """As our own files are read: no link is followed, and there is a limit to the size."""
    return WorkTree(worktree.root, boundary=worktree.root).read(path) or ""


def entries_in(task_id: str, memory: str) -> list[Note]:
    """Without the description that a new memory opens with, which nobody learnt."""
    entries = entries_of(conflicts.without_markers(memory))
    written = (entry for entry in entries if entry.time or entry.section.casefold() != "context")
    date = header.read(memory).updated[:10]
    return [from_memory.note_of(entry, task_id, date) for entry in written]


class Reader:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._repo = require_repo(project.repo)
        self._gate = Gate(project)
        self._catalog = Catalog(project.tree)

    @cached_property
    def _cues(self) -> Cues:
        return Cues(self._project.settings.cues)

    def keys_in(self, step: Commit) -> list[str]:
        """The tasks that a commit may be for."""
        touched = (paths.task_key(self._project, change.path) for change in step.changes)
        return list(dict.fromkeys([*self._subject_key(step), *filter(None, touched)]))

    def _subject_key(self, step: Commit) -> list[str]:
        """A commit such as "Create task-9" names a task without working on it."""
        if all(paths.is_bookkeeping(self._project, change.path) for change in step.changes):
            return []
        return ids.mentioned(step.subject, self._project.prefix)[:1]

    def works(self, changes: Changes, earlier: Sequence[Work] = ()) -> list[Work]:
        """`earlier` is the committed work beneath a worktree's edits, which knows its tasks better than we do."""
        records: dict[str, list[Change]] = {}
        for change in changes.net:
            if key := paths.task_key(self._project, change.path):
                records.setdefault(key, []).append(change)
        claimed = {*changes.named, *(key for step in changes.steps for key in self._subject_key(step))}
        known = {work.key: work for work in earlier}
        works = {}
        for key in dict.fromkeys([*(key for step in changes.steps for key in self.keys_in(step)), *changes.named]):
            try:
                work = self._work(key, records.get(key, []), changes, known.get(key), is_claimed=key in claimed)
            except (OSError, UserError) as error:
                console.warn_once(f"skipped {key} on another branch: {explain(error)}")
                continue
            if work:
                works[key] = work
        return self._with_files(works, changes)

    def _work(
        self, key: str, records: list[Change], changes: Changes, known: Work | None, *, is_claimed: bool
    ) -> Work | None:
        """None if the task was only planned, moved or tidied there."""
        old = self._versions(records, lambda change: self._repo.text(change.old))
        new = self._versions(records, changes.text_of)
        identity = self._identity(key, new, known)
        if identity is None:
            return None
        task_id, title, state = identity
        before = {note.ref for _, notes in self._notes(task_id, old) for note in notes}
        now = list(self._notes(task_id, new))
        added = [
            cited
            for text, notes in now
            for cited in self._gated(text, [note for note in notes if note.ref not in before])
        ]
        withdrawn = before - {note.ref for _, notes in now for note in notes}
        work = Work(key, task_id, title, state, [], added, records, sorted(withdrawn))
        return work if is_claimed or work.entries or self._has_moved_on(old, new) else None

    def _versions(self, records: list[Change], text_of: Callable[[Change], str]) -> _Versions:
        task, memories = None, []
        for change in records:
            text = text_of(change)
            if text and paths.is_memory(self._project, change.path):
                memories.append(text)
            elif text and not (task and task.live):
                task = parse_task(self._project.inside(change.path) or "", text)
        return _Versions(task, memories)

    def _identity(self, key: str, new: _Versions, known: Work | None) -> tuple[str, str, State] | None:
        """The id, the title and the state, from whatever says it best. None if there is no such task."""
        if new.task and new.task.readable:
            return new.task.id, self._gate.outgoing(new.task.title), self._state(new.task)
        if known:
            return known.task_id, known.title, known.state
        ours = max(self._catalog.with_key(key), key=lambda task: task.live, default=new.task)
        head = header.read(new.memories[0]) if new.memories else header.Header()
        if not ours and not new.memories:
            return None
        title = head.title or (ours.title if ours else "")
        return ours.id if ours else head.task_id or key, self._gate.outgoing(title), self._state(ours)

    def _state(self, task: Task | None) -> State:
        return self._project.workflow.state(task.status, task.folder) if task and task.readable else "unknown"

    def _has_moved_on(self, old: _Versions, new: _Versions) -> bool:
        before, now = self._state(old.task), self._state(new.task)
        has_new_memory = bool(new.memories) and not old.memories
        is_edited = bool(old.task and new.task and old.task.body != new.task.body)
        if now == "started":
            return before != "started" or is_edited or has_new_memory
        return (now == "finished" and before not in CLOSED) or (has_new_memory and not new.task)

    def _notes(self, task_id: str, versions: _Versions) -> Iterator[tuple[str, list[Note]]]:
        """Each text with its live notes."""
        for memory in versions.memories:
            yield memory, [note for note in entries_in(task_id, memory) if not note.retired]
        if versions.task:
            yield versions.task.body, from_task.read(versions.task, self._cues)

    def _gated(self, whole: str, notes: list[Note], also_about: Sequence[str] = ()) -> list[Cited]:
        if not notes:
            return []
        mask = self._gate.masker(whole)
        return [Cited(masked(note, mask), [*map(mask, note.paths), *also_about]) for note in notes]

    def _with_files(self, works: dict[str, Work], changes: Changes) -> list[Work]:
        """Each file and each trailer goes to the tasks of its commit."""
        steps: dict[str, list[Commit]] = {key: [] for key in works}
        for step, owners in zip(changes.steps, self._owners(works, changes), strict=True):
            for key in owners:
                steps[key] = [*steps.pop(key), step]  # so that the task worked on last comes last
        return [self._with_steps(works[key], own, changes.net) for key, own in steps.items()]

    def _owners(self, works: dict[str, Work], changes: Changes) -> Iterator[list[str]]:
        """A commit that shows no sign of a task goes on with that of the one before it."""
        signs = []
        for step in changes.steps:
            by_subject = [key for key in self._subject_key(step) if key in works]
            signs.append(by_subject or [key for key in works if key in (*self.keys_in(step), *changes.named)])
        owners = next(filter(None, signs), [])
        for sign in signs:
            owners = sign or owners
            yield owners

    def _with_steps(self, work: Work, steps: list[Commit], net: list[Change]) -> Work:
        touched = {change.path for step in steps for change in step.changes}
        files = [change for change in net if change.path in touched]
        return work._replace(
            files=[change for change in files if not paths.is_bookkeeping(self._project, change.path)],
            notes=[*work.notes, *self._trailers(work.task_id, steps)],
        )

    def _trailers(self, task_id: str, steps: list[Commit]) -> Iterator[Cited]:
        speaking = [step for step in steps if from_commit.may_hold_notes(step.message)]
        superseded = {canonical(name) for step in speaking for name in from_commit.supersedes(step.message)}
        today = clock.today()
        for step in speaking:
            notes = from_commit.read(step.id, step.message, clock.iso(step.authored)[:10], task_id)
            live = [note for note in notes if superseded.isdisjoint(note.names) and not note.has_ended(today)]
            yield from self._gated(step.message, live, [change.path for change in step.changes])
