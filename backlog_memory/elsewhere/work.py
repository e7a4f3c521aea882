"""What other branches have done for tasks, as far as we lack it. All of its text has passed our gate."""

from collections.abc import Collection
from typing import NamedTuple

from backlog_memory.backlog.workflow import State
from backlog_memory.elsewhere.branches import OtherBranch
from backlog_memory.git.changes import Change
from backlog_memory.notes import kinds
from backlog_memory.notes.anchors import Anchor, FileNames, endings
from backlog_memory.notes.sources import MEMORY
from backlog_memory.recall.shown import Shown


class BranchNote(NamedTuple):
    note: Shown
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

    @property
    def paths(self) -> list[str]:
        return [change.path for change in self.files]

    @property
    def entries(self) -> list[str]:
        """The refs of its memory's notes."""
        return [cited.note.ref for cited in self.notes if cited.note.source == MEMORY.name]

    def followed_by(self, later: "UnmergedTask") -> "UnmergedTask":
        """Join committed work with the edits on top of it."""
        files = {change.path: change for change in (*later.files, *self.files)}
        notes = {cited.note.ref: cited for cited in (*self.notes, *later.notes)}
        return later._replace(
            files=sorted(files.values()),
            notes=[cited for ref, cited in notes.items() if ref not in later.withdrawn],
            records=[*self.records, *later.records],
        )


class TaskElsewhere(NamedTuple):
    branch: OtherBranch
    work: UnmergedTask

    def notes_about(self, paths: Collection[str]) -> list[Shown]:
        """List the notes about some files, the most needed first, and of one kind the newest."""
        notes = [cited.note for cited in reversed(self.work.notes) if any(map(cited.is_about, paths))]
        return sorted(notes, key=lambda note: kinds.KINDS[note.kind].rank)


def without_copies(found: list[TaskElsewhere]) -> list[TaskElsewhere]:
    """Drop repeats. A branch has the work of one that it was made from, and a fetched one that of its local twin."""
    first: dict[tuple[object, ...], TaskElsewhere] = {}
    for one in found:
        first.setdefault((one.work.key, one.branch.folder, *one.work.files, *one.work.entries), one)
    in_worktrees = {(key, "", *rest) for key, folder, *rest in first if folder}
    return [one for content, one in first.items() if content not in in_worktrees]
