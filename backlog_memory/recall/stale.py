"""Notes whose files have gone, or were changed by later work."""

import os
from functools import cached_property
from typing import NamedTuple

from backlog_memory import index
from backlog_memory.backlog import ids
from backlog_memory.backlog.project import Project
from backlog_memory.base import clock
from backlog_memory.base.errors import MissingObjectError
from backlog_memory.notes.note import Note, canonical
from backlog_memory.recall.shelf import Doc, DocumentStore
from backlog_memory.recall.trails import FileChange, FileHistory

_MAX_PATHS = 20
_MAX_VERSIONS = 50


class Remark(NamedTuple):
    text: str
    stale: bool  # a file that was only renamed is not


class Staleness:
    def __init__(self, project: Project, db: index.Database, trails: FileHistory | None = None) -> None:
        self.project, self.shelf, self.trails = project, DocumentStore(db), trails or FileHistory(project, db)
        self._texts: dict[str, str] = {}

    def remarks(self, note: Note) -> list[Remark]:
        """One for each file that it cites and that something has happened to."""
        cited = {path: self.trails.meant_by(path) for path in note.paths[:_MAX_PATHS]}
        home = self._home(note) if any(cited.values()) else None
        found = [self._fate(note, home, spelling, path) for spelling, path in cited.items() if home and path]
        return [remark for remark in found if remark]

    def is_stale(self, note: Note, home: Doc, path: str) -> bool:
        """As a note about this file, which it need not cite."""
        is_gone = bool(self.trails.of(path)) and self.trails.now(path) is None
        return is_gone or self._is_overtaken(note, home, path)

    def _is_overtaken(self, note: Note, home: Doc, path: str) -> bool:
        """Whether another task made a change to the file that the note's writer cannot have seen."""
        trail, keys = self.trails.of(path), self._tasks_of(note, home)
        if home.seq:
            return any(touch.seq > home.seq and _is_by_others(touch, keys) for touch in trail)
        others = [touch for touch in trail if _is_by_others(touch, keys)]
        last_own = next((touch for touch in trail if keys.intersection(touch.tasks.split())), None)
        if not others or (note.source == "task" and last_own):
            return bool(others and last_own and others[0].seq > last_own.seq)
        versions = self.trails.of(self.project.display(home.path))
        beside_it = {version.seq for version in versions}
        later = self._after(note, home, versions, others)
        return any(touch.tasks or not (touch.seq in beside_it or self._on_branch(touch, keys)) for touch in later)

    def _home(self, note: Note) -> Doc | None:
        """By its kind too, since promoted knowledge also goes by the ref of the note that it was made of."""
        homes = self.shelf.with_facet("name", [canonical(note.ref)])
        if not homes and note.task_id:  # a memory whose task has a new id, and whose file is yet to follow
            homes = self.shelf.of_task(ids.key_of(note.task_id), note.source)
        return next((doc for doc in homes if doc.kind == note.source), None)

    def _fate(self, note: Note, home: Doc, spelling: str, path: str) -> Remark | None:
        now = self.trails.now(path)
        is_news = now != path and not self._postdates(note, home, self.trails.of(path)[0])
        if now is None:
            return Remark(f"possibly stale: `{spelling}` is gone", True) if is_news else None
        moved = [f"is now `{now}`"] if is_news else []
        if self._is_overtaken(note, home, now):
            return Remark(f"possibly stale: `{spelling}` {' and '.join([*moved, 'has changed since'])}", True)
        return Remark(f"`{spelling}` {moved[0]}", False) if moved else None

    def _postdates(self, note: Note, home: Doc, touch: FileChange) -> bool:
        """A note may well speak of a file that had gone or moved before it was written."""
        if home.seq:
            return touch.seq <= home.seq
        return not self._after(note, home, self.trails.of(self.project.display(home.path)), [touch])

    def _tasks_of(self, note: Note, home: Doc) -> set[str]:
        if home.seq:
            return set(self.shelf.tasks_of_commit(home.seq))
        return {ids.key_of(note.task_id)} if note.task_id else set()

    def _after(self, note: Note, home: Doc, versions: list[FileChange], touches: list[FileChange]) -> list[FileChange]:
        """Those that landed after the first commit to hold the note, or that were made after an uncommitted one."""
        oldest_first = [version for version in reversed(versions) if version.blob]
        if oldest_first and touches[0].seq <= oldest_first[0].seq:
            return []
        day = clock.parse(note.date) if note.source == "memory" else None
        likely = [version for version in oldest_first if version.time >= (day or 0) - clock.DAY] or oldest_first
        for version in (likely + oldest_first[-1:])[-_MAX_VERSIONS:]:
            if self._holds(version, note):
                return [touch for touch in touches if touch.seq > version.seq]
        saved = os.stat(self.project.top / self.project.display(home.path)).st_mtime
        written = min(saved, day + clock.DAY) if day else saved
        return [touch for touch in touches if touch.time > written]

    def _holds(self, version: FileChange, note: Note) -> bool:
        """A partial clone lacks old versions, and then a later one dates the note."""
        if self.project.repo and version.blob and version.blob not in self._texts:
            try:
                self._texts[version.blob] = self.project.repo.text(version.blob)
            except MissingObjectError:
                self._texts[version.blob] = ""
        return note.is_in(self._texts.get(version.blob, ""))

    def _on_branch(self, touch: FileChange, keys: set[str]) -> bool:
        """On a branch that is named after the task, a commit that no other branch has is the task's own."""
        return not keys.isdisjoint(ids.mentioned(self._branch, self.project.prefix)) and touch.commit in self._unshared

    @cached_property
    def _branch(self) -> str:
        return self.project.repo.branch() if self.project.repo else ""

    @cached_property
    def _unshared(self) -> set[str]:
        others = (f"--exclude={self._branch}", "--branches", f"--exclude=*/{self._branch}", "--remotes")
        repo = self.project.repo
        return set(repo.run("rev-list", "-2000", "HEAD", "--not", *others, "--").split()) if repo else set()


def _is_by_others(touch: FileChange, keys: set[str]) -> bool:
    return touch.is_work and keys.isdisjoint(touch.tasks.split())
