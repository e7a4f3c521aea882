"""Parking idle memories and deleting old closed ones. Callers hold the project's lock."""

import time
from contextlib import nullcontext
from typing import Any

from backlog_memory.backlog import ids
from backlog_memory.backlog.project import Project
from backlog_memory.base import clock, console
from backlog_memory.base.errors import UsageError
from backlog_memory.base.text import counted, one_line, shorten
from backlog_memory.cli.parser import changing
from backlog_memory.gate.policy import Gate
from backlog_memory.lifecycle import parking, wiped_notes
from backlog_memory.lifecycle.memories import Memories, Memory
from backlog_memory.lifecycle.reconcile import Reconciler
from backlog_memory.notes import from_memory
from backlog_memory.notes.kinds import KINDS

_QUOTED_CHARS = 100


def cleanup(
    project: Project, archive_after: float | None, delete_after: float | None, *, dry_run: bool
) -> dict[str, Any]:
    if any(days is not None and not days >= 0 for days in (archive_after, delete_after)):
        raise UsageError("A number of days cannot be negative.")
    with nullcontext() if dry_run else changing(project, "cleanup"):
        idle, old = _choose(Memories(project), archive_after, delete_after)
        for memory in old:
            _name_reasons(project, memory)
        if not dry_run:
            wiped_notes.prune(project)
            _carry_out(project, idle, old)
    return {
        "archived": [memory.task_id for memory in idle],
        "deleted": [memory.task_id for memory in old],
        "dry_run": dry_run,
    }


def _choose(
    memories: Memories, archive_after: float | None, delete_after: float | None
) -> tuple[list[Memory], list[Memory]]:
    """Return the memories to archive, and those to delete."""
    idle, old = [], []
    for memory in memories.all():
        if memory.file.frozen:
            console.warn_once(f"{memory.task_id} is left alone. `backlog-memory doctor` says what is wrong with it.")
        elif memory.state == "closed" and _is_idle(memories, memory, delete_after):
            old.append(memory)
        elif _is_in_the_way(memory) and _is_idle(memories, memory, archive_after):
            idle.append(memory)
    return idle, old


def _name_reasons(project: Project, memory: Memory) -> None:
    """Say what `why` loses with a memory. Its lessons and constraints live on as knowledge."""
    text = memory.read()
    notes = from_memory.read(memory.task_id, text)
    if lost := [note for note in notes if note.kind in ("decision", "rejected") and not note.retired]:
        mask = Gate(project).masker(text)
        console.say(f"Without the memory of {memory.task_id}, `why` no longer gives {counted(len(lost), 'reason')}:")
        for note in lost:
            console.say(f"  {KINDS[note.kind].label}{shorten(one_line(mask(note.text)), _QUOTED_CHARS)}")


def _is_in_the_way(memory: Memory) -> bool:
    return memory.state == "active" or not memory.file.place.archived


def _is_idle(memories: Memories, memory: Memory, days: float | None) -> bool:
    """Tell whether a memory is old, by the memory's own stamp, since a checkout resets file times.

    One that cannot be dated is left alone.
    """
    updated = None if days is None else clock.parse(memories.updated(memory))
    return days is not None and updated is not None and updated <= time.time() - days * clock.DAY


def _carry_out(project: Project, idle: list[Memory], old: list[Memory]) -> None:
    """Archive and delete the chosen memories.

    Settling comes first: it joins copies, and turns a closed task's lessons into knowledge.
    """
    keys = {copy.place.key for memory in (*idle, *old) for copy in memory.copies}
    Reconciler(project, project.tree).settle(keys)
    settled = Memories(project)
    parked, deleted = ({ids.key_of(memory.task_id) for memory in chosen} for chosen in (idle, old))
    for memory in settled.among(parked | deleted):
        if memory.file.frozen:
            continue
        if ids.key_of(memory.task_id) in parked:
            parking.park(project, memory)
        elif memory.state == "closed":
            parking.discard(project, list(memory.copies), "removed")
