"""Take one task from start to done and back, with real commits in a scratch repository.

By default this runs `pre-commit install` against the checkout that it is in. With --installed it uses plain hooks
and the backlog-memory that is installed beside this interpreter. It exits 1 if a step does not do what it says.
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
LAUNCHER = ("sh", ".git/backlog-memory/backlog-memory")
TASK = """\
---
id: task-7
title: Add rate limiting
status: {status}
created_date: '2025-03-03 16:40'
---

## Description

Limit each API key to 100 requests a minute.
"""


def run(*command: str, status: int = 0, quiet: bool = False) -> str:
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8", check=False)
    if not quiet or done.returncode != status:
        print(
            f"$ {shlex.join(command).replace(shlex.join(LAUNCHER), 'backlog-memory')}\n{done.stdout}",
            end="",
            flush=True,
        )
    expect(done.returncode == status, f"exit status {status}")
    return done.stdout


def expect(holds: bool, what: str) -> None:
    if not holds:
        sys.exit(f"The demo expected {what}.")


def step(title: str) -> None:
    print(f"\n== {title}", flush=True)


def commit(message: str, *, status: str | None = None, passes: bool = True) -> list[str]:
    """Returns the files of the new HEAD."""
    if status:
        Path("backlog/tasks/task-7 - Add-rate-limiting.md").write_text(TASK.format(status=status), "utf-8")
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
    run("git", "init", "-q", quiet=True)
    Path("backlog/tasks").mkdir(parents=True)
    Path("backlog/config.yml").write_text('project_name: "demo"\nstatuses: ["To Do", "In Progress", "Done"]\n')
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
    commit("Plan rate limiting", status="To Do")


def work_on_the_task() -> None:
    step("Starting the task creates its memory, in the same commit")
    expect(ACTIVE in commit("Start rate limiting", status="In Progress"), "a new memory")

    step("Notes")
    run(*LAUNCHER, "append", "Token bucket in `src/limit.py`: bursts are allowed.", "--section", "Key Decisions")
    run(*LAUNCHER, "append", "Fixed window", "--result", "rejected", "--reason", "Twice the limit at a window's edge.")
    run(*LAUNCHER, "append", "Lesson: Test limits at the edges of their window.")
    commit("Note what was decided")

    step("A secret that was pasted in by hand stops the commit")
    with open(ACTIVE, "a", encoding="utf-8") as memory:
        memory.write(
            f"- Load test ran with ghp_{''.join(random.choices(string.ascii_letters + string.digits, k=36))}\n"
        )
    commit("Note the load test", passes=False)
    run(*LAUNCHER, "redact")
    commit("Note the load test")

    step("Finishing the task archives the memory, and keeps its lesson")
    files = commit("Finish rate limiting", status="Done")
    expect(ARCHIVED in files and ACTIVE not in files, "an archived memory")

    step("Reopening it brings the memory back, ready for an agent")
    expect(ACTIVE in commit("Reopen rate limiting", status="In Progress"), "an active memory")
    expect("Token bucket" in run(*LAUNCHER, "context"), "the decision in the context")
    expect(not run("git", "status", "--porcelain", quiet=True), "a clean work tree")


def main() -> None:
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
        work_on_the_task()
        os.chdir(scratch.parent)


if __name__ == "__main__":
    main()
