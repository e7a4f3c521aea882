"""Backlog.md's `onStatusChange`, which makes a memory appear as soon as `backlog task edit` returns."""

import re
import shutil

from backlog_memory.backlog.project import Project
from backlog_memory.base import console, frontmatter
from backlog_memory.base.text import split_lines, with_final_newline
from backlog_memory.install.edits import Edits, portable_command

_COMMAND = portable_command('sync "$TASK_ID"')
_KEY = re.compile(r"(?:onStatusChange|on_status_change)\s*:")


def install(project: Project, edits: Edits) -> None:
    if not project.config_path:
        return
    current = _current(project)
    if not current and not has_shell():
        if not edits.dry_run:
            console.remark(
                "Backlog.md needs `sh` on PATH for onStatusChange, so that is left unset. A memory appears at the next "
                "commit or `backlog-memory sync`."
            )
    elif not current:
        edits.change(project.config_path, _with_callback)
    elif not is_set(project) and not edits.dry_run:
        console.remark("onStatusChange is taken, so a memory appears at the next commit or `backlog-memory sync`.")


def has_shell() -> bool:
    """Tell whether Backlog.md can run a callback here. It starts `sh` by name, and complains each time it cannot."""
    return shutil.which("sh") is not None


def is_set(project: Project) -> bool:
    return "backlog-memory" in _current(project)


def _current(project: Project) -> str:
    return frontmatter.text_of(project.config, "onstatuschange", "on_status_change")


def uninstall(project: Project, edits: Edits) -> None:
    if project.config_path:
        edits.revert(project.config_path, _without_callback)


def _with_callback(text: str) -> str:
    kept = "".join(line for line in split_lines(text) if not _KEY.match(line))
    return f"{with_final_newline(kept)}onStatusChange: '{_COMMAND}'\n"


def _without_callback(text: str) -> str:
    return "".join(line for line in split_lines(text) if not _is_ours(line))


def _is_ours(line: str) -> bool:
    return bool(_KEY.match(line)) and line.partition(":")[2].strip().strip("'") == _COMMAND
