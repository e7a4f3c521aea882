"""Reading the files that we write: memories, knowledge and retirements."""

from backlog_memory.backlog import ids
from backlog_memory.backlog.project import Project
from backlog_memory.base import clock
from backlog_memory.base.patterns import regex
from backlog_memory.memory import document, header, knowledge, layout
from backlog_memory.memory.entries import Entry, entries_of, split_links
from backlog_memory.memory.knowledge import Knowledge
from backlog_memory.notes import kinds
from backlog_memory.notes.anchors import Anchor, citations, marked
from backlog_memory.notes.note import Contents, Kind, Link, Note, canonical

_APPROACH = regex(r"(?s)(?:### )?(?:Approach: *)?(.*?)\n\W{0,4}Result\b[^\n]*(?:\n\W{0,4}Reason\W{1,4})?(.*)")


def read_memory_file(project: Project, path: str, text: str, _name: str) -> Contents:
    where = layout.parse_path(path)
    assert where
    text = document.without_markers(text)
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
    text = document.without_markers(text)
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


def read_knowledge_file(_project: Project, path: str, text: str, name: str) -> Contents:
    entry = knowledge.parse(path, text, name)
    details = [entry.text(key) for key in ("context", "rationale", "resolution", "approach")]
    passage = "\n\n".join(filter(None, [entry.description, *details, " ".join(entry.items("tags"))]))
    note, created = knowledge_note(entry, path), clock.parse(entry.text("date"))
    facets = {"task": [ids.key_of(note.task_id)] if note.task_id else []}
    return Contents(entry.id, entry.title, [passage], [note], facets, entry.kind, created, tuple(entry))


def knowledge_note(entry: Knowledge, path: str = "") -> Note:
    """Make an entry's note. One that was made of a memory's note is still that note, with its ref and its code."""
    (text, about, _), origin, patterns = split_links(statement(entry)), entry.text("source"), entry.items("paths")
    task_id = origin.partition("#")[0].lower()
    is_promoted = "#" in origin and ids.is_id(task_id)
    return Note(
        origin if is_promoted else entry.id,
        kinds.KNOWLEDGE[entry.kind],
        text,
        "knowledge",
        task_id if ids.is_id(task_id) else "",
        clock.day(clock.parse(entry.text("date"))),
        (*marked(about), *citations(text), *([Anchor("\n".join(patterns), is_pattern=True)] if patterns else [])),
        path,
        supersedes=tuple(entry.items("supersedes")),
        aliases=(entry.id,) if is_promoted else (origin,) if "#" in origin else (),
        retired=entry.retired,
        has_time=is_promoted,
    )


def statement(entry: Knowledge) -> str:
    """Join the title and the description, without saying the same thing twice."""
    if entry.description.startswith(entry.title.removesuffix("…")):
        return entry.description
    return f"{entry.title}: {entry.description}" if entry.description else entry.title


def read_retirement_file(_project: Project, path: str, text: str, _name: str) -> Contents:
    names, date, reason = knowledge.parse_retirement(text)
    ends = [Link(canonical(name), path, "retired").packed for name in names]
    return Contents(names[0], facets={"ends": ends}, created=clock.parse(date), details=reason)
