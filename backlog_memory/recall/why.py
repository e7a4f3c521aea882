"""The tasks and commits that made a file, a line or a folder what it is, each with its reasons."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from backlog_memory.base import clock
from backlog_memory.base.text import Span, decode, shorten
from backlog_memory.git import refs
from backlog_memory.history import lines
from backlog_memory.history.commit_store import FileChange, LandedCommit
from backlog_memory.history.commits import BULK_FILES
from backlog_memory.history.document_store import Doc
from backlog_memory.history.index import Index
from backlog_memory.history.replay import STRIDE
from backlog_memory.notes import from_commit, message
from backlog_memory.notes.anchors import format_ranges
from backlog_memory.notes.kinds import KINDS, keywords
from backlog_memory.notes.note import Note
from backlog_memory.notes.sources import COMMIT, SOURCES
from backlog_memory.recall.about import NoteFinder, NoteInFile, Target, in_order
from backlog_memory.recall.places import Place, Places
from backlog_memory.recall.shown import MaskedNote, Masker

# Surviving lines say what a file is, and recent work what it is about to become. Neither alone finds both.
WEIGHTS = {"lines": 1.0, "recency": 0.9, "cited": 0.1, "notes": 0.7}
_MAX_CHANGES = 200  # older work counts only if lines of it are left
_COMMIT_WITH_PROSE = 0.6  # beside a task, which says more
_BARE_COMMIT = 0.5  # with no task and no note, it has only its subject to give

_SNIPPET_CHARS = 300
_LOOK_AHEAD = 2  # times the limit: the commits whose prose is read to see if they give a reason
_MAX_GUESSES, _MAX_SENTENCES = 4, 2  # under one entry: inferred notes, and further sentences of a message
_RARE = 0.5  # the least that shared words weigh, where one that is on n lines of the file weighs 1/n


class Contributor:
    """One entry of `why` while it is gathered: a task, a document or a commit, with its work and its notes."""

    def __init__(self, doc: Doc | None) -> None:
        self.doc = doc  # a task, knowledge, or a memory without its task; None for a commit without a task
        self.commits: list[LandedCommit] = []  # newest first
        self.notes: list[NoteInFile] = []
        self.lines = self.share = self.score = 0.0
        self.is_citing = False
        self.wrote: set[int] = set()  # of the lines that were asked about, from 0

    @property
    def is_bare(self) -> bool:
        return not self.doc and not self.notes

    @property
    def has_written_notes(self) -> bool:
        return any(not (one.note.inferred or one.note.is_revert) for one in self.notes)


class Contributors:
    def __init__(self, index: Index) -> None:
        self._index = index
        self._found: dict[Doc | str, Contributor] = {}

    def add_commit(self, commit: LandedCommit) -> list[Contributor]:
        """Credit a commit to its tasks, or else to itself."""
        owners: Sequence[Doc | str] = self._index.tasks_behind(commit) or [commit.id]
        behind = list(map(self._contributor, owners))
        for one in behind:
            one.commits += [] if commit in one.commits else [commit]
        return behind

    def add_work(self, changes: Sequence[FileChange], counts: Mapping[str, int], citing: Iterable[Doc]) -> None:
        """Credit the latest changes, each commit's count of lines, and the tasks that name the file."""
        for change in [change for change in changes if change.is_work][:_MAX_CHANGES]:
            self.add_commit(change.commit)
        for doc in citing:  # a task that is waiting has only plans for the file
            if doc.is_task and self._index.documents.state_of(doc) != "waiting":
                self._contributor(doc).is_citing = True
        by_commit, total = {change.commit.id: change for change in changes}, sum(counts.values())
        for commit in self._index.history.commits(counts):
            own = by_commit.get(commit.id)
            is_bulk = own.is_bulk and not self._is_created_by_task(own) if own else commit.size > BULK_FILES
            for writer in (writers := [] if is_bulk else self.add_commit(commit)):
                writer.lines += counts[commit.id] / len(writers)
                writer.share = writer.lines / total

    def add_notes(self, notes: Iterable[NoteInFile]) -> None:
        for one in notes:
            home = self._index.home_of(one.note)
            if isinstance(home, Doc):
                self._contributor(self._index.task_of(one.note) or home).notes.append(one)
            elif home:
                holders = (holder for holder in self._found.values() if self._landed_by(home, holder))
                (next(holders, None) or self.add_commit(home)[0]).notes.append(one)

    def in_turn(self) -> list[Contributor]:
        """List the contributors in the order in which they were added, with falling scores."""
        for at, one in enumerate(self._found.values(), 1):
            one.score = 1 / at
        return list(self._found.values())

    def ranked(self) -> list[Contributor]:
        """Score and sort them. Work that gives a reason precedes a commit that gives none."""
        found = list(self._found.values())
        most_lines, recency = max((one.lines for one in found), default=0) or 1, _recency(found)
        for one in found:
            signals = {
                "lines": one.lines / most_lines,
                "recency": recency.get(one, 0),
                "cited": 1 if one.is_citing else 0,
                "notes": max(map(_evidence, one.notes), default=0),
            }
            one.score = sum(WEIGHTS[name] * signal for name, signal in signals.items())
            if one.notes and not one.doc and not one.has_written_notes:
                one.score *= _COMMIT_WITH_PROSE
        best_bare = max((one.score for one in found if one.is_bare), default=0) or 1
        weakest_reason = min((one.score for one in found if one.notes), default=best_bare)
        for one in found:
            one.score *= _BARE_COMMIT * min(weakest_reason / best_bare, 1) if one.is_bare else 1
        return sorted(found, key=lambda one: -one.score)

    def _landed_by(self, merge: LandedCommit, holder: Contributor) -> bool:
        """Tell whether a merge brought just this work, and so speaks for it."""
        return bool(merge.brought) and set(self._index.history.work_of(merge)) <= {merge, *holder.commits}

    def _is_created_by_task(self, change: FileChange) -> bool:
        """Tell whether a task's commit added the file. However large that commit is, it wrote the file."""
        is_new = change.status == "added" and change.commit.id not in self._index.history.ignored
        return is_new and bool(self._index.tasks_behind(change.commit))

    def _contributor(self, what: Doc | str) -> Contributor:
        return self._found.setdefault(what, Contributor(what if isinstance(what, Doc) else None))


def _evidence(found: NoteInFile) -> float:
    """Weigh a note as evidence that its work explains the code. One that cites the code weighs more."""
    note, _, place = found
    return KINDS[note.kind].weight * note.strength * SOURCES[note.source].evidence / (1 if place.is_cited else 2)


def _recency(contributors: list[Contributor]) -> dict[Contributor, float]:
    """Score by how many pieces of work came later. Days would not mean the same at every team's pace."""
    worked = [one for one in contributors if one.commits]
    has_tasks = any(one.doc for one in worked)
    scores, rank = {}, 1
    for one in sorted(worked, key=lambda one: -max(one.commits).seq):
        scores[one] = rank**-0.5
        if not (one.is_bare and has_tasks):  # a stray fix does not make the task before it any older
            rank += 1
    return scores


class WhyNote(NamedTuple):
    note: MaskedNote
    ended: str  # superseded, expired, retired or reverted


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
    body: str  # what the message says of those lines, or else its start, unless a note quotes it
    url: str | None  # of its pull request

    def as_json(self) -> dict[str, Any]:
        snippet = shorten(self.notes[0].note.text, _SNIPPET_CHARS) if self.notes else self.body
        notes = [note.as_json() | {"superseded": bool(ended)} for note, ended in self.notes]
        figures = {"score": round(self.score, 3), "share": round(self.share, 3)}
        return self._asdict() | figures | {"snippet": snippet, "notes": notes}


class WhyAnswer(NamedTuple):
    is_folder: bool
    entries: list[WhyEntry]
    more: int  # entries than the limit allowed
    more_written: int  # the written notes in those
    remarks: list[str]
    is_known: bool  # False if neither the work tree nor the history has such a path


class Question:
    """Why a file, some of its lines or a folder are as they are. It is asked from the folder `here`."""

    def __init__(self, index: Index, target: Target, here: str, *, with_ended: bool) -> None:
        self.index, self.project, self.with_ended = index, index.project, with_ended
        self.cut_off = refs.shallow_ends(self.project.repo) if self.project.repo else []
        self.remarks: list[str] = []
        self.is_folder = index.files.is_folder(target.path)
        self.path, self.spans = target.path if self.is_folder else self._locate(target.path, here), target.spans
        places = Places(index, only_file=self.path if self.spans and not with_ended else "")
        self.finder, self.masker = NoteFinder(index, is_asked=True, with_ended=with_ended, places=places), Masker(index)
        self.trace = None if self.is_folder else index.tracer.trace(self.path)
        self._with_code = lines.with_code(self.trace.keys[: len(self.trace.ids)] if self.trace else ())
        self.changes, self.contributors = self.finder.changes(self.path), Contributors(index)

    def answer(self, limit: int) -> WhyAnswer:
        ranked = self._of_lines() or self._of_whole(limit)
        # What the limit cuts is work without a written note, as long as there is any.
        kept = set(sorted(ranked, key=lambda one: not one.has_written_notes and one != ranked[0])[:limit])
        entries = [self._entry(one) for one in ranked if one in kept]
        cut = [found for one in ranked if one not in kept for found in one.notes if not found.note.inferred]
        self._explain_gaps(is_silent=not ranked)
        is_known = bool(ranked or self.changes or os.path.lexists(self.project.top / self.path))
        remarks = list(map(self.masker.text, self.remarks))
        return WhyAnswer(self.is_folder, entries, len(ranked) - len(kept), len(cut), remarks, is_known)

    def _locate(self, path: str, here: str) -> str:
        """Find the file that someone means. They may type its old name, or only the end of its path."""
        files, ending = self.index.files, path.removeprefix(f"{here}/")
        if files.exists(path):
            return path
        now = files.last_name(meant := files.meant_by(path) or files.meant_by(ending) or path)
        if files.is_gone(now):
            self.remarks.append(f"{meant} was deleted in {files.of(now)[0].commit.short}.")
        elif now != meant:
            self.remarks.append(f"{meant} is now {now}.")
        return now

    def _of_lines(self) -> list[Contributor]:
        """List the work that changed the lines, newest first, and then whatever else has a written note about them."""
        if not (self.spans and self.trace):
            return []
        asked = lines.lines_in(self.spans)
        asked = asked.intersection(self._with_code) or asked
        writers = self.index.tracer.past(self.path, asked, with_earlier=True).writers
        history = [one for one in self.index.history.commits(writers) if one.id not in self.cut_off]
        if not history:
            state = "as old as this clone's history" if self.cut_off else "not committed yet"
            self.remarks.append(
                f"The code at {self.path}:{format_ranges(*self.spans)} is {state}, so this is about the whole file."
            )
            return []
        of_file = Counter(self.trace.versions[self.trace.ids[at] // STRIDE].commit for at in self._with_code)
        for commit in history:
            for one in self.contributors.add_commit(commit):
                one.wrote |= writers[commit.id]
                one.share += of_file[commit.id] / max(of_file.total(), 1)
        own = {one.id for commit in history for one in self.index.history.with_merges(commit)}
        written = {one.note: one for one in self.finder.written(Target(self.path, self.spans), with_reverts=False)}
        of_history = self.finder.holding(
            note for one in self.index.history.commits(own) for note in self.index.notes_in(one)
        )
        written |= {note: self._placed(note) for note in of_history if not (note.inferred or note in written)}
        self.contributors.add_notes(written.values())
        return self.contributors.in_turn()

    def _placed(self, note: Note) -> NoteInFile:
        """Return a note of a commit that changed the lines, with whichever of its own lines are left."""
        here = self.finder.places.of(note, self.finder.lineage(Target(self.path, self.spans), 0)).get(self.path)
        return NoteInFile(note, self.path, here or Place(stale=True))

    def _of_whole(self, limit: int) -> list[Contributor]:
        """Rank all the work on a file or a folder."""
        writers = self.index.tracer.past(self.path, self._with_code).writers if self.trace else {}
        # Where there are no lines to go by, each change counts as one.
        changes = Counter(change.commit.id for change in self.changes if change.is_work)
        counts = {commit: len(own) for commit, own in writers.items()}
        self.contributors.add_work(self.changes, counts or changes, citing := self.finder.citing(self.path))
        self.contributors.add_notes(self.finder.written(Target(self.path)))
        self.contributors.add_notes(one for one in self._guesses([], citing) if one.place.is_cited)
        for one in self.contributors.ranked()[: _LOOK_AHEAD * limit]:
            one.notes += self._guesses(one.commits) if one.is_bare else []
        ranked = self.contributors.ranked()
        for one in () if counts or self.is_folder else ranked:
            one.share = 0
        return ranked

    def _guesses(self, commits: Iterable[LandedCommit], docs: Iterable[Doc] = ()) -> list[NoteInFile]:
        """List inferred notes. A stale one is left out, unless all were asked for or the file has gone."""
        found = self.finder.inferred(Target(self.path, self.spans), commits, docs)
        return [one for one in found if not one.place.stale or self.with_ended or self.index.files.is_gone(self.path)]

    def _notes_of(self, work: Contributor) -> list[NoteInFile]:
        """List all of its written notes, and the few inferred ones that are closest to the code."""
        guesses = {one.note: one for one in work.notes if one.note.inferred}
        if work.wrote:
            of_commits = (note for commit in work.commits for note in self._notes_speaking_for(commit) if note.inferred)
            guesses |= {note: self._placed(note) for note in self.finder.holding(of_commits)}
            of_task = self._guesses([], [work.doc] if work.doc else [])
            guesses |= {one.note: one for one in of_task if self._closeness(one.note.text) >= _RARE or not guesses}
        elif work.commits:
            guesses |= {one.note: one for one in self._guesses(work.commits) if self._is_of(one, work)}
        closest = sorted(
            in_order(guesses.values()), key=lambda one: (not one.place.is_cited, -self._closeness(one.note.text))
        )
        chosen = [*in_order(one for one in work.notes if not one.note.inferred), *closest[:_MAX_GUESSES]]
        return sorted(chosen, key=lambda one: bool(self.finder.states.ending(one.note)))

    def _is_of(self, found: NoteInFile, work: Contributor) -> bool:
        """Tell a note of this work from one of another task that shares a commit with it."""
        return not found.note.task_id or self.index.home_of(found.note) == work.doc

    def _notes_speaking_for(self, commit: LandedCommit) -> list[Note]:
        return self.index.notes_in(self._speaking_for(commit))

    def _speaking_for(self, commit: LandedCommit) -> LandedCommit:
        """Return the commit whose message explains this one: itself, or if it has no body, the merge that landed it."""
        return next((one for one in self.index.history.with_merges(commit)[:2] if one.has_prose), commit)

    def _body(self, work: Contributor, notes: list[NoteInFile]) -> str:
        """Quote the sentences of its messages that share most rare words with the lines, or else the first ones."""
        commits = dict.fromkeys(
            one for one in map(self._speaking_for, work.commits if work.wrote else ()) if one.has_prose
        )
        said = " ".join([*(one.note.text for one in notes), *(commit.subject for commit in work.commits)])
        sentences = []
        for commit in commits:
            mask = self.masker.within(text := self.index.commits.message(commit.id))
            own = (one.text for one in from_commit.sentences_of(message.parse(text)))
            sentences += [mask(one) for one in own if one not in said and len(one) <= 2 * _SNIPPET_CHARS]
        closest = [one for one in sorted(sentences, key=self._closeness, reverse=True) if self._closeness(one) >= _RARE]
        chosen = closest[:_MAX_SENTENCES] or ([] if notes else sentences[:_MAX_SENTENCES])
        return " ".join(self.masker.text(from_commit.closed(one)) for one in dict.fromkeys(sentences) if one in chosen)

    def _closeness(self, text: str) -> float:
        return sum(self._rarity.get(word, 0) for word in set(keywords(text)))

    @cached_property
    def _rarity(self) -> dict[str, float]:
        """Weigh each word of the lines that were asked about, by how few lines of the file have it."""
        if not (self.spans and self.trace):
            return {}
        text = decode(self.index.files.content(self.path) or b"").split("\n")
        words = set(keywords("\n".join(text[at] for at in lines.lines_in(self.spans) if at < len(text))))
        lowered = [line.lower() for line in text]
        return {word: 1 / max(sum(word in line for line in lowered), 1) for word in words}

    def _entry(self, work: Contributor) -> WhyEntry:
        notes, doc, mask, commits = self._notes_of(work), work.doc, self.masker.text, sorted(work.commits, reverse=True)
        homes = (self.index.home_of(one.note) for one in notes)
        source = next((home for home in homes if isinstance(home, Doc) and home.is_of_task), doc)
        noted = max((one.note.date for one in notes), default="") or clock.day(doc.created if doc else None)
        endings = (self.finder.states.ending(one.note) for one in notes)
        url = self.index.history.pull_request(commits[:1]) if commits else None
        return WhyEntry(
            task_id=mask(doc.name) if doc else commits[0].short,
            title=mask(doc.title if doc else commits[0].subject),
            score=work.score,
            kind=source.source if source else COMMIT.name,
            path=mask(self.project.display(source.path)) if source else "",
            date=commits[0].date if commits else noted,
            commits=[commit.short for commit in commits],
            share=work.share,
            wrote_line=bool(work.wrote),
            reused=bool(doc and self.index.documents.is_reused(doc)),
            notes=[
                WhyNote(self.masker.found(one), end.cause if end else "")
                for one, end in zip(notes, endings, strict=True)
            ],
            wrote=lines.spans_of(work.wrote, self.trace.keys if self.trace else ()),
            body=self._body(work, notes) if work.wrote else "",
            url=url and mask(url),
        )

    def _explain_gaps(self, *, is_silent: bool) -> None:
        path = self.path or "."
        if self.spans and not self.trace and self.index.files.exists(path) and path not in self.index.tracer.failures:
            self.remarks.append(f"{path} is generated, minified or binary, so this is about the whole file.")
        if is_silent and (bulk := [change.commit for change in self.changes if change.is_bulk]):
            first = f"{bulk[-1].short} ({bulk[-1].subject})"
            self.remarks.append(f"Only bulk commits, of many files each, have changed {path}, beginning with {first}.")
        elif is_silent and os.path.lexists(self.project.top / path):
            self.remarks.append(f"No commit, task or note speaks of {path} yet.")
        elif is_silent:
            self.remarks.append(f"There is no {path}, here or in the history. Check the path.")
