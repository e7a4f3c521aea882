"""Building the index in a process of its own, which outlives the hook that could not wait for it."""

import subprocess
import sys
import time
from contextlib import suppress

from backlog_memory import index
from backlog_memory.backlog.project import Project
from backlog_memory.context import overlap

_STAMP = "index.requested"
_RETRY_SECONDS = 60  # a later builder just waits for an earlier one that is still at work


def start_in_background(project: Project) -> None:
    stamp = project.worktree_state / _STAMP
    with suppress(FileNotFoundError):
        if 0 <= time.time() - stamp.stat().st_mtime < _RETRY_SECONDS:
            return
    stamp.parent.mkdir(parents=True, exist_ok=True)
    stamp.touch()
    # Not in the project's folder, whose modules would shadow ours; nor with the host's pipes, which it waits on.
    subprocess.Popen(
        [sys.executable, "-m", __name__, str(project.backlog_dir)],
        cwd=stamp.parent,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )


def _build(project: Project) -> None:
    index.prepare(project)
    overlap.about(project, [])  # reads the other branches, which is as slow the first time
    (project.worktree_state / _STAMP).unlink(missing_ok=True)


if __name__ == "__main__":
    _build(Project(sys.argv[1]))
