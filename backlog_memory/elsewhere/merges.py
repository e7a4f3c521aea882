"""Which of a branch's work has reached ours in other commits, as after a squash or a rebase."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from backlog_memory.backlog.project import Project
from backlog_memory.backlog.workflow import CLOSED
from backlog_memory.base.errors import MissingObjectError
from backlog_memory.elsewhere.reader import entries_in, is_memory, task_key
from backlog_memory.elsewhere.work import BranchWork, UnmergedTask
from backlog_memory.git.changes import Change
from backlog_memory.git.log import Commit
from backlog_memory.git.repo import require_repo


class _Arrival(NamedTuple):
    position: int
    commit: Commit
    change: Change


class MergeDetector:
    """Finds a branch's work in our own commits, which are given oldest first."""

    def __init__(self, project: Project, commits: list[Commit]) -> None:
        self._project = project
        self._repo = require_repo(project.repo)
        self._positions = {commit.id: at for at, commit in enumerate(commits)}
        self._by_path: dict[str, list[_Arrival]] = {}
        self._by_task: dict[str, list[_Arrival]] = {}
        for at, commit in enumerate(commits):
            for change in commit.changes:
                key = task_key(project, change.path)
                listed = self._by_task.setdefault(key, []) if key else self._by_path.setdefault(change.path, [])
                listed.append(_Arrival(at, commit, change))

    def remainder(self, branch: BranchWork, base: str = "") -> BranchWork:
        """Return the branch without what has arrived. Only commits after its base can have brought any of it."""
        if not any(map(self._concern, branch.works)):  # as with nearly every branch, after one commit of ours
            return branch
        start = self._positions.get(base, -1) + 1
        works, anchors = [], list(branch.anchors)
        for work in branch.works:
            landed = self._landed(branch, work, start) if work.is_unmerged else {}
            anchors += landed.values()
            works.append(_without(work, landed) if landed else work)
        rest = branch._replace(works=works, anchors=list(dict.fromkeys(anchors)))
        return rest if any(work.is_unmerged for work in works) else rest._replace(authored=[], drafts=[])

    def _concern(self, work: UnmergedTask) -> bool:
        return work.key in self._by_task or any(change.path in self._by_path for change in work.files)

    def _landed(self, branch: BranchWork, work: UnmergedTask, start: int) -> dict[str, str]:
        """Return the paths and the refs that have arrived, each with the commit that brought it."""
        for_task = [arrival for arrival in self._by_task.get(work.key, ()) if arrival.position >= start]
        for_files = {
            change: [arrival for arrival in self._by_path.get(change.path, ()) if arrival.position >= start]
            for change in work.files
        }
        landed = dict(self._entries(work, for_task))
        landed |= dict(_identical({record: for_task for record in work.records if record.new}))
        landed |= dict(_identical(for_files))
        open_files = {change: arrivals for change, arrivals in for_files.items() if change.path not in landed}
        if open_files:
            covering = set.intersection(*(_commits(arrivals) for arrivals in open_files.values()))
            landed |= dict(self._blended(open_files, covering | _commits(for_task), branch.authored))
            if squash := _settled_squash(branch, work, open_files, covering & _commits(for_task), landed):
                landed |= dict.fromkeys(work.paths, squash)
        return landed

    def _entries(self, work: UnmergedTask, arrivals: list[_Arrival]) -> Iterator[tuple[str, str]]:
        waiting = set(work.entries)
        for _, commit, change in arrivals:
            if waiting and is_memory(self._project, change.path):
                arrived = waiting & {note.ref for note in entries_in(work.task_id, self._text(change.new) or "")}
                waiting -= arrived
                yield from ((ref, commit.id) for ref in arrived)

    def _blended(
        self, files: dict[Change, list[_Arrival]], likely: set[str], authored: Sequence[int]
    ) -> Iterator[tuple[str, str]]:
        """Yield the files that both sides changed, so that the merge made a third version.

        Reading every version would be slow, so only a commit that could be the squash, or a rebased one, is read.
        """
        for change, arrivals in files.items():
            for _, commit, ours in arrivals:
                if (commit.id in likely or commit.authored in authored) and self._holds(ours, change):
                    yield change.path, commit.id
                    break

    def _holds(self, ours: Change, theirs: Change) -> bool:
        """Tell whether our version has gained and lost each line that theirs has."""
        texts = [self._text(blob) for blob in (theirs.old, theirs.new, ours.old, ours.new)]
        if None in texts or not (ours.new and theirs.new):
            return False
        base, wanted, before, after = (Counter((text or "").splitlines()) for text in texts)
        added, removed = wanted - base, base - wanted
        if not added and not removed:  # only the order changed, which lines cannot show
            return False
        return any(added <= after - start and removed <= start - after for start in (before, base))

    def _text(self, blob: str | None) -> str | None:
        """Read a blob, or None where a partial clone lacks it.

        The work then stays listed, which is the harmless mistake.
        """
        try:
            return self._repo.text(blob)
        except MissingObjectError:
            return None


def _commits(arrivals: list[_Arrival]) -> set[str]:
    return {arrival.commit.id for arrival in arrivals}


def _identical(files: dict[Change, list[_Arrival]]) -> Iterator[tuple[str, str]]:
    for change, arrivals in files.items():
        if same := next((arrival for arrival in arrivals if arrival.change.new == change.new), None):
            yield change.path, same.commit.id


def _settled_squash(
    branch: BranchWork,
    work: UnmergedTask,
    files: dict[Change, list[_Arrival]],
    candidates: set[str],
    landed: dict[str, str],
) -> str | None:
    """Find a squash whose conflicts someone settled by hand, and which so has lines of its own.

    It brings the task's notes or its end and changes all of its files, and the branch has not gone on since.
    """
    has_proof = all(ref in landed for ref in work.entries) if work.entries else work.state in CLOSED
    if not has_proof:
        return None
    arrivals = [arrival for listed in files.values() for arrival in listed]
    too_early = {
        commit.id for _, commit, change in arrivals if change.new in branch.drafts or commit.time < max(branch.authored)
    }
    return min((candidates & set(landed.values())) - too_early, default=None)


def _without(work: UnmergedTask, landed: dict[str, str]) -> UnmergedTask:
    rest = work._replace(
        files=[change for change in work.files if change.path not in landed],
        notes=[cited for cited in work.notes if cited.note.ref not in landed],
        has_landed=True,
    )
    return rest if rest.is_unmerged else rest._replace(notes=[], records=[], withdrawn=[])
