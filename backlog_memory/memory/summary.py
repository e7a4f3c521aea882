"""A memory as plain data."""

from collections.abc import Callable
from typing import Any

from backlog_memory.base.text import decode, encode
from backlog_memory.memory import conflicts, header
from backlog_memory.memory.document import parse
from backlog_memory.memory.entries import entry_of


def parse_memory_markdown(text: str) -> dict[str, Any]:
    """Return `{task_id, title, created, updated, sections: [{name, entries: [{ref, text}]}]}` for any text."""
    text = decode(encode(text))
    return summarise(text, header.read(text).task_id)


def summarise(text: str, task_id: str, mask: Callable[[str], str] = str) -> dict[str, Any]:
    text = conflicts.without_markers(text)
    head, document = header.read(text), parse(text)
    sections = []
    for section in document.sections:
        entries = filter(None, (entry_of(document, section.name, block.text) for block in section.blocks))
        listed = [{"ref": f"{task_id}#{entry.hash}", "text": mask(entry.text)} for entry in entries]
        if section.heading or listed:
            sections.append({"name": mask(section.name), "entries": listed})
    stamps = {"created": head.created or None, "updated": head.updated or None}
    return {"task_id": task_id, "title": mask(head.title), **stamps, "sections": sections}
