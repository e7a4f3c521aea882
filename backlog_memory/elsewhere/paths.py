"""What a path of the repository is to the backlog."""

from backlog_memory.backlog import ids
from backlog_memory.backlog.project import Project
from backlog_memory.backlog.tasks import is_task_path
from backlog_memory.memory import layout


def task_key(project: Project, path: str) -> str | None:
    """The task whose file or memory this is."""
    inside = project.inside(path)
    if inside is None:
        return None
    if place := layout.place_of(inside):
        return place.key
    named = ids.leading_id(inside.rpartition("/")[2]) if is_task_path(inside) else ""
    return ids.key_of(named) if named else None


def is_memory(project: Project, path: str) -> bool:
    return layout.place_of(project.inside(path) or "") is not None


def is_bookkeeping(project: Project, path: str) -> bool:
    """Every branch changes tasks and memories, so they are not among the files that it works on."""
    inside = project.inside(path)
    return inside is not None and (inside.startswith(f"{layout.ACTIVE}/") or is_task_path(inside))


def is_within(path: str, place: str) -> bool:
    """The place is a file, a folder, or the top of the repository as an empty string."""
    return not place or path == place or path.startswith(f"{place}/")
