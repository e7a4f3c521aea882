"""When a note was written, among the commits. A date does not say which of a day's changes its writer had seen."""

import os
from contextlib import suppress

from backlog_memory.backlog import ids
from backlog_memory.base import clock
from backlog_memory.base.text import decode
from backlog_memory.history.commits import FileChange
from backlog_memory.index import Index
from backlog_memory.notes.note import Note
from backlog_memory.notes.prose import plain
from backlog_memory.notes.sources import SOURCES

_MAX_VERSIONS = 50


class Dating:
    def __init__(self, index: Index) -> None:
        self._index, self._project = index, index.project
        self._digests: dict[tuple[str, str], set[str]] = {}

    def possibly_after(self, note: Note, changes: list[FileChange]) -> list[FileChange]:
        """Keep the changes that may have come after a note and its task's own work. This reads no old version."""
        history = self._index.history
        if not SOURCES[note.source].holds:
            commit = history.commit(note.home)
            return [change for change in changes if commit and change.seq > commit.seq]
        versions, key = self.versions(note), ids.key_of(note.task_id) if note.task_id else None
        later = [change for change in changes if not versions or change.seq > versions[0].seq]
        own = next((at for at, change in enumerate(later) if key and key in history.tasks_of(change.commit)), None)
        return later[:own]

    def after(self, note: Note, changes: list[FileChange]) -> list[FileChange]:
        """Keep the changes that came after the first commit to hold a note, or after a note that is not committed."""
        changes = self.possibly_after(note, changes)
        if not changes or not SOURCES[note.source].holds:
            return changes
        if version := self.first_version(note):
            return [change for change in changes if change.seq > version.seq]
        with suppress(FileNotFoundError):
            saved, day = os.stat(self._project.top / self._project.display(note.home)).st_mtime, _day_of(note)
            return [
                change for change in changes if change.commit.time > (min(saved, day + clock.DAY) if day else saved)
            ]
        return []

    def is_uncommitted(self, note: Note) -> bool:
        return bool(SOURCES[note.source].holds) and not self.first_version(note)

    def first_version(self, note: Note) -> FileChange | None:
        """Return the first committed version of a note's file that holds it."""
        versions = self.versions(note)
        likely = [one for one in versions if one.commit.time >= (_day_of(note) or 0) - clock.DAY] or versions
        return next((one for one in (likely + versions[-1:])[-_MAX_VERSIONS:] if self.holds(one, note)), None)

    def versions(self, note: Note) -> list[FileChange]:
        """List the committed versions of a note's file, oldest first."""
        changes = self._index.files.of(self._project.display(note.home))
        return [change for change in reversed(changes) if change.status != "deleted"]

    def holds(self, version: FileChange, note: Note) -> bool:
        # A description gives no note until its task is finished, which may be long after it was written.
        if note.is_background and note.text in plain(decode(self._index.files.content_after(version))):
            return True
        return note.ref.rpartition("#")[2] in self._digests_in(version, note)

    def _digests_in(self, version: FileChange, note: Note) -> set[str]:
        """Return the refs in an earlier version of a note's file, without the task's id, which may have changed."""
        key = version.commit.id, version.path
        if key not in self._digests:
            self._digests[key] = set()
            with suppress(ValueError):  # it was not valid then, so a later version dates the note
                text = decode(self._index.files.content_after(version))
                old = SOURCES[note.source].read(self._project, note.home, text, note.ref).notes
                self._digests[key] = {
                    one.ref.rpartition("#")[2] for one in old if "#" in one.ref or one.text == note.text
                }
        return self._digests[key]


def _day_of(note: Note) -> float | None:
    """Return the day on which a note was written, if it has a time of its own."""
    return clock.parse(note.date) if SOURCES[note.source].is_of_task and not note.inferred else None
