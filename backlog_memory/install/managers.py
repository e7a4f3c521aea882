"""Recognising husky and lefthook, which generate git's hook files from tracked files of their own."""

import re
from pathlib import Path

from backlog_memory.base.files import read_bytes, read_text

HUSKY, LEFTHOOK = "husky", "lefthook"
LEFTHOOK_EXTENSION = ".lefthook/backlog-memory.yml"
LEFTHOOK_SCRIPT = "backlog-memory"  # with no ending, since lefthook 1 splits a key at its dots

_LEFTHOOK_CONFIGS = tuple(
    f"{name}.{ending}"
    for ending in ("yml", "yaml", "json", "jsonc", "toml")
    for name in ("lefthook", ".lefthook", ".config/lefthook")
)


def is_huskys_own(folder: Path) -> bool:
    """Tell whether a folder is the ignored folder that husky 9 points `core.hooksPath` at. A new worktree lacks it."""
    return folder.name == "_"


def husky_folder(root: Path, hooks_folder: Path) -> Path | None:
    """Find where husky's tracked scripts are, even before it has run in this clone."""
    folder = hooks_folder.parent if is_huskys_own(hooks_folder) else hooks_folder
    if folder.is_relative_to(root) and (is_huskys_own(hooks_folder) or (folder / "_/husky.sh").exists()):
        return folder
    return root / ".husky" if (root / ".husky").is_dir() else None


def lefthook_config(root: Path) -> Path | None:
    return next((root / name for name in _LEFTHOOK_CONFIGS if (root / name).is_file()), None)


def generator_of(script: Path) -> str | None:
    if is_huskys_own(script.parent) and (script.parent / "h").exists():
        return HUSKY
    return LEFTHOOK if script.is_file() and "call_lefthook" in read_text(script) else None


def in_charge(root: Path, hooks_folder: Path) -> str | None:
    """Name the tool that may rewrite the files in git's hooks folder at any time."""
    if is_huskys_own(hooks_folder):
        return HUSKY
    return LEFTHOOK if lefthook_config(root) else None


def lefthook_script(config: Path, root: Path, hook: str) -> Path:
    named = re.search(r"""^\W*source_dir["']? *[:=] *["']?([^"'#\n]+)""", _code_of(config), re.MULTILINE)
    return root / (named[1].strip() if named else ".lefthook") / hook / LEFTHOOK_SCRIPT


def lefthook_extends_us(config: Path) -> bool:
    return LEFTHOOK_EXTENSION in _code_of(config)


def lefthook_has(config: Path, hook: str) -> bool:
    return bool(re.search(rf"^\W*{hook}\W", _code_of(config), re.MULTILINE))


def lefthook_calls_us(root: Path, hook: str) -> bool:
    config = lefthook_config(root)
    if not config or not lefthook_extends_us(config):
        return False
    return f"{hook}:" in read_text(root / LEFTHOOK_EXTENSION) and lefthook_script(config, root, hook).is_file()


def lefthook_hides_memory(common_dir: Path) -> bool:
    """Tell whether lefthook is hiding part of a memory.

    While its pre-commit jobs run, lefthook keeps the unstaged half of each partly staged file in a patch.
    """
    patch = read_bytes(common_dir / "info/lefthook-unstaged.patch") or b""
    return any(line.startswith(b"diff --git ") and b"memory/" in line for line in patch.split(b"\n"))


def lefthook_holds_paths(root: Path) -> bool:
    """Tell whether lefthook has listed the staged files for other jobs.

    It lists the staged files once. A job beside ours, or its final `git add`, fails on one that has moved.
    """
    config = lefthook_config(root)
    code = _code_of(config) if config else ""
    return "stage_fixed" in code or ("parallel" in code and "{staged_files}" in code)


def _code_of(config: Path) -> str:
    return "\n".join(line for line in read_text(config).splitlines() if not line.lstrip().startswith(("#", "//")))
