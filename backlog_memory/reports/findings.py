"""Holding a change against what is known. The index must be as of the commit that the change starts from."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from backlog_memory.base import unique
from backlog_memory.base.text import Span, decode, encode
from backlog_memory.git.repo import require_repo
from backlog_memory.history import files, lines
from backlog_memory.history.diffs import FileDiff, Rewrite
from backlog_memory.history.index import Index
from backlog_memory.history.lines import Key
from backlog_memory.notes import kinds
from backlog_memory.notes.note import Note
from backlog_memory.recall.about import NoteFinder, NoteInFile, Target, in_order
from backlog_memory.recall.places import Place

Relation = Literal["restores", "ends", "removes", "rewrites", "concerns"]

_MAX_GUESSES = 3  # for each file
_RECENT_REVERT = 3  # changes to the file. After that, a revert concerns only a change that brings its code back.
_RESTORED_SHARE, _RESTORED_CHARS, _RESTORED_LINES = 0.6, 400, 4  # of what a revert took out


class ReviewFinding(NamedTuple):
    path: str
    lines: tuple[Span, ...]  # as the change leaves the file. Removed lines count as the line that follows them.
    relation: Relation
    found: NoteInFile  # with its lines as they were before

    @property
    def note(self) -> Note:
        return self.found.note

    @property
    def fails_check(self) -> bool:
        is_constraint = self.note.kind == "constraint" and not self.note.inferred
        return self.relation == "restores" or (is_constraint and self.relation in ("removes", "rewrites"))


def find(finder: NoteFinder, changed: Sequence[Rewrite], subjects: Sequence[str] = ()) -> list[ReviewFinding]:
    """List what a change is about to undo. A note may be listed more than once."""
    touched = {one.file.old_path: one for one in changed if one.file.old_path and (one.removed or one.fresh)}
    guesses = finder.on_point({path: one.removed for path, one in touched.items()})
    found = [*_restored(finder, changed), *_spoken_of(finder, changed, subjects)]
    for path, change in touched.items():
        own = [one for one in guesses if one.path == path][:_MAX_GUESSES]
        found += filter(None, (_related(finder, change, one) for one in (*finder.written(Target(path)), *own)))
    return found


def by_importance(findings: Iterable[ReviewFinding]) -> list[ReviewFinding]:
    """Keep one finding for each note. First comes what fails the check, then what was written of these very lines."""
    listed = list(findings)
    order = {found: at for at, found in enumerate(in_order(one.found for one in listed))}

    def importance(one: ReviewFinding) -> tuple[bool, bool, bool, bool, int]:
        is_aside = one.relation == "concerns"
        is_of_its_task = one.relation in ("removes", "rewrites") and one.note.task_id and not one.found.place.is_cited
        return not one.fails_check, one.note.inferred, is_aside, bool(is_of_its_task), order[one.found]

    return unique(sorted(listed, key=importance), lambda one: one.note)


def anywhere(note: Note, path: str) -> NoteInFile:
    return NoteInFile(note, path, Place(is_whole_file=True))


def _related(finder: NoteFinder, change: Rewrite, found: NoteInFile) -> ReviewFinding | None:
    """Tell what a change does to a note about its file: it takes its lines away, or may run into it."""
    (file, removed, replaced, fresh), (note, _, place) = change, found
    if own := lines.lines_in(place.lines).intersection(removed):
        spans = lines.spans_of(map(removed.__getitem__, own) if file.path else own)
        return ReviewFinding(file.name, spans, "rewrites" if own & replaced else "removes", found)
    is_deleted = not file.path and 2 * len(removed) > len(lines.with_code(file.old_keys))  # and not just split up
    is_of_file = place.is_whole_file and note.kind != "rejected" and not place.stale
    if is_deleted and is_of_file and note.reach(finder.index.files.names(file.old_path)) == "file":
        return ReviewFinding(file.name, lines.spans_of([min(removed)]), "removes", found)
    says_little = note.is_revert and (note.strength < 1 or finder.changes_since(note, found.path) > _RECENT_REVERT)
    if note.is_binding and not (place.stale or says_little):
        return ReviewFinding(file.name, lines.spans_of([min([*fresh, *removed.values()])]), "concerns", found)
    return None


def _restored(finder: NoteFinder, changed: Sequence[Rewrite]) -> Iterator[ReviewFinding]:
    """Yield each revert of whose code the change puts much back. A line or two counts only in their own file."""
    fresh = {key: (one.file, at) for one in changed for at, key in one.fresh.items()}
    for revert, by_path in (finder.index.removed_by_reverts() if fresh else {}).items():
        back = {key for own in by_path.values() for key in own if key in fresh}
        if not _is_mostly_back(back, by_path):
            continue
        notes = finder.holding(one for one in finder.index.history.notes(revert) if one.is_revert)
        # What the project has anyway, such as its licence at the top of each file, is not the reverted code.
        common = _in_the_tree(finder.index, [fresh[key] for key in back]) if notes else back
        uncommon = {path: [key for key in own if key not in common] for path, own in by_path.items()}
        if _is_mostly_back(back := back - common, uncommon):
            paths = Counter(fresh[key][0].name for key in sorted(back))
            if lines.size_of(back) >= lines.MOVED_BETWEEN_FILES or paths.keys() <= by_path.keys():
                path = paths.most_common(1)[0][0]
                spans = lines.spans_of(fresh[key][1] for key in back if fresh[key][0].name == path)
                whole = ((spans[0][0], spans[-1][1]),)
                yield from (ReviewFinding(path, whole, "restores", anywhere(one, path)) for one in notes)


def _is_mostly_back(back: set[Key], by_path: Mapping[str, list[Key]]) -> bool:
    """Tell whether some lines are many, or most of what a revert took out of all its files or of one."""
    parts = [
        {key for own in by_path.values() for key in own},
        *(own for own in by_path.values() if len(own) >= _RESTORED_LINES),
    ]
    is_most = (lines.size_of(back.intersection(part)) >= _RESTORED_SHARE * lines.size_of(part) for part in parts)
    return bool(back) and (lines.size_of(back) >= _RESTORED_CHARS or any(is_most))


def _in_the_tree(index: Index, places: Iterable[tuple[FileDiff, int]]) -> set[Key]:
    """Return those of some new lines that stand more than once in the files from before the change."""
    texts = b"".join(file.new.split(b"\n")[at].strip() + b"\n" for file, at in places)
    found = require_repo(index.project.repo).ask(
        "grep", "-h", "-I", "-F", "-f", "-", index.history.head, "--", stdin=texts
    )
    return {key for key, count in Counter(lines.keys_of(encode(found or ""))).items() if count > 1}


def _spoken_of(finder: NoteFinder, changed: Sequence[Rewrite], subjects: Sequence[str]) -> Iterator[ReviewFinding]:
    """Yield the rejections, about any file, whose approach a commit's subject or a new line of code names."""
    stores = finder.index.documents, finder.index.commits
    names = [name for store in stores for name in store.facet_values("approach")]
    if not (names and changed):
        return
    known, places = kinds.Approaches(names), dict[str, tuple[str, list[int]]]()
    for file, _, _, fresh in (one for one in changed if files.language_of(one.file.name) != "md"):
        text = file.new.split(b"\n")
        for at in fresh:
            for name in known.spoken_of(decode(text[at][:500])):
                places.setdefault(name, (file.name, [at]))
    for name in (name for subject in subjects for name in known.spoken_of(subject, fewest_words=1)):
        places.setdefault(name, (changed[0].file.name, []))
    for name, (path, numbers) in places.items():
        homes = (home for store in stores for home in store.with_facet("approach", [name]))
        notes = (note for home in homes for note in finder.index.notes_in(home) if kinds.approach_name(note) == name)
        yield from (
            ReviewFinding(path, lines.spans_of(numbers), "concerns", anywhere(note, path))
            for note in finder.holding(notes)
        )
