"""Following lines through history: back to the commits that wrote them, and on to where they are now.

Each file is replayed alone. Whether a line came from another file, or went to one, only the whole of that commit tells,
so that is read when somebody asks about the line.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from backlog_memory.base import cached_method
from backlog_memory.base.clock import Deadline, TooSlowError
from backlog_memory.base.errors import GitError
from backlog_memory.base.text import readable, short_hash
from backlog_memory.git import patch
from backlog_memory.git.patch import FilePatch
from backlog_memory.git.repo import Repo, literal, require_repo
from backlog_memory.history import diffs, files, lines
from backlog_memory.history.commit_store import FileChange
from backlog_memory.history.commits import History
from backlog_memory.history.diffs import Line, Summary
from backlog_memory.history.files import FileHistory
from backlog_memory.history.lines import Comparison, Key
from backlog_memory.history.replay import STRIDE, UNCOMMITTED, Replay, Step, Trace

_SECONDS_A_CHANGE = 0.005  # to replay it, at worst
_MAX_PATHSPECS = 100  # a command line on Windows is short
_LATEST_KEPT = 50  # changes, among which an earlier trace is looked for
_ALIKE = 0.5
_NOTHING = Summary({}, {})
_NOT_GENERATED = [f":(exclude)*{name}" for name in files.GENERATED_NAMES]


class LineOutcome(NamedTuple):
    """What has become of one line."""

    places: set[Line]
    removed_by: set[str]  # commits


class Past(NamedTuple):
    """The commits and files that some lines have been through, each with those lines' present numbers."""

    writers: dict[str, set[int]]  # by commit. Lines that no known commit wrote are under "".
    movers: dict[str, set[int]]  # the commits that only brought them from another file
    files: set[str]  # as those are called now


class Tracer:
    """Follows the lines of files through history."""

    def __init__(self, history: History, files: FileHistory, deadline: Deadline) -> None:
        self._history, self._files, self._stored, self._deadline = history, files, history.stored, deadline
        self.failures: dict[str, GitError] = {}  # by the file whose history could not be read
        self.postponed: set[str] = set()  # the files that would have taken until after the deadline
        self._traces: dict[str, tuple[int, Trace | None]] = {}
        self._patches: dict[str, dict[str, FilePatch | None]] = {}  # by commit and path
        self._read_whole: set[str] = set()
        self._summaries: dict[str, Summary] = {}
        self._destinations: dict[str, dict[Line, Line]] = {}

    def trace(self, path: str, since: int = 0) -> Trace | None:
        """Trace a file from the commit with this `seq` on. None if it is no source text, or cannot be traced now."""
        if path not in self._traces or self._traces[path][0] > since:
            self.prepare({path: since})
        return self._traces[path][1]

    def prepare(self, wanted: Mapping[str, int], asked: Mapping[str, Collection[int]] | None = None) -> None:
        """Trace many files, each since some commit, with few calls of git. Some lines may be `asked` about next."""
        plans = {}
        for path, since in wanted.items():
            if path not in self._traces or self._traces[path][0] > since:
                self._traces[path] = since, None
                content = self._files.content(path)
                if files.is_source(path, content or b""):
                    plans[path] = content, *self._plan(path, since)
        unread = [change for _, _, changes in plans.values() for change in changes]
        if len(plans) > 1 and len(unread) * _SECONDS_A_CHANGE < self._deadline.seconds_left:
            self._try("", lambda: self._read(unread))
        for path, (content, trace, changes) in plans.items():
            self._try(path, lambda: self._finish(path, content, trace, changes))  # noqa: B023 - called at once
        traces = ((done, asked[path]) for path in wanted if asked and (done := self._traces[path][1]))
        makers = (one.versions[one.ids[at] // STRIDE] for one, own in traces for at in own if at < len(one.ids))
        self.summarize_movers({version.commit for version in makers if version.may_have_moves[1]})

    def follow(self, path: str, trace: Trace, ids: Iterable[int], *, with_moves: bool = True) -> list[LineOutcome]:
        """Tell what has become of each of these lines of a file's trace. Following them to other files is slow."""
        outcomes = {line: LineOutcome(set(), set()) for line in ids}
        waiting, seen = [(path, trace, line, line) for line in outcomes], set[tuple[str, int, int]]()
        while waiting:
            leaving = []
            for here, there, line, first in waiting:  # which grows meanwhile
                if (here, line, first) in seen:
                    continue
                seen.add((here, line, first))
                if positions := there.positions(line):
                    outcomes[first].places.update((here, at) for at in positions)
                    continue
                waiting += [(here, there, there.heirs[line], first)] if line in there.heirs else []
                for version, at in (divmod(end, STRIDE) for end in there.ends.get(line, ())):
                    remover = there.versions[version]
                    outcomes[first].removed_by.update(() if line in there.heirs else [remover.commit])
                    if with_moves and remover.may_have_moves[0]:
                        leaving.append((remover.commit, (there.versions[remover.base].path, at), first))
            waiting = list(self._arrivals(leaving))
            for _, there, line, first in waiting:
                outcomes[first].removed_by.discard(there.versions[line // STRIDE].commit)  # it only moved the line
        return list(outcomes.values())

    def past(self, path: str, numbers: Iterable[int], since: int = 0, *, with_earlier: bool = False) -> Past:
        """Tell who wrote some lines of a file. `with_earlier` goes on to the lines that they were made from."""
        found, trace, seen = Past({}, {}, set()), self.trace(path, since), set[tuple[str, int, int]]()
        waiting = [(path, trace, trace.ids[at], at) for at in numbers if at < len(trace.ids)] if trace else []
        while waiting:
            current = [one for one in waiting if (one[0], *one[2:]) not in seen]
            seen.update((one[0], *one[2:]) for one in current)
            makers = (there.versions[line // STRIDE] for _, there, line, _ in current)
            self.summarize_movers({version.commit for version in makers if version.may_have_moves[1]})
            waiting = []
            for here, there, line, asked in current:
                version = there.versions[line // STRIDE]
                origin = self._summaries.get(version.commit, _NOTHING).moves.get((version.path, line % STRIDE))
                moved = origin and self._departure(version.commit, origin, since)
                (found.movers if moved else found.writers).setdefault(version.commit, set()).add(asked)
                found.files.update([moved[0]] if moved else [])
                edited = self._made_from(there, line) if with_earlier and not moved else []
                earlier = [*there.ancestors.get(line, ()), *edited]
                waiting += [*([(*moved, asked)] if moved else []), *((here, there, one, asked) for one in earlier)]
        return found

    def summaries(self, commit_ids: Collection[str]) -> dict[str, Summary]:
        """Sum up whole commits. One that cannot be read now is left out."""
        if unknown := [one for one in commit_ids if one not in self._summaries]:
            kept = self._stored.derived("summary", unknown)
            self._summaries |= {one: self._as_landed(one, Summary(*kept[one])) for one in kept}
            self._try("", lambda: self._summarize([one for one in unknown if one not in kept]))
        return {one: self._summaries[one] for one in commit_ids if one in self._summaries}

    def has_uncommitted_moves(self) -> bool:
        return bool(self.summaries([UNCOMMITTED]).get(UNCOMMITTED, _NOTHING).moves)

    def _try(self, path: str, work: Callable[[], None]) -> None:
        try:
            work()
        except GitError as error:
            self.failures[path] = error
        except TooSlowError:
            self.postponed.add(path)

    @cached_property
    def _repo(self) -> Repo:
        return require_repo(self._history.project.repo)

    def _plan(self, path: str, since: int) -> tuple[Trace, list[FileChange]]:
        """Return the latest kept trace of a file, or else an empty one, and the changes since, oldest first."""
        changes, kept = self._files.of(path), self._stored.traces(path)
        for count in range(min(len(changes), _LATEST_KEPT) if kept else 0):
            version = self._version(changes[count:])
            if kept.get(version, since + 1) <= since and (stored := self._stored.trace(path, version)):
                return Trace.unpacked(stored), changes[:count][::-1]
        since = since if changes and since > changes[-1].seq else 0
        return Trace(since), [change for change in reversed(changes) if change.seq >= since]

    def _version(self, changes: Sequence[FileChange]) -> str:
        latest = (change.commit.id for change in changes[:_LATEST_KEPT])
        return short_hash(" ".join([str(len(changes)), *latest, *sorted(self._history.ignored)]))

    def _finish(self, path: str, content: bytes | None, trace: Trace, changes: list[FileChange]) -> None:
        keys = lines.keys_of_file(content or b"")
        # A merge can change a file, and is none of its changes. So what is kept is checked when the file differs.
        if self._files.of(path) and (changes or not trace.versions or keys != trace.keys):
            trace = self._caught_up(path, trace, changes)
        if keys != trace.keys and (content is not None or path in self._uncommitted):
            committed = trace.versions[-1].blob if trace.versions else ""
            comparison = lines.edits_between(trace.keys, keys)
            step = Step(UNCOMMITTED, path, committed, path, UNCOMMITTED, lines.compare(comparison))
            Replay(trace, lambda *_: keys).run([step], path, UNCOMMITTED)
        self._traces[path] = trace.since, trace

    def _caught_up(self, path: str, trace: Trace, changes: list[FileChange]) -> Trace:
        self._deadline.require(len(changes) * _SECONDS_A_CHANGE)
        self._read(changes)
        steps, blob = list(filter(None, map(self._step, changes))), self._files.blob(path)
        if trace.versions:
            if [*(step.old_blob for step in steps), blob] != [trace.versions[-1].blob, *(step.blob for step in steps)]:
                everything = [change for change in reversed(self._files.of(path)) if change.seq >= trace.since]
                return self._caught_up(path, Trace(trace.since), everything)
            if not changes:
                return trace
        Replay(trace, self._keys).run(steps, path, blob)
        self._stored.keep_trace(path, self._version(self._files.of(path)), trace.since, trace.packed())
        return trace

    def _keys(self, path: str, blob: str) -> list[Key]:
        return lines.keys_of_file(self._files.blobs.read(path, blob))

    def _read(self, changes: Iterable[FileChange]) -> None:
        """Fetch the patches of some changes, under both names of a renamed file."""
        wanted = [(one.commit, name) for one in changes for name in (one.path, one.other) if name]
        unread = [
            (commit, name)
            for commit, name in wanted
            if commit.id not in self._read_whole and name not in self._patches.get(commit.id, ())
        ]
        names = {name.removeprefix(commit.prefix) for commit, name in unread}
        self._fetch(
            {commit.id for commit, _ in unread}, [*map(literal, names)] if len(names) <= _MAX_PATHSPECS else None
        )
        for commit, name in unread:
            self._patches.setdefault(commit.id, {}).setdefault(name, None)

    def _fetch(self, commit_ids: Collection[str], pathspecs: list[str] | None) -> None:
        found = patch.of_commits(self._repo, list(commit_ids), pathspecs or _NOT_GENERATED)
        for commit in self._history.commits(found):
            named = {commit.prefix + readable(file.path or file.old_path): file for file in found[commit.id]}
            self._patches.setdefault(commit.id, {}).update(named)
        self._read_whole.update(() if pathspecs else commit_ids)

    def _step(self, change: FileChange) -> Step | None:
        """Turn a change into a step. It is none if it changed only white space."""
        commit, patches = change.commit, self._patches.get(change.commit.id, {})
        if not (own := patches.get(change.path)):
            return None
        renamed = patches.get(change.other) if change.status != "deleted" else None
        is_plain = not (renamed or own.is_binary or self._files.blobs.is_filtered(change.path))
        old = (change.other, renamed.old_blob) if renamed else (change.path, own.old_blob)
        comparison = self._comparison(own) if is_plain else None
        return Step(
            commit.id, *old, change.path, own.blob, comparison, commit.is_revert, commit.id in self._history.ignored
        )

    @cached_method
    def _comparison(self, file: FilePatch) -> Comparison:
        return diffs.comparison_of(file)

    def summarize_movers(self, commit_ids: Collection[str]) -> dict[str, Summary]:
        """Summarize those of some commits that changed several files, and so may have moved lines between them."""
        wide = [commit.id for commit in self._history.commits(set(commit_ids)) if commit.size > 1]
        return self.summaries([*wide, *{UNCOMMITTED}.intersection(commit_ids)])

    def _summarize(self, commit_ids: list[str]) -> None:
        if UNCOMMITTED in commit_ids:
            self._summaries[UNCOMMITTED] = diffs.summary_of(self._uncommitted.values())
        commits = self._history.commits(commit_ids)
        self._deadline.require(sum(commit.size for commit in commits) * _SECONDS_A_CHANGE / 2)
        self._fetch([commit.id for commit in commits if commit.id not in self._read_whole], None)
        found = {}
        for commit in commits:
            patches = filter(None, self._patches.get(commit.id, {}).values())
            written = (file for file in patches if not files.is_minified(file.body))
            found[commit.id] = diffs.summarize(
                (readable(file.old_path), readable(file.path), self._comparison(file)) for file in written
            )
        self._stored.keep_derived("summary", {one: tuple(summary) for one, summary in found.items()})
        self._summaries |= {one: self._as_landed(one, summary) for one, summary in found.items()}

    def _as_landed(self, commit_id: str, summary: Summary) -> Summary:
        commit = self._history.commit(commit_id)
        if not (folder := commit.prefix if commit else ""):
            return summary
        moves = {(folder + new, at): (folder + old, was) for (new, at), (old, was) in summary.moves.items()}
        return Summary({folder + path: count for path, count in summary.added.items()}, moves)

    @cached_property
    def _uncommitted(self) -> dict[str, diffs.FileDiff]:
        """Each changed file of the work tree. The two names of a renamed one are two files, as they are for a trace."""
        if not (self._history.is_checked_out and self._history.head):
            return {}
        changes = diffs.changed_files(self._repo, self._history.head)
        self._deadline.require(len(changes) * _SECONDS_A_CHANGE)
        return {file.name: file for file in diffs.read(self._repo, changes)}

    def _arrivals(self, leaving: list[tuple[str, Line, int]]) -> Iterator[tuple[str, Trace, int, int]]:
        """Yield each line that its commit moved to another file, as a line of that file's trace."""
        for commit_id, summary in self.summarize_movers({commit_id for commit_id, _, _ in leaving}).items():
            if commit_id not in self._destinations:
                self._destinations[commit_id] = {old: new for new, old in summary.moves.items()}
        for commit_id, line, first in leaving:
            if arrival := self._destinations.get(commit_id, {}).get(line):
                commit = self._history.commit(commit_id)
                path = self._files.last_name(arrival[0], commit)
                trace = self.trace(path, commit.seq if commit else 0)
                if trace and commit_id in trace.made_by:
                    yield path, trace, trace.made_by[commit_id] * STRIDE + arrival[1], first

    def _departure(self, commit_id: str, origin: Line, since: int) -> tuple[str, Trace, int] | None:
        """Find a line that a commit moved, in the trace of the file that it came from."""
        path = self._files.last_name(origin[0], self._history.commit(commit_id))
        if (trace := self.trace(path, since)) and commit_id in trace.made_by:
            line = trace.exits.get(trace.made_by[commit_id] * STRIDE + origin[1])
            return None if line is None else (path, trace, line)
        return None

    def _made_from(self, trace: Trace, line: int) -> list[int]:
        """Find the line that was edited into this one: the most alike of those that it replaced, or the only one."""
        number, at = divmod(line, STRIDE)
        (old, new), version = trace.edit_at(number, at), trace.versions[number]
        replaced = {one: trace.exits[number * STRIDE + one] for one in old if number * STRIDE + one in trace.exits}
        if not replaced or len(old) == len(new) == 1:
            return list(replaced.values())
        before, text = self._keys_then(trace, version.base), _pairs(self._keys_then(trace, number)[at])
        likeness = {one: 2 * len(text & (other := _pairs(before[one]))) / (len(text) + len(other)) for one in replaced}
        best = max(likeness, key=likeness.__getitem__)
        return [replaced[best]] if likeness[best] >= _ALIKE else []

    @cached_method
    def _keys_then(self, trace: Trace, number: int) -> list[Key]:
        _, path, blob, *_ = trace.versions[number]
        return trace.keys if blob == UNCOMMITTED else self._keys(path, blob)


def _pairs(key: Key) -> set[Key]:
    return {key[at : at + 2] for at in range(max(len(key) - 1, 1))}
