"""Which commit wrote each line of a committed file. A trace is kept for the clone, and brought up to date."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from itertools import takewhile
from typing import TYPE_CHECKING, NamedTuple, Protocol

from backlog_memory.base.errors import GitError
from backlog_memory.base.text import short_hash
from backlog_memory.git.repo import literal, require_repo
from backlog_memory.history import lines
from backlog_memory.history.commits import FileChange, History
from backlog_memory.history.files import FileHistory
from backlog_memory.history.lines import Key
from backlog_memory.history.sources import untracked_sources

if TYPE_CHECKING:
    from backlog_memory.history.moves import ChangedLines

NOBODY = -1  # owns a line that is not committed, or that a merge wrote

_IDENTIFYING = 50  # the latest changes, by which one history of a file is told from another
# For a caller who cannot wait: the changes, and all that their commits changed.
MAX_CHANGES_AT_ONCE, _MAX_FILES_AT_ONCE = 25, 250


class Trace(NamedTuple):
    """One committed version of a file. An owner is a position in `commits`."""

    blob: str
    keys: list[Key]
    owners: list[int]  # of each line
    commits: list[str]  # oldest first
    sources: dict[int, str]  # for an owner that only moved its lines here, the file that they came from
    lost: dict[int, dict[int, int]]  # for each owner that wrote lines, how many each later owner rewrote
    destinations: list[str]  # the files to which lines were moved

    @staticmethod
    def empty() -> "Trace":
        return Trace("", [], [], [], {}, {}, [])


class StoredTraces(Protocol):
    def traces(self, path: str) -> list[str]:
        """List the versions of a file's history for which a trace is kept."""

    def trace(self, path: str, version: str) -> Trace | None: ...

    def keep_trace(self, path: str, version: str, trace: Trace) -> None: ...


class Tracer:
    def __init__(self, history: History, files: FileHistory, stored: StoredTraces, *, wait: bool) -> None:
        self.history, self.files, self._stored, self.wait = history, files, stored, wait
        self.project, self.repo = history.project, history.project.repo
        self.postponed: list[str] = []  # the files that were too much for a caller who cannot wait
        self.failures: dict[str, GitError] = {}
        self.horizon = 0  # a time. Whoever asks about many files, and only about what was written since, sets it.
        self._moves: dict[tuple[str, str], ChangedLines] = {}

    def trace(self, path: str, before: int | None = None) -> Trace | None:
        """Trace a file as it is committed, or as it was before the commit with this `seq`.

        None means that it is no source text, or cannot be traced now.
        """
        changes = [change for change in self.files.of(path) if before is None or change.seq < before]
        if not self.repo or not changes or changes[0].status == "deleted":
            return Trace.empty()
        version = self._version(changes, before)
        if not (trace := self._stored.trace(path, version)):
            try:
                trace = self._replay(path, changes, before)
            except GitError as error:
                self.failures[path] = error
            if trace and not self._is_cut_short(changes):
                self._stored.keep_trace(path, version, trace)
        return trace

    @cached_property
    def uncommitted(self) -> "ChangedLines":
        from backlog_memory.git import patch
        from backlog_memory.history.moves import changed_lines

        with suppress(GitError):  # a partial clone may lack a version, and then a move looks like a rewrite
            if self.repo and self.history.head and self.history.is_checked_out:
                changed = changed_lines(patch.of_comparison(self.repo, "-w", "--no-renames", self.history.head))
                new = untracked_sources(self.repo) if self.wait else ()  # a hook asks only where lines came from
                return changed | {path: (set(), set(lines.keys_of(content))) for path, content in new}
        return {}

    def _version(self, changes: Sequence[FileChange], before: int | None) -> str:
        said = " ".join([*(change.commit.id for change in changes[:_IDENTIFYING]), *sorted(self.history.ignored)])
        return f"{changes[0].commit.short} {short_hash(said)} {before is None}"

    def _replay(self, path: str, changes: list[FileChange], before: int | None) -> Trace | None:
        kept = set(self._stored.traces(path))
        counts = range(1, min(len(changes), _IDENTIFYING) if kept else 0)
        new = next((count for count in counts if self._version(changes[count:], before) in kept), 0)
        if self._postpones(path, changes[:new] or changes):
            return None
        from backlog_memory.history import replay  # with `subprocess`, which a kept trace does not need

        repo, ignored = require_repo(self.repo), self.history.ignored
        blob = "" if before else next(iter(repo.files_at(self.history.head, literal(path)).values()), "")
        if not (before or (blob and lines.is_traceable(path, repo.blob(blob)))):
            return None
        earlier = self._stored.trace(path, self._version(changes[new:], before)) if new else None
        if earlier and (trace := replay.continued(repo, earlier, changes[new - 1 :: -1], ignored, blob, self._moves)):
            return trace
        if self._postpones(path, changes):
            return None
        whole = [change for change in self.files.all_of(path) if before is None or change.seq < before]
        whole = (
            list(takewhile(lambda change: change.commit.time >= self.horizon, whole))
            if self._is_cut_short(changes)
            else whole
        )
        return replay.from_start(repo, whole[::-1], ignored, blob, self._moves)

    def _is_cut_short(self, changes: list[FileChange]) -> bool:
        return len(changes) > MAX_CHANGES_AT_ONCE and changes[-1].commit.time < self.horizon

    def _postpones(self, path: str, changes: Sequence[FileChange]) -> bool:
        size = sum(change.commit.size for change in changes if not change.is_bulk)
        is_quick = self.wait or (len(changes) <= MAX_CHANGES_AT_ONCE and size <= _MAX_FILES_AT_ONCE)
        self.postponed += [] if is_quick else [path]
        return not is_quick
