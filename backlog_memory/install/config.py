"""Our sections in the repository's git config: the merge driver's, and those of hooks."""

import re

from backlog_memory.base.files import read_text
from backlog_memory.git.repo import Repo
from backlog_memory.install.edits import Edits
from backlog_memory.install.route import HOOKS

_HOOK_COMMAND = 'f() { [ ! -f "$1" ] || sh "$@"; }; f "$(git rev-parse --git-common-dir)/backlog-memory/run-hook"'
_FIRST_GIT_WITH_CONFIG_HOOKS = (2, 54)


def git_runs_hooks(repo: Repo) -> bool:
    version = tuple(map(int, re.findall(r"\d+", repo.run("version"))[:2]))
    return version >= _FIRST_GIT_WITH_CONFIG_HOOKS


def add_hooks(repo: Repo, edits: Edits) -> None:
    for hook in HOOKS:
        set_section(repo, edits, f"hook.backlog-memory-{hook}", {"command": f"{_HOOK_COMMAND} {hook}", "event": hook})


def remove_hooks(repo: Repo, edits: Edits) -> None:
    if _has_hooks(repo):
        for hook in HOOKS:
            remove_section(repo, edits, f"hook.backlog-memory-{hook}")


def hook_command(repo: Repo, hook: str) -> str | None:
    """Return our command in the config, if git lists it among those that it would run."""
    if not _has_hooks(repo) or not git_runs_hooks(repo):
        return None
    name = f"backlog-memory-{hook}"
    listed = (repo.ask("hook", "list", hook) or "").splitlines()
    return repo.config(f"hook.{name}.command") if name in listed else None


def _has_hooks(repo: Repo) -> bool:
    return '[hook "backlog-memory-' in read_text(repo.common_dir / "config")


def set_section(repo: Repo, edits: Edits, section: str, values: dict[str, str]) -> None:
    for name, value in values.items():
        if repo.config(f"{section}.{name}") != value:
            edits.note("set", f"git config {section}")
            if not edits.dry_run:
                repo.run("config", "--local", f"{section}.{name}", value)


def remove_section(repo: Repo, edits: Edits, section: str) -> None:
    if repo.ask("config", "--local", "--get-regexp", rf"^{re.escape(section)}\."):
        edits.note("remove", f"git config {section}")
        if not edits.dry_run:
            repo.run("config", "--local", "--remove-section", section)
