"""What the markdown context selects, masked and ready to be fitted."""

from collections.abc import Collection, Iterable
from itertools import islice
from typing import NamedTuple

from backlog_memory.context.handover import FileList, Handover, hand_over, list_files
from backlog_memory.context.neighbours import Neighbour, neighbours, relevant_knowledge
from backlog_memory.context.relevance import Known, Reason, RelevanceFilter
from backlog_memory.context.select import Choice, Chosen, Request, Sources
from backlog_memory.context.task_text import gist
from backlog_memory.context.work import NO_CHANGES, work_on
from backlog_memory.knowledge.entries import Knowledge
from backlog_memory.notes.masking import Masked
from backlog_memory.notes.note import Note
from backlog_memory.recall import changed, stored
from backlog_memory.recall.stored import Stored

_MAX_KNOWLEDGE = 40
_MAX_NOTES = 8


class Labelled(NamedTuple):
    note: Masked
    label: str | None = None  # where its kind would say too little


class RelatedTask(NamedTuple):
    task_id: str
    title: str
    remark: str
    notes: list[Masked]


class Briefing(NamedTuple):
    handovers: list[Handover]
    also_started: list[str]  # ids
    unassigned: FileList  # uncommitted, while nothing says whose they are
    standing: list[Labelled]
    bearing: list[Labelled]
    related: list[RelatedTask]
    other_knowledge: int
    other_tasks: int
    files: list[str]  # not masked, and not shown: for finding work elsewhere


def for_session(sources: Sources, request: Request) -> Briefing:
    return _Briefer(sources, request).brief()


def for_task(sources: Sources, task_id: str, given: Collection[str]) -> Briefing:
    """For a session that has had its start, and with it the standing rules."""
    whole = _Briefer(sources, Request(task_id), given).brief()
    return whole._replace(standing=[], other_knowledge=0, other_tasks=0)


class _Briefer:
    def __init__(self, sources: Sources, request: Request, given: Collection[str] = ()) -> None:
        self.sources, self.request, self.given = sources, request, given
        self.said: set[str] = set()

    def brief(self) -> Briefing:
        sources = self.sources
        focus, others = _split(sources.choose(self.request.task_id))
        works = [work_on(sources, one.task, alone=len(focus) == 1) if one.task else NO_CHANGES for one in focus]
        unassigned = changed.uncommitted_code(sources.project) if len(focus) > 1 and not sources.branch_task else []
        files = list(dict.fromkeys([*unassigned, *(path for work in works for path in work.files)]))
        handovers = [hand_over(sources, *pair, self.given) for pair in zip(focus, works, strict=True)]
        self.said.update(gist(one.note.text) for handover in handovers for one in handover.memory)

        commits = {commit.id for work in works for commit in work.commits}
        floor = RelevanceFilter(sources, [one.task for one in focus if one.task], files, commits)
        standing, optional = self._knowledge()
        relevant = relevant_knowledge(floor, optional)[:_MAX_KNOWLEDGE]
        bearing = [_entry(floor, known) for known in relevant if self._is_new(known.stored.note)]
        bearing += self._notes(floor, floor.notes_on_files())
        related = [self._related_task(floor, neighbour) for neighbour in neighbours(floor)]
        bearing += self._notes(floor, floor.notes_on_subject())
        shown_tasks = [one.task_id for one in focus] + [one.task_id for one in related]
        return Briefing(
            handovers,
            [one.task_id for one in others],
            list_files(sources, unassigned),
            [_entry(floor, Known(one)) for one in standing],
            bearing,
            related,
            len(optional) - len(relevant),
            stored.count_closed(sources.project, sources.db, but=shown_tasks),
            files,
        )

    def _knowledge(self) -> tuple[list[Stored], list[Stored]]:
        """What always goes out, and what has to pass the floor."""
        standing, optional = [], []
        for one in self.sources.knowledge(self.request):
            is_binding_rule = one.entry.kind == "rule" and (one.entry.enforcement == "strict" or self.request.advisory)
            if is_binding_rule or one.entry.kind == "requirement":
                standing.append(one)
                self.said.add(gist(one.note.text))
            else:
                optional.append(one)
        return sorted(standing, key=_strictness), optional

    def _notes(self, floor: RelevanceFilter, reasons: Iterable[Reason]) -> list[Labelled]:
        new = (reason for reason in reasons if self._is_new(reason.note))
        return [Labelled(floor.masked(reason)) for reason in islice(new, _MAX_NOTES)]

    def _related_task(self, floor: RelevanceFilter, neighbour: Neighbour) -> RelatedTask:
        remark = f"{neighbour.status}; {neighbour.why}" if neighbour.status else neighbour.why
        mask = self.sources.gate.masker(f"{neighbour.title}\n\n{remark}")
        notes = [floor.masked(Reason(note)) for note in neighbour.notes if self._is_new(note)]
        return RelatedTask(neighbour.task_id, mask(neighbour.title), mask(remark), notes)

    def _is_new(self, note: Note) -> bool:
        """It then counts as said."""
        is_new = note.ref not in self.given and gist(note.text) not in self.said
        self.said.add(gist(note.text))
        return is_new


def _split(choice: Choice) -> tuple[list[Chosen], list[Chosen]]:
    """The tasks to hand over, and those that are only named: with a task of its own, a session needs no other's."""
    return (choice.tasks[:1], choice.tasks[1:]) if choice.first_leads else (choice.tasks, [])


def _strictness(one: Stored) -> tuple[bool, bool]:
    is_rule = one.entry.kind == "rule"
    return is_rule and one.entry.enforcement != "strict", not is_rule


def _entry(floor: RelevanceFilter, known: Known) -> Labelled:
    return Labelled(floor.masked(known.reason), _label(known.stored.entry))


def _label(entry: Knowledge) -> str:
    if entry.kind == "rule":
        return f"Rule ({entry.enforcement}): "
    return "QA: " if entry.kind == "qa" else f"{entry.kind.capitalize()}: "
