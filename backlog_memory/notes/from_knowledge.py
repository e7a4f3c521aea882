"""Reading a knowledge file, which is one note."""

from backlog_memory.backlog import ids
from backlog_memory.backlog.project import Project
from backlog_memory.base import clock
from backlog_memory.knowledge import entries
from backlog_memory.knowledge.entries import Knowledge
from backlog_memory.memory.entries import split_links
from backlog_memory.notes import kinds
from backlog_memory.notes.anchors import Anchor, citations, marked
from backlog_memory.notes.note import Contents, Note


def read_file(_project: Project, path: str, text: str, name: str) -> Contents:
    entry = entries.parse(path, text, name)
    details = [entry.text(key) for key in ("context", "rationale", "resolution", "approach")]
    passage = "\n\n".join(filter(None, [entry.description, *details, " ".join(entry.items("tags"))]))
    note, created = read(entry, path), clock.parse(entry.text("date"))
    facets = {"task": [ids.key_of(note.task_id)] if note.task_id else []}
    return Contents(entry.id, entry.title, [passage], [note], facets, entry.kind, created, tuple(entry))


def read(entry: Knowledge, path: str = "") -> Note:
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
