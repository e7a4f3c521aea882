"""Finding the notes about a file or some of its lines: those that cite it, and those of the work on it."""

from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from backlog_memory.base.text import decode
from backlog_memory.history.commits import BULK_FILES, FileChange, LandedCommit
from backlog_memory.history.file_lines import FileLines, Written
from backlog_memory.history.sources import read_source
from backlog_memory.index import Index
from backlog_memory.index.documents import Doc
from backlog_memory.notes import kinds, record_names
from backlog_memory.notes.anchors import FileNames, Reach, Span
from backlog_memory.notes.note import Note
from backlog_memory.recall.code_notes import MAX_INFERRED, THRESHOLD, CodeNote, shortlist
from backlog_memory.recall.places import Place, Places
from backlog_memory.recall.state import NoteStates, State

_MAX_COMMITS = 60  # whose written notes are read
_MAX_PICKED = 25  # the commits and tasks whose prose is read
RECENT = 50  # changes. Older work counts only for the lines that are left of it.
_CITED, _CITED_IN_PASSING, _ONE_OF_MANY = 1.0, 0.9, 0.6
# Work on a few files is about each of them. Wider work is about a file as far as it wrote much of it.
_FEW_FILES, _MANY_LINES = 3, 40
REACH_THE_TASKS_CODE = ("decision", "rejected", "constraint")


class Target(NamedTuple):
    path: str  # from the top of the repository
    spans: tuple[Span, ...] = ()  # all of it by default


class File:
    def __init__(self, index: Index, target: Target, states: NoteStates, places: Places) -> None:
        self.index, (self.path, self.spans), self.states, self.places = index, target, states, places

    @cached_property
    def names(self) -> FileNames:
        return self.index.files.names(self.path)

    @cached_property
    def changes(self) -> list[FileChange]:
        """The changes to the file, newest first. A commit is not marked as bulk if its task names the file."""
        history, changes = self.index.history, self.index.files.of(self.path)
        naming = {doc.key for doc in self.mentioned_in()} if any(change.is_bulk for change in changes) else set()
        return [
            change._replace(is_bulk=change.commit.id in history.ignored)
            if change.is_bulk and naming and naming.intersection(history.tasks_of(change.commit))
            else change
            for change in changes
        ]

    @cached_property
    def work(self) -> list[FileChange]:
        return [change for change in self.changes if change.is_work]

    @property
    def lines(self) -> FileLines | None:
        return self.index.lines_of(self.path)

    @cached_property
    def written_by(self) -> Written:
        """The lines that were asked about, by the commit that wrote them."""
        return self.lines.written(self.spans) if self.lines else {}

    def changes_by(self, commit_ids: Collection[str]) -> list[FileChange]:
        """List some commits' changes. One is made up for a commit that wrote its lines in another file, or long ago."""
        known = {change.commit.id: change for change in self.changes if change.commit.id in commit_ids}
        others = self.index.history.commits([one for one in commit_ids if one not in known])
        return [*known.values(), *(FileChange(self.path, "edited", "", one.size > BULK_FILES, one) for one in others)]

    def mentioned_in(self) -> list[Doc]:
        """List the tasks and memories that name it anywhere."""
        return self.index.documents.with_facet("file", self.names.spellings)

    def worth_showing(self, states: Collection[State], most_inferred: int = MAX_INFERRED) -> list[CodeNote]:
        """Choose the notes for someone who is about to change it."""

        def telling(found: Iterable[CodeNote]) -> list[CodeNote]:
            return self.select(filter(self._is_telling, found), states)

        notes = telling(self.written())
        for group in self._inferred() if most_inferred else ():
            notes += telling(group)
            if sum(one.note.inferred for one in notes) >= 2 * most_inferred:  # enough to choose from
                break
        return shortlist(self.select(notes, states), most_inferred)

    def select(self, found: Iterable[CodeNote], states: Collection[State]) -> list[CodeNote]:
        """Keep those in one of these states, and of several with one text the surest that still holds."""
        by_text: dict[str, CodeNote] = {}
        for one in sorted(
            found, key=lambda one: (bool(self.states.ending(one.note)), one.stale, -one.relevance, one.later)
        ):
            for note in () if one.place.is_elsewhere else self.states.select([one.note], states):
                if note.anchors == one.note.anchors or not self._reach(one.note) or self._reach(note):
                    by_text.setdefault(note.text, one._replace(note=note))
        return list(by_text.values())

    def written(self) -> list[CodeNote]:
        """List the notes that cite the file, and all that was written as a note with the work on it."""
        found = [*self._citing(), *self._of_records()]
        lasting = (one for at, one in enumerate(self.changes) if at <= RECENT or not one.commit.is_revert)
        changes = list({one.commit.id: one for one in (*self._writing, *lasting)}.values())
        with_notes = {commit: own for commit, own in self._by_commit(changes).items() if commit.has_notes}
        for commit in islice(with_notes, _MAX_COMMITS):
            found += [one for one in self._of_commit(commit, with_notes[commit]) if not one.note.inferred]
        documents, recent = self.index.documents, [*self._writing, *self.work[:RECENT]]
        keys = {key for change in recent for key in self.index.history.tasks_of(change.commit)}
        for memory in documents.memories_among(keys):
            if (task := documents.task_of(memory)) and (own := self._of(task, recent)):
                found += [one for one in self._of_task(memory, own) if one.note.kind in REACH_THE_TASKS_CODE]
        return found

    def of_work(self, task: Doc | None, changes: list[FileChange]) -> Iterator[CodeNote]:
        """Yield all that goes with these changes: their commits' notes, and their task's and its memory's."""
        for commit, own in islice(self._by_commit(changes).items(), _MAX_PICKED):
            yield from self._of_commit(commit, own)
        work = [change for change in changes if change.is_work]
        if task and task.is_task and work:
            for doc in (task, *self.index.documents.memories_of(task)):
                yield from (one for one in self._of_task(doc, work) if kinds.is_reason(one.note.kind))

    @cached_property
    def _writing(self) -> list[FileChange]:
        """The changes that wrote the lines asked about, those with the most lines first."""
        found = [change for change in self.changes_by(self.written_by) if not change.is_bulk]
        return sorted(found, key=lambda change: (-len(self.written_by[change.commit.id]), -change.seq))

    def _is_telling(self, one: CodeNote) -> bool:
        """Tell whether a note bears on what was asked about. A note written of the whole file bears on any line."""
        note, place = one.note, one.place
        if one.relevance < THRESHOLD or (note.inferred and place.stale) or (note.is_revert and one.later > RECENT):
            return False
        if not self.spans or place.overlap(self.spans):
            return True
        is_meant_for_file = note.kind == "rejected" or one.relevance == _ONE_OF_MANY or not self.lines
        return place.is_whole_file and bool(self._reach(note) or (is_meant_for_file and not note.inferred))

    def _inferred(self) -> Iterator[list[CodeNote]]:
        """Yield the reasons in the prose of each commit and task, beginning with the work that wrote the most."""
        deleting = [] if self.spans else [one for one in self.work[:5] if one.commit.id not in self.written_by]
        candidates = (
            self._writing[: _MAX_PICKED - 5] + deleting + self._writing[_MAX_PICKED - 5 : _MAX_PICKED]
            if self.lines
            else []
        )
        tasks, by_commit = set[Doc](), self._by_commit([*self._writing, *deleting])
        for change in sorted(candidates, key=lambda one: -self._relevance([one], one.commit.size)):
            for commit in filter(by_commit.__contains__, (change.commit, *self.index.history.merges_of(change.commit))):
                yield [one for one in self._of_commit(commit, by_commit.pop(commit)) if one.note.inferred]
            for task in set(self.index.tasks_behind(change.commit)) - tasks:
                tasks.add(task)
                yield list(self._of_task(task, self._of(task, [*self._writing, *self.work[:RECENT]])))

    def _by_commit(self, changes: Iterable[FileChange]) -> dict[LandedCommit, list[FileChange]]:
        """Group changes under the commits that made them, and under the merges that landed them."""
        found: dict[LandedCommit, list[FileChange]] = {}
        for change in changes:
            for commit in () if change.is_bulk else (change.commit, *self.index.history.merges_of(change.commit)):
                if commit.has_notes or commit.has_prose:
                    found.setdefault(commit, []).append(change)
        return found

    def _of(self, task: Doc, changes: Iterable[FileChange]) -> list[FileChange]:
        own = (one for one in changes if task.key in self.index.history.tasks_of(one.commit))
        return [change for change in dict.fromkeys(own) if task in self.index.tasks_behind(change.commit)]

    def _of_commit(self, commit: LandedCommit, changes: list[FileChange]) -> list[CodeNote]:
        notes = self.index.history.notes(commit)
        size = self.index.history.size_of(commit) if notes else 0
        return [self._tied(note, changes, size) for note in notes if not commit.brought or size <= BULK_FILES]

    def _of_task(self, doc: Doc, work: list[FileChange]) -> Iterator[CodeNote]:
        """Yield the notes of a task that changed the file, unless they say that they are about others."""
        notes = self.index.documents.notes(doc) if work else []
        wanted = [
            one
            for one in notes
            if (one.inferred and self._reach(one)) or not any(map(self.index.files.is_file_name, one.paths))
        ]
        size = sum(commit.size for commit in self.index.history.commits_of(doc.key)) // len(work) if wanted else 0
        return (self._tied(note, work, size) for note in wanted)

    def _tied(self, note: Note, changes: list[FileChange], size: int) -> CodeNote:
        """Tie a note to the lines of some changes, which were part of work on `size` files."""
        place, relevance = self._place_of_work(note, changes), self._relevance(changes, size)
        later = bisect_left(self.work, -max(change.seq for change in changes), key=lambda change: -change.seq)
        # Whoever writes a trailer or a memory means it for all of the work.
        least = _CITED_IN_PASSING if self._reach(note) else 0 if note.inferred else THRESHOLD
        return CodeNote(note, self.path, place, max(relevance, least), later)

    def _place_of_work(self, note: Note, changes: list[FileChange]) -> Place:
        return self.places.of_work(note, self.path, [change.commit for change in changes], self.spans)

    def _relevance(self, changes: Sequence[FileChange], size: int) -> float:
        """Measure how much some work was about this code, by its lines here and by how few files it changed."""
        count = sum(len(self.written_by.get(change.commit.id, ())) for change in changes)
        focus, amount = min(_FEW_FILES / max(size, 1), 1), min(count / _MANY_LINES, 1)
        return max(
            0.7 * focus + 0.3 * amount, 0.7 * amount, THRESHOLD + 0.01 * min(count, 30) if self.spans and count else 0
        )

    def _citing(self) -> Iterator[CodeNote]:
        """Yield the notes that name the file, or that are tied to a folder or a pattern that holds it."""
        for home in dict.fromkeys(self._citing_homes()):
            if isinstance(home, Doc) or all(change.commit != home or change.is_bulk for change in self.changes):
                yield from filter(None, (self._as_cited(note, home) for note in self.index.notes_in(home)))
        yield from self._moved_here()

    def _as_cited(self, note: Note, home: Doc | LandedCommit) -> CodeNote | None:
        reach = self._reach(note)
        if reach != "file":
            is_general = reach and isinstance(home, Doc)  # and so meant to outlast the changes there
            return CodeNote(note, self.path, Place(is_whole_file=True), _ONE_OF_MANY) if is_general else None
        if note.inferred and isinstance(home, Doc) and (own := self._of(home, self.work)):
            return self._tied(note, own, 1)  # the task's own commits have since changed the lines that it cites
        later = sum(day > note.date for day in self._days) if note.date else 0
        return CodeNote(
            note, self.path, self._place_of_citation(note), _CITED_IN_PASSING if note.inferred else _CITED, later
        )

    def _place_of_citation(self, note: Note) -> Place:
        return self.places.of_citation(
            note, self.path, [one for one in note.anchors if one.reach(self.names) == "file"]
        )

    def _moved_here(self) -> Iterator[CodeNote]:
        """Yield the notes that were tied to lines of another file, which are now in this one."""
        sources = self.lines.sources if self.written_by and self.lines else {}
        for doc in self.index.documents.with_facet("cited", sources):
            for note in self.index.documents.notes(doc):
                marked = [anchor for anchor in note.anchors if anchor.marks and anchor.path in sources]
                if marked and (place := self.places.of_citation(note, self.path, marked)).lines and not place.stale:
                    yield CodeNote(note, self.path, place, _CITED)

    def _of_records(self) -> Iterator[CodeNote]:
        """Yield the notes of the decision records that the file names, or that the commits behind it do."""
        documents = self.index.documents
        if not documents.has_records():
            return
        for record in self._nearest(
            record_names.mentioned(decode(read_source(self.index.project.top / self.path) or b""))
        ):
            yield from (
                CodeNote(one, self.path, Place(is_whole_file=True), _ONE_OF_MANY) for one in documents.notes(record)
            )
        changes = {change.commit.id: change for change in (*self._writing, *self.work[:RECENT])}
        for name, commit_ids in self.index.commits.by_facet("record", changes).items():
            own = [changes[one] for one in commit_ids]
            for record in self._nearest([name]):
                yield from (self._tied(note, own, own[0].commit.size) for note in documents.notes(record))

    def _nearest(self, names: Collection[str]) -> Iterator[Doc]:
        """Yield the record that each name means here. Each package of a repository may count its own from 1."""
        display = self.index.project.display

        def distance(record: Doc) -> tuple[int, int]:
            shared = FileNames(display(record.path), ()).folders & self.names.folders
            return -len(shared), len(record.folder)

        for name in names:
            found = sorted(self.index.documents.with_facet("record", [name]), key=distance)
            is_clear = len(found) == 1 or (len(found) > 1 and distance(found[0]) < distance(found[1]))
            yield from found[:1] if is_clear and display(found[0].path) != self.path else ()

    def _citing_homes(self) -> list[Doc | LandedCommit]:
        documents, names = self.index.documents, self.names
        return [
            *documents.with_facet("cited", {*names.spellings, *names.folders}),
            *documents.with_facet("has", ["patterns"]),
            *self.index.commits.with_facet("cited", names.spellings),
        ]

    def _reach(self, note: Note) -> Reach | None:
        return note.reach(self.names)

    @cached_property
    def _days(self) -> list[str]:
        return [change.commit.date for change in self.work]
