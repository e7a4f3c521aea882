"""The floor: a note from beyond the task goes out only if it concerns the changed files or the task's subject."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from backlog_memory.backlog import ids
from backlog_memory.backlog.tasks import Task
from backlog_memory.context import task_text
from backlog_memory.context.escape import as_code
from backlog_memory.context.select import Sources
from backlog_memory.knowledge.entries import Knowledge
from backlog_memory.notes.anchors import citations
from backlog_memory.notes.masking import Masked
from backlog_memory.notes.note import Note
from backlog_memory.recall import links, stored
from backlog_memory.recall.about import Found, notes_about
from backlog_memory.recall.changed import Overlooking
from backlog_memory.recall.shelf import REUSED, Doc
from backlog_memory.recall.stale import Staleness
from backlog_memory.recall.stored import Stored
from backlog_memory.recall.subject import Match, Subject, Text, Vocabulary

LEAST_OVERLAP = 0.4  # with the subject, for a sentence from a task's notes, which nobody wrote for a later reader

_BUSY_FILE_COMMITS = 8
_MAX_FILES = 30
_MAX_FILES_FOR_KNOWLEDGE = 300
_MAX_SUBJECTS = 10
_MAX_FOR_A_FILE = 3
_DETAILS = {"approach": "How", "rationale": "Why", "resolution": "Outcome"}


class Reason(NamedTuple):
    """A note, and why it is there."""

    note: Note
    why: str = ""
    path: str = ""  # the changed file that it is about, and need not cite


class Known(NamedTuple):
    """A knowledge entry, and why it is there."""

    stored: Stored
    why: str = ""

    @property
    def reason(self) -> Reason:
        entry, note = self.stored.entry, self.stored.note
        details = [f"{label}: {entry.text(key)}" for key, label in _DETAILS.items() if entry.text(key)]
        return Reason(note._replace(text=" ".join([note.text, *details])), self.why)


class RelevanceFilter:
    def __init__(self, sources: Sources, tasks: Sequence[Task], files: Sequence[str], commits: Collection[str]) -> None:
        self.sources, self.tasks, self.files = sources, tasks, files
        self.shelf, self.vocabulary = sources.shelf, Vocabulary(sources.db)
        self.own_keys = {task.key for task in tasks}
        self._staleness = Staleness(sources.project, sources.db, Overlooking(sources.project, sources.db, commits))

    @cached_property
    def subjects(self) -> list[Subject]:
        return [Subject(self.vocabulary, subject_of(task)) for task in self.tasks[:_MAX_SUBJECTS]]

    @cached_property
    def candidates(self) -> list[Doc]:
        """Other tasks, their memories and commits that have some of the subject's words."""
        found = dict.fromkeys(doc for subject in self.subjects for doc in subject.candidates())
        return [doc for doc in found if doc.key not in self.own_keys]

    def match(self, text: Text) -> Match | None:
        return max(filter(None, (subject.match(text) for subject in self.subjects)), default=None)

    def masked(self, reason: Reason) -> Masked:
        """With why it is there, and whether other work than ours has overtaken it. One such remark is enough."""
        note, why, path = reason
        home = self.sources.home_of(note) if path else None
        if home and self._staleness.is_stale(note, home, path):
            return self.sources.masked(note, why, "possibly stale")
        fates = sorted(self._staleness.remarks(note), key=lambda remark: not remark.stale)
        return self.sources.masked(note, why, *(remark.text for remark in fates[:1]))

    def is_own(self, note: Note) -> bool:
        """The handover has it already, or the note that it was made of."""
        return bool(note.task_id) and ids.key_of(note.task_id) in self.own_keys

    def knowledge(self, entries: Sequence[Stored]) -> list[Known]:
        """Those about the changed files, then those about a file that the task names, then the closest in subject."""
        by_note = {one.note: one for one in entries if not self.is_own(one.note)}
        if not by_note:
            return []
        whys = self._about(self.files, by_note, "about {}")
        whys |= self._about(self._named_files(), [note for note in by_note if note not in whys], "the task names {}")
        whys |= self._on_subject({note: _text_of(one.entry) for note, one in by_note.items() if note not in whys})
        return [Known(by_note[note], why) for note, why in whys.items()]

    def notes_on_files(self) -> list[Reason]:
        """A few for each file. The file hook has the rest for whoever opens it."""
        found = notes_about(self.sources.project, self.sources.db, self.files[:_MAX_FILES], unasked=True)
        by_path: dict[str, list[Reason]] = {}
        for one in found:
            note = one.note
            if note.source != "knowledge" and (one.reused or not self.is_own(note)) and self._is_telling(one):
                why = f"about {as_code(one.path)}; {REUSED}" if one.reused else f"about {as_code(one.path)}"
                by_path.setdefault(one.path, []).append(Reason(note, why, one.path))
        return [reason for reasons in by_path.values() for reason in islice(reasons, _MAX_FOR_A_FILE)]

    def notes_on_subject(self) -> list[Reason]:
        """Those that someone wrote down for a later reader: in a memory, or in a commit's trailers."""
        docs = [doc for doc in self.candidates if doc.kind != "task" and self.has_begun(doc)]
        notes = self.lasting(note for doc in docs for note in self.shelf.notes(doc))
        whys = self._on_subject({note: Text("", note.text) for note in notes})
        return [Reason(note, why) for note, why in whys.items()]

    def lasting(self, notes: Iterable[Note]) -> list[Note]:
        """Those that still hold and give a reason. Knowledge speaks for the note that it was made of."""
        db = self.sources.db
        reasons = [note for note in notes if note.kind != "note"]
        ended = links.superseded(db, reasons)
        return [note for note in reasons if note.ref not in ended and not links.promoted_to(db, note)]

    def has_begun(self, doc: Doc) -> bool:
        """A task that is waiting is not offered unasked, nor one whose id now means another."""
        task = self.shelf.task_of(doc)
        is_waiting = task and self.sources.project.workflow.state(task.status, task.folder) == "waiting"
        return not is_waiting and not self.shelf.is_reused(doc)

    def _is_telling(self, found: Found) -> bool:
        """A file that every task changes says little about this one, so a sentence from a task needs more."""
        if found.note.source != "task" or len(self.sources.trails.of(found.path)) <= _BUSY_FILE_COMMITS:
            return True
        return any(subject.overlap(found.note.text) >= LEAST_OVERLAP for subject in self.subjects)

    def _on_subject(self, texts: dict[Note, Text]) -> dict[Note, str]:
        if self.subjects:
            self.vocabulary.learn(part for text in texts.values() for part in (text.title, text.body, *text.tags))
        matches = {note: match for note, text in texts.items() if (match := self.match(text))}
        closest = sorted(matches, key=lambda note: (matches[note].score, note.date), reverse=True)
        return {note: same_subject(matches[note]) for note in closest}

    def _about(self, paths: Sequence[str], notes: Iterable[Note], why: str) -> dict[Note, str]:
        tied = [note for note in notes if note.paths or note.patterns] if paths else []
        spellings = {path: self._spellings(path) for path in paths[:_MAX_FILES_FOR_KNOWLEDGE]} if tied else {}
        found = {note: next(self._covered(note, spellings), None) for note in tied}
        return {note: why.format(as_code(path)) for note, path in found.items() if path}

    def _covered(self, note: Note, spellings: dict[str, set[str]]) -> Iterator[str]:
        yield from (path for path, names in spellings.items() if not names.isdisjoint(note.paths))
        if note.patterns:
            yield from filter(self.sources.project.matcher(note.patterns), spellings)

    def _spellings(self, path: str) -> set[str]:
        folders = {path[:at] for at, char in enumerate(path) if char == "/"}
        return self.sources.trails.spellings(path) | folders

    def _named_files(self) -> list[str]:
        """In the descriptions and in the memories."""
        tasks = self.tasks[:_MAX_SUBJECTS]
        cited = [path for task in tasks for path in citations(task.description)]
        cited += [path for task in tasks for path in stored.in_memory(self.sources.db, task.key, "file")]
        return list(filter(None, map(self.sources.trails.meant_by, cited[:_MAX_FILES])))


def subject_of(task: Task) -> Text:
    """What is asked for. The notes tell of everything that was met on the way."""
    text = task_text.read(task.title, task.body)
    asked = "\n".join(passage.item for passage in (*text.description, *text.unmet))
    return Text(task.title, asked, tuple(task.labels))


def same_subject(match: Match) -> str:
    return f"same subject: {', '.join(match.words)}"


def _text_of(entry: Knowledge) -> Text:
    body = " ".join([entry.description, *(entry.text(key) for key in ("context", "rationale", "approach"))])
    return Text(entry.title, body, tuple(entry.items("tags")))
