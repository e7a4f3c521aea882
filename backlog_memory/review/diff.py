"""A change to review: what it does to each file, what its commits say, and the commit that it starts from."""

from collections.abc import Sequence
from itertools import starmap
from typing import NamedTuple

from backlog_memory.base.text import decode, readable
from backlog_memory.git import log, patch, refs
from backlog_memory.git.added import comparisons_for
from backlog_memory.git.log import Commit
from backlog_memory.git.repo import Repo
from backlog_memory.history import lines
from backlog_memory.history.lines import Edit
from backlog_memory.history.moves import edits_of
from backlog_memory.history.sources import untracked_sources
from backlog_memory.review.findings import ChangedFile


class Diff(NamedTuple):
    base: str | None  # None if nothing came before it
    files: list[ChangedFile]
    commits: Sequence[Commit] = ()
    new_side: str | None = None  # the start of a revision such as `HEAD:path`, or None for the work tree


def uncommitted(repo: Repo, base: str | None = None) -> Diff:
    """Compare the work tree, with its untracked files, against HEAD or an earlier commit."""
    if not (head := refs.tip_of(repo, "HEAD")):
        return Diff(None, [])
    files = [*_files(repo, base or head), *starmap(_new_file, untracked_sources(repo))]
    return Diff(base or head, files, log.read(repo, "-s", head, f"^{base}") if base else ())


def staged(repo: Repo) -> Diff:
    """Compare the index against HEAD. Of a merge, only the files that differ from every parent count."""
    if not (head := refs.tip_of(repo, "HEAD")):
        return Diff(None, [])
    files, *others = (_files(repo, *comparison) for comparison in comparisons_for(repo, None))
    for changed in ({file.name for file in other} for other in others):
        files = [file for file in files if file.name in changed]
    return Diff(head, files, new_side=":0:")


def of_range(repo: Repo, revision_range: str) -> Diff:
    """Compare the end of `A..B` against where the two parted."""
    ((base, end),) = comparisons_for(repo, revision_range)
    if not repo.commit_id(base):
        return Diff(None, [])
    return Diff(base, _files(repo, base, end), log.read(repo, "-s", end, f"^{base}"), f"{end}:")


def _files(repo: Repo, *comparison: str) -> list[ChangedFile]:
    patches = patch.of_comparison(repo, "-M", "--ignore-submodules", *comparison)
    return [ChangedFile(readable(file.old_path), readable(file.path), edits_of(file), _added(file)) for file in patches]


def _added(file: patch.FilePatch) -> dict[int, str]:
    return {number: text for hunk in file.hunks for number, text in enumerate(hunk.added, hunk.new_start + 1)}


def _new_file(path: str, content: bytes) -> ChangedFile:
    added = dict(enumerate(decode(content).split("\n"), 1))
    return ChangedFile("", path, [Edit(0, [], 0, lines.keys_of(content))], added)
