"""The one lookup: where a task's memory is, whose it is, and in what state.

The answer comes from the tasks and the memory files alone, so it is the same in every clone, whether or not the files
have moved yet.
"""

import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import Literal, NamedTuple

from backlog_memory.backlog import ids
from backlog_memory.backlog.catalog import Catalog, tasks_in_state
from backlog_memory.backlog.project import Project
from backlog_memory.backlog.tasks import CLOSED, Task
from backlog_memory.backlog.trees import Tree
from backlog_memory.base import clock, console
from backlog_memory.base.errors import MissingObjectError, RefusedError, UserError, explain
from backlog_memory.git import log, status
from backlog_memory.git.repo import Change, literal
from backlog_memory.lifecycle.plan import Copy, Planner, is_parked, may_belong_to, owner_of
from backlog_memory.memory import document, header, layout
from backlog_memory.memory.layout import MemoryPath
from backlog_memory.memory.merge import merge
from backlog_memory.memory.union import mixes_tasks

MemoryState = Literal["active", "parked", "closed"]

_QUICKER_TO_READ = 50  # so many files, than to compare their names with those of 10,000 tasks
_HEADER_CHARS = 1000


class _Edit(NamedTuple):
    time: float
    old: str | None  # blobs
    new: str | None


def changes_to_memories(project: Project, *options: str) -> Iterator[tuple[log.Commit, MemoryPath, Change]]:
    """Yield the changes to memories, newest first, from the commits that these options of `git log` select."""
    if not project.repo:
        return
    folder = literal(project.display("memory/"))
    for commit in log.read(project.repo, "--full-history", *options, pathspecs=[folder]):
        for change in commit.changes:
            if place := layout.memory_at(project, change.path):
                yield commit, place, change


class EditTimes:
    """When memories were last edited, as far as git can tell."""

    def __init__(self, project: Project, since: float = 0) -> None:
        """Commits from before `since` are not read."""
        self._project, self.since = project, since
        self._commits: dict[str, dict[str, _Edit]] = {}
        self._uncommitted: dict[str, str | None] = {}  # the blob that HEAD has of each memory that differs from it
        options = [f"--max-age={int(since)}"] if since > 0 else []
        for commit, place, change in changes_to_memories(project, *options, "HEAD"):
            steps = self._commits.setdefault(place.key, {})
            known = steps.get(commit.id, _Edit(commit.time, None, None))  # a move is a deletion and an addition
            steps[commit.id] = _Edit(commit.time, change.old or known.old, change.new or known.new)
        if project.repo:
            for change in status.uncommitted(project.repo, literal(project.display("memory/"))):
                if place_now := layout.memory_at(project, change.path):
                    self._uncommitted[place_now.key] = change.old or self._uncommitted.get(place_now.key)

    def last(self, place: MemoryPath) -> float:
        """Return the time of a file's last commit, or its own if it has changed since."""
        steps = self._commits.get(place.key)
        return next(iter(steps.values())).time if steps and place.key not in self._uncommitted else self._mtime(place)

    def last_unstamped(self, place: MemoryPath, text: str) -> float:
        """Return when a memory's notes last changed under the stamp that it has now, or 0 if they never did."""
        repo, stamp = self._project.repo, header.read(text).updated
        steps = list(self._commits.get(place.key, {}).values())
        if place.key in self._uncommitted:
            steps.insert(0, _Edit(self._mtime(place), self._uncommitted[place.key], None))
        with suppress(MissingObjectError):  # a partial clone goes by the stamp
            for step in steps:
                old = repo.text(step.old) if repo else ""
                if header.read(old).updated != stamp:
                    break
                if repo and header.notes_differ(old, repo.text(step.new) or text):
                    return step.time
        return 0

    def _mtime(self, place: MemoryPath) -> float:
        return (self._project.backlog_dir / place.path).lstat().st_mtime


class Memory(NamedTuple):
    """One task's memory, in however many files."""

    task_id: str
    task: Task | None
    state: MemoryState
    copies: tuple[Copy, ...]

    @property
    def file(self) -> Copy:
        """The copy that stands for the others: one that needs a person, or else the plain active one."""
        return self.copies[0]

    @property
    def listed_as(self) -> str:
        return "active" if self.state == "active" else "archived"

    @property
    def unreadable(self) -> str:
        """Why `read` would fail, and what to do about it."""
        return next((copy.unreadable for copy in self.copies if copy.unreadable), "")

    def read(self) -> str:
        """Return the notes of every copy, each once."""
        if self.unreadable:
            raise RefusedError(self.unreadable)
        return joined([copy.text for copy in self.copies])


def joined(texts: list[str]) -> str:
    """Join copies of one memory as one text."""
    text, *others = texts
    for other in others:
        text = merge("", text, other).text
    return text


class Memories:
    """The memories in one tree, the work tree by default. It reads each task once, so make a new one after a change."""

    def __init__(self, project: Project, tree: Tree | None = None, catalog: Catalog | None = None) -> None:
        self.project = project
        self.tree = tree or project.tree
        self.catalog = catalog or Catalog(self.tree)
        self.planner = Planner(self.catalog, project.workflow, sharded=self.tree.exists(layout.SHARDED))
        self._openings: dict[MemoryPath, str] = {}
        self._edits: EditTimes | None = None

    def find(self, key: str) -> Memory | None:
        """Find the memory of the task that someone means by this id, under whatever name its files still have."""
        copies = self._inspect_all(layout.likely_places_of(self.tree, key))
        task = self.catalog.find(key) if self.catalog.with_key(key) or not copies else None
        is_plain = bool(copies) and all(copy.owner == task for copy in copies)
        if not is_plain:
            copies = self.survey([key])
        if task:
            places = self._where_an_old_id_could_be(task, thorough=not is_plain) - {copy.place for copy in copies}
            likely = (place for place in sorted(places) if self._may_belong(place, task))
            copies += [copy for copy in self._inspect_all(likely) if copy.owner == task]
        found = [memory for memory in self._assemble(copies) if ids.key_of(memory.task_id) == key]
        return min(found, key=lambda memory: (memory.task != task, memory.file.place.aside), default=None)

    def all(self) -> list[Memory]:
        return self._assemble(self.survey(None))

    def among(self, keys: Collection[str]) -> list[Memory]:
        """List the memories whose files bear these ids."""
        return self._assemble(self.survey(keys))

    def active(self) -> list[Memory]:
        """List the active memories without reading the archive, which is most of a large backlog."""
        open_keys = {task.key for task in tasks_in_state(self.project, self.catalog, ("waiting", "started", "unknown"))}
        places = [
            *layout.all_places(self.tree, (layout.ACTIVE,)),
            *self._without_a_task((layout.ARCHIVE,)),
        ]
        candidates = self.among(open_keys | {place.key for place in places})
        return [memory for memory in candidates if memory.state == "active"]

    def updated(self, memory: Memory) -> str:
        """Tell when a memory last changed. Git knows where the stamp was not rewritten."""
        return header.latest([self._updated(copy) for copy in memory.copies])

    def _updated(self, copy: Copy) -> str:
        stamp, setting = copy.header.updated, self.project.settings.stamp
        if not stamp or setting is False:
            return clock.iso(self._edit_times(0).last(copy.place))
        stamped = clock.parse(stamp) or 0
        edited = 0 if setting else self._edit_times(stamped).last_unstamped(copy.place, copy.text)
        return clock.iso(edited) if edited > stamped else stamp

    def _edit_times(self, since: float) -> "EditTimes":
        """Read no more history than is needed. Going twice as far back spares a list one reading for each memory."""
        if not self._edits or since < self._edits.since:
            self._edits = EditTimes(self.project, since - (time.time() - since))
        return self._edits

    def inspect(self, place: MemoryPath, tree: Tree | None = None) -> Copy | None:
        """Read one file, or return None if no file is there."""
        try:
            text = (tree or self.tree).read(place.path)
        except (OSError, UserError) as error:
            return Copy(place, "", header.Header(), None, frozen=True, unreadable=explain(error))
        if text is None:
            return None
        head, frozen = header.read(text), bool(document.find_conflicts(text)) or mixes_tasks(text)
        return Copy(place, text, head, owner_of(head, place.key, self.catalog), frozen)

    def survey(self, keys: Collection[str] | None) -> list[Copy]:
        """Read the files with these ids, and those that stand where they may be going. None means all."""
        if keys is None:
            self.catalog.all()
            places = console.progress(layout.all_places(self.tree), "Reading memories", worth_it=2000)
            return self._inspect_all(places)
        found: list[Copy] = []
        seen, waiting = set(keys), sorted(keys)
        places_of = layout.locator(self.tree, len(keys))
        while waiting:
            for copy in self._inspect_all(places_of(waiting.pop())):
                found.append(copy)
                if copy.owner and copy.owner.key not in seen:
                    seen.add(copy.owner.key)
                    waiting.append(copy.owner.key)
        return found

    def _inspect_all(self, places: Iterable[MemoryPath]) -> list[Copy]:
        return list(filter(None, map(self.inspect, places)))

    @cached_property
    def _task_file_ids(self) -> set[str]:
        return self.catalog.file_ids()

    def _without_a_task(self, bases: tuple[str, ...]) -> list[MemoryPath]:
        return layout.places_not_named(self.tree, self._task_file_ids, bases)

    def _where_an_old_id_could_be(self, task: Task, *, thorough: bool) -> set[MemoryPath]:
        """List the files that may be a task's under another id.

        A renumbered task's files keep the old id until they move. Mostly no task has that id, but one may by now.
        """
        if not thorough:
            return set(self._active_suspects)
        bases = layout.BOTH if self.planner.state(task) in CLOSED else (layout.ACTIVE,)
        return {*self._without_a_task(layout.BOTH), *layout.all_places(self.tree, bases)}

    @cached_property
    def _active_suspects(self) -> list[MemoryPath]:
        is_few = not self.planner.sharded and len(self.tree.names(layout.ACTIVE)) <= _QUICKER_TO_READ
        return layout.all_places(self.tree, (layout.ACTIVE,)) if is_few else self._without_a_task((layout.ACTIVE,))

    def _may_belong(self, place: MemoryPath, task: Task) -> bool:
        if place not in self._openings:
            try:
                self._openings[place] = (self.tree.read(place.path) or "")[:_HEADER_CHARS]
            except (OSError, UserError):
                return False  # it is listed, as unreadable, under the id in its name
        return may_belong_to(task, self._openings[place], place.key)

    def _assemble(self, copies: list[Copy]) -> list[Memory]:
        """Group files into memories, without those that are on their way to the trash."""
        leaving = {copy.place for goal in self.planner.goals(copies) if goal.target is None for copy in goal.sources}
        groups: dict[str, list[Copy]] = {}
        for copy in sorted(copies, key=lambda copy: (not copy.frozen, layout.precedence(copy.place))):
            if copy.place not in leaving:
                task = self._task_of(copy)
                ownerless = copy.place.path if copy.place.aside else copy.place.key
                groups.setdefault(task.path if task else ownerless, []).append(copy)
        return sorted(map(self._memory, groups.values()), key=lambda memory: ids.order(memory.task_id))

    def _task_of(self, copy: Copy) -> Task | None:
        """Return a file's task. A file whose header cannot be trusted goes by its name."""
        if copy.owner is None and copy.frozen and self.catalog.with_key(copy.place.key):
            return self.catalog.find(copy.place.key)
        return copy.owner

    def _memory(self, copies: list[Copy]) -> Memory:
        task = self._task_of(copies[0])
        return Memory(task.id if task else copies[0].place.id, task, self._state(task, copies), tuple(copies))

    def _state(self, task: Task | None, copies: list[Copy]) -> MemoryState:
        state = self.planner.state(task) if task else "unknown"
        if state in CLOSED:
            return "closed"
        if task and state != "unknown":
            return "parked" if all(is_parked(task, copy.header) for copy in copies) else "active"
        # No task has a say, so the folder does. Only a memory whose task is really gone counts as closed.
        if not all(copy.place.archived for copy in copies):
            return "active"
        return "parked" if self.catalog.with_key(copies[0].place.key) else "closed"
