"""What each hook does first, now that Python has started anyway: keep the hooks and the script's record current."""

import os
from contextlib import suppress

from backlog_memory.backlog.project import Project
from backlog_memory.base.errors import RefusedError, UserError
from backlog_memory.base.files import read_text, write_atomic
from backlog_memory.git.repo import Repo
from backlog_memory.hooks.checks import only_warning
from backlog_memory.install import backlogs, refresh
from backlog_memory.memory import layout


def before(repo: Repo, hook: str) -> None:
    blocked_lfs = False
    with only_warning("refreshing the hooks"):
        if refresh.is_due(repo):
            from backlog_memory.install import clone, scripts

            had_no_lfs = hook == "pre-push" and scripts.lacks_lfs(repo)
            clone.install_from_hook(repo)
            blocked_lfs = had_no_lfs and not scripts.lacks_lfs(repo)
    if blocked_lfs:  # git is still running the script as it was
        raise RefusedError("Its earlier hook kept Git LFS from uploading large files. That is mended now; push again.")
    _record_unwatched(repo)


def _record_unwatched(repo: Repo) -> None:
    """Let `run-hook` pass a commit of code without Python, until the knowledge or the settings change.

    The script summed those files before we read them, so any later change voids the record.
    """
    checksum, path = os.environ.get("BACKLOG_MEMORY_CHECKSUM"), repo.worktree_state / "unwatched"
    # What cannot be read goes unrecorded, and so each commit comes to Python and is told of it.
    with suppress(UserError, OSError):
        is_new = checksum and checksum != read_text(path).strip()
        if is_new and not any(map(_watches_code, backlogs.known(repo))):
            write_atomic(path, f"{checksum}\n".encode(), durable=False)


def _watches_code(project: Project) -> bool:
    if project.settings.scan_paths:
        return True
    if not project.tree.names(layout.KNOWLEDGE):
        return False
    from backlog_memory.knowledge import rules

    return rules.watches_code(project)
