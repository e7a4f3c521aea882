"""The lines and files that the staged changes, or a range of commits, add."""

from collections.abc import Sequence
from typing import NamedTuple

from backlog_memory.git import patch
from backlog_memory.git.log import parse_range
from backlog_memory.git.repo import Repo


class AddedLine(NamedTuple):
    path: str
    number: int
    text: str


class Additions(NamedTuple):
    lines: list[AddedLine]
    files: list[str]  # new, or under a new name


def comparisons_for(repo: Repo, revision_range: str | None) -> list[list[str]]:
    """List what to give `git diff`: the index against each parent, or a range from where its two ends parted."""
    if revision_range is None:
        return [["--cached"], *(["--cached", parent] for parent in repo.parents_to_be()[1:])]

    start, end = parse_range(repo, revision_range)
    base = start and (repo.ask("merge-base", start, end) or start)
    return [[base or repo.empty_tree(), end]]


def added(repo: Repo, comparisons: Sequence[list[str]]) -> Additions:
    """Find what a change adds. In a merge, only what is new to every parent."""
    each = [_added_by(repo, comparison) for comparison in comparisons]
    lines = set.intersection(*(set(one.lines) for one in each))
    files = set.intersection(*(set(one.files) for one in each))
    return Additions(sorted(lines), sorted(files))


def _added_by(repo: Repo, comparison: list[str]) -> Additions:
    lines = [
        AddedLine(file.path, number, text.rstrip("\r").lstrip("\ufeff"))
        for file in patch.of_comparison(repo, "-M", *comparison)
        for hunk in file.hunks
        for number, text in enumerate(hunk.added, hunk.new_start + 1)
    ]
    return Additions(lines, repo.fields("diff", "-M", "-z", "--name-only", "--diff-filter=ACR", *comparison, "--"))
