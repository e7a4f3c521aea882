"""Notes that were wiped before any commit held them, and pruning the local copies once git has them."""

import time
from collections.abc import Iterable
from functools import cache, cached_property

from backlog_memory.backlog import ids
from backlog_memory.backlog.catalog import Catalog
from backlog_memory.backlog.project import Project
from backlog_memory.base import clock, console
from backlog_memory.base.errors import MissingObjectError
from backlog_memory.base.text import one_line
from backlog_memory.lifecycle.memories import Memories
from backlog_memory.lifecycle.ownership import owner_of
from backlog_memory.lifecycle.versions import changes_to_memories
from backlog_memory.memory import blocks, header, journal, layout, store, trash
from backlog_memory.memory.align import similarity
from backlog_memory.memory.document import DATED
from backlog_memory.memory.entries import Entry, entries_of, time_of
from backlog_memory.memory.journal import Row

_EDIT_LIKENESS = 0.8


def _flat(text: str) -> str:
    """Flatten an entry, so that it is found in a text though it was struck through or rewrapped since."""
    return f" {one_line(text.replace('~~', ''))} "


class _Committed:
    """Every version of every memory that git holds."""

    def __init__(self, project: Project, *, count_reflog: bool) -> None:
        self.project = project
        self.revisions = ["--all", "--reflog"] if count_reflog else ["--branches", "--tags", "--remotes"]

    @cached_property
    def _blobs(self) -> dict[str, dict[str, None]]:
        found: dict[str, dict[str, None]] = {}
        for _, place, change in changes_to_memories(self.project, "--diff-merges=separate", *self.revisions):
            if change.new:
                found.setdefault(place.key, {})[change.new] = None
        return found

    def holds(self, block: str, *keys: str) -> bool:
        return any(self._is_in(block, blob) for key in {*keys} for blob in self._blobs.get(key, ()))

    def _is_in(self, block: str, blob: str) -> bool:
        assert self.project.repo
        try:
            return _flat(block) in _flat(self.project.repo.text(blob))
        except MissingObjectError:
            return False  # a version that a partial clone never fetched vouches for nothing, so the local copy stays


def _rows_by_task(catalog: Catalog, rows: list[Row]) -> dict[str, list[Row]]:
    """Group the journal's rows under the id that their task has now."""

    @cache
    def key_now(head: header.Header) -> str | None:
        owner = owner_of(head, ids.key_of(head.task_id), catalog)
        key = owner.key if owner else ids.key_of(head.task_id)
        return key if owner == catalog.find(key) else None  # or else the id has been reused

    found: dict[str, list[Row]] = {}
    for row in rows:
        if key := key_now(row.header):
            found.setdefault(key, []).append(row)
    return found


def _missing(rows: list[Row], key: str, text: str, committed: _Committed) -> list[Row]:
    present = _flat(text)
    absent = {row.block: row for row in rows if _flat(row.block) not in present}
    if not absent:
        return []
    journalled = {_flat(row.block) for row in rows}
    by_hand = [entry for entry in entries_of(text) if _flat(entry.raw) not in journalled]
    wiped = (row for row in absent.values() if not any(_is_edit_of(row, entry) for entry in by_hand))
    return [row for row in wiped if not committed.holds(row.block, key, ids.key_of(row.task_id))]


def _is_edit_of(row: Row, entry: Entry) -> bool:
    same_slot = (entry.section.casefold(), entry.time) == (row.section.casefold(), time_of(row.block))
    return same_slot and similarity(DATED.sub("", row.block, count=1), entry.note) >= _EDIT_LIKENESS


def lost_entries(project: Project, catalog: Catalog, key: str, text: str) -> list[Row]:
    task = catalog.find(key)
    # Under any other id and title, a row cannot be this task's.
    rows = [
        row for row in journal.rows(project) if ids.key_of(row.task_id) == key or (task and row.title == task.title)
    ]
    return _missing(_rows_by_task(catalog, rows).get(key, []), key, text, _Committed(project, count_reflog=True))


def all_lost(memories: Memories) -> dict[str, int]:
    """Count how many entries `restore` would bring back for each task. What is in the trash was removed on purpose."""
    project, catalog = memories.project, memories.catalog
    committed, trashed = _Committed(project, count_reflog=True), trash.items(project)
    counts = {}
    for key, rows in _rows_by_task(catalog, journal.rows(project)).items():
        keys = {key, *(ids.key_of(row.task_id) for row in rows)}
        copies = memories.survey(keys)
        texts = [copy.text for copy in copies] or [item.read() for item in trashed if ids.key_of(item.task_id) in keys]
        if not any(copy.unreadable for copy in copies):
            counts[key] = len(_missing(rows, key, "\n".join(texts), committed))
    return {key: count for key, count in counts.items() if count}


def with_entries(project: Project, key: str, text: str, lost: list[Row]) -> str:
    if not lost:
        return text
    text = blocks.add_blocks(text, ((row.section, row.block) for row in lost))
    may_stamp = store.may_stamp(project, layout.new_path(project.tree, key, archived=False))
    return header.stamped(text, clock.iso()) if may_stamp else text


def prune(project: Project) -> None:
    """Drop old journal rows and trash, but only text that a commit on some branch or tag holds."""
    cutoff = time.time() - project.settings.retention_days * clock.DAY
    committed = _Committed(project, count_reflog=False)

    def is_safe_in_git(task_id: str, texts: Iterable[str]) -> bool:
        return ids.is_id(task_id) and all(committed.holds(text, ids.key_of(task_id)) for text in texts)

    with console.unless_read_only():
        journal.rewrite(
            project, lambda row: None if row.time < cutoff and is_safe_in_git(row.task_id, [row.block]) else row
        )
        for item in trash.everything(project):
            if item.time < cutoff and is_safe_in_git(item.task_id, (entry.raw for entry in entries_of(item.read()))):
                item.path.unlink()
