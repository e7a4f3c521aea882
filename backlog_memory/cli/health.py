"""How the memory is doing."""

import math
import sys
from collections.abc import Iterator
from typing import Any

from backlog_memory.backlog.project import Project
from backlog_memory.base.text import counted
from backlog_memory.cli.output import emit, print_json
from backlog_memory.cli.parser import FORMAT, Args, changing, command, flag, project_of
from backlog_memory.health import statistics

_CHART_WIDTH = 30


def repair(project: Project) -> None:
    from backlog_memory.health import doctor, installation

    installation.repair(project)
    if project.has_backlog or project.memory_dir.is_dir():
        with changing(project, "repair"):
            doctor.repair(project)


@command("doctor", flag("--fix", "make the safe repairs first"), FORMAT)
def doctor(args: Args) -> int:
    """Try the gate, the set-up and every file, and name a remedy for each problem."""
    from backlog_memory.health.doctor import health_check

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
def stats(args: Args) -> None:
    """Show counts, sizes, entries per week, and what agents were given."""
    figures = statistics.stats(project_of(args))
    emit(args, figures, _summary(figures))


def _summary(figures: dict[str, Any]) -> Iterator[str]:
    yield "Memories:  {active_memories} active, {archived_memories} archived".format_map(figures)
    yield "Size:      {total_bytes:,} bytes, the largest {largest_bytes:,}".format_map(figures)
    yield "Entries:   {entries}, in {tasks_with_entries} of {tasks} tasks ({share_with_entries:.0%})".format_map(
        figures
    )
    yield "Knowledge: {knowledge_entries}\n\nAgents, in this clone:".format_map(figures)
    yield from _use_by_agents(figures["agents"])
    yield "\nDated entries per week:"
    most = max(figures["entries_per_week"].values()) or 1
    for week, count in figures["entries_per_week"].items():
        bar = "█" * math.ceil(count * _CHART_WIDTH / most)
        yield f"  {week} {count:>5} {bar}".rstrip()


def _use_by_agents(use: dict[str, Any]) -> Iterator[str]:
    delivered = "{start} at a start, {prompt} with a prompt, {file} with a file".format_map(use["notes_delivered"])
    yield f"  Notes delivered: {delivered}"
    yield f"  Reminders:       {use['reminders']}, and {counted(use['notes_after_reminder'], 'note')} written after one"


@command("metrics", FORMAT)
def metrics(args: Args) -> None:
    """Print counters and gauges in the Prometheus text format."""
    text = statistics.metrics(project_of(args))
    if args.format == "json":
        samples = (line.rpartition(" ") for line in text.splitlines() if not line.startswith("#"))
        print_json({name: float(value) for name, _, value in samples})
    else:
        sys.stdout.write(text)
