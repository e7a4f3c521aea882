"""The code that reverts took out, so that a change which puts it back can be told."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Protocol

from backlog_memory.base.errors import GitError
from backlog_memory.base.text import readable
from backlog_memory.git.repo import Repo
from backlog_memory.history.commits import BULK_FILES, LandedCommit, Removals

_MAX_REVERTS = 200
_MAX_AT_ONCE = 10  # for a caller who cannot wait
_SHORTEST_LINE = 8  # characters. Shorter ones are in any change.


class StoredRemovals(Protocol):
    def reverts(self, limit: int) -> list[LandedCommit]: ...

    def removals(self, commit_ids: Collection[str]) -> dict[str, Removals]: ...

    def keep_removals(self, found: Mapping[str, Removals]) -> None: ...


def of_reverts(repo: Repo, stored: StoredRemovals, *, wait: bool) -> dict[LandedCommit, Removals]:
    """Return what each of the latest reverts took out. A caller who cannot wait gets what is ready."""
    reverts = {commit.id: commit for commit in stored.reverts(_MAX_REVERTS) if commit.size <= BULK_FILES}
    found = stored.removals(reverts)
    unread = [commit_id for commit_id in reverts if commit_id not in found][: None if wait else _MAX_AT_ONCE]
    with suppress(GitError):  # a partial clone may lack the files, and says so elsewhere
        if unread:
            found |= (read := _read(repo, unread))
            stored.keep_removals(read)
    return {commit: found[commit_id] for commit_id, commit in reverts.items() if commit_id in found}


def _read(repo: Repo, commit_ids: list[str]) -> dict[str, Removals]:
    from backlog_memory.git import patch
    from backlog_memory.history.moves import edits_of

    found: dict[str, Removals] = {commit_id: {} for commit_id in commit_ids}
    for commit_id, files in patch.of_commits(repo, commit_ids, []).items():
        edits = [(readable(file.old_path), edits_of(file)) for file in files]
        added = {key for _, own in edits for edit in own for key in edit.added}
        for path, own in edits:
            if keys := {key for edit in own for key in edit.removed if len(key) >= _SHORTEST_LINE} - added:
                found[commit_id][path] = sorted(keys)
    return found
