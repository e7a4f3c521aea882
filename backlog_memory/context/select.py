"""Everything that could go into a context, most relevant first. Fitting it into a budget comes later."""

import json
import time
from collections.abc import Iterator
from typing import NamedTuple

from backlog_memory.backlog import ids
from backlog_memory.backlog.project import Project
from backlog_memory.backlog.tasks import Catalog, Task
from backlog_memory.base import clock, console
from backlog_memory.base.errors import NotFoundError, UsageError
from backlog_memory.gate.policy import Gate
from backlog_memory.knowledge.entries import BUILDERS, Knowledge, complaint
from backlog_memory.lifecycle.listing import Outlook
from backlog_memory.lifecycle.ownership import owner_of
from backlog_memory.lifecycle.plan import is_parked
from backlog_memory.memory import conflicts, header, layout
from backlog_memory.memory.entries import Entry, entries_of
from backlog_memory.memory.layout import Place
from backlog_memory.memory.templates import Boilerplate
from backlog_memory.recall import current, index, related, stale
from backlog_memory.recall.search import Hit
from backlog_memory.recall.wording import words_of

ISSUE_DAYS = 30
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
_MOST_MEMORIES_WITH_REJECTIONS = 200
_LASTING_SECTIONS = ("decision", "question", "critical", "conclusion", "root cause", "blocked")


class Request(NamedTuple):
    task_id: str | None = None
    builder: str | None = None
    module: str | None = None
    advisory: bool = False


class Note(NamedTuple):
    ref: str
    section: str
    text: str
    remarks: list[stale.Remark]
    position: int
    lasting: bool  # a decision, a rejected approach or an open question


class TaskNotes(NamedTuple):
    task_id: str
    title: str
    path: str | None
    in_conflict: bool
    notes: list[Note]  # masked, in the order in which they are kept


class Material(NamedTuple):
    tasks: list[TaskNotes]
    first_leads: bool  # the first task was asked for, or is the branch's
    knowledge: dict[str, list[Knowledge]]  # by group; not yet masked, since most may never be shown
    related: list[Hit]
    complaints: list[str]


def gather(project: Project, request: Request, *, complain: bool = False) -> Material:
    if request.builder and request.builder.lower() not in BUILDERS:
        raise UsageError(f"There is no builder {request.builder!r}. Choose one of: {', '.join(BUILDERS)}.")
    material = index.consult(project, lambda db: _Gatherer(project, db, request).material())
    for message in material.complaints if complain else ():
        console.remark(message)
    return material


class _Gatherer:
    def __init__(self, project: Project, db: index.Database, request: Request) -> None:
        self.project, self.db, self.request = project, db, request
        self.catalog = Catalog(project.tree)
        self.outlook = Outlook(project)
        self.boilerplate = Boilerplate(project)
        self.gate = Gate(project)

    def material(self) -> Material:
        chosen, first_leads = self._choose()
        keys, tasks = {key for key, _ in chosen}, [task for _, task in chosen if task]
        notes = [self._notes(key, task) for key, task in chosen]
        hits = (
            related.rank(self.project, self.db, tasks[0], _RELATED + len(keys) - 1, by_time_alone=False)
            if tasks
            else []
        )
        broken = self.db.execute("SELECT folder, name, entry FROM docs WHERE kind = 'broken'").fetchall()
        return Material(
            notes,
            first_leads,
            self._knowledge(tasks, keys),
            [hit for hit in hits if ids.key_of(hit.task_id) not in keys][:_RELATED],
            [complaint(self.project, f"{folder}/{name}", reason) for folder, name, reason in broken],
        )

    def _choose(self) -> tuple[list[tuple[str, Task | None]], bool]:
        if self.request.task_id:
            key = ids.key_of(ids.qualify(self.request.task_id, self.project.prefix))
            if not self.catalog.find(key) and not layout.find(self.project.tree, key):
                raise NotFoundError(f"There is no task {key}. `backlog task list` shows the ids.")
            return [(key, self.catalog.find(key))], True
        started = [
            task for task in current.started_in(self.project, self.catalog, self.db) if not self._is_parked(task)
        ]
        leader = current.branch_task(self.project, self.catalog, lambda: started)
        started.sort(key=lambda task: task != leader)
        return list({task.key: task for task in started}.items()), leader in started

    def _is_parked(self, task: Task) -> bool:
        place = self.outlook.find(task.key)
        return bool(
            place and place.archived and is_parked(task, header.read(self.project.tree.read_or_empty(place.path)))
        )

    def _notes(self, key: str, task: Task | None) -> TaskNotes:
        place = self.outlook.find(key)
        text = self.project.tree.read_or_empty(place.path) if place else ""
        head, in_conflict = header.read(text), bool(conflicts.find(text))
        title = self.gate.outgoing(task.title if task else head.title)
        if not place or (task and not in_conflict and owner_of(head, place.key, self.catalog) != task):
            return TaskNotes(task.id if task else key, title, None, False, [])
        task_id = task.id if task else place.id
        entries = [
            entry for entry in entries_of(conflicts.without_markers(text, keep_sides=False)) if not entry.superseded
        ]
        written = self.boilerplate.notes(entries, task)
        shown = [entry for entry in entries if not self.boilerplate.is_stock(entry)] if written else []
        mask, remarks = self.gate.masker(text) if shown else str, stale.remarks(self.project, place, task, written)
        notes = [
            Note(
                f"{task_id}#{entry.hash}",
                mask(entry.section),
                mask(entry.text),
                remarks.get(entry.hash, []),
                at,
                _is_lasting(entry),
            )
            for at, entry in enumerate(shown)
        ]
        notes.sort(key=lambda note: (note.lasting, shown[note.position].time, note.position), reverse=True)
        return TaskNotes(task_id, title, self.project.display(place.path), in_conflict, notes)

    def _knowledge(self, tasks: list[Task], own_keys: set[str]) -> dict[str, list[Knowledge]]:
        stored = self.db.execute(
            "SELECT entry, created FROM docs WHERE kind = 'knowledge' AND status != 'fact' ORDER BY name"
        )
        dated = [
            *((Knowledge(*json.loads(entry)), created) for entry, created in stored),
            *self._rejected_approaches(own_keys),
        ]
        topic = {word for task in tasks[:3] for word in words_of(" ".join([task.title, *task.labels])) if len(word) > 2}
        wanted = [pair for pair in dated if self._is_wanted(*pair)]
        wanted.sort(key=lambda pair: (*self._relevance(pair[0], topic), pair[1] or 0), reverse=True)
        groups: dict[str, list[Knowledge]] = {group: [] for group in GROUPS.values()}
        for entry, _ in wanted:
            groups[GROUPS[entry.kind]].append(entry)
        return groups

    def _is_wanted(self, entry: Knowledge, created: float | None) -> bool:
        if entry.enforcement == "deprecated" or not entry.fits(self.request.builder, self.request.module):
            return False
        if entry.kind == "issue":
            return created is None or created // clock.DAY >= time.time() // clock.DAY - ISSUE_DAYS
        return entry.kind != "rule" or entry.enforcement == "strict" or self.request.advisory

    def _relevance(self, entry: Knowledge, topic: set[str]) -> tuple[bool, int, int]:
        aimed = bool(self.request.builder and entry.items("builders")) + bool(
            self.request.module and entry.items("modules")
        )
        shared = (
            topic.intersection(words_of(" ".join([entry.title, entry.description[:500], *entry.items("tags")])))
            if topic
            else ()
        )
        return entry.enforcement == "strict", aimed, len(shared)

    def _rejected_approaches(self, own_keys: set[str]) -> Iterator[tuple[Knowledge, float | None]]:
        """An approach has no date of its own, so it goes by its memory's."""
        oldest = time.time() - (ISSUE_DAYS + 1) * clock.DAY if self.project.settings.stamp else 0
        holders = (
            "SELECT folder, name FROM facets JOIN docs ON id = doc WHERE facet = 'has' AND value = 'rejected' AND "
            "coalesce(created, 9e99) >= ? ORDER BY created DESC LIMIT ?"
        )
        for folder, name in self.db.execute(holders, (oldest, _MOST_MEMORIES_WITH_REJECTIONS)).fetchall():
            place = layout.place_of(f"{folder}/{name}")
            if place and place.key not in own_keys:
                text = conflicts.without_markers(self.project.tree.read_or_empty(place.path), keep_sides=False)
                updated = self.outlook.updated(place, header.read(text)) or ""
                rejected = (entry for entry in entries_of(text) if entry.rejected and not entry.superseded)
                yield from ((_as_issue(place, entry, updated), clock.parse(updated)) for entry in rejected)


def _is_lasting(entry: Entry) -> bool:
    return entry.rejected or any(word in entry.section.lower() for word in _LASTING_SECTIONS)


def _as_issue(place: Place, entry: Entry, date: str) -> Knowledge:
    approach = entry.note.partition("\n**Result")[0].removeprefix("### ").removeprefix("Approach:").strip()
    reason = entry.text.partition("**Reason**:")[2].strip()
    fields = {"kind": "issue", "type": "rejected-approach", "date": date, "resolution": reason}
    return Knowledge(f"{place.id}#{entry.hash}", f"Rejected in {place.id}", approach, fields)


def masked(gate: Gate, entry: Knowledge) -> Knowledge:
    texts = [entry.id, entry.title, entry.description, *(f"{key}: {value}" for key, value in entry.fields.items())]
    mask = gate.masker("\n\n".join(texts))
    fields = {
        key: mask(value) if isinstance(value, str) else list(map(mask, value)) if isinstance(value, list) else value
        for key, value in entry.fields.items()
    }
    return Knowledge(mask(entry.id), mask(entry.title), mask(entry.description), fields)


def statement(entry: Knowledge) -> str:
    """Title and description as one text, without saying the same thing twice."""
    if entry.description.startswith(entry.title.removesuffix("…")):
        return entry.description
    return f"{entry.title}: {entry.description}" if entry.description else entry.title
