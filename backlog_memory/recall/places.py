"""Where in a file a note belongs now, and whether it is stale: whether most of its own lines have been rewritten."""

from collections.abc import Collection
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from backlog_memory.base.text import encode
from backlog_memory.history import lines
from backlog_memory.history.commits import FileChange, LandedCommit
from backlog_memory.history.file_lines import FileLines
from backlog_memory.history.sources import read_source
from backlog_memory.index import Index
from backlog_memory.notes.anchors import Anchor, Span
from backlog_memory.notes.note import Note

if TYPE_CHECKING:
    from backlog_memory.recall.dating import Dating

_MAX_PATHS = 20
_MAX_DESTINATIONS = 10


class Place(NamedTuple):
    lines: tuple[Span, ...] = ()
    stale: bool = False
    is_whole_file: bool = False  # and otherwise it is tied to lines, even if none is left
    moved_to: str = ""  # the file that has its lines now

    @property
    def is_elsewhere(self) -> bool:
        return not (self.lines or self.stale or self.is_whole_file)

    def overlap(self, spans: Collection[Span]) -> int:
        """Count its lines in some ranges, or all of them."""
        return sum(
            max(min(last, end) - max(first, start) + 1, 0)
            for first, last in self.lines
            for start, end in spans or [(first, last)]
        )


class Remark(NamedTuple):
    text: str
    stale: bool  # code that was only moved is not


class Places:
    def __init__(self, index: Index, readers: Collection[str] | None = None) -> None:
        """Prepare to place notes. A reader's own work outdates no note for them: `readers` are their commits."""
        self._index, self._readers = index, readers

    def of_work(self, note: Note, path: str, commits: Collection[LandedCommit], spans: tuple[Span, ...] = ()) -> Place:
        """Place a note on the lines that some commits wrote. If they wrote none, it is about the whole file."""
        found, ids = self._index.lines_of(path), [commit.id for commit in commits]
        own = found.of_commits(ids, spans) if found and not note.is_revert else []
        losses = found.losses(ids, self._readers) if found and not note.is_revert else None
        if not found or not (own or losses):
            last = max(commit.seq for commit in commits)
            return self._whole(note, path, [one for one in self._index.files.of(path) if one.seq > last], is_sure=True)
        is_rewritten = bool(losses and losses.by_others > len(own) + losses.by_reader)
        is_with_reader = bool(not own and losses and losses.by_reader)
        return self._judged(note, Place(lines.spans_of(own, found.keys), is_rewritten, is_with_reader))

    def of_citation(self, note: Note, path: str, anchors: Collection[Anchor]) -> Place:
        """Place a note by the ways in which it cites a file: on the lines that it names, or else on all of it."""
        changes, ranges = self._index.files.of(path), [anchor for anchor in anchors if anchor.lines]
        found = self._index.lines_of(path) if ranges else None
        if not found:
            return self._whole(note, path, self._dating.possibly_after(note, changes) if changes else [], is_sure=False)
        each = [self._of_range(note, found, anchor) for anchor in ranges]
        spans = tuple(sorted({span for one in each for span in one.lines}))
        return self._judged(note, Place(spans, 2 * sum(one.stale for one in each) > len(each), False, each[0].moved_to))

    def remarks(self, note: Note) -> list[Remark]:
        """Give a remark for each file that a note cites and that something has happened to."""
        cited = {spelling: self._index.files.meant_by(spelling) for spelling in note.paths[:_MAX_PATHS]}
        return list(filter(None, (self._fate(note, spelling, path) for spelling, path in cited.items() if path)))

    def _fate(self, note: Note, spelling: str, path: str) -> Remark | None:
        files = self._index.files
        now = files.now(path)
        # A note may well speak of a file that had gone or moved before it was written.
        is_news = now != path and bool(self._dating.after(note._replace(task_id=""), files.of(path)[:1]))
        if now is None:
            return Remark(f"possibly stale: `{spelling}` is gone", True) if is_news else None
        place = self.of_citation(note, now, [anchor for anchor in note.anchors if anchor.path == spelling])
        moved = [f"is now `{now}`"] if is_news else []
        if place.stale:
            return Remark(f"possibly stale: `{spelling}` {' and '.join([*moved, 'has been rewritten since'])}", True)
        if place.moved_to:
            return Remark(f"its lines are now in `{place.moved_to}`", False)
        return Remark(f"`{spelling}` {moved[0]}", False) if moved else None

    def _whole(self, note: Note, path: str, later: list[FileChange], *, is_sure: bool) -> Place:
        """Judge a note about a whole file by the changes that came after it, or that may have."""
        if self._index.files.of(path) and self._index.files.now(path) is None:
            return Place(stale=True, is_whole_file=True)
        found = self._index.lines_of(path) if later and note.kind != "rejected" else None

        def rewrite(changes: list[FileChange]) -> bool:
            return bool(found and found.is_rewritten_since((one.commit.id for one in changes), self._readers))

        return Place(stale=rewrite(later) and (is_sure or rewrite(self._dating.after(note, later))), is_whole_file=True)

    def _of_range(self, note: Note, found: FileLines, anchor: Anchor) -> Place:
        assert anchor.lines
        marks = anchor.marks or self._marks_then(note, found.path, anchor.lines)
        if not marks:
            is_there = anchor.lines[0] <= len(found.keys)
            return Place(((anchor.lines[0], min(anchor.lines[1], len(found.keys))),) if is_there else (), not is_there)
        span, share = lines.find_marks(found.keys, marks, anchor.lines) or (None, 0)
        for other in found.destinations[:_MAX_DESTINATIONS] if share < 0.5 else ():
            keys = lines.keys_of(read_source(self._index.project.top / other) or b"")
            if (lines.find_marks(keys, marks, anchor.lines) or (None, 0))[1] >= 0.5:
                return Place(moved_to=other)
        if share < 0.5 and anchor.marks and (committed := self._marks_as_committed(note, found.path, anchor)):
            span, share = lines.find_marks(found.keys, committed, anchor.lines) or (None, 0)
        return Place((span,) if span else (), share < 0.5)

    def _marks_as_committed(self, note: Note, path: str, anchor: Anchor) -> tuple[str, ...]:
        """Mark what took the place of a note's lines in the note's own commit. People note a change, then make it."""
        assert anchor.lines
        first, changes = self._dating.first_version(note), self._index.files.of(path)
        at = next((at for at, change in enumerate(changes[:-1]) if first and change.seq == first.seq), None)
        if at is None:
            return ()
        new, old = (lines.keys_of(encode(self._index.files.text_after(one) or "")) for one in changes[at : at + 2])
        span, share = lines.find_marks(old, anchor.marks, anchor.lines) or (None, 0)
        return (
            lines.marks_of(new, lines.span_after(span, lines.edits_between(old, new))) if span and share >= 0.5 else ()
        )

    def _marks_then(self, note: Note, path: str, span: Span) -> tuple[str, ...]:
        """Mark the lines that prose cites by number, as they were when it was written. Unchanged, they need none."""
        changes = self._index.files.of(path)
        later = self._dating.after(note, changes)
        text = self._index.files.text_after(changes[len(later)]) if 0 < len(later) < len(changes) else None
        return lines.marks_of(lines.keys_of(encode(text)), span) if text else ()

    @staticmethod
    def _judged(note: Note, place: Place) -> Place:
        """Keep a written rejection fresh. It is about what is not there, so it lasts as long as its file."""
        if note.kind != "rejected" or note.inferred or not place.stale:
            return place
        return Place(place.lines, is_whole_file=not place.lines)

    @cached_property
    def _dating(self) -> "Dating":
        from backlog_memory.recall.dating import Dating  # most notes are of commits, which need no dating

        return Dating(self._index)
