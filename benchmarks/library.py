"""The library in a long-lived process, at the 95th percentile, beside a plain durable write of a file."""

import os
import random
import time
from pathlib import Path

from backlog_memory import MemoryManager, TaskMemoryStore
from benchmarks.harness import STARTED, Timer, backlog, print_table, prose

ROUNDS = 200
TASKS = 10_000
FILLS = {"session": 100, "working": 10_500, "knowledge": 5000}  # facts of 1 KB: the first two tiers are then full


def _write_durably(path: Path) -> None:
    with path.open("wb") as file:
        file.write(b"x" * 1500)
        file.flush()
        os.fsync(file.fileno())


def _time_store(folder: Path, timer: Timer) -> None:
    repo = backlog(folder / "repo", TASKS)
    for number in range(TASKS + 1, TASKS + ROUNDS + 1):
        repo.task(number, "In Progress")
    store = TaskMemoryStore(repo.backlog)
    time.sleep(2)  # folder listings are cached only once their time stamps can be trusted
    store.list_active()  # the first call in a clone reads every task
    for turn in range(ROUNDS):
        task_id = f"task-{turn % STARTED + 1}"
        timer.time("write and fsync, for scale", _write_durably, folder / "plain")
        timer.time("create", store.create, f"task-{TASKS + 1 + turn}")
        timer.time("read", store.read, task_id)
        timer.time("append", store.append, task_id, f"Observation {turn} about the retry loop.")
        timer.time("archive", store.archive, task_id)
        timer.time("restore", store.restore, task_id)
        timer.time("delete", store.delete, f"task-{TASKS + 1 + turn}")
        timer.time("list_active", store.list_active)


def _time_tiers(folder: Path, timer: Timer) -> None:
    value = prose(random.Random(1), 200)[:1000]
    with MemoryManager(folder / "facts", "high-performance") as filler:
        for tier in ("working", "knowledge"):
            for number in range(FILLS[tier]):
                filler.store(f"{tier}-{number}", value, tier)
    manager = MemoryManager(folder / "facts")
    for tier in FILLS:
        for turn in range(FILLS["session"] + ROUNDS):
            timer.time(f"{tier} tier, store", manager.store, f"new-{turn}", value, tier)
            timer.time(f"{tier} tier, retrieve", manager.retrieve, f"new-{turn}", tier)


def run(folder: Path) -> None:
    timer = Timer()
    _time_store(folder, timer)
    _time_tiers(folder, timer)
    unit = timer.p95("write and fsync, for scale")
    rows = ([name, f"{timer.p95(name) * 1000:.2f}", f"{timer.p95(name) / unit:.1f}"] for name in timer.samples)
    print_table(["Operation", "p95, ms", "Times the plain write"], rows)
