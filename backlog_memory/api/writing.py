"""Writing one task's memory."""

from collections.abc import Iterator
from contextlib import contextmanager

from backlog_memory.agents.context_file import keep_current
from backlog_memory.api.reading import existing, key_for, require_task
from backlog_memory.backlog import ids, usage
from backlog_memory.backlog.project import Project
from backlog_memory.backlog.tasks import Catalog
from backlog_memory.backlog.workflow import CLOSED
from backlog_memory.base import clock
from backlog_memory.base.errors import ExistsError, NotFoundError, UsageError
from backlog_memory.base.text import one_line
from backlog_memory.gate.policy import Gate
from backlog_memory.lifecycle import parking
from backlog_memory.lifecycle.listing import Outlook
from backlog_memory.lifecycle.ownership import owner_of
from backlog_memory.memory import header, journal, layout, store
from backlog_memory.memory.blocks import approach_block, note_block, section_name
from backlog_memory.memory.entries import entries_of
from backlog_memory.memory.layout import Place


@contextmanager
def changing(project: Project, operation: str) -> Iterator[None]:
    _ = project.settings  # a broken file is refused before anything changes
    with project.lock():
        yield
    keep_current(project)
    usage.record(project, operation)


def _own_file(project: Project, catalog: Catalog, key: str) -> tuple[Place, str] | None:
    """This task's memory. If the file with its id is still another task's, that one moves on first."""
    place = Outlook(project).find(key) or layout.find(project.tree, key)
    if place is None:
        return None
    text = layout.read(project, place)
    task = catalog.find(key) if catalog.with_key(key) else None
    if place.key == key and (task is None or owner_of(header.read(text), key, catalog) == task):
        return place, text
    from backlog_memory.lifecycle.reconcile import Reconciler

    Reconciler(project, project.tree).settle({key, place.key})
    place = layout.find(project.tree, key)
    return (place, layout.read(project, place)) if place else None


def _fresh(project: Project, catalog: Catalog, typed: str, template: str | None = None) -> tuple[Place, str]:
    """A memory that is not written yet. A retired task's is parked, or the next commit would remove it."""
    from backlog_memory.memory import templates

    task = require_task(project, catalog, key := key_for(project, typed))
    task_id, state = task.id if task else ids.qualify(typed, project.prefix), parking.state_of(project, task)
    text = templates.render(project, task_id, task, template)
    if task and state == "retired":
        from backlog_memory.lifecycle.earlier_copies import Revival

        text = header.parked((not template and Revival(project, catalog).earlier(key, task)) or text, task.status)
    path = layout.new_path(project.tree, task_id, archived=state in CLOSED)
    return Place(path, task_id, key, archived=state in CLOSED, aside=False), text


def create(project: Project, typed: str, template: str | None = None) -> Place:
    key, catalog = key_for(project, typed), Catalog(project.tree)
    with changing(project, "create"):
        if found := _own_file(project, catalog, key):
            raise ExistsError(
                f"{project.display(found[0].path)} exists already. `backlog-memory clear {key} --confirm` starts it "
                "afresh."
            )
        place, text = _fresh(project, catalog, typed, template)
        project.tree.write(place.path, text)
    return place


def add_blocks(
    project: Project,
    typed: str,
    blocks: list[tuple[str, str]],
    supersedes: str | None = None,
    *,
    only_new: bool = False,
) -> list[str]:
    """Append blocks that have passed the gate, each to its section, and return their refs."""
    key, catalog = key_for(project, typed), Catalog(project.tree)
    with changing(project, "append"):
        place, text = _own_file(project, catalog, key) or _fresh(project, catalog, typed)
        if only_new:
            present = {one_line(entry.raw) for entry in entries_of(text)}
            blocks = [(section, block) for section, block in blocks if one_line(block) not in present]
        state = parking.state_of(project, catalog.find(key)) if header.read(text).parked is not None else None
        wakes = state not in (None, "retired")
        refs = store.append(project, place, header.unparked(text) if wakes else text, blocks, supersedes)
        if wakes:
            parking.relocate(project, place, layout.read(project, place), archived=state in CLOSED)
    return refs


def append(
    project: Project,
    typed: str,
    text: str,
    section: str | None = None,
    *,
    result: str | None = None,
    reason: str | None = None,
    supersedes: str | None = None,
) -> str:
    if reason and not result:
        raise UsageError("A reason goes with a result. Add `--result success` or `--result rejected`.")
    block = approach_block(text, result, reason) if result else note_block(text, clock.minute())
    name = section_name(section) if section is not None else "Approaches Tried" if result else "Notes"
    Gate(project).check(f"{block}\n## {name}")
    return add_blocks(project, typed, [(name, block)], supersedes)[0]


def archive(project: Project, typed: str) -> Place:
    key = key_for(project, typed)
    with changing(project, "archive"):
        return parking.archive(project, Catalog(project.tree), existing(project, key))


def restore(project: Project, typed: str) -> tuple[Place, int]:
    key, catalog = key_for(project, typed), Catalog(project.tree)
    with changing(project, "restore"):
        _own_file(project, catalog, key)
        return parking.restore(project, catalog, key)


def forget_wiped(project: Project, typed: str) -> int:
    """For entries that someone deleted on purpose before any commit, which look just like wiped ones."""
    from backlog_memory.lifecycle.wiped_notes import lost_entries

    key = key_for(project, typed)
    with changing(project, "forget"):
        place = layout.find(project.tree, key)
        lost = lost_entries(project, Catalog(project.tree), key, layout.read(project, place) if place else "")
        blocks = {(row.task_id, row.block) for row in lost}
        journal.rewrite(project, lambda row: None if (row.task_id, row.block) in blocks else row)
    return len(lost)


def delete(project: Project, typed: str, archived: bool | None = None) -> Place:
    """With `archived` set, only the copy in that state."""
    key = key_for(project, typed)
    with changing(project, "delete"):
        place: Place | None = existing(project, key)
        if place and archived not in (None, place.archived):
            place = next((other for other in layout.places_of(project.tree, key) if other.archived == archived), None)
        if place is None:
            raise NotFoundError(
                f"{key} has no {'archived' if archived else 'active'} memory. Pass archived={not archived}."
            )
        store.discard(project, place)
    return place


def clear(project: Project, typed: str, template: str | None = None) -> Place:
    from backlog_memory.memory import templates

    key, catalog = key_for(project, typed), Catalog(project.tree)
    with changing(project, "clear"):
        found = _own_file(project, catalog, key)
        place = found[0] if found else existing(project, key)
        store.clear(project, place, templates.render(project, place.id, catalog.find(key), template))
    return place
