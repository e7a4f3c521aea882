"""A local copy of every appended entry, for when `git reset --hard` or a hook runner's stash wipes the file."""

import json
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from backlog_memory.backlog.project import Project
from backlog_memory.base import console
from backlog_memory.base.files import append_line, locked, read_text, write_atomic
from backlog_memory.memory.header import Header

_FILE, _LOCK = "journal.jsonl", "journal.lock"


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


def record(project: Project, task_id: str, owner: Header, blocks: list[tuple[str, str]]) -> None:
    worktree = project.repo.worktree if project.repo else ""
    new = [Row(time.time(), worktree, task_id, owner.title, owner.task_created, *block) for block in blocks]

    def write_into(folder: Path) -> None:
        with locked(folder / _LOCK):
            append_line(folder / _FILE, "\n".join(map(_line, new)))

    with suppress(OSError):  # the entry itself is safely written by now
        project.keep(write_into)


def _line(row: Row) -> str:
    return json.dumps({"version": 1, **row._asdict()}, ensure_ascii=False)


def _read(folder: Path) -> list[Row]:
    found = []
    for line in read_text(folder / _FILE).split("\n"):
        with suppress(ValueError, KeyError, TypeError):  # a blank line, or one that a crash tore
            data = json.loads(line)
            found.append(Row(*(data[name] for name in Row._fields)))
    return found


def rows(project: Project) -> list[Row]:
    """List the rows of this worktree and of those that are gone, oldest first."""
    found = (row for folder in project.safekeeping for row in _read(folder))
    return sorted((row for row in found if project.answers_for(row.worktree)), key=lambda row: row.time)


def forget(project: Project, is_unwanted: Callable[[Row], bool]) -> None:
    """Drop some of this worktree's rows. Another worktree's rows stay: they may be the only copy of its notes."""
    with console.unless_read_only("its journal keeps these notes. `backlog-memory restore ID --forget` drops them."):
        rewrite(project, lambda row: None if project.answers_for(row.worktree) and is_unwanted(row) else row)


def rewrite(project: Project, change: Callable[[Row], Row | None]) -> None:
    """Replace each row, whichever worktree wrote it, by what `change` returns, or with None drop it."""
    for folder in reversed(project.safekeeping):  # the one that may be read-only comes last
        if any(change(row) != row for row in _read(folder)):
            with locked(folder / _LOCK):
                kept = filter(None, map(change, _read(folder)))
                write_atomic(folder / _FILE, "\n".join(map(_line, kept)).encode())
