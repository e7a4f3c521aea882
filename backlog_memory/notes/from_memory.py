"""Reading a memory: each entry is a note."""

from backlog_memory.backlog import ids
from backlog_memory.backlog.project import Project
from backlog_memory.base import clock
from backlog_memory.base.lazy import regex
from backlog_memory.memory import conflicts, header, layout
from backlog_memory.memory.entries import Entry, entries_of, split_links
from backlog_memory.notes import kinds
from backlog_memory.notes.anchors import citations, marked
from backlog_memory.notes.note import Contents, Kind, Note

_APPROACH = regex(r"(?s)(?:### )?(?:Approach: *)?(.*?)\n\W{0,4}Result\b[^\n]*(?:\n\W{0,4}Reason\W{1,4})?(.*)")


def read_file(project: Project, path: str, text: str, _name: str) -> Contents:
    where = layout.place_of(path)
    assert where
    text = conflicts.without_markers(text)
    head, entries = header.read(text), entries_of(text)
    notes = notes_of(entries, where.id, head.updated[:10], path)
    standing = [note for note in notes if not note.retired]
    facets = {
        "link": ids.mentioned("\n".join(note.text for note in standing), project.prefix),
        "file": [cited for note in standing for cited in note.paths],
        "has": ["rejected"] if any(note.kind == "rejected" for note in standing) else [],
    }
    passages = [_passage(entry, note) for entry, note in zip(entries, notes, strict=True)]
    return Contents(where.id, head.title, passages, notes, facets, created=clock.parse(head.updated))


def _passage(entry: Entry, note: Note) -> str:
    """Return what search looks in and quotes. An approach is given without its block's markup."""
    if entry.superseded:
        return ""
    if not entry.text.startswith("### Approach:"):
        return entry.text
    return " ".join([kinds.KINDS[note.kind].label + note.text, *(path for path in note.paths if path not in note.text)])


def read(task_id: str, text: str) -> list[Note]:
    """List a memory's notes, struck ones too. An entry without a time goes by its memory's."""
    text = conflicts.without_markers(text)
    return notes_of(entries_of(text), task_id, header.read(text).updated[:10])


def notes_of(entries: list[Entry], task_id: str, date: str = "", home: str = "") -> list[Note]:
    return [note_of(entry, task_id, date, home, position) for position, entry in enumerate(entries)]


def note_of(entry: Entry, task_id: str, date: str = "", home: str = "", position: int = 0) -> Note:
    is_struck, time = entry.superseded, entry.time
    written, about, replaced = split_links(entry.unstruck.note)
    kind, text = _classify(entry, written)
    return Note(
        f"{task_id}#{entry.hash}",
        kind,
        text,
        "memory",
        task_id,
        time[:10] or date,
        tuple(dict.fromkeys([*marked(about), *citations(text)])),
        home,
        position,
        supersedes=tuple(replaced),
        aliases=(f"{task_id}#{entry.unstruck.hash}",) if is_struck else (),
        retired=is_struck,
        has_time=bool(time),
        undated_text="" if time or entry.text.startswith("### Approach:") else entry.text,
        is_opening=not (time or position) and _is_description_slot(entry),
    )


def _is_description_slot(entry: Entry) -> bool:
    is_paragraph = entry.raw.startswith(entry.text.partition("\n")[0])
    return is_paragraph and entry.section.lower().endswith("context")


def _classify(entry: Entry, text: str) -> tuple[Kind, str]:
    if approach := _APPROACH.fullmatch(text):
        what, why = approach[1].strip(), approach[2].strip()
        return "rejected" if entry.rejected else "decision", f"{what} — {why}" if why else what
    labelled, rest = kinds.split_label(text)
    return labelled or kinds.of_section(entry.section), rest.removeprefix("### ")
