"""The lines and files that the staged changes, or a range of commits, add."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from backlog_memory.base.text import encode
from backlog_memory.git.log import parse_range
from backlog_memory.git.repo import Repo

_DIFF = ("diff", "--no-color", "--no-ext-diff", "--no-textconv", "-M")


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
    patch = repo.run(*_DIFF, "-U0", "--inter-hunk-context=0", "--no-prefix", *comparison, "--")
    files = repo.fields(*_DIFF, "-z", "--name-only", "--diff-filter=ACR", *comparison, "--")
    return Additions(list(_added_lines(patch)), files)


def _added_lines(patch: str) -> Iterator[AddedLine]:
    path, number, in_hunk = "", 0, False
    for line in patch.split("\n"):
        if line.startswith("diff --git "):
            in_hunk = False
        elif line.startswith("@@ "):
            number, in_hunk = int(line.split()[2].partition(",")[0]), True
        elif line.startswith("+++ ") and not in_hunk:
            path = _unquoted(line[4:].removesuffix("\t"))
        elif line.startswith("+") and in_hunk:
            yield AddedLine(path, number, line[1:].rstrip("\r").lstrip("\ufeff"))
            number += 1


def _unquoted(path: str) -> str:
    if not path.startswith('"'):
        return path
    return encode(path[1:-1]).decode("unicode_escape").encode("latin-1").decode("utf-8", "surrogateescape")
