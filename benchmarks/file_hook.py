"""The hook that runs after each of an agent's tool calls, through its committed command, in Python start-ups."""

import json
import random
import sys
from collections.abc import Iterator
from pathlib import Path

from backlog_memory.agents.hosts import CLAUDE, FILE
from benchmarks.harness import Timer, print_table, prose
from tests.scratch import Scratch

COMMITS, FILES, COMMITS_PER_TASK = 10_000, 1000, 50
BRANCHES, WORKTREES = 50, 4
ROUNDS = 31
NOTED, PLAIN, REASON = "src/noted.py", "src/plain.py", "readers starve behind it"
RESULTS = {"Small payload": "pass\n", "1 MB payload": 'print("A line of some forty characters")\n' * 25_000}
# name: the tool, its input, whether the session is new, and whether the note is expected
CALLS = {
    "A command that names no file": ("Bash", {"command": "make test"}, False, False),
    "A file without notes": ("Read", {"file_path": PLAIN}, False, False),
    "A file whose notes were given": ("Read", {"file_path": NOTED}, False, False),
    "A file with notes": ("Read", {"file_path": NOTED}, True, True),
}


def _commit(number: int, message: str, files: dict[str, str], branch: str = "main") -> Iterator[str]:
    yield f"commit refs/heads/{branch}\ncommitter Test <test@example.com> {1_700_000_000 + number * 60} +0000"
    yield f"data <<END\n{message}\nEND"
    if branch != "main":
        yield "from refs/heads/main"
    for path, text in files.items():
        yield f"M 644 inline {path}\ndata <<END\n{text}\nEND"


def _history() -> Iterator[str]:
    """For `git fast-import`. Every commit belongs to a finished task, and one in ten has a trailer."""
    rng = random.Random(COMMITS)
    yield from _commit(0, "Start", {PLAIN: "pass"})
    for number in range(1, COMMITS):
        task = f"task-{number // COMMITS_PER_TASK + 1}"
        files = {f"src/part{pick % 40}/file{pick}.py": f"n = {number}" for pick in rng.sample(range(FILES), 2)}
        if number % COMMITS_PER_TASK == 1:
            notes = f"## Implementation Notes\n\nChose {prose(rng, 4)} because {prose(rng, 8)}."
            files[f"backlog/tasks/{task} - Job.md"] = f"---\nid: {task}\ntitle: Job\nstatus: Done\n---\n\n{notes}"
        trailer = "" if number % 10 else f"\n\nDecision: {prose(rng, 10)}"
        yield from _commit(number, f"{task}: {prose(rng, 5)}{trailer}", files)
    yield from _commit(COMMITS, f"Split the lock\n\nRejected: a global lock | {REASON}", {NOTED: "pass"})
    for side in range(BRANCHES):
        task = f"task-{COMMITS + side}"
        files = {f"backlog/tasks/{task} - Job.md": f"---\nid: {task}\ntitle: Job\nstatus: In Progress\n---"}
        yield from _commit(COMMITS + 1, f"{task}: begin", files | {f"src/side{side}.py": "pass"}, f"side-{side}")


def _hook(repo: Scratch, timer: Timer, name: str, session: str, tool: str, given: dict[str, str], result: str) -> str:
    """The payload comes from a file, so that the time is the hook's and not that of encoding it here."""
    payload = {"session_id": session, "cwd": str(repo.root), "tool_name": tool, "tool_input": given}
    repo.write("../payload.json", json.dumps(payload | {"tool_response": result}))
    timer.time(name, repo.run, "sh", "-c", f"exec <../payload.json >../reply.json; {CLAUDE.command(FILE)}")
    return repo.read("../reply.json")


def _round(repo: Scratch, timer: Timer, turn: int) -> None:
    repo.write("app.py", f"print({turn})\n")
    repo.commit()
    _hook(repo, timer, "The first call after a commit", "old", "Read", {"file_path": PLAIN}, "")
    for size, result in RESULTS.items():
        for name, (tool, given, is_new, speaks) in CALLS.items():
            timer.time("python", repo.run, sys.executable, "-c", "pass")
            reply = _hook(repo, timer, name + size, f"{turn} {size}" if is_new else "old", tool, given, result)
            assert REASON in reply if speaks else reply == "{}\n", (name, reply)


def run(folder: Path) -> None:
    repo, timer = Scratch.create(folder / "repo"), Timer()
    repo.git("config", "gc.auto", "0")
    repo.git("fast-import", "--quiet", stdin="\n".join(_history()) + "\n")
    repo.git("checkout", "-q", "main", "--", ".")
    for side in range(WORKTREES):
        repo.git("worktree", "add", "-q", f"../side-{side}", f"side-{side}")
    repo.cli("init")
    _hook(repo, timer, "With no index yet", "old", "Read", {"file_path": NOTED}, "")
    repo.cli("why", NOTED)  # waits for the index that the hook asked for
    assert REASON in _hook(repo, timer, "warming up", "old", "Read", {"file_path": PLAIN}, "")
    for turn in range(ROUNDS):
        _round(repo, timer, turn)

    def start_ups(name: str) -> str:
        return f"{timer.median(name) / timer.median('python'):.1f}"

    print(f"One start-up: {timer.median('python') * 1000:.0f} ms")
    rows = [[name, *(start_ups(name + size) for size in RESULTS)] for name in CALLS]
    rows += [[name, start_ups(name), ""] for name in ("The first call after a commit", "With no index yet")]
    print_table([f"Start-ups at {COMMITS:,} commits", *RESULTS], rows)
