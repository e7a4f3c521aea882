"""What hooks do around a commit.

The work tree and the index are each brought into step with their own tasks. That is how a move carries the staged
blob along while unstaged edits stay unstaged.
"""

import time
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from backlog_memory.backlog.catalog import Catalog
from backlog_memory.backlog.project import Project
from backlog_memory.backlog.tasks import CLOSED, Task
from backlog_memory.backlog.trees import IndexTree
from backlog_memory.base import clock
from backlog_memory.base.errors import RefusedError
from backlog_memory.base.text import short_hash
from backlog_memory.git.repo import Change, require_repo
from backlog_memory.lifecycle import pending
from backlog_memory.lifecycle.pending import PendingSync
from backlog_memory.lifecycle.reconcile import Action, Reconciler, start_memories
from backlog_memory.lifecycle.recovery import earlier_memories, earlier_or_new
from backlog_memory.memory import document, header, layout, store
from backlog_memory.memory.layout import MemoryPath


def _edited(project: Project, changes: list[Change]) -> Iterator[tuple[MemoryPath, str, str]]:
    """Yield each memory whose notes differ from its earlier version, wherever that was. A new file has none."""
    repo = require_repo(project.repo)
    placed = [(place, change) for change in changes if (place := layout.memory_at(project, change.path))]
    earlier = {place.key: change.old for place, change in placed if change.old}
    for place, change in placed:
        if change.new and earlier.get(place.key) not in (None, change.new):
            old, new = repo.text(change.old or earlier[place.key]), repo.text(change.new)
            if header.notes_differ(old, new) and not document.find_conflicts(new):
                yield place, old, new


def missed_stamps(project: Project, changes: list[Change]) -> set[str]:
    return {
        place.key
        for place, old, new in _edited(project, changes)
        if header.read(old).updated == header.read(new).updated != "" and not _is_fresh(new)
        if store.may_stamp(project, place.path)
    }


def _is_fresh(text: str) -> bool:
    return header.read(text).updated[:16] == clock.iso()[:16]


def _just_stamped(old: str, new: str) -> bool:
    """Tell whether `append` stamped a memory in the last second, as in a script that commits at once."""
    stamp = header.read(new).updated
    return stamp in (clock.iso(), clock.iso(time.time() - 1)) and stamp != header.read(old).updated


def stamp_edited(project: Project, index: IndexTree, changes: list[Change], overdue: set[str]) -> None:
    """Stamp the memories that were edited by hand.

    The blob and the file are stamped apart, so that unstaged edits stay unstaged.
    """
    merging = require_repo(project.repo).operation() is not None  # a merge keeps the later of its two stamps
    by_hand = () if merging else _edited(project, changes)
    edited = {place.key for place, old, new in by_hand if not _just_stamped(old, new)}
    now = clock.iso()
    for key in sorted(edited | overdue):
        staged = layout.places_of(index, key)
        for tree in (index, project.tree) if staged and store.may_stamp(project, staged[0].path) else ():
            for place in layout.places_of(tree, key):
                with suppress(RefusedError):
                    text = tree.read(place.path) or ""
                    if (stamped := header.stamped(text, now)) != text:
                        tree.write(place.path, stamped)


class CommitSync:
    """Brings the work tree and the index into step for one commit."""

    def __init__(self, project: Project, work: PendingSync, changes: list[Change], *, dry_run: bool = False) -> None:
        self.project = project
        self.repo = require_repo(project.repo)
        self.work = work
        self.index = IndexTree(self.repo, project.location)
        self.files = Reconciler(project, project.tree, Catalog(project.tree, sorted(work.task_paths)), dry_run=dry_run)
        self.staged = Reconciler(project, self.index, Catalog(self.index, sorted(work.task_paths)), dry_run=dry_run)
        deleted = (layout.memory_at(project, change.path) for change in changes if not change.new)
        # `commit -a` stages only the vanished half of a move that `sync` or `archive` made.
        self._half_moved = {place.key for place in deleted if place and not project.tree.exists(place.path)}

    def run(self) -> list[Action]:
        """Bring the work tree and the index into step. Returns what was done in the index."""
        work = self.work
        self._take_back()
        self.files.settle(work.keys)
        if work.removed:
            self.files.create_missing(self.files.lacking(work.removed), self._earlier)
        self._remember(start_memories(self.files, work.own))
        actions = self.staged.settle(work.keys) + self.stage_missing()
        self._remember([action for action in actions if action.action == "promote"])
        work.removed |= {key for action in actions if action.action == "remove" for key in action.keys}
        return actions

    def stage_missing(self) -> list[Action]:
        lacking = self.staged.lacking(self.work.own | self.work.removed | self._half_moved)
        wanted = [
            task
            for task in lacking
            if self.staged.planner.state(task) != "waiting" or task.key in self.work.removed | self._half_moved
        ]
        return self.staged.create_missing(wanted, self._from_work_tree)

    def create_only(self) -> list[Action]:
        """Do all that is safe while a runner hides unstaged edits: new files for tasks that have none anywhere."""
        self.staged.dry_run = self.files.dry_run = True
        self.staged.settle(self.work.keys)
        self.files.settle(self.work.keys)
        self.staged.dry_run = self.files.dry_run = False
        unstaged = {key for key in self.work.own if not layout.places_of(self.index, key)}
        places_of = partial(layout.places_of, self.project.tree)
        self._remember(start_memories(self.files, {key for key in unstaged if not places_of(key)}))
        # A file that has to move first would differ from what is staged, and the runner would fail the commit.
        active = {key for key in unstaged if any(not place.archived for place in places_of(key))}
        return self.staged.create_missing(self.staged.started(self.staged.lacking(active)), self._from_work_tree)

    def _earlier(self, tasks: list[Task]) -> Iterator[tuple[Task, str]]:
        return earlier_memories(self.project, self.files.catalog, tasks)

    def _from_work_tree(self, tasks: list[Task]) -> Iterator[tuple[Task, str]]:
        if self.project.ignores_memory():
            return
        places_of = layout.locator(self.project.tree, len(tasks))
        for task in tasks:
            places = places_of(task.key)
            copies = filter(None, (self.staged.memories.inspect(place, self.project.tree) for place in places))
            if own := next((copy for copy in copies if copy.owner == task and not copy.frozen), None):
                yield task, own.text
            elif not places and task.key in self.work.own and self.staged.started([task]):
                yield task, self._create(task)

    def _create(self, task: Task) -> str:
        """Write a memory for a task that is started in the index but not in the work tree."""
        if self.staged.dry_run:
            return ""
        ((_, text),) = earlier_or_new(self.project, self.staged.catalog, [task])
        self.project.tree.write(layout.new_path(self.project.tree, task.id, archived=False), text)
        return text

    def _remember(self, actions: list[Action]) -> None:
        for action in actions:
            text = self.project.tree.read(action.path) or ""
            self.work.made |= {f"{key} {short_hash(text)} {action.path}" for key in action.keys}

    def _take_back(self) -> None:
        """Undo what a rejected commit made, if its task has since been changed back and nobody has written in it."""
        for record in sorted(self.work.made):
            key, made, path = record.split(" ", 2)
            needed = CLOSED if layout.is_knowledge_path(path) else ("started", "unknown", *CLOSED)
            task = self.files.catalog.find(key)
            if task and self.files.planner.state(task) in needed:
                continue
            self.work.made.remove(record)
            untouched = short_hash(self.project.tree.read(path) or "") == made
            if untouched and not self.repo.files_at("HEAD", self.project.display(path)):
                self.project.tree.remove(path)
                self.index.remove(path)


def _work_for(project: Project, changes: list[Change]) -> PendingSync:
    # A merge brings other people's tasks along, and they are not ours to start a memory for.
    work = pending.touched(project, changes, own=require_repo(project.repo).operation() is None)
    work |= pending.load(project, "pending")
    work |= pending.load(project, "attempt")
    return work


def before_commit(project: Project, changes: list[Change], *, moves: bool, stamp: bool) -> list[Action]:
    with project.lock():
        work = _work_for(project, changes)
        if not work.keys:
            return []
        sync = CommitSync(project, work, changes)
        if stamp and project.settings.stamp is not False:
            stamp_edited(project, sync.index, changes, work.unstamped)
        work.unstamped.clear()
        actions = sync.run() if moves else []
        sync.index.flush()
        # Until post-commit confirms it, this commit may yet be rejected.
        pending.save(project, "attempt", work)
        pending.save(project, "pending", PendingSync())
        return actions


def inside_runner(project: Project, changes: list[Change]) -> None:
    """Handle the commit that installs our hooks: create now, and leave the moves to the next commit."""
    with project.lock():
        work = _work_for(project, changes)
        if work.keys:
            sync = CommitSync(project, work, changes)
            sync.create_only()
            sync.index.flush()
            work.unstamped |= missed_stamps(project, changes)
            pending.save(project, "pending", work)


def defer(project: Project, changes: list[Change], *, own: bool, eager: bool) -> list[Action]:
    """Record what these committed changes leave to be done, and return it."""
    with project.lock():
        work = pending.touched(project, changes, own=own)
        work.unstamped = missed_stamps(project, changes) if own else set()
        work |= pending.load(project, "pending")
        if not work.keys:
            return []
        sync = CommitSync(project, work, [], dry_run=True)
        actions = sync.staged.settle(work.keys) + sync.stage_missing()
        if eager:
            Reconciler(project, project.tree, Catalog(project.tree, work.task_paths)).settle(work.keys)
        work.restrict({key for action in actions for key in action.keys} | work.unstamped)
        pending.save(project, "pending", work)
        return actions
