"""Which of the other sides' files we have changed too."""

from functools import cached_property

from backlog_memory.elsewhere.sides import RepoRefs
from backlog_memory.elsewhere.work import UnmergedTask
from backlog_memory.git import branches, worktrees
from backlog_memory.git.repo import Repo


class OurChanges:
    def __init__(self, repo: Repo, around: RepoRefs) -> None:
        self._repo = repo
        self._around = around

    def shared_with(self, work: UnmergedTask) -> list[str]:
        """The files that we are editing, or have committed in another version than the one that they began from."""
        return [
            change.path
            for change in work.files
            if change.path in self._uncommitted
            or (self._is_our_doing(change.path) and self._blobs.get(change.path) != change.old)
        ]

    def _is_our_doing(self, path: str) -> bool:
        """On a branch, a file can also differ because they began from a newer or an older trunk."""
        around = self._around
        return around.branch in around.trunks or not around.trunk_tips or path in self._changed_on_branch

    @cached_property
    def _uncommitted(self) -> set[str]:
        return {change.path for change in worktrees.uncommitted(self._repo)}

    @cached_property
    def _blobs(self) -> dict[str, str]:
        return self._repo.files_at("HEAD")

    @cached_property
    def _changed_on_branch(self) -> set[str]:
        around = self._around
        commits = branches.between(self._repo, around.trunk_tips.values(), [around.head]) if around.head else []
        return {change.path for commit in commits for change in commit.changes}
