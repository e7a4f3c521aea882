"""What the markdown context selects, masked and ready to be fitted."""

from collections.abc import Collection
from itertools import islice
from typing import NamedTuple

from backlog_memory.backlog import ids
from backlog_memory.base.text import gist
from backlog_memory.context.handover import FileList, Handover, hand_over, list_files, task_text
from backlog_memory.context.relevance import Neighbour, RelevanceFilter, Relevant, as_relevant
from backlog_memory.context.select import Choice, Chosen, KnowledgeNote, Request, Sources
from backlog_memory.knowledge.entries import Knowledge
from backlog_memory.notes.note import Note
from backlog_memory.recall.shown import Shown

_MAX_ON_SUBJECT = 8
_SHORTEST_BYTES = 60  # of a note on the page


class Labelled(NamedTuple):
    note: Shown
    label: str | None = None  # where its kind would say too little


class RelatedTask(NamedTuple):
    task_id: str
    title: str
    remark: str
    notes: list[Shown]


class Briefing(NamedTuple):
    handovers: list[Handover]
    also_started: list[str]  # ids
    unassigned: FileList  # uncommitted, while nothing says whose they are
    standing: list[Labelled]
    relevant: list[Labelled]
    related: list[RelatedTask]
    beyond_budget: int  # relevant notes that no page of this size could hold
    other_knowledge: int
    other_tasks: int
    files: list[str]  # not masked, and not shown: for finding work elsewhere


def brief(sources: Sources, request: Request, budget: int, given: Collection[str] | None = None) -> Briefing:
    """Select a session's context. If it was `given` its start already, it has the standing rules and those refs."""
    whole = _Briefer(sources, request, given or ()).brief(budget)
    return whole if given is None else whole._replace(standing=[], other_knowledge=0, other_tasks=0)


def brief_in_short(sources: Sources, request: Request, budget: int) -> Briefing:
    """Select what a subagent must not go against."""
    handovers, no_files = [], FileList([], 0)
    for chosen in _split(sources.choose(request.task_id))[0]:
        changes = sources.changes_of(chosen.task, with_uncommitted=False)._replace(committed=[])
        whole = hand_over(sources, chosen, changes, 4 * budget, ())
        memory = [
            one
            for one in whole.memory
            if one.note.kind in ("decision", "rejected", "constraint") and not one.note.inferred
        ]
        handovers.append(whole._replace(text=task_text("", ()), references=[], memory=memory))
    rules = (
        one for one in sources.knowledge(request) if one.entry.kind == "rule" and one.entry.enforcement == "strict"
    )
    standing = [Labelled(sources.outlet.note(one.note), _label(one.entry)) for one in rules]
    return Briefing(handovers, [], no_files, standing, [], [], 0, 0, 0, [])


class _Briefer:
    def __init__(self, sources: Sources, request: Request, given: Collection[str]) -> None:
        self.sources, self.request, self.given = sources, request, given
        self.said: set[str] = set()

    def brief(self, budget: int) -> Briefing:
        sources = self.sources
        standing, optional = self._knowledge()
        focus, others = _split(sources.choose(self.request.task_id))
        alone, looks = len(focus) == 1, self.request.with_uncommitted
        changes = {one.key: sources.changes_of(one.task, alone=alone, with_uncommitted=looks) for one in focus}
        unassigned = sources.uncommitted_code() if looks and focus[1:] and not sources.branch_task else []
        files = list(dict.fromkeys([*unassigned, *(path for own in changes.values() for path in own.files)]))
        handovers = [hand_over(sources, one, changes[one.key], budget, self.given) for one in focus]
        self.given = {*self.given, *(note.ref for one in changes.values() for note in sources.notes_of(one.commits))}
        self.said.update(gist(one.note.text) for handover in handovers for one in handover.memory)

        commits = {commit.id for own in changes.values() for commit in own.commits}
        relevance = RelevanceFilter(sources, [one.task for one in focus if one.task], files, commits)
        known = relevance.knowledge(optional)
        relevant = [one for one in (*known, *relevance.notes_on_files()) if self._is_new(one.note)]
        relevant.sort(key=lambda one: one.note.kind != "constraint")
        related = [self._related_task(relevance, neighbour) for neighbour in relevance.neighbours()]
        relevant += islice((one for one in relevance.notes_on_subject() if self._is_new(one.note)), _MAX_ON_SUBJECT)
        likely = relevant[: budget // _SHORTEST_BYTES]
        shown = [*changes, *(ids.key_of(one.task_id) for one in related)]
        return Briefing(
            handovers,
            [one.task_id for one in others],
            list_files(sources, unassigned),
            [_labelled(relevance, as_relevant(one)) for one in standing],
            [_labelled(relevance, one) for one in likely],
            related,
            len(relevant) - len(likely),
            len(optional) - len(known),
            sources.index.documents.count_finished(but=shown),
            files,
        )

    def _knowledge(self) -> tuple[list[KnowledgeNote], list[KnowledgeNote]]:
        """Split it into what is always shown, and what has to be relevant."""
        standing, optional = [], []
        for one in self.sources.knowledge(self.request):
            is_binding_rule = one.entry.kind == "rule" and (one.entry.enforcement == "strict" or self.request.advisory)
            if is_binding_rule or one.entry.kind == "requirement":
                standing.append(one)
                self.said.add(gist(one.note.text))
            else:
                optional.append(one)
        return sorted(standing, key=_strictness), optional

    def _related_task(self, relevance: RelevanceFilter, neighbour: Neighbour) -> RelatedTask:
        remark = f"{neighbour.status}; {neighbour.why}" if neighbour.status else neighbour.why
        mask = self.sources.outlet.text
        notes = [relevance.masked(Relevant(note)) for note in neighbour.notes if self._is_new(note)]
        return RelatedTask(neighbour.task_id, mask(neighbour.title), mask(remark), notes)

    def _is_new(self, note: Note) -> bool:
        """Tell whether a note has yet to be said, and count it as said from now on."""
        is_new = note.ref not in self.given and gist(note.text) not in self.said
        self.said.add(gist(note.text))
        return is_new


def _split(choice: Choice) -> tuple[list[Chosen], list[Chosen]]:
    """Split tasks into those to hand over and those to name. With a task of its own, a session needs no other's."""
    return (choice.tasks[:1], choice.tasks[1:]) if choice.first_leads else (choice.tasks, [])


def _strictness(one: KnowledgeNote) -> tuple[bool, bool]:
    is_rule = one.entry.kind == "rule"
    return is_rule and one.entry.enforcement != "strict", not is_rule


def _labelled(relevance: RelevanceFilter, relevant: Relevant) -> Labelled:
    return Labelled(relevance.masked(relevant), _label(relevant.entry) if relevant.entry else None)


def _label(entry: Knowledge) -> str:
    if entry.kind == "rule":
        return f"Rule ({entry.enforcement}): "
    return "QA: " if entry.kind == "qa" else f"{entry.kind.capitalize()}: "
