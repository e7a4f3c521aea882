"""Who else is changing some files. An agent's file hook asks on every tool call, and mostly nobody is."""

from collections.abc import Collection
from typing import NamedTuple

from backlog_memory.backlog.project import Project
from backlog_memory.elsewhere.branches import repo_refs

HEADING = "Unmerged work elsewhere on the same files"


class OverlapLine(NamedTuple):
    ref: str
    text: str  # a masked and escaped bullet, which ends in its ref


class Overlaps(NamedTuple):
    lines: list[OverlapLine]  # cut them from the end
    is_complete: bool = True  # False if some branches had more to read than a hook can wait for


def about(project: Project, paths: Collection[str], *, given: Collection[str] = (), wait: bool = True) -> Overlaps:
    """Give a line for each task that is changing one of these paths, and under it a few of its notes about them."""
    refs = repo_refs(project.repo) if project.repo and paths else None
    if not refs or not refs.others:
        return Overlaps([])
    # Each step loads only what it needs, since the file hook mostly stops at the one before.
    from backlog_memory.elsewhere.snapshot import Snapshot

    snapshot = Snapshot(project, refs)
    if snapshot.rules_out(paths, wait=wait):
        return Overlaps([], snapshot.is_complete)
    from backlog_memory.context.overlap_lines import lines
    from backlog_memory.elsewhere.survey import survey

    found = survey(snapshot, about=paths, wait=wait)
    return Overlaps([OverlapLine(*line) for line in lines(project, found, set(paths), given)], snapshot.is_complete)
