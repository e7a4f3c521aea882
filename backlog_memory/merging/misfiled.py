"""Entries that a merge without our driver carried into another task's file.

History tells who wrote an entry into which memory. A merge writes nothing of its own, and a rebase or cherry-pick
only repeats an earlier commit, which has the same author time and subject.
"""

from collections.abc import Iterator
from typing import NamedTuple

from backlog_memory.backlog import ids
from backlog_memory.backlog.project import Project
from backlog_memory.backlog.tasks import Catalog, Task
from backlog_memory.gate.policy import Gate
from backlog_memory.git import history
from backlog_memory.git.repo import literal
from backlog_memory.lifecycle.ownership import owner_of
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


def _patches(project: Project) -> Iterator[tuple[str, int, list[str]]]:
    """Each commit's signature, time and file patches."""
    assert project.repo
    options = ("--all", "--reflog", "--no-merges", "--full-history", "-p", "-U0", "--full-index", "-M100%")
    shape = ("--src-prefix=a/", "--dst-prefix=b/", "--format=%x01%ct %at %s")
    output = history.log(project.repo, *options, *shape, "--", literal(project.display("memory/")))
    for record in ("\n" + output).split("\n\x01")[1:]:
        head, *files = record.split("\ndiff --git ")
        committed, _, signature = head.strip().partition(" ")
        yield signature, int(committed), files


def _writings(project: Project) -> dict[int, list[_Writing]]:
    """Who wrote each line, by the line's hash."""
    found: dict[int, list[_Writing]] = {}
    for signature, committed, files in _patches(project):
        moved = {line[1:].strip() for patch in files for line in patch.split("\n") if line.startswith("-")}
        for patch in files:
            preamble, _, hunks = patch.partition("\n@@")
            place = layout.place_of("memory/" + preamble.partition("\n+++ ")[2].rpartition("memory/")[2].strip('"\t'))
            if not place:
                continue
            writing = _Writing(
                signature, committed, place.key, preamble.partition("\nindex ")[2].split()[0].partition("..")[2]
            )
            for line in (line[1:].strip() for line in hunks.split("\n") if line.startswith("+")):
                if line and not ("\nnew file" in preamble and line in moved):
                    found.setdefault(hash(line), []).append(writing)
    return found


def _originals(writings: list[_Writing]) -> list[_Writing]:
    first: dict[str, int] = {}
    for writing in writings:
        first[writing.signature] = min(writing.committed, first.get(writing.signature, writing.committed))
    return [writing for writing in writings if writing.committed == first[writing.signature]]


def _has_joins(project: Project) -> bool:
    """Without a merge, rebase or cherry-pick there is nothing to find, and the patches need not be read."""
    assert project.repo
    if project.repo.run("rev-list", "-1", "--merges", "--all", check=False):
        return True
    subjects = project.repo.run("log", "-g", "--format=%gs", "HEAD", "--", check=False)
    return "(pick)" in subjects or "cherry-pick" in subjects


def find(project: Project, catalog: Catalog) -> list[Misfiled]:
    if not project.repo or not _has_joins(project):
        return []
    writings = _writings(project)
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
