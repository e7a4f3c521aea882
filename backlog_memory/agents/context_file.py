"""The generated context file, and what each host's start-up hook adds to it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from backlog_memory.agents.hosts import HOSTS, IMPORT_OPENING
from backlog_memory.backlog.project import Project
from backlog_memory.base import console
from backlog_memory.base.errors import UserError, explain
from backlog_memory.base.files import read_text
from backlog_memory.memory import layout

if TYPE_CHECKING:
    from backlog_memory.context.select import Request

_CHANGED = "The task context in the project instructions is out of date. These lines are new since:\n\n"


def refresh(project: Project) -> str:
    from backlog_memory.context.compose import as_markdown

    with project.lock():
        text = as_markdown(project)
        if project.tree.read(layout.CONTEXT) != text:
            project.tree.write(layout.CONTEXT, text)
    return text


def is_imported_by(project: Project, host: str) -> bool:
    return IMPORT_OPENING in read_text(project.root / HOSTS[host].instructions)


def keep_current(project: Project) -> None:
    """After a write. It costs nothing where no agent imports the file, and never fails the write."""
    try:
        importers = (name for name, host in HOSTS.items() if host.imports)
        if project.tree.exists(layout.CONTEXT) or any(is_imported_by(project, name) for name in importers):
            refresh(project)
    except (UserError, OSError) as error:
        console.remark(f"warning: the agents' context file was not refreshed. {explain(error)}")


def start_up_context(
    project: Project, host: str, event: Mapping[str, Any], request: Request, budget: int | None
) -> str:
    """Whatever the host does not get through another channel."""
    if (
        host == "claude"
        and "cursor_version" in event
        and "--host cursor" in read_text(project.root / HOSTS["cursor"].settings)
    ):
        return ""  # Cursor also runs Claude Code's hooks
    reader = "claude" if host == "copilot" else host  # Copilot's CLI expands the imports in CLAUDE.md
    imported = project.tree.read(layout.CONTEXT) if HOSTS[reader].imports and is_imported_by(project, reader) else None
    if imported is None:
        from backlog_memory.context.compose import as_markdown

        # As on a fresh clone. Writing the file now could have the host load it as well.
        return as_markdown(project, request, budget)
    return _news(imported, refresh(project))


def _news(old: str, new: str) -> str:
    """The entries of a context that an older one lacks, under their headings."""
    import re

    known = {block.strip() for block in re.split(r"(?m)^(?=\S)", old)}
    headings: dict[int, str] = {}
    lines = []
    for block in filter(None, (block.strip() for block in re.split(r"(?m)^(?=\S)", new))):
        level = len(block) - len(block.lstrip("#"))
        if level:
            headings = {depth: text for depth, text in headings.items() if depth < level} | {level: block}
        if block not in known:
            lines += [*headings.values(), *[block] * (not level)]
            headings = {}
    return _CHANGED + "\n".join(lines) + "\n" if lines else ""
