"""The repository's other worktrees. Looking at one takes no lock, runs none of its programs and changes nothing."""

from pathlib import Path

from backlog_memory.base import console
from backlog_memory.base.checkout import find_checkout
from backlog_memory.base.errors import explain
from backlog_memory.base.files import list_folder, read_text
from backlog_memory.git.repo import Repo

_PAUSED_BRANCH = ("rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START")


def others(repo: Repo) -> list[Repo]:
    """List the other worktrees whose folder is still there."""
    records = repo.common_dir / "worktrees"
    git_dirs = [repo.common_dir, *(records / name for name in sorted(list_folder(records)))]
    found = []
    for git_dir in git_dirs:
        try:
            if git_dir != repo.git_dir and (root := root_of(git_dir)):
                found.append(Repo(root, git_dir))
        except OSError as error:
            console.warn_once(f"skipped a worktree: {explain(error)}")
    return found


def root_of(git_dir: Path) -> Path | None:
    """Return a worktree's folder, or None if the folder is gone, or has become some other repository's."""
    marker = read_text(git_dir / "gitdir").strip()
    checkout = find_checkout((git_dir / marker).resolve().parent)
    return checkout.root if checkout and checkout.git_dir == git_dir else None


def branch_of(worktree: Repo) -> str:
    """Return a worktree's branch, also in a rebase or a bisection, which detach HEAD. Empty if it is on none."""
    if branch := worktree.branch():
        return branch
    paused = (read_text(worktree.git_dir / name).strip() for name in _PAUSED_BRANCH)
    return next(filter(None, paused), "").removeprefix("refs/heads/")
