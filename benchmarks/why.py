"""`why` and `context --path` as a history grows, and what it costs the index to follow HEAD."""

import sys
from pathlib import Path

from benchmarks.harness import Timer, print_table
from benchmarks.long_history import NOTED, PLAIN, REASON, with_history
from tests.scratch import Scratch

SIZES = (10_000, 100_000)
ROUNDS = 11
BUSY = "src/part7/file7.py"
# name: what git does first, the arguments, and words that the answer holds, or None for silence
ASKED = {
    "`context --path`, after a commit": (
        ("commit", "-qm", "More", "--allow-empty"),
        ("context", "--path", NOTED),
        REASON,
    ),
    "`context --path`, silent": ((), ("context", "--path", PLAIN), None),
    "`context --path`, a busy file": ((), ("context", "--path", BUSY), "Decision:"),
    "`why`, a busy file": ((), ("why", BUSY), "% of the file"),
    "`why`, a line": ((), ("why", f"{BUSY}:1"), "line 1"),
    "`why`, a folder": ((), ("why", "src/part7"), "Read on"),
    "`why`, after a switch 100 commits back": (("switch", "-qd", "HEAD~100"), ("why", PLAIN), "Start"),
    "`why`, after the switch back": (("switch", "-q", "main"), ("why", NOTED), REASON),
}


def _ask(repo: Scratch, arguments: tuple[str, ...], words: str | None) -> None:
    said = repo.cli(*arguments).stdout
    assert words in said if words else not said, (arguments, said)


def _measure(repo: Scratch) -> list[str]:
    timer = Timer()
    timer.time("log", repo.git, "log", "--name-status")
    timer.time("first", _ask, repo, ("why", NOTED), REASON)
    for _ in range(ROUNDS):
        for name, (move, arguments, words) in ASKED.items():
            if move:
                repo.git(*move)
            timer.time("python", repo.run, sys.executable, "-c", "pass")
            timer.time(name, _ask, repo, arguments, words)
    start_ups = [f"{timer.median(name) / timer.median('python'):.1f}" for name in ASKED]
    return [*start_ups, f"{timer.median('first') / timer.median('log'):.1f}"]


def run(folder: Path) -> None:
    columns = [_measure(with_history(folder / str(size), size)) for size in SIZES]
    names = [*ASKED, "The first `why`, in runs of `git log --name-status`"]
    print_table(["Start-ups", *(f"{size:,} commits" for size in SIZES)], zip(names, *columns, strict=True))
