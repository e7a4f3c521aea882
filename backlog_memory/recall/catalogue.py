"""Every note of the project, newest first, each with who wrote it, its state and its code."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from heapq import merge
from typing import Any, NamedTuple

from backlog_memory.backlog import ids, usage
from backlog_memory.base.text import Span, decode
from backlog_memory.git.repo import is_commit_id
from backlog_memory.history import files
from backlog_memory.history.commit_store import LandedCommit
from backlog_memory.history.document_store import Doc
from backlog_memory.history.index import Index
from backlog_memory.notes.note import Note
from backlog_memory.notes.sources import COMMIT
from backlog_memory.recall.about import NoteFinder, NoteInFile
from backlog_memory.recall.places import Place, is_stale
from backlog_memory.recall.shown import Masker
from backlog_memory.recall.state import Ending

Row = dict[str, Any]

CODE_LINES, _CODE_CHARS = 6, 160
_AROUND = 3  # lines on each side, which may give a value away


class NoteFilter(NamedTuple):
    kind: str | None = None
    source: str | None = None
    task_key: str | None = None
    since: str | None = None  # YYYY-MM-DD
    with_inferred: bool = True


class PlacedNote(NamedTuple):
    """A note and its code. Its texts have yet to pass the gate."""

    note: Note
    places: dict[str, Place]  # by path
    stale: bool


class Catalogue:
    """Lists and describes the notes of every source."""

    def __init__(self, index: Index, *, with_ended: bool) -> None:
        self.index, self.masker = index, Masker(index)
        self.finder = NoteFinder(index, is_asked=True, with_ended=with_ended)
        self._dates, self._delivered = self.finder.places.dates, usage.deliveries(index.project)

    def notes(self, wanted: NoteFilter, among: Iterable[Note] | None = None) -> Iterator[Note]:
        """Yield the notes that pass a filter, newest first. Commits are read only as far as the caller goes."""
        found = self._everything(wanted) if among is None else sorted(among, key=lambda note: note.date, reverse=True)
        for note in found:
            if wanted.since and note.date < wanted.since:
                return
            fits = wanted.kind in (None, note.kind) and wanted.source in (None, note.source)
            is_of_task = not wanted.task_key or wanted.task_key in self._task_keys(note)
            if fits and is_of_task and (wanted.with_inferred or not note.inferred):
                yield from self.finder.holding([note])

    def placed(self, note: Note, here: NoteInFile | None = None) -> PlacedNote:
        """Find a note's code. If it was found `here`, that place comes first and says whether it is stale."""
        places = ({here.path: here.place} if here else {}) | self.finder.places.of(note)
        return PlacedNote(note, places, here.place.stale if here else is_stale(places.values()))

    def row(self, listed: PlacedNote) -> Row:
        """Return all that is known of a note, masked."""
        (note, _, stale), mask = listed, self.masker.text
        places: list[Row] = [
            {"path": mask(path), "lines": list(map(list, one.lines)), "stale": one.stale}
            for path, one in listed.places.items()
        ]
        first: Row = max(places, key=lambda place: bool(place["lines"]), default={"path": None, "lines": []})
        home, ending = self.index.home_of(note), self.finder.states.ending(note)
        tasks = [task.name for task in self.index.tasks_behind(home)] if isinstance(home, LandedCommit) else []
        return self.masker.note(note).as_json() | {
            "stale": stale,
            "path": first["path"],
            "lines": first["lines"],
            "task_id": ids.key_of(note.task_id or tasks[0]) if note.task_id or tasks else None,
            "author": mask(self._author(note, home)),
            "state": "ended" if ending else "stale" if stale else "live",
            "delivered": self._delivered(note.ref),
            "origin": mask(self.index.origin_of(note)),
            "places": places,
            "supersedes": list(map(mask, note.supersedes)),
            "ended": ending and {key: mask(value) for key, value in self._how_it_ended(note, ending).items()},
        }

    def excerpts(self, path: str, spans: Sequence[Span]) -> list[Row]:
        """Quote the first lines of each range of a file. A generated or binary file has none to give."""
        content = self.index.files.content(path) or b"" if spans else b""
        text = decode(content).split("\n") if files.is_source(path, content) else []
        cut = [(first - 1, min(last, first + CODE_LINES - 1)) for first, last in spans]
        near = sorted(
            {at for start, end in cut for at in range(max(start - _AROUND, 0), min(end + _AROUND, len(text)))}
        )
        # The middle of a private key is known only by its first line, however far up that is.
        mask = self.masker.within("\n".join(text if b"-----BEGIN" in content else [text[at] for at in near]))
        return [
            {"first": start + 1, "lines": [_cut(mask(line).rstrip()) for line in text[start:end]]} for start, end in cut
        ]

    def written_apart(self, notes: Sequence[Note]) -> list[Note]:
        """Keep those of one memory's notes that were written on two branches, each without sight of the other."""
        firsts = {note: version for note in notes if (version := self._dates.first_version(note))}
        holds = self._dates.holds
        return [
            note
            for note, version in firsts.items()
            if any(not holds(version, other) and not holds(theirs, note) for other, theirs in firsts.items())
        ]

    def _everything(self, wanted: NoteFilter) -> Iterator[Note]:
        stored = self.index.documents.all_notes(with_inferred=wanted.with_inferred)
        of_files = sorted(stored, key=lambda note: note.date)[::-1]
        with_prose = wanted.with_inferred and wanted.kind in (None, "decision")
        has_commits = wanted.source in (None, COMMIT.name)
        commits = self.index.commits.with_messages(with_prose=with_prose) if has_commits else []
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
        elif note.inferred and len(names := {authors(one.commit.id) for one in self._dates.versions(note)}) == 1:
            name = names.pop()  # which spares picking the reasons of each old version
        else:
            name = authors(version.commit.id) if (version := self._dates.first_version(note)) else self._user
        return " ".join(word.partition("@")[0].strip("<(") for word in name.split())

    @cached_property
    def _user(self) -> str:
        repo = self.index.project.repo
        return (repo.config("user.name") if repo else "") or ""

    def _how_it_ended(self, note: Note, ending: Ending) -> dict[str, str]:
        """Say how a note ended, and quote the retirement's reason, the note that replaced it or a commit's subject."""
        cause, by = ending
        if cause == "retired" and by:
            reason = self.index.documents.details(by) or ""
            return {"cause": cause, "by": self.index.project.display(by), "reason": reason}
        later = self.index.notes_named(by) if by else []
        commits = self.index.commits.starting_with(owner) if is_commit_id(owner := by.partition("#")[0]) else []
        if not commits:
            return {"cause": cause, "by": later[0].ref if later else by, "reason": later[0].text if later else ""}
        # `Supersedes` speaks for a whole block of trailers. Only a sole one of the same kind is surely the successor.
        block = self.index.notes_in(commits[0]) if "#" in by and later else []
        heirs = [one for one in block if one.kind == note.kind and one.supersedes == later[0].supersedes]
        by, reason = (heirs[0].ref, heirs[0].text) if len(heirs) == 1 else (commits[0].short, commits[0].subject)
        mask = self.masker.within(self.index.commits.message(commits[0].id))
        return {"cause": cause, "by": by, "reason": mask(reason)}


def _cut(line: str) -> str:
    return line[:_CODE_CHARS] + "…" * (len(line) > _CODE_CHARS)
