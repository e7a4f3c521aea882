"""All that we have read of the other sides, and the unmerged work that it comes to."""

from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from backlog_memory.elsewhere.sides import OtherBranch
from backlog_memory.elsewhere.work import BranchCache, BranchNote, BranchWork, UnmergedTask, WorktreeEdits
from backlog_memory.git.changes import Change
from backlog_memory.notes.masking import Masked
from backlog_memory.notes.note import KINDS


class TaskElsewhere(NamedTuple):
    side: OtherBranch
    work: UnmergedTask

    def notes_about(self, paths: Collection[str]) -> list[Masked]:
        """Those that someone who changes these files needs most come first, and of one kind the newest."""
        notes = [cited.note for cited in reversed(self.work.notes) if any(map(cited.is_about, paths))]
        return sorted(notes, key=lambda note: KINDS.index(note.kind))


class Survey(NamedTuple):
    branches: BranchCache
    trunks: BranchCache
    worktrees: dict[str, WorktreeEdits]  # by folder

    def committed(self, side: OtherBranch) -> list[UnmergedTask]:
        ledger = self.trunks if side.is_trunk else self.branches
        return ledger.branches[side.key].works if side.key in ledger.branches else []

    def unmerged(self, sides: list[OtherBranch]) -> list[TaskElsewhere]:
        return [TaskElsewhere(side, work) for side in sides for work in self._works(side) if work.is_unmerged]

    def _works(self, side: OtherBranch) -> Iterator[UnmergedTask]:
        committed = {work.key: work for work in self.committed(side)}
        if side.is_trunk:
            committed = {key: work for key, work in committed.items() if self._is_in_progress_on_trunk(work)}
        for work in self.worktrees[side.folder].works if side.worktree else ():
            yield committed.pop(work.key).followed_by(work) if work.key in committed else work
        yield from reversed(committed.values())

    def _is_in_progress_on_trunk(self, work: UnmergedTask) -> bool:
        """Not if it is finished, or came there from a branch."""
        if work.state != "started":
            return False
        others = (other for branch in self.branches.branches.values() for other in branch.works)
        return not any(other.key == work.key and other.has_landed for other in others)


def without_copies(found: list[TaskElsewhere]) -> list[TaskElsewhere]:
    """A branch repeats the work of one that it was made from, and a fetched branch that of its local twin."""
    first: dict[tuple[object, ...], TaskElsewhere] = {}
    for one in found:
        first.setdefault((one.work.key, one.side.folder, *one.work.files, *one.work.entries), one)
    in_worktrees = {(key, "", *rest) for key, folder, *rest in first if folder}
    return [one for content, one in first.items() if content not in in_worktrees]


def restored(stored: Any) -> Survey:
    """From JSON, which gives each tuple back as a list. Anything else is as good as nothing."""
    try:
        branches, trunks, worktrees = stored
        return Survey(_ledger(*branches), _ledger(*trunks), {folder: _edits(row) for folder, row in worktrees.items()})
    except (TypeError, ValueError, AttributeError):
        return Survey(BranchCache([], {}), BranchCache([], {}), {})


def _ledger(bases: list[str], branches: dict[str, Any]) -> BranchCache:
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
