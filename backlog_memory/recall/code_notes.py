"""The notes about a file or a folder: those that cite it, and those of the work that changed it."""

from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from backlog_memory.history.commits import BULK_FILES, FileChange, LandedCommit
from backlog_memory.index import Index
from backlog_memory.index.documents import Doc
from backlog_memory.notes import kinds
from backlog_memory.notes.anchors import FileNames, Reach
from backlog_memory.notes.note import Note
from backlog_memory.recall.relevance import THRESHOLD, Relevance
from backlog_memory.recall.staleness import Staleness
from backlog_memory.recall.state import NoteStates, State

_MAX_TASKS = 30
_MAX_COMMITS = 60
_MAX_NOTES = 20
_MAX_STALE = 5  # in a busy file nearly every note is, and most of those still hold
_MAX_INFERRED = 4
_FADING_CHANGES = 20  # after this many changes to the file, a note weighs half
_CITED, _CITED_IN_PASSING, _ONE_OF_MANY = 1.0, 0.9, 0.6


class CodeNote(NamedTuple):
    """A note, as one about a file."""

    note: Note
    path: str
    relevance: float  # from 0 to 1
    later: int = 0  # roughly how often the file has changed since
    is_general: bool = False  # it is about a folder or a pattern, and meant to outlast changes there
    stale: bool = False

    @property
    def certainty(self) -> float:
        """How sure it is that this is a reason, and about this file."""
        return self.relevance * self.note.strength

    @property
    def weight(self) -> float:
        return self.certainty * kinds.KINDS[self.note.kind].weight / (1 + self.later / _FADING_CHANGES)


def notes_about(index: Index, paths: Iterable[str], states: Collection[State]) -> list[CodeNote]:
    """List the notes about some files or folders, most needed first. Paths are from the top of the repository."""
    note_states, found = NoteStates(index), dict[str, CodeNote]()
    chosen = [one for path in paths for one in code_at(index, path, note_states).worth_showing(states)]
    for one in sorted(chosen, key=_need):
        found.setdefault(one.note.ref, one)
    return list(found.values())


def code_at(index: Index, path: str, states: NoteStates) -> "File":
    return (Folder if (index.project.top / path).is_dir() else File)(index, path, states)


def shortlist(notes: Iterable[CodeNote]) -> list[CodeNote]:
    """Keep the most needed, and of inferred notes only a few."""
    by_weight = sorted(notes, key=lambda one: (one.weight, one.note.date), reverse=True)
    inferred = [one for one in by_weight if one.note.inferred][:_MAX_INFERRED]
    return sorted([one for one in by_weight if not one.note.inferred] + inferred, key=_need)[:_MAX_NOTES]


def _need(one: CodeNote) -> tuple[int, float, int]:
    return kinds.KINDS[one.note.kind].rank, -one.weight, kinds.position(one.note.kind)


class File:
    def __init__(self, index: Index, path: str, states: NoteStates) -> None:
        self.index, self.path, self.states = index, path, states
        self._staleness, self._relevance = Staleness(index), Relevance(index.project, path)
        self._sizes: dict[str, int] = {}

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

    def mentioned_in(self) -> list[Doc]:
        """List the tasks and memories that name it anywhere."""
        return self.index.documents.with_facet("file", self.names.spellings)

    def worth_showing(self, states: Collection[State]) -> list[CodeNote]:
        """Choose the notes for someone who is about to change it. Inferred ones fill what room the written leave."""
        notes = self.select(self.written(), states)
        if len(notes) < _MAX_NOTES:
            notes = self.select([*notes, *self.inferred()], states)
        chosen = [self.judged(one) for one in shortlist(one for one in notes if one.certainty >= THRESHOLD)]
        surplus = [one for one in chosen if one.stale][_MAX_STALE:]
        return [one for one in chosen if one not in surplus]

    def select(self, found: Iterable[CodeNote], states: Collection[State]) -> list[CodeNote]:
        """Keep those in one of these states, and of several with one text the surest that still holds."""
        by_text: dict[str, CodeNote] = {}
        for one in sorted(found, key=lambda one: (bool(self.states.ending(one.note)), -one.relevance, one.later)):
            for note in self.states.select([one.note], states):
                if note.anchors == one.note.anchors or not self._reach(one.note) or self._reach(note):
                    by_text.setdefault(note.text, one._replace(note=note))
        return list(by_text.values())

    def judged(self, one: CodeNote) -> CodeNote:
        """Mark a note if it is stale."""
        return one._replace(stale=not one.is_general and self._is_stale(one.note))

    def written(self) -> list[CodeNote]:
        """List the notes that cite the file, and the trailers of the commits that changed it."""
        return [*self._citing(), *self._of_commits(self.changes)]

    def inferred(self) -> Iterator[CodeNote]:
        """Yield the sentences of the latest tasks that changed it."""
        by_task: dict[Doc, list[FileChange]] = {}
        for change in self.work:
            if len(by_task) > _MAX_TASKS:
                break
            for task in self.index.tasks_behind(change.commit):
                by_task.setdefault(task, []).append(change)
        for task, changes in by_task.items():
            yield from self._of_task(task, changes)

    def of_work(self, task: Doc | None, changes: list[FileChange]) -> Iterator[CodeNote]:
        """Yield all that goes with these changes, including what the task's memory decided without naming any file."""
        yield from self._of_commits(changes)
        work = [change for change in changes if change.is_work]
        if task and task.is_task and work:
            for doc in (task, *self.index.documents.memories_of(task)):
                yield from (one for one in self._of_task(doc, work) if kinds.is_reason(one.note.kind))

    def _of_commits(self, changes: list[FileChange]) -> Iterator[CodeNote]:
        """Yield the notes of the commits that made these changes, and of the merges that landed them."""
        history, by_commit = self.index.history, dict[LandedCommit, list[FileChange]]()
        for change in changes:
            for commit in () if change.is_bulk else (change.commit, *history.merges_of(change.commit)):
                if commit.has_notes:
                    by_commit.setdefault(commit, []).append(change)
        for commit in sorted(by_commit, reverse=True)[:_MAX_COMMITS]:
            size, own = history.size_of(commit), by_commit[commit]
            if not commit.brought or size <= BULK_FILES:
                share = len({change.path for change in own}) / max(size, 1)
                yield from (self._tied(note, own, share, commit.subject) for note in history.notes(commit))

    def _of_task(self, doc: Doc, work: list[FileChange]) -> Iterator[CodeNote]:
        """Yield the notes of a task that changed the file, unless they say that they are about others."""
        for note in self.index.documents.notes(doc):
            if not any(map(self.index.files.is_file_name, note.paths)):
                yield self._tied(note, work, len(work) / max(self._size_of(doc.key), 1), doc.title)

    def _size_of(self, key: str) -> int:
        if key not in self._sizes:
            self._sizes[key] = sum(commit.size for commit in self.index.history.commits_of(key))
        return self._sizes[key]

    def _tied(self, note: Note, changes: list[FileChange], share: float, title: str) -> CodeNote:
        later = bisect_left(self.work, -changes[0].seq, key=lambda change: -change.seq)
        return CodeNote(note, self.path, self._relevance.of(note, share, title), later)

    def _citing(self) -> Iterator[CodeNote]:
        """Yield the notes that name the file, or that are tied to a folder or a pattern that holds it."""
        for home in dict.fromkeys(self._citing_homes()):
            for note in self.index.notes_in(home):
                reach = self._reach(note)
                if reach == "file":
                    later = sum(day > note.date for day in self._days) if note.date else 0
                    yield CodeNote(note, self.path, _CITED_IN_PASSING if note.inferred else _CITED, later)
                elif reach and isinstance(home, Doc):
                    yield CodeNote(note, self.path, _ONE_OF_MANY, is_general=True)

    def _citing_homes(self) -> list[Doc | LandedCommit]:
        documents, names = self.index.documents, self.names
        return [
            *documents.with_facet("cited", {*names.spellings, *names.folders}),
            *documents.with_facet("has", ["patterns"]),
            *self.index.commits.with_facet("cited", names.spellings),
        ]

    def _reach(self, note: Note) -> Reach | None:
        return note.reach(self.names)

    def _is_stale(self, note: Note) -> bool:
        return self._staleness.is_stale(note, self.path)

    @cached_property
    def _days(self) -> list[str]:
        return [change.commit.date for change in self.work]


class Folder(File):
    """All the files below it, taken as one."""

    @cached_property
    def changes(self) -> list[FileChange]:
        inside = self.index.project.inside
        is_in_backlog = inside(f"{self.path}/") is not None
        return [one for one in self.index.files.below(self.path) if is_in_backlog or inside(one.path) is None]

    def mentioned_in(self) -> list[Doc]:
        return self.index.documents.citing_below(self.path)

    def _citing_homes(self) -> list[Doc | LandedCommit]:
        names = {change.path.rpartition("/")[2] for change in self.changes}
        return [*super()._citing_homes(), *self.mentioned_in(), *self.index.documents.with_facet("cited", names)]

    def _reach(self, note: Note) -> Reach | None:
        meant = (self.index.files.meant_by(cited) or cited for cited in note.paths)
        return "file" if any(f"{path}/".startswith(f"{self.path}/") for path in meant) else super()._reach(note)

    def _is_stale(self, note: Note) -> bool:
        """Go by the files that it cites, or else by whether all that its work changed here has changed again."""
        if self._reach(note):
            return any(remark.stale for remark in self._staleness.remarks(note))
        home, history = self.index.home_of(note), self.index.history
        key = home.key if isinstance(home, Doc) else None
        own = [one for one in self.changes if one.commit == home or (key and key in history.tasks_of(one.commit))]
        return bool(own) and all(self._staleness.is_stale(note, one.path) for one in own[:20])
