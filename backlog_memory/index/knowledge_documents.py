"""What the index keeps of a knowledge file."""

import json

from backlog_memory.base import clock
from backlog_memory.index.rows import Document
from backlog_memory.knowledge import entries as knowledge
from backlog_memory.notes import from_knowledge


def read(path: str, text: str, entry_id: str) -> Document:
    try:
        entry = knowledge.parse(path, text, entry_id)
    except ValueError as error:
        return Document("broken", knowledge.id_of(path), entry=str(error))
    details = [entry.text(key) for key in ("context", "rationale", "resolution", "approach")]
    passages = [passage for passage in (entry.description, *details, " ".join(entry.items("tags"))) if passage]
    return Document(
        "knowledge",
        entry.id,
        entry.id,
        entry.title,
        passages,
        [from_knowledge.read(entry)],
        status=entry.kind,
        created=clock.parse(entry.text("date")),
        entry=json.dumps(entry),
    )
