"""The tasks and commits that made a file, a line or a folder what it is, each with its reasons."""

import os
from collections import Counter
from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

from backlog_memory.base import clock
from backlog_memory.base.errors import GitError, UsageError
from backlog_memory.base.text import counted, short_hash, shorten
from backlog_memory.gate.policy import Gate
from backlog_memory.git import refs
from backlog_memory.git.blame import blame
from backlog_memory.git.repo import Repo
from backlog_memory.index import Index
from backlog_memory.index.documents import Doc
from backlog_memory.notes import kinds
from backlog_memory.notes.masking import Mask, Masked, masked, to_be_scanned
from backlog_memory.notes.sources import COMMIT
from backlog_memory.recall.code_notes import CodeNote, File, Folder, shortlist
from backlog_memory.recall.contributors import Contributor, Contributors
from backlog_memory.recall.state import ON_REQUEST, NoteStates, State
from backlog_memory.recall.target import repo_path

_THRESHOLD = 0.2  # under its task's title, a note needs less to show what it is about
# The reasons of a task that wrote much of a file are of interest even where no word ties them to it.
_LARGE_SHARE, _FEWEST_REASONS = 0.1, 2
_SNIPPET_CHARS = 300


class WhyNote(NamedTuple):
    note: Masked
    stale: bool
    superseded: bool

    def as_json(self) -> dict[str, Any]:
        return self.note.as_json() | {"stale": self.stale, "superseded": self.superseded}


class WhyEntry(NamedTuple):
    """One task, commit or knowledge entry. Its texts are masked."""

    task_id: str  # or a knowledge entry's id, or a commit's short hash
    title: str
    score: float
    kind: str  # the source of `path`
    path: str  # the file in which to read on; empty for a commit
    date: str
    commits: list[str]
    share: float  # of the file's lines, or of the changes in a folder
    wrote_line: bool
    reused: bool
    notes: list[WhyNote]

    def as_json(self) -> dict[str, Any]:
        snippet = shorten(self.notes[0].note.text, _SNIPPET_CHARS) if self.notes else ""
        figures = {"score": round(self.score, 3), "share": round(self.share, 3)}
        return self._asdict() | figures | {"snippet": snippet, "notes": [reason.as_json() for reason in self.notes]}


class WhyAnswer(NamedTuple):
    path: str
    line: int | None
    is_folder: bool
    entries: list[WhyEntry]
    more: int  # than the limit allowed
    remarks: list[str]


def why(index: Index, path: str, line: int | None, limit: int, *, with_ended: bool) -> WhyAnswer:
    return _Question(index, path, line, (*ON_REQUEST, "ended") if with_ended else ON_REQUEST).answer(limit)


class _Question:
    def __init__(self, index: Index, path: str, line: int | None, states: Collection[State]) -> None:
        self.index, self.project, self.line, self.states = index, index.project, line, states
        self.remarks = _gaps_in(self.project.repo)
        self.file = self._locate(path)
        self.is_folder = isinstance(self.file, Folder)
        self.contributors = Contributors(self.file)

    def answer(self, limit: int) -> WhyAnswer:
        self._check_line()
        by_commit = self._blame()
        # Where there are no lines to go by, each change counts as one.
        counts = by_commit or Counter(change.commit.id for change in self.file.work)
        self.contributors.add_lines(counts, exact=bool(by_commit) or self.is_folder)
        self.contributors.add_notes(self._reasons(self.file.written()))
        ranked = self.contributors.ranked()
        if not ranked:
            self._explain_silence()
        chosen = [(one, self._notes_of(one)) for one in ranked[:limit]]
        # The gate reads them all at once, which is much quicker than one by one.
        mask = Gate(self.project).masker("\n\n".join([*self.remarks, *(self._whole_text(*pair) for pair in chosen)]))
        entries = [self._entry(*pair, mask) for pair in chosen]
        return WhyAnswer(
            self.file.path, self.line, self.is_folder, entries, len(ranked[limit:]), [*map(mask, self.remarks)]
        )

    def _locate(self, path: str) -> File:
        """Find what someone means. They may type a file's old name, or only the end of its path."""
        files, on_disk, states = self.index.files, self.project.top / path, NoteStates(self.index)
        if os.path.isdir(on_disk) or (not os.path.lexists(on_disk) and not files.of(path) and files.below(path)):
            return Folder(self.index, path, states)
        ending = path.removeprefix(f"{repo_path(self.project, '.')}/")
        meant = path if os.path.lexists(on_disk) else files.meant_by(path) or files.meant_by(ending) or path
        now = files.now(meant)
        if now and now != meant:
            self.remarks.append(f"{meant} is now {now}.")
        elif not now and files.of(meant):
            self.remarks.append(f"{meant} was deleted in {files.of(meant)[0].commit.short}.")
        return File(self.index, now or meant, states)

    def _check_line(self) -> None:
        on_disk = self.project.top / self.file.path
        if self.line is not None and self.is_folder:
            raise UsageError(f"{self.file.path} is a folder, which has no lines. Leave out the number.")
        if self.line is not None and on_disk.is_file():
            with on_disk.open("rb") as opened:
                length = sum(1 for _ in opened)
            if not 1 <= self.line <= length:
                raise UsageError(f"{self.file.path} has {counted(length, 'line')}. Give the number of one of them.")

    def _blame(self) -> dict[str, int]:
        repo, path = self.project.repo, self.file.path
        if not repo or self.is_folder or not self.file.changes or self.file.changes[0].status == "deleted":
            return {}
        bulk = [change.commit.id for change in self.file.changes if change.is_bulk and change.status == "edited"]
        try:
            if self.line is not None:
                self._find_writer(repo, self.line, bulk)
            return self._lines_by_commit(repo, bulk)
        except GitError as error:
            cause = "the clone lacks its earlier versions" if refs.is_partial(repo) else error
            self.remarks.append(f"Who wrote which line of {path} is not known: {cause}.")
            return {}

    def _lines_by_commit(self, repo: Repo, bulk: list[str]) -> dict[str, int]:
        """Count the lines at HEAD that say something. Blame is slow, and changes only with the file, so it is kept."""
        documents, path = self.index.documents, self.file.path
        version = short_hash(" ".join([*(change.commit.id for change in self.file.changes), *bulk]))
        if (counts := documents.blame(path, version)) is None:
            lines = blame(repo, path, "HEAD", ignoring=bulk)
            counts = dict(Counter(line.commit or "" for line in lines if any(map(str.isalnum, line.text))))
            documents.keep_blame(path, version, counts)
        return counts

    def _find_writer(self, repo: Repo, line: int, bulk: list[str]) -> None:
        revision = [] if (repo.root / self.file.path).exists() else ["HEAD"]  # as outside a sparse checkout
        commit = blame(repo, self.file.path, f"-L{line},{line}", *revision, ignoring=bulk)[0].commit
        if commit is None:
            self.remarks.append(f"Line {line} is not committed yet, so this is about the whole file.")
        elif commit in refs.shallow_ends(repo):
            self.remarks.append(f"Line {line} is as old as this clone's history, so this is about the whole file.")
        else:
            self.contributors.add_line(commit)

    def _explain_silence(self) -> None:
        path, bulk = self.file.path or ".", [change.commit for change in self.file.changes if change.is_bulk]
        if bulk:
            first = f"{bulk[-1].short} ({bulk[-1].subject})"
            self.remarks.append(f"Only bulk commits, of many files each, have changed {path}, beginning with {first}.")
        elif os.path.lexists(self.project.top / path):
            self.remarks.append(f"No commit, task or note speaks of {path} yet.")
        else:
            self.remarks.append(f"There is no {path}, here or in the history. Check the path.")

    def _reasons(self, found: Iterable[CodeNote], at_least: int = 0) -> list[CodeNote]:
        """Keep all that are likely to be about the file, made up to a number with the next best."""
        standing = sorted(self.file.select(found, self.states), key=lambda one: (-one.certainty, -one.note.strength))
        return [one for at, one in enumerate(standing) if at < at_least or one.certainty >= _THRESHOLD]

    def _notes_of(self, contributor: Contributor) -> list[CodeNote]:
        found = [*contributor.notes, *self.file.of_work(contributor.doc, contributor.changes)]
        is_major = contributor.wrote_line or contributor.share >= _LARGE_SHARE
        chosen = shortlist(self._reasons(found, _FEWEST_REASONS if is_major else 0))
        chosen.sort(key=lambda one: (bool(self.file.states.ending(one.note)), kinds.position(one.note.kind)))
        return list(map(self.file.judged, chosen))

    def _heading(self, contributor: Contributor, notes: list[CodeNote]) -> tuple[str, str, Doc | None]:
        """Return its name, its title, and the file in which to read on."""
        doc, homes = contributor.doc, (self.index.home_of(one.note) for one in notes)
        name, title = (doc.name, doc.title) if doc else (contributor.commits[0], contributor.changes[0].commit.subject)
        return name, title, next((home for home in homes if isinstance(home, Doc)), doc)

    def _whole_text(self, contributor: Contributor, notes: list[CodeNote]) -> str:
        name, title, doc = self._heading(contributor, notes)
        around = (f"{self.index.text_around(one.note)}\n\n{to_be_scanned(one.note)}" for one in notes)
        return "\n\n".join([name, title, doc.path if doc else "", *around])

    def _entry(self, contributor: Contributor, notes: list[CodeNote], mask: Mask) -> WhyEntry:
        (name, title, source), doc = self._heading(contributor, notes), contributor.doc
        noted = max((one.note.date for one in notes), default="") or clock.day(doc.created if doc else None)
        return WhyEntry(
            task_id=mask(name),
            title=mask(title),
            score=contributor.score,
            kind=source.source if source else COMMIT.name,
            path=mask(self.project.display(source.path)) if source else "",
            date=contributor.changes[0].commit.date if contributor.changes else noted,
            commits=contributor.commits,
            share=contributor.share,
            wrote_line=contributor.wrote_line,
            reused=bool(doc and self.index.documents.is_reused(doc)),
            notes=[
                WhyNote(masked(one.note, mask), one.stale, bool(self.file.states.ending(one.note))) for one in notes
            ],
        )


def _gaps_in(repo: Repo | None) -> list[str]:
    if repo and refs.shallow_ends(repo):
        return ["This is a shallow clone, so older work is missing. `git fetch --unshallow` brings it."]
    if repo and refs.is_partial(repo):
        return ["This is a partial clone, and nothing was fetched, so older work may be missing."]
    return []
