"""The memory context: the JSON that builders read. `memory-context.schema.json` describes it."""

import json
from collections.abc import Iterator
from itertools import count
from typing import Any, NamedTuple

from backlog_memory.base import clock
from backlog_memory.base.errors import UsageError
from backlog_memory.base.text import byte_size
from backlog_memory.context.budget import fit, in_turns
from backlog_memory.context.for_builders import GROUPS, Material, MemoryItem, gather
from backlog_memory.context.select import Request, Sources
from backlog_memory.index import Index
from backlog_memory.knowledge.entries import Knowledge
from backlog_memory.notes.from_knowledge import statement
from backlog_memory.recall.snippets import as_rows

MAX_BYTES = 50_000

_LISTS = (*dict.fromkeys(GROUPS.values()), "taskMemory", "relatedTasks")


class _Listed(NamedTuple):
    group: str
    reference: str
    value: Any


def as_text(context: object) -> str:
    return json.dumps(context, ensure_ascii=False)


def as_json(index: Index, request: Request, budget: int | None = None) -> dict[str, Any]:
    return _fitted(gather(Sources(index), request), min(budget or MAX_BYTES, MAX_BYTES))


def _fitted(material: Material, budget: int) -> dict[str, Any]:
    totals = {name: group.size for name, group in material.knowledge.items()}
    totals |= {"taskMemory": sum(task.size for task in material.tasks), "relatedTasks": len(material.related)}
    empty = _assemble(material, [], totals)["sizeBytes"]
    room = budget - empty - len(str(budget))  # `sizeBytes` can grow to as many digits as the budget has
    if room < 0:
        smallest = next(size for size in count(empty) if size - len(str(size)) >= empty)
        raise UsageError(f"A budget of {budget} bytes cannot hold even an empty context. Give at least {smallest}.")
    kept = list(fit(_task_items(material), min(room, budget // 3), _size))
    kept += fit(_other_items(material), room - sum(map(_size, kept)), _size)
    return _assemble(material, kept, totals)


def _size(item: _Listed) -> int:
    """Measure an item in its list and in `memoryReferences`, with a separator in each."""
    return byte_size(as_text([item.value, item.reference]))


def _task_items(material: Material) -> Iterator[_Listed]:
    per_task = [map(_task_item, task.items) for task in material.tasks]
    if material.first_leads:
        yield from per_task.pop(0)
    yield from in_turns(per_task)


def _task_item(item: MemoryItem) -> _Listed:
    note = item.note
    value: dict[str, Any] = {"task_id": note.task_id, "ref": note.ref, "section": item.section, "text": note.text}
    if note.remarks:
        value |= {"stale": item.stale, "remarks": list(note.remarks)}
    return _Listed("taskMemory", note.ref, value)


def _other_items(material: Material) -> Iterator[_Listed]:
    for name, group in material.knowledge.items():
        yield from (_Listed(name, entry.id, _shape(name, entry)) for entry in group.entries)
    yield from (_Listed("relatedTasks", row["task_id"], row) for row in as_rows(material.related))


def _assemble(material: Material, items: list[_Listed], totals: dict[str, int]) -> dict[str, Any]:
    context: dict[str, Any] = {group: [item.value for item in items if item.group == group] for group in _LISTS}
    context["memoryReferences"] = list(dict.fromkeys(item.reference for item in items))
    context["omitted"] = {group: cut for group in _LISTS if (cut := totals[group] - len(context[group]))}
    if conflicted := [task.task_id for task in material.tasks if task.in_conflict]:
        context["inConflict"] = conflicted
    if unreadable := {task.task_id: task.unreadable for task in material.tasks if task.unreadable}:
        context["unreadable"] = unreadable
    context |= {"compiledAt": clock.iso(), "sizeBytes": 0}
    while context["sizeBytes"] != (size := byte_size(as_text(context))):  # the figure counts its own digits
        context["sizeBytes"] = size
    return context


def _shape(group: str, entry: Knowledge) -> Any:
    moment = clock.parse(entry.text("date"))
    timestamp = "" if moment is None else clock.iso(moment)
    description = entry.description or entry.title
    if group == "governanceRules":
        return {"id": entry.id, "rule": entry.title, "description": description, "enforcement": entry.enforcement}
    if group == "architectureLessons":
        lists = {key: entry.items(key) for key in ("benefits", "tradeoffs", "applicability")}
        origin = {"timestamp": timestamp, "source": entry.text("source") or entry.id}
        return (
            {"id": entry.id, "pattern": entry.title, "description": description, "rationale": entry.text("rationale")}
            | lists
            | origin
        )
    if group == "reasoningPatterns":
        texts = {key: entry.text(key) for key in ("context", "approach")}
        known = {key: entry.fields[key.lower()] for key in ("successRate", "usageCount") if key.lower() in entry.fields}
        lists = {key: entry.items(key) for key in ("examples", "tags")}
        return {"id": entry.id, "name": entry.title, "description": description} | texts | lists | known
    if group == "historicalIssues":
        what = {"id": entry.id, "type": entry.text("type") or "issue", "title": entry.title, "description": description}
        return what | {
            "resolution": entry.text("resolution"),
            "timestamp": timestamp,
            "scope": entry.text("scope") or "project",
            "tags": entry.items("tags"),
        }
    return statement(entry)
