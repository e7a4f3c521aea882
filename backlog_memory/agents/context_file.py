"""The generated context file, which some hosts' instructions import."""

from backlog_memory.agents.hosts import HOSTS, IMPORT_OPENING, Host
from backlog_memory.backlog.project import Project
from backlog_memory.base import console
from backlog_memory.base.errors import UserError, explain
from backlog_memory.base.files import read_text
from backlog_memory.memory import layout


def refresh(project: Project) -> str:
    from backlog_memory.context.compose import as_markdown

    with project.lock():
        text = as_markdown(project)
        if project.tree.read(layout.CONTEXT) != text:
            project.tree.write(layout.CONTEXT, text)
    return text


def is_imported_by(project: Project, host: Host) -> bool:
    return host.imports and IMPORT_OPENING in read_text(project.root / host.instructions)


def keep_current(project: Project) -> None:
    """After a write. It costs nothing where no agent imports the file, and never fails the write."""
    try:
        if project.tree.exists(layout.CONTEXT) or any(is_imported_by(project, host) for host in HOSTS.values()):
            refresh(project)
    except (UserError, OSError) as error:
        console.remark(f"warning: the agents' context file was not refreshed. {explain(error)}")
