"""Which commits have been reverted, and what code that took out. A reverted revert has undone nothing."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import filterfalse, islice

from backlog_memory.base import cached_method
from backlog_memory.base.clock import Deadline
from backlog_memory.base.errors import GitError
from backlog_memory.base.text import readable
from backlog_memory.git import patch
from backlog_memory.git.patch import FilePatch
from backlog_memory.git.repo import require_repo
from backlog_memory.history import diffs, lines
from backlog_memory.history.commit_store import LandedCommit
from backlog_memory.history.commits import BULK_FILES, History
from backlog_memory.history.files import FileHistory
from backlog_memory.history.lines import Key
from backlog_memory.history.pull_requests import number_in
from backlog_memory.notes.message import Revert, gist_of, revert_in

Removals = dict[str, list[Key]]  # by path

_SECONDS_A_REVERT = 0.02
_SHORTEST_LINE = 8  # characters. Shorter ones are in any change.

_FILES_LOOKED_AT = 5  # of a revert
_LANDED_AGAIN = 0.6  # of the code that a revert took out


def _removals(files: list[FilePatch]) -> Removals:
    compared = [(readable(file.old_path), diffs.comparison_of(file)) for file in files]
    added = {key for _, comparison in compared for key in comparison.added.values()}
    removed = ((path, set(comparison.removed.values()) - added) for path, comparison in compared)
    return {path: long for path, keys in removed if (long := sorted(key for key in keys if len(key) >= _SHORTEST_LINE))}


class Reverts:
    """Tells which commits are reverted, and which reverts no longer stand."""

    def __init__(self, history: History, files: FileHistory, deadline: Deadline) -> None:
        self._history, self._stored, self._files, self._deadline = history, history.stored, files, deadline

    @cached_method
    def reverted_by(self, commit: LandedCommit) -> LandedCommit | None:
        """Return the commit that has undone this one, or the merge that landed it."""
        reverts = (revert for one in self._history.with_merges(commit) for revert in self._naming(one))
        return next((one for one in reverts if not self.reverted_by(one)), None)

    @cached_method
    def overruled_by(self, revert: LandedCommit) -> LandedCommit | None:
        """Return the commit that shows a revert to be no rejection.

        That is the revert which it undid, or a later commit that landed the same change again.
        """
        targets = self._targets(revert)
        undone = (one for one in targets if one.is_revert and not self._undoes_a_revert(one))
        subjects = {gist_of(target.subject) for target in targets[:1]}
        again = (
            one
            for one in self._neighbours(self._paths(revert))
            if one.seq > revert.seq and gist_of(one.subject) in subjects
        )
        found = next(undone, None) or next(filterfalse(self.reverted_by, again), None)
        return found or self._brought_back(revert)

    def named_by(self, said: Revert, paths: Sequence[str], before: float) -> list[LandedCommit]:
        """List what a revert of some files undid: by hash, or else by pull request, or else by subject.

        A rebase or a hosting site leaves it with a hash that is gone, or with none.
        """
        if named := [one for name in said.commits for one in self._stored.starting_with(name) if one.seq < before]:
            return named
        earlier = [one for one in self._neighbours(paths) if one.seq < before]
        numbered = (one for one in earlier if said.requests and self._number(one) in said.requests)
        alike = (one for one in earlier if gist_of(one.subject) == said.subject)
        return list(numbered)[: len(said.requests)] or list(islice(alike, 1))

    def removed_by(self, reverts: list[LandedCommit]) -> dict[LandedCommit, Removals]:
        """Return what each of some reverts took out."""
        by_id = {commit.id: commit for commit in reverts if commit.size <= BULK_FILES}
        found = self._stored.derived("removals", by_id)
        if unread := [commit_id for commit_id in by_id if commit_id not in found]:
            self._deadline.require(len(unread) * _SECONDS_A_REVERT)
            patches = patch.of_commits(require_repo(self._history.project.repo), unread, [])
            found |= (read := {commit_id: _removals(patches.get(commit_id, [])) for commit_id in unread})
            self._stored.keep_derived("removals", read)
        return {commit: found[commit_id] for commit_id, commit in by_id.items()}

    def _undoes_a_revert(self, revert: LandedCommit) -> bool:
        return any(one.is_revert and not self._undoes_a_revert(one) for one in self._targets(revert))

    def _naming(self, commit: LandedCommit) -> list[LandedCommit]:
        naming = self._stored.with_facet("reverts", [commit.short, gist_of(commit.subject), self._number(commit)])
        return [revert for revert in naming if revert.is_revert and commit in self._targets(revert)]

    def _number(self, commit: LandedCommit) -> str:
        return number_in(self._stored.message(commit.id))

    def _targets(self, revert: LandedCommit) -> list[LandedCommit]:
        said = revert_in(self._stored.message(revert.id))
        return self.named_by(said, self._paths(revert), revert.seq) if said else []

    def _paths(self, revert: LandedCommit) -> list[str]:
        return [change.path for change in self._stored.changes_in([revert])]

    def _neighbours(self, paths: Sequence[str]) -> list[LandedCommit]:
        """List the commits that changed the first of these files, and the merges that landed them, newest first."""
        commits = {change.commit for path in paths[:_FILES_LOOKED_AT] for change in self._stored.changes_to(path)}
        return sorted({*commits, *self._history.commits({commit.merge for commit in commits})}, reverse=True)

    def _brought_back(self, revert: LandedCommit) -> LandedCommit | None:
        """Return the commit with which most of the code that a revert took out has landed again, if it is there now."""
        files, total, back, bringers = self._files, 0, 0, []
        with suppress(GitError):  # a partial clone lacks that code
            removals = self.removed_by([revert]).get(revert, {})
            for old in sorted(removals, key=lambda path: -len(removals[path]))[:_FILES_LOOKED_AT]:
                path = files.last_name(old, revert)
                since = [change for change in reversed(files.of(path)) if change.seq >= revert.seq]
                gone = set(removals[old]).difference(*(lines.keys_of(files.content_after(one)) for one in since[:1]))
                here = gone.intersection(lines.keys_of(files.content_after(since[-1]))) if since[1:] else set()
                total, back = total + lines.size_of(gone), back + lines.size_of(here)
                bringers += [(since[1:], here)] if here else []
        if back < max(_LANDED_AGAIN * total, lines.MOVED_IN_A_FILE):
            return None
        since, here = bringers[0]
        return next(one.commit for one in since if here.issubset(lines.keys_of(files.content_after(one))))


def without_reverted(messages: Mapping[str, str]) -> set[str]:
    """List those of a branch's commits that none of the others has undone. The index does not hold that branch."""
    named = {commit: tuple(said.commits) for commit, text in messages.items() if (said := revert_in(text))}

    def stands(commit: str) -> bool:
        return not any(commit.startswith(targets) and stands(revert) for revert, targets in named.items())

    return set(filter(stands, messages))
