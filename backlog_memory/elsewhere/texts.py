"""Reading another side's files, within the limits that hold for our own."""

from backlog_memory.backlog.trees import WorkTree, check_size
from backlog_memory.base.text import decode
from backlog_memory.git.changes import Change
from backlog_memory.git.repo import Repo
from backlog_memory.memory import conflicts, header
from backlog_memory.memory.entries import entries_of
from backlog_memory.notes import from_memory
from backlog_memory.notes.note import Note


def text_at(repo: Repo, change: Change) -> str:
    """As it was committed."""
    data = repo.blob(change.new) if change.new else b""
    check_size(change.path, len(data))
    return decode(data)


def text_in(worktree: Repo, change: Change) -> str:
    """As it is on disk. No link is followed."""
    return WorkTree(worktree.root, boundary=worktree.root).read(change.path) or ""


def entries_in(task_id: str, memory: str) -> list[Note]:
    """Without the description that a new memory opens with, which nobody learnt."""
    entries = entries_of(conflicts.without_markers(memory))
    written = (entry for entry in entries if entry.time or entry.section.casefold() != "context")
    date = header.read(memory).updated[:10]
    return [from_memory.note_of(entry, task_id, date) for entry in written]
