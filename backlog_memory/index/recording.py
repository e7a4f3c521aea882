"""Writing commits into the index: whose they are, what they changed, and their notes."""

from collections.abc import Sequence
from operator import itemgetter

from backlog_memory.backlog.project import Project
from backlog_memory.base import clock
from backlog_memory.base.text import readable
from backlog_memory.git.changes import Change
from backlog_memory.git.head import shallow_ends
from backlog_memory.git.log import Commit
from backlog_memory.git.repo import Repo
from backlog_memory.history import renames
from backlog_memory.history import tasks as authorship
from backlog_memory.history.order import Landing
from backlog_memory.index import rows
from backlog_memory.index.schema import SWEEP_FILES, Database
from backlog_memory.notes import from_commit
from backlog_memory.notes.anchors import citations, endings
from backlog_memory.notes.note import short_commit


class Recorder:
    """Takes commits in the order in which they landed, a batch at a time."""

    def __init__(self, project: Project, repo: Repo, db: Database) -> None:
        self.project, self.repo, self.db = project, repo, db
        self.prefix, self.backlog, self.shallow_ends = project.prefix, project.location, set(shallow_ends(repo))
        self._paths: list[list[str]] = []  # of each commit so far, for the merge that lands it
        self._commits: list[tuple[object, ...]] = []
        # Only text and whole numbers, which sqlite3 binds several times as fast as None or a boolean.
        self._changes: list[tuple[str, int, str, str, int, str]] = []
        self._documents: list[rows.Stored] = []
        self._adoptions: list[tuple[str, int, int]] = []

    def record(self, order: Sequence[Landing], commits: Sequence[Commit]) -> None:
        by_id, moved = {commit.id: commit for commit in commits}, renames.find(self.repo, commits)
        last = self.db.execute("SELECT coalesce(max(seq), 0) FROM commits").fetchone()[0]
        for seq, step in enumerate(order, last + 1):
            commit = by_id[step.id]
            changes = renames.joined(commit.changes, moved[step.id]) if step.id in moved else commit.changes
            size = self._add_changes(seq, commit, changes)
            if from_commit.may_hold_notes(commit.message):
                size += self._add_notes(seq, commit, step.brought)
            self._add_commit(seq, step, commit, size)
        self._flush()

    def _add_changes(self, seq: int, commit: Commit, changes: list[Change]) -> int:
        """Returns how many files outside the backlog they are. A sweep explains no file that its text does not name."""
        paths = [readable(change.path) for change in changes]
        size = self._size(paths)
        is_sweep = size > SWEEP_FILES or commit.id in self.shallow_ends  # which seems to add every file
        cited = set(citations(commit.message)) if is_sweep else set()
        for path, change in zip(paths, changes, strict=True):
            swept = 1 if is_sweep and cited.isdisjoint(endings(path)) else 0
            source = readable(change.renamed_from) if change.renamed_from else ""
            blob = change.new if change.new and path.startswith(self.backlog) else ""
            self._changes.append((path, seq, _status(change), source, swept, blob))
            if source:
                self._changes.append((source, seq, "deleted", path, swept, ""))
        self._paths.append(paths)
        return size

    def _size(self, paths: list[str]) -> int:
        return len([path for path in paths if not path.startswith(self.backlog)])

    def _add_notes(self, seq: int, commit: Commit, brought: int) -> int:
        """A merge's notes are about the files of the commits that it landed. Returns how many those are."""
        short, notes = short_commit(commit.id), from_commit.read(commit.id, commit.message, clock.iso(commit.time)[:10])
        ended = {"ends": [rows.ending(name)[1] for name in from_commit.supersedes(commit.message)]}
        title, passages = readable(commit.subject), [note.text for note in notes]
        document = rows.Document("commit", short, short, title, passages, notes, ended, created=commit.time, seq=seq)
        self._documents.append(rows.Stored("", commit.id, document))
        landed = list({path for paths in self._paths[-brought - 1 : -1] for path in paths})
        size = self._size(landed)
        self._changes += [(path, seq, "landed", "", int(size > SWEEP_FILES), "") for path in landed]
        return size

    def _add_commit(self, seq: int, step: Landing, commit: Commit, size: int) -> None:
        named = tasks = list[str]()
        if commit.id not in self.shallow_ends:
            named = authorship.named_by(commit, self.prefix)
            tasks = named or authorship.implied_by(self.project, self.repo, commit)
        if named and step.brought:
            self._adoptions.append((" ".join(named), seq - step.brought, seq))
        described = (commit.time, readable(commit.subject), " ".join(tasks), len(named), size)
        self._commits.append((seq, commit.id, int(step.mainline), *described))

    def _flush(self) -> None:
        rows.insert(self.db, self._documents)
        names = {(path.rpartition("/")[2], path) for path in self._new_paths()}
        rows.add(self.db, "paths", list(names))
        rows.add(self.db, "changes", sorted(self._changes, key=itemgetter(0)))
        rows.add(self.db, "commits", self._commits)
        adopt = "UPDATE commits SET tasks = ?, named = 1 WHERE seq BETWEEN ? AND ? AND NOT named"
        self.db.executemany(adopt, self._adoptions)
        self._commits, self._changes, self._documents, self._adoptions = [], [], [], []

    def _new_paths(self) -> list[str]:
        return [path for path, _, status, other, _, _ in self._changes if status == "added" or other]


def _status(change: Change) -> str:
    if change.renamed_from and change.old == change.new:
        return "moved"
    if bool(change.old) == bool(change.new):
        return "edited"
    return "added" if change.new else "deleted"
