"""Whether a note's files have gone, or were changed by later work."""

import os
from collections.abc import Collection
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from backlog_memory.backlog import ids
from backlog_memory.base import clock
from backlog_memory.history.commits import FileChange, LandedCommit
from backlog_memory.index import Index
from backlog_memory.notes.note import Note
from backlog_memory.notes.sources import SOURCES

_MAX_PATHS = 20
_MAX_VERSIONS = 50


class Remark(NamedTuple):
    text: str
    stale: bool  # a file that was only renamed is not


class Staleness:
    def __init__(self, index: Index, ignore: Collection[str] = ()) -> None:
        """Prepare to judge notes. The commits to `ignore` are the reader's own, which outdate no note for them."""
        self._index, self._project, self._ignore = index, index.project, ignore
        self._digests: dict[tuple[str, str], set[str]] = {}

    def remarks(self, note: Note) -> list[Remark]:
        """Give a remark for each file that a note cites and that something has happened to."""
        cited = {spelling: self._index.files.meant_by(spelling) for spelling in note.paths[:_MAX_PATHS]}
        return list(filter(None, (self._fate(note, spelling, path) for spelling, path in cited.items() if path)))

    def is_stale(self, note: Note, path: str) -> bool:
        """Judge a note as being about this file, which it need not cite."""
        files = self._index.files
        return (bool(files.of(path)) and files.now(path) is None) or self._is_overtaken(note, path)

    def _fate(self, note: Note, spelling: str, path: str) -> Remark | None:
        now = self._index.files.now(path)
        # A note may well speak of a file that had gone or moved before it was written.
        is_news = now != path and bool(self._after(note, self._index.files.of(path)[:1]))
        if now is None:
            return Remark(f"possibly stale: `{spelling}` is gone", True) if is_news else None
        moved = [f"is now `{now}`"] if is_news else []
        if self._is_overtaken(note, now):
            return Remark(f"possibly stale: `{spelling}` {' and '.join([*moved, 'has changed since'])}", True)
        return Remark(f"`{spelling}` {moved[0]}", False) if moved else None

    def _is_overtaken(self, note: Note, path: str) -> bool:
        """Tell whether another task made a change to the file that the note's writer cannot have seen."""
        history, changes = self._index.history, self._index.files.of(path)
        commit = self._commit_of(note)
        keys = set(history.tasks_of(commit) if commit else [ids.key_of(note.task_id)] if note.task_id else [])

        def is_own(change: FileChange) -> bool:
            return bool(keys) and not keys.isdisjoint(history.tasks_of(change.commit))

        others = (one for one in changes if one.is_work and one.commit.id not in self._ignore and not is_own(one))
        if last_own := commit or (note.inferred and next(filter(is_own, changes), None)):
            return next((one.seq for one in others), 0) > last_own.seq
        beside_it = {version.seq for version in self._versions(note)}
        return any(
            history.tasks_of(one.commit) or not (one.seq in beside_it or self._is_on_own_branch(one, keys))
            for one in self._after(note, list(others))
        )

    def _commit_of(self, note: Note) -> LandedCommit | None:
        return None if SOURCES[note.source].holds else self._index.history.commit(note.home)

    def _versions(self, note: Note) -> list[FileChange]:
        return self._index.files.of(self._project.display(note.home))

    def _after(self, note: Note, changes: list[FileChange]) -> list[FileChange]:
        """Keep the changes that came after the first commit to hold the note, or after an uncommitted note."""
        if commit := self._commit_of(note):
            return [change for change in changes if change.seq > commit.seq]
        versions = [version for version in reversed(self._versions(note)) if version.status != "deleted"]
        if not changes or (versions and changes[0].seq <= versions[0].seq):
            return []
        day = clock.parse(note.date) if SOURCES[note.source].is_of_task and not note.inferred else None
        likely = [version for version in versions if version.commit.time >= (day or 0) - clock.DAY] or versions
        for version in (likely + versions[-1:])[-_MAX_VERSIONS:]:
            if note.ref.rpartition("#")[2] in self._digests_in(version, note):
                return [change for change in changes if change.seq > version.seq]
        with suppress(FileNotFoundError):
            saved = os.stat(self._project.backlog_dir / note.home).st_mtime
            written = min(saved, day + clock.DAY) if day else saved
            return [change for change in changes if change.commit.time > written]
        return []

    def _digests_in(self, version: FileChange, note: Note) -> set[str]:
        """Return the refs in an earlier version of a note's file, without the task's id, which may have changed."""
        key = version.commit.id, version.path
        if key not in self._digests:
            self._digests[key] = set()
            with suppress(ValueError):  # it was not valid then, so a later version dates the note
                text = self._index.files.text_after(version) or ""
                old = SOURCES[note.source].read(self._project, note.home, text, note.ref).notes
                self._digests[key] = {
                    one.ref.rpartition("#")[2] for one in old if "#" in one.ref or one.text == note.text
                }
        return self._digests[key]

    def _is_on_own_branch(self, change: FileChange, keys: set[str]) -> bool:
        """Tell whether a commit is on the task's own branch.

        On a branch that is named after the task, a commit beyond the trunk is the task's own.
        """
        named = ids.mentioned(self._project.repo.branch() if self._project.repo else "", self._project.prefix)
        return not keys.isdisjoint(named) and change.commit.id in self._beyond_trunk

    @cached_property
    def _beyond_trunk(self) -> set[str]:
        from backlog_memory.git.branches import since_trunk

        fork = since_trunk(self._project.repo, "-s") if self._project.repo else None
        return {commit.id for commit in fork.commits} if fork else set()
