"""Getting a task's memory ready to be written. Callers hold the project's lock.

Every write starts here, which is what keeps one from replacing a file that it has not read.
"""

import os

from backlog_memory.backlog.project import Project
from backlog_memory.backlog.tasks import Task
from backlog_memory.backlog.workflow import CLOSED, State
from backlog_memory.base.errors import RefusedError
from backlog_memory.lifecycle.memories import Memories, Memory
from backlog_memory.memory import header, layout
from backlog_memory.memory.layout import Place


def open_memory(memories: Memories, key: str) -> Memory | None:
    """Return the task's memory as one file that bears its id. Whatever else has that name moves on first."""
    project, memory = memories.project, memories.find(key)
    places = [copy.place for copy in memory.copies] if memory else layout.places_of(project.tree, key)
    for place in places:
        _require_checked_out(project, place)
    if places and (memory is None or [place.key for place in places] != [key]):
        from backlog_memory.lifecycle.reconcile import Reconciler  # `append` seldom needs it, and would wait for it

        Reconciler(project, project.tree).settle({key, *(place.key for place in places)})
        memory = Memories(project).find(key)
    if memory and memory.unreadable:
        raise RefusedError(memory.unreadable)
    return memory


def _require_checked_out(project: Project, place: Place) -> None:
    if not project.tree.is_checked_out(place.path):
        raise RefusedError(
            f"Nothing was written: {project.display(place.path)} is outside this sparse checkout. "
            f"Run `git sparse-checkout add {project.display(layout.ACTIVE)}`, then try again."
        )


def new_file(project: Project, task_id: str, task: Task | None, text: str) -> tuple[Place, str]:
    """Return where a memory that has no file goes, and its text.

    A retired task's is parked, or a commit would remove it.
    """
    state = project.state_of(task)
    place = layout.place_of(layout.new_path(project.tree, task_id, archived=state in CLOSED))
    assert place
    if os.path.lexists(project.tree.locate(place.path)):
        raise RefusedError(
            f"Nothing was written: {project.display(place.path)} is in the way, and is not the memory of {task_id}. "
            "`backlog-memory doctor` says what is wrong with it."
        )
    return place, as_resumed(header.with_id(text, task_id), task, state)


def as_resumed(text: str, task: Task | None, state: State) -> str:
    return header.parked(text, task.status) if task and state == "retired" else header.unparked(text)
