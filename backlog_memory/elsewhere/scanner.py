"""Scanning other branches and worktrees. Each tip is read once, and from then on only our new commits are."""

import time
from functools import partial
from itertools import dropwhile
from threading import Thread

from backlog_memory.backlog import ids
from backlog_memory.backlog.project import Project
from backlog_memory.backlog.workflow import CLOSED
from backlog_memory.base import console
from backlog_memory.base.errors import GitError, explain
from backlog_memory.elsewhere.branches import OtherBranch
from backlog_memory.elsewhere.merges import MergeDetector
from backlog_memory.elsewhere.reader import Changes, Step, TaskReader, step_of, text_at, text_in
from backlog_memory.elsewhere.work import BranchCache, BranchWork, Survey, UnmergedTask, WorktreeEdits
from backlog_memory.git import refs, status
from backlog_memory.git.branches import Fork, between, forks, net_changes
from backlog_memory.git.changes import Change
from backlog_memory.git.log import Commit
from backlog_memory.git.repo import Repo, require_repo
from backlog_memory.merging.squashes import was_merged_on_a_site

_MAX_READ_AT_ONCE = 200
_AT_ONCE = 8  # worktrees
_TRUNK_COMMITS = 100  # work in progress is recent, and we may be years behind
_CLOCK_SKEW_SECONDS = 24 * 3600


class TooMuchHistoryError(Exception):
    """Catching up would keep a hook waiting."""


class BranchScanner:
    def __init__(self, project: Project, *, wait: bool) -> None:
        self._project = project
        self._repo = require_repo(project.repo)
        self._reader = TaskReader(project)
        self._wait = wait
        self._steps: dict[str, Step] = {}  # by commit, since stacked branches share theirs

    def up_to_date(self, cache: BranchCache, others: list[OtherBranch], bases: list[str]) -> BranchCache:
        branches = {other.key: cache.branches[other.key] for other in others if other.key in cache.branches}
        if branches and cache.bases != bases:
            branches = self._caught_up(branches, cache.bases, bases)
        if unread := [other for other in others if other.key not in branches]:
            branches |= self._read(unread, bases)
        return BranchCache(bases, branches)

    def _between(self, excluded: list[str], included: list[str], *options: str) -> list[Commit]:
        if self._wait:
            return between(self._repo, excluded, included, *options)
        commits = between(self._repo, excluded, included, f"--max-count={_MAX_READ_AT_ONCE}", *options)
        if len(commits) == _MAX_READ_AT_ONCE:
            raise TooMuchHistoryError
        return commits

    def _caught_up(self, branches: dict[str, BranchWork], old: list[str], new: list[str]) -> dict[str, BranchWork]:
        """Take out of each branch what we have since merged, and drop those that must be read again."""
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

    def _read(self, others: list[OtherBranch], bases: list[str]) -> dict[str, BranchWork]:
        forked = self._forks(others, bases)
        bases_of = {other.tip: base for other in others if (base := self._base_for_tasks(other, forked[other.tip]))}
        net = net_changes(self._repo, bases_of)
        branches = {other.key: self._branch(other, forked[other.tip], net.get(other.tip)) for other in others}
        active = [other for other in others if branches[other.key].works]
        if active:
            since = min(min(branches[other.key].authored) for other in active)
            arrivals = self._arrivals(since, {bases_of[other.tip] for other in active}, bases)
            branches |= {other.key: arrivals.remainder(branches[other.key], bases_of[other.tip]) for other in active}
        return branches

    def _forks(self, others: list[OtherBranch], bases: list[str]) -> dict[str, Fork]:
        """Find where each branch parted from ours. One whose commit is missing must not hide the others."""
        found = {}
        if tips := [other.tip for other in others if not other.is_trunk]:
            found = forks(tips, self._between(bases, tips, "--ignore-missing"))
        for tip in (other.tip for other in others if other.is_trunk):
            recent = self._between(bases, [tip], "--first-parent", f"--max-count={_TRUNK_COMMITS}")
            found[tip] = Fork(next(iter(recent[0].parents), None) if recent else tip, recent)
        return found

    def _base_for_tasks(self, other: OtherBranch, fork: Fork) -> str | None:
        """Return the commit to compare a branch with, or None if there is none, or no sign of a task."""
        has_task = self._named(other) or any(step.keys for step in self._steps_of(other, fork))
        return fork.base if fork.commits and has_task else None

    def _named(self, other: OtherBranch) -> list[str]:
        return ids.mentioned(other.name, self._project.prefix)

    def _branch(self, other: OtherBranch, fork: Fork, net: list[Change] | None) -> BranchWork:
        own = {commit.id for commit in fork.commits}
        roots = [commit.id for commit in fork.commits if own.isdisjoint(commit.parents)]
        anchors = [fork.base] if fork.base else []
        if fork.base is None and refs.shallow_ends(self._repo):
            console.warn_once("skipped a branch that is older than this shallow clone. Run `git fetch --unshallow`.")
            return BranchWork([], anchors, roots, is_partial=True)
        if not net:
            return BranchWork([], anchors, roots)
        changes = Changes(self._steps_of(other, fork), net, partial(text_at, self._repo), self._named(other))
        works, is_partial = self._reader.works(changes)
        final = {change.path: change.new for work in works for change in work.files}
        versions = (change for commit in fork.commits for change in commit.changes if change.path in final)
        drafts = [change.new for change in versions if change.new and change.new != final[change.path]]
        return BranchWork(works, anchors, roots, [commit.authored for commit in fork.commits], drafts, is_partial)

    def _steps_of(self, other: OtherBranch, fork: Fork) -> list[Step]:
        for commit in fork.commits:
            if commit.id not in self._steps:
                self._steps[commit.id] = step_of(self._project, commit)
        steps = [self._steps[commit.id] for commit in fork.commits]
        return _made_on_trunk(steps) if other.is_trunk else steps

    def _arrivals(self, since: int, forked_at: set[str], bases: list[str]) -> MergeDetector:
        """Read those of our commits that may have brought work which began then."""
        shared_base = list(forked_at) if len(forked_at) == 1 else []
        commits = self._between(shared_base, bases, f"--max-age={max(since - _CLOCK_SKEW_SECONDS, 0)}")
        return MergeDetector(self._project, commits)


def _made_on_trunk(steps: list[Step]) -> list[Step]:
    """Keep what was committed to a trunk directly. What was merged into it is no longer work in progress."""
    direct = (step for step in steps if len(step.commit.parents) == 1 and not was_merged_on_a_site(step.commit))
    return list(dropwhile(lambda step: not step.keys, direct))


def read_worktrees(project: Project, others: list[OtherBranch], seen: Survey) -> dict[str, WorktreeEdits]:
    """Read what is not committed in each of these worktrees, by its folder."""
    seen_ns, reader = time.time_ns(), TaskReader(project)
    changed = _changes_in([other.worktree for other in others if other.worktree])
    found = {}
    for other in others:
        if other.worktree:
            changes = changed[other.worktree]
            named = ids.mentioned(other.name, project.prefix)
            step = step_of(project, Commit("", [], 0, 0, "", changes))
            works = _works(reader, other.worktree, step, named, seen.committed(other)) if changes else []
            found[other.folder] = WorktreeEdits(seen_ns, other.key, [change.path for change in changes], works)
    return found


def _changes_in(others: list[Repo]) -> dict[Repo, list[Change]]:
    """Ask git about several worktrees at once, in plain threads: importing a pool would cost what it saves."""
    found: dict[Repo, list[Change]] = {}

    def look_at(share: list[Repo]) -> None:
        found.update({worktree: _changes_or_warning(worktree) for worktree in share})

    threads = [Thread(target=look_at, args=[others[at::_AT_ONCE]]) for at in range(min(len(others), _AT_ONCE))]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    return found


def _changes_or_warning(worktree: Repo) -> list[Change]:
    try:
        return status.uncommitted(worktree, run_filters=False)
    except (OSError, GitError) as error:
        console.warn_once(f"only the commits of the worktree {worktree.root} were read: {explain(error)}")
        return []


def _works(
    reader: TaskReader, worktree: Repo, step: Step, named: list[str], committed: list[UnmergedTask]
) -> list[UnmergedTask]:
    """Read a worktree's edits. Unless its branch names a task, they go on with the one that it worked on last."""
    edits = Changes(
        [step], step.commit.changes, partial(text_in, worktree), named or [work.key for work in committed[-1:]]
    )
    unmerged = {work.key for work in committed if work.is_unmerged}
    works, _ = reader.works(edits, committed)
    # What lies about in the worktree of a task that is finished and merged is not work on it.
    return [work for work in works if work.records or work.key in unmerged or work.state not in CLOSED]
