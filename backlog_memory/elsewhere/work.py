"""What other branches have done for tasks, as far as we lack it. All of its text has passed our gate."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

from backlog_memory.backlog.workflow import State
from backlog_memory.elsewhere.branches import OtherBranch
from backlog_memory.git.changes import Change
from backlog_memory.notes import kinds
from backlog_memory.notes.anchors import Anchor, FileNames, endings
from backlog_memory.notes.masking import Masked
from backlog_memory.notes.sources import MEMORY


class BranchNote(NamedTuple):
    note: Masked
    paths: list[str]  # what it cites, and the files of its commit

    def is_about(self, path: str) -> bool:
        file = FileNames(path, endings(path))
        return any(Anchor(cited).reach(file) for cited in self.paths)


class UnmergedTask(NamedTuple):
    """One task's work on another branch. A file or a note leaves it once that has reached our branch."""

    key: str
    task_id: str
    title: str
    state: State
    files: list[Change]
    notes: list[BranchNote]
    records: list[Change]  # of the task's own file and its memory
    withdrawn: list[str]  # the refs of notes that it has struck or deleted
    has_landed: bool = False  # wholly or in part

    @property
    def paths(self) -> list[str]:
        return [change.path for change in self.files]

    @property
    def entries(self) -> list[str]:
        """The refs of its memory's notes."""
        return [cited.note.ref for cited in self.notes if cited.note.source == MEMORY.name]

    @property
    def is_unmerged(self) -> bool:
        return bool(self.files or self.entries or (self.records and not self.has_landed))

    def followed_by(self, later: "UnmergedTask") -> "UnmergedTask":
        """Join committed work with the edits on top of it."""
        files = {change.path: change for change in (*later.files, *self.files)}
        notes = {cited.note.ref: cited for cited in (*self.notes, *later.notes)}
        return later._replace(
            files=sorted(files.values()),
            notes=[cited for ref, cited in notes.items() if ref not in later.withdrawn],
            records=[*self.records, *later.records],
            has_landed=self.has_landed and not later.records,
        )


class BranchWork(NamedTuple):
    """The committed work at one tip, and what it takes to keep that true as our branch moves."""

    works: list[UnmergedTask]  # the task that it worked on last comes last
    anchors: list[str]  # our commits that this rests on: if we lose one, the branch is read again
    roots: list[str]  # its first commits: if we gain one, likewise
    authored: Sequence[int] = ()  # when each of its commits was written, which a rebase keeps
    drafts: Sequence[str] = ()  # the blobs that its files had before they were as they are now
    is_partial: bool = False  # some of it could not be read


class BranchCache(NamedTuple):
    bases: list[str]  # the commits whose history counted as ours
    branches: dict[str, BranchWork]  # by `OtherBranch.key`

    def without_partial(self) -> "BranchCache":
        return self._replace(branches={key: branch for key, branch in self.branches.items() if not branch.is_partial})


class WorktreeEdits(NamedTuple):
    """What was uncommitted in a worktree."""

    seen_ns: int
    branch_key: str  # its `OtherBranch.key` then
    paths: list[str]  # also those that belong to no task
    works: list[UnmergedTask]


class TaskElsewhere(NamedTuple):
    branch: OtherBranch
    work: UnmergedTask

    def notes_about(self, paths: Collection[str]) -> list[Masked]:
        """List the notes about some files, the most needed first, and of one kind the newest."""
        notes = [cited.note for cited in reversed(self.work.notes) if any(map(cited.is_about, paths))]
        return sorted(notes, key=lambda note: kinds.position(note.kind))


class Survey(NamedTuple):
    """All that we have read of the other branches."""

    branches: BranchCache
    trunks: BranchCache
    worktrees: dict[str, WorktreeEdits]  # by folder

    def committed(self, other: OtherBranch) -> list[UnmergedTask]:
        cache = self.trunks if other.is_trunk else self.branches
        return cache.branches[other.key].works if other.key in cache.branches else []

    def unmerged(self, others: list[OtherBranch]) -> list[TaskElsewhere]:
        return [TaskElsewhere(other, work) for other in others for work in self._works(other) if work.is_unmerged]

    def _works(self, other: OtherBranch) -> Iterator[UnmergedTask]:
        committed = {work.key: work for work in self.committed(other)}
        if other.is_trunk:
            committed = {key: work for key, work in committed.items() if self._is_in_progress_on_trunk(work)}
        for work in self.worktrees[other.folder].works if other.worktree else ():
            yield committed.pop(work.key).followed_by(work) if work.key in committed else work
        yield from reversed(committed.values())

    def _is_in_progress_on_trunk(self, work: UnmergedTask) -> bool:
        """Tell whether work on a trunk is neither finished nor came there from a branch."""
        if work.state != "started":
            return False
        others = (other for branch in self.branches.branches.values() for other in branch.works)
        return not any(other.key == work.key and other.has_landed for other in others)


def without_copies(found: list[TaskElsewhere]) -> list[TaskElsewhere]:
    """Drop repeats. A branch has the work of one that it was made from, and a fetched one that of its local twin."""
    first: dict[tuple[object, ...], TaskElsewhere] = {}
    for one in found:
        first.setdefault((one.work.key, one.branch.folder, *one.work.files, *one.work.entries), one)
    in_worktrees = {(key, "", *rest) for key, folder, *rest in first if folder}
    return [one for content, one in first.items() if content not in in_worktrees]


def restored(stored: Any) -> Survey:
    """Rebuild a survey from JSON, which gives each tuple back as a list. Anything else is as good as nothing."""
    try:
        branches, trunks, worktrees = stored
        return Survey(_cache(*branches), _cache(*trunks), {folder: _edits(row) for folder, row in worktrees.items()})
    except (TypeError, ValueError, AttributeError):
        return Survey(BranchCache([], {}), BranchCache([], {}), {})


def _cache(bases: list[str], branches: dict[str, Any]) -> BranchCache:
    return BranchCache(
        bases, {key: BranchWork(list(map(_work, works)), *rest) for key, (works, *rest) in branches.items()}
    )


def _edits(row: list[Any]) -> WorktreeEdits:
    edits = WorktreeEdits(*row)
    return edits._replace(works=list(map(_work, edits.works)))


def _work(row: Any) -> UnmergedTask:
    key, task_id, title, state, files, notes, records, *rest = row
    cited = [BranchNote(Masked._make([*note[:-1], ()]), paths) for note, paths in notes]
    return UnmergedTask(key, task_id, title, state, _changes(files), cited, _changes(records), *rest)


def _changes(rows: list[Any]) -> list[Change]:
    return [Change(*row) for row in rows]
