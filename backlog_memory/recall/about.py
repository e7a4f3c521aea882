"""The notes about some files, lines or folders."""

from collections.abc import Collection, Iterable

from backlog_memory.index import Index
from backlog_memory.recall.code_notes import MAX_INFERRED, CodeNote, need
from backlog_memory.recall.file import File, Target
from backlog_memory.recall.places import Places
from backlog_memory.recall.state import NoteStates, State


def notes_about(
    index: Index,
    targets: Iterable[Target],
    states: Collection[State],
    readers: Collection[str] | None = None,
    most_inferred: int = MAX_INFERRED,
) -> list[CodeNote]:
    """List the notes about some files, lines or folders, most needed first. `readers` is as for `Places`."""
    note_states, places, found = NoteStates(index), Places(index, readers), dict[str, CodeNote]()
    files = (_finder(index, one.path)(index, one, note_states, places) for one in targets)
    for one in sorted((one for file in files for one in file.worth_showing(states, most_inferred)), key=need):
        found.setdefault(one.note.ref, one)
    return list(found.values())


def _finder(index: Index, path: str) -> type[File]:
    if not (index.project.top / path).is_dir():
        return File
    from backlog_memory.recall.folder import Folder  # an agent's file hook never asks about one

    return Folder
