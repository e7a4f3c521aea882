"""Where the branches are, which of them work is merged into, and how much history the clone has."""

from collections.abc import Collection

from backlog_memory.base.files import list_folder, read_text
from backlog_memory.git.repo import Repo

LOCAL, FETCHED = "refs/heads/", "refs/remotes/"

_USUAL_TRUNKS = ("main", "master", "trunk", "develop")
_TEAM_REMOTES = ("origin", "upstream")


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
