"""What the index keeps of a task, a memory or a knowledge file."""

import re
from typing import Any, NamedTuple

from backlog_memory.backlog import ids
from backlog_memory.backlog.tasks import Task, is_task_path, parse_task
from backlog_memory.base import clock, frontmatter
from backlog_memory.base.lazy import regex
from backlog_memory.knowledge import entries as knowledge
from backlog_memory.memory import conflicts, header, layout
from backlog_memory.memory.entries import entries_of

_CITATION = regex(r"`(?:\./)?([^`\s:#()]{1,240}(?: [^`\s:#()]{1,80}){0,3})(?:::?[\w.:-]+|#L?[\w-]+)?`")
_TASK_SCAFFOLDING = regex(r"<!--[^>]{0,200}-->|^#{1,2} .*|^- \[[ xX]\] (?:#\d+ )?", re.MULTILINE)


class Indexed(NamedTuple):
    kind: str  # task, memory, knowledge or broken
    task_id: str
    title: str
    passages: list[str]
    status: str = ""
    created: float | None = None
    extra: dict[str, Any] = {}  # noqa: RUF012 - never changed


def citations(text: str) -> list[str]:
    """The paths that a text names in backticks, without any line number or symbol."""
    found = (match[1].replace("\\", "/").rstrip("/") for match in _CITATION.finditer(text))
    return list(dict.fromkeys(path for path in found if _could_be_path(path)))


def _could_be_path(text: str) -> bool:
    inside = not text.startswith(("/", "-", "~")) and not {"..", ".", ""} & set(text.split("/"))
    return inside and ("/" in text.partition(" ")[0] or (" " not in text and ("." in text or text.endswith("file"))))


def passages_of(task: Task) -> list[str]:
    text = _TASK_SCAFFOLDING.sub("\n", conflicts.without_markers(task.body).replace("\r", ""))
    return [part.strip() for part in re.split(r"\n\s*\n|\n(?=[-*] )", text) if part.strip()]


def links_of(task: Task, prefix: str) -> dict[str, float]:
    """The tasks that this one points at, and how firmly."""
    named = [
        *frontmatter.list_of(task.fields, "dependencies"),
        frontmatter.text_of(task.fields, "parent_task_id", "parent"),
    ]
    declared = (f"{prefix}-{name}" if name[:1].isdigit() else name for name in named)
    text = "\n".join([task.title, task.body, *frontmatter.list_of(task.fields, "references")])
    links = dict.fromkeys(ids.mentioned(text, prefix), 0.75) | {
        ids.key_of(name): 1.0 for name in declared if ids.is_id(name)
    }
    return {key: weight for key, weight in links.items() if key != task.key}


def files_of(task: Task) -> list[str]:
    listed = (path.replace("\\", "/").removeprefix("./") for path in frontmatter.list_of(task.fields, "modified_files"))
    return list(dict.fromkeys([*listed, *citations(task.body)]))


def read(path: str, text: str, prefix: str) -> Indexed | None:
    if is_task_path(path):
        return _task(path, text, prefix)
    if place := layout.place_of(path):
        return _memory(place, text, prefix)
    return _knowledge(path, text) if layout.is_knowledge_path(path) else None


def _task(path: str, text: str, prefix: str) -> Indexed | None:
    task = parse_task(path, text)
    if not task or not task.readable:
        return None
    facets = {"link": list(links_of(task, prefix)), "label": task.labels, "file": files_of(task)}
    return Indexed(
        "task", task.id, task.title, passages_of(task), task.status, clock.parse(task.created), {"facets": facets}
    )


def _memory(place: layout.Place, text: str, prefix: str) -> Indexed:
    text = conflicts.without_markers(text)
    head = header.read(text)
    entries = [entry for entry in entries_of(text) if not entry.superseded]
    notes = "\n".join(entry.text for entry in entries)
    facets = {
        "link": ids.mentioned(notes, prefix),
        "file": citations(notes),
        "has": ["rejected"] * any(entry.rejected for entry in entries),
    }
    passages = [entry.text for entry in entries]
    return Indexed(
        "memory", place.id, head.title, passages, created=clock.parse(head.updated), extra={"facets": facets}
    )


def _knowledge(path: str, text: str) -> Indexed | None:
    name = path.rpartition("/")[2].lower()
    if name == "readme.md" or name.startswith("."):
        return None
    try:
        entry = knowledge.parse(path, text)
    except ValueError as error:
        return Indexed("broken", knowledge.id_of(path), str(error), [])
    details = [entry.text(key) for key in ("context", "rationale", "resolution", "approach")] + [
        " ".join(entry.items("tags"))
    ]
    passages = [passage for passage in (entry.description, *details) if passage]
    extra = {"entry": entry, "facets": {"file": citations(entry.description)}}
    return Indexed("knowledge", entry.id, entry.title, passages, entry.kind, clock.parse(entry.text("date")), extra)
