"""Copies of whatever we removed or overwrote, as plain files in the git folder."""

import time
from pathlib import Path
from typing import Literal, NamedTuple

from backlog_memory.backlog.project import Project
from backlog_memory.base.files import list_folder, read_text, write_atomic
from backlog_memory.base.text import encode, short_hash

# A `removed` memory comes back with its task, and a `deleted` one on request. The others are for a person to look at.
Reason = Literal["removed", "deleted", "staged", "cleared", "replaced"]

_IN_WORKTREE = "in-"


class Item(NamedTuple):
    path: Path
    task_id: str
    reason: str
    time: float
    worktree: str | None  # None where the name does not say, and then any worktree may use it

    def read(self) -> str:
        return read_text(self.path)


def put(project: Project, task_id: str, text: str, reason: Reason = "removed") -> None:
    worktree = project.repo.worktree if project.repo else ""
    name = f"{task_id}+{reason}+{time.time_ns()}+{short_hash(text)}+{_IN_WORKTREE}{worktree}.md"
    project.keep(lambda folder: write_atomic(folder / "trash" / name, encode(text)))


def everything(project: Project) -> list[Item]:
    """List the trash of every worktree, newest first."""
    folders = (folder / "trash" for folder in project.safekeeping)
    found = (_item(folder / name) for folder in folders for name in list_folder(folder))
    return sorted(filter(None, found), key=lambda item: item.time, reverse=True)


def items(project: Project) -> list[Item]:
    """List the trash of this worktree and of those that are gone. Another's may hold notes that are not merged yet."""
    return [item for item in everything(project) if item.worktree is None or project.answers_for(item.worktree)]


def _item(path: Path) -> Item | None:
    parts = path.stem.split("+", 4)
    if path.suffix != ".md" or len(parts) < 4 or not parts[2].isdigit():
        return None
    worktree = parts[4].removeprefix(_IN_WORKTREE) if len(parts) == 5 else None
    return Item(path, parts[0], parts[1], int(parts[2]) / 1e9, worktree)
