"""Putting a memory back where it can be used, with any notes that were wiped. Callers hold the project's lock."""

from typing import NamedTuple

from backlog_memory.base.errors import NotFoundError
from backlog_memory.lifecycle import parking, wiped_notes
from backlog_memory.lifecycle.earlier_copies import MemoryRecovery
from backlog_memory.lifecycle.memories import Memories
from backlog_memory.lifecycle.opening import new_file, open_memory
from backlog_memory.memory import templates
from backlog_memory.memory.layout import Place


class Restored(NamedTuple):
    place: Place
    recovered: int  # entries from the journal
    changed: bool


def restore(memories: Memories, key: str) -> Restored:
    project, catalog = memories.project, memories.catalog
    memory, task = open_memory(memories, key), catalog.find(key)
    text = memory.file.text if memory else MemoryRecovery(project, catalog).earlier(key, task)
    lost = wiped_notes.lost_entries(project, catalog, key, text or "")
    if text is None and not lost:
        raise NotFoundError(
            f"Neither the trash nor git history has a memory for {key}. In a shallow clone, run `git fetch "
            "--unshallow`."
        )
    task_id = task.id if task else key
    text = templates.render(project, task_id, task) if text is None else text
    text = wiped_notes.with_entries(project, task_id, text, lost)
    if memory:
        place = parking.resume(project, memory, text)
        is_as_before = place == memory.file.place and project.tree.read(place.path) == memory.file.text
        return Restored(place, len(lost), changed=not is_as_before)
    place, text = new_file(project, task_id, task, text)
    project.tree.write(place.path, text)
    return Restored(place, len(lost), changed=True)
