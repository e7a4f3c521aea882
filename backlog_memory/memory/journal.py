"""A local copy of every appended entry, for when `git reset --hard` or a hook runner's stash wipes the file."""

import json
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import NamedTuple

from backlog_memory.backlog.project import Project
from backlog_memory.base.files import append_line, locked, read_text, write_atomic
from backlog_memory.memory.header import Header


class Row(NamedTuple):
    time: float
    worktree: str
    task_id: str
    title: str
    task_created: str
    section: str
    block: str

    @property
    def header(self) -> Header:
        return Header(self.task_id, self.title, self.task_created)


def _path(project: Project) -> Path:
    return project.shared_state / "journal.jsonl"


def _lock(project: Project) -> AbstractContextManager[None]:
    return locked(project.shared_state / "journal.lock")


def worktree_name(project: Project) -> str:
    return project.repo.git_dir.name if project.repo and project.repo.git_dir != project.repo.common_dir else ""


def record(project: Project, task_id: str, owner: Header, blocks: list[tuple[str, str]]) -> None:
    new = [
        Row(time.time(), worktree_name(project), task_id, owner.title, owner.task_created, *block) for block in blocks
    ]
    with suppress(OSError), _lock(project):  # the entry itself is safely written by now
        append_line(_path(project), "\n".join(map(_line, new)))


def _line(row: Row) -> str:
    return json.dumps({"version": 1, **row._asdict()}, ensure_ascii=False)


def rows(project: Project) -> list[Row]:
    found = []
    for line in read_text(_path(project)).split("\n"):
        with suppress(ValueError, KeyError, TypeError):  # a blank line, or one that a crash tore
            data = json.loads(line)
            found.append(Row(*(data[name] for name in Row._fields)))
    return found


def rewrite(project: Project, change: Callable[[Row], Row | None]) -> None:
    """Replace each row by what `change` returns, or with None drop it."""
    if not _path(project).exists():
        return
    with _lock(project):
        old = rows(project)
        new = [changed for row in old if (changed := change(row))]
        if new != old:
            write_atomic(_path(project), "\n".join(map(_line, new)).encode())
