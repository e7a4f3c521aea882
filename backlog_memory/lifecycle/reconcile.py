"""Bringing one tree, the work tree or the index, into step with the tasks in that same tree.

Each step leaves files that the next run recognises, so a run that was killed is finished by the next.
"""

from collections.abc import Callable, Collection, Iterable
from itertools import chain
from typing import NamedTuple

from backlog_memory.backlog import ids
from backlog_memory.backlog.catalog import Catalog
from backlog_memory.backlog.project import Project
from backlog_memory.backlog.tasks import CLOSED, Task
from backlog_memory.backlog.trees import Tree
from backlog_memory.base import clock, console
from backlog_memory.gate.policy import Gate
from backlog_memory.lifecycle.memories import Memories, joined
from backlog_memory.lifecycle.plan import Copy, Goal, is_parked
from backlog_memory.lifecycle.promote import Promoter, may_teach
from backlog_memory.lifecycle.recovery import earlier_or_new
from backlog_memory.memory import header, layout, store
from backlog_memory.memory.union import heal

Supplier = Callable[[list[Task]], Iterable[tuple[Task, str]]]


class Action(NamedTuple):
    task_id: str
    action: str  # create, archive, restore, rename, merge, update, remove or promote
    path: str
    keys: frozenset[str]


class Reconciler:
    """Moves, joins, creates and removes the memories of one tree until they match its tasks."""

    def __init__(self, project: Project, tree: Tree, catalog: Catalog | None = None, *, dry_run: bool = False) -> None:
        self.project = project
        self.tree = tree
        self.dry_run = dry_run
        self.memories = Memories(project, tree, catalog)
        self.catalog = self.memories.catalog
        self.planner = self.memories.planner
        self.promoter = Promoter(project, tree)
        self._accounted_for: set[str] = set()  # the paths of tasks that have a memory
        self._frozen_keys: set[str] = set()

    def settle(self, keys: Collection[str] | None) -> list[Action]:
        """Move, merge, mend and remove the memories that exist."""
        copies = self.memories.survey(keys)
        for copy in copies:
            if copy.unreadable:
                console.warn_once(f"the memory of {copy.place.id} is left alone: {copy.unreadable}")
        return self.settle_copies(copies)

    def settle_copies(self, copies: list[Copy]) -> list[Action]:
        goals = self.planner.goals(copies)
        removed = {source.place.path for goal in goals if goal.target is None for source in goal.sources}
        self._accounted_for |= {copy.owner.path for copy in copies if copy.owner and copy.place.path not in removed}
        self._frozen_keys |= {copy.place.key for copy in copies if copy.frozen}
        promotions = [action for goal in goals for action in self._promote(goal)]
        work = [(goal, verb) for goal in goals if (verb := self._verb(goal))]
        if not self.dry_run:
            self._apply([goal for goal, _ in work])
        actions = [_action(goal, verb) for goal, verb in work]
        return sorted(actions + promotions, key=lambda action: ids.order(action.task_id))

    def lacking(self, keys: Collection[str] | None) -> list[Task]:
        """List the tasks with these ids that have no memory. Call `settle` first."""
        tasks = self.catalog.all() if keys is None else chain.from_iterable(map(self.catalog.with_key, sorted(keys)))
        return [
            task
            for task in tasks
            if task.path not in self._accounted_for and task.key not in self._frozen_keys
            if self.planner.state(task) != "unknown"
        ]

    def started(self, tasks: list[Task]) -> list[Task]:
        return [task for task in tasks if self.planner.state(task) == "started"]

    def create_missing(self, tasks: list[Task], supplier: Supplier) -> list[Action]:
        """Give these tasks the memories that `supplier` has for them."""
        actions = []
        for task, text in supplier(tasks) if tasks else ():
            head = header.read(text)
            target = self.planner.home(task, head)
            if target is None or task.path in self._accounted_for or (self.tree.exists(target) and not self.dry_run):
                continue
            if not self.dry_run:
                self.tree.write(target, self._refreshed(text, task))
            self._accounted_for.add(task.path)
            actions += [Action(task.id, "create", target, frozenset({task.key})), *self._promote_text(task, text)]
        return actions

    def _verb(self, goal: Goal) -> str | None:
        first = goal.sources[0]
        target = layout.parse_path(goal.target) if goal.target else None
        if target is None or goal.task is None:
            return "remove"
        if len(goal.sources) > 1:
            return "merge"
        if target.archived != first.place.archived:
            return "archive" if target.archived else "restore"
        if target.path != first.place.path:
            return "rename"
        if self._header_is_behind(first.header, goal.task) or heal(first.text) != first.text:
            return "update" if self._refreshed(first.text, goal.task) != first.text else None
        return None

    def _header_is_behind(self, head: header.Header, task: Task) -> bool:
        renumbered = head.task_id and ids.key_of(head.task_id) != task.key
        retitled = head.task_created and (head.title, head.task_created) != (task.title, task.created)
        return bool(renumbered or retitled or head.parked is not None)

    def _refreshed(self, text: str, task: Task) -> str:
        """Bring a memory's header up to date.

        The header has to keep up with the task, or a new title today and a new id tomorrow would lose it.
        """
        text, head = header.with_id(heal(text), task.id), header.read(text)
        if head.task_created and head.title != task.title:
            text = header.with_field(text, header.TITLE, Gate(self.project).outgoing(task.title))
        if head.task_created and task.created and not clock.same_time(head.task_created, task.created):
            text = header.with_field(text, header.TASK_CREATED, task.created)
        still_parked = is_parked(task, head) or self.planner.state(task) == "unknown"
        return text if still_parked else header.unparked(text)

    def _apply(self, goals: list[Goal]) -> None:
        for goal in goals:
            if goal.target is None:
                self._discard(goal.sources)
        # Two tasks can swap ids, so files that stand in another's way step aside first.
        targets = {goal.target for goal in goals}
        moving = [
            (goal, [self._make_way(source.place.path, goal, targets) for source in goal.sources])
            for goal in goals
            if goal.target
        ]
        for goal, paths in console.progress(moving, "Moving memories"):
            assert goal.task and goal.target
            self._combine(goal, paths, goal.task, goal.target)

    def _discard(self, copies: tuple[Copy, ...]) -> None:
        # The work tree's copy, with its unstaged notes, is the one to bring back.
        reason: store.TrashReason = "removed" if self.tree is self.project.tree else "staged"
        store.put_in_trash(self.project, copies[0].place.id, joined([copy.text for copy in copies]), reason)
        for copy in copies:
            self.tree.remove(copy.place.path)

    def _make_way(self, path: str, goal: Goal, targets: set[str | None]) -> str:
        if path == goal.target or path not in targets:
            return path
        self.tree.move(path, layout.aside(path, path))
        return layout.aside(path, path)

    def _combine(self, goal: Goal, paths: list[str], task: Task, target: str) -> None:
        paths.sort(key=lambda path: path != target)
        if paths[0] != target:
            self.tree.move(paths[0], target)
        texts = [self.tree.read(path) or "" for path in (target, *paths[1:])]
        text = joined(texts)
        if any(source.header.parked is None for source in goal.sources):
            text = header.unparked(text)
        if (text := self._refreshed(text, task)) != texts[0]:
            self.tree.write(target, text)
        for path in paths[1:]:
            self.tree.remove(path)

    def _promote(self, goal: Goal) -> list[Action]:
        return self._promote_text(goal.task, joined([copy.text for copy in goal.sources])) if goal.task else []

    def _promote_text(self, task: Task, text: str) -> list[Action]:
        if self.planner.state(task) not in CLOSED or not may_teach(text):
            return []
        paths = self.promoter.promote(task, text, dry_run=self.dry_run)
        return [Action(task.id, "promote", path, frozenset({task.key})) for path in paths]


def _action(goal: Goal, verb: str) -> Action:
    first = goal.sources[0].place
    keys = {source.place.key for source in goal.sources} | ({goal.task.key} if goal.task else set())
    return Action(goal.task.id if goal.task else first.id, verb, goal.target or first.path, frozenset(keys))


def bring_into_step(work: Reconciler, keys: Collection[str] | None) -> list[Action]:
    """Bring the memories with these ids into step.

    None means every task. The caller holds the project's lock, unless this is a dry run.
    """
    return work.settle(keys) + start_memories(work, keys)


def start_memories(work: Reconciler, keys: Collection[str] | None) -> list[Action]:
    def supplier(tasks: list[Task]) -> list[tuple[Task, str]]:
        return [(task, "") for task in tasks] if work.dry_run else earlier_or_new(work.project, work.catalog, tasks)

    return work.create_missing(work.started(work.lacking(keys)), supplier)
