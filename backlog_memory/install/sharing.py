"""A hooks folder that several repositories use. Our blocks stay in it until the last of them has left."""

from pathlib import Path

from backlog_memory.base import console
from backlog_memory.git.repo import Repo
from backlog_memory.install import route
from backlog_memory.install.edits import Edits

_USERS = "backlog-memory-users"
_HEADING = "# The clones that backlog-memory's blocks in this folder serve. Version 1."
_UNRECORDED = "(clones that an earlier release wired)"


def is_shared(repo: Repo, folder: Path) -> bool:
    return not any(folder.resolve().is_relative_to(own) for own in (repo.common_dir, repo.root))


def join(repo: Repo, folder: Path, edits: Edits, *, has_blocks: bool) -> None:
    if is_shared(repo, folder):
        users = _users(folder, edits)
        if has_blocks and not users:
            users.add(_UNRECORDED)
        _save(folder, edits, users | {repo.common_dir.as_posix()})


def leave(repo: Repo, folder: Path, edits: Edits) -> bool:
    """Take this repository off the shared folder's list, and tell whether the blocks may go."""
    users = _users(folder, edits)
    others = users - {repo.common_dir.as_posix()}
    _save(folder, edits, others)
    is_last = not others and (bool(users) or not is_shared(repo, folder))
    if not is_last and not edits.dry_run and route.calls_us(route.own_script(folder, "pre-commit")):
        console.remark(f"Its blocks stay in {folder}, for the other repositories that use it. They do nothing here.")
    return is_last


def _users(folder: Path, edits: Edits) -> set[str]:
    return set((edits.read(folder / _USERS) or "").splitlines()) - {_HEADING}


def _save(folder: Path, edits: Edits, users: set[str]) -> None:
    edits.write(folder / _USERS, "\n".join([_HEADING, *sorted(users), ""]) if users else None)
