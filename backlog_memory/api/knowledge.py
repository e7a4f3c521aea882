"""Writing knowledge, and keeping it true."""

from difflib import get_close_matches
from typing import Any

from backlog_memory import index
from backlog_memory.api import curation
from backlog_memory.backlog.project import Project
from backlog_memory.base import console
from backlog_memory.base.errors import NotFoundError, RefusedError
from backlog_memory.gate.policy import Gate
from backlog_memory.knowledge import entries
from backlog_memory.knowledge.entries import Knowledge
from backlog_memory.notes import from_knowledge
from backlog_memory.notes.note import canonical
from backlog_memory.recall.places import Places
from backlog_memory.recall.state import Ending, NoteStates


def listing(project: Project, *, with_retired: bool = False) -> list[dict[str, Any]]:
    found = entries.read_all(project)
    for path, reason in found.broken.items():
        console.warn_once(entries.complaint(project, path, reason))
    return [row for row in _describe(project, found.entries) if with_retired or not row["retired"]]


def view(project: Project, entry_id: str) -> dict[str, Any]:
    """Return an entry's row in the list, and as `text` its whole file."""
    path, entry = _find(project, entry_id)
    (row,) = _describe(project, {path: entry})
    return row | {"text": Gate(project).outgoing(project.tree.read(path) or "")}


def retire(project: Project, entry_id: str, reason: str) -> dict[str, Any]:
    path, entry = _find(project, entry_id)
    if entry.kind == "fact":
        raise RefusedError(
            f"{entry.id} is a fact, which has no retired state. `backlog-memory fact forget` removes it."
        )
    done = curation.retire(project, entry.id, reason)
    return {
        "id": entry.id,
        "path": project.display(path),
        "retired": True,
        "changed": done["changed"],
        "retirement": done["path"],
    }


def _find(project: Project, typed: str) -> tuple[str, Knowledge]:
    ids = entries.ids(project.tree)
    wanted = typed.strip().strip("[]`").removesuffix(".md")
    found = entries.read_all(project)
    matching = sorted(
        (entry_id != wanted, path) for path, entry_id in ids.items() if entry_id.lower() == wanted.lower()
    ) or [
        (True, path)
        for path, entry in found.entries.items()
        if "#" in wanted and from_knowledge.read(entry).is_named(canonical(wanted))
    ]
    if not matching:
        near = [entry_id for entry_id in ids.values() if entry_id.endswith(f"/{wanted}")]
        guess = " or ".join(near or get_close_matches(wanted, ids.values(), 1))
        hint = f" Did you mean {guess}?" if guess else ""
        raise NotFoundError(
            f"There is no knowledge entry {wanted}.{hint} `backlog-memory knowledge list --all` lists them."
        )
    path = matching[0][1]
    if path in found.broken:
        raise RefusedError(f"{entries.complaint(project, path, found.broken[path])} Correct the file.")
    return path, found.entries[path]


def _describe(project: Project, found: dict[str, Knowledge]) -> list[dict[str, Any]]:
    notes, gate = {path: from_knowledge.read(entry, path) for path, entry in found.items()}, Gate(project)

    def question(opened: index.Index) -> list[dict[str, Any]]:
        states, places = NoteStates(opened), Places(opened)
        rows = []
        for path, note in notes.items():
            entry, remarks, ending = found[path], places.remarks(note), states.ending(note)
            rows.append(
                {
                    "id": entry.id,
                    "kind": entry.kind,
                    "title": entry.title,
                    "date": note.date or None,
                    "stale": any(remark.stale for remark in remarks),
                    "retired": bool(ending),
                    "reason": _why_ended(opened, entry, ending) if ending else None,
                    "remarks": [remark.text for remark in remarks],
                    "path": project.display(path),
                }
            )
        return rows

    return list(map(gate.outgoing_value, index.query(project, question)))


def _why_ended(opened: index.Index, entry: Knowledge, ending: Ending) -> str:
    if ending.cause == "superseded":
        return f"Superseded by {ending.by or 'a later note'}."
    reason = opened.documents.details(ending.by) if ending.by else entry.text("retiredreason")
    return reason or "Its file says so, and gives no reason."
