"""Which commits have been reverted. A revert that is itself reverted has undone nothing."""

from collections.abc import Mapping

from backlog_memory.history.commits import History, LandedCommit


class Reverts:
    def __init__(self, history: History) -> None:
        self._history, self._stored = history, history.stored
        self._reverted_by: dict[str, LandedCommit | None] = {}

    def reverted_by(self, commit: LandedCommit) -> LandedCommit | None:
        """Return the commit that has undone this one, or the merge that landed it."""
        if commit.id not in self._reverted_by:
            reverts = (revert for one in (commit, *self._history.merges_of(commit)) for revert in self._naming(one))
            self._reverted_by[commit.id] = next((one for one in reverts if not self.reverted_by(one)), None)
        return self._reverted_by[commit.id]

    def overruled_by(self, revert: LandedCommit) -> LandedCommit | None:
        """Return the commit that shows a revert to be no rejection.

        That is the revert which it undid, or a later commit that landed the same change again.
        """
        from backlog_memory.notes.message import revert_in

        said = revert_in(self._stored.message(revert.id))
        targets = [one for name in (said.commits if said else ()) for one in self._stored.starting_with(name)]
        if undone := next((one for one in targets if one.is_revert and not self._undoes_a_revert(one)), None):
            return undone
        subjects = {one.subject for one in targets} | {said.subject if said else ""}
        later = (one for own in self._stored.changes_in([revert])[:3] for one in self._stored.changes_to(own.path, 50))
        again = (one.commit for one in later if one.seq > revert.seq and one.commit.subject in subjects)
        return next((commit for commit in again if not self.reverted_by(commit)), None)

    def _undoes_a_revert(self, revert: LandedCommit) -> bool:
        overruling = self.overruled_by(revert)
        return bool(overruling and overruling.seq < revert.seq)

    def _naming(self, commit: LandedCommit) -> list[LandedCommit]:
        """List the later reverts that name a commit.

        A rebase or a hosting site leaves a revert with a hash that is gone, or with none. Then the subject decides.
        """
        later = [
            one for one in self._stored.with_facet("reverts", [commit.short, commit.subject]) if one.seq > commit.seq
        ]
        return [revert for revert in later if self._means(revert, commit)]

    def _means(self, revert: LandedCommit, commit: LandedCommit) -> bool:
        from backlog_memory.notes.message import revert_in

        said = revert_in(self._stored.message(revert.id))
        if named := [one for name in (said.commits if said else ()) for one in self._stored.starting_with(name)]:
            return commit in named
        undone = {change.path for change in self._stored.changes_in([revert])}
        earlier = (one.commit for path in sorted(undone)[:3] for one in self._stored.changes_to(path, 200))
        namesakes = [one for one in earlier if one.seq < revert.seq and one.subject == commit.subject]
        return max(namesakes, default=None) == commit


def without_reverted(messages: Mapping[str, str]) -> set[str]:
    """List those of a branch's commits that none of the others has undone. The index does not hold that branch."""
    from backlog_memory.notes.message import revert_in

    named = {commit: tuple(said.commits) for commit, text in messages.items() if (said := revert_in(text))}

    def stands(commit: str) -> bool:
        return not any(commit.startswith(targets) and stands(revert) for revert, targets in named.items())

    return set(filter(stands, messages))
