"""The background process: it reads all that hooks do not wait for, and then completes the context file."""

import os
import sys
import time
from contextlib import suppress
from pathlib import Path
from threading import Thread

from backlog_memory.agents import background, context_file
from backlog_memory.backlog.project import Project
from backlog_memory.base.errors import BusyError
from backlog_memory.git.repo import find_repo

_SETTLE_SECONDS, _WATCH_SECONDS = 1, 0.005


def _exit_when_deleted(project: Project) -> None:
    """End the process as soon as its checkout is being removed. Its next write would make the folders again."""
    while project.worktree_state.exists() and (project.top / ".git").exists():
        time.sleep(_WATCH_SECONDS)
    os._exit(0)


def main(backlog_dir: str, top: str) -> None:
    from backlog_memory import index

    project = Project(backlog_dir, find_repo(Path(top)))
    Thread(target=_exit_when_deleted, args=[project], daemon=True).start()
    with suppress(BusyError), background.at_work(project):
        # A rebase passes through many commits, and a script's checkout is soon deleted. Neither is worth reading.
        time.sleep(_SETTLE_SECONDS)
        index.prepare(project)
        context_file.keep_current(project)


if __name__ == "__main__":
    main(*sys.argv[1:])
