"""Parking idle memories and deleting old archived ones. Callers hold the project's lock."""

import time
from typing import Any

from backlog_memory.backlog.project import Project
from backlog_memory.backlog.tasks import Catalog
from backlog_memory.base import clock
from backlog_memory.base.errors import UsageError
from backlog_memory.lifecycle import parking, wiped_notes
from backlog_memory.lifecycle.listing import Listed, listing
from backlog_memory.memory import store


def cleanup(
    project: Project, archive_after: float | None, delete_after: float | None, *, dry_run: bool
) -> dict[str, Any]:
    if any(days is not None and not days >= 0 for days in (archive_after, delete_after)):
        raise UsageError("A number of days cannot be negative.")
    memories = [memory for memory in listing(project) if not memory.problem]
    idle = [memory.place for memory in memories if not memory.place.archived and _is_older(memory, archive_after)]
    old = [memory.place for memory in memories if memory.place.archived and _is_older(memory, delete_after)]
    if not dry_run:
        wiped_notes.prune(project)
        catalog = Catalog(project.tree)
        for place in old:
            store.discard(project, place)
        for place in idle:
            parking.archive(project, catalog, place)
    return {"archived": [place.id for place in idle], "deleted": [place.id for place in old], "dry_run": dry_run}


def _is_older(memory: Listed, days: float | None) -> bool:
    """By the memory's own stamp, since a checkout resets file times. One that cannot be dated is left alone."""
    updated = clock.parse(memory.updated or "")
    return days is not None and updated is not None and updated <= time.time() - days * clock.DAY
