"""The other worktrees and branches, and the commits that count as ours. Listing them starts no process."""

from typing import NamedTuple

from backlog_memory.git import refs, worktrees
from backlog_memory.git.repo import Repo


class OtherBranch(NamedTuple):
    branch: str  # empty for a detached worktree
    tip: str
    worktree: Repo | None = None
    is_trunk: bool = False
    is_fetched: bool = False

    @property
    def key(self) -> str:
        """What its committed work depends on: the name may say which task that is."""
        return f"{self.tip} {self.branch}"

    @property
    def folder(self) -> str:
        return str(self.worktree.root) if self.worktree else ""


class RepoRefs(NamedTuple):
    sides: list[OtherBranch]  # worktrees first
    branch: str
    head: str
    trunks: list[str]  # the names
    trunk_tips: dict[str, str]  # local and fetched


def repo_refs(repo: Repo) -> RepoRefs:
    tips = refs.tips(repo, refs.LOCAL)
    trunks = refs.trunks(repo, tips)
    ours = worktrees.branch_of(repo)
    sides = []
    for worktree in worktrees.others(repo):
        branch = worktrees.branch_of(worktree)
        if branch in tips:
            sides.append(OtherBranch(branch, tips[branch], worktree, branch in trunks))
        elif detached := refs.tip_of(worktree, "HEAD"):
            sides.append(OtherBranch("", detached, worktree))
    taken = {ours, *(side.branch for side in sides)}
    sides += [
        OtherBranch(branch, tips[branch], None, branch in trunks) for branch in sorted(tips) if branch not in taken
    ]
    head = tips.get(ours) or refs.tip_of(repo, "HEAD") or ""
    trunk_tips = {name: tips[name] for name in trunks if name in tips}
    return RepoRefs(sides, ours, head, trunks, trunk_tips | _fetched_trunks(repo, trunks) if sides else trunk_tips)


def _fetched_trunks(repo: Repo, trunks: list[str]) -> dict[str, str]:
    names = (name for trunk in trunks for name in refs.fetched_names(trunk))
    return {name: tip for name in names if (tip := refs.tip_of(repo, refs.FETCHED + name))}


def fetched(repo: Repo, around: RepoRefs) -> RepoRefs:
    """The same, with the fetched branches in place of the local ones."""
    trunk_tips = around.trunk_tips | _fetched_trunks(repo, around.trunks)
    tips = sorted(refs.tips(repo, refs.FETCHED).items())
    sides = [OtherBranch(name, tip, None, name in trunk_tips, is_fetched=True) for name, tip in tips]
    return around._replace(sides=sides, trunk_tips=trunk_tips)
