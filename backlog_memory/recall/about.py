"""The notes about some files, lines or folders."""

from collections.abc import Collection, Iterable, Sequence

from backlog_memory.history.commits import FileChange
from backlog_memory.index import Index
from backlog_memory.index.documents import Doc
from backlog_memory.notes.note import Note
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


def all_about(index: Index, target: Target) -> list[Note]:
    """List every note about a file, some lines or a folder, in whatever state, and however little it weighs."""
    file = _finder(index, target.path)(index, target, NoteStates(index), Places(index))
    by_task: dict[Doc | str, list[FileChange]] = {}
    for change in dict.fromkeys([*file.changes_by(file.written_by), *([] if target.spans else file.work)]):
        tasks: Sequence[Doc | str] = index.tasks_behind(change.commit)
        for work in tasks or [change.commit.id]:
            by_task.setdefault(work, []).append(change)
    of_work = (
        one for work, own in by_task.items() for one in file.of_work(work if isinstance(work, Doc) else None, own)
    )
    found = (one for one in (*file.written(), *of_work) if not one.place.is_elsewhere)
    return list(
        {one.note.ref: one.note for one in found if not target.spans or one.place.overlap(target.spans)}.values()
    )


def _finder(index: Index, path: str) -> type[File]:
    if not (index.project.top / path).is_dir():
        return File
    from backlog_memory.recall.folder import Folder  # an agent's file hook never asks about one

    return Folder
