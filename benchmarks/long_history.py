"""A repository with a history of any length, 50 branches and 4 other worktrees."""

import random
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import prose
from tests.scratch import Scratch

FILES, COMMITS_PER_TASK = 1000, 50
BRANCHES, WORKTREES = 50, 4
NOTED, PLAIN, REASON = "src/noted.py", "src/plain.py", "readers starve behind it"


def _commit(number: int, message: str, files: dict[str, str], branch: str = "main") -> Iterator[str]:
    yield f"commit refs/heads/{branch}\ncommitter Test <test@example.com> {1_700_000_000 + number * 60} +0000"
    yield f"data <<END\n{message}\nEND"
    if branch != "main":
        yield "from refs/heads/main"
    for path, text in files.items():
        yield f"M 644 inline {path}\ndata <<END\n{text}\nEND"


def _history(commits: int) -> Iterator[str]:
    """For `git fast-import`. Every commit belongs to a finished task, and one in ten has a trailer."""
    rng = random.Random(commits)
    yield from _commit(0, "Start", {PLAIN: "pass"})
    for number in range(1, commits):
        task = f"task-{number // COMMITS_PER_TASK + 1}"
        files = {f"src/part{pick % 40}/file{pick}.py": f"n = {number}" for pick in rng.sample(range(FILES), 2)}
        if number % COMMITS_PER_TASK == 1:
            notes = f"## Implementation Notes\n\nChose {prose(rng, 4)} because {prose(rng, 8)}."
            files[f"backlog/tasks/{task} - Job.md"] = f"---\nid: {task}\ntitle: Job\nstatus: Done\n---\n\n{notes}"
        trailer = "" if number % 10 else f"\n\nDecision: {prose(rng, 10)}"
        yield from _commit(number, f"{task}: {prose(rng, 5)}{trailer}", files)
    yield from _commit(commits, f"Split the lock\n\nRejected: a global lock | {REASON}", {NOTED: "pass"})
    for side in range(BRANCHES):
        task = f"task-{commits + side}"
        files = {f"backlog/tasks/{task} - Job.md": f"---\nid: {task}\ntitle: Job\nstatus: In Progress\n---"}
        yield from _commit(commits + 1, f"{task}: begin", files | {f"src/side{side}.py": "pass"}, f"side-{side}")


def with_history(folder: Path, commits: int) -> Scratch:
    repo = Scratch.create(folder / "repo")
    repo.git("config", "gc.auto", "0")
    repo.git("fast-import", "--quiet", stdin="\n".join(_history(commits)) + "\n")
    repo.git("checkout", "-q", "main", "--", ".")
    for side in range(WORKTREES):
        repo.git("worktree", "add", "-q", f"../side-{side}", f"side-{side}")
    return repo
