"""The memory context: the JSON that builders read. `memory-context.schema.json` describes it."""

import json
import time
from collections import Counter
from collections.abc import Iterator
from itertools import chain, count
from typing import Any, NamedTuple

from backlog_memory.backlog import ids
from backlog_memory.backlog.tasks import Task
from backlog_memory.base import clock
from backlog_memory.base.errors import UsageError
from backlog_memory.base.text import VAGUE_WORDS, byte_size, words_of
from backlog_memory.gate.policy import Gate
from backlog_memory.history.index import Index
from backlog_memory.memory.entries import Entry
from backlog_memory.memory.knowledge import Knowledge
from backlog_memory.notes import from_memory
from backlog_memory.notes.from_memory import statement
from backlog_memory.notes.note import Note
from backlog_memory.recall.related import RelatedTasks, vocabulary_if_possible
from backlog_memory.recall.search import SearchHit, as_rows
from backlog_memory.recall.shown import masked
from backlog_memory.reports import Request
from backlog_memory.reports.markdown import fit, in_turns
from backlog_memory.reports.selection import ISSUE_DAYS, Chosen, OwnNotes, ReportInputs, is_recent

# In the order in which they are kept when space is short.
GROUPS = {
    "rule": "governanceRules",
    "requirement": "projectRequirements",
    "lesson": "architectureLessons",
    "decision": "architectureLessons",
    "pattern": "reasoningPatterns",
    "issue": "historicalIssues",
    "qa": "qaInsights",
}

_RELATED = 3
_MAX_MEMORIES_WITH_REJECTIONS = 200
_LISTS = (*dict.fromkeys(GROUPS.values()), "taskMemory", "relatedTasks")
MAX_BYTES = 50_000

Dated = tuple[Knowledge, float | None]


class _JsonItem(NamedTuple):
    group: str
    reference: str
    value: Any


def as_text(context: object) -> str:
    return json.dumps(context, ensure_ascii=False)


def as_json(index: Index, request: Request) -> dict[str, Any]:
    """Compile the context. Items are masked one by one as they are given room, since most may never be shown."""
    inputs, budget = ReportInputs(index), min(request.budget or MAX_BYTES, MAX_BYTES)
    entries, choice = list(_knowledge(inputs, request)), inputs.choose(request.task_id)
    keys, tasks = {chosen.key for chosen in choice.tasks}, [chosen.task for chosen in choice.tasks if chosen.task]
    knowledge = _ordered([*entries, *_recent_rejections(inputs, keys)], request, tasks)
    related = as_rows(_related(inputs, tasks[0], keys)) if tasks else []
    memories = {chosen.task_id: inputs.own_notes(chosen) for chosen in choice.tasks}
    notes = {task_id: _with_opening(memory, task_id) for task_id, memory in memories.items()}
    totals = Counter(GROUPS[entry.kind] for entry in knowledge)
    totals.update(taskMemory=sum(map(len, notes.values())), relatedTasks=len(related))

    empty = _assemble([], totals, memories)["sizeBytes"]
    room = budget - empty - len(str(budget))  # `sizeBytes` can grow to as many digits as the budget has
    if room < 0:
        smallest = next(size for size in count(empty) if size - len(str(size)) >= empty)
        raise UsageError(f"A budget of {budget} bytes cannot hold even an empty context. Give at least {smallest}.")
    of_tasks = [_task_items(inputs, memories[task_id], own) for task_id, own in notes.items()]
    leader = of_tasks.pop(0) if choice.first_leads else ()
    kept = list(fit(chain(leader, in_turns(of_tasks)), min(room, budget // 3), _size))
    kept += fit(_other_items(inputs.gate, knowledge, related), room - sum(map(_size, kept)), _size)
    return _assemble(kept, totals, memories)


def _with_opening(memory: OwnNotes, task_id: str) -> list[Note]:
    """List a memory's notes, the most needed first. Once it has any, builders are given its opening too."""
    notes = memory.by_need()
    opening = from_memory.note_of(memory.entries[0], task_id) if notes and memory.notes[0].passage else None
    return [*notes, opening._replace(anchors=())] if opening and opening.is_opening else notes


def _task_items(inputs: ReportInputs, memory: OwnNotes, notes: list[Note]) -> Iterator[_JsonItem]:
    mask = inputs.masker.within(memory.text)
    for note in notes:
        remarks, entry = inputs.places.remarks(note), memory.entries[note.passage]
        shown = masked(note._replace(text=entry.text), mask, (remark.text for remark in remarks))
        value = {"task_id": shown.task_id, "ref": shown.ref, "section": mask(entry.section), "text": shown.text}
        said = {"stale": any(remark.stale for remark in remarks), "remarks": list(shown.remarks)} if remarks else {}
        yield _JsonItem("taskMemory", shown.ref, value | said)


def _other_items(gate: Gate, knowledge: list[Knowledge], related: list[dict[str, Any]]) -> Iterator[_JsonItem]:
    for group in _LISTS:
        entries = (_masked_entry(gate, entry) for entry in knowledge if GROUPS[entry.kind] == group)
        yield from (_JsonItem(group, entry.id, _shape(group, entry)) for entry in entries)
    yield from (_JsonItem("relatedTasks", row["task_id"], row) for row in related)


def _knowledge(inputs: ReportInputs, request: Request) -> Iterator[Dated]:
    for one in inputs.knowledge(request):
        if one.entry.kind != "rule" or one.entry.enforcement == "strict" or request.advisory:
            yield one.entry, one.created


def _recent_rejections(inputs: ReportInputs, own_keys: set[str]) -> Iterator[Dated]:
    """Yield what other tasks have lately rejected.

    Builders know another task's rejected approach as an issue. It has no date, so it goes by its memory's.
    """
    since = time.time() - (ISSUE_DAYS + 1) * clock.DAY if inputs.project.settings.stamp else 0
    holders = inputs.index.documents.memories_with_rejections(since, _MAX_MEMORIES_WITH_REJECTIONS)
    places = {doc.path: place for place, doc in enumerate(holders)}
    others = inputs.memories.among({doc.key for doc in holders} - own_keys)
    for memory in sorted(others, key=lambda memory: places.get(memory.file.place.path, 0)):
        updated = inputs.memories.updated(memory)
        moment = clock.parse(updated)
        if is_recent(moment) and ids.key_of(memory.task_id) not in own_keys:
            own = inputs.own_notes(Chosen(memory.task_id, memory.task, memory))
            pairs = ((note, own.entries[note.passage]) for note in own.notes)
            yield from ((_in_issue_fields(note, entry, updated), moment) for note, entry in pairs if entry.rejected)


def _in_issue_fields(note: Note, entry: Entry, date: str) -> Knowledge:
    """Turn a rejected approach into an issue.

    The note's text joins the approach and its reason, which builders read apart.
    """
    approach = entry.note.partition("\n**Result")[0].removeprefix("### ").removeprefix("Approach:").strip()
    reason = entry.text.partition("**Reason**:")[2].strip()
    fields = {"kind": "issue", "type": "rejected-approach", "date": date, "resolution": reason}
    return Knowledge(note.ref, f"Rejected in {note.task_id}", approach, fields)


def _ordered(dated: list[Dated], request: Request, tasks: list[Task]) -> list[Knowledge]:
    """Sort entries: strict ones, those for this builder or module, those with the tasks' words, then the latest."""
    topic = {word for task in tasks[:3] for word in words_of(" ".join([task.title, *task.labels]))} - VAGUE_WORDS
    aims = [key for key, asked in (("builders", request.builder), ("modules", request.module)) if asked]

    def relevance(pair: Dated) -> tuple[bool, int, int, float]:
        entry, moment = pair
        words = words_of(" ".join([entry.title, entry.description[:500], *entry.items("tags")])) if topic else []
        aimed = [key for key in aims if entry.items(key)]
        return entry.enforcement == "strict", len(aimed), len(topic.intersection(words)), moment or 0

    return [entry for entry, _ in sorted(dated, key=relevance, reverse=True)]


def _masked_entry(gate: Gate, entry: Knowledge) -> Knowledge:
    texts = [entry.id, entry.title, entry.description, *(f"{key}: {value}" for key, value in entry.fields.items())]
    mask = gate.masker("\n\n".join(texts))

    def masked_field(value: object) -> object:
        if isinstance(value, list):
            return list(map(mask, value))
        return mask(value) if isinstance(value, str) else value

    fields = {key: masked_field(value) for key, value in entry.fields.items()}
    return Knowledge(mask(entry.id), mask(entry.title), mask(entry.description), fields)


def _related(inputs: ReportInputs, task: Task, own_keys: set[str]) -> list[SearchHit]:
    related = RelatedTasks(inputs.index, task, vocabulary_if_possible(inputs.index))
    hits = related.ranked(_RELATED + len(own_keys) - 1, by_time_alone=False)
    return [hit for hit in hits if ids.key_of(hit.task_id) not in own_keys][:_RELATED]


def _size(item: _JsonItem) -> int:
    """Measure an item in its list and in `memoryReferences`, with a separator in each."""
    return byte_size(as_text([item.value, item.reference]))


def _assemble(items: list[_JsonItem], totals: Counter[str], memories: dict[str, OwnNotes]) -> dict[str, Any]:
    context: dict[str, Any] = {group: [item.value for item in items if item.group == group] for group in _LISTS}
    context["memoryReferences"] = list(dict.fromkeys(item.reference for item in items))
    context["omitted"] = {group: cut for group in _LISTS if (cut := totals[group] - len(context[group]))}
    if conflicted := [task_id for task_id, memory in memories.items() if memory.in_conflict]:
        context["inConflict"] = conflicted
    if unreadable := {task_id: memory.unreadable for task_id, memory in memories.items() if memory.unreadable}:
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
        what = {"id": entry.id, "pattern": entry.title, "description": description}
        return what | {"rationale": entry.text("rationale")} | lists | origin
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
