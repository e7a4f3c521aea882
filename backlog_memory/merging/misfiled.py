"""Entries that a merge without our driver carried into another task's file.

History tells who wrote an entry into which memory. A merge writes nothing of its own, and a rebase or cherry-pick
only repeats an earlier commit, which has the same author time and subject.
"""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from backlog_memory.backlog import ids
from backlog_memory.backlog.catalog import Catalog
from backlog_memory.backlog.project import Project
from backlog_memory.backlog.tasks import Task
from backlog_memory.base import console
from backlog_memory.base.errors import MissingObjectError
from backlog_memory.base.files import read_text
from backlog_memory.gate.policy import Gate
from backlog_memory.git.repo import Repo
from backlog_memory.lifecycle.memories import Memories
from backlog_memory.lifecycle.ownership import owner_of
from backlog_memory.lifecycle.plan import Copy
from backlog_memory.lifecycle.versions import changes_to_memories
from backlog_memory.memory import blocks, conflicts, header, layout, templates, trash
from backlog_memory.memory.doubled_header import identities, mixes_tasks
from backlog_memory.memory.entries import Entry, entries_of
from backlog_memory.memory.layout import Place
from backlog_memory.memory.union import heal

_MAX_AUTHORS = 20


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
    """Return who wrote each line, by the line's hash."""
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
    """Tell whether history has ever joined two branches.

    Without a merge, rebase or cherry-pick there is nothing to find, and history need not be read.
    """
    if repo.run("rev-list", "-1", "--merges", "--all"):
        return True
    steps = read_text(repo.git_dir / "logs/HEAD")
    return "(pick)" in steps or "cherry-pick" in steps or (repo.common_dir / "reftable").is_dir()


def find(memories: Memories) -> list[Misfiled]:
    repo = memories.project.repo
    if not repo or not _has_joins(repo):
        return []
    try:
        writings = _writings(memories.project, repo)
    except MissingObjectError:
        console.warn_once(
            "this clone lacks old versions of memories, so entries that a merge misfiled are not looked for."
        )
        return []
    return [found for copy in memories.survey(None) for found in _strays(memories, repo, copy, writings)]


def _strays(memories: Memories, repo: Repo, copy: Copy, writings: dict[int, list[_Writing]]) -> Iterator[Misfiled]:
    if conflicts.find(copy.text):
        return
    mixed = mixes_tasks(copy.text)
    for entry in entries_of(copy.text):
        authors = _originals(writings.get(hash(entry.raw.partition("\n")[0].strip()), []))
        if not authors or (not mixed and any(writing.key == copy.place.key for writing in authors)):
            continue
        heads = [(header.read(repo.text(writing.blob)), writing.key) for writing in authors[:_MAX_AUTHORS]]
        owners = [owner_of(head, key, memories.catalog) for head, key in heads]
        if owners[0] and _keeper(copy, memories.catalog) not in owners:
            home = _memory_of(memories, owners[0], besides=copy.place)
            if not (home and _holds(home.text, entry)):
                yield Misfiled(copy.place, entry, owners[0], heads[0][0])


def _keeper(copy: Copy, catalog: Catalog) -> Task | None:
    """Choose, of two tasks that share a file, the one that it is named after."""
    owners = filter(None, (owner_of(head, copy.place.key, catalog) for head in identities(copy.text)))
    return min(owners, key=lambda task: task.key != copy.place.key, default=None)


def _memory_of(memories: Memories, task: Task, besides: Place) -> Copy | None:
    return next((copy for copy in memories.survey([task.key]) if copy.owner == task and copy.place != besides), None)


def _holds(text: str, entry: Entry) -> bool:
    return any(other.hash == entry.hash for other in entries_of(text))


def move_back(memories: Memories) -> None:
    """Return misfiled entries to their tasks.

    Each entry is written to its own task before it is taken from the other. A later `sync` places new files.
    """
    project, tree = memories.project, memories.tree
    for stray in find(memories):
        home = _memory_of(memories, stray.task, besides=stray.place)
        path, text = (home.place.path, home.text) if home else _new_home(project, stray)
        if not _holds(text, stray.entry):
            text = blocks.add_blocks(text, [(stray.entry.section, stray.entry.raw)])
        tree.write(path, text)
        tree.write(stray.place.path, blocks.replace_block(tree.read(stray.place.path) or "", stray.entry.raw, None))
    for copy in memories.survey(None):
        if mixes_tasks(copy.text) and not conflicts.find(copy.text) and (task := _keeper(copy, memories.catalog)):
            trash.put(project, copy.place.id, copy.text, "replaced")
            tree.write(copy.place.path, _headed_by(project, task, heal(copy.text, even_if_mixed=True)))


def _headed_by(project: Project, task: Task, text: str) -> str:
    text = header.with_field(text, header.TASK_CREATED, task.created)
    return header.with_id(header.with_field(text, header.TITLE, Gate(project).outgoing(task.title)), task.id)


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
