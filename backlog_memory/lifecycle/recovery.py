"""Getting notes back: an earlier memory from the trash or from git, and wiped entries from the journal."""

import time
from collections.abc import Iterable, Iterator
from functools import cache, cached_property

from backlog_memory.backlog import ids
from backlog_memory.backlog.catalog import Catalog
from backlog_memory.backlog.project import Project
from backlog_memory.backlog.tasks import Task
from backlog_memory.base import clock, console, grouped
from backlog_memory.base.errors import MissingObjectError
from backlog_memory.base.text import one_line
from backlog_memory.lifecycle.memories import Memories, changes_to_memories
from backlog_memory.lifecycle.plan import owner_of
from backlog_memory.memory import document, entries, header, layout, store, templates
from backlog_memory.memory.document import DATED
from backlog_memory.memory.entries import Entry, entries_of, time_of
from backlog_memory.memory.merge import similarity
from backlog_memory.memory.store import JournalRow

_EDIT_LIKENESS = 0.8


class MemoryRecovery:
    def __init__(self, project: Project, catalog: Catalog, since: float | None = None) -> None:
        self.project = project
        self.catalog = catalog
        self.since = since

    def earlier(self, key: str, task: Task | None) -> str | None:
        """Return the most recently updated copy. Without a task, that of whoever had the id last."""
        texts = [text for copy_key, text in self._copies(key) if self._belongs(text, copy_key, key, task)]
        return max(texts, key=lambda text: clock.parse(header.read(text).updated) or 0, default=None)

    def _belongs(self, text: str, copy_key: str, key: str, task: Task | None) -> bool:
        head = header.read(text)
        if not text or document.find_conflicts(text):
            return False
        if task is None:
            return copy_key == key
        if copy_key != key and head.title.casefold() != task.title.casefold():
            return False
        if not head.task_created and head.title != task.title and len(self.catalog.with_key(key)) > 1:
            return False  # it could as well be the memory of the task that had this id before
        owner = owner_of(head, copy_key, self.catalog)
        return owner is not None and owner.path == task.path

    def _copies(self, key: str) -> Iterator[tuple[str, str]]:
        """Yield each earlier copy with its key, newest first."""
        yield from self._trashed
        if repo := self.project.repo:
            committed = repo.files_at("HEAD", *map(self.project.display, layout.usual_paths(key)))
            yield from ((key, repo.text(blob)) for blob in committed.values())
            yield from ((old_key, repo.text(blob)) for old_key, blob in self._deleted.get(ids.numbers_of(key), ()))

    @cached_property
    def _trashed(self) -> list[tuple[str, str]]:
        removed = [
            item
            for item in store.own_trash(self.project)
            if item.reason in ("removed", "deleted") and ids.is_id(item.task_id)
        ]
        return [(ids.key_of(item.task_id), item.read()) for item in removed]

    @cached_property
    def _deleted(self) -> dict[tuple[int, ...], list[tuple[str, str]]]:
        """By number alone, so that a memory is found after the prefix has changed."""
        since = [f"--since={clock.iso(self.since)}"] if self.since else []
        deletions = changes_to_memories(self.project, "--diff-filter=D", "--diff-merges=separate", *since, "HEAD")
        return grouped((ids.numbers_of(place.key), (place.key, one.old)) for _, place, one in deletions if one.old)


def earlier_memories(project: Project, catalog: Catalog, tasks: list[Task]) -> Iterator[tuple[Task, str]]:
    # No memory is older than its task, which spares a hook the walk through years of history.
    oldest = min(clock.parse(task.created) or 0 for task in tasks)
    recovery = MemoryRecovery(project, catalog, since=max(0, oldest - clock.SLACK))
    return ((task, text) for task in tasks if (text := recovery.earlier(task.key, task)))


def earlier_or_new(project: Project, catalog: Catalog, tasks: list[Task]) -> list[tuple[Task, str]]:
    found = {task.path: text for task, text in earlier_memories(project, catalog, tasks)}
    return [(task, found.get(task.path) or templates.render(project, task.id, task)) for task in tasks]


def was_deleted_on_request(project: Project, key: str) -> bool:
    own = (item for item in store.own_trash(project) if ids.is_id(item.task_id) and ids.key_of(item.task_id) == key)
    return next((item.reason == "deleted" for item in own), False)


def _flat(text: str) -> str:
    """Flatten an entry, so that it is found in a text though it was struck through or rewrapped since."""
    return f" {one_line(text.replace('~~', ''))} "


class _Committed:
    """Every version of every memory that git holds."""

    def __init__(self, project: Project, *, count_reflog: bool) -> None:
        self.project = project
        self.revisions = ["--all", "--reflog"] if count_reflog else ["--branches", "--tags", "--remotes"]

    @cached_property
    def _blobs(self) -> dict[str, list[str]]:
        changes = changes_to_memories(self.project, "--diff-merges=separate", *self.revisions)
        return grouped(dict.fromkeys((place.key, change.new) for _, place, change in changes if change.new))

    def holds(self, block: str, *keys: str) -> bool:
        return any(self._is_in(block, blob) for key in {*keys} for blob in self._blobs.get(key, ()))

    def _is_in(self, block: str, blob: str) -> bool:
        assert self.project.repo
        try:
            return _flat(block) in _flat(self.project.repo.text(blob))
        except MissingObjectError:
            return False  # a version that a partial clone never fetched vouches for nothing, so the local copy stays


def _rows_by_task(catalog: Catalog, rows: list[JournalRow]) -> dict[str, list[JournalRow]]:
    """Group the journal's rows under the id that their task has now."""

    @cache
    def key_now(head: header.Header) -> str | None:
        owner = owner_of(head, ids.key_of(head.task_id), catalog)
        key = owner.key if owner else ids.key_of(head.task_id)
        return key if owner == catalog.find(key) else None  # or else the id has been reused

    return grouped((key, row) for row in rows if (key := key_now(row.header)))


def _missing(rows: list[JournalRow], key: str, text: str, committed: _Committed) -> list[JournalRow]:
    present = _flat(text)
    absent = {row.block: row for row in rows if _flat(row.block) not in present}
    if not absent:
        return []
    journalled = {_flat(row.block) for row in rows}
    by_hand = [entry for entry in entries_of(text) if _flat(entry.raw) not in journalled]
    wiped = (row for row in absent.values() if not any(_is_edit_of(row, entry) for entry in by_hand))
    return [row for row in wiped if not committed.holds(row.block, key, ids.key_of(row.task_id))]


def _is_edit_of(row: JournalRow, entry: Entry) -> bool:
    same_slot = (entry.section.casefold(), entry.time) == (row.section.casefold(), time_of(row.block))
    return same_slot and similarity(DATED.sub("", row.block, count=1), entry.note) >= _EDIT_LIKENESS


def lost_entries(project: Project, catalog: Catalog, key: str, text: str) -> list[JournalRow]:
    task = catalog.find(key)
    # Under any other id and title, a row cannot be this task's.
    rows = [
        row
        for row in store.journal_rows(project)
        if ids.key_of(row.task_id) == key or (task and row.title == task.title)
    ]
    return _missing(_rows_by_task(catalog, rows).get(key, []), key, text, _Committed(project, count_reflog=True))


def all_lost(memories: Memories) -> dict[str, int]:
    """Count how many entries `restore` would bring back for each task. What is in the trash was removed on purpose."""
    project, catalog = memories.project, memories.catalog
    committed, trashed = _Committed(project, count_reflog=True), store.own_trash(project)
    counts = {}
    for key, rows in _rows_by_task(catalog, store.journal_rows(project)).items():
        keys = {key, *(ids.key_of(row.task_id) for row in rows)}
        copies = memories.survey(keys)
        texts = [copy.text for copy in copies] or [item.read() for item in trashed if ids.key_of(item.task_id) in keys]
        if not any(copy.unreadable for copy in copies):
            counts[key] = len(_missing(rows, key, "\n".join(texts), committed))
    return {key: count for key, count in counts.items() if count}


def with_entries(project: Project, key: str, text: str, lost: list[JournalRow]) -> str:
    if not lost:
        return text
    text = entries.add_blocks(text, ((row.section, row.block) for row in lost))
    may_stamp = store.may_stamp(project, layout.new_path(project.tree, key, archived=False))
    return header.stamped(text, clock.iso()) if may_stamp else text


def prune(project: Project) -> None:
    """Drop old journal rows and trash, but only text that a commit on some branch or tag holds."""
    cutoff = time.time() - project.settings.retention_days * clock.DAY
    committed = _Committed(project, count_reflog=False)

    def is_safe_in_git(task_id: str, texts: Iterable[str]) -> bool:
        return ids.is_id(task_id) and all(committed.holds(text, ids.key_of(task_id)) for text in texts)

    with console.unless_read_only():
        store.rewrite_journal(
            project, lambda row: None if row.time < cutoff and is_safe_in_git(row.task_id, [row.block]) else row
        )
        for item in store.all_trash(project):
            if item.time < cutoff and is_safe_in_git(item.task_id, (entry.raw for entry in entries_of(item.read()))):
                item.path.unlink()
