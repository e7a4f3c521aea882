"""Holding a change against what is known. The index must be as of the commit that the change starts from."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from backlog_memory.base.lazy import regex
from backlog_memory.base.text import decode
from backlog_memory.history import lines, reverted_code
from backlog_memory.history.commits import LandedCommit
from backlog_memory.history.lines import Edit, Key
from backlog_memory.index import Index
from backlog_memory.notes import approaches
from backlog_memory.notes.anchors import Span
from backlog_memory.notes.note import Note
from backlog_memory.recall.code_notes import CodeNote
from backlog_memory.recall.file import File, Target
from backlog_memory.recall.places import Place, Places
from backlog_memory.recall.state import FOR_HOOKS, NoteStates

Relation = Literal["restores", "removes", "rewrites", "concerns"]

_MAX_INFERRED = 3  # for each file
# An inferred reason counts once a change takes this many of its lines, or this share of them.
_ENOUGH_LINES, _ENOUGH_SHARE = 4, 0.08
_SHARED_WORDS = 3
_RECENT_REVERT = 3  # changes to the file. After that, a revert concerns only a change that brings its code back.
_RESTORED_SHARE, _RESTORED_CHARS = 0.6, 400  # of what a revert took out; either will do
_MAX_PARTS = 200  # an edit of more lines than this is taken for all that has changed in its file
_PROSE = (".md", ".rst", ".txt")
_NO_CODE = (*_PROSE, ".json", "ignore")
_TEST = regex(r"(?i)(?:^|[/_.-])(?:tests?|specs?)[/_.-]")
_FEW_FILES = 2  # wider work changes prose, lists and tests only in passing
_HASH_IS_CODE = (".c", ".h", ".cc", ".cpp", ".hpp", ".cs", ".m", ".rs", ".swift", ".css", ".scss", ".js", ".ts", ".php")
_BINDING = ("rejected", "constraint")


class ChangedFile(NamedTuple):
    old_path: str  # empty for a new file
    path: str  # empty for a deleted one
    edits: list[Edit]
    added: Mapping[int, str] = {}  # the text of each new line, by its number
    only: Sequence[Key] = ()  # if given, the change under review is just that of the lines which hold one of these

    @property
    def name(self) -> str:
        return self.path or self.old_path

    def counts(self, key: Key) -> bool:
        return not self.only or len(self.only) > _MAX_PARTS or any(part in key for part in self.only)


class Finding(NamedTuple):
    path: str
    lines: tuple[Span, ...]  # as the change leaves the file. Removed lines count as the line that follows them.
    relation: Relation
    found: CodeNote  # with its lines as they were before

    @property
    def note(self) -> Note:
        return self.found.note

    @property
    def fails_check(self) -> bool:
        is_constraint = self.note.kind == "constraint" and not self.note.inferred
        return self.relation == "restores" or (is_constraint and self.relation != "concerns")


def find(index: Index, states: NoteStates, files: Sequence[ChangedFile], subjects: Sequence[str] = ()) -> list[Finding]:
    """List what a change is about to undo, what matters most first, and each note once."""
    code = [file for file in files if not index.project.is_in_backlog(file.name)]
    reviewer = _Reviewer(index, states, code)
    found = [
        *reviewer.restored(),
        *(one for file in code for one in reviewer.of_file(file)),
        *reviewer.spoken_of(subjects),
    ]
    first: dict[str, Finding] = {}
    for finding in sorted(found, key=_importance):
        first.setdefault(finding.note.text, finding)
    return list(first.values())


def _importance(finding: Finding) -> tuple[bool, bool, bool, bool, float]:
    note, relation = finding.note, finding.relation
    return (
        relation != "restores",
        note.inferred,
        note.kind not in _BINDING,
        relation == "concerns",
        -finding.found.weight,
    )


class _Reviewer:
    def __init__(self, index: Index, states: NoteStates, files: Sequence[ChangedFile]) -> None:
        self.index, self.states, self.files, self.places = index, states, files, Places(index)
        self.survivors = {file.name: lines.survivors(file.edits) for file in files}
        # What is moved between files is removed from one and added to another.
        self.added = {key: file.name for file in files for edit in file.edits for key in edit.added}
        self.removed = {key for file in files for edit in file.edits for key in edit.removed}

    def of_file(self, file: ChangedFile) -> Iterator[Finding]:
        """Yield the notes whose lines the change takes away, and the written rejections and constraints of the file."""
        removed, fresh = self._removed(file), self._fresh(file)
        if not file.old_path or not (removed or fresh):
            return
        spans = lines.spans_of(removed)
        finder = File(self.index, Target(file.old_path, spans), self.states, self.places)
        if spans and finder.lines:
            found = finder.worth_showing(FOR_HOOKS, 2 * _MAX_INFERRED)
            bearing = (one for one in found if _is_touched(one, spans) and _speaks_of(one, file, removed))
            touched = (self._on_lines(file, one, removed, fresh) for one in bearing)
            telling = [finding for finding in touched if not self._is_in_passing(finding)]
            yield from (finding for finding in telling if not finding.note.inferred)
            yield from [finding for finding in telling if finding.note.inferred][:_MAX_INFERRED]
        whole = File(self.index, Target(file.old_path), self.states, self.places) if spans else finder
        first = min([*fresh, *removed.values()])
        for one in whole.worth_showing(FOR_HOOKS, most_inferred=0):
            says_little = one.note.is_revert and (one.later > _RECENT_REVERT or one.note.strength < 1)
            if one.note.kind in _BINDING and not (one.stale or says_little):
                yield Finding(file.name, ((first, first),), "concerns", one)

    def restored(self) -> Iterator[Finding]:
        """Yield each revert of whose code the change puts much back. A line or two counts only in their own file."""
        repo = self.index.project.repo
        fresh = {key: (file.name, number) for file in self.files for number, key in self._fresh(file).items()}
        removals = reverted_code.of_reverts(repo, self.index.commits, wait=self.index.wait) if repo and fresh else {}
        for revert, by_path in removals.items():
            keys = {key for own in by_path.values() for key in own}
            back = keys & fresh.keys()
            size = sum(map(len, back))
            parts = [keys, *(own for own in by_path.values() if len(own) >= _ENOUGH_LINES)]
            if not back or not (size >= _RESTORED_CHARS or any(_is_most(back, part) for part in parts)):
                continue
            paths = Counter(fresh[key][0] for key in sorted(back))
            if size >= lines.MOVED_BETWEEN_FILES or paths.keys() <= by_path.keys():
                path = paths.most_common(1)[0][0]
                spans = lines.spans_of(fresh[key][1] for key in back if fresh[key][0] == path)
                notes = self.states.select(note for note in self.index.history.notes(revert) if note.is_revert)
                yield from (
                    Finding(path, ((spans[0][0], spans[-1][1]),), "restores", _anywhere(note, path)) for note in notes
                )

    def spoken_of(self, subjects: Sequence[str]) -> Iterator[Finding]:
        """Yield the rejections, about any file, whose approach a commit's subject or a new line of code names."""
        stores = self.index.documents, self.index.commits
        names = [name for store in stores for name in store.facet_values("approach")]
        if not (names and self.files):
            return
        known, places = approaches.Approaches(names), dict[str, tuple[str, int]]()
        for file in (file for file in self.files if not file.name.lower().endswith(_PROSE)):
            for number in self._fresh(file):
                for name in known.spoken_of(file.added.get(number, "")[:500]):
                    places.setdefault(name, (file.name, number))
        for name in (name for subject in subjects for name in known.spoken_of(subject, fewest_words=1)):
            places.setdefault(name, (self.files[0].name, 0))
        for name, (path, number) in places.items():
            notes = (
                note
                for store in stores
                for home in store.with_facet("approach", [name])
                for note in self.index.notes_in(home)
            )
            for note in self.states.select(note for note in notes if approaches.name_of(note) == name):
                yield Finding(path, ((number, number),) if number else (), "concerns", _anywhere(note, path))

    def _is_in_passing(self, finding: Finding) -> bool:
        """Tell whether an inferred reason is likely to be about the code that came with this file, and not about it.

        Taking a test away matters. Keeping one in step with its code does not.
        """
        is_updated_test = finding.relation == "rewrites" and _TEST.search(finding.path)
        if not finding.note.inferred or not (is_updated_test or finding.path.lower().endswith(_NO_CODE)):
            return False
        home = self.index.home_of(finding.note)
        return not isinstance(home, LandedCommit) or self.index.history.size_of(home) > _FEW_FILES

    def _removed(self, file: ChangedFile) -> dict[int, int]:
        """Return the old lines that are gone for good, from 1, each with the new line that has taken its place."""
        gone, found = set(lines.removed_by(file.edits, self.survivors[file.name])), dict[int, int]()
        for edit in (edit for edit in file.edits if not _rewords_a_comment(file.name, edit)):
            elsewhere = {key for key in edit.removed if self.added.get(key, file.name) != file.name}
            moved = set(lines.runs_among(edit.removed, elsewhere, lines.MOVED_BETWEEN_FILES))
            last = max(len(edit.added) - 1, 0)
            found |= {
                edit.old_start + at + 1: edit.new_start + min(at, last) + 1
                for at in range(len(edit.removed))
                if edit.old_start + at in gone and at not in moved and file.counts(edit.removed[at])
            }
        return found

    def _fresh(self, file: ChangedFile) -> dict[int, Key]:
        """Return the new lines that say something and were nowhere before, by their numbers from 1."""
        origins = self.survivors[file.name].origins
        added = (pair for edit in file.edits for pair in enumerate(edit.added, edit.new_start))
        return {
            at + 1: key
            for at, key in added
            if at not in origins and key not in self.removed and lines.says_something(key) and file.counts(key)
        }

    @staticmethod
    def _on_lines(file: ChangedFile, one: CodeNote, removed: Mapping[int, int], fresh: Collection[int]) -> Finding:
        own = {old for old in removed if any(first <= old <= last for first, last in one.place.lines)}
        edits = [
            edit
            for edit in file.edits
            if any(edit.old_start < old <= edit.old_start + len(edit.removed) for old in own)
        ]
        is_replaced = any(edit.new_start + at + 1 in fresh for edit in edits for at in range(len(edit.added)))
        spans = lines.spans_of({removed[old] for old in own}) if file.path else lines.spans_of(own)
        return Finding(file.name, spans, "rewrites" if is_replaced else "removes", one)


def _rewords_a_comment(path: str, edit: Edit) -> bool:
    marks = (b"//",) if path.lower().endswith(_HASH_IS_CODE) else (b"//", b"#")
    return any(edit.added) and all(key.startswith(marks) for key in (*edit.removed, *edit.added) if key)


def _is_touched(one: CodeNote, spans: Sequence[Span]) -> bool:
    least = min(_ENOUGH_LINES, _ENOUGH_SHARE * one.place.overlap(())) if one.note.inferred else 1
    return one.place.overlap(spans) >= max(least, 1)


def _speaks_of(one: CodeNote, file: ChangedFile, removed: Collection[int]) -> bool:
    """Tell whether a task's sentence has words of the lines that go. It is tied to all that its task wrote."""
    if not (one.note.inferred and one.note.task_id):
        return True
    old = (pair for edit in file.edits for pair in enumerate(edit.removed, edit.old_start + 1))
    code = decode(b" ".join(key for at, key in old if at in removed and one.place.overlap([(at, at)]))).lower()
    return sum(word in code for word in set(approaches.telling_words(one.note.text)) if len(word) > 3) >= _SHARED_WORDS


def _is_most(back: set[Key], keys: Iterable[Key]) -> bool:
    sizes = {key: len(key) for key in keys}
    return sum(sizes.get(key, 0) for key in back) >= _RESTORED_SHARE * sum(sizes.values())


def _anywhere(note: Note, path: str) -> CodeNote:
    return CodeNote(note, path, Place(is_whole_file=True), 1.0)
