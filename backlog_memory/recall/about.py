"""The notes about a file: those that cite it, and those of the commits and tasks that changed it."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from backlog_memory.backlog.project import Project
from backlog_memory.base.lazy import regex
from backlog_memory.notes.note import KINDS, Note
from backlog_memory.recall import links
from backlog_memory.recall.bearing import CITED, FLOOR, FOLDER, Bearing
from backlog_memory.recall.index import Database
from backlog_memory.recall.shelf import Doc, Shelf
from backlog_memory.recall.stale import Staleness
from backlog_memory.recall.trails import Touch, Trails

REUSED = "an archived task whose id was reused"

_MOST_NOTES = 20
_MOST_SENTENCES = 5  # from tasks, whose notes nobody wrote for this purpose
_MOST_TASKS = 40
_MOST_COMMITS = 60
_FADING_CHANGES = 20  # after this many changes to the file, a note weighs half
_WORTH = {"rejected": 1.0, "constraint": 1.0, "decision": 0.9, "lesson": 0.9, "question": 0.7, "note": 0.3}
_WILDCARDS = regex(r"\[.*\]|\\.|[*?/]")


class Found(NamedTuple):
    note: Note
    path: str
    stale: str  # a remark, or empty
    reused: bool = False  # it is of an archived task, whose id now means another

    def as_json(self) -> dict[str, object]:
        shown = {name: getattr(self.note, name) for name in ("ref", "kind", "text", "source")}
        return shown | {"date": self.note.date or None, "stale": bool(self.stale)}


class Candidate(NamedTuple):
    note: Note
    home: Doc
    bearing: float  # on the file, from 0 to 1
    later: int = 0  # roughly how often the file has changed since

    @property
    def weight(self) -> float:
        return self.bearing * self.note.strength * _WORTH[self.note.kind] / (1 + self.later / _FADING_CHANGES)


def notes_about(project: Project, db: Database, paths: Iterable[str], *, unasked: bool = False) -> list[Found]:
    """The notes that still hold, rejections and constraints first. Paths are from the top of the repository."""
    trails = Trails(project, db)
    found: dict[str, Found] = {}
    for path in paths:
        file = File(project, db, path, trails)
        for candidate in file.best(unasked=unasked):
            found.setdefault(candidate.note.ref, file.found(candidate))
    return sorted(found.values(), key=lambda one: KINDS.index(one.note.kind))


class File:
    def __init__(self, project: Project, db: Database, path: str, trails: Trails | None = None) -> None:
        self.project, self.db, self.path = project, db, path
        self.shelf, self.trails = Shelf(db), trails or Trails(project, db)
        self.staleness = Staleness(project, db, self.trails)
        self.bearing = Bearing(project, path)

    @cached_property
    def spellings(self) -> set[str]:
        return self.trails.spellings(self.path)

    @cached_property
    def touches(self) -> list[Touch]:
        return self.trails.of(self.path)

    def best(self, *, unasked: bool = False) -> list[Candidate]:
        """Weightiest first. A task that is waiting is not offered to agents unasked."""
        candidates = [one for one in self.standing(self._candidates()) if one.bearing >= FLOOR]
        if unasked:
            candidates = [one for one in candidates if not self.is_waiting(one.home)]
        candidates.sort(key=lambda one: (one.weight, one.note.date), reverse=True)
        surplus = [one for one in candidates if one.note.source == "task"][_MOST_SENTENCES:]
        return [one for one in candidates if one not in surplus][:_MOST_NOTES]

    def found(self, candidate: Candidate) -> Found:
        is_stale = self.staleness.is_stale(candidate.note, candidate.home, self.path)
        remark = f"possibly stale: `{self.path}` has changed since" if is_stale else ""
        return Found(candidate.note, self.path, remark, self.shelf.is_reused(candidate.home))

    def standing(self, candidates: Iterable[Candidate]) -> list[Candidate]:
        """Those that still hold, each text once. Knowledge speaks for the note that it was made of."""
        listed = sorted(candidates, key=lambda one: (one.note.source != "knowledge", -one.bearing, one.later))
        ended = links.superseded(self.db, (one.note for one in listed))
        promoted = {name for one in listed if one.note.source == "knowledge" for name in one.note.names[1:]}
        by_text: dict[str, Candidate] = {}
        for one in listed:
            if one.note.ref not in ended and (one.note.source != "memory" or one.note.names[0] not in promoted):
                by_text.setdefault(one.note.text, one)
        return list(by_text.values())

    def is_waiting(self, doc: Doc) -> bool:
        task = self.shelf.task_of(doc)
        return bool(task and self.project.workflow.state(task.status, task.folder) == "waiting")

    def _candidates(self) -> Iterator[Candidate]:
        yield from self.citing()
        explained = [touch for touch in self.touches if not touch.swept and touch.status != "moved"]
        by_seq = {touch.seq: touch for touch in explained}
        for doc in sorted(self.shelf.of_commits(by_seq), key=lambda doc: -(doc.seq or 0))[:_MOST_COMMITS]:
            yield from self.through_work(doc, [by_seq[doc.seq or 0]])
        for task, touches in self._by_task(touch for touch in explained if touch.is_work).items():
            yield from self.through_work(task, touches)

    def citing(self) -> Iterator[Candidate]:
        """The notes that name the file, or that are tied to a folder or a pattern that holds it."""
        folders = {self.path[:at] for at, char in enumerate(self.path) if char == "/"}
        docs = [*self.shelf.with_facet("cited", self.spellings | folders), *self.shelf.with_facet("has", ["patterns"])]
        for doc in dict.fromkeys(docs):
            for note in self.shelf.notes(doc):
                is_tied = note.source in ("memory", "knowledge") and not folders.isdisjoint(note.paths)
                if not self.spellings.isdisjoint(note.paths):
                    yield Candidate(note, doc, self.bearing.of_citing(note), self._changes_since(note.date))
                elif is_tied or self._matches(note.patterns):
                    yield Candidate(note, doc, FOLDER if is_tied else CITED)

    def through_work(self, doc: Doc, touches: list[Touch]) -> Iterator[Candidate]:
        """The notes of a commit or a task that changed the file, unless they say that they are about others."""
        later = sum(touch.is_work for touch in self.touches if touch.seq > touches[0].seq)
        notes, title = self.shelf.notes(doc), self.shelf.title(doc)
        size = touches[0].size if doc.seq else self.shelf.files_changed({touch.tasks for touch in touches})
        for note in notes:
            if note.source == "commit" or not any(map(self.trails.is_file_name, note.paths)):
                yield Candidate(note, doc, self.bearing.of(note, len(touches) / max(size, 1), title), later)

    def _by_task(self, touches: Iterable[Touch]) -> dict[Doc, list[Touch]]:
        found: dict[Doc, list[Touch]] = {}
        for touch in touches:
            for task in filter(None, (self.shelf.task_at(key, touch.time) for key in touch.tasks.split())):
                found.setdefault(task, []).append(touch)
            if len(found) >= _MOST_TASKS:
                break
        return found

    def _changes_since(self, date: str) -> int:
        return sum(day > date for day in self._days) if date else 0

    @cached_property
    def _days(self) -> list[str]:
        return [touch.date for touch in self.touches if touch.is_work]

    def _matches(self, patterns: tuple[str, ...]) -> bool:
        """The library that matches them is slow to import, and a pattern's plain parts rule out most files."""
        may_match = any(all(part in self.path for part in _WILDCARDS.split(pattern)) for pattern in patterns)
        return may_match and self.project.matcher(patterns)(self.path)
