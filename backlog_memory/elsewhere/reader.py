"""From another side's changes to the tasks that it works on, each with its files and its notes."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from backlog_memory.backlog.catalog import Catalog
from backlog_memory.backlog.project import Project
from backlog_memory.backlog.tasks import Task, parse_task
from backlog_memory.backlog.workflow import CLOSED, State
from backlog_memory.base import clock, console
from backlog_memory.base.errors import UserError, explain
from backlog_memory.elsewhere import paths
from backlog_memory.elsewhere.steps import Step, by_task
from backlog_memory.elsewhere.texts import entries_in
from backlog_memory.elsewhere.work import BranchNote, UnmergedTask
from backlog_memory.gate.policy import Gate
from backlog_memory.git.changes import Change
from backlog_memory.git.repo import require_repo
from backlog_memory.memory import header
from backlog_memory.notes import from_commit, from_task
from backlog_memory.notes.cues import Cues
from backlog_memory.notes.masking import masked
from backlog_memory.notes.note import Note, canonical


class Changes(NamedTuple):
    """A side's commits, or a worktree's edits as one commit that is yet to be made."""

    steps: list[Step]
    net: list[Change]
    text_of: Callable[[Change], str]  # a file as it is there now
    named: list[str]  # the keys of the tasks that the side is known to be for


class _Versions(NamedTuple):
    """A task's file and its memories, on one side of a diff."""

    task: Task | None
    memories: list[str]


class TaskReader:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._repo = require_repo(project.repo)
        self._gate = Gate(project)
        self._catalog = Catalog(project.tree)

    @cached_property
    def _cues(self) -> Cues:
        return Cues(self._project.settings.cues)

    def works(self, changes: Changes, earlier: Sequence[UnmergedTask] = ()) -> tuple[list[UnmergedTask], bool]:
        """Also whether it had to skip anything, which it has warned of.

        `earlier` is the committed work beneath a worktree's edits, which knows its tasks better than we do.
        """
        records: dict[str, list[Change]] = {}
        for change in changes.net:
            if key := paths.task_key(self._project, change.path):
                records.setdefault(key, []).append(change)
        claimed = {*changes.named, *(step.subject_key for step in changes.steps)}
        known = {work.key: work for work in earlier}
        works, has_skipped = {}, False
        for key in dict.fromkeys([*(key for step in changes.steps for key in step.keys), *changes.named]):
            try:
                work = self._work(key, records.get(key, []), changes, known.get(key), is_claimed=key in claimed)
            except (OSError, UserError) as error:
                console.warn_once(f"skipped the notes of {key} on another branch: {explain(error)}")
                has_skipped = True
                work = self._work(key, [], changes, known.get(key), is_claimed=key in claimed)
            if work:
                works[key] = work
        steps = by_task(changes.steps, works, changes.named)
        return [self._with_steps(works[key], own, changes.net) for key, own in steps.items()], has_skipped

    def _work(
        self, key: str, records: list[Change], changes: Changes, known: UnmergedTask | None, *, is_claimed: bool
    ) -> UnmergedTask | None:
        """None if the task was only planned, moved or tidied there."""
        old = self._versions(records, lambda change: self._repo.text(change.old))
        new = self._versions(records, changes.text_of)
        identity = self._identity(key, new, known)
        if identity is None:
            return None
        task_id, title, state = identity
        is_worked_on = is_claimed or self._has_moved_on(old, new)
        if not is_worked_on and not new.memories:
            return None
        added, withdrawn = self._changed_notes(task_id, old, new)
        work = UnmergedTask(key, task_id, self._gate.outgoing(title), state, [], added, records, withdrawn)
        return work if is_worked_on or work.entries else None

    def _changed_notes(self, task_id: str, old: _Versions, new: _Versions) -> tuple[list[BranchNote], list[str]]:
        """Those that were added, and the refs of those that were taken back."""
        before = {note.ref for _, notes in self._notes(task_id, old) for note in notes}
        added, kept = [], set()
        for text, notes in self._notes(task_id, new):
            added += self._gated(text, [note for note in notes if note.ref not in before])
            kept |= {note.ref for note in notes}
        return added, sorted(before - kept)

    def _versions(self, records: list[Change], text_of: Callable[[Change], str]) -> _Versions:
        task, memories = None, []
        for change in records:
            text = text_of(change)
            if text and paths.is_memory(self._project, change.path):
                memories.append(text)
            elif text and not (task and task.live):
                task = parse_task(self._project.inside(change.path) or "", text)
        return _Versions(task, memories)

    def _identity(self, key: str, new: _Versions, known: UnmergedTask | None) -> tuple[str, str, State] | None:
        """The id, the title and the state, from whatever says it best. None if there is no such task."""
        if new.task and new.task.readable:
            return new.task.id, new.task.title, self._state(new.task)
        if known:
            return known.task_id, known.title, known.state
        ours = max(self._catalog.with_key(key), key=lambda task: task.live, default=new.task)
        head = header.read(new.memories[0]) if new.memories else header.Header()
        if not ours and not new.memories:
            return None
        title = head.title or (ours.title if ours else "")
        return ours.id if ours else head.task_id or key, title, self._state(ours)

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

    def _gated(self, whole: str, notes: list[Note], also_about: Sequence[str] = ()) -> list[BranchNote]:
        if not notes:
            return []
        mask = self._gate.masker(whole)
        return [BranchNote(masked(note, mask), [*map(mask, note.paths), *also_about]) for note in notes]

    def _with_steps(self, work: UnmergedTask, steps: list[Step], net: list[Change]) -> UnmergedTask:
        """Each file and each trailer goes to the tasks of its commit."""
        files = {path for step in steps for path in step.files}
        return work._replace(
            files=[change for change in net if change.path in files],
            notes=[*work.notes, *self._trailers(work.task_id, steps)],
        )

    def _trailers(self, task_id: str, steps: list[Step]) -> Iterator[BranchNote]:
        speaking = [step for step in steps if from_commit.may_hold_notes(step.commit.message)]
        superseded = {canonical(name) for step in speaking for name in from_commit.supersedes(step.commit.message)}
        for commit, files, *_ in speaking:
            notes = from_commit.read(commit.id, commit.message, clock.iso(commit.authored)[:10], task_id)
            live = [note for note in notes if superseded.isdisjoint(note.names) and not note.has_ended(clock.today())]
            yield from self._gated(commit.message, live, files)
