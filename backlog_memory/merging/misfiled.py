"""Entries that a merge without our driver carried into another task's file.

History tells who wrote an entry into which memory. A merge writes nothing of its own, and a rebase or cherry-pick
only repeats an earlier commit, which has the same author time and subject.
"""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from backlog_memory.backlog import ids
from backlog_memory.backlog.project import Project
from backlog_memory.backlog.tasks import Catalog, Task
from backlog_memory.base.files import read_text
from backlog_memory.gate.policy import Gate
from backlog_memory.git.repo import Repo
from backlog_memory.lifecycle.ownership import owner_of
from backlog_memory.lifecycle.versions import changes_to_memories
from backlog_memory.memory import blocks, conflicts, header, layout, templates, trash
from backlog_memory.memory.entries import Entry, entries_of
from backlog_memory.memory.layout import Place
from backlog_memory.memory.union import heal, identities, mixes_tasks


class Misfiled(NamedTuple):
    place: Place
    entry: Entry
    task: Task
    origin: header.Header


class _Writing(NamedTuple):
    signature: str
    committed: int
    key: str
    blob: str


def _writings(project: Project, repo: Repo) -> dict[int, list[_Writing]]:
    """Who wrote each line, by the line's hash."""
    found: dict[int, list[_Writing]] = {}
    history = changes_to_memories(project, "--all", "--reflog", "--no-merges")
    for commit, rows in groupby(history, key=lambda row: row[0]):
        files = [(place, change, _lines(repo, change.old), _lines(repo, change.new)) for _, place, change in rows]
        removed = {line for _, _, old, new in files for line in old - new}
        for place, change, old, new in files:
            writing = _Writing(f"{commit.authored} {commit.subject}", commit.time, place.key, change.new or "")
            for line in new - (old if change.old else removed):  # a file that moved wrote nothing
                found.setdefault(hash(line), []).append(writing)
    return found


def _lines(repo: Repo, blob: str | None) -> set[str]:
    return {line.strip() for line in repo.text(blob).split("\n")}


def _originals(writings: list[_Writing]) -> list[_Writing]:
    first: dict[str, int] = {}
    for writing in writings:
        first[writing.signature] = min(writing.committed, first.get(writing.signature, writing.committed))
    return [writing for writing in writings if writing.committed == first[writing.signature]]


def _has_joins(repo: Repo) -> bool:
    """Without a merge, rebase or cherry-pick there is nothing to find, and history need not be read."""
    if repo.run("rev-list", "-1", "--merges", "--all"):
        return True
    steps = read_text(repo.git_dir / "logs/HEAD")
    return "(pick)" in steps or "cherry-pick" in steps or (repo.common_dir / "reftable").is_dir()


def find(project: Project, catalog: Catalog) -> list[Misfiled]:
    if not project.repo or not _has_joins(project.repo):
        return []
    writings = _writings(project, project.repo)
    return [found for place in layout.all_places(project.tree) for found in _strays(project, catalog, place, writings)]


def _strays(
    project: Project, catalog: Catalog, place: Place, writings: dict[int, list[_Writing]]
) -> Iterator[Misfiled]:
    assert project.repo
    text = project.tree.read_or_empty(place.path)
    mixed = mixes_tasks(text)
    for entry in [] if conflicts.find(text) else entries_of(text):
        authors = _originals(writings.get(hash(entry.raw.partition("\n")[0].strip()), []))
        if not authors or (not mixed and any(writing.key == place.key for writing in authors)):
            continue
        heads = [(header.read(project.repo.text(writing.blob)), writing.key) for writing in authors[:20]]
        owners = [owner_of(head, key, catalog) for head, key in heads]
        if owners[0] and _keeper(text, place, catalog) not in owners and not _holds(project, owners[0], entry, place):
            yield Misfiled(place, entry, owners[0], heads[0][0])


def _keeper(text: str, place: Place, catalog: Catalog) -> Task | None:
    """Of two tasks that share a file, the one that it is named after."""
    owners = filter(None, (owner_of(head, place.key, catalog) for head in identities(text)))
    return min(owners, key=lambda task: task.key != place.key, default=None)


def _memory_of(project: Project, task: Task, besides: Place) -> tuple[str, str] | None:
    texts = (
        (place.path, project.tree.read_or_empty(place.path))
        for place in layout.places_of(project.tree, task.key)
        if place != besides
    )
    return next(
        (
            (path, text)
            for path, text in texts
            if header.same_task(header.read(text), header.Header(task.id, task.title, task.created))
        ),
        None,
    )


def _holds(project: Project, task: Task, entry: Entry, besides: Place) -> bool:
    memory = _memory_of(project, task, besides)
    return memory is not None and entry.hash in {other.hash for other in entries_of(memory[1])}


def move_back(project: Project, catalog: Catalog) -> None:
    """Each entry is written to its own task before it is taken from the other. A later `sync` places new files."""
    tree = project.tree
    for stray in find(project, catalog):
        path, text = _memory_of(project, stray.task, stray.place) or _new_home(project, stray)
        if stray.entry.hash not in {entry.hash for entry in entries_of(text)}:
            text = blocks.add_blocks(text, [(stray.entry.section, stray.entry.raw)])
        tree.write(path, text)
        tree.write(stray.place.path, blocks.replace_block(tree.read_or_empty(stray.place.path), stray.entry.raw, None))
    for place in layout.all_places(tree):
        text = tree.read_or_empty(place.path)
        if mixes_tasks(text) and not conflicts.find(text) and (task := _keeper(text, place, catalog)):
            trash.put(project, place.id, text, "replaced")
            text = header.with_field(heal(text, even_if_mixed=True), header.TASK_CREATED, task.created)
            tree.write(
                place.path,
                header.with_id(header.with_field(text, header.TITLE, Gate(project).outgoing(task.title)), task.id),
            )


def _new_home(project: Project, stray: Misfiled) -> tuple[str, str]:
    task = stray.task
    trashed = (
        item.read()
        for item in trash.items(project)
        if item.reason == "removed" and ids.key_of(item.task_id) == task.key
    )
    earlier = next((text for text in trashed if header.same_task(header.read(text), stray.origin)), None)
    path = layout.aside(layout.new_path(project.tree, task.id, archived=False), task.title + task.created)
    return path, earlier or templates.render(project, task.id, task)
