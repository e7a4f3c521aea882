"""All the work elsewhere, brought up to date with as little reading as it takes.

The readers are imported when they are needed: an agent's file hook is mostly answered from the snapshot alone.
"""

from collections.abc import Collection

from backlog_memory.backlog.project import Project
from backlog_memory.elsewhere.seen import Survey, TaskElsewhere, restored
from backlog_memory.elsewhere.sides import OtherBranch, RepoRefs
from backlog_memory.elsewhere.snapshot import Snapshot, has_changed
from backlog_memory.elsewhere.work import BranchCache


def survey(snapshot: Snapshot, *, about: Collection[str] | None = None, hurried: bool = False) -> list[TaskElsewhere]:
    """With `about`, a worktree is looked at again only if what we saw of those files may no longer hold."""
    project, around, before = snapshot.project, snapshot.around, restored(snapshot.load())
    if about is None:  # whoever asks for everything is told again what was skipped, or gets it now
        before = before._replace(branches=before.branches.without_partial(), trunks=before.trunks.without_partial())
    whole = _with_commits(project, around, before, hurried=hurried)
    with_commits = whole or _with_commits(project, _most_urgent(around, before), before, hurried=hurried)
    seen = _with_edits(project, around.sides, with_commits or before, about)
    if seen != before or not snapshot.is_current(hurried=hurried):
        seen_ns = {folder: edits.seen_ns for folder, edits in seen.worktrees.items()}
        snapshot.save(seen, seen_ns, is_whole=whole is not None)
    return seen.unmerged(around.sides)


def _with_commits(project: Project, around: RepoRefs, seen: Survey, *, hurried: bool) -> Survey | None:
    """None if it would take too long for a hurried caller."""
    if not around.head:
        return seen
    # A branch is merged once we or a trunk have its work. A trunk is a side only where someone may be working on it.
    branches = [side for side in around.sides if not side.is_trunk], sorted({around.head, *around.trunk_tips.values()})
    trunks = [side for side in around.sides if side.is_trunk and (side.worktree or side.is_fetched)], [around.head]
    if _covers(seen.branches, *branches) and _covers(seen.trunks, *trunks):
        return seen
    from backlog_memory.elsewhere.committed import BranchScanner, TooMuchHistoryError

    scanner = BranchScanner(project, hurried=hurried)
    try:
        return seen._replace(
            branches=scanner.up_to_date(seen.branches, *branches), trunks=scanner.up_to_date(seen.trunks, *trunks)
        )
    except TooMuchHistoryError:
        return None


def _most_urgent(around: RepoRefs, seen: Survey) -> RepoRefs:
    """Without the unread branches that nobody has checked out."""
    return around._replace(sides=[side for side in around.sides if side.worktree or side.key in seen.branches.branches])


def _covers(ledger: BranchCache, sides: list[OtherBranch], bases: list[str]) -> bool:
    return ledger.branches.keys() == {side.key for side in sides} and (ledger.bases == bases or not sides)


def _with_edits(project: Project, sides: list[OtherBranch], seen: Survey, about: Collection[str] | None) -> Survey:
    worktrees = [side for side in sides if side.worktree]
    edits = {side.folder: seen.worktrees[side.folder] for side in worktrees if side.folder in seen.worktrees}
    if outdated := [side for side in worktrees if about is None or _may_be_outdated(project, side, seen, about)]:
        from backlog_memory.elsewhere import uncommitted

        edits |= uncommitted.read(project, outdated, seen)
    return seen._replace(worktrees=edits)


def _may_be_outdated(project: Project, side: OtherBranch, seen: Survey, paths: Collection[str]) -> bool:
    edits, committed = seen.worktrees.get(side.folder), seen.committed(side)
    if edits is None or edits.side != side.key or has_changed(side.folder, paths, edits.seen_ns):
        return True
    if {*edits.paths, *(path for work in committed for path in work.paths)}.isdisjoint(paths):
        return False
    works = [*committed, *edits.works]
    if not works:  # it may have started a task since
        return True
    records = [record.path for work in works for record in work.records]
    memories = [project.display(f"memory/{work.task_id}.md") for work in works]
    return has_changed(side.folder, {project.display("memory"), *records, *memories}, edits.seen_ns)
