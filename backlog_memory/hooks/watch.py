"""Telling `run-hook` when a commit of code alone needs no Python."""

import os
from contextlib import suppress

from backlog_memory.backlog.project import Project
from backlog_memory.base.errors import UserError
from backlog_memory.base.files import read_text, write_atomic
from backlog_memory.git.repo import Repo
from backlog_memory.install import registry
from backlog_memory.memory import layout


def record(repo: Repo) -> None:
    """The script sums the knowledge and settings before we read them, so any later change voids the record."""
    checksum, path = os.environ.get("BACKLOG_MEMORY_CHECKSUM"), repo.worktree_state / "unwatched"
    # What cannot be read goes unrecorded, and so each commit comes to Python and is told of it.
    with suppress(UserError, OSError):
        is_new = checksum and checksum != read_text(path).strip()
        if is_new and not any(map(_watches_code, registry.projects_for(repo))):
            write_atomic(path, f"{checksum}\n".encode(), durable=False)


def _watches_code(project: Project) -> bool:
    if project.settings.scan_paths:
        return True
    if not project.tree.names(layout.KNOWLEDGE):
        return False
    from backlog_memory.knowledge import rules

    return rules.watches_code(project)
