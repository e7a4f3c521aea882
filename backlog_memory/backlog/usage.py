"""Counts of operations, which add up across processes. Recording one is a single appended line."""

from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from pathlib import Path

from backlog_memory.backlog.project import Project
from backlog_memory.base.errors import UserError
from backlog_memory.base.files import append_line, locked, read_text, write_atomic
from backlog_memory.base.text import short_hash

READ_BUCKETS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.5, 1.0, float("inf"))
_OPERATIONS, _DELIVERIES = "usage.log", "deliveries-1.log"  # the number is the format's version
_COMPACT_EVERY_BYTES = 256 * 1024


def record(project: Project, operation: str, read_seconds: float | None = None) -> None:
    amounts: dict[str, float] = {f"operation:{operation}": 1}
    if read_seconds is not None:
        bucket = next(bound for bound in READ_BUCKETS if read_seconds <= bound)
        amounts |= {f"read:{bucket}": 1, "read:sum": round(read_seconds, 6)}
    add(project, amounts)


def add(project: Project, amounts: Mapping[str, float], name: str = _OPERATIONS) -> None:
    with suppress(OSError, UserError):  # a count is never worth a failed command
        log = project.shared_state / name
        if project.repo or project.memory_dir.is_dir():
            with locked(log.with_suffix(".lock")):
                size, line = log.stat().st_size if log.exists() else 0, _line(amounts)
                # Each time that it has grown by so much, and not at each line once the sums alone are that large.
                if append_line(log, line) // _COMPACT_EVERY_BYTES > size // _COMPACT_EVERY_BYTES:
                    write_atomic(log, _line(_add_up(log)).encode())


def record_deliveries(project: Project, refs: Collection[str]) -> None:
    """Count notes as given to an agent."""
    if refs:
        add(project, dict.fromkeys(map(short_hash, refs), 1), _DELIVERIES)


def deliveries(project: Project) -> Callable[[str], int]:
    """Return how often this clone has delivered each ref. Refs are kept as hashes, since some are people's text."""
    counts = _add_up(project.shared_state / _DELIVERIES)
    return lambda ref: int(counts.get(short_hash(ref), 0))


def _line(amounts: Mapping[str, float]) -> str:
    return " ".join(f"{name}={amount}" for name, amount in amounts.items())


def totals(project: Project) -> dict[str, float]:
    return _add_up(project.shared_state / _OPERATIONS)


def _add_up(log: Path) -> dict[str, float]:
    sums: dict[str, float] = {}
    for item in read_text(log).split():
        name, _, amount = item.partition("=")
        with suppress(ValueError):
            sums[name] = sums.get(name, 0) + float(amount)
    return sums
