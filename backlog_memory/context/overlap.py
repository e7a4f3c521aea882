"""Who else is changing these files. An agent's file hook asks on every tool call, and mostly nobody is."""

from collections.abc import Collection
from typing import NamedTuple

from backlog_memory.backlog.project import Project
from backlog_memory.elsewhere.sides import repo_refs
from backlog_memory.elsewhere.snapshot import Snapshot

HEADING = "Unmerged work elsewhere on the same files"


class OverlapLine(NamedTuple):
    ref: str
    text: str  # a gated and escaped bullet, which ends in its ref


def about(
    project: Project, paths: Collection[str], *, given: Collection[str] = (), hurried: bool = False
) -> list[OverlapLine]:
    """A line for each such task, and under it a few of its notes about the files. Cut them from the end.

    Paths are from the top of the repository. A hurried caller is not kept waiting for a long history to be read.
    """
    around = repo_refs(project.repo) if project.repo else None
    if not around or not around.sides:
        return []
    snapshot = Snapshot(project, around)
    if snapshot.rules_out(paths, hurried=hurried):
        return []
    from backlog_memory.context.overlap_lines import lines
    from backlog_memory.elsewhere.survey import survey

    found = survey(snapshot, about=paths, hurried=hurried)
    return [OverlapLine(*line) for line in lines(project, found, set(paths), given)]
