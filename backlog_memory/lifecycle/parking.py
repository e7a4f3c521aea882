"""Moves that a person asks for: parking a memory, and getting one back. Callers hold the project's lock."""

from backlog_memory.backlog.project import Project
from backlog_memory.backlog.tasks import Catalog, Task
from backlog_memory.backlog.workflow import CLOSED, State
from backlog_memory.base.errors import NotFoundError
from backlog_memory.lifecycle.ownership import owner_of
from backlog_memory.memory import header, layout, store
from backlog_memory.memory.layout import Place


def state_of(project: Project, task: Task | None) -> State:
    return project.workflow.state(task.status, task.folder) if task and task.readable else "unknown"


def relocate(project: Project, place: Place, text: str, *, archived: bool) -> Place:
    """Write first, then move: a crash in between leaves a file that the next `sync` puts right."""
    if text != layout.read(project, place):
        project.tree.write(place.path, text)
    if place.archived == archived:
        return place
    target = layout.new_path(project.tree, place.id, archived=archived)
    if (other := project.tree.read(target)) is None:
        project.tree.move(place.path, target)
    elif header.same_task(header.read(other), header.read(text)):
        from backlog_memory.memory.merge import merge

        project.tree.write(target, merge("", text, other).text)
        project.tree.remove(place.path)
    else:
        project.tree.move(place.path, target := layout.aside(target, text))
    return place._replace(path=target, archived=archived)


def archive(project: Project, catalog: Catalog, place: Place) -> Place:
    text = layout.read(project, place)
    store.refuse_if_conflicted(project, place.path, text)
    task = owner_of(header.read(text), place.key, catalog)
    needs_parking = task and state_of(project, task) not in CLOSED
    return relocate(project, place, header.parked(text, task.status) if task and needs_parking else text, archived=True)


def restore(project: Project, catalog: Catalog, key: str) -> tuple[Place, int]:
    """Put a memory back where it can be used, with any notes that were wiped. Returns where, and how many."""
    from backlog_memory.lifecycle import wiped_notes
    from backlog_memory.lifecycle.earlier_copies import Revival

    task = catalog.find(key)
    place = layout.find(project.tree, key)
    text = layout.read(project, place) if place else Revival(project, catalog).earlier(key, task)
    lost = wiped_notes.lost_entries(project, catalog, key, text or "")
    if text is None and not lost:
        raise NotFoundError(
            f"Neither the trash nor git history has a memory for {key}. In a shallow clone, run `git fetch "
            "--unshallow`."
        )
    task_id, state = task.id if task else key, state_of(project, task)
    text = wiped_notes.with_entries(project, text, lost, task_id, task)
    text = header.parked(text, task.status) if task and state == "retired" else header.unparked(text)
    if not place:
        path = layout.new_path(project.tree, task_id, archived=state in CLOSED)
        project.tree.write(path, header.with_id(text, task_id))
        return Place(path, task_id, key, archived=state in CLOSED, aside=False), len(lost)
    return relocate(project, place, text, archived=state in CLOSED), len(lost)
