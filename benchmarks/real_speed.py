"""What a person waits for in a real project with a long history, beside git's own commands."""

import re
import sys
from collections import Counter
from pathlib import Path

from benchmarks.harness import Timer, cloned, print_table
from tests.reports.page import pages

SOURCE = re.compile(r"(?!.*(?:test|spec)).*\.(?:py|tsx?|js|go|rs|sh|c|h|rb)$")
FILES = 5
BESIDE = {
    "The first `why`, which builds the index": "`git log --name-status`",
    "`why PATH:LINE` on one of the busiest files": "`git blame -w`",
    "The same, again": "start-up",
    "`review` of ten commits": "`git log --name-status`",
    "`browse`": "`git log --name-status`",
}


def run(folder: Path, source: Path) -> None:
    repo, timer, (first, line, again, review, browse) = cloned(source, folder), Timer(), BESIDE
    changes = Counter(repo.git("log", "-n3000", "--no-renames", "--name-only", "--format=").stdout.splitlines())
    busiest = [path for path, _ in changes.most_common() if SOURCE.match(path) and repo.exists(path)]
    timer.time(BESIDE[first], repo.git, "log", "--no-renames", "--name-status")
    timer.time(first, repo.cli, "why", busiest[-1])
    for path in busiest[:FILES]:
        place = f"{path}:{(repo.root / path).read_bytes().count(10) // 2 + 1}"
        timer.time(BESIDE[line], repo.git, "blame", "-w", path)
        timer.time(BESIDE[again], repo.run, sys.executable, "-c", "pass")
        for name in (line, again):
            assert timer.time(name, repo.cli, "why", place).stdout
    timer.time(review, repo.cli, "review", "--range", "HEAD~10..HEAD")
    timer.time(browse, pages.written, repo)
    took = timer.median
    rows = (
        [name, f"{took(name):.1f} s", f"{took(name) / took(unit):.1f} times one {unit}"]
        for name, unit in BESIDE.items()
    )
    print_table(["Command", "Time", "Ratio"], rows)
