"""`doctor`, `stats` and `metrics`."""

import math
import sys
import time
from collections import Counter
from collections.abc import Iterator
from typing import Any

from backlog_memory.agents import hosts
from backlog_memory.backlog import usage
from backlog_memory.backlog.project import Project
from backlog_memory.base import clock, console
from backlog_memory.base.errors import UserError
from backlog_memory.base.text import byte_size, counted
from backlog_memory.commands.options import FORMAT, Args, command, emit, flag, print_json, project_of
from backlog_memory.commands.writing import changing
from backlog_memory.install import check_hooks, doctor
from backlog_memory.install.doctor import health_check
from backlog_memory.lifecycle.memories import Memories
from backlog_memory.memory import document, knowledge
from backlog_memory.memory.entries import entries_of
from backlog_memory.memory.templates import Boilerplate

WEEKS = 8

_WEEK = 7 * clock.DAY
_FIRST_MONDAY = 4 * clock.DAY

_CHART_WIDTH = 30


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
        notes = boilerplate.notes(entries_of(document.without_markers(text)), memory.task)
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
        "notes_delivered": {event: int(totals.get(name, 0)) for event, name in hosts.NOTES_DELIVERED.items()},
        "reminders": int(totals.get(hosts.REMINDERS, 0)),
        "notes_after_reminder": int(totals.get(hosts.NOTES_AFTER_REMINDER, 0)),
    }


class _Metrics:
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
    return generate_latest(_Metrics(project)).decode()


def repair(project: Project) -> None:
    check_hooks.repair(project)
    if project.has_backlog or project.memory_dir.is_dir():
        with changing(project, "repair"):
            doctor.repair(project)


@command("doctor", flag("--fix", "make the safe repairs first"), FORMAT)
def _doctor_command(args: Args) -> int:
    """Try the gate, the set-up and every file, and name a remedy for each problem."""
    project = project_of(args, needs_backlog=False)
    if args.fix:
        repair(project)
    report = health_check(project.backlog_dir)
    emit(args, report, _diagnosis(report))
    return int(report["status"] != "healthy")


def _diagnosis(report: dict[str, Any]) -> Iterator[str]:
    for check in report["checks"]:
        yield "{result:<7} {name:<8} {message}".format_map(check)
    if report["problems"] or report["notices"]:
        yield ""
    for problem in report["problems"]:
        yield ": ".join(filter(None, [problem["kind"], problem["path"], f"{problem['message']} {problem['remedy']}"]))
    yield from (f"notice: {notice}" for notice in report["notices"])
    yield ""
    yield f"{report['status']}: {report['active_memories']} active and {report['archived_memories']} archived memories"


@command("stats", FORMAT)
def _stats_command(args: Args) -> None:
    """Show counts, sizes, entries per week, and what agents were given."""
    figures = stats(project_of(args))
    emit(args, figures, _summary(figures))


def _summary(figures: dict[str, Any]) -> Iterator[str]:
    yield "Memories:  {active_memories} active, {archived_memories} archived".format_map(figures)
    yield "Size:      {total_bytes:,} bytes, the largest {largest_bytes:,}".format_map(figures)
    yield "Entries:   {entries}, in {tasks_with_entries} of {tasks} tasks ({share_with_entries:.0%})".format_map(
        figures
    )
    yield "Knowledge: {knowledge_entries}\n\nAgents, in this clone:".format_map(figures)
    yield from _lines_on_agents(figures["agents"])
    yield "\nDated entries per week:"
    most = max(figures["entries_per_week"].values()) or 1
    for week, count in figures["entries_per_week"].items():
        bar = "█" * math.ceil(count * _CHART_WIDTH / most)
        yield f"  {week} {count:>5} {bar}".rstrip()


def _lines_on_agents(use: dict[str, Any]) -> Iterator[str]:
    delivered = "{start} at a start, {prompt} with a prompt, {file} with a file".format_map(use["notes_delivered"])
    yield f"  Notes delivered: {delivered}"
    yield f"  Reminders:       {use['reminders']}, and {counted(use['notes_after_reminder'], 'note')} written after one"


@command("metrics", FORMAT)
def _metrics_command(args: Args) -> None:
    """Print counters and gauges in the Prometheus text format."""
    text = metrics(project_of(args))
    if args.format == "json":
        samples = (line.rpartition(" ") for line in text.splitlines() if not line.startswith("#"))
        print_json({name: float(value) for name, _, value in samples})
    else:
        sys.stdout.write(text)
