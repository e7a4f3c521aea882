"""Where a work tree and its git folders are. Finding that out starts no process."""

from pathlib import Path
from typing import NamedTuple

from backlog_memory.base.files import read_text

STATE_FOLDER = "backlog-memory"
LAUNCHER = "backlog-memory"


class Checkout(NamedTuple):
    root: Path
    git_dir: Path

    @property
    def common_dir(self) -> Path:
        """The git folder that all worktrees share."""
        common = read_text(self.git_dir / "commondir").strip()
        return (self.git_dir / common).resolve() if common else self.git_dir

    @property
    def is_bare(self) -> bool:
        """True also for a folder whose `.git` only points at a bare repository, beside its worktrees."""
        settings = ("".join(line.split()) for line in read_text(self.git_dir / "config").splitlines())
        return "bare=true" in settings


def is_git_folder(folder: Path) -> bool:
    return (folder / "HEAD").is_file() and (folder / "objects").is_dir()


def find_checkout(start: Path) -> Checkout | None:
    for folder in (start, *start.parents):
        marker = folder / ".git"
        if marker.is_file():
            return Checkout(folder, (folder / read_text(marker).partition("gitdir:")[2].strip()).resolve())
        if (marker / "HEAD").exists():
            return Checkout(folder, marker)
    return None
