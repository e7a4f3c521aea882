"""Operations on many memories at once."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import nullcontext
from typing import TYPE_CHECKING, Any

from backlog_memory.api.reading import require_task
from backlog_memory.api.writing import open_existing
from backlog_memory.backlog import ids
from backlog_memory.backlog.project import Project
from backlog_memory.backlog.tasks import Task
from backlog_memory.base import console
from backlog_memory.base.errors import NotFoundError
from backlog_memory.cli.parser import changing, key_for
from backlog_memory.lifecycle import parking
from backlog_memory.lifecycle.memories import Memories
from backlog_memory.lifecycle.restoring import Restored
from backlog_memory.memory import header, journal, layout
from backlog_memory.memory.layout import Place

if TYPE_CHECKING:
    from backlog_memory.lifecycle.reconcile import Action


def _rows(project: Project, actions: list[Action]) -> list[dict[str, str]]:
    return [
        {"task_id": action.task_id, "action": action.action, "path": project.display(action.path)} for action in actions
    ]


def sync(project: Project, typed: Sequence[str] = (), *, dry_run: bool = False) -> list[dict[str, str]]:
    from backlog_memory.lifecycle.reconcile import Reconciler
    from backlog_memory.lifecycle.sync import bring_into_step

    keys = {key_for(project, one) for one in typed} or None
    with nullcontext() if dry_run else changing(project, "sync"):
        work = Reconciler(project, project.tree, dry_run=dry_run)
        for key in sorted(keys or ()):
            if memory := work.memories.find(key):
                keys = {*(keys or ()), *(copy.place.key for copy in memory.copies)}
            elif not layout.places_of(project.tree, key):
                require_task(project, work.catalog, key)
        actions = bring_into_step(work, keys)
        if keys is None and not dry_run:
            from backlog_memory.lifecycle.wiped_notes import prune

            prune(project)
    for task in work.catalog.loaded():
        if not task.readable and (keys is None or task.key in keys):
            console.remark(
                f"warning: {project.display(task.path)} cannot be read, so any memory of {task.id} is left alone. "
                + task.problem
            )
    return _rows(project, actions)


def apply_status(project: Project, typed: str, status: str) -> list[dict[str, str]]:
    from backlog_memory.lifecycle.reconcile import Reconciler
    from backlog_memory.lifecycle.sync import bring_into_step

    key = key_for(project, typed)
    with changing(project, "sync"):
        work = Reconciler(project, project.tree)
        task = require_task(project, work.catalog, key) or _stand_in(project, ids.qualify(typed, project.prefix))
        work.catalog.assume(task._replace(status=status, path=f"tasks/{task.path.rpartition('/')[2]}"), instead_of=task)
        return _rows(project, bring_into_step(work, {key}))


def _stand_in(project: Project, task_id: str) -> Task:
    """Make up a task. In a bare folder, the task is whatever its memory says."""
    memory = Memories(project).find(ids.key_of(task_id))
    head = header.read(memory.read() if memory else "")
    return Task(f"tasks/{task_id}.md", task_id, ids.key_of(task_id), head.title, created=head.task_created)


def resolve(project: Project) -> list[dict[str, Any]]:
    from backlog_memory.merging import unmerged

    with changing(project, "resolve"):
        outcomes = unmerged.resolve(project)
    return [
        {"path": project.display(path), "settled": settled, "detail": console.runnable(detail)}
        for path, settled, detail in outcomes
    ]


def archive(project: Project, typed: str) -> Place:
    key = key_for(project, typed)
    with changing(project, "archive"):
        return parking.park(project, open_existing(project, key))


def restore(project: Project, typed: str) -> Restored:
    from backlog_memory.lifecycle import restoring

    key = key_for(project, typed)
    with changing(project, "restore"):
        return restoring.restore(Memories(project), key)


def forget_wiped(project: Project, typed: str) -> int:
    """Forget entries that someone deleted on purpose before any commit, which look just like wiped ones."""
    from backlog_memory.lifecycle.wiped_notes import lost_entries

    key = key_for(project, typed)
    with changing(project, "forget"):
        memories = Memories(project)
        memory = memories.find(key)
        lost = lost_entries(project, memories.catalog, key, memory.read() if memory else "")
        blocks = {(row.task_id, row.block) for row in lost}
        journal.forget(project, lambda row: (row.task_id, row.block) in blocks)
    return len(lost)


def delete(project: Project, typed: str, archived: bool | None = None) -> Place:
    """Move a memory to the trash.

    With `archived` set, only if the memory is in that state, or has a copy in that folder.
    """
    key = key_for(project, typed)
    with changing(project, "delete"):
        memory = open_existing(project, key)
        copies = [copy for copy in memory.copies if archived in (None, copy.place.archived)]
        if not copies and archived != (memory.listed_as == "archived"):
            raise NotFoundError(
                f"{key} has no {'archived' if archived else 'active'} memory. Pass archived={not archived}."
            )
        copies = copies or list(memory.copies)
        parking.discard(project, copies, "deleted")
    return copies[0].place
