"""The guesses that `review` volunteers in a real project. A random few are printed with their lines, to be judged."""

import random
import statistics
from pathlib import Path

from benchmarks.harness import cloned, print_table
from tests.scratch import Scratch

REVIEWED, DRAWN, LINES_SHOWN = 100, 12, 8


def _guesses(repo: Scratch, commit: str) -> list[str]:
    found = []
    for item in repo.json("review", "--range", f"{commit}~..{commit}", "--limit", "999"):
        if item["note"]["inferred"]:
            old = repo.git("show", f"{commit}~:{item['path']}").stdout.split("\n")
            lines = [f"  - {line.strip()}" for first, last in item["lines"] for line in old[first - 1 : last]]
            found.append("\n".join([f"{commit[:7]} {item['path']}: {item['note']['text']}", *lines[:LINES_SHOWN]]))
    return found


def run(folder: Path, source: Path) -> None:
    repo = cloned(source, folder)
    commits = repo.git("rev-list", "--min-parents=1", "--max-parents=1", f"-n{REVIEWED}", "HEAD").stdout.split()
    by_commit = [_guesses(repo, commit) for commit in commits]
    figures = [len(commits), sum(map(bool, by_commit)), f"{statistics.mean(map(len, by_commit)):.2f}"]
    print_table(["Commits", "With a guess", "Guesses for each"], [figures])
    guesses = [guess for own in by_commit for guess in own]
    print(*random.Random(1).sample(guesses, min(DRAWN, len(guesses))), sep="\n\n")
