"""Which task each memory belongs to, and where it should therefore be. Nothing here changes a file."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from backlog_memory.backlog import ids
from backlog_memory.backlog.catalog import Catalog
from backlog_memory.backlog.tasks import Task, TaskState, Workflow, normal_status
from backlog_memory.base import clock
from backlog_memory.base.text import slug
from backlog_memory.memory import layout
from backlog_memory.memory.header import Header, read
from backlog_memory.memory.layout import MemoryPath


class Copy(NamedTuple):
    """One file. A stash or a merge can leave a task's memory in several."""

    place: MemoryPath
    text: str
    header: Header
    owner: Task | None
    frozen: bool = False  # unreadable, in conflict or holding two tasks: for a person to settle
    unreadable: str = ""  # the cause, and what to do


class Goal(NamedTuple):
    """Where some files of one memory should end up: joined at `target`, or with None in the trash."""

    task: Task | None
    sources: tuple[Copy, ...]
    target: str | None


def is_parked(task: Task, head: Header) -> bool:
    """Tell whether a memory is parked. Parking lasts for as long as the task keeps the status that it had."""
    return head.parked is not None and normal_status(head.parked) == normal_status(task.status or "-")


class Planner:
    """Decides where each memory belongs."""

    def __init__(self, catalog: Catalog, workflow: Workflow, *, sharded: bool) -> None:
        self.catalog = catalog
        self.workflow = workflow
        self.sharded = sharded

    def state(self, task: Task) -> TaskState:
        if not task.readable or self.is_contested(task):
            return "unknown"
        return self.workflow.state(task.status, task.folder)

    def is_contested(self, task: Task) -> bool:
        return task.live and len(self.catalog.holders(task.key)) > 1

    def home(self, task: Task, head: Header, current: MemoryPath | None = None) -> str | None:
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


def owner_of(head: Header, key: str, catalog: Catalog) -> Task | None:
    """Find a memory's task by title and date first, then id and date, then id and title.

    Without a date the id decides.
    """
    if exact := _best(
        task for task in _with_id(catalog, key) if _has_same_title(task, head) and _has_same_date(task, head)
    ):
        return exact
    if not head.task_created and (by_id := _best(_with_id(catalog, key))):
        return by_id
    # Only a renumbered, retitled or deleted task gets this far and makes us read the whole backlog.
    namesakes = [task for task in _with_title(catalog, head) if _has_same_date(task, head)]
    return (
        _only(namesakes)
        or _only(task for task in namesakes if ids.numbers_of(task.key) == ids.numbers_of(key))
        or _best(task for task in _with_id(catalog, key) if _has_same_date(task, head))
        or _best(task for task in _with_id(catalog, key) if _has_same_title(task, head))
        or _best(task for task in _with_id(catalog, key) if _is_filed_under(task, head.title))
        or _only(task for task in _with_new_prefix(catalog, key) if _has_same_date(task, head))
    )


def may_belong_to(task: Task, opening: str, key: str) -> bool:
    """Tell whether `owner_of` could give a memory with another id to this task.

    Asking that outright reads every task.
    """
    if key.rpartition("-")[2] == task.key.rpartition("-")[2]:
        return True
    could_hold_title = task.title.casefold() in opening.casefold() or "[REDACTED:" in opening
    return could_hold_title and _has_same_title(task, read(opening))


def _with_id(catalog: Catalog, key: str) -> list[Task]:
    return [task for task in catalog.with_key(key) if task.readable]


def _with_title(catalog: Catalog, head: Header) -> list[Task]:
    if "[REDACTED:" in head.title:
        return [task for task in catalog.all() if _has_same_title(task, head)]
    return [task for task in catalog.with_title(head.title) if head.title]


def _with_new_prefix(catalog: Catalog, key: str) -> list[Task]:
    """List the tasks with this number, once no live task has this prefix any more. Drafts are numbered apart."""
    prefix, live = ids.prefix_of(key), [task for task in catalog.all() if task.live and task.folder != "drafts"]
    if prefix == "draft" or catalog.with_key(key) or any(task.key.startswith(prefix + "-") for task in live):
        return []
    return [task for task in live if task.readable and ids.numbers_of(task.key) == ids.numbers_of(key)]


def _has_same_title(task: Task, head: Header) -> bool:
    if "[REDACTED:" not in head.title:
        return bool(head.title) and task.title.casefold() == head.title.casefold()
    opening, *_, closing = re.split(r"\[REDACTED:[^\]]*\]?", head.title)
    return task.title.startswith(opening) and task.title.endswith(closing)


def _is_filed_under(task: Task, title: str) -> bool:
    """Tell whether a task's file is named after a title.

    An edit keeps the file's name, and a new task would have a name of its own.
    """
    return bool(slug(title)) and slug(task.path.partition(" - ")[2][:-3]) == slug(title)


def _has_same_date(task: Task, head: Header) -> bool:
    return not head.task_created or clock.same_time(task.created, head.task_created)


def _best(tasks: Iterable[Task]) -> Task | None:
    return max(tasks, key=lambda task: (task.live, task.created), default=None)


def _only(tasks: Iterable[Task]) -> Task | None:
    """Return the one candidate, counting archived ones only when no live one fits.

    None if that leaves a choice of ids.
    """
    found = list(tasks)
    found = [task for task in found if task.live] or found
    return found[0] if len({task.key for task in found}) == 1 else None
