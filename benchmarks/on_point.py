"""The guesses that `review` volunteers in a real project. A random few are printed with their lines, to be judged."""

import random
import re
import statistics
from pathlib import Path

from benchmarks.harness import cloned, print_table
from tests.scratch import Scratch

REVIEWED, DRAWN, LINES_SHOWN = 100, 12, 8


def _removed(repo: Scratch, commit: str, path: str) -> dict[int, str]:
    lines, number = {}, 0
    for line in repo.git("diff", "-U0", f"{commit}~", commit, "--", path).stdout.split("\n"):
        if hunk := re.match(r"@@ -(\d+)", line):
            number = int(hunk[1])
        elif number and line.startswith("-"):
            lines[number], number = line[1:].strip(), number + 1
    return lines


def _guesses(repo: Scratch, commit: str) -> list[str]:
    found = []
    for item in repo.json("review", "--range", f"{commit}~..{commit}", "--limit", "999"):
        if (note := item["note"])["inferred"]:
            own = {number for first, last in note["lines"] for number in range(first, last + 1)}
            lines = [f"  - {line}" for number, line in _removed(repo, commit, note["path"]).items() if number in own]
            found.append("\n".join([f"{commit[:7]} {note['path']}: {note['text']}", *lines[:LINES_SHOWN]]))
    return found


def run(folder: Path, source: Path) -> None:
    repo = cloned(source, folder)
    commits = repo.git("rev-list", "--min-parents=1", "--max-parents=1", f"-n{REVIEWED}", "HEAD").stdout.split()
    by_commit = [_guesses(repo, commit) for commit in commits]
    figures = [len(commits), sum(map(bool, by_commit)), f"{statistics.mean(map(len, by_commit)):.2f}"]
    print_table(["Commits", "With a guess", "Guesses for each"], [figures])
    guesses = [guess for own in by_commit for guess in own]
    print(*random.Random(1).sample(guesses, min(DRAWN, len(guesses))), sep="\n\n")
