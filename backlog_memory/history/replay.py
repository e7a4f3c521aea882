"""The life of each line of one file, worked out by replaying the file's changes from the oldest.

Unlike `git blame` this walks no history, since the index knows the changes. It also knows where each line ended, and it
can go on from an earlier result.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from backlog_memory.base import grouped
from backlog_memory.history import lines
from backlog_memory.history.lines import Comparison, Edit, Key, Pool

UNCOMMITTED = "uncommitted"  # stands for a commit's id
# A line's id says where it was written: the number of that version times this, plus its line there.
STRIDE = 1 << 24

_OPEN_BRANCHES = 6  # the versions in which a merge's lines are looked for
_SHORTEST_PUT_BACK = 8  # characters


class Version(NamedTuple):
    commit: str  # empty if no change that was replayed made it, as after a merge
    path: str
    blob: str
    base: int  # the version that it was made from, or -1
    splices: list[tuple[int, int, list[int]]]  # where, how many lines go, and the ids that come
    written: list[int]  # its lines of code that are new to the file
    may_have_moves: tuple[bool, bool]  # whether it removed enough for a move, and whether it added enough


class Step(NamedTuple):
    commit: str
    old_path: str
    old_blob: str  # empty for a new file
    path: str
    blob: str  # empty for a deleted one
    comparison: Comparison | None  # None where git's patch is of no use, and the two blobs have to be compared
    is_revert: bool = False
    is_formatting: bool = False  # by the project's own word


class Trace:
    def __init__(self, since: int) -> None:
        self.since = since  # the `seq` of the first commit that counts
        self.versions: list[Version] = []
        self.keys: list[Key] = []  # of the last version
        self.ids: list[int] = []
        self.exits: dict[int, int] = {}  # the line that each version removed from each line of its base, as for an id
        self.heirs: dict[int, int] = {}  # what has become of a line that was put back, or joined to another
        self.gone: Pool[int] = Pool()

    def packed(self) -> tuple[Any, ...]:
        keys, gone = (b"\n".join([*some, b""]) for some in (self.keys, self.gone.keys))
        versions = list(map(tuple, self.versions))
        return self.since, versions, keys, self.ids, self.exits, self.heirs, gone, self.gone.values

    @staticmethod
    def unpacked(values: Sequence[Any]) -> "Trace":
        since, versions, keys, ids, exits, heirs, gone, gone_ids = values
        trace = Trace(since)
        trace.versions, trace.keys, trace.ids = list(map(Version._make, versions)), keys.split(b"\n")[:-1], ids
        trace.exits, trace.heirs, trace.gone = exits, heirs, Pool(gone.split(b"\n")[:-1], gone_ids)
        return trace

    @cached_property
    def made_by(self) -> dict[str, int]:
        """The version that each commit made."""
        return {version.commit: at for at, version in enumerate(self.versions) if version.commit}

    def positions(self, line: int) -> list[int]:
        """Return the lines that an id has now. It has several once it has been wrapped."""
        first, last = self._bounds
        return [at for at in range(first[line], last[line] + 1) if self.ids[at] == line] if line in last else []

    @cached_property
    def _bounds(self) -> tuple[dict[int, int], dict[int, int]]:
        numbers = range(len(self.ids))
        return dict(zip(self.ids[::-1], numbers[::-1], strict=True)), dict(zip(self.ids, numbers, strict=True))

    @cached_property
    def ends(self) -> dict[int, list[int]]:
        """The exits of each id. Two branches can each remove a line."""
        return grouped(zip(self.exits.values(), self.exits, strict=True))

    @cached_property
    def ancestors(self) -> dict[int, list[int]]:
        return grouped(zip(self.heirs.values(), self.heirs, strict=True))

    def ids_of(self, version: int) -> list[int]:
        chain, ids = [], list[int]()
        while version >= 0:
            chain.append(self.versions[version].splices)
            version = self.versions[version].base
        for splices in reversed(chain):
            _splice(ids, splices)
        return ids

    def edit_at(self, version: int, line: int) -> tuple[range, range]:
        """Return the old and the new lines of the edit that wrote a line."""
        shift = 0
        for start, count, ids in self.versions[version].splices:
            if line < start + shift + len(ids):
                return range(start, start + count), range(start + shift, start + shift + len(ids))
            shift += len(ids) - count
        return range(0), range(0)


class _Lines(NamedTuple):
    version: int
    keys: list[Key]
    ids: list[int]


class Replay:
    def __init__(self, trace: Trace, read: Callable[[str, str], list[Key]]) -> None:
        """Go on from a trace. `read` gives the keys of a path's blob."""
        self._trace, self._read = trace, read
        self._last = _Lines(len(trace.versions) - 1, trace.keys, trace.ids)
        self._by_blob = {trace.versions[-1].blob: self._last} if trace.versions else {}
        self._tips: dict[int, _Lines] = {}  # the versions that nothing has built on yet
        self._latest: dict[Key, int] = {}  # of every line that was written

    def run(self, steps: Sequence[Step], path: str, blob: str) -> None:
        """Apply some steps, and end at a blob, which is empty for a file that has gone."""
        uses = Counter([blob, *(step.old_blob for step in steps)])
        for step in steps:
            self._by_blob[step.blob] = self._apply(step)
            uses[step.old_blob] -= 1
            if not uses[step.old_blob]:
                self._by_blob.pop(step.old_blob, None)
        last = self._lines(path, blob)
        if last.version != len(self._trace.versions) - 1:
            last = self._add(Version("", path, blob, last.version, [], [], (False, False)), last, [])
        # Patches leave out changes of white space, also in a string.
        self._trace.keys, self._trace.ids = self._read(path, blob) if blob else [], last.ids

    def _apply(self, step: Step) -> _Lines:
        trace, old = self._trace, self._lines(step.old_path, step.old_blob)
        edits, kept, joined, removed, added = step.comparison or lines.compare(
            lines.edits_between(old.keys, self._read(step.path, step.blob) if step.blob else [])
        )
        first = len(trace.versions) * STRIDE
        if step.is_formatting:
            kept, removed, added = _passed_on(edits) | kept, {}, {}
        splices = [
            (start, len(went), [old.ids[kept[at]] if at in kept else first + at for at in range(new, new + len(came))])
            for start, went, new, came in edits
        ]
        sizes = [lines.size_of(side.values()) >= lines.MOVED_BETWEEN_FILES for side in (removed, added)]
        version = Version(step.commit, step.path, step.blob, old.version, splices, list(added), (sizes[0], sizes[1]))
        made = self._add(version, old, edits)
        trace.heirs.update({old.ids[at]: made.ids[to] for at, to in joined.items() if old.ids[at] != made.ids[to]})
        trace.heirs.update({line: first + at for at, line in self._put_back(added, old, step.is_revert).items()})
        trace.exits.update({first + at: old.ids[at] for at in removed})
        trace.gone.keys += removed.values()
        trace.gone.values += [old.ids[at] for at in removed]
        self._latest.update({key: first + at for at, key in added.items()})
        return made

    def _put_back(self, added: dict[int, Key], old: _Lines, is_revert: bool) -> dict[int, int]:
        """Find the lines that the file once had. A line that it has anyway is an idiom, and proves nothing."""
        size = lines.size_of(added.values())
        least = 0 if is_revert else max(min(size, lines.MOVED_BETWEEN_FILES), _SHORTEST_PUT_BACK)
        found = self._trace.gone.take(added, least) if added else {}
        return found if is_revert or not found or {added[at] for at in found}.difference(old.keys) else {}

    def _lines(self, path: str, blob: str) -> _Lines:
        """Return a blob's lines. If no step made it, each is looked for in the last version and the open branches."""
        if not blob or blob in self._by_blob:
            return self._by_blob[blob] if blob else _Lines(-1, [], [])
        keys, first = self._read(path, blob), len(self._trace.versions) * STRIDE
        edits, known = lines.edits_between(self._last.keys, keys), dict[tuple[Key, ...], int]()
        for tip in self._tips.values() if edits else ():
            known.update(zip(_with_neighbours(tip.keys), tip.ids, strict=True))
        by_key_alone = map(self._latest.get, keys, range(first, first + len(keys)))
        ids = list(map(known.get, _with_neighbours(keys), by_key_alone))
        splices = [(start, len(went), ids[new : new + len(came)]) for start, went, new, came in edits]
        version = Version("", path, blob, self._last.version, splices, [], (False, False))
        self._by_blob[blob] = self._add(version, self._last, edits)
        return self._by_blob[blob]

    def _add(self, version: Version, base: _Lines, edits: list[Edit]) -> _Lines:
        made = _Lines(len(self._trace.versions), list(base.keys), list(base.ids))
        _splice(made.keys, [(edit.old_start, len(edit.removed), edit.added) for edit in edits])
        _splice(made.ids, version.splices)
        self._trace.versions.append(version)
        if version.commit:
            self._tips.pop(base.version, None)
        self._tips = dict([*self._tips.items(), (made.version, made)][-_OPEN_BRANCHES:])
        self._last = made if made.keys else self._last
        return made


def _splice(values: list[Any], splices: Sequence[tuple[int, int, list[Any]]]) -> None:
    for start, count, new in reversed(splices):
        values[start : start + count] = new


def _passed_on(edits: Sequence[Edit]) -> dict[int, int]:
    """Decide which old line each new line of an edit descends from."""
    return {
        new + at: old + at * len(went) // len(came) for old, went, new, came in edits if went for at in range(len(came))
    }


def _with_neighbours(keys: list[Key]) -> Iterable[tuple[Key, ...]]:
    return zip([b"", *keys], keys, [*keys[1:], b""], strict=False)
