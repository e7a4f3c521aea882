"""The clone's branches and worktrees, and how much history it has."""

from collections.abc import Collection
from pathlib import Path

from backlog_memory.base import console
from backlog_memory.base.errors import explain
from backlog_memory.base.files import find_checkout, list_folder, read_text
from backlog_memory.git.repo import Repo

LOCAL, FETCHED = "refs/heads/", "refs/remotes/"

_USUAL_TRUNKS = ("main", "master", "trunk", "develop")
_TEAM_REMOTES = ("origin", "upstream")

_PAUSED_BRANCH = ("rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START")


def tips(repo: Repo, *patterns: str) -> dict[str, str]:
    """Return the commit of each branch that these patterns match, by its short name. A symbolic ref is no branch."""
    listed = repo.run("for-each-ref", "--format=%(symref) %(objectname) %(refname:lstrip=2)", *patterns)
    return {name: tip for target, tip, name in (row.split(" ") for row in listed.split("\n")[:-1]) if not target}


def trunks(repo: Repo, branches: Collection[str]) -> list[str]:
    """List the names of the branches that work is merged into.

    `origin/HEAD` comes second: in a clone of someone's work tree it is whatever they had checked out.
    """
    if usual := [name for name in _USUAL_TRUNKS if name in branches]:
        return usual
    named = (repo.ask("symbolic-ref", "-q", f"{FETCHED}origin/HEAD") or "").removeprefix(f"{FETCHED}origin/")
    return [named] if named else list(_USUAL_TRUNKS)


def trunk_tips(repo: Repo, names: Collection[str]) -> dict[str, str]:
    """Return the commit of each of these trunks that exists, and of the team's fetched copies, by short name."""
    fetched = [f"{remote}/{name}" for name in names for remote in _TEAM_REMOTES]
    found = tips(repo, *(LOCAL + name for name in names), *(FETCHED + name for name in fetched))
    return {name: found[name] for name in (*names, *fetched) if name in found}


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
