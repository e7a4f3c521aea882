"""The committed work of other sides. Each tip is read once, and from then on only our new commits are."""

from functools import partial
from itertools import dropwhile

from backlog_memory.backlog import ids
from backlog_memory.backlog.project import Project
from backlog_memory.base import console
from backlog_memory.elsewhere.landing import MergeDetector
from backlog_memory.elsewhere.reader import Changes, TaskReader
from backlog_memory.elsewhere.sides import OtherBranch
from backlog_memory.elsewhere.steps import Step, step_of
from backlog_memory.elsewhere.texts import text_at
from backlog_memory.elsewhere.work import BranchCache, BranchWork
from backlog_memory.git.branches import Fork, between, forks, net_changes
from backlog_memory.git.changes import Change
from backlog_memory.git.log import Commit
from backlog_memory.git.repo import require_repo
from backlog_memory.merging.squashes import was_merged_on_a_site

_HURRIED_COMMITS = 200
_TRUNK_COMMITS = 100  # work in progress is recent, and we may be years behind
_CLOCK_SKEW_SECONDS = 24 * 3600


class TooMuchHistoryError(Exception):
    """Catching up would keep a hurried caller waiting."""


class BranchScanner:
    def __init__(self, project: Project, *, hurried: bool) -> None:
        self._project = project
        self._repo = require_repo(project.repo)
        self._reader = TaskReader(project)
        self._hurried = hurried
        self._steps: dict[str, Step] = {}  # by commit, since stacked branches share theirs

    def up_to_date(self, ledger: BranchCache, sides: list[OtherBranch], bases: list[str]) -> BranchCache:
        branches = {side.key: ledger.branches[side.key] for side in sides if side.key in ledger.branches}
        if branches and ledger.bases != bases:
            branches = self._caught_up(branches, ledger.bases, bases)
        if unread := [side for side in sides if side.key not in branches]:
            branches |= self._read(unread, bases)
        return BranchCache(bases, branches)

    def _between(self, excluded: list[str], included: list[str], *options: str) -> list[Commit]:
        if not self._hurried:
            return between(self._repo, excluded, included, *options)
        commits = between(self._repo, excluded, included, f"--max-count={_HURRIED_COMMITS}", *options)
        if len(commits) == _HURRIED_COMMITS:
            raise TooMuchHistoryError
        return commits

    def _caught_up(self, branches: dict[str, BranchWork], old: list[str], new: list[str]) -> dict[str, BranchWork]:
        """Without those that must be read again."""
        arrived = self._between(old, new, "--ignore-missing")
        gained = {commit.id for commit in arrived}
        kept = {*new, *(parent for commit in arrived for parent in commit.parents)}
        lost: set[str] = set()
        if left := [base for base in old if base not in kept]:
            if not all(map(self._repo.commit_id, left)):  # git has pruned it since
                return {}
            lost = {commit.id for commit in self._between(new, left, "-s")}
        arrivals = MergeDetector(self._project, arrived)
        return {
            key: arrivals.remainder(branch)
            for key, branch in branches.items()
            if gained.isdisjoint(branch.roots) and lost.isdisjoint(branch.anchors)
        }

    def _read(self, sides: list[OtherBranch], bases: list[str]) -> dict[str, BranchWork]:
        forked = self._forks(sides, bases)
        bases_of = {side.tip: base for side in sides if (base := self._base_for_tasks(side, forked[side.tip]))}
        net = net_changes(self._repo, bases_of)
        branches = {side.key: self._branch(side, forked[side.tip], net.get(side.tip)) for side in sides}
        active = [side for side in sides if branches[side.key].works]
        if active:
            since = min(min(branches[side.key].authored) for side in active)
            arrivals = self._arrivals(since, {bases_of[side.tip] for side in active}, bases)
            branches |= {side.key: arrivals.remainder(branches[side.key], bases_of[side.tip]) for side in active}
        return branches

    def _forks(self, sides: list[OtherBranch], bases: list[str]) -> dict[str, Fork]:
        """A branch whose commit is missing must not hide the others."""
        found = {}
        if tips := [side.tip for side in sides if not side.is_trunk]:
            found = forks(tips, self._between(bases, tips, "--ignore-missing"))
        for tip in (side.tip for side in sides if side.is_trunk):
            recent = self._between(bases, [tip], "--first-parent", f"--max-count={_TRUNK_COMMITS}")
            found[tip] = Fork(next(iter(recent[0].parents), None) if recent else tip, recent)
        return found

    def _base_for_tasks(self, side: OtherBranch, fork: Fork) -> str | None:
        """None if there is nothing to compare, or no sign of a task."""
        has_task = self._named(side) or any(step.keys for step in self._steps_of(side, fork))
        return fork.base if fork.commits and has_task else None

    def _named(self, side: OtherBranch) -> list[str]:
        return ids.mentioned(side.branch, self._project.prefix)

    def _branch(self, side: OtherBranch, fork: Fork, net: list[Change] | None) -> BranchWork:
        own = {commit.id for commit in fork.commits}
        roots = [commit.id for commit in fork.commits if own.isdisjoint(commit.parents)]
        anchors = [fork.base] if fork.base else []
        if fork.base is None and (self._repo.common_dir / "shallow").exists():
            console.warn_once("skipped a branch that is older than this shallow clone. Run `git fetch --unshallow`.")
            return BranchWork([], anchors, roots, is_partial=True)
        if not net:
            return BranchWork([], anchors, roots)
        changes = Changes(self._steps_of(side, fork), net, partial(text_at, self._repo), self._named(side))
        works, is_partial = self._reader.works(changes)
        final = {change.path: change.new for work in works for change in work.files}
        versions = (change for commit in fork.commits for change in commit.changes if change.path in final)
        drafts = [change.new for change in versions if change.new and change.new != final[change.path]]
        return BranchWork(works, anchors, roots, [commit.authored for commit in fork.commits], drafts, is_partial)

    def _steps_of(self, side: OtherBranch, fork: Fork) -> list[Step]:
        for commit in fork.commits:
            if commit.id not in self._steps:
                self._steps[commit.id] = step_of(self._project, commit)
        steps = [self._steps[commit.id] for commit in fork.commits]
        return _made_on_trunk(steps) if side.is_trunk else steps

    def _arrivals(self, since: int, forked_at: set[str], bases: list[str]) -> MergeDetector:
        """Our commits that may have brought work which began then."""
        shared_base = list(forked_at) if len(forked_at) == 1 else []
        commits = self._between(shared_base, bases, f"--max-age={max(since - _CLOCK_SKEW_SECONDS, 0)}")
        return MergeDetector(self._project, commits)


def _made_on_trunk(steps: list[Step]) -> list[Step]:
    """What was merged into a trunk is no longer anyone's work in progress."""
    direct = (step for step in steps if len(step.commit.parents) == 1 and not was_merged_on_a_site(step.commit))
    return list(dropwhile(lambda step: not step.keys, direct))
