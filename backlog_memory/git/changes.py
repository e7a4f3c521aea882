"""The changed paths of a diff or a commit, as `--raw -z` prints them."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

RAW_DIFF = ("--raw", "-z", "--no-abbrev", "--no-renames", "--no-color")


class Change(NamedTuple):
    """One path of a diff, with its blobs. A side on which the file is absent is None."""

    path: str
    old: str | None
    new: str | None
    renamed_from: str | None = None  # only where git was asked to look for renames


def parse_changes(fields: Iterable[str]) -> list[Change]:
    rest = iter(fields)
    return [read_change(summary, rest) for summary in rest]


def read_change(summary: str, following: Iterator[str]) -> Change:
    """Read one change, and take its one or two paths from the fields that follow it."""
    old_mode, new_mode, old, new, status = summary.split()
    source = next(following) if status[0] in "RC" else None
    # Symbolic links and submodules have other modes, and count as absent.
    old_blob, new_blob = old if old_mode[1:4] == "100" else None, new if new_mode[:3] == "100" else None
    return Change._make((next(following), old_blob, new_blob, source if status[0] == "R" else None))
