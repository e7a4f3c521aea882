"""`review` as a change grows, in a history of 10,000 commits."""

import sys
from pathlib import Path

from benchmarks.harness import Timer, print_table
from benchmarks.long_history import with_history

SIZES = (10, 500, 1000)
ROUNDS = 5


def run(folder: Path) -> None:
    repo, timer = with_history(folder, 10_000), Timer()
    paths = repo.git("ls-files", "src/part*").stdout.split()
    repo.cli("why", paths[0])
    for size in SIZES:
        for path in paths[:size]:
            repo.write(path, "changed = True\n")
        assert timer.time(f"first {size}", repo.json, "review") or size == SIZES[0]
        for _ in range(ROUNDS):
            timer.time("python", repo.run, sys.executable, "-c", "pass")
            timer.time(f"again {size}", repo.cli, "review")
    unit = timer.median("python")
    rows = ([size, *(f"{timer.median(f'{when} {size}') / unit:.1f}" for when in ("first", "again"))] for size in SIZES)
    print_table(["Files changed", "Start-ups, with files not yet asked about", "Again"], rows)
