"""Copies of whatever we removed or overwrote, as plain files in the git folder."""

import time
from pathlib import Path
from typing import Literal, NamedTuple

from backlog_memory.backlog.project import Project
from backlog_memory.base.files import list_folder, read_text, write_atomic
from backlog_memory.base.text import encode, short_hash

# Only a `removed` memory is ever brought back. The others are there for a person to look at.
Reason = Literal["removed", "staged", "cleared", "replaced"]


class Item(NamedTuple):
    path: Path
    task_id: str
    reason: str
    time: float

    def read(self) -> str:
        return read_text(self.path)


def put(project: Project, task_id: str, text: str, reason: Reason = "removed") -> Path:
    name = f"{task_id}+{reason}+{time.time_ns()}+{short_hash(text)}.md"
    path = project.shared_state / "trash" / name
    write_atomic(path, encode(text))
    return path


def items(project: Project) -> list[Item]:
    """Newest first."""
    folder = project.shared_state / "trash"
    parts = ((name, name.split("+")) for name in list_folder(folder) if name.endswith(".md"))
    found = [
        Item(folder / name, part[0], part[1], int(part[2]) / 1e9)
        for name, part in parts
        if len(part) == 4 and part[2].isdigit()
    ]
    return sorted(found, key=lambda item: item.time, reverse=True)
