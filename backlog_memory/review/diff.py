"""A change to review: what it does to each file, what its commits say, and the commit that it starts from."""

from collections.abc import Sequence
from typing import NamedTuple

from backlog_memory.base.errors import UsageError
from backlog_memory.git import log
from backlog_memory.git.added import comparisons_for
from backlog_memory.git.changes import Change
from backlog_memory.git.log import Commit
from backlog_memory.git.repo import Repo
from backlog_memory.history.diffs import changed_files


class Diff(NamedTuple):
    base: str | None  # None if nothing came before it
    changes: Sequence[Change] = ()
    commits: Sequence[Commit] = ()


def uncommitted(repo: Repo, base: str | None = None) -> Diff:
    """Compare the work tree, with its untracked files, against HEAD or an earlier commit."""
    if not (head := repo.head()):
        return Diff(None)
    return Diff(base or head, changed_files(repo, base or head), log.read(repo, "-s", head, f"^{base}") if base else ())


def staged(repo: Repo) -> Diff:
    """Compare the index against HEAD. Of a merge, only the files that differ from every parent count."""
    if not (head := repo.head()):
        return Diff(None)
    changes, *others = (changed_files(repo, *comparison) for comparison in comparisons_for(repo, None))
    for changed in ({change.path for change in other} for other in others):
        changes = [change for change in changes if change.path in changed]
    return Diff(head, changes)


def of_range(repo: Repo, revision_range: str) -> Diff:
    """Compare the end of `A..B` against where the two parted."""
    ((base, end),) = comparisons_for(repo, revision_range)
    if not repo.commit_id(base):
        return Diff(None)
    return Diff(base, changed_files(repo, base, end), log.read(repo, "-s", end, f"^{base}"))


def chosen(repo: Repo, revision_range: str | None, *, is_staged: bool = False) -> Diff:
    """Return a range, what is staged, or else all that is uncommitted."""
    if is_staged and revision_range:
        raise UsageError("--staged and --range are two different changes. Ask for one or the other.")
    return of_range(repo, revision_range) if revision_range else staged(repo) if is_staged else uncommitted(repo)
