"""How the memory is doing."""

import sys
from collections.abc import Iterator
from typing import Any

from backlog_memory.cli.output import emit, print_json
from backlog_memory.cli.parser import FORMAT, Args, command, flag, project_of
from backlog_memory.health import statistics

_CHART_WIDTH = 30


@command("doctor", flag("--fix", "make the safe repairs first"), FORMAT)
def doctor(args: Args) -> int:
    """Check the set-up and every file, and name a remedy for each problem."""
    from backlog_memory.api.upkeep import repair
    from backlog_memory.health.doctor import health_check

    project = project_of(args)
    if args.fix:
        repair(project)
    report = health_check(project.backlog_dir)
    emit(args, report, _diagnosis(report))
    return int(report["status"] != "healthy")


def _diagnosis(report: dict[str, Any]) -> Iterator[str]:
    for problem in report["problems"]:
        yield ": ".join(filter(None, [problem["kind"], problem["path"], f"{problem['message']} {problem['remedy']}"]))
    yield from report["notices"]
    yield f"{report['status']}: {report['active_memories']} active and {report['archived_memories']} archived memories"


@command("stats", FORMAT)
def stats(args: Args) -> None:
    """Show counts, sizes and entries per week."""
    figures = statistics.stats(project_of(args))
    emit(args, figures, _summary(figures))


def _summary(figures: dict[str, Any]) -> Iterator[str]:
    yield "Memories:  {active_memories} active, {archived_memories} archived".format_map(figures)
    yield "Size:      {total_bytes:,} bytes, the largest {largest_bytes:,}".format_map(figures)
    yield "Entries:   {entries}, in {tasks_with_entries} of {tasks} tasks ({share_with_entries:.0%})".format_map(
        figures
    )
    yield "Knowledge: {knowledge_entries}\n\nDated entries per week:".format_map(figures)
    most = max(figures["entries_per_week"].values()) or 1
    for week, count in figures["entries_per_week"].items():
        yield f"  {week} {count:>5} {'█' * -(-count * _CHART_WIDTH // most)}".rstrip()


@command("metrics", FORMAT)
def metrics(args: Args) -> None:
    """Print counters and gauges in the Prometheus text format."""
    text = statistics.metrics(project_of(args))
    if args.format == "json":
        samples = (line.rpartition(" ") for line in text.splitlines() if not line.startswith("#"))
        print_json({name: float(value) for name, _, value in samples})
    else:
        sys.stdout.write(text)
