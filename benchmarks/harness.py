"""Timing, and a backlog of any size."""

import random
import statistics
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TypeVar

from tests.scratch import Scratch, memory_text

STARTED = 40

Result = TypeVar("Result")


class Timer:
    """Callers interleave what they compare, so that a busy moment slows all sides alike."""

    def __init__(self) -> None:
        self.samples: dict[str, list[float]] = defaultdict(list)

    def time(self, name: str, action: Callable[..., Result], *arguments: object) -> Result:
        began = time.perf_counter()
        result = action(*arguments)
        self.samples[name].append(time.perf_counter() - began)
        return result

    def median(self, name: str) -> float:
        return statistics.median(self.samples[name])

    def p95(self, name: str) -> float:
        return statistics.quantiles(self.samples[name], n=20)[-1]


def print_table(heading: list[str], rows: Iterable[Iterable[object]]) -> None:
    for row in (heading, ["---"] * len(heading), *rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
    print()


def prose(rng: random.Random, words: int) -> str:
    """Made-up words with the skewed frequencies of real ones."""
    syllables = ["ka", "lo", "mi", "ne", "ru", "sa", "te", "vo", "di", "bu"]
    ranks = (int(5000 ** rng.random()) for _ in range(words))
    return " ".join("".join(syllables[int(digit)] for digit in str(rank)) for rank in ranks)


def backlog(root: Path, tasks: int) -> Scratch:
    """Every task has a memory, and each file about 1.5 KB of text."""
    repo, rng = Scratch.create(root), random.Random(tasks)
    for number in range(1, tasks + 1):
        repo.task(number, "In Progress" if number <= STARTED else "Done", body=prose(rng, 220))
        folder = "backlog/memory" if number <= STARTED else "backlog/memory/archive"
        repo.write(f"{folder}/task-{number}.md", memory_text(number, f"## Notes\n\n- {prose(rng, 220)}\n"))
    repo.git("config", "gc.auto", "0")
    repo.commit()
    return repo


def cloned(source: Path, folder: Path) -> Scratch:
    """A clone to work in, so that the project's own is left as it is."""
    Scratch(folder).git("clone", "-q", "--shared", str(source), "project")
    repo = Scratch(folder / "project")
    repo.signs_of_a_crash = ()  # a real project's messages may quote its own
    return repo
