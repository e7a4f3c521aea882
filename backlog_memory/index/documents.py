"""What the index keeps of a task or a memory."""

import re

from backlog_memory.backlog import ids
from backlog_memory.backlog.project import Project
from backlog_memory.backlog.tasks import Task, is_task_path, parse_task
from backlog_memory.base import clock, frontmatter
from backlog_memory.base.lazy import regex
from backlog_memory.index.rows import Document
from backlog_memory.memory import conflicts, header, layout
from backlog_memory.memory.entries import entries_of
from backlog_memory.notes import from_memory, from_task
from backlog_memory.notes.anchors import citations
from backlog_memory.notes.cues import Cues

_TASK_SCAFFOLDING = regex(r"<!--[^>]{0,200}-->|^#{1,2} .*|^- \[[ xX]\] (?:#\d+ )?", re.MULTILINE)
_OTHER = Document("other")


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
    links = dict.fromkeys(ids.mentioned(text, prefix), 0.75)
    links |= {ids.key_of(name): 1.0 for name in declared if ids.is_id(name)}
    return {key: weight for key, weight in links.items() if key != task.key}


def files_of(task: Task) -> list[str]:
    listed = (path.replace("\\", "/").removeprefix("./") for path in frontmatter.list_of(task.fields, "modified_files"))
    return list(dict.fromkeys([*listed, *citations(task.body)]))


def read(project: Project, path: str, text: str, entry_id: str = "") -> Document:
    if is_task_path(path):
        return _task(project, path, text)
    if place := layout.place_of(path):
        return _memory(place, text, project.prefix)
    if layout.is_knowledge_path(path) and not path.lower().endswith("/readme.md"):
        from backlog_memory.index import knowledge_documents  # these seldom change

        return knowledge_documents.read(path, text, entry_id)
    return _OTHER


def _task(project: Project, path: str, text: str) -> Document:
    task = parse_task(path, text)
    if not task or not task.readable:
        return _OTHER
    notes = from_task.read(task, Cues(project.settings.cues))
    facets = {"link": list(links_of(task, project.prefix)), "label": task.labels, "file": files_of(task)}
    return Document(
        "task", task.id, task.key, task.title, passages_of(task), notes, facets, task.status, clock.parse(task.created)
    )


def _memory(place: layout.Place, text: str, prefix: str) -> Document:
    text = conflicts.without_markers(text)
    head, notes = header.read(text), from_memory.read(place.id, text)
    passages = [entry.text for entry in entries_of(text) if not entry.superseded]
    standing = [note for note in notes if not note.retired]
    facets = {
        "link": ids.mentioned("\n".join(note.text for note in standing), prefix),
        "file": [path for note in standing for path in note.paths],
        "has": ["rejected"] if any(note.kind == "rejected" for note in standing) else [],
    }
    return Document(
        "memory", place.id, place.key, head.title, passages, notes, facets, created=clock.parse(head.updated)
    )
