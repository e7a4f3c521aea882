"""Entries that a merge without our driver carried into another task's file.

Git takes a new memory for a renamed one when the two look alike, and then applies to the new file what another branch
added to the old. That branch's last version of the old file is the evidence.
"""

import time
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from backlog_memory.backlog import ids
from backlog_memory.backlog.catalog import Catalog
from backlog_memory.backlog.project import Project
from backlog_memory.backlog.tasks import Task
from backlog_memory.backlog.trees import IndexTree
from backlog_memory.base import clock, console
from backlog_memory.base.errors import MissingObjectError
from backlog_memory.base.files import read_text, write_atomic
from backlog_memory.base.text import one_line
from backlog_memory.gate.policy import Gate
from backlog_memory.git.log import Commit
from backlog_memory.git.repo import Change, Repo
from backlog_memory.lifecycle import pending
from backlog_memory.lifecycle.memories import Memories, Memory, changes_to_memories
from backlog_memory.lifecycle.plan import Copy, owner_of
from backlog_memory.memory import document, entries, header, layout, store, templates
from backlog_memory.memory.entries import Entry, entries_of
from backlog_memory.memory.layout import MemoryPath
from backlog_memory.memory.union import heal, identities, mixes_tasks

_ALL_CLEAR = "nothing-misfiled"  # holds the commit of the last search, if that found nothing
_RECENT_DAYS = 180  # of history, for whoever is kept waiting


class Misfiled(NamedTuple):
    place: MemoryPath
    entry: Entry
    task: Task
    origin: header.Header


class _MemoryLog:
    """The commits that wrote to memories, on every branch and in the reflog."""

    def __init__(self, memories: Memories, repo: Repo, *options: str) -> None:
        self.memories, self.project, self.repo = memories, memories.project, repo
        self._options = ("--all", "--reflog", "--no-merges", *options)

    @cached_property
    def rows(self) -> list[tuple[Commit, MemoryPath, Change]]:
        return list(changes_to_memories(self.project, *self._options))

    @cached_property
    def _committed(self) -> dict[MemoryPath, str]:
        """The blob of each memory in HEAD."""
        files = self.repo.files_at("HEAD", self.project.display("memory/"))
        places = ((layout.memory_at(self.project, path), blob) for path, blob in files.items())
        return {place: blob for place, blob in places if place}

    @cached_property
    def _new_memories(self) -> dict[MemoryPath, str]:
        """The text in HEAD of each memory that these commits made or moved."""
        added = {place.key for _, place, change in self.rows if not change.old}
        return {place: self.repo.text(blob) for place, blob in self._committed.items() if place.key in added}

    def carried(self) -> Iterator[Misfiled]:
        """Yield what HEAD has in the wrong file."""
        # A sync, or a first commit, can add thousands. Without `--sparse`, git would compare each commit twice.
        edits = ("--diff-filter=MD", "--min-parents=1", "--sparse")
        rows = list(changes_to_memories(self.project, *edits, *self._options))
        built_on = {change.old for _, _, change in rows}
        gone = {place for _, place, change in rows if not change.new}
        for commit, place, change in rows:
            if change.new and change.new not in built_on and place in gone:
                yield from self._carried_from(commit.id, place, self.repo.text(change.new))

    def _carried_from(self, commit: str, origin: MemoryPath, text: str) -> Iterator[Misfiled]:
        at_home = "".join(self.repo.text(blob) for place, blob in self._committed.items() if place.key == origin.key)
        head = header.read(text)
        for entry in (entry for entry in entries_of(text) if not _holds(at_home, entry)):
            for place, other in self._new_memories.items():
                if not _holds(other, entry) or self.repo.files_at(commit, self.project.display(place.path)):
                    continue  # git carries a note only into a file that the note's branch did not have
                task = owner_of(head, origin.key, self.memories.catalog)
                is_another = task != owner_of(header.read(other), place.key, self.memories.catalog)
                if task and is_another and not self._was_taken_out(entry, origin.key):
                    yield Misfiled(place, entry, task, head)

    def _was_taken_out(self, entry: Entry, key: str) -> bool:
        """Tell whether a commit removed an entry from its first memory. Then a person moved it."""
        had, has = set(), set()
        for commit, place, change in self.rows:
            if place.key == key:
                had |= {commit.id} if _holds(self.repo.text(change.old), entry) else set()
                has |= {commit.id} if _holds(self.repo.text(change.new), entry) else set()
        return bool(had - has)

    def mixed_into(self, copy: Copy) -> Iterator[Misfiled]:
        """Yield the other task's entries, in a file that `merge=union` made of two memories with one id."""
        catalog, key = self.memories.catalog, copy.place.key
        versions = [self.repo.text(change.new) for _, place, change in self.rows if place.key == key]
        owned = [(text, owner_of(header.read(text), key, catalog)) for text in versions if not mixes_tasks(text)]
        for entry in entries_of(copy.text):
            writers = {task.path: (text, task) for text, task in owned if task and _holds(text, entry)}
            for text, task in writers.values():
                if len(writers) == 1 and task != _keeper(copy, catalog):
                    yield Misfiled(copy.place, entry, task, header.read(text))


def _holds(text: str, entry: Entry) -> bool:
    is_possible = entry.raw.partition("\n")[0].strip() in text  # spares parsing most texts
    return is_possible and any(one_line(other.raw) == one_line(entry.raw) for other in entries_of(text))


def find(memories: Memories) -> list[Misfiled]:
    """Search all of history. This is for `doctor`."""
    if not (repo := memories.project.repo):
        return []
    try:
        history = _MemoryLog(memories, repo)
        mixed = [stray for copy in _mixed(memories) for stray in history.mixed_into(copy)]
        return _still_there(memories, [*history.carried(), *mixed])
    except MissingObjectError:
        console.warn_once("this clone lacks old versions of memories, so misfiled entries are not looked for.")
        return []


def recent(memories: Memories) -> list[Misfiled]:
    """Search the recent history, unless that was done at this commit and found nothing."""
    repo = memories.project.repo
    head = repo and repo.head()
    if not (repo and head and memories.tree.names(layout.ACTIVE)):
        return []
    record, found = memories.project.worktree_state / _ALL_CLEAR, []
    if read_text(record) != head:
        with suppress(MissingObjectError, OSError):  # `doctor` names a partial clone, and `.git` may be read-only
            since = int(time.time()) - _RECENT_DAYS * clock.DAY
            if found := list(_MemoryLog(memories, repo, f"--max-age={since}").carried()):
                record.unlink(missing_ok=True)
            else:
                write_atomic(record, head.encode(), durable=False)
    return _still_there(memories, found)


def suspected(memories: Memories) -> list[Misfiled]:
    """Do `recent`, unless the last search found nothing. Each hook that follows a merge searches again."""
    return [] if (memories.project.worktree_state / _ALL_CLEAR).exists() else recent(memories)


def _still_there(memories: Memories, strays: list[Misfiled]) -> list[Misfiled]:
    once_each = {(stray.place, stray.entry.hash): stray for stray in strays}.values()
    texts = {stray.place: memories.tree.read(stray.place.path) or "" for stray in once_each}
    return [
        one
        for one in once_each
        if _holds(texts[one.place], one.entry) and not document.find_conflicts(texts[one.place])
    ]


def _mixed(memories: Memories) -> list[Copy]:
    return [copy for copy in memories.survey(None) if mixes_tasks(copy.text) and not document.find_conflicts(copy.text)]


def _keeper(copy: Copy, catalog: Catalog) -> Task | None:
    """Choose, of two tasks that share a file, the one that it is named after."""
    owners = filter(None, (owner_of(head, copy.place.key, catalog) for head in identities(copy.text)))
    return min(owners, key=lambda task: task.key != copy.place.key, default=None)


def _with(text: str, entry: Entry) -> str:
    return text if _holds(text, entry) else entries.add_blocks(text, [(entry.section, entry.raw)])


def _without(text: str, entry: Entry) -> str:
    here = (other.raw for other in entries_of(text) if one_line(other.raw) == one_line(entry.raw))
    return entries.replace_block(text, next(here, entry.raw), None)


def as_put_back(memory: Memory, strays: list[Misfiled]) -> str:
    """Return a memory's text as it will be once these entries are where they belong."""
    text = memory.read()
    for stray in strays:
        if stray.task == memory.task:
            text = _with(text, stray.entry)
        elif any(copy.place == stray.place for copy in memory.copies):
            text = _without(text, stray.entry)
    return text


def put_back(memories: Memories, strays: list[Misfiled]) -> None:
    """Return entries to their tasks in one tree.

    Each entry is written to its own task before it is taken from the other. Settling places new files.
    """
    tree = memories.tree
    for stray in strays:
        copies = memories.survey([stray.task.key])
        home = next((copy for copy in copies if copy.owner == stray.task and copy.place != stray.place), None)
        path, text = (home.place.path, home.text) if home else _new_home(memories.project, stray)
        tree.write(path, _with(text, stray.entry))
        tree.write(stray.place.path, _without(tree.read(stray.place.path) or "", stray.entry))


def schedule(project: Project) -> list[Misfiled]:
    """Have the next commit look at the memories that a merge has just mixed up."""
    strays = recent(Memories(project))
    pending.add(project, {key for stray in strays for key in (stray.place.key, stray.task.key)})
    return strays


def put_back_in_commit(project: Project, repo: Repo) -> list[Misfiled]:
    """Put entries back in the work tree and in the index, each apart, so that unstaged edits stay unstaged."""
    if (project.worktree_state / _ALL_CLEAR).exists():  # each hook that follows a merge or a checkout searches again
        return []
    with project.lock():
        put_back(Memories(project), strays := schedule(project))
        index = IndexTree(repo, project.location)
        put_back(staged := Memories(project, index), recent(staged))
        index.flush()
    return strays


def repair(memories: Memories) -> None:
    """Put every misfiled entry back, and give one header to each file that had those of two tasks."""
    project = memories.project
    put_back(memories, find(memories))
    for copy in _mixed(memories):
        if task := _keeper(copy, memories.catalog):
            store.put_in_trash(project, copy.place.id, copy.text, "replaced")
            memories.tree.write(copy.place.path, _headed_by(project, task, heal(copy.text, even_if_mixed=True)))


def _headed_by(project: Project, task: Task, text: str) -> str:
    text = header.with_field(text, header.TASK_CREATED, task.created)
    return header.with_id(header.with_field(text, header.TITLE, Gate(project).outgoing(task.title)), task.id)


def _new_home(project: Project, stray: Misfiled) -> tuple[str, str]:
    task = stray.task
    trashed = (
        item.read()
        for item in store.own_trash(project)
        if item.reason == "removed" and ids.key_of(item.task_id) == task.key
    )
    earlier = next((text for text in trashed if header.same_task(header.read(text), stray.origin)), None)
    path = layout.aside(layout.new_path(project.tree, task.id, archived=False), task.title + task.created)
    return path, earlier or templates.render(project, task.id, task)
