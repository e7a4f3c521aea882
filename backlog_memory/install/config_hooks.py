"""Our hooks as `hook.*` settings in git's config, which git reads from version 2.54 on."""

import os
import re
from contextlib import suppress
from pathlib import Path

from backlog_memory.base.files import read_text, version_of, write_atomic
from backlog_memory.base.text import short_hash
from backlog_memory.git.repo import Repo
from backlog_memory.install import hooks_path
from backlog_memory.install.route import GATES

CHECKED = "config-hooks-checked"
OLDER_GIT = (
    "A git older than 2.54, such as one that an editor ships, ignores the `hook.*` settings that start the gate here, "
    "and commits unchecked. `backlog-memory init --hook-files` covers it too, by writing into core.hooksPath."
)
_FIRST_GIT = (2, 54)


def name_of(hook: str) -> str:
    return f"backlog-memory-{hook}"


def are_set(repo: Repo) -> bool:
    return f'[hook "{name_of("")}' in read_text(repo.common_dir / "config")


def are_supported(repo: Repo) -> bool:
    """Tell whether the git on PATH runs hooks from its config."""
    return tuple(map(int, re.findall(r"\d+", repo.run("version"))[:2])) >= _FIRST_GIT


def command(repo: Repo, hook: str) -> str | None:
    """Return our command in the config, if git lists it among those that it would run."""
    if not are_set(repo) or not are_supported(repo):
        return None
    listed = (repo.ask("hook", "list", hook) or "").splitlines()
    return repo.config(f"hook.{name_of(hook)}.command") if name_of(hook) in listed else None


def switched_off(repo: Repo, hook: str) -> list[str]:
    """List the `enabled` settings that are false for our hook: its own, and that of its whole event."""
    keys = (f"hook.{name}.enabled" for name in (name_of(hook), hook))
    return [key for key in keys if repo.ask("config", "--type=bool", "--get", key) == "false"]


def switch_on(repo: Repo, hook: str) -> None:
    """Override those settings in this clone's config, or in this worktree's if they are set there."""
    for key in switched_off(repo, hook):
        scope = "--worktree" if repo.run("config", "--show-scope", "--get", key).startswith("worktree") else "--local"
        repo.run("config", scope, "--replace-all", key, "true")


def lapse(repo: Repo) -> str | None:
    """Say why git would not run the gate from these settings, if it would not.

    Only git knows. It is asked again once it, or its usual config, is not what it was at the last good answer.
    """
    record, circumstances = repo.shared_state / CHECKED, _circumstances(repo)
    if read_text(record) == circumstances:
        return None
    if not are_supported(repo):
        return "this git is older than 2.54, and ignores the `hook.*` settings that start it"
    for hook in GATES:
        if not command(repo, hook):
            keys = switched_off(repo, hook)
            return f"`{keys[0]}` is false" if keys else f"git's {hook} hook no longer reaches it"
    with suppress(OSError):  # as where `.git` is read-only
        write_atomic(record, circumstances.encode(), durable=False)
    return None


def _circumstances(repo: Repo) -> str:
    program = "git.exe" if os.name == "nt" else "git"
    candidates = (os.path.join(folder, program) for folder in os.get_exec_path())
    git = next((Path(path).resolve() for path in candidates if os.path.isfile(path)), None)
    overrides = sorted(item for item in os.environ.items() if item[0].startswith("GIT_CONFIG"))
    return short_hash(repr([git, version_of(git), overrides, hooks_path.visible_config(repo)]))
