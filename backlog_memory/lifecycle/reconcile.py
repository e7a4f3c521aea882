"""Bringing one tree, the work tree or the index, into step with the tasks in that same tree.

Each step leaves files that the next run recognises, so a run that was killed is finished by the next.
"""

from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

from backlog_memory.backlog import ids
from backlog_memory.backlog.project import Project
from backlog_memory.backlog.tasks import Catalog, Task
from backlog_memory.backlog.trees import Tree
from backlog_memory.backlog.workflow import CLOSED
from backlog_memory.base import clock, console
from backlog_memory.base.errors import RefusedError
from backlog_memory.lifecycle.ownership import owner_of
from backlog_memory.lifecycle.plan import Goal, Memory, Planner, is_parked
from backlog_memory.lifecycle.promote import Promoter, may_teach
from backlog_memory.memory import conflicts, header, layout, trash
from backlog_memory.memory.layout import Place
from backlog_memory.memory.union import heal, mixes_tasks

Supplier = Callable[[list[Task]], Iterable[tuple[Task, str]]]


class Action(NamedTuple):
    task_id: str
    action: str  # create, archive, restore, rename, merge, update, remove or promote
    path: str
    keys: frozenset[str]


class Reconciler:
    def __init__(
        self, project: Project, tree: Tree, task_paths: Collection[str] = (), *, dry_run: bool = False
    ) -> None:
        self.project = project
        self.tree = tree
        self.dry_run = dry_run
        self.catalog = Catalog(tree, task_paths)
        self.planner = Planner(self.catalog, project.workflow, sharded=tree.exists(layout.SHARDED))
        self.promoter = Promoter(project, tree)
        self._accounted_for: set[str] = set()  # the paths of tasks that have a memory
        self._frozen_keys: set[str] = set()

    def inspect(self, place: Place, tree: Tree | None = None) -> Memory:
        try:
            text = (tree or self.tree).read(place.path) or ""
        except (OSError, RefusedError):
            return Memory(place, header.Header(), None, frozen=True)
        head, frozen = header.read(text), bool(conflicts.find(text)) or mixes_tasks(text)
        owner = owner_of(head, place.key, self.catalog)
        return Memory(place, head, owner, frozen, damaged=not frozen and heal(text) != text, teaches=may_teach(text))

    def survey(self, keys: Collection[str] | None) -> list[Memory]:
        """The memories with these ids, and those that stand where they may be going. None means all."""
        if keys is None:
            self.catalog.all()
            return [
                self.inspect(place)
                for place in console.progress(layout.all_places(self.tree), "Reading memories", 2000)
            ]
        found: list[Memory] = []
        seen, waiting = set(keys), sorted(keys)
        places_of = layout.locator(self.tree, len(keys))
        while waiting:
            for memory in map(self.inspect, places_of(waiting.pop())):
                found.append(memory)
                if memory.owner and memory.owner.key not in seen:
                    seen.add(memory.owner.key)
                    waiting.append(memory.owner.key)
        return found

    def settle(self, keys: Collection[str] | None) -> list[Action]:
        """Move, merge, mend and remove the memories that exist."""
        return self.carry_out(self.survey(keys))

    def carry_out(self, memories: list[Memory]) -> list[Action]:
        goals = self.planner.goals(memories)
        removed = {source.place.path for goal in goals if goal.target is None for source in goal.sources}
        self._accounted_for |= {
            memory.owner.path for memory in memories if memory.owner and memory.place.path not in removed
        }
        self._frozen_keys |= {memory.place.key for memory in memories if memory.frozen}
        promotions = [action for goal in goals for action in self._promote(goal)]
        work = [(goal, verb) for goal in goals if (verb := self._verb(goal))]
        if not self.dry_run:
            self._apply([goal for goal, _ in work])
        actions = [_action(goal, verb) for goal, verb in work]
        return sorted(actions + promotions, key=lambda action: ids.order(action.task_id))

    def lacking(self, keys: Collection[str] | None) -> list[Task]:
        """After `settle`: the tasks with these ids that have no memory."""
        tasks = (
            self.catalog.all()
            if keys is None
            else [task for key in sorted(keys) for task in self.catalog.with_key(key)]
        )
        return [
            task
            for task in tasks
            if task.path not in self._accounted_for and task.key not in self._frozen_keys
            if self.planner.state(task) != "unknown"
        ]

    def started(self, tasks: list[Task]) -> list[Task]:
        return [task for task in tasks if self.planner.state(task) == "started"]

    def supply(self, tasks: list[Task], supplier: Supplier) -> list[Action]:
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
        target = layout.place_of(goal.target) if goal.target else None
        if target is None or goal.task is None:
            return "remove"
        if len(goal.sources) > 1:
            return "merge"
        if target.archived != first.place.archived:
            return "archive" if target.archived else "restore"
        if target.path != first.place.path:
            return "rename"
        if first.damaged or self._header_is_behind(first.header, goal.task):
            text = self.tree.read(first.place.path) or ""
            return "update" if self._refreshed(text, goal.task) != text else None
        return None

    def _header_is_behind(self, head: header.Header, task: Task) -> bool:
        renumbered = head.task_id and ids.key_of(head.task_id) != task.key
        retitled = head.task_created and (head.title, head.task_created) != (task.title, task.created)
        return bool(renumbered or retitled or head.parked is not None)

    def _refreshed(self, text: str, task: Task) -> str:
        """The header has to keep up with the task, or a new title today and a new id tomorrow would lose it."""
        text, head = header.with_id(heal(text), task.id), header.read(text)
        if head.task_created and head.title != task.title:
            from backlog_memory.gate.policy import Gate

            text = header.with_field(text, header.TITLE, Gate(self.project).outgoing(task.title))
        if head.task_created and task.created and not clock.same_time(head.task_created, task.created):
            text = header.with_field(text, header.TASK_CREATED, task.created)
        still_parked = is_parked(task, head) or self.planner.state(task) == "unknown"
        return text if still_parked else header.unparked(text)

    def _apply(self, goals: list[Goal]) -> None:
        for goal in goals:
            for source in goal.sources if goal.target is None else ():
                self._discard(source.place)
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

    def _discard(self, place: Place) -> None:
        # The work tree's copy, with its unstaged notes, is the one to bring back.
        reason: trash.Reason = "removed" if self.tree is self.project.tree else "staged"
        trash.put(self.project, place.id, self.tree.read(place.path) or "", reason)
        self.tree.remove(place.path)

    def _make_way(self, path: str, goal: Goal, targets: set[str | None]) -> str:
        if path == goal.target or path not in targets:
            return path
        self.tree.move(path, layout.aside(path, path))
        return layout.aside(path, path)

    def _combine(self, goal: Goal, paths: list[str], task: Task, target: str) -> None:
        paths.sort(key=lambda path: path != target)
        if paths[0] != target:
            self.tree.move(paths[0], target)
        text = original = self.tree.read(target) or ""
        for path in paths[1:]:
            from backlog_memory.memory.merge import merge

            text = merge("", text, self.tree.read(path) or "").text
        if any(source.header.parked is None for source in goal.sources):
            text = header.unparked(text)
        if (text := self._refreshed(text, task)) != original:
            self.tree.write(target, text)
        for path in paths[1:]:
            self.tree.remove(path)

    def _promote(self, goal: Goal) -> list[Action]:
        texts = (self.tree.read(source.place.path) or "" for source in goal.sources if source.teaches)
        return [action for text in texts if goal.task for action in self._promote_text(goal.task, text)]

    def _promote_text(self, task: Task, text: str) -> list[Action]:
        if self.planner.state(task) not in CLOSED or not may_teach(text):
            return []
        paths = self.promoter.promote(task, text, dry_run=self.dry_run)
        return [Action(task.id, "promote", path, frozenset({task.key})) for path in paths]


def _action(goal: Goal, verb: str) -> Action:
    first = goal.sources[0].place
    keys = {source.place.key for source in goal.sources} | ({goal.task.key} if goal.task else set())
    return Action(goal.task.id if goal.task else first.id, verb, goal.target or first.path, frozenset(keys))
