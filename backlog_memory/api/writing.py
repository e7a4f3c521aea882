"""Writing one task's memory."""

from typing import TYPE_CHECKING

from backlog_memory.api.reading import require_memory, require_task
from backlog_memory.backlog import ids
from backlog_memory.backlog.project import Project
from backlog_memory.base.errors import ExistsError
from backlog_memory.cli.parser import changing, key_for
from backlog_memory.lifecycle.memories import Memories, Memory
from backlog_memory.lifecycle.opening import new_file, open_memory
from backlog_memory.memory import store
from backlog_memory.memory.layout import Place

if TYPE_CHECKING:
    pass


def open_existing(project: Project, key: str) -> Memory:
    memories = Memories(project)
    return require_memory(memories, key, open_memory(memories, key))


def first_file(memories: Memories, typed: str, template: str | None = None) -> tuple[Place, str]:
    """Return the place and text of a task's first memory: its earlier one, unless someone asked to start afresh."""
    from backlog_memory.lifecycle.earlier_copies import earlier_or_new, was_deleted_on_request
    from backlog_memory.memory import templates

    project, key = memories.project, key_for(memories.project, typed)
    task = require_task(project, memories.catalog, key)
    task_id = task.id if task else ids.qualify(typed, project.prefix)
    if task and not template and not was_deleted_on_request(project, key):
        ((_, text),) = earlier_or_new(project, memories.catalog, [task])
    else:
        text = templates.render(project, task_id, task, template)
    return new_file(project, task_id, task, text)


def create(project: Project, typed: str, template: str | None = None) -> Place:
    key = key_for(project, typed)
    with changing(project, "create"):
        memories = Memories(project)
        if memory := open_memory(memories, key):
            raise ExistsError(
                f"{project.display(memory.file.place.path)} exists already. `backlog-memory clear {key} --confirm` "
                "starts it afresh."
            )
        place, text = first_file(memories, typed, template)
        project.tree.write(place.path, text)
    return place


def clear(project: Project, typed: str, template: str | None = None) -> Place:
    from backlog_memory.memory import templates

    key = key_for(project, typed)
    with changing(project, "clear"):
        memory = open_existing(project, key)
        place = memory.file.place
        store.clear(project, place, memory.file.text, templates.render(project, place.id, memory.task, template))
    return place
