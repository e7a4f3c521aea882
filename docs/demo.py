"""Take one task from start to done and back, with real commits in a scratch repository and a second worktree.

By default this runs `pre-commit install` against the checkout that it is in. With --installed it uses plain hooks
and the backlog-memory that is installed beside this interpreter. It exits 1 if a step does not do what it says.
With `--page FILE` it keeps the page that `browse` writes.
"""

from __future__ import annotations

import os
import random
import shlex
import shutil
import string
import subprocess
import sys
import tempfile
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent
ACTIVE, ARCHIVED = "backlog/memory/task-7.md", "backlog/memory/archive/task-7.md"
LIMIT = "src/limit.py"
LAUNCHER = ".git/backlog-memory/backlog-memory"
TASK = """\
---
id: task-{number}
title: {title}
status: {status}
created_date: '2025-03-03 16:40'
---

## Description

{description}

## Acceptance Criteria

- [ ] #1 {criterion}
"""
CLOCK = """\
import time


def now():
    return time.monotonic()
"""
BUCKET = """

def allow(bucket):
    bucket.tokens = min(BURST, bucket.tokens + (now() - bucket.filled) * RATE)
    bucket.filled = now()
    return bucket.take()
"""
TASKS = {
    7: ("Add rate limiting", "Limit each API key to 100 requests a minute.", "The 101st request gets status 429"),
    8: ("Log refused requests", "Support needs to see who was refused.", "Each refusal is one line of the log"),
}


def run(*command: str, status: int = 0, quiet: bool = False, shown_as: str = "") -> str:
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8", check=False)
    if not quiet or done.returncode != status:
        print(f"$ {shown_as or shlex.join(command)}\n{done.stdout}", end="", flush=True)
    expect(done.returncode == status, f"exit status {status}")
    return done.stdout


def memory(*arguments: str, status: int = 0) -> str:
    """Through the launcher, since pre-commit puts nothing on PATH. Each worktree is a sibling of the project."""
    return run(
        "sh", f"../project/{LAUNCHER}", *arguments, status=status, shown_as=shlex.join(["backlog-memory", *arguments])
    )


def expect(holds: bool, what: str) -> None:
    if not holds:
        sys.exit(f"The demo expected {what}.")


def step(title: str) -> None:
    print(f"\n== {title}", flush=True)


def write(path: str, text: str) -> None:
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text, "utf-8")


def set_status(number: int, status: str) -> None:
    title, description, criterion = TASKS[number]
    text = TASK.format(number=number, title=title, status=status, description=description, criterion=criterion)
    write(f"backlog/tasks/task-{number} - {title.replace(' ', '-')}.md", text)


def commit(message: str, *, status: str | None = None, passes: bool = True) -> list[str]:
    """Returns the files of the new HEAD."""
    if status:
        set_status(7, status)
    run("git", "add", "-A", quiet=True)
    run("git", "commit", "-q", "-m", message, status=0 if passes else 1)
    if passes:
        print(run("git", "show", "--format=", "--name-status", quiet=True), end="")
    return run("git", "ls-tree", "-r", "--name-only", "HEAD", quiet=True).splitlines()


def snapshot(target: Path) -> str:
    """pre-commit installs from a commit, so this makes one of the checkout as it is now."""
    shutil.copytree(CHECKOUT, target, ignore=shutil.ignore_patterns(".git", ".venv", "dist", "__pycache__", ".*_cache"))
    for arguments in (["init", "-q"], ["add", "-A"], ["commit", "-q", "-m", "Snapshot"]):
        run("git", "-C", str(target), *arguments, quiet=True)
    return run("git", "-C", str(target), "rev-parse", "HEAD", quiet=True).strip()


def install(scratch: Path) -> None:
    step("Install")
    run("git", "init", "-q", "-b", "main", quiet=True)
    write("backlog/config.yml", 'project_name: "demo"\nstatuses: ["To Do", "In Progress", "Done"]\n')
    if "--installed" in sys.argv:
        run(sys.executable, "-m", "backlog_memory", "init", "--hooks", "plain")
    else:
        source = scratch / "backlog-memory"
        entry = (
            f"repos:\n  - repo: {source.as_posix()}\n    rev: {snapshot(source)}\n    hooks:\n      - id: "
            "backlog-memory\n"
        )
        Path(".pre-commit-config.yaml").write_text(entry)
        run(sys.executable, "-m", "pre_commit", "install")
    set_status(8, "To Do")
    commit("Plan the work", status="To Do")


def read_the_history() -> None:
    step("A reason in an ordinary commit message stays with its lines")
    write(LIMIT, CLOCK)
    commit("Time requests\n\nWe read the monotonic clock, because wall time jumps when NTP corrects it.")
    expect("wall time jumps" in memory("why", f"{LIMIT}:5"), "the commit's reason")

    step("A change that would undo it is told so")
    write(LIMIT, CLOCK.replace("monotonic", "time"))
    run("git", "diff", "-U0")
    expect("wall time jumps" in memory("review"), "the reason in the review")
    write(LIMIT, CLOCK)


def start_the_task() -> None:
    step("Starting the task creates its memory, in the same commit")
    run("git", "switch", "-q", "-c", "task-7-limits")
    expect(ACTIVE in commit("Start rate limiting", status="In Progress"), "a new memory")

    step("Notes")
    write(LIMIT, CLOCK + BUCKET)
    memory("append", "Token bucket, so that bursts are allowed.", "--section", "decisions", "--path", f"{LIMIT}:8-11")
    memory("append", "Fixed window", "--result", "rejected", "--reason", "Twice the limit at a window's edge.")
    memory("append", "Lesson: Test limits at the edges of their window.")
    memory("append", "Constraint: A bucket never holds more than BURST, which is what the gateway accepts.")
    commit("task-7: Take from a bucket")

    step("A secret that was pasted in by hand stops the commit")
    with open(ACTIVE, "a", encoding="utf-8") as file:
        file.write(f"- Load test ran with ghp_{''.join(random.choices(string.ascii_letters + string.digits, k=36))}\n")
    commit("Note the load test", passes=False)
    memory("redact")
    commit("Note the load test")


def work_next_door() -> None:
    step("An agent in a second worktree is warned as it opens a file that the first is changing")
    run("git", "worktree", "add", "-q", "-b", "task-8-log", "../second", "main")
    os.chdir("../second")
    set_status(8, "In Progress")
    warning = memory("context", "--path", LIMIT)
    expect("task-7" in warning and "Token bucket" in warning, "a warning with the other side's decision")
    write(LIMIT, CLOCK + "\n\ndef refuse(key):\n    log(key)\n")
    expect("also changed here" in memory("elsewhere"), "a shared file")
    os.chdir("../project")
    run("git", "worktree", "remove", "--force", "../second", quiet=True)


def finish_and_resume() -> None:
    step("Finishing the task archives the memory, and keeps its lesson")
    files = commit("Finish rate limiting", status="Done")
    expect(ARCHIVED in files and ACTIVE not in files, "an archived memory")

    step("The reasons stay with the file")
    expect("Token bucket" in memory("why", LIMIT), "the decision behind the file")

    step("The constraint outlives its task, and stops a later change that goes against it")
    write(LIMIT, CLOCK + BUCKET.replace("min(BURST, ", "("))
    run("git", "diff", "-U0")
    expect("gateway accepts" in memory("review", "--check", status=1), "the constraint in the review")
    write(LIMIT, CLOCK + BUCKET)

    step("Reopening the task brings the memory back, with a handover for the next agent")
    expect(ACTIVE in commit("Reopen rate limiting", status="In Progress"), "an active memory")
    expect("Token bucket" in memory("context"), "the decision in the context")
    expect(not run("git", "status", "--porcelain", quiet=True), "a clean work tree")


def browse(page: Path) -> None:
    step("All the notes, as one page")
    memory("notes")
    memory("browse", "--output", str(page))
    expect("Token bucket" in page.read_text("utf-8"), "the decision on the page")


def main() -> None:
    page = Path(sys.argv[sys.argv.index("--page") + 1]).resolve() if "--page" in sys.argv else None
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        scratch = Path(folder).resolve()
        for name in [name for name in os.environ if name.startswith("GIT_") and not name.startswith("GIT_SSL")]:
            del os.environ[name]
        identity = {"NAME": "Demo", "EMAIL": "demo@example.com"}
        os.environ.update(
            {f"GIT_{role}_{key}": value for role in ("AUTHOR", "COMMITTER") for key, value in identity.items()}
        )
        os.environ.update(GIT_CONFIG_GLOBAL=os.devnull, GIT_CONFIG_NOSYSTEM="1", PRE_COMMIT_HOME=str(scratch / "cache"))
        (scratch / "project").mkdir()
        os.chdir(scratch / "project")
        install(scratch)
        read_the_history()
        start_the_task()
        work_next_door()
        finish_and_resume()
        browse(page or scratch / "notes.html")
        os.chdir(scratch.parent)


if __name__ == "__main__":
    main()
