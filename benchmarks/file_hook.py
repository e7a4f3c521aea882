"""The hook that runs after each of an agent's tool calls, through its committed command, in Python start-ups."""

import json
import sys
import time
from pathlib import Path

from backlog_memory.agents.hosts import CLAUDE, FILE
from benchmarks.harness import Timer, print_table
from benchmarks.long_history import NOTED, PLAIN, REASON, with_history
from tests.scratch import Scratch

COMMITS = 10_000
ROUNDS = 31
RESULTS = {"Small payload": "pass\n", "1 MB payload": 'print("A line of some forty characters")\n' * 25_000}
# name: the tool, its input, whether the session is new, and whether the note is expected
CALLS = {
    "A command that names no file": ("Bash", {"command": "make test"}, False, False),
    "A file without notes": ("Read", {"file_path": PLAIN}, False, False),
    "A file whose notes were given": ("Read", {"file_path": NOTED}, False, False),
    "A file with notes": ("Read", {"file_path": NOTED}, True, True),
}


def _hook(repo: Scratch, timer: Timer, name: str, session: str, tool: str, given: dict[str, str], result: str) -> str:
    """The payload comes from a file, so that the time is the hook's and not that of encoding it here."""
    payload = {"session_id": session, "cwd": str(repo.root), "tool_name": tool, "tool_input": given}
    repo.write("../payload.json", json.dumps(payload | {"tool_response": result}))
    return timer.time(name, repo.run, "sh", "-c", f"exec <../payload.json; {CLAUDE.command(FILE)}").stdout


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
    repo, timer = with_history(folder, COMMITS), Timer()
    repo.cli("init")
    time.sleep(2)  # the index trusts a file's time stamp only once it is this old
    _hook(repo, timer, "With no index yet", "old", "Read", {"file_path": NOTED}, "")
    repo.cli("why", NOTED)  # waits for the index that the hook asked for
    _hook(repo, timer, "warming up", "old", "Read", {"file_path": NOTED}, "")
    for turn in range(ROUNDS):
        _round(repo, timer, turn)

    def start_ups(name: str) -> str:
        return f"{timer.median(name) / timer.median('python'):.1f}"

    print(f"One start-up: {timer.median('python') * 1000:.0f} ms")
    rows = [[name, *(start_ups(name + size) for size in RESULTS)] for name in CALLS]
    rows += [[name, start_ups(name), ""] for name in ("The first call after a commit", "With no index yet")]
    print_table([f"Start-ups at {COMMITS:,} commits", *RESULTS], rows)
