"""Each knowledge file is a note."""

from backlog_memory.backlog import ids
from backlog_memory.base import clock
from backlog_memory.knowledge.entries import Knowledge
from backlog_memory.notes import kinds
from backlog_memory.notes.anchors import citations
from backlog_memory.notes.note import Note


def read(entry: Knowledge) -> Note:
    text, origin, moment = statement(entry), entry.text("source"), clock.parse(entry.text("date"))
    task_id = origin.partition("#")[0].lower()
    return Note(
        entry.id,
        kinds.KNOWLEDGE[entry.kind],
        text,
        "knowledge",
        task_id if ids.is_id(task_id) else "",
        clock.iso(moment)[:10] if moment else "",
        paths=tuple(citations(text)),
        patterns=tuple(entry.items("paths")),
        supersedes=tuple(entry.items("supersedes")),
        aliases=(origin,) if "#" in origin else (),
        retired=entry.retired,
    )


def statement(entry: Knowledge) -> str:
    """Title and description as one text, without saying the same thing twice."""
    if entry.description.startswith(entry.title.removesuffix("…")):
        return entry.description
    return f"{entry.title}: {entry.description}" if entry.description else entry.title
