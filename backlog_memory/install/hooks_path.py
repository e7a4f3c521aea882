"""Where git looks for hooks: by asking it, or from its files for a caller that can afford no process."""

import os
from pathlib import Path

from backlog_memory.base.files import read_text
from backlog_memory.git.repo import Repo

CORRECTION = "hooks-path"


def ask(repo: Repo) -> Path:
    return _folder(repo, repo.run("rev-parse", "--git-path", "hooks").removesuffix("\n"))


def read(repo: Repo) -> Path:
    setting = _visible_setting(repo)
    seen, _, actual = read_text(repo.shared_state / CORRECTION).removesuffix("\n").partition("\n")
    return _folder(repo, actual if actual and seen == setting else setting)


def correction(repo: Repo) -> str | None:
    """Return what `read` needs where git has the setting from a file that it does not read, such as an included one."""
    setting = _visible_setting(repo)
    actual = repo.ask("config", "--type=path", "--get", "core.hooksPath") or ""
    return None if _folder(repo, actual) == _folder(repo, setting) else f"{setting}\n{actual or ask(repo)}\n"


def _folder(repo: Repo, setting: str) -> Path:
    return Path(os.path.normpath(repo.root / os.path.expanduser(setting))) if setting else repo.common_dir / "hooks"


def visible_config(repo: Repo) -> str:
    """Join the usual files of git's config, with the one that wins last."""
    return "\n".join(map(read_text, (*_global_files(), repo.common_dir / "config", repo.git_dir / "config.worktree")))


def _visible_setting(repo: Repo) -> str:
    for line in reversed(visible_config(repo).splitlines()):
        name, _, value = line.partition("=")
        if name.strip().lower() == "hookspath":
            return _unquoted(value.strip())
    return ""


def _global_files() -> list[Path]:
    if named := os.environ.get("GIT_CONFIG_GLOBAL"):
        return [Path(named)]
    home = Path(os.environ.get("HOME") or os.path.expanduser("~"))
    return [Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config") / "git/config", home / ".gitconfig"]


def _unquoted(value: str) -> str:
    bare = value.split('"')[1] if value.startswith('"') else value.partition("#")[0].partition(";")[0].strip()
    return bare.replace("\\\\", "\\")
