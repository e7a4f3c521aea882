"""Finding and reading one task's memory. `view` waits for these imports, so they are few."""

import time
from typing import Any, NamedTuple

from backlog_memory.backlog import ids, usage
from backlog_memory.backlog.project import Project
from backlog_memory.backlog.tasks import Catalog, Task
from backlog_memory.base import console
from backlog_memory.base.errors import NotFoundError
from backlog_memory.gate.policy import Gate
from backlog_memory.lifecycle.memories import Memories, Memory
from backlog_memory.memory import conflicts


class Viewed(NamedTuple):
    memories: Memories
    memory: Memory
    text: str

    @property
    def path(self) -> str:
        return self.memories.project.display(self.memory.file.place.path)

    @property
    def notice(self) -> str:
        lines = ", ".join(f"{found.first_line}-{found.last_line}" for found in conflicts.find(self.memory.file.text))
        if not lines:
            return ""
        return console.runnable(
            f"{self.path} is in conflict at lines {lines}, and both sides are shown. Run `backlog-memory resolve`, or "
            "edit it."
        )

    def as_markdown(self, *, with_notice: bool = False) -> str:
        text = Gate(self.memories.project).outgoing(conflicts.without_markers(self.text))
        return f"{self.notice}\n\n{text}" if with_notice and self.notice else text

    def as_json(self) -> dict[str, Any]:
        from backlog_memory.memory.summary import summarise

        summary = summarise(self.text, self.memory.task_id, Gate(self.memories.project).masker(self.text))
        current = {"state": self.memory.listed_as, "updated": self.memories.updated(self.memory)}
        return summary | current | {"path": self.path, "conflict": bool(self.notice)}


def key_for(project: Project, typed: str) -> str:
    return ids.key_of(ids.qualify(typed, project.prefix))


def require_task(project: Project, catalog: Catalog, key: str) -> Task | None:
    """None only in a bare folder, which has no tasks to check an id against."""
    task = catalog.find(key)
    if task is None and (project.config_path or catalog.all()):
        raise NotFoundError(f"There is no task {key}. `backlog task list` shows the ids.")
    return task


def require_memory(memories: Memories, key: str, found: Memory | None) -> Memory:
    if found is None:
        require_task(memories.project, memories.catalog, key)
        raise NotFoundError(
            f"{key} has no memory. `backlog-memory create {key}` starts one, and `restore` brings one back."
        )
    return found


def view(project: Project, typed: str) -> Viewed:
    began, key, memories = time.perf_counter(), key_for(project, typed), Memories(project)
    found = memories.find(key)
    if found is None and project.memory_dir.is_dir():
        with project.lock():  # a hook may have been moving the file just then
            found = memories.find(key)
    memory = require_memory(memories, key, found)
    viewed = Viewed(memories, memory, memory.read())
    usage.record(project, "read", time.perf_counter() - began)
    return viewed


def in_state(memories: Memories, state: str | None) -> list[Memory]:
    """`active`, `archived`, or with None both."""
    found = memories.active() if state == "active" else memories.all()
    return [memory for memory in found if state in (None, memory.listed_as)]


def listing(project: Project, state: str | None = None) -> list[dict[str, Any]]:
    memories, gate, rows = Memories(project), Gate(project), []
    for memory in in_state(memories, state):
        if memory.unreadable:
            console.remark(f"{memory.task_id} is unreadable: {memory.unreadable}")
        elif memory.file.frozen:
            console.remark(
                f"{project.display(memory.file.place.path)} is in conflict. `backlog-memory doctor` says more."
            )
        rows.append(
            {
                "task_id": memory.task_id,
                "title": gate.outgoing(memory.file.header.title),
                "state": memory.listed_as,
                "updated": None if memory.unreadable else memories.updated(memory),
            }
        )
    return rows
