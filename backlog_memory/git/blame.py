"""Which commit wrote each line."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from backlog_memory.git.repo import Repo

_MAX_IGNORED = 300  # a command line is short on Windows


class BlamedLine(NamedTuple):
    commit: str | None  # None while it is not committed
    text: str


def blame(repo: Repo, path: str, *options: str, ignoring: Sequence[str] = ()) -> list[BlamedLine]:
    """List each line with the commit that wrote it.

    White space does not count. The user's `blame.ignoreRevsFile` is left out, since git stops if it is missing.
    """
    ignored = [f"--ignore-rev={commit}" for commit in ignoring[:_MAX_IGNORED]]
    plain = ("-w", "--porcelain", "--no-textconv", "--no-ignore-revs-file")
    return list(_parse(repo.run("blame", *plain, *ignored, *options, "--", path)))


def _parse(output: str) -> Iterator[BlamedLine]:
    """Parse blame's porcelain output.

    Each line of the file comes after a tab, below a heading that opens with its commit.
    """
    commit = ""
    for row in output.split("\n"):
        if row.startswith("\t"):
            yield BlamedLine(commit if commit.strip("0") else None, row[1:])
            commit = ""
        elif not commit:
            commit = row.partition(" ")[0]
