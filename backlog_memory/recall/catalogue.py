"""Every note of the project, newest first, each with who wrote it, its state and its code."""

import os
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from heapq import merge
from typing import NamedTuple

from backlog_memory.backlog import ids, usage
from backlog_memory.base import clock
from backlog_memory.history.commits import BULK_FILES, LandedCommit
from backlog_memory.history.lines import has_generated_name
from backlog_memory.index import Index
from backlog_memory.index.documents import Doc
from backlog_memory.notes.links import Ending
from backlog_memory.notes.note import Note
from backlog_memory.notes.sources import COMMIT
from backlog_memory.recall.dating import Dating
from backlog_memory.recall.file import REACH_THE_TASKS_CODE
from backlog_memory.recall.places import Place, Places
from backlog_memory.recall.state import ON_REQUEST, NoteStates, State

_MAX_FILES = 12  # on which one note is placed


class Filter(NamedTuple):
    kind: str | None = None
    source: str | None = None
    task_key: str | None = None
    since: str | None = None  # YYYY-MM-DD
    with_ended: bool = False
    with_inferred: bool = True


class Entry(NamedTuple):
    """A note and what is known of it. Its texts have yet to pass the gate."""

    note: Note
    task_id: str
    author: str
    ending: Ending | None
    places: dict[str, Place]  # by path
    delivered: int

    @property
    def stale(self) -> bool:
        """Whether a file that it cites is stale, or most of those that its work changed."""
        count = sum(place.stale for place in self.places.values())
        return 2 * count > len(self.places) or bool(count and self.note.paths)

    @property
    def state(self) -> str:
        return "ended" if self.ending else "stale" if self.stale else "live"


class Catalogue:
    def __init__(self, index: Index) -> None:
        self.index, self.states = index, NoteStates(index)
        self._places, self._dating, self._delivered = Places(index), Dating(index), usage.deliveries(index.project)

    def notes(self, wanted: Filter, among: Iterable[Note] | None = None) -> Iterator[Note]:
        """Yield the notes that pass a filter, newest first. Commits are read only as far as the caller goes."""
        found = self._everything(wanted) if among is None else sorted(among, key=lambda note: note.date, reverse=True)
        # A note that became knowledge is listed as that.
        states: tuple[State, ...] = (*ON_REQUEST, "ended") if wanted.with_ended else ON_REQUEST
        for note in found:
            if wanted.since and note.date < wanted.since:
                return
            fits = wanted.kind in (None, note.kind) and wanted.source in (None, note.source)
            if (
                fits
                and (wanted.with_inferred or not note.inferred)
                and (not wanted.task_key or wanted.task_key in self._task_keys(note))
            ):
                yield from self.states.select([note], states)

    def look_back_to(self, notes: Iterable[Note]) -> None:
        """Trace files only as far back as these notes need, which is much quicker in a long history."""
        days = [note.date for note in notes if not note.is_revert]
        self.index.tracer.horizon = int((clock.parse(min(days, default="")) or 0) - 2 * clock.DAY)

    def entry(self, note: Note) -> Entry:
        home = self.index.home_of(note)
        tasks = [task.name for task in self.index.tasks_behind(home)] if isinstance(home, LandedCommit) else []
        task_id, ending = note.task_id or "".join(tasks[:1]), self.states.ending(note)
        places = {path: place for path, place in self._placed(note, home) if not place.is_elsewhere}
        return Entry(note, task_id, self._author(note, home), ending, places, self._delivered(note.ref))

    def written_apart(self, notes: Sequence[Note]) -> list[Note]:
        """Keep those of one memory's notes that were written on two branches, each without sight of the other."""
        firsts = {note: version for note in notes if (version := self._dating.first_version(note))}
        holds = self._dating.holds
        return [
            note
            for note, version in firsts.items()
            if any(not holds(version, other) and not holds(theirs, note) for other, theirs in firsts.items())
        ]

    def _everything(self, wanted: Filter) -> Iterator[Note]:
        of_files = sorted(self.index.documents.all_notes(), key=lambda note: note.date)[::-1]
        commits = (
            self.index.commits.with_messages(with_prose=wanted.with_inferred and wanted.kind in (None, "decision"))
            if wanted.source in (None, COMMIT.name)
            else []
        )
        if wanted.task_key:
            own = set(self.index.history.commits_of(wanted.task_key))
            commits = [commit for commit in commits if commit in own]
        of_commits = (note for commit in commits for note in self.index.history.notes(commit))
        return merge(of_files, of_commits, key=lambda note: note.date, reverse=True)

    def _task_keys(self, note: Note) -> list[str]:
        home = self.index.home_of(note)
        if isinstance(home, LandedCommit):
            return self.index.history.tasks_of(home)
        return [ids.key_of(note.task_id)] if note.task_id else []

    def _author(self, note: Note, home: Doc | LandedCommit | None) -> str:
        """Name whoever first committed a note, or the user for one that is not committed. It is never an address."""
        authors = self.index.commits.author
        if isinstance(home, LandedCommit):
            name = authors(home.id)
        elif note.inferred and len(names := {authors(one.commit.id) for one in self._dating.versions(note)}) == 1:
            name = names.pop()  # which spares picking the reasons of each old version
        else:
            name = authors(version.commit.id) if (version := self._dating.first_version(note)) else self._user
        return " ".join(word.partition("@")[0].strip("<(") for word in name.split())

    @cached_property
    def _user(self) -> str:
        repo = self.index.project.repo
        return (repo.config("user.name") if repo else "") or ""

    def _placed(self, note: Note, home: Doc | LandedCommit | None) -> Iterator[tuple[str, Place]]:
        """Yield a note's place in each file: those that it cites, or else those that its work changed."""
        files = self.index.files
        cited = {
            spelling: path
            for spelling in note.paths[:_MAX_FILES]
            if (path := files.meant_by(spelling) or self._on_disk(spelling))
        }
        work = self._work(note, home)
        for spelling, path in cited.items():
            now = files.now(path) or path
            if now in work and (note.inferred or isinstance(home, LandedCommit)):
                yield now, self._places.of_work(note, now, work[now])
            else:
                yield now, self._places.of_citation(note, now, [one for one in note.anchors if one.path == spelling])
        for path in list(work)[:_MAX_FILES] if not cited or isinstance(home, LandedCommit) else ():
            yield path, self._places.of_work(note, path, work[path])

    def _on_disk(self, spelling: str) -> str | None:
        return spelling if "/" in spelling and os.path.lexists(self.index.project.top / spelling) else None

    def _work(self, note: Note, home: Doc | LandedCommit | None) -> dict[str, list[LandedCommit]]:
        """Return the commits that came with a note, by the files that they changed, as those are called now."""
        index, commits = self.index, list[LandedCommit]()
        if isinstance(home, LandedCommit):
            commits = (
                index.commits.brought_by(home) if home.brought and index.history.size_of(home) <= BULK_FILES else [home]
            )
        elif home and home.is_of_task and (note.inferred or note.kind in REACH_THE_TASKS_CODE):
            task = index.documents.task_of(home)
            commits = [one for one in index.history.commits_of(home.key) if task in index.tasks_behind(one)]
        found: dict[str, list[LandedCommit]] = {}
        for change in sorted(index.commits.changes_in(commits), key=lambda change: change.path):
            is_incidental = note.inferred and has_generated_name(change.path)  # as a lock file is
            if change.is_work and not is_incidental and index.project.inside(change.path) is None:
                found.setdefault(index.files.now(change.path) or change.path, []).append(change.commit)
        return found
