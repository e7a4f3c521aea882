"""The tasks and commits that made a file, a line or a folder what it is, each with its reasons."""

import os
from collections import Counter
from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

from backlog_memory.base import clock
from backlog_memory.base.text import shorten
from backlog_memory.gate.policy import Gate
from backlog_memory.git import refs
from backlog_memory.history.lines import spans_of
from backlog_memory.index import Index
from backlog_memory.index.documents import Doc
from backlog_memory.notes.anchors import Span, in_words, spelt
from backlog_memory.notes.masking import Mask, Masked, masked, to_be_scanned
from backlog_memory.notes.sources import COMMIT
from backlog_memory.recall.code_notes import CodeNote, shortlist
from backlog_memory.recall.contributors import Contributor, Contributors
from backlog_memory.recall.file import File, Target
from backlog_memory.recall.folder import Folder
from backlog_memory.recall.places import Places
from backlog_memory.recall.state import ON_REQUEST, NoteStates, State
from backlog_memory.recall.target import repo_path

_THRESHOLD = 0.2  # under its task's title, a note needs less to show what it is about
# The reasons of a task that wrote much of a file are of interest even where no word ties them to it.
_LARGE_SHARE, _FEWEST_REASONS = 0.1, 2
_SHALLOW = "This is a shallow clone, so older work is missing. `git fetch --unshallow` brings it."
_SNIPPET_CHARS = 300
_LOOK_AHEAD = 2  # times the limit: the commits whose prose is read to see if they give a reason


class WhyNote(NamedTuple):
    note: Masked
    stale: bool
    ended: str  # superseded, expired, retired or reverted
    where: str  # its lines, in words
    place: dict[str, Any]  # the same as data

    def as_json(self) -> dict[str, Any]:
        return self.note.as_json() | self.place | {"superseded": bool(self.ended)}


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
    wrote: tuple[Span, ...]  # of the lines that were asked about
    body: str  # the start of the message of the commit that wrote them, unless a note quotes it

    def as_json(self) -> dict[str, Any]:
        snippet = shorten(self.notes[0].note.text, _SNIPPET_CHARS) if self.notes else self.body
        figures = {"score": round(self.score, 3), "share": round(self.share, 3)}
        return self._asdict() | figures | {"snippet": snippet, "notes": [reason.as_json() for reason in self.notes]}


class WhyAnswer(NamedTuple):
    path: str
    is_folder: bool
    entries: list[WhyEntry]
    more: int  # than the limit allowed
    remarks: list[str]
    is_known: bool  # False if neither the work tree nor the history has such a path


def why(index: Index, path: str, span: Span | None, limit: int, *, with_ended: bool) -> WhyAnswer:
    return _Question(index, path, span, (*ON_REQUEST, "ended") if with_ended else ON_REQUEST).answer(limit)


class _Question:
    def __init__(self, index: Index, path: str, span: Span | None, states: Collection[State]) -> None:
        self.index, self.project, self.spans, self.states = index, index.project, (span,) if span else (), states
        self.remarks = [_SHALLOW] if self.project.repo and refs.shallow_ends(self.project.repo) else []
        self.file = self._locate(path)
        self.is_folder = isinstance(self.file, Folder)
        self.contributors = Contributors(self.file)

    def answer(self, limit: int) -> WhyAnswer:
        ranked = self._ranked(limit)
        if not ranked:
            self._explain_silence()
        repo, has_gaps = self.project.repo, not self.file.changes or self.index.tracer.failures
        if repo and has_gaps and refs.is_partial(repo):
            self.remarks.append("This is a partial clone, and nothing was fetched, so older work may be missing.")
        chosen = [(one, self._notes_of(one)) for one in ranked[:limit]]
        # The gate reads them all at once, which is much quicker than one by one.
        mask = Gate(self.project).masker("\n\n".join([*self.remarks, *(self._whole_text(*pair) for pair in chosen)]))
        entries = [self._entry(*pair, mask) for pair in chosen]
        path, remarks = self.file.path, [*map(mask, self.remarks)]
        is_known = bool(ranked or self.file.changes or os.path.lexists(self.project.top / path))
        return WhyAnswer(path, self.is_folder, entries, len(ranked[limit:]), remarks, is_known)

    def _ranked(self, limit: int) -> list[Contributor]:
        by_commit = self._lines_by_commit()
        # Where there are no lines to go by, each change counts as one.
        counts = by_commit or Counter(change.commit.id for change in self.file.work)
        self.contributors.add_lines(counts, exact=bool(by_commit) or self.is_folder)
        self.contributors.add_notes(self._reasons(self.file.written()))
        for one in self.contributors.ranked()[: _LOOK_AHEAD * limit]:
            one.notes += self._reasons(self.file.of_work(None, one.changes)) if one.is_bare else []
        return self.contributors.ranked()

    def _locate(self, path: str) -> File:
        """Find what someone means. They may type a file's old name, or only the end of its path."""
        files, on_disk = self.index.files, self.project.top / path
        judges = NoteStates(self.index), Places(self.index)
        if os.path.isdir(on_disk) or (not os.path.lexists(on_disk) and not files.of(path) and files.below(path)):
            return Folder(self.index, Target(path), *judges)
        ending = path.removeprefix(f"{repo_path(self.project, '.')}/")
        meant = path if os.path.lexists(on_disk) else files.meant_by(path) or files.meant_by(ending) or path
        now = files.now(meant)
        if now and now != meant:
            self.remarks.append(f"{meant} is now {now}.")
        elif not now and files.of(meant):
            self.remarks.append(f"{meant} was deleted in {files.of(meant)[0].commit.short}.")
        return File(self.index, Target(now or meant, self.spans), *judges)

    def _lines_by_commit(self) -> dict[str, int]:
        """Count each commit's lines, and mark those that wrote the lines asked about."""
        repo, path, lines = self.project.repo, self.file.path, self.file.lines
        if error := self.index.tracer.failures.get(path):
            cause = "the clone lacks its earlier versions" if repo and refs.is_partial(repo) else error
            self.remarks.append(f"Who wrote which line of {path} is not known: {cause}.")
        elif self.spans and not lines and self.index.files.now(path):
            self.remarks.append(f"{path} is generated, minified or binary, so this is about the whole file.")
        if not (repo and lines):
            return {}
        if self.spans:
            cut_off = refs.shallow_ends(repo)
            written = {commit: own for commit, own in self.file.written_by.items() if commit not in cut_off}
            self.contributors.add_writers(written)
            if not written:
                state = "as old as this clone's history" if self.file.written_by else "not committed yet"
                self.remarks.append(
                    f"The code at {path}:{spelt(*self.spans)} is {state}, so this is about the whole file."
                )
        return {commit: len(own) for commit, own in lines.all_written(self.spans).items()}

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
        standing = sorted(filter(self._may_show, self.file.select(found, self.states)), key=lambda one: -one.weight)
        return [one for at, one in enumerate(standing) if at < at_least or one.relevance >= _THRESHOLD]

    def _may_show(self, one: CodeNote) -> bool:
        """Leave a stale inferred note out, unless all were asked for, or these very lines, or a file that has gone."""
        is_asked_for = "ended" in self.states or (self.spans and one.place.overlap(self.spans))
        return not (one.note.inferred and one.stale) or bool(is_asked_for) or not self.index.files.now(self.file.path)

    def _notes_of(self, contributor: Contributor) -> list[CodeNote]:
        found = [*contributor.notes, *self.file.of_work(contributor.doc, contributor.changes)]
        is_major = contributor.wrote or contributor.share >= _LARGE_SHARE
        chosen = shortlist(self._reasons(found, _FEWEST_REASONS if is_major else 0))
        return sorted(chosen, key=lambda one: bool(self.file.states.ending(one.note)))

    def _body(self, contributor: Contributor) -> str:
        """Return the prose of the commit that wrote the lines, if nothing was picked from it. It is in any language."""
        commit = contributor.changes[0].commit if contributor.wrote else None
        if not commit or not commit.has_prose:
            return ""
        contents = self.index.contents(commit)
        is_picked = any(note.inferred or note.is_revert for note in contents.notes)
        return "" if is_picked else contents.passages[-1]

    def _heading(self, contributor: Contributor, notes: list[CodeNote]) -> tuple[str, str, Doc | None]:
        """Return its name, its title, and the file in which to read on."""
        doc, homes = contributor.doc, (self.index.home_of(one.note) for one in notes)
        name, title = (doc.name, doc.title) if doc else (contributor.commits[0], contributor.changes[0].commit.subject)
        return name, title, next((home for home in homes if isinstance(home, Doc)), doc)

    def _whole_text(self, contributor: Contributor, notes: list[CodeNote]) -> str:
        name, title, doc = self._heading(contributor, notes)
        around = (f"{self.index.text_around(one.note)}\n\n{to_be_scanned(one.note)}" for one in notes)
        return "\n\n".join([name, title, doc.path if doc else "", self.file.path, self._body(contributor), *around])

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
            wrote_line=bool(contributor.wrote),
            reused=bool(doc and self.index.documents.is_reused(doc)),
            notes=[self._shown(one, mask) for one in notes],
            wrote=spans_of(contributor.wrote, self.file.lines.keys if self.file.lines else ()),
            body=shorten(mask(self._body(contributor)), _SNIPPET_CHARS),
        )

    def _shown(self, one: CodeNote, mask: Mask) -> WhyNote:
        ending = self.file.states.ending(one.note)
        return WhyNote(
            masked(one.note, mask),
            one.stale,
            ending.cause if ending else "",
            in_words(one.place.lines),
            one.as_json(mask),
        )
