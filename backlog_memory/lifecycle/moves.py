"""What a person asks of one memory: to open it for writing, park it, remove it or restore it.

Callers hold the project's lock.
"""

import os
from typing import NamedTuple

from backlog_memory.backlog.project import Project
from backlog_memory.backlog.tasks import CLOSED, Task, TaskState
from backlog_memory.base.errors import NotFoundError, RefusedError
from backlog_memory.lifecycle import recovery
from backlog_memory.lifecycle.memories import Memories, Memory, joined
from backlog_memory.lifecycle.plan import Copy
from backlog_memory.lifecycle.reconcile import Reconciler
from backlog_memory.lifecycle.recovery import MemoryRecovery
from backlog_memory.memory import header, layout, store, templates
from backlog_memory.memory.layout import MemoryPath


def open_memory(memories: Memories, key: str) -> Memory | None:
    """Return the task's memory as one file that bears its id. Whatever else has that name moves on first."""
    project, memory = memories.project, memories.find(key)
    places = [copy.place for copy in memory.copies] if memory else layout.places_of(project.tree, key)
    for place in places:
        _require_checked_out(project, place)
    if places and (memory is None or [place.key for place in places] != [key]):
        Reconciler(project, project.tree).settle({key, *(place.key for place in places)})
        memory = Memories(project).find(key)
    if memory and memory.unreadable:
        raise RefusedError(memory.unreadable)
    return memory


def _require_checked_out(project: Project, place: MemoryPath) -> None:
    if not project.tree.is_checked_out(place.path):
        raise RefusedError(
            f"Nothing was written: {project.display(place.path)} is outside this sparse checkout. "
            f"Run `git sparse-checkout add {project.display(layout.ACTIVE)}`, then try again."
        )


def new_file(project: Project, task_id: str, task: Task | None, text: str) -> tuple[MemoryPath, str]:
    """Return where a memory that has no file goes, and its text.

    A retired task's is parked, or a commit would remove it.
    """
    state = project.state_of(task)
    place = layout.parse_path(layout.new_path(project.tree, task_id, archived=state in CLOSED))
    assert place
    if os.path.lexists(project.tree.locate(place.path)):
        raise RefusedError(
            f"Nothing was written: {project.display(place.path)} is in the way, and is not the memory of {task_id}. "
            "`backlog-memory doctor` says what is wrong with it."
        )
    return place, as_resumed(header.with_id(text, task_id), task, state)


def as_resumed(text: str, task: Task | None, state: TaskState) -> str:
    return header.parked(text, task.status) if task and state == "retired" else header.unparked(text)


def park(project: Project, memory: Memory) -> MemoryPath:
    place, text = memory.file.place, memory.file.text
    store.refuse_if_conflicted(project, place.path, text)
    if memory.task and memory.state != "closed":
        text = header.parked(text, memory.task.status)
    return _relocate(project, place, text, archived=True)


def resume(project: Project, memory: Memory, text: str) -> MemoryPath:
    """Give a memory this text, and put it where its task's state says, parked or not."""
    state = project.state_of(memory.task)
    return _relocate(project, memory.file.place, as_resumed(text, memory.task, state), archived=state in CLOSED)


def discard(project: Project, copies: list[Copy], reason: store.TrashReason) -> None:
    store.put_in_trash(project, copies[0].place.id, joined([copy.text for copy in copies]), reason)
    for copy in copies:
        project.tree.remove(copy.place.path)


def _relocate(project: Project, place: MemoryPath, text: str, *, archived: bool) -> MemoryPath:
    """Write first, then move: a crash in between leaves a file that the next `sync` puts right."""
    if text != project.tree.read(place.path):
        project.tree.write(place.path, text)
    if place.archived == archived:
        return place
    target = layout.new_path(project.tree, place.id, archived=archived)
    if (other := project.tree.read(target)) is None:
        project.tree.move(place.path, target)
    elif header.same_task(header.read(other), header.read(text)):
        project.tree.write(target, joined([text, other]))
        project.tree.remove(place.path)
    else:
        project.tree.move(place.path, target := layout.aside(target, text))
    return place._replace(path=target, archived=archived)


class Restored(NamedTuple):
    place: MemoryPath
    recovered: int  # entries from the journal
    changed: bool


def restore(memories: Memories, key: str) -> Restored:
    project, catalog = memories.project, memories.catalog
    memory, task = open_memory(memories, key), catalog.find(key)
    text = memory.file.text if memory else MemoryRecovery(project, catalog).earlier(key, task)
    lost = recovery.lost_entries(project, catalog, key, text or "")
    if text is None and not lost:
        raise NotFoundError(
            f"Neither the trash nor git history has a memory for {key}. In a shallow clone, run `git fetch "
            "--unshallow`."
        )
    task_id = task.id if task else key
    text = templates.render(project, task_id, task) if text is None else text
    text = recovery.with_entries(project, task_id, text, lost)
    if memory:
        place = resume(project, memory, text)
        is_as_before = place == memory.file.place and project.tree.read(place.path) == memory.file.text
        return Restored(place, len(lost), changed=not is_as_before)
    place, text = new_file(project, task_id, task, text)
    project.tree.write(place.path, text)
    return Restored(place, len(lost), changed=True)
