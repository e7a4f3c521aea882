"""Writing memory files in the work tree. Callers hold the project's lock."""

from backlog_memory.backlog.project import Project
from backlog_memory.backlog.trees import check_size
from backlog_memory.base import clock
from backlog_memory.base.errors import RefusedError
from backlog_memory.base.text import byte_size
from backlog_memory.memory import conflicts, header, journal, trash
from backlog_memory.memory.blocks import add_blocks
from backlog_memory.memory.entries import Entry
from backlog_memory.memory.layout import Place


def refuse_if_conflicted(project: Project, path: str, text: str) -> None:
    if conflicts.find(text):
        raise RefusedError(
            f"Nothing was written: {project.display(path)} is in conflict. Run `backlog-memory resolve`, or edit "
            "the file."
        )


def save(project: Project, path: str, text: str) -> None:
    check_size(project.display(path), byte_size(text))
    project.tree.write(path, header.stamped(text, clock.iso()) if project.settings.stamp else text)


def append(project: Project, place: Place, text: str, blocks: list[tuple[str, str]]) -> list[str]:
    """Write `text` with more entries, each given as its section and its block, and return their refs."""
    refuse_if_conflicted(project, place.path, text)
    save(project, place.path, add_blocks(text, blocks))
    # After the file, so that a refused or failed write is never offered back as a lost note.
    journal.record(project, place.id, header.read(text), blocks)
    return [f"{place.id}#{Entry(section, block, '').hash}" for section, block in blocks]


def clear(project: Project, place: Place, old: str, fresh: str) -> None:
    was = header.read(old)
    trash.put(project, place.id, old, "cleared")
    journal.forget(project, lambda row: header.same_task(row.header, was._replace(task_id=place.id)))
    fresh = header.with_field(fresh, header.CREATED, was.created) if was.created else fresh
    project.tree.write(place.path, header.parked(fresh, was.parked) if was.parked else fresh)
