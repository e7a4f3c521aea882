"""Building the index in a process of its own, which outlives the hook that could not wait for it."""

import os
import subprocess
import sys
from contextlib import AbstractContextManager, suppress

from backlog_memory.backlog.project import Project
from backlog_memory.base.errors import BusyError
from backlog_memory.base.files import locked

# Git sets these for one hook's repository and for an index that may be gone by the time the builder reads it.
_OF_THE_HOOK = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX")


def at_work(project: Project) -> AbstractContextManager[None]:
    """Hold the builder's lock, which the kernel frees if the process is killed. Raises BusyError if another has it."""
    return locked(project.worktree_state / "builder.lock", patience=0)


def is_running(project: Project) -> bool:
    try:
        with suppress(OSError), at_work(project):
            pass
    except BusyError:
        return True
    return False


def start(project: Project) -> None:
    """Start a builder, unless one is at work or nothing that it read could be kept."""
    if is_running(project):
        return
    with suppress(OSError):
        project.worktree_state.mkdir(parents=True, exist_ok=True)
        (project.worktree_state / "builder.lock").touch()
        # Not in the project's folder, whose modules would shadow ours; nor with the host's pipes, which it waits on.
        subprocess.Popen(
            [sys.executable, "-m", __name__, str(project.backlog_dir), str(project.top)],
            cwd=project.worktree_state,
            env={name: value for name, value in os.environ.items() if name not in _OF_THE_HOOK},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0)
            | getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
