"""What each hook does first, now that Python has started anyway: keep the hooks and the script's record current."""

import os
from contextlib import suppress

from backlog_memory.backlog.project import Project, without_backlog
from backlog_memory.base.errors import UserError
from backlog_memory.base.files import read_text, write_atomic
from backlog_memory.git.repo import Repo
from backlog_memory.hooks.checks import only_warning
from backlog_memory.install import backlogs, clone, refresh
from backlog_memory.memory import layout


def before(repo: Repo) -> None:
    with only_warning("refreshing the hooks"):
        if refresh.is_due(repo):
            clone.install_from_hook(repo)
    _record_unwatched(repo)


def _record_unwatched(repo: Repo) -> None:
    """Let `run-hook` pass a commit of code without Python, until the knowledge or the settings change.

    The script summed those files before we read them, so any later change voids the record. After the sum come the
    folders of decision records that the settings name, which the script has to watch itself.
    """
    checksum, path = os.environ.get("BACKLOG_MEMORY_CHECKSUM"), repo.worktree_state / "unwatched"
    # What cannot be read goes unrecorded, and so each commit comes to Python and is told of it.
    with suppress(UserError, OSError):
        if checksum and checksum != read_text(path).partition("\n")[0]:
            projects = backlogs.known(repo) or [without_backlog(repo)]
            folders = (f"{one.root_prefix}{folder}/" for one in projects for folder in one.settings.decision_folders)
            if not any(map(_watches_code, projects)):
                write_atomic(path, "\n".join([checksum, *folders, ""]).encode(), durable=False)


def _watches_code(project: Project) -> bool:
    if project.settings.scan_paths:
        return True
    if not project.tree.names(layout.KNOWLEDGE):
        return False
    from backlog_memory.knowledge import rules

    return rules.watches_code(project)
