"""Whether any view misses a written constraint, in more random histories than the tests have time for."""

from pathlib import Path

from benchmarks.harness import print_table
from tests.recall.test_written import answers
from tests.scratch import Scratch

SEEDS = range(100, 130)


def run(folder: Path) -> None:
    rows = [row for seed in SEEDS for row in answers(Scratch.create(folder / str(seed)), seed)]
    wrong = [view for view, given, expected in rows if given != expected]
    print_table(["Histories", "Answers", "Wrong"], [[len(SEEDS), len(rows), len(wrong)]])
    print(*wrong)
