"""What many branches have done since each parted from ours, in two processes however many they are."""

from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from backlog_memory.git import log, refs
from backlog_memory.git.changes import RAW_DIFF, Change, read_change
from backlog_memory.git.log import Commit
from backlog_memory.git.repo import Repo

_LONGEST_BRANCH = 500


class Fork(NamedTuple):
    base: str | None  # the last commit that it has in common with us, if it has any
    commits: list[Commit]  # its own, oldest first


def since_trunk(repo: Repo, *options: str) -> Fork | None:
    """Return what HEAD has beyond the trunk. None on the trunk itself, or where no trunk can be told.

    The option `-s` spares reading the commits' changes.
    """
    trunks, head = refs.trunks(repo, refs.tips(repo, refs.LOCAL)), repo.head()
    tips = [] if repo.branch() in trunks else list(refs.trunk_tips(repo, trunks).values())
    if not head or not tips:
        return None
    own = between(repo, tips, [head], f"--max-count={_LONGEST_BRANCH}", *options)
    fork = forks([head], own)[head]
    return fork if fork.base and len(own) < _LONGEST_BRANCH else None


def between(repo: Repo, excluded: Iterable[str], included: Iterable[str], *options: str) -> list[Commit]:
    """List the commits between two sets of tips, oldest first.

    The ids go through stdin, since a command line on Windows holds only 800.
    """
    revisions = "".join([*(f"{commit}\n" for commit in included), *(f"^{commit}\n" for commit in excluded)])
    return log.read(repo, "--date-order", "--reverse", *options, "--stdin", stdin=revisions.encode())


def forks(tips: Iterable[str], unmerged: list[Commit]) -> dict[str, Fork]:
    """Deal out the commits that `between` gave for all these tips together."""
    by_id = {commit.id: commit for commit in unmerged}
    position = {commit.id: at for at, commit in enumerate(unmerged)}
    found = {}
    for tip in tips:
        own = [by_id[commit_id] for commit_id in sorted(_reachable(tip, by_id), key=position.__getitem__)]
        found[tip] = Fork(_base(own, by_id) if own else tip, own)
    return found


def _reachable(tip: str, commits: Mapping[str, Commit]) -> set[str]:
    reached, waiting = set(), [tip]
    while waiting:
        commit_id = waiting.pop()
        if commit_id in commits and commit_id not in reached:
            reached.add(commit_id)
            waiting += commits[commit_id].parents
    return reached


def _base(own: list[Commit], unmerged: Collection[str]) -> str | None:
    """Find where it branched off, or what it last merged of ours."""
    return next((parent for commit in reversed(own) for parent in commit.parents if parent not in unmerged), None)


def net_changes(repo: Repo, bases: Mapping[str, str]) -> dict[str, list[Change]]:
    """Return, for each tip, how it differs from its base."""
    found: dict[str, list[Change]] = {tip: [] for tip in bases}
    if not bases:
        return found
    pairs = "".join(f"{tip} {base}\n" for tip, base in bases.items())
    fields = iter(repo.fields("diff-tree", "-r", *RAW_DIFF, "--stdin", stdin=pairs.encode()))
    tip = ""
    for field in fields:
        if field.startswith(":"):
            found[tip].append(read_change(field, fields))
        else:
            tip = field
    return found
