"""The lines and files that the staged changes, or a range of commits, add."""

from collections.abc import Sequence
from typing import NamedTuple

from backlog_memory.base.text import decode
from backlog_memory.git import patch
from backlog_memory.git.log import parse_range
from backlog_memory.git.repo import Repo

_MAX_UNDIFFED_BYTES = 50_000_000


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
        for number, text in _new_lines(repo, file)
    ]
    return Additions(lines, repo.fields("diff", "-M", "-z", "--name-only", "--diff-filter=ACR", *comparison, "--"))


def _new_lines(repo: Repo, file: patch.FilePatch) -> list[tuple[int, str]]:
    """List a file's new lines. Git calls text binary for an attribute or a NUL byte, so that is not taken on trust."""
    if not (file.is_binary and file.blob):
        return [pair for hunk in file.hunks for pair in enumerate(hunk.added, hunk.new_start + 1)]
    content = repo.blob(file.blob) if repo.sizes([file.blob])[file.blob] <= _MAX_UNDIFFED_BYTES else b""
    if b"\0" in content and "\ufffd" in content.decode(errors="replace"):
        return []
    old = set(repo.text(file.old_blob).split("\n"))
    return [(number, text) for number, text in enumerate(decode(content).split("\n"), 1) if text not in old]
