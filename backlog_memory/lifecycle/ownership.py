"""Which task a memory belongs to. An id is not an identity, so the title and the creation date have a say."""

import re
from collections.abc import Iterable

from backlog_memory.backlog import ids
from backlog_memory.backlog.catalog import Catalog
from backlog_memory.backlog.tasks import Task
from backlog_memory.base import clock
from backlog_memory.base.text import slug
from backlog_memory.memory.header import Header, read


def owner_of(head: Header, key: str, catalog: Catalog) -> Task | None:
    """Find a memory's task by title and date first, then id and date, then id and title.

    Without a date the id decides.
    """
    if exact := _best(task for task in _with_id(catalog, key) if _titled(task, head) and _born(task, head)):
        return exact
    if not head.task_created and (by_id := _best(_with_id(catalog, key))):
        return by_id
    # Only a renumbered, retitled or deleted task gets this far and makes us read the whole backlog.
    namesakes = [task for task in _with_title(catalog, head) if _born(task, head)]
    return (
        _only(namesakes)
        or _only(task for task in namesakes if ids.numbers_of(task.key) == ids.numbers_of(key))
        or _best(task for task in _with_id(catalog, key) if _born(task, head))
        or _best(task for task in _with_id(catalog, key) if _titled(task, head))
        or _best(task for task in _with_id(catalog, key) if _is_filed_under(task, head.title))
        or _only(task for task in _with_new_prefix(catalog, key) if _born(task, head))
    )


def may_belong_to(task: Task, opening: str, key: str) -> bool:
    """Tell whether `owner_of` could give a memory with another id to this task.

    Asking that outright reads every task.
    """
    if key.rpartition("-")[2] == task.key.rpartition("-")[2]:
        return True
    could_hold_title = task.title.casefold() in opening.casefold() or "[REDACTED:" in opening
    return could_hold_title and _titled(task, read(opening))


def _with_id(catalog: Catalog, key: str) -> list[Task]:
    return [task for task in catalog.with_key(key) if task.readable]


def _with_title(catalog: Catalog, head: Header) -> list[Task]:
    if "[REDACTED:" in head.title:
        return [task for task in catalog.all() if _titled(task, head)]
    return [task for task in catalog.with_title(head.title) if head.title]


def _with_new_prefix(catalog: Catalog, key: str) -> list[Task]:
    """List the tasks with this number, once no live task has this prefix any more. Drafts are numbered apart."""
    prefix, live = ids.prefix_of(key), [task for task in catalog.all() if task.live and task.folder != "drafts"]
    if prefix == "draft" or catalog.with_key(key) or any(task.key.startswith(prefix + "-") for task in live):
        return []
    return [task for task in live if task.readable and ids.numbers_of(task.key) == ids.numbers_of(key)]


def _titled(task: Task, head: Header) -> bool:
    if "[REDACTED:" not in head.title:
        return bool(head.title) and task.title.casefold() == head.title.casefold()
    opening, *_, closing = re.split(r"\[REDACTED:[^\]]*\]?", head.title)
    return task.title.startswith(opening) and task.title.endswith(closing)


def _is_filed_under(task: Task, title: str) -> bool:
    """Tell whether a task's file is named after a title.

    An edit keeps the file's name, and a new task would have a name of its own.
    """
    return bool(slug(title)) and slug(task.path.partition(" - ")[2][:-3]) == slug(title)


def _born(task: Task, head: Header) -> bool:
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
