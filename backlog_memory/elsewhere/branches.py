"""The other worktrees and branches, and the commits that count as ours."""

from typing import NamedTuple

from backlog_memory.git import refs, worktrees
from backlog_memory.git.repo import Repo


class OtherBranch(NamedTuple):
    name: str  # empty for a detached worktree
    tip: str
    worktree: Repo | None = None
    is_trunk: bool = False
    is_fetched: bool = False

    @property
    def folder(self) -> str:
        return str(self.worktree.root) if self.worktree else ""


class RepoRefs(NamedTuple):
    others: list[OtherBranch]  # worktrees first
    branch: str
    head: str
    trunks: list[str]  # the names
    trunk_tips: dict[str, str]  # local and fetched


def repo_refs(repo: Repo) -> RepoRefs:
    tips = refs.tips(repo, refs.LOCAL)
    trunks = refs.trunks(repo, tips)
    ours = worktrees.branch_of(repo)
    others = []
    for worktree in worktrees.others(repo):
        branch = worktrees.branch_of(worktree)
        if branch in tips:
            others.append(OtherBranch(branch, tips[branch], worktree, branch in trunks))
        elif detached := worktree.head():
            others.append(OtherBranch("", detached, worktree))
    taken = {ours, *(other.name for other in others)}
    others += [
        OtherBranch(branch, tips[branch], None, branch in trunks) for branch in sorted(tips) if branch not in taken
    ]
    head = tips.get(ours) or repo.head() or ""
    return RepoRefs(others, ours, head, trunks, refs.trunk_tips(repo, trunks) if others else {})


def fetched(repo: Repo, local: RepoRefs) -> RepoRefs:
    """Put the fetched branches in place of the local ones."""
    trunk_tips = refs.trunk_tips(repo, local.trunks)
    tips = sorted(refs.tips(repo, refs.FETCHED).items())
    others = [OtherBranch(name, tip, None, name in trunk_tips, is_fetched=True) for name, tip in tips]
    return local._replace(others=others, trunk_tips=trunk_tips)
