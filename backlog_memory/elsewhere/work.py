"""What another side has done for a task. All of its text has passed our gate."""

from collections.abc import Sequence
from typing import NamedTuple

from backlog_memory.backlog.workflow import State
from backlog_memory.git.changes import Change
from backlog_memory.notes.anchors import endings
from backlog_memory.notes.masking import Masked


class BranchNote(NamedTuple):
    note: Masked
    paths: list[str]  # whole, or by an ending

    def is_about(self, path: str) -> bool:
        return any(ending in self.paths for ending in endings(path)) or path.startswith(self._folders)

    @property
    def _folders(self) -> tuple[str, ...]:
        return tuple(f"{cited}/" for cited in self.paths)


class UnmergedTask(NamedTuple):
    """Only what we lack: a file or a note leaves it once that has reached our side."""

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
        return [cited.note.ref for cited in self.notes if cited.note.source == "memory"]

    @property
    def is_unmerged(self) -> bool:
        return bool(self.files or self.entries or (self.records and not self.has_landed))

    def followed_by(self, later: "UnmergedTask") -> "UnmergedTask":
        """Committed work together with the edits on top of it."""
        files = {change.path: change for change in (*later.files, *self.files)}
        notes = {cited.note.ref: cited for cited in (*self.notes, *later.notes)}
        return later._replace(
            files=sorted(files.values()),
            notes=[cited for ref, cited in notes.items() if ref not in later.withdrawn],
            records=[*self.records, *later.records],
            has_landed=self.has_landed and not later.records,
        )


class BranchWork(NamedTuple):
    """The committed work at one tip, and what it takes to keep that true as our side moves."""

    works: list[UnmergedTask]  # the task that it worked on last comes last
    anchors: list[str]  # our commits that this rests on: if we lose one, the branch is read again
    roots: list[str]  # its first commits: if we gain one, likewise
    authored: Sequence[int] = ()  # when each of its commits was written, which a rebase keeps
    drafts: Sequence[str] = ()  # the blobs that its files had before they were as they are now
    is_partial: bool = False  # some of it could not be read


class BranchCache(NamedTuple):
    bases: list[str]  # the commits whose history counted as ours
    branches: dict[str, BranchWork]  # by `Side.key`

    def without_partial(self) -> "BranchCache":
        return self._replace(branches={key: branch for key, branch in self.branches.items() if not branch.is_partial})


class WorktreeEdits(NamedTuple):
    """What was uncommitted in a worktree."""

    seen_ns: int
    side: str  # its `Side.key` then
    paths: list[str]  # also those that belong to no task
    works: list[UnmergedTask]
