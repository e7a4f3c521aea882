"""Finding and reading one task's memory. `view` waits for these imports, so they are few."""

import time
from typing import Any, NamedTuple

from backlog_memory.backlog import ids, usage
from backlog_memory.backlog.project import Project
from backlog_memory.backlog.tasks import Catalog, Task
from backlog_memory.base.console import runnable
from backlog_memory.base.errors import NotFoundError
from backlog_memory.gate.policy import Gate
from backlog_memory.lifecycle.listing import Outlook
from backlog_memory.memory import conflicts, header, layout
from backlog_memory.memory.layout import Place, read


class Viewed(NamedTuple):
    project: Project
    outlook: Outlook
    task_id: str
    place: Place
    text: str

    @property
    def notice(self) -> str:
        lines = ", ".join(f"{found.first_line}-{found.last_line}" for found in conflicts.find(self.text))
        if not lines:
            return ""
        path = self.project.display(self.place.path)
        return runnable(
            f"{path} is in conflict at lines {lines}, and both sides are shown. Run `backlog-memory resolve`, or "
            "edit it."
        )

    def as_markdown(self, *, with_notice: bool = False) -> str:
        text = Gate(self.project).outgoing(conflicts.without_markers(self.text))
        return f"{self.notice}\n\n{text}" if with_notice and self.notice else text

    def as_json(self) -> dict[str, Any]:
        from backlog_memory.memory.summary import summarise

        summary = summarise(self.text, self.task_id, Gate(self.project).masker(self.text))
        current = {
            "state": self.outlook.state(self.place),
            "updated": self.outlook.updated(self.place, header.read(self.text)),
        }
        return summary | current | {"path": self.project.display(self.place.path), "conflict": bool(self.notice)}


def key_for(project: Project, typed: str) -> str:
    return ids.key_of(ids.qualify(typed, project.prefix))


def require_task(project: Project, catalog: Catalog, key: str) -> Task | None:
    """None only in a bare folder, which has no tasks to check an id against."""
    task = catalog.find(key)
    if task is None and (project.config_path or catalog.all()):
        raise NotFoundError(f"There is no task {key}. `backlog task list` shows the ids.")
    return task


def existing(project: Project, key: str, outlook: Outlook | None = None) -> Place:
    place = (outlook or Outlook(project)).find(key) or next(
        (found for found in layout.places_of(project.tree, key) if found.aside), None
    )
    if place is None:
        require_task(project, Catalog(project.tree), key)
        raise NotFoundError(
            f"{key} has no memory. `backlog-memory create {key}` starts one, and `restore` brings one back."
        )
    return place


def view(project: Project, typed: str) -> Viewed:
    began, key, outlook = time.perf_counter(), key_for(project, typed), Outlook(project)
    try:
        place = existing(project, key, outlook)
        text = read(project, place)
    except NotFoundError:
        if not project.memory_dir.is_dir():
            raise
        with project.lock():  # a hook may have been moving the file just then
            place = existing(project, key, outlook)
            text = read(project, place)
    usage.record(project, "read", time.perf_counter() - began)
    return Viewed(project, outlook, (outlook.destination(place) or place).id, place, text)
