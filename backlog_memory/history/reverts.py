"""Which commits have been reverted. A revert that is itself reverted has undone nothing."""

from collections.abc import Mapping
from itertools import filterfalse

from backlog_memory.history.commits import History, LandedCommit


class Reverts:
    def __init__(self, history: History) -> None:
        self._history, self._stored = history, history.stored
        self._reverted_by: dict[str, LandedCommit | None] = {}
        self._overruled_by: dict[str, LandedCommit | None] = {}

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
        if revert.id not in self._overruled_by:
            targets = self._targets(revert)
            undone = (one for one in targets if one.is_revert and not self._undoes_a_revert(one))
            again = (
                one for target in targets[:1] for one in self._titled(target.subject, revert) if one.seq > revert.seq
            )
            self._overruled_by[revert.id] = next(undone, None) or next(filterfalse(self.reverted_by, again), None)
        return self._overruled_by[revert.id]

    def _undoes_a_revert(self, revert: LandedCommit) -> bool:
        return any(one.is_revert and not self._undoes_a_revert(one) for one in self._targets(revert))

    def _naming(self, commit: LandedCommit) -> list[LandedCommit]:
        later = (
            one for one in self._stored.with_facet("reverts", [commit.short, commit.subject]) if one.seq > commit.seq
        )
        return [revert for revert in later if commit in self._targets(revert)]

    def _targets(self, revert: LandedCommit) -> list[LandedCommit]:
        """List what a revert undid.

        A rebase or a hosting site leaves it with a hash that is gone, or with none. Then the subject decides.
        """
        from backlog_memory.notes.message import revert_in  # most files have no revert

        if not (said := revert_in(self._stored.message(revert.id))):
            return []
        named = [one for name in said.commits for one in self._stored.starting_with(name) if one.seq < revert.seq]
        return named or [one for one in self._titled(said.subject, revert) if one.seq < revert.seq][:1]

    def _titled(self, subject: str, revert: LandedCommit) -> list[LandedCommit]:
        """List the commits with a subject that changed a file which a revert did."""
        paths = [change.path for change in self._stored.changes_in([revert])[:1]] if subject else []
        return [commit for path in paths for commit in self._stored.titled(subject, path)]


def without_reverted(messages: Mapping[str, str]) -> set[str]:
    """List those of a branch's commits that none of the others has undone. The index does not hold that branch."""
    from backlog_memory.notes.message import revert_in

    named = {commit: tuple(said.commits) for commit, text in messages.items() if (said := revert_in(text))}

    def stands(commit: str) -> bool:
        return not any(commit.startswith(targets) and stands(revert) for revert, targets in named.items())

    return set(filter(stands, messages))
