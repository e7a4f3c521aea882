"""Writing memory files in the work tree. Callers hold the project's lock."""

from backlog_memory.backlog import ids
from backlog_memory.backlog.project import Project
from backlog_memory.backlog.trees import check_size
from backlog_memory.base import clock
from backlog_memory.base.errors import NotFoundError, RefusedError
from backlog_memory.base.text import byte_size
from backlog_memory.memory import conflicts, header, journal, trash
from backlog_memory.memory.blocks import add_blocks, replace_block, struck
from backlog_memory.memory.entries import Entry, entries_of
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


def append(
    project: Project, place: Place, text: str, blocks: list[tuple[str, str]], supersedes: str | None = None
) -> list[str]:
    """Write `text` with more entries, each given as its section and its block, and return their refs."""
    refuse_if_conflicted(project, place.path, text)
    outdated = _entry_by_ref(text, place, supersedes) if supersedes else None
    if outdated and not outdated.superseded:
        text = replace_block(text, outdated.raw, struck(outdated.raw))
    save(project, place.path, add_blocks(text, blocks))
    # After the file, so that a refused or failed write is never offered back as a lost note.
    journal.record(project, place.id, header.read(text), blocks)
    return [f"{place.id}#{Entry(section, block, '').hash}" for section, block in blocks]


def _entry_by_ref(text: str, place: Place, ref: str) -> Entry:
    task_id, _, wanted = ref.strip().lower().rpartition("#")
    same_task = not task_id or (ids.is_id(task_id) and ids.key_of(task_id) == place.key)
    found = next((entry for entry in entries_of(text) if same_task and entry.hash == wanted), None)
    if not found:
        raise NotFoundError(
            f"{place.id} has no entry with that ref. `backlog-memory view {place.id} --format json` lists them."
        )
    return found


def clear(project: Project, place: Place, old: str, fresh: str) -> None:
    was = header.read(old)
    trash.put(project, place.id, old, "cleared")
    journal.forget(project, lambda row: header.same_task(row.header, was._replace(task_id=place.id)))
    fresh = header.with_field(fresh, header.CREATED, was.created) if was.created else fresh
    project.tree.write(place.path, header.parked(fresh, was.parked) if was.parked else fresh)
