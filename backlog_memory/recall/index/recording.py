"""Reading commits into the index: whose they are, what they changed, and their notes."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from backlog_memory.backlog.project import Project
from backlog_memory.base import clock, console
from backlog_memory.base.errors import GitError
from backlog_memory.base.text import readable
from backlog_memory.git import history
from backlog_memory.git.changes import Change
from backlog_memory.git.head import is_partial, shallow_ends
from backlog_memory.git.history import Commit
from backlog_memory.git.repo import Repo
from backlog_memory.notes import from_commit
from backlog_memory.notes.citations import citations, endings
from backlog_memory.notes.note import canonical, short_commit
from backlog_memory.recall.index import authorship, landing, renames, rows
from backlog_memory.recall.index.landing import Landing
from backlog_memory.recall.index.schema import SWEEP_FILES, Database, NotReadyError

_BATCH = 2_000


class _Row(NamedTuple):
    """Of the table `changes`."""

    path: str
    seq: int
    status: str
    other: str | None = None
    swept: bool = False
    blob: str | None = None


class Recorder:
    def __init__(self, project: Project, repo: Repo, db: Database) -> None:
        self.project, self.repo, self.db = project, repo, db
        self.prefix, self.partial, self.shallow_ends = project.prefix, is_partial(repo), set(shallow_ends(repo))
        self.changed: list[list[str]] = []  # by each commit recorded so far, for the merge that lands it

    def extend(self, tip: str, head: str, most: int) -> bool:
        """The common case, in one call of git. False unless HEAD is a few commits further along the same line."""
        commits = self._log(f"--max-count={most}", "--ignore-missing", head, f"^{tip}")
        parents = {commit.id: commit.parents for commit in commits}
        if len(commits) == most or landing.first_parents(head, parents)[-1] != tip:
            return False
        self._record(landing.in_order(head, parents), commits)
        return True

    def read(self, tip: str | None, head: str, most: int | None) -> None:
        """Everything since an ancestor on HEAD's line of first parents, or since the beginning."""
        limits = [f"--max-count={most + 1 if most else -1}", head, *([f"^{tip}"] if tip else [])]
        listed = map(str.split, self.repo.run("rev-list", "--parents", *limits, "--").splitlines())
        order = landing.in_order(head, {commit: parents for commit, *parents in listed})
        if most and len(order) > most:
            raise NotReadyError
        batches = [order[start : start + _BATCH] for start in range(0, len(order), _BATCH)]
        if len(batches) == 1:
            self._record(order, self._fetch(order))
        elif batches:
            self._read_ahead(batches)

    def _read_ahead(self, batches: list[list[Landing]]) -> None:
        """Git works on the next batch while this one is stored."""
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(1) as pool:
            coming = pool.submit(self._fetch, batches[0])
            for at in console.progress(range(len(batches)), "Reading the history", worth_it=3):
                commits = coming.result()
                if at + 1 < len(batches):
                    coming = pool.submit(self._fetch, batches[at + 1])
                self._record(batches[at], commits)

    def _fetch(self, batch: list[Landing]) -> list[Commit]:
        return self._log("--no-walk=unsorted", "--stdin", stdin="\n".join(step.id for step in batch).encode())

    def _log(self, *options: str, stdin: bytes = b"") -> list[Commit]:
        try:
            return history.log(self.repo, *options, stdin=stdin)
        except GitError:
            if not self.partial:
                raise
        return history.log(self.repo, "-s", *options, stdin=stdin)  # a clone without old folders has messages only

    def _record(self, order: Sequence[Landing], commits: Sequence[Commit]) -> None:
        by_id = {commit.id: commit for commit in commits}
        moved = renames.find(self.repo, commits)
        last = self.db.execute("SELECT coalesce(max(seq), 0) FROM commits").fetchone()[0]
        changes: list[_Row] = []
        for seq, step in enumerate(order, last + 1):
            changes += self._record_commit(seq, step, by_id[step.id], moved.get(step.id, {}))
        changes.sort()
        self.db.executemany("INSERT OR REPLACE INTO changes VALUES (?, ?, ?, ?, ?, ?)", changes)
        added = {change.path for change in changes if change.status == "added" or change.other}
        self.db.executemany("INSERT OR IGNORE INTO paths VALUES (?, ?)", [(endings(path)[-1], path) for path in added])

    def _record_commit(self, seq: int, step: Landing, commit: Commit, moved: renames.Renames) -> list[_Row]:
        has_notes = from_commit.may_hold_notes(commit.message)
        changes = self._changes(seq, commit.changes, moved)
        self.changed.append([change.path for change in changes])
        if has_notes:
            self._record_notes(seq, commit)
            landed = {path for paths in self.changed[-step.brought - 1 : -1] for path in paths}
            changes += [_Row(path, seq, "landed") for path in landed]
        size = sum(change.status != "deleted" or not change.other for change in changes if self._is_code(change.path))
        is_cut_off = commit.id in self.shallow_ends  # it seems to add every file
        named = [] if is_cut_off else authorship.named_by(commit, self.prefix)
        if named and step.brought:
            adopt = "UPDATE commits SET tasks = ?, named = 1 WHERE seq >= ? AND NOT named"
            self.db.execute(adopt, (" ".join(named), seq - step.brought))
        tasks = named or ([] if is_cut_off else authorship.implied_by(self.project, self.repo, commit))
        described = (commit.id, step.mainline, commit.time, readable(commit.subject), " ".join(tasks), bool(named))
        self.db.execute("INSERT INTO commits VALUES (?, ?, ?, ?, ?, ?, ?, ?)", (seq, *described, size))
        return _swept(changes, commit.message) if size > SWEEP_FILES or is_cut_off else changes

    def _is_code(self, path: str) -> bool:
        return not path.startswith(self.project.location)

    def _changes(self, seq: int, changes: list[Change], moved: renames.Renames) -> list[_Row]:
        found = [
            _Row(readable(change.path), seq, _status(change), blob=None if self._is_code(change.path) else change.new)
            for change in changes
        ]
        if not moved:
            return found
        before = {change.path: change.old for change in changes}
        others = moved | {old: new for new, old in moved.items()}
        for at, change in enumerate(changes):
            if change.path in moved:
                found[at] = found[at]._replace(status="moved" if change.new == before[moved[change.path]] else "edited")
            if change.path in others:
                found[at] = found[at]._replace(other=readable(others[change.path]))
        return found

    def _record_notes(self, seq: int, commit: Commit) -> None:
        short = short_commit(commit.id)
        notes = from_commit.read(commit.id, commit.message, clock.iso(commit.time)[:10])
        ended = [rows.ending(name)[1] for name in from_commit.supersedes(commit.message)]
        passages = [note.text for note in notes]
        document = rows.Document(
            "commit", short, canonical(short), readable(commit.subject), passages, notes, {"ends": ended}
        )
        rows.insert(self.db, "", commit.id, "", document._replace(created=commit.time, seq=seq))


def _status(change: Change) -> str:
    if bool(change.old) == bool(change.new):
        return "edited"
    return "added" if change.new else "deleted"


def _swept(changes: Iterable[_Row], message: str) -> list[_Row]:
    """A sweep explains no file that its text does not name."""
    cited = set(citations(message))
    return [change._replace(swept=cited.isdisjoint(endings(change.path))) for change in changes]
