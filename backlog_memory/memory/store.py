"""Writing memory files, and the local copies that outlast a mistake: the journal and the trash.

Callers hold the project's lock.
"""

import json
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from backlog_memory.backlog.project import Project
from backlog_memory.backlog.trees import check_size
from backlog_memory.base import clock, console
from backlog_memory.base.errors import GitError, RefusedError
from backlog_memory.base.files import append_line, list_folder, locked, read_text, write_atomic
from backlog_memory.base.text import byte_size, encode, short_hash
from backlog_memory.git import refs
from backlog_memory.memory import document, header, layout
from backlog_memory.memory.entries import Entry, add_blocks
from backlog_memory.memory.header import Header
from backlog_memory.memory.layout import MemoryPath

_JOURNAL, _JOURNAL_LOCK = "journal.jsonl", "journal.lock"

# A `removed` memory comes back with its task, and a `deleted` one on request. The others are for a person to look at.
TrashReason = Literal["removed", "deleted", "staged", "cleared", "replaced"]

_IN_WORKTREE = "in-"


class JournalRow(NamedTuple):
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


def add_to_journal(project: Project, task_id: str, owner: Header, blocks: list[tuple[str, str]]) -> None:
    worktree = project.repo.worktree if project.repo else ""
    new = [JournalRow(time.time(), worktree, task_id, owner.title, owner.task_created, *block) for block in blocks]

    def write_into(folder: Path) -> None:
        with locked(folder / _JOURNAL_LOCK):
            append_line(folder / _JOURNAL, "\n".join(map(_line, new)))

    with suppress(OSError):  # the entry itself is safely written by now
        project.keep(write_into)


def _line(row: JournalRow) -> str:
    return json.dumps({"version": 1, **row._asdict()}, ensure_ascii=False)


def _read_journal(folder: Path) -> list[JournalRow]:
    found = []
    for line in read_text(folder / _JOURNAL).split("\n"):
        with suppress(ValueError, KeyError, TypeError):  # a blank line, or one that a crash tore
            data = json.loads(line)
            found.append(JournalRow(*(data[name] for name in JournalRow._fields)))
    return found


def journal_rows(project: Project) -> list[JournalRow]:
    """List the rows of this worktree and of those that are gone, oldest first."""
    found = (row for folder in project.state_folders for row in _read_journal(folder))
    return sorted((row for row in found if project.may_use_state_of(row.worktree)), key=lambda row: row.time)


def drop_from_journal(project: Project, is_unwanted: Callable[[JournalRow], bool]) -> None:
    """Drop some of this worktree's rows. Another worktree's rows stay: they may be the only copy of its notes."""
    with console.unless_read_only("its journal keeps these notes. `backlog-memory restore ID --forget` drops them."):
        rewrite_journal(
            project, lambda row: None if project.may_use_state_of(row.worktree) and is_unwanted(row) else row
        )


def rewrite_journal(project: Project, change: Callable[[JournalRow], JournalRow | None]) -> None:
    """Replace each row, whichever worktree wrote it, by what `change` returns, or with None drop it."""
    for folder in reversed(project.state_folders):  # the one that may be read-only comes last
        if any(change(row) != row for row in _read_journal(folder)):
            with locked(folder / _JOURNAL_LOCK):
                kept = filter(None, map(change, _read_journal(folder)))
                write_atomic(folder / _JOURNAL, "\n".join(map(_line, kept)).encode())


class Trashed(NamedTuple):
    path: Path
    task_id: str
    reason: str
    time: float
    worktree: str | None  # None where the name does not say, and then any worktree may use it

    def read(self) -> str:
        return read_text(self.path)


def put_in_trash(project: Project, task_id: str, text: str, reason: TrashReason = "removed") -> None:
    worktree = project.repo.worktree if project.repo else ""
    name = f"{task_id}+{reason}+{time.time_ns()}+{short_hash(text)}+{_IN_WORKTREE}{worktree}.md"
    project.keep(lambda folder: write_atomic(folder / "trash" / name, encode(text)))


def all_trash(project: Project) -> list[Trashed]:
    """List the trash of every worktree, newest first."""
    folders = (folder / "trash" for folder in project.state_folders)
    found = (_trashed(folder / name) for folder in folders for name in list_folder(folder))
    return sorted(filter(None, found), key=lambda item: item.time, reverse=True)


def own_trash(project: Project) -> list[Trashed]:
    """List the trash of this worktree and of those that are gone. Another's may hold notes that are not merged yet."""
    return [item for item in all_trash(project) if item.worktree is None or project.may_use_state_of(item.worktree)]


def _trashed(path: Path) -> Trashed | None:
    parts = path.stem.split("+", 4)
    if path.suffix != ".md" or len(parts) < 4 or not parts[2].isdigit():
        return None
    worktree = parts[4].removeprefix(_IN_WORKTREE) if len(parts) == 5 else None
    return Trashed(path, parts[0], parts[1], int(parts[2]) / 1e9, worktree)


def refuse_if_conflicted(project: Project, path: str, text: str) -> None:
    if document.find_conflicts(text):
        raise RefusedError(
            f"Nothing was written: {project.display(path)} is in conflict. Run `backlog-memory resolve`, or edit "
            "the file."
        )


def save(project: Project, path: str, text: str) -> None:
    check_size(project.display(path), byte_size(text))
    project.tree.write(path, header.stamped(text, clock.iso()) if may_stamp(project, path) else text)


def may_stamp(project: Project, path: str) -> bool:
    """Tell whether to rewrite a memory's `Last Updated` here.

    Two stamps conflict wherever no merge driver runs. So by default only one line of work stamps: the main branch, or
    a branch for as long as it alone has the memory.
    """
    repo, place = project.repo, layout.parse_path(path)
    if project.settings.stamp is not None or not repo or not place:
        return project.settings.stamp is not False
    branch, (local, fetched, trunks) = repo.branch(), refs.branches(repo)
    if branch == trunks[0]:
        return True
    others = {tip for name, tip in local.items() if name != branch}
    others |= {tip for name, tip in fetched.items() if name.partition("/")[2] != branch}
    paths = {path, *(layout.new_path(project.tree, place.id, archived=archived) for archived in (False, True))}
    asked = "".join(f"{tip}:{project.display(one)}\n" for tip in others for one in paths)
    with suppress(GitError):  # no reason to turn a note away
        return "blob" not in repo.run("cat-file", "--batch-check=%(objecttype)", stdin=encode(asked)).splitlines()
    return False


def append(project: Project, place: MemoryPath, text: str, blocks: list[tuple[str, str]]) -> list[str]:
    """Write `text` with more entries, each given as its section and its block, and return their refs."""
    refuse_if_conflicted(project, place.path, text)
    save(project, place.path, add_blocks(text, blocks))
    # After the file, so that a refused or failed write is never offered back as a lost note.
    add_to_journal(project, place.id, header.read(text), blocks)
    return [f"{place.id}#{Entry(section, block, '').hash}" for section, block in blocks]


def clear(project: Project, place: MemoryPath, old: str, fresh: str) -> None:
    was = header.read(old)
    put_in_trash(project, place.id, old, "cleared")
    drop_from_journal(project, lambda row: header.same_task(row.header, was._replace(task_id=place.id)))
    fresh = header.with_field(fresh, header.CREATED, was.created) if was.created else fresh
    project.tree.write(place.path, header.parked(fresh, was.parked) if was.parked else fresh)
