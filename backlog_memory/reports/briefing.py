"""What a session's context holds beyond the task: only notes that concern the changed files or the subject."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from backlog_memory.backlog import ids
from backlog_memory.backlog.tasks import CLOSED, Task
from backlog_memory.base import clock, unique
from backlog_memory.base.clock import TooSlowError
from backlog_memory.base.text import gist
from backlog_memory.history.commit_store import LandedCommit
from backlog_memory.history.document_store import REUSED, Doc
from backlog_memory.memory.knowledge import Knowledge
from backlog_memory.notes import kinds
from backlog_memory.notes.anchors import citations
from backlog_memory.notes.from_task import files_of
from backlog_memory.notes.note import Note
from backlog_memory.notes.sources import KNOWLEDGE, MEMORY, RECORD
from backlog_memory.recall.about import NoteFinder, NoteInFile, Target, in_order
from backlog_memory.recall.places import Places
from backlog_memory.recall.related import Match, RelatedTasks, Subject, Text, text_of, vocabulary_if_possible
from backlog_memory.recall.shown import MaskedNote
from backlog_memory.reports import Request
from backlog_memory.reports.handover import FileList, Handover, hand_over, list_files, task_text
from backlog_memory.reports.markdown import as_code
from backlog_memory.reports.selection import Choice, Chosen, KnowledgeNote, ReportInputs

_MAX_NAMED_FILES = 30
_MAX_SUBJECTS = 10
_MAX_CANDIDATES = 40
_ON_SUBJECT = (MEMORY.name, RECORD.name)
_MAX_FOR_A_TASK = 3
_MAX_TASKS, _MAX_FINISHED = 4, 3
_DETAILS = {"approach": "How", "rationale": "Why", "resolution": "Outcome"}

_MAX_ON_SUBJECT = 8
_SHORTEST_BYTES = 60  # of a note on the page


class Relevant(NamedTuple):
    """A note, and why it is there."""

    note: Note
    why: str = ""
    stale: bool = False  # as a note about a changed file, which it need not cite
    entry: Knowledge | None = None


class Neighbour(NamedTuple):
    """A related task, with the few of its notes that concern this one."""

    task_id: str
    title: str
    status: str
    why: str
    notes: list[Note]


def as_relevant(known: KnowledgeNote, why: str = "") -> Relevant:
    """Make a knowledge entry into a note that has its details too."""
    details = [f"{label}: {known.entry.text(key)}" for key, label in _DETAILS.items() if known.entry.text(key)]
    return Relevant(known.note._replace(text=" ".join([known.note.text, *details])), why, entry=known.entry)


class RelevanceFilter:
    def __init__(
        self, inputs: ReportInputs, tasks: Sequence[Task], files: Sequence[str], commits: Collection[str]
    ) -> None:
        self.inputs, self._index, self._tasks, self._files = inputs, inputs.index, tasks[:_MAX_SUBJECTS], files
        self._own_keys = {task.key for task in tasks}
        self._vocabulary = vocabulary_if_possible(self._index) if tasks else None
        self._finder = NoteFinder(self._index, is_asked=False, places=Places(self._index, readers=commits))

    def masked(self, relevant: Relevant) -> MaskedNote:
        """Mask a note, with why it is there and whether other work than ours has overtaken it."""
        note, why, stale, _ = relevant
        if stale:
            return self.inputs.masker.note(note, why, "possibly stale")
        remarks = sorted(self._finder.places.remarks(note), key=lambda remark: not remark.stale)
        return self.inputs.masker.note(note, why, *(remark.text for remark in remarks[:1]))

    def is_own(self, note: Note) -> bool:
        """Tell whether the handover has it already, or the note that it was made of."""
        return bool(note.task_id) and ids.key_of(note.task_id) in self._own_keys and not self._index.is_reused(note)

    def knowledge(self, entries: Sequence[KnowledgeNote]) -> list[Relevant]:
        """List the entries about the changed files or those that the task names, on its subject, or of a neighbour."""
        by_note = {one.note: one for one in entries if not self.is_own(one.note)}
        if not by_note:
            return []
        whys = {one.note: f"about {as_code(one.path)}" for one in self._on_files if one.note in by_note}
        for file in map(self._index.files.names, self._named_files()):
            whys |= {
                note: f"the task names {as_code(file.path)}"
                for note in by_note
                if note not in whys and note.reach(file)
            }
        whys |= self._on_subject({note: _text_of(one.entry) for note, one in by_note.items() if note not in whys})
        if promoted := [note for note in by_note if note.task_id and note not in whys]:
            keys = {doc.key for near in self._near for doc in near}
            whys |= {note: f"learnt in {note.task_id}" for note in promoted if ids.key_of(note.task_id) in keys}
        return [as_relevant(by_note[note], why) for note, why in whys.items()]

    def notes_on_files(self) -> list[Relevant]:
        """List the written notes about the changed files, other than knowledge, most needed first."""
        found = []
        for note, path, place in self._on_files:
            if note.source != KNOWLEDGE.name and not self.is_own(note):
                is_reused = self._index.is_reused(note)
                found.append(Relevant(note, f"about {as_code(path)}" + f"; {REUSED}" * is_reused, place.stale))
        return found

    @cached_property
    def _on_files(self) -> list[NoteInFile]:
        found = in_order(one for path in self._files for one in self._finder.written(Target(path)))
        return unique(found, lambda one: one.note)

    def notes_on_subject(self) -> list[Relevant]:
        """List the written notes on the same subject in memories, decision records and commits."""
        homes = dict.fromkeys(home for subject in self._subjects for home in self._candidates(subject))
        notes = self._reasons(note for home in homes for note in self._index.notes_in(home))
        return [
            Relevant(note, why) for note, why in self._on_subject({one: Text("", one.text) for one in notes}).items()
        ]

    def neighbours(self) -> list[Neighbour]:
        """List the related tasks of a single task. Among several, the reader could not tell whose each is."""
        return [
            Neighbour(doc.name, doc.title, "archived" if doc.gave_up_id else doc.status, why, self._notes_of(doc))
            for doc, why in (self._near[0].items() if len(self._tasks) == 1 else ())
        ]

    @cached_property
    def _subjects(self) -> list[Subject]:
        return [Subject(self._vocabulary, text_of(task)) for task in self._tasks] if self._vocabulary else []

    @cached_property
    def _near(self) -> list[dict[Doc, str]]:
        """For each task, its few related ones and why. Those that its writer linked it to come first."""
        found: list[dict[Doc, str]] = []
        for task in self._tasks:
            found.append(self._finished_since(task))
            most = len(found[-1]) + _MAX_TASKS
            for doc, why in RelatedTasks(self._index, task, self._vocabulary).plainly():
                if doc.key not in self._own_keys and len(found[-1]) < most:
                    found[-1].setdefault(doc, why)
        return found

    def _finished_since(self, task: Task) -> dict[Doc, str]:
        """Find the work that was finished since a task was written, on the files that it names.

        It may have done the job. Work on more of those files comes first, then a closer title, then the latest.
        """
        index, created = self._index, clock.parse(task.created)
        if self.inputs.project.state_of(task) in CLOSED:
            return {}
        named = dict.fromkeys(filter(None, map(index.files.meant_by, files_of(task)[:_MAX_NAMED_FILES])))
        versions = index.files.of(index.project.display(task.path)) if named else []
        touched: dict[Doc, dict[str, int]] = {}
        for path in filter(index.files.exists, map(index.files.last_name, named)):
            for change in index.files.of(path)[:_MAX_CANDIDATES] if index.project.inside(path) is None else ():
                is_later = (
                    change.seq > versions[-1].seq if versions else created and change.commit.time > created + clock.DAY
                )
                for doc in index.tasks_behind(change.commit) if change.is_work and is_later else ():
                    if doc.key not in self._own_keys and index.documents.state_of(doc) == "finished":
                        touched.setdefault(doc, {}).setdefault(path, change.seq)
        closeness = dict(zip(touched, self._text_overlaps([doc.title for doc in touched]), strict=True))
        ranked = sorted(touched, key=lambda doc: (-len(touched[doc]), -closeness[doc], -max(touched[doc].values())))
        return {
            doc: f"changed {as_code(next(iter(touched[doc])))} since this task was written"
            for doc in ranked[:_MAX_FINISHED]
        }

    def _candidates(self, subject: Subject) -> Iterator[Doc | LandedCommit]:
        """Yield the other tasks' memories, the records and the commits that have some of the subject's words."""
        if expression := subject.expression:
            docs = (doc for doc, _ in self._index.document_words.matching(expression, limit=_MAX_CANDIDATES))
            yield from (doc for doc in docs if doc.source in _ON_SUBJECT and doc.key not in self._own_keys)
            with suppress(TooSlowError):
                yield from self._index.commit_words.matching(expression, _MAX_CANDIDATES, with_notes=True)

    def _notes_of(self, task: Doc) -> list[Note]:
        documents = self._index.documents
        notes = self._reasons(note for doc in documents.memories_of(task) for note in documents.notes(doc))
        overlap = dict(zip(notes, self._text_overlaps([note.text for note in notes]), strict=True))
        return sorted(notes, key=lambda note: (kinds.KINDS[note.kind].rank, -overlap[note]))[:_MAX_FOR_A_TASK]

    def _reasons(self, notes: Iterable[Note]) -> list[Note]:
        """Keep the live written notes that give a reason, unless their task's id now means another."""
        live = self.inputs.states.select(note for note in notes if kinds.is_reason(note.kind) and not note.inferred)
        return [note for note in live if not self._index.is_reused(note)]

    def _text_overlaps(self, texts: list[str]) -> list[float]:
        if self._vocabulary:
            self._vocabulary.learn(texts)
        return [max((subject.overlap(text) for subject in self._subjects), default=0) for text in texts]

    def _on_subject(self, texts: dict[Note, Text]) -> dict[Note, str]:
        if self._vocabulary:
            self._vocabulary.learn(part for text in texts.values() for part in (text.title, text.body, *text.tags))
        matches = {note: match for note, text in texts.items() if (match := self._match(text))}
        closest = sorted(matches, key=lambda note: (matches[note].score, note.date), reverse=True)
        return {note: matches[note].remark for note in closest}

    def _match(self, text: Text) -> Match | None:
        return max(filter(None, (subject.match(text) for subject in self._subjects)), default=None)

    def _named_files(self) -> list[str]:
        """List the files that the descriptions and the memories cite."""
        documents = self._index.documents
        cited = [anchor.path for task in self._tasks for anchor in citations(task.description)]
        notes = (note for task in self._tasks for doc in documents.memories(task.key) for note in documents.notes(doc))
        cited += [path for note in notes if not note.retired for path in note.paths]
        return list(filter(None, map(self._index.files.meant_by, list(dict.fromkeys(cited))[:_MAX_NAMED_FILES])))


def _text_of(entry: Knowledge) -> Text:
    body = " ".join([entry.description, *(entry.text(key) for key in ("context", "rationale", "approach"))])
    return Text(entry.title, body, tuple(entry.items("tags")))


class Labelled(NamedTuple):
    note: MaskedNote
    label: str | None = None  # where its kind would say too little


class RelatedTask(NamedTuple):
    task_id: str
    title: str
    remark: str
    notes: list[MaskedNote]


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


def brief(inputs: ReportInputs, request: Request, budget: int, given: Collection[str] | None = None) -> Briefing:
    """Select a session's context. If it was `given` its start already, it has the standing rules and those refs."""
    whole = _Briefer(inputs, request, given or ()).brief(budget)
    return whole if given is None else whole._replace(standing=[], other_knowledge=0, other_tasks=0)


def brief_in_short(inputs: ReportInputs, request: Request, budget: int) -> Briefing:
    """Select what a subagent must not go against."""
    handovers, no_files = [], FileList([], 0)
    for chosen in _split(inputs.choose(request.task_id))[0]:
        changes = inputs.changes_of(chosen.task, with_uncommitted=False)._replace(committed=[])
        whole = hand_over(inputs, chosen, changes, 4 * budget, ())
        memory = [
            one
            for one in whole.memory
            if one.note.kind in ("decision", "rejected", "constraint") and not one.note.inferred
        ]
        handovers.append(whole._replace(text=task_text("", ()), references=[], memory=memory))
    rules = (one for one in inputs.knowledge(request) if one.entry.kind == "rule" and one.entry.enforcement == "strict")
    standing = [Labelled(inputs.masker.note(one.note), _label(one.entry)) for one in rules]
    return Briefing(handovers, [], no_files, standing, [], [], 0, 0, 0, [])


class _Briefer:
    def __init__(self, inputs: ReportInputs, request: Request, given: Collection[str]) -> None:
        self.inputs, self.request, self.given = inputs, request, given
        self.said: set[str] = set()

    def brief(self, budget: int) -> Briefing:
        inputs = self.inputs
        standing, optional = self._knowledge()
        focus, others = _split(inputs.choose(self.request.task_id))
        alone, looks = len(focus) == 1, self.request.with_uncommitted
        changes = {one.key: inputs.changes_of(one.task, alone=alone, with_uncommitted=looks) for one in focus}
        unassigned = inputs.uncommitted_code() if looks and focus[1:] and not inputs.branch_task else []
        files = list(dict.fromkeys([*unassigned, *(path for own in changes.values() for path in own.files)]))
        handovers = [hand_over(inputs, one, changes[one.key], budget, self.given) for one in focus]
        self.given = {*self.given, *(note.ref for one in changes.values() for note in inputs.notes_of(one.commits))}
        self.said.update(gist(one.note.text) for handover in handovers for one in handover.memory)

        commits = {commit.id for own in changes.values() for commit in own.commits}
        relevance = RelevanceFilter(inputs, [one.task for one in focus if one.task], files, commits)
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
            list_files(inputs, unassigned),
            [_labelled(relevance, as_relevant(one)) for one in standing],
            [_labelled(relevance, one) for one in likely],
            related,
            len(relevant) - len(likely),
            len(optional) - len(known),
            inputs.index.documents.count_finished(but=shown),
            files,
        )

    def _knowledge(self) -> tuple[list[KnowledgeNote], list[KnowledgeNote]]:
        """Split it into what is always shown, and what has to be relevant."""
        standing, optional = [], []
        for one in self.inputs.knowledge(self.request):
            is_binding_rule = one.entry.kind == "rule" and (one.entry.enforcement == "strict" or self.request.advisory)
            if is_binding_rule or one.entry.kind == "requirement":
                standing.append(one)
                self.said.add(gist(one.note.text))
            else:
                optional.append(one)
        return sorted(standing, key=_strictness), optional

    def _related_task(self, relevance: RelevanceFilter, neighbour: Neighbour) -> RelatedTask:
        remark = f"{neighbour.status}; {neighbour.why}" if neighbour.status else neighbour.why
        mask = self.inputs.masker.text
        notes = [relevance.masked(Relevant(note)) for note in neighbour.notes if self._is_new(note)]
        return RelatedTask(neighbour.task_id, mask(neighbour.title), mask(remark), notes)

    def _is_new(self, note: Note) -> bool:
        """Tell whether a note has not been selected yet, and mark it as selected."""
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
