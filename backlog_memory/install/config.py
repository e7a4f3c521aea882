"""Writing our sections of the repository's git config: the merge driver's, and those of hooks."""

import re

from backlog_memory.git.repo import Repo
from backlog_memory.install import config_hooks
from backlog_memory.install.edits import Edits
from backlog_memory.install.route import HOOKS

_HOOK_COMMAND = (
    'f() { [ -f "$1" ] || return 0; [ -s "$1" ] || [ "${2%%-*}" = post ] || '
    'echo "backlog-memory: the secret gate is off, since $1 is empty. Run: backlog-memory doctor --fix" >&2; '
    'sh "$@"; }; f "$(git rev-parse --git-common-dir)/backlog-memory/run-hook"'
)


def add_hooks(repo: Repo, edits: Edits) -> None:
    for hook in HOOKS:
        values = {"command": f"{_HOOK_COMMAND} {hook}", "event": hook}
        set_section(repo, edits, f"hook.{config_hooks.name_of(hook)}", values)


def remove_hooks(repo: Repo, edits: Edits) -> None:
    if config_hooks.are_set(repo):
        for hook in HOOKS:
            remove_section(repo, edits, f"hook.{config_hooks.name_of(hook)}")
        edits.write(repo.shared_state / config_hooks.CHECKED, None)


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
