"""The code that reverts took out, so that a change which puts it back can be told."""

from backlog_memory.base.deadline import Deadline
from backlog_memory.base.text import readable
from backlog_memory.git import patch
from backlog_memory.git.patch import FilePatch
from backlog_memory.git.repo import Repo
from backlog_memory.history import diffs
from backlog_memory.history.commits import BULK_FILES, LandedCommit
from backlog_memory.history.lines import Key
from backlog_memory.history.trace import StoredTraces

Removals = dict[str, list[Key]]  # by path

_SECONDS_A_REVERT = 0.02
_SHORTEST_LINE = 8  # characters. Shorter ones are in any change.


def of_reverts(
    repo: Repo, stored: StoredTraces, reverts: list[LandedCommit], deadline: Deadline
) -> dict[LandedCommit, Removals]:
    """Return what each of some reverts took out."""
    by_id = {commit.id: commit for commit in reverts if commit.size <= BULK_FILES}
    found = stored.derived("removals", by_id)
    if unread := [commit_id for commit_id in by_id if commit_id not in found]:
        deadline.require(len(unread) * _SECONDS_A_REVERT)
        patches = patch.of_commits(repo, unread, [])
        found |= (read := {commit_id: _removals(patches.get(commit_id, [])) for commit_id in unread})
        stored.keep_derived("removals", read)
    return {commit: found[commit_id] for commit_id, commit in by_id.items()}


def _removals(files: list[FilePatch]) -> Removals:
    compared = [(readable(file.old_path), diffs.comparison_of(file)) for file in files]
    added = {key for _, comparison in compared for key in comparison.added.values()}
    removed = ((path, set(comparison.removed.values()) - added) for path, comparison in compared)
    return {path: long for path, keys in removed if (long := sorted(key for key in keys if len(key) >= _SHORTEST_LINE))}
