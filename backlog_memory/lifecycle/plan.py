"""The state table: where each memory belongs, given its task. Nothing here changes a file."""

from collections.abc import Iterable
from typing import NamedTuple

from backlog_memory.backlog.catalog import Catalog
from backlog_memory.backlog.tasks import Task
from backlog_memory.backlog.workflow import State, Workflow, normalise
from backlog_memory.memory import layout
from backlog_memory.memory.header import Header
from backlog_memory.memory.layout import Place


class Copy(NamedTuple):
    """One file. A stash or a merge can leave a task's memory in several."""

    place: Place
    text: str
    header: Header
    owner: Task | None
    frozen: bool = False  # unreadable, in conflict or holding two tasks: for a person to settle
    unreadable: str = ""  # the cause, and what to do


class Goal(NamedTuple):
    """These files become one at `target`, or with None go to the trash."""

    task: Task | None
    sources: tuple[Copy, ...]
    target: str | None


def is_parked(task: Task, head: Header) -> bool:
    """Tell whether a memory is parked. Parking lasts for as long as the task keeps the status that it had."""
    return head.parked is not None and normalise(head.parked) == normalise(task.status or "-")


class Planner:
    def __init__(self, catalog: Catalog, workflow: Workflow, *, sharded: bool) -> None:
        self.catalog = catalog
        self.workflow = workflow
        self.sharded = sharded

    def state(self, task: Task) -> State:
        if not task.readable or self.is_contested(task):
            return "unknown"
        return self.workflow.state(task.status, task.folder)

    def is_contested(self, task: Task) -> bool:
        return task.live and len(self.catalog.holders(task.key)) > 1

    def home(self, task: Task, head: Header, current: Place | None = None) -> str | None:
        """Return the path at which this task's memory belongs, or None for the trash."""
        state, parked = self.state(task), is_parked(task, head)
        id_reused = not task.live and bool(self.catalog.holders(task.key))
        if id_reused or (state == "retired" and not parked):
            return None
        archived = (
            bool(current and current.archived) if state == "unknown" else parked or state not in ("waiting", "started")
        )
        if current and (current.key, current.archived, current.aside) == (task.key, archived, False):
            return current.path
        return layout.path_for(task.id, archived=archived, sharded=self.sharded)

    def goals(self, copies: list[Copy]) -> list[Goal]:
        groups: dict[str, list[Copy]] = {}
        goals = []
        for copy in (copy for copy in copies if not copy.frozen):
            if copy.owner is None:
                if self._is_displaced(copy):
                    goals.append(Goal(None, (copy,), target=None))
            elif not (self.is_contested(copy.owner) and copy.place.key == copy.owner.key):
                groups.setdefault(copy.owner.path, []).append(copy)
        goals += map(self._goal, groups.values())
        planned = {source.place.path for goal in goals for source in goal.sources}
        return _without_collisions(goals, (copy.place.path for copy in copies if copy.place.path not in planned))

    def _is_displaced(self, orphan: Copy) -> bool:
        """Tell whether a memory has lost its id to another task.

        Its task is gone and a new one has the id. An unreadable task might still be the old one.
        """
        key = orphan.place.key
        certain = all(task.readable for task in self.catalog.with_key(key)) and len(self.catalog.holders(key)) == 1
        return certain and not orphan.place.aside

    def _goal(self, group: list[Copy]) -> Goal:
        task = group[0].owner
        assert task
        # Of several copies, one that is already in place stays; best of all, one in the current layout.
        group.sort(key=lambda copy: [self.home(task, copy.header, at) != copy.place.path for at in (copy.place, None)])
        # With one copy parked and one not, someone has gone on working.
        head = next((copy.header for copy in group if copy.header.parked is None), group[0].header)
        target = self.home(task, head, group[0].place)
        if target is None and not all(holder.readable for holder in self.catalog.holders(task.key)):
            target = group[0].place.path
        return Goal(task, tuple(group), target)


def _without_collisions(goals: list[Goal], staying: Iterable[str]) -> list[Goal]:
    """Change the goals that would collide.

    No move lands on another task's file. Of two archived tasks with one id, the later one has reused it.
    """
    blocked, claimed, settled = set(staying), set(), []
    for goal in sorted(goals, key=lambda goal: goal.task.created if goal.task else "", reverse=True):
        if goal.task and goal.target in claimed and not goal.task.live:
            goal = goal._replace(target=None)
        elif goal.task and goal.target and (goal.target in blocked or goal.target in claimed):
            goal = goal._replace(target=layout.aside(goal.target, goal.task.title + goal.task.created))
        if goal.target:
            claimed.add(goal.target)
        settled.append(goal)
    return settled
