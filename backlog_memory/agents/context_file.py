"""The generated context file, which some hosts' instructions import."""

from contextlib import AbstractContextManager

from backlog_memory.agents.hosts import HOSTS, IMPORT_OPENING, Host
from backlog_memory.backlog.project import Project
from backlog_memory.base import console
from backlog_memory.base.deadline import GIT_HOOK_SECONDS, Deadline
from backlog_memory.base.errors import UserError, explain
from backlog_memory.base.files import locked_folder, read_text
from backlog_memory.memory import layout


def refresh(project: Project, deadline: Deadline) -> None:
    """Write the file anew. Whatever the index cannot read by the deadline is added in the background."""
    from backlog_memory import index  # most writes have no such file, and are spared these
    from backlog_memory.agents import background
    from backlog_memory.context import markdown
    from backlog_memory.context.select import Request

    if not deadline.is_set:
        index.prepare(project)  # before the lock is taken
    with locked(project):
        # No hook renews the file after a commit of code alone, so it says nothing of what is not committed.
        request = Request(with_uncommitted=False)
        page = index.query(project, lambda opened: markdown.render(opened, request), deadline, partly=True)
        if project.tree.read(layout.CONTEXT) != page.text:
            project.tree.write(layout.CONTEXT, page.text)
    if deadline.was_missed:
        background.start(project)


def locked(project: Project) -> AbstractContextManager[None]:
    """Take turns at the file, so that the last to write it has seen the last change. No writer of notes is held up."""
    project.memory_dir.mkdir(parents=True, exist_ok=True)
    return locked_folder(project.memory_dir, stand_in=project.worktree_state / "context.lock")


def is_imported_by(project: Project, host: Host) -> bool:
    return host.imports and IMPORT_OPENING in read_text(project.root / host.instructions)


def keep_current(project: Project) -> None:
    """Refresh the file after a write, if any agent imports it. That never fails the write, or waits for history."""
    try:
        is_wanted = project.tree.exists(layout.CONTEXT) or any(is_imported_by(project, host) for host in HOSTS.values())
        if is_wanted and project.backlog_dir.is_dir():
            refresh(project, Deadline(GIT_HOOK_SECONDS))
    except Exception as error:
        cause = (
            explain(error) if isinstance(error, UserError | OSError) else f"It ran into a bug ({type(error).__name__})."
        )
        console.remark(f"warning: the agents' context file was not refreshed. {cause}")
