"""Where a note belongs now, and whether it is stale there: whether most of its own lines have been rewritten.

A note is tied to files and lines as they were when it was written. Each such file is judged alone, and its lines are
followed from there, so the answer is the same whichever file the question began with.
"""

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from backlog_memory.backlog import ids
from backlog_memory.base import cached_method, clock, grouped
from backlog_memory.base.patterns import regex
from backlog_memory.base.text import Span, decode, encode
from backlog_memory.history import lines
from backlog_memory.history.commit_store import FileChange, LandedCommit
from backlog_memory.history.commits import BULK_FILES
from backlog_memory.history.document_store import Doc
from backlog_memory.history.index import Index
from backlog_memory.history.lines import Key
from backlog_memory.history.replay import STRIDE, UNCOMMITTED, Trace
from backlog_memory.history.trace import LineOutcome
from backlog_memory.notes.anchors import Anchor
from backlog_memory.notes.note import Note
from backlog_memory.notes.prose import plain
from backlog_memory.notes.sources import KNOWLEDGE, MEMORY, RECORD, SOURCES

_MAX_VERSIONS = 50

LATEST = 1 << 62  # as the start of a trace: whichever is at hand will do

_FUNCTION = regex(r"\b[A-Za-z_]\w{3,}(?=\()|\b[a-z]+(?:_[a-z0-9]+|[A-Z][a-z0-9]+)+\b")
_VERSIONS_SEARCHED = 20  # for the lines that a note has marked


class NoteDates:
    """Finds the commit that first held a note, and so which changes came after it."""

    def __init__(self, index: Index) -> None:
        self._index, self._project = index, index.project
        self._digests: dict[tuple[str, str], set[str]] = {}

    def possibly_after(self, note: Note, changes: list[FileChange]) -> list[FileChange]:
        """Keep the changes that may have come after a note and its task's own work. This reads no old version."""
        history = self._index.history
        if not SOURCES[note.source].holds:
            commit = history.commit(note.home)
            return [change for change in changes if commit and change.seq > commit.seq]
        versions, key = self.versions(note), ids.key_of(note.task_id) if note.task_id else None
        later = [change for change in changes if not versions or change.seq > versions[0].seq]
        own = next((at for at, change in enumerate(later) if key and key in history.tasks_of(change.commit)), None)
        return later[:own]

    def after(self, note: Note, changes: list[FileChange]) -> list[FileChange]:
        """Keep the changes that came after the first commit to hold a note, or after a note that is not committed."""
        changes = self.possibly_after(note, changes)
        if not changes or not SOURCES[note.source].holds:
            return changes
        if version := self.first_version(note):
            return [change for change in changes if change.seq > version.seq]
        with suppress(FileNotFoundError):
            saved, day = os.stat(self._project.top / self._project.display(note.home)).st_mtime, _day_of(note)
            return [
                change for change in changes if change.commit.time > (min(saved, day + clock.DAY) if day else saved)
            ]
        return []

    def is_uncommitted(self, note: Note) -> bool:
        return bool(SOURCES[note.source].holds) and not self.first_version(note)

    def first_version(self, note: Note) -> FileChange | None:
        """Return the first committed version of a note's file that holds it."""
        versions = self.versions(note)
        likely = [one for one in versions if one.commit.time >= (_day_of(note) or 0) - clock.DAY] or versions
        return next((one for one in (likely + versions[-1:])[-_MAX_VERSIONS:] if self.holds(one, note)), None)

    def versions(self, note: Note) -> list[FileChange]:
        """List the committed versions of a note's file, oldest first."""
        changes = self._index.files.of(self._project.display(note.home))
        return [change for change in reversed(changes) if change.status != "deleted"]

    def holds(self, version: FileChange, note: Note) -> bool:
        # A description gives no note until its task is finished, which may be long after it was written.
        if note.is_background and note.text in plain(decode(self._index.files.content_after(version))):
            return True
        return note.ref.rpartition("#")[2] in self._digests_in(version, note)

    def _digests_in(self, version: FileChange, note: Note) -> set[str]:
        """Return the refs in an earlier version of a note's file, without the task's id, which may have changed."""
        key = version.commit.id, version.path
        if key not in self._digests:
            self._digests[key] = set()
            with suppress(ValueError):  # it was not valid then, so a later version dates the note
                text = decode(self._index.files.content_after(version))
                old = SOURCES[note.source].read(self._project, note.home, text, note.ref).notes
                self._digests[key] = {
                    one.ref.rpartition("#")[2] for one in old if "#" in one.ref or one.text == note.text
                }
        return self._digests[key]


def _day_of(note: Note) -> float | None:
    """Return the day on which a note was written, if it has a time of its own."""
    return clock.parse(note.date) if SOURCES[note.source].is_of_task and not note.inferred else None


class Place(NamedTuple):
    """A note's part of one file."""

    lines: tuple[Span, ...] = ()
    stale: bool = False
    is_whole_file: bool = False  # and otherwise it is tied to lines, even if none is left
    is_cited: bool = False

    def overlap(self, spans: Collection[Span] = ()) -> int:
        """Count its lines in some ranges, or all of them."""
        return sum(
            max(min(last, end) - max(first, start) + 1, 0)
            for first, last in self.lines
            for start, end in spans or [(first, last)]
        )


class Remark(NamedTuple):
    text: str
    stale: bool  # code that was only moved is not


def is_stale(places: Collection[Place]) -> bool:
    """Judge a note as a whole: by any code that it cites, or else by all that it is about."""
    return any(one.stale and one.is_cited for one in places) or (bool(places) and all(one.stale for one in places))


class Places:
    """Finds the present lines of notes, and whether they are stale."""

    def __init__(self, index: Index, readers: Collection[str] | None = None, only_file: str = "") -> None:
        """Prepare to place notes. Changes by the commits in `readers`, or uncommitted, do not make a note stale.

        With `only_file`, the lines of an inferred note are not followed out of that file, which saves time.
        """
        self._index, self.dates, self._only_file = index, NoteDates(index), only_file
        self._readers = set() if readers is None else {*readers, UNCOMMITTED}

    def of(self, note: Note, among: Iterable[str] | None = None) -> dict[str, Place]:
        """Return a note's places by path. With `among`, only those that come of its ties to these files."""
        work, found = self.work_of(note), dict[str, Place]()
        for tied in self._files_of(note, work) if among is None else among:
            for path, place in self._from_file(note, tied, work).items():
                known = found.get(path, place)
                joined = lines.spans_of(lines.lines_in(known.lines + place.lines)) if path in found else place.lines
                is_whole, is_cited = known.is_whole_file or place.is_whole_file, known.is_cited or place.is_cited
                found[path] = Place(joined, known.stale and place.stale, is_whole, is_cited)
        is_live_guess = note.inferred and not all(one.stale for one in found.values())
        if is_live_guess and self._names_what_has_gone(note, work, found):
            return {path: place._replace(stale=True) for path, place in found.items()}
        return found

    def prepare(self, notes: Iterable[Note]) -> None:
        """Trace the files of many notes' work at once, and no further back than those need."""
        since: dict[str, int] = {}
        work = {commit for note in notes if not note.is_revert for commit in self.work_of(note)}
        for change in self._index.commits.changes_in(work):  # newest first
            if change.is_work and not self._index.project.is_in_backlog(change.path):
                since[self._index.files.last_name(change.path, change.commit)] = change.seq
        tracer = self._index.tracer
        tracer.prepare(since)
        traces = filter(None, (tracer.trace(path, seq) for path, seq in since.items()))
        own = {commit.id for commit in work}
        tracer.summarize_movers({commit for trace in traces for commit in _removers(trace, own)})

    def remarks(self, note: Note) -> list[Remark]:
        """Say what has happened to each file that a note cites, since the note was written."""
        files = self._index.files
        cited = ((spelling, files.meant_by(spelling)) for spelling in note.paths)
        return list(filter(None, (self._remark(note, spelling, path) for spelling, path in cited if path)))

    def work_of(self, note: Note) -> Sequence[LandedCommit]:
        """List the commits that came with a note: its own, its task's, or those that name its record."""
        index = self._index
        home = index.home_of(note)
        if isinstance(home, LandedCommit):
            work = index.history.work_of(home)
            return [] if note.inferred and work[1:] and sum(one.size for one in work) > BULK_FILES else work
        if home and home.source == RECORD.name:
            return index.commits.with_facet("record", [name.lower() for name in note.aliases])
        if not home or not note.task_id or note.kind == "note":
            return []
        if not note.inferred and any(one.is_pattern or self._is_path(one.path) for one in note.anchors):
            return []
        return self._commits_of_task(ids.key_of(note.task_id), index.task_of(note))

    @cached_method
    def _commits_of_task(self, key: str, task: Doc | None) -> list[LandedCommit]:
        index = self._index
        return [one for one in index.history.commits_of(key) if not task or task in index.tasks_behind(one)]

    def _is_path(self, cited: str) -> bool:
        """Tell a file or a folder from something like `json.loads`."""
        return self._index.files.is_file_name(cited) or bool(self._on_disk(cited))

    def _on_disk(self, cited: str) -> str | None:
        project = self._index.project
        return next((path for path in (project.root_prefix + cited, cited) if (project.top / path).exists()), None)

    def _files_of(self, note: Note, work: Sequence[LandedCommit]) -> list[str]:
        """List the files and folders that a note is tied to, as they are called now."""
        files, project = self._index.files, self._index.project
        cited = (files.meant_by(spelling) or self._on_disk(spelling) for spelling in note.paths)
        changes = sorted(self._index.commits.changes_in(work), key=lambda change: change.path)
        changed = (
            one for one in changes if not project.is_in_backlog(one.path) and not (one.other and not one.is_work)
        )
        worked = (files.last_name(one.path, one.commit) for one in changed if not (one.is_bulk and note.inferred))
        return list(dict.fromkeys([*(files.last_name(path) for path in cited if path), *worked]))

    def _from_file(self, note: Note, path: str, work: Sequence[LandedCommit]) -> dict[str, Place]:
        """Follow a note's tie to one file."""
        anchors = [one for one in note.anchors if one.reach(self._index.files.names(path)) == "file"]
        if note.inferred and not anchors and any(map(self._index.files.is_file_name, note.paths)):
            return {}
        known = self._changes_by_commit(path) if work else {}
        own = [known[one.id] for one in work if one.id in known and known[one.id].status != "moved"]
        if own and not (anchors and note.source == RECORD.name):
            found = self._of_work(note, path, own, is_cited=bool(anchors))
        else:
            found = self._of_citation(note, path, anchors) if anchors else {}
        if note.kind == "rejected" and not note.inferred and not self._index.files.is_gone(path):
            # A rejection is about what is not there, so it lasts as long as its file.
            return {at: one._replace(stale=False, is_whole_file=not one.lines) for at, one in found.items()}
        return found

    @cached_method
    def _changes_by_commit(self, path: str) -> dict[str, FileChange]:
        return {change.commit.id: change for change in self._index.files.of(path)}

    def _of_work(self, note: Note, path: str, changes: list[FileChange], *, is_cited: bool) -> dict[str, Place]:
        """Place a note on the lines that some changes wrote. If they wrote none, it is about the whole file."""
        ignored = self._index.history.ignored
        changes = [one for one in changes if one.commit.id not in ignored or not note.inferred]
        focused = [one for one in changes if is_cited or not one.is_bulk or self._is_named_by_task(one, path)]
        if note.inferred and not (changes := focused):
            return {}
        own = {change.commit.id for change in changes}
        trace = None if note.is_revert else self._index.tracer.trace(path, min(one.seq for one in changes))
        if note.inferred and not trace:
            return {}
        is_only_here = note.inferred and path == self._only_file
        if trace and (found := self._place_commits(path, trace, frozenset(own), is_only_here)):
            return {there: place._replace(is_cited=is_cited) for there, place in found.items()}
        last = max(change.seq for change in changes)
        later = [change for change in self._index.files.of(path) if change.seq > last]
        return {path: Place((), self._is_rewritten(note, path, later), True, is_cited)} if focused else {}

    @cached_method  # a task's notes share its lines
    def _place_commits(self, path: str, trace: Trace, own: frozenset[str], is_only_here: bool) -> dict[str, Place]:
        """Place the lines that some commits wrote in a file."""
        follow, written = self._index.tracer.follow, list(_written(trace, own))
        outcomes = follow(path, trace, written, with_moves=not is_only_here)
        # Lines in other files then matter only if they would keep those that are left here from being stale.
        if is_only_here and 0 < 2 * sum(bool(one.places) for one in outcomes) < len(outcomes):
            outcomes = follow(path, trace, written)
        return self._places_of_lines(path, outcomes, set(own))

    def _is_named_by_task(self, change: FileChange, path: str) -> bool:
        keys = self._index.history.tasks_of(change.commit)
        naming = self._index.documents.with_facet("file", self._index.files.names(path).spellings) if keys else []
        return any(doc.key in keys for doc in naming)

    def _places_of_lines(
        self, path: str, outcomes: list[LineOutcome], own: set[str], *, is_cited: bool = False
    ) -> dict[str, Place]:
        """Group a note's surviving lines by file, each group stale or not. Empty if its own work removed them."""
        lost = [
            outcome.removed_by
            for outcome in outcomes
            if not outcome.places and not (outcome.removed_by and outcome.removed_by <= own)
        ]
        by_others = sum(not removers or not removers <= own | self._readers for removers in lost)
        stale = by_others > sum(bool(outcome.places) for outcome in outcomes) + len(lost) - by_others
        found = {}
        for there, numbers in grouped(sorted(place for outcome in outcomes for place in outcome.places)).items():
            trace = self._index.tracer.trace(there, LATEST)
            found[there] = Place(lines.spans_of(numbers, trace.keys if trace else ()), stale, False, is_cited)
        return found or ({path: Place((), stale, not stale, is_cited)} if lost else {})

    def _of_citation(self, note: Note, path: str, anchors: list[Anchor]) -> dict[str, Place]:
        """Place a note by the ways in which it cites a file: on the lines that it names, or else on all of it."""
        note, changes = self._as_first_written(note), self._index.files.of(path)
        if ranges := [anchor for anchor in anchors if anchor.lines]:
            later = self.dates.after(note._replace(task_id=""), changes)
            since = changes[len(later) :][:2][-1].seq if changes[len(later) :] else 0
            if trace := self._index.tracer.trace(path, since):
                newer = {change.commit.id for change in later}
                cited = [line for anchor in ranges for line in self._cited_lines(note, trace, anchor, newer)]
                outcomes = self._index.tracer.follow(path, trace, cited)
                found = self._places_of_lines(path, outcomes, set(), is_cited=True)
                return found or {path: Place(stale=True, is_cited=True)}
        # Dating a note reads old versions of it, which is worth it only if the file may have been rewritten.
        stale = self._is_rewritten(note, path, self.dates.possibly_after(note, changes) if changes else [])
        return {path: Place((), stale and self._is_rewritten(note, path, self.dates.after(note, changes)), True, True)}

    def _as_first_written(self, note: Note) -> Note:
        """Return the memory's note that some knowledge was made of, if it is still there, since that has its date."""
        twins = self._index.notes_named(note.ref) if note.source == KNOWLEDGE.name and "#" in note.ref else []
        return next((one for one in twins if one.source == MEMORY.name), note)

    def _cited_lines(self, note: Note, trace: Trace, anchor: Anchor, newer: set[str]) -> list[int]:
        """Find the ids of the lines that a note cites, in the version of the file that its writer saw."""
        assert anchor.lines
        is_committed = bool(newer) or not self.dates.is_uncommitted(note)
        later = (
            at
            for at, one in enumerate(trace.versions)
            if one.commit in newer or (one.commit == UNCOMMITTED and is_committed)
        )
        then = next(later, len(trace.versions)) - 1
        others = range(len(trace.versions) - 1, then, -1)[:_VERSIONS_SEARCHED]
        for at in (at for at in (then, then - 1, *others) if at >= 0):
            content = self._content(trace, at)
            span = lines.find_marked(content, anchor.marks, anchor.lines) if anchor.marks else anchor.lines
            if span and (numbers := lines.with_code(lines.keys_of(content)[span[0] - 1 : span[1]], span[0] - 1)):
                if at == then - 1 and (replacing := _in_place_of(numbers, content, self._content(trace, then))):
                    at, numbers = then, replacing  # people note a change, and then make it
                known = trace.ids_of(at)
                return [known[line] for line in numbers if line < len(known)]
            if not anchor.marks:
                break
        return []

    def _content(self, trace: Trace, number: int) -> bytes:
        _, path, blob, *_ = trace.versions[number]
        files = self._index.files
        return files.content(path) or b"" if blob == UNCOMMITTED else files.blobs.read(path, blob) if blob else b""

    def _is_rewritten(self, note: Note, path: str, later: list[FileChange]) -> bool:
        """Tell whether these changes to a file, with what is uncommitted, have deleted it or most of its lines."""
        if later and self._index.files.is_gone(path):
            return True
        others = {change.commit.id for change in later} - self._readers
        trace = self._index.tracer.trace(path, later[-1].seq) if others and note.kind != "rejected" else None
        if not trace:
            return False
        newer = {trace.made_by.get(commit) for commit in (UNCOMMITTED, *(change.commit.id for change in later))}
        removers = {trace.made_by.get(commit) for commit in {*others, UNCOMMITTED} - self._readers}
        gone = {line for end, line in trace.exits.items() if end // STRIDE in removers and line // STRIDE not in newer}
        kept = sum(
            line // STRIDE not in newer and lines.has_code(key)
            for line, key in zip(trace.ids, trace.keys, strict=False)
        )
        if len(gone) <= kept:
            return False
        lost = sum(not outcome.places for outcome in self._index.tracer.follow(path, trace, gone))
        return lost > kept + len(gone) - lost

    def _names_what_has_gone(self, note: Note, work: Sequence[LandedCommit], found: Collection[str]) -> bool:
        """Tell whether a note names a function that its work added, and that none of the work's files has now."""
        names, tracer = set(map(encode, _FUNCTION.findall(note.text))), self._index.tracer

        def missing_from(paths: Iterable[str]) -> set[bytes]:
            contents = [self._index.files.content(path) or b"" for path in paths] if names else []
            return {name for name in names if not any(name in content for content in contents)}

        if not (work and (names := missing_from(found))):
            return False
        paths, own = self._files_of(note, work), {commit.id for commit in work}
        for path in paths if (names := missing_from(paths)) else ():
            if trace := tracer.trace(path, min(work).seq):
                written = set(_written(trace, own))
                gone = [key for key, line in zip(trace.gone.keys, trace.gone.values, strict=True) if line in written]
                if any(name + sign in key for name in names for sign in (b"(", b"=(", b"=async(") for key in gone):
                    return True
        return False

    def _remark(self, note: Note, spelling: str, path: str) -> Remark | None:
        files = self._index.files
        now = files.last_name(path)
        places = self._of_citation(note, now, [anchor for anchor in note.anchors if anchor.path == spelling])
        # A note may well speak of a file that had moved before it was written.
        is_renamed = now != path and self.dates.after(note._replace(task_id=""), files.of(path)[:1])
        moved = [f"is now `{now}`"] if is_renamed else []
        if is_stale(places.values()) and files.is_gone(now):
            return Remark(f"possibly stale: `{spelling}` is gone", True)
        if is_stale(places.values()) and note.kind != "rejected":
            return Remark(f"possibly stale: `{spelling}` {' and '.join([*moved, 'has been rewritten since'])}", True)
        if now not in places:
            return Remark(f"its lines are now in `{next(iter(places))}`", False)
        return Remark(f"`{spelling}` {moved[0]}", False) if moved else None


def _written(trace: Trace, commit_ids: Iterable[str]) -> Iterator[int]:
    versions = (trace.made_by[one] for one in commit_ids if one in trace.made_by)
    return (version * STRIDE + line for version in sorted(versions) for line in trace.versions[version].written)


def _removers(trace: Trace, commit_ids: Collection[str]) -> Iterator[str]:
    """Yield the commits that may have moved lines of these commits to another file."""
    own = {trace.made_by[one] for one in trace.made_by.keys() & commit_ids}
    versions = (
        trace.versions[at] for at in {end // STRIDE for end, line in trace.exits.items() if line // STRIDE in own}
    )
    return (version.commit for version in versions if version.may_have_moves[0])


def _in_place_of(numbers: Collection[int], old: bytes, new: bytes) -> dict[int, Key]:
    """Return the lines of code that a range has become, if an edit put something in place of any of it."""
    keys, first, last = lines.keys_of(new), min(numbers), max(numbers)
    edits = lines.edits_between(lines.keys_of(old), keys)
    if not any(edit.added and edit.old_start <= last and first < edit.old_start + len(edit.removed) for edit in edits):
        return {}
    start, end = lines.line_after(edits, first), lines.line_after(edits, last)
    return lines.with_code(keys[start : end + 1], start)
