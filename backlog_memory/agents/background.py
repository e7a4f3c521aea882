"""The context file that some hosts import, and the process that reads what a hook could not wait for."""

import os
import sys
import time
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from threading import Thread

from backlog_memory.agents.hosts import HOSTS, IMPORT_OPENING, Host
from backlog_memory.backlog.project import Project
from backlog_memory.base import console
from backlog_memory.base.clock import GIT_HOOK_SECONDS, Deadline
from backlog_memory.base.errors import BusyError, UserError, explain
from backlog_memory.base.files import locked, locked_folder, read_text
from backlog_memory.git.repo import find_repo
from backlog_memory.memory import layout

# Git sets these for one hook's repository and for an index that may be gone by the time the builder reads it.
_OF_THE_HOOK = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX")

_LOCK = "builder.lock"
_SETTLE_SECONDS, _WATCH_SECONDS = 1, 0.005


def at_work(project: Project) -> AbstractContextManager[None]:
    """Hold the builder's lock, which the kernel frees if the process is killed. Raises BusyError if another has it."""
    # `start` made the file. If it has gone, the checkout is being deleted, and must not get its folders back.
    return locked(project.worktree_state / _LOCK, patience=0, creates=False)


def is_running(project: Project) -> bool:
    try:
        with suppress(OSError), at_work(project):
            pass
    except BusyError:
        return True
    return False


def start(project: Project) -> None:
    """Start a builder, unless one is at work or nothing that it read could be kept."""
    import subprocess  # slow to load, and most hooks start nothing

    if is_running(project):
        return
    with suppress(OSError):
        project.worktree_state.mkdir(parents=True, exist_ok=True)
        (project.worktree_state / _LOCK).touch()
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


def refresh_context_file(project: Project, deadline: Deadline) -> None:
    """Write the file anew. Whatever the index cannot read by the deadline is added in the background."""
    from backlog_memory.history import index  # most writes have no such file, and are spared these
    from backlog_memory.reports import Request, context

    if not deadline.is_set:
        index.prepare(project)  # before the lock is taken
    with context_file_lock(project):
        # No hook renews the file after a commit of code alone, so it says nothing of what is not committed.
        request = Request(with_uncommitted=False)
        page = index.query(project, lambda opened: context.render(opened, request), deadline, partly=True)
        if project.tree.read(layout.CONTEXT) != page.text:
            project.tree.write(layout.CONTEXT, page.text)
    if deadline.was_missed:
        start(project)


def context_file_lock(project: Project) -> AbstractContextManager[None]:
    """Take turns at the file, so that the last to write it has seen the last change. No writer of notes is held up."""
    project.memory_dir.mkdir(parents=True, exist_ok=True)
    return locked_folder(project.memory_dir, stand_in=project.worktree_state / "context.lock")


def is_imported_by(project: Project, host: Host) -> bool:
    return host.imports and IMPORT_OPENING in read_text(project.root / host.instructions)


def keep_context_file_current(project: Project) -> None:
    """Refresh the file after a write, if any agent imports it. That never fails the write, or waits for history."""
    try:
        is_wanted = project.tree.exists(layout.CONTEXT) or any(is_imported_by(project, host) for host in HOSTS.values())
        if is_wanted and project.backlog_dir.is_dir():
            refresh_context_file(project, Deadline(GIT_HOOK_SECONDS))
    except Exception as error:
        cause = (
            explain(error) if isinstance(error, UserError | OSError) else f"It ran into a bug ({type(error).__name__})."
        )
        console.remark(f"warning: the agents' context file was not refreshed. {cause}")


def _is_being_deleted(project: Project) -> bool:
    return not ((project.worktree_state / _LOCK).exists() and (project.top / ".git").exists())


def _exit_when_deleted(project: Project) -> None:
    """End the process as soon as its checkout is being removed. Its next write would make the folders again."""
    while not _is_being_deleted(project):
        time.sleep(_WATCH_SECONDS)
    os._exit(0)


def main(backlog_dir: str, top: str) -> None:
    from backlog_memory.history import index

    project = Project(backlog_dir, find_repo(Path(top)))
    Thread(target=_exit_when_deleted, args=[project], daemon=True).start()
    with suppress(BusyError, FileNotFoundError), at_work(project):
        # A rebase passes through many commits, and a script's checkout is soon deleted. Neither is worth reading.
        time.sleep(_SETTLE_SECONDS)
        index.prepare(project)
        keep_context_file_current(project)


if __name__ == "__main__":
    main(*sys.argv[1:])
