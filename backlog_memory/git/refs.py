"""The clone's branches and worktrees, and how much history it has."""

from pathlib import Path
from typing import NamedTuple

from backlog_memory.base import console
from backlog_memory.base.errors import explain
from backlog_memory.base.files import find_checkout, list_folder, read_text
from backlog_memory.git.repo import Repo

_LOCAL, _FETCHED = "refs/heads/", "refs/remotes/"

_USUAL_TRUNKS = ("main", "master", "trunk", "develop")
_TEAM_REMOTES = ("origin", "upstream")

_PAUSED_BRANCH = ("rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START")


class Branches(NamedTuple):
    """The commit of each branch, by its short name."""

    local: dict[str, str]
    fetched: dict[str, str]
    trunks: list[str]  # the names of those that work is merged into

    @property
    def trunk_tips(self) -> dict[str, str]:
        """Each trunk that exists, and the team's fetched copies of it."""
        copies = [f"{remote}/{name}" for name in self.trunks for remote in _TEAM_REMOTES]
        local = {name: self.local[name] for name in self.trunks if name in self.local}
        return local | {name: self.fetched[name] for name in copies if name in self.fetched}


def branches(repo: Repo) -> Branches:
    listed = repo.run("for-each-ref", "--format=%(refname) %(objectname) %(symref)", _LOCAL, _FETCHED)
    rows = [row.split(" ") for row in listed.split("\n")[:-1]]
    local, fetched = (
        {name.removeprefix(prefix): tip for name, tip, target in rows if name.startswith(prefix) and not target}
        for prefix in (_LOCAL, _FETCHED)
    )
    # `origin/HEAD` comes second: in a clone of someone's work tree it is whatever they had checked out.
    origin = f"{_FETCHED}origin/"
    named = [target.removeprefix(origin) for name, _, target in rows if target and name == f"{origin}HEAD"]
    return Branches(local, fetched, [name for name in _USUAL_TRUNKS if name in local] or named or list(_USUAL_TRUNKS))


def shallow_ends(repo: Repo) -> list[str]:
    """List the commits whose parents a shallow clone lacks."""
    return read_text(repo.common_dir / "shallow").split()


def is_partial(repo: Repo) -> bool:
    """Tell whether the clone was made with `--filter`, and so may lack old files and folders."""
    return any(name.endswith(".promisor") for name in list_folder(repo.common_dir / "objects/pack"))


def packs(repo: Repo) -> str:
    """Name the clone's packs. Whatever fills a partial clone adds one."""
    return " ".join(sorted(name for name in list_folder(repo.common_dir / "objects/pack") if name.endswith(".pack")))


def other_worktrees(repo: Repo) -> list[Repo]:
    """List the other worktrees whose folder is still there."""
    records = repo.common_dir / "worktrees"
    git_dirs = [repo.common_dir, *(records / name for name in sorted(list_folder(records)))]
    found = []
    for git_dir in git_dirs:
        try:
            if git_dir != repo.git_dir and (root := worktree_root(git_dir)):
                found.append(Repo(root, git_dir))
        except OSError as error:
            console.warn_once(f"skipped a worktree: {explain(error)}")
    return found


def worktree_root(git_dir: Path) -> Path | None:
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
