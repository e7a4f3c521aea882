"""Counts and sizes, for `stats` and for Prometheus."""

import time
from collections import Counter
from collections.abc import Iterator
from typing import Any

from backlog_memory.agents import counts
from backlog_memory.backlog import usage
from backlog_memory.backlog.project import Project
from backlog_memory.base import clock, console
from backlog_memory.base.errors import UserError
from backlog_memory.base.text import byte_size
from backlog_memory.knowledge import entries as knowledge
from backlog_memory.lifecycle.memories import Memories
from backlog_memory.memory import conflicts
from backlog_memory.memory.entries import entries_of
from backlog_memory.memory.templates import Boilerplate

WEEKS = 8

_WEEK = 7 * clock.DAY
_FIRST_MONDAY = 4 * clock.DAY


def _monday(moment: float) -> str:
    return clock.iso(moment - (moment - _FIRST_MONDAY) % _WEEK)[:10]


def stats(project: Project) -> dict[str, Any]:
    memories, boilerplate = Memories(project), Boilerplate(project)
    tasks = {task.key for task in memories.catalog.all()}
    states, weekly = Counter[str](), Counter[str]()
    sizes, noted, entries = [], set(), 0
    for memory in memories.all():
        states[memory.listed_as] += 1
        if memory.unreadable:
            console.warn_once(f"skipped: {memory.unreadable}")
            continue
        text = memory.read()
        notes = boilerplate.notes(entries_of(conflicts.without_markers(text)), memory.task)
        sizes.append(byte_size(text))
        entries += len(notes)
        if notes and memory.task:
            noted.add(memory.task.key)
        weekly.update(_monday(moment) for note in notes if (moment := clock.parse(note.time)))
    weeks = [_monday(time.time() - ago * _WEEK) for ago in reversed(range(WEEKS))]
    return {
        "active_memories": states["active"],
        "archived_memories": states["archived"],
        "knowledge_entries": len(knowledge.paths(project.tree)),
        "entries": entries,
        "total_bytes": sum(sizes),
        "largest_bytes": max(sizes, default=0),
        "tasks": len(tasks),
        "tasks_with_entries": len(noted),
        "share_with_entries": round(len(noted) / len(tasks), 3) if tasks else 0.0,
        "entries_per_week": {week: weekly[week] for week in weeks},
        "agents": _use_by_agents(usage.totals(project)),
    }


def _use_by_agents(totals: dict[str, float]) -> dict[str, Any]:
    return {
        "notes_delivered": {event: int(totals.get(name, 0)) for event, name in counts.NOTES_DELIVERED.items()},
        "reminders": int(totals.get(counts.REMINDERS, 0)),
        "notes_after_reminder": int(totals.get(counts.NOTES_AFTER_REMINDER, 0)),
    }


class _Collector:
    def __init__(self, project: Project) -> None:
        self.project = project

    def collect(self) -> Iterator[Any]:
        from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
        from prometheus_client.utils import floatToGoString

        totals = usage.totals(self.project)
        operations = CounterMetricFamily("task_memory_operations", "Operations on memories.", labels=["operation"])
        for name in sorted(name for name in totals if name.startswith("operation:")):
            operations.add_metric([name.partition(":")[2]], totals[name])
        yield operations
        buckets, running = [], 0.0
        for bound in usage.READ_BUCKETS:
            running += totals.get(f"read:{bound}", 0)
            buckets.append((floatToGoString(bound), running))  # type: ignore[no-untyped-call]
        yield HistogramMetricFamily(
            "task_memory_read_duration_seconds", "Time to find and read a memory.", buckets, totals.get("read:sum", 0)
        )
        states = Counter(memory.listed_as for memory in Memories(self.project).all())
        for state in ("active", "archived"):
            yield GaugeMetricFamily(f"task_memory_{state}_memories", f"Memories that are {state}.", states[state])


def metrics(project: Project) -> str:
    try:
        from prometheus_client import generate_latest
    except ImportError:
        raise UserError(console.missing_extra("metrics")) from None
    return generate_latest(_Collector(project)).decode()
