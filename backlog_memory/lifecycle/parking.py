"""Moves that a person asks for: parking a memory, removing it, getting it back. Callers hold the project's lock."""

from backlog_memory.backlog.project import Project
from backlog_memory.backlog.workflow import CLOSED
from backlog_memory.lifecycle.memories import Memory, joined
from backlog_memory.lifecycle.opening import as_resumed
from backlog_memory.lifecycle.plan import Copy
from backlog_memory.memory import header, layout, store, trash
from backlog_memory.memory.layout import Place


def park(project: Project, memory: Memory) -> Place:
    place, text = memory.file.place, memory.file.text
    store.refuse_if_conflicted(project, place.path, text)
    if memory.task and memory.state != "closed":
        text = header.parked(text, memory.task.status)
    return _relocate(project, place, text, archived=True)


def resume(project: Project, memory: Memory, text: str) -> Place:
    """Give a memory this text, and put it where its task's state says, parked or not."""
    state = project.state_of(memory.task)
    return _relocate(project, memory.file.place, as_resumed(text, memory.task, state), archived=state in CLOSED)


def discard(project: Project, copies: list[Copy], reason: trash.Reason) -> None:
    trash.put(project, copies[0].place.id, joined([copy.text for copy in copies]), reason)
    for copy in copies:
        project.tree.remove(copy.place.path)


def _relocate(project: Project, place: Place, text: str, *, archived: bool) -> Place:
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
