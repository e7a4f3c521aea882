"""All the work elsewhere, brought up to date with as little reading as it takes."""

from collections.abc import Collection
from functools import cached_property

from backlog_memory.backlog.project import Project
from backlog_memory.elsewhere.branches import OtherBranch, RepoRefs
from backlog_memory.elsewhere.snapshot import Snapshot, has_changed
from backlog_memory.elsewhere.work import BranchCache, Survey, TaskElsewhere, UnmergedTask, restored
from backlog_memory.git import status
from backlog_memory.git.branches import since_trunk
from backlog_memory.git.repo import Repo


def survey(snapshot: Snapshot, *, about: Collection[str] | None = None, wait: bool = True) -> list[TaskElsewhere]:
    """List the unmerged work. With `about`, a worktree is looked at again only if it may have changed those files."""
    project, refs, before = snapshot.project, snapshot.refs, restored(snapshot.load())
    if about is None:  # whoever asks for everything is told again what was skipped, or gets it now
        before = before._replace(branches=before.branches.without_partial(), trunks=before.trunks.without_partial())
    whole = _with_commits(project, refs, before, wait=wait)
    with_commits = whole or _with_commits(project, _most_urgent(refs, before), before, wait=wait)
    seen = _with_edits(project, refs.others, with_commits or before, about)
    if seen != before or not snapshot.is_current(wait=bool(whole)):
        seen_ns = {folder: edits.seen_ns for folder, edits in seen.worktrees.items()}
        snapshot.save(seen, seen_ns, is_complete=whole is not None)
    return seen.unmerged(refs.others)


def _with_commits(project: Project, refs: RepoRefs, seen: Survey, *, wait: bool) -> Survey | None:
    """Bring the committed work up to date, or return None if a hook would have to wait for that."""
    if not refs.head:
        return seen
    # A branch is merged once we or a trunk have its work. A trunk counts only where someone may be working on it.
    branches = [other for other in refs.others if not other.is_trunk], sorted({refs.head, *refs.trunk_tips.values()})
    trunks = [other for other in refs.others if other.is_trunk and (other.worktree or other.is_fetched)], [refs.head]
    if _covers(seen.branches, *branches) and _covers(seen.trunks, *trunks):
        return seen
    from backlog_memory.elsewhere.scanner import BranchScanner, TooMuchHistoryError  # the file hook seldom needs it

    scanner = BranchScanner(project, wait=wait)
    try:
        return seen._replace(
            branches=scanner.up_to_date(seen.branches, *branches), trunks=scanner.up_to_date(seen.trunks, *trunks)
        )
    except TooMuchHistoryError:
        return None


def _most_urgent(refs: RepoRefs, seen: Survey) -> RepoRefs:
    """Leave out the unread branches that nobody has checked out."""
    return refs._replace(
        others=[other for other in refs.others if other.worktree or other.key in seen.branches.branches]
    )


def _covers(cache: BranchCache, others: list[OtherBranch], bases: list[str]) -> bool:
    return cache.branches.keys() == {other.key for other in others} and (cache.bases == bases or not others)


def _with_edits(project: Project, others: list[OtherBranch], seen: Survey, about: Collection[str] | None) -> Survey:
    worktrees = [other for other in others if other.worktree]
    edits = {other.folder: seen.worktrees[other.folder] for other in worktrees if other.folder in seen.worktrees}
    if outdated := [other for other in worktrees if about is None or _may_be_outdated(project, other, seen, about)]:
        from backlog_memory.elsewhere.scanner import read_worktrees

        edits |= read_worktrees(project, outdated, seen)
    return seen._replace(worktrees=edits)


def _may_be_outdated(project: Project, other: OtherBranch, seen: Survey, paths: Collection[str]) -> bool:
    edits, committed = seen.worktrees.get(other.folder), seen.committed(other)
    if edits is None or edits.branch_key != other.key or has_changed(other.folder, paths, edits.seen_ns):
        return True
    if {*edits.paths, *(path for work in committed for path in work.paths)}.isdisjoint(paths):
        return False
    works = [*committed, *edits.works]
    if not works:  # it may have started a task since
        return True
    records = [record.path for work in works for record in work.records]
    memories = [project.display(f"memory/{work.task_id}.md") for work in works]
    return has_changed(other.folder, {project.display("memory"), *records, *memories}, edits.seen_ns)


class OurChanges:
    """Tells which of the other branches' files we have changed too."""

    def __init__(self, repo: Repo) -> None:
        self._repo = repo

    def shared_with(self, work: UnmergedTask) -> list[str]:
        """List the files that we are editing, or have committed in another version than they began from."""
        return [
            change.path
            for change in work.files
            if change.path in self._uncommitted
            or (self._is_our_doing(change.path) and self._blobs.get(change.path) != change.old)
        ]

    def _is_our_doing(self, path: str) -> bool:
        """Tell whether we changed a file ourselves.

        On a branch, a file can also differ because they began from a newer or an older trunk.
        """
        return self._changed_on_branch is None or path in self._changed_on_branch

    @cached_property
    def _uncommitted(self) -> set[str]:
        return {change.path for change in status.uncommitted(self._repo)}

    @cached_property
    def _blobs(self) -> dict[str, str]:
        return self._repo.files_at("HEAD")

    @cached_property
    def _changed_on_branch(self) -> set[str] | None:
        fork = since_trunk(self._repo)
        return {change.path for commit in fork.commits for change in commit.changes} if fork else None
