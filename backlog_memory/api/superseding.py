"""Replacing an earlier note. The new one links to it, and one in the same memory is also struck through."""

from typing import NamedTuple

from backlog_memory import index
from backlog_memory.backlog import ids
from backlog_memory.backlog.project import Project
from backlog_memory.base.deadline import GIT_HOOK_SECONDS, Deadline
from backlog_memory.base.errors import NotFoundError
from backlog_memory.knowledge import entries as knowledge
from backlog_memory.lifecycle.memories import Memories
from backlog_memory.memory import retirements
from backlog_memory.memory.blocks import replace_block, struck
from backlog_memory.memory.entries import Entry, entries_of
from backlog_memory.memory.layout import Place
from backlog_memory.notes import from_commit
from backlog_memory.notes.note import canonical


class Replacement(NamedTuple):
    ref: str  # of the outdated note
    text: str  # of the memory that the new note goes into
    links: list[str]  # what the new note has to name


def _exists(project: Project, key: str, ref: str) -> bool:
    """Look in the quickest places first, so that only a ref that is in none of them waits for the history."""
    memory = Memories(project).find(key)
    if memory and _own_entry(memory.file.place._replace(key=key), memory.read(), ref):
        return True
    if from_commit.notes_named(project.repo, ref, project.settings):
        return True
    return any(
        index.query(project, lambda opened: opened.notes_named(ref), deadline, partly=True)
        for deadline in (Deadline(GIT_HOOK_SECONDS), None)
    )


def require(project: Project, key: str, typed: str) -> None:
    """Refuse a ref that no note has. Call it before taking the lock."""
    if not _exists(project, key, _bare(typed)):
        raise NotFoundError(
            f"No note has that ref. `backlog-memory view {key} --format json` lists this task's, and `why`, "
            "`context` and `knowledge list` show the others."
        )


def prepare(place: Place, text: str, typed: str) -> Replacement:
    ref = _bare(typed)
    if entry := _own_entry(place, text, ref):
        edited = text if entry.superseded else replace_block(text, entry.raw, struck(entry.raw))
        return Replacement(ref := f"{place.id}#{entry.hash}", edited, [ref])
    # A link cannot hold a blank, which only a knowledge file's name has. That file is retired all the same.
    return Replacement(ref, text, [ref] if ref.split() == [ref] else [])


def _bare(typed: str) -> str:
    return typed.strip().strip("[]`")


def _own_entry(place: Place, text: str, ref: str) -> Entry | None:
    task_id, _, wanted = ref.lower().rpartition("#")
    if task_id and not (ids.is_id(task_id) and ids.key_of(task_id) == place.key):
        return None
    return next((entry for entry in entries_of(text) if entry.hash == wanted), None)


def retire_knowledge(project: Project, ref: str, by: str) -> None:
    """Retire superseded knowledge, so that it stays so when the memory that holds the link is gone."""
    retired = {canonical(name) for one in retirements.read_all(project) for name in one.names}
    for entry in knowledge.read_all(project).entries.values():
        is_meant = canonical(ref) in (canonical(entry.id), canonical(entry.text("source")))
        if is_meant and entry.kind != "fact" and not (entry.retired or canonical(entry.id) in retired):
            retirements.write(project, [entry.id], f"Superseded by {by}.")
