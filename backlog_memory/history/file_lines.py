"""Where the lines that each commit wrote are now: in the work tree, with its uncommitted changes and moves."""

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from backlog_memory.history import lines
from backlog_memory.history.lines import Edit, Key
from backlog_memory.history.sources import read_source
from backlog_memory.history.trace import NOBODY, Trace, Tracer
from backlog_memory.notes.anchors import Span

if TYPE_CHECKING:
    from backlog_memory.history.moves import Moves

_MAX_SOURCES, _MAX_HOPS = 3, 2  # how many files one file's lines are followed into, and through how many moves

Written = dict[str, list[int]]  # line numbers, from 1, by the commit that wrote them


class Losses(NamedTuple):
    """How many of some commits' lines have been rewritten."""

    by_others: int
    by_reader: int


def lines_of(tracer: Tracer, path: str) -> "FileLines | None":
    """Return a file's lines, or None if it has gone, is no source text, or cannot be traced now."""
    content = read_source(tracer.project.top / path) if tracer.history.is_checked_out else None
    trace = tracer.trace(path) if content is None or lines.is_traceable(path, content) else None
    if not trace or (content is None and not trace.blob):
        return None
    return FileLines(tracer, path, trace, trace.keys if content is None else lines.keys_of(content))


class FileLines:
    def __init__(self, tracer: Tracer, path: str, trace: Trace, keys: list[Key]) -> None:
        self._tracer, self.path, self.trace, self.keys = tracer, path, trace, keys
        self._written: dict[Sequence[Span], Written] = {}
        self.sources: dict[str, None] = {}  # the files from which `written` has seen lines come

    def written(self, spans: tuple[Span, ...] = ()) -> Written:
        """Tell who wrote the lines that say something, in some ranges or in all of it, wherever they first stood."""
        if spans not in self._written:
            asked = [at for first, last in spans for at in range(first - 1, min(last, len(self.keys)))]
            numbers = [at for at in asked if lines.says_something(self.keys[at])] or asked if spans else self._telling
            found = self._followed(self.trace, {at: (self.keys[at], self._owners[at]) for at in numbers}, _MAX_HOPS)
            for source, arrived in self._arrivals([at for at in numbers if at not in found]).items():
                found |= self._in_source(source, None, arrived, _MAX_HOPS)
            self._written[spans] = _by_commit(found)
        return self._written[spans]

    def all_written(self, spans: tuple[Span, ...]) -> Written:
        """Tell who wrote all of it. Following a line to another file is dear, and is done only within the ranges."""
        if not spans:
            return self.written()
        both = self._here, self.written(spans)
        return self._here | {one: sorted({line for found in both for line in found.get(one, ())}) for one in both[1]}

    def of_commits(self, commits: Collection[str], spans: tuple[Span, ...]) -> list[int]:
        written = self.all_written(spans)
        return sorted(line for commit in commits for line in written.get(commit, ()))

    def losses(self, commits: Collection[str], readers: Collection[str] | None) -> Losses | None:
        """Count the lines of some commits that have been rewritten, or return None if they wrote none here.

        The reader's work is the commits in `readers`, and all that is uncommitted. With None, it is nobody's.
        """
        trace, own = self.trace, {at for commit in commits for at in self._positions.get(commit, ())}
        if not any(at in trace.lost and at not in trace.sources for at in own):
            return None
        lost = [
            (trace.commits[by], count) for at in own for by, count in trace.lost.get(at, {}).items() if by not in own
        ]
        uncommitted = self._uncommitted_losses(own)
        by_reader = 0 if readers is None else uncommitted + sum(count for by, count in lost if by in readers)
        return Losses(uncommitted + sum(count for _, count in lost) - by_reader, by_reader)

    def is_rewritten_since(self, commit_ids: Iterable[str], readers: Collection[str] | None) -> bool:
        """Tell whether most of what the file held before these commits has been rewritten in them."""
        trace = self.trace
        first = min((at for commit in commit_ids for at in self._positions.get(commit, ())), default=0)
        losses = (one for at, lost in trace.lost.items() if at < first for one in lost.items() if one[0] >= first)
        lost = sum(count for by, count in losses if trace.commits[by] not in (readers or ()))
        kept = (key for key, owner in zip(trace.keys, trace.owners, strict=True) if owner < first)
        return bool(lost) and lost > sum(map(lines.says_something, kept))

    @property
    def destinations(self) -> list[str]:
        """The files to which some of its lines were moved, the latest first."""
        return list(dict.fromkeys([*self._departures.values(), *reversed(self.trace.destinations)]))

    @cached_property
    def _edits(self) -> list[Edit]:
        return lines.edits_between(self.trace.keys, self.keys)

    @cached_property
    def _survivors(self) -> lines.Survivors:
        return lines.survivors(self._edits)

    @cached_property
    def _owners(self) -> list[int]:
        return lines.carried(self.trace.owners, self._edits, self._survivors.origins, NOBODY)

    @cached_property
    def _telling(self) -> list[int]:
        return [at for at, key in enumerate(self.keys) if lines.says_something(key)]

    @cached_property
    def _here(self) -> Written:
        """The lines that were written in this file."""
        trace, owners = self.trace, ((at, self._owners[at]) for at in self._telling)
        return _by_commit({at: trace.commits[one] for at, one in owners if one != NOBODY and one not in trace.sources})

    @cached_property
    def _positions(self) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for at, commit in enumerate(self.trace.commits):
            found.setdefault(commit, []).append(at)
        return found

    def _uncommitted_losses(self, own: set[int]) -> int:
        gone = [at for at in lines.removed_by(self._edits, self._survivors) if self.trace.owners[at] in own]
        return sum(at not in self._departures for at in gone)

    @cached_property
    def _departures(self) -> dict[int, str]:
        may_have_moved = any(sum(map(len, edit.removed)) >= lines.MOVED_BETWEEN_FILES for edit in self._edits)
        return dict(self._moves.departures(self._edits)) if may_have_moved and self._may_ask_git else {}

    def _arrivals(self, uncommitted: list[int]) -> dict[str, dict[int, Key]]:
        """Group the uncommitted lines that came from another file by that file."""
        found: dict[str, dict[int, Key]] = {}
        may_have_moved = any(sum(map(len, edit.added)) >= lines.MOVED_BETWEEN_FILES for edit in self._edits)
        sources = (
            dict(self._moves.arrivals(self._edits)) if uncommitted and may_have_moved and self._may_ask_git else {}
        )
        for at in filter(sources.__contains__, uncommitted):
            found.setdefault(sources[at], {})[at] = self.keys[at]
        return found

    @property
    def _may_ask_git(self) -> bool:
        """Tell whether the whole work tree may be compared. A hook does so only for a new file."""
        return self._tracer.wait or not self.trace.blob

    @cached_property
    def _moves(self) -> "Moves":
        from backlog_memory.history.moves import Moves

        return Moves([self.path], self._tracer.uncommitted)

    def _followed(self, trace: Trace, wanted: dict[int, tuple[Key, int]], hops: int) -> dict[int, str]:
        """Return the commit of each line, given its key and its owner. A moved line is looked up where it came from."""
        found = {at: trace.commits[owner] for at, (_, owner) in wanted.items() if owner != NOBODY}
        moved: dict[int, dict[int, Key]] = {}
        for at, (key, owner) in wanted.items() if hops and trace.sources else ():
            if owner in trace.sources:
                moved.setdefault(owner, {})[at] = key
        for owner in sorted(moved, key=lambda owner: -len(moved[owner]))[:_MAX_SOURCES]:
            if mover := self._tracer.history.commit(trace.commits[owner]):
                found |= self._in_source(trace.sources[owner], mover.seq, moved[owner], hops - 1)
        return found

    def _in_source(self, source: str, before: int | None, wanted: dict[int, Key], hops: int) -> dict[int, str]:
        self.sources[source] = None
        if not (trace := self._tracer.trace(source, before)):
            return {}
        owners = dict(zip(trace.keys, trace.owners, strict=True))
        return self._followed(trace, {at: (key, owners[key]) for at, key in wanted.items() if key in owners}, hops)


def _by_commit(commits: dict[int, str]) -> Written:
    found: Written = {}
    for at in sorted(commits):
        found.setdefault(commits[at], []).append(at + 1)
    return found
