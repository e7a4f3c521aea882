"""Whether a note still holds. Every output, and the check of rules, asks here."""

from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from posixpath import dirname
from typing import Literal, NamedTuple

from backlog_memory.backlog import ids
from backlog_memory.backlog.catalog import Catalog
from backlog_memory.backlog.tasks import Task, parse_task
from backlog_memory.base import cached_method, clock, grouped
from backlog_memory.base.text import decode, one_line, words_of
from backlog_memory.git.repo import is_commit_id
from backlog_memory.history.commit_store import LandedCommit
from backlog_memory.history.index import Index
from backlog_memory.memory.document import without_markers
from backlog_memory.memory.entries import Entry, entries_of
from backlog_memory.memory.knowledge import Knowledge
from backlog_memory.memory.rules import RulesReport
from backlog_memory.memory.templates import Boilerplate, is_copy_of
from backlog_memory.notes import from_memory
from backlog_memory.notes.anchors import citations
from backlog_memory.notes.note import Link, Note, canonical
from backlog_memory.notes.sources import COMMIT, KNOWLEDGE, RECORD, SOURCES, source_of

_MAX_VERSIONS = 30
_REWORDED = 0.7  # the share of a copy's words that a description still has after an edit

# live: it holds. waiting: its task is not begun, so nobody gets it unasked. promoted: knowledge now speaks for it.
# ended: it is superseded, expired, retired or reverted.
NoteState = Literal["live", "waiting", "promoted", "ended"]

VOLUNTEERED: tuple[NoteState, ...] = ("live",)
ASKED: tuple[NoteState, ...] = ("live", "waiting")
HOLDING: tuple[NoteState, ...] = ("live", "waiting", "promoted")


class WrittenPart:
    """Tells what somebody wrote in a memory from what came with its template."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self._stock, self._catalog = Boilerplate(index.project), Catalog(index.project.tree)

    def of(self, note: Note) -> Note | None:
        """Return what someone wrote of an undated entry, if anything.

        A new memory gets a copy of the description as one line. What stands under that line is a note.
        """
        if self._stock.is_stock(note.undated_text) and not self._index.doubts_templates:
            return None
        line, _, below = note.undated_text.partition("\n")
        if (note.is_binding and not note.is_opening) or not (found := self._task_with(note.task_id)):
            return note
        task, description = found
        if not is_copy_of(description, line) and not (note.is_opening and self._is_old_copy(line, task, description)):
            return note
        return note._replace(text=below.strip(), anchors=tuple(citations(below))) if below.strip() else None

    @cached_method
    def _task_with(self, task_id: str) -> tuple[Task, str] | None:
        """Return a task, and its description as one line."""
        task = max(self._catalog.with_key(ids.key_of(task_id)), key=lambda task: task.live, default=None)
        return (task, one_line(task.description)) if task else None

    def _is_old_copy(self, line: str, task: Task, description: str) -> bool:
        """Tell whether a line is the copy of a description that has since been edited or rewritten."""
        if description and line.startswith(description):
            return False  # someone has added to it
        words = set(words_of(line))
        if words and len(words.intersection(words_of(description))) >= _REWORDED * len(words):
            return True
        return any(is_copy_of(version.description, line) for version in self._versions(task))

    def _versions(self, task: Task) -> Iterator[Task]:
        files = self._index.files
        texts = map(decode, map(files.content_after, files.of(self._index.project.display(task.path))[:_MAX_VERSIONS]))
        return filter(None, (parse_task(task.path, text) for text in texts if text))


class Ending(NamedTuple):
    cause: str  # retired, expired, superseded or reverted
    by: str = ""


class NoteStates:
    """Tells whether notes still hold, and what ended those that do not."""

    def __init__(self, index: Index) -> None:
        self._index, self._today = index, clock.today()
        self._unclear: set[Link] = set()

    def of(self, note: Note) -> NoteState:
        if note.source != KNOWLEDGE.name and self._promoted and canonical(note.ref) in self._promoted:
            return "promoted"
        if self.ending(note):
            return "ended"
        return "waiting" if SOURCES[note.source].is_of_task and self._is_waiting(note.home) else "live"

    def select(self, notes: Iterable[Note], states: Collection[NoteState] = VOLUNTEERED) -> list[Note]:
        """Keep the notes that are in one of these states, without what a template put into a memory."""
        kept = (note for note in notes if self.of(note) in states and ("ended" in states or not self.ending(note)))
        return list(filter(None, (self._written_part.of(note) if note.undated_text else note for note in kept)))

    def ending(self, note: Note) -> Ending | None:
        """Tell what has ended a note, or the knowledge that it became. None if it still holds."""
        names = note.names if self._links else []
        if names and names[0] in self._promoted:
            names += [name for one in self._index.notes_named(note.ref) for name in one.names]
        alike = (link for name in names for link in self._links.get(_key(name), ()))
        standing = (link for link in alike if self.ends(link, note) and not self._is_undone(link))
        if link := max(standing, key=lambda link: bool(link.by), default=None):
            return Ending(link.cause, link.by)
        if note.retired or "" < note.expires < self._today:
            return Ending("retired" if note.retired else "expired")
        commit = None if SOURCES[note.source].holds else self._index.history.commit(note.home)
        reverts = self._index.reverts
        by = commit and (reverts.reverted_by(commit) or (reverts.overruled_by(commit) if note.is_revert else None))
        return Ending("reverted", by.short) if by else None

    def ends(self, link: Link, note: Note) -> bool:
        """Tell whether a link means a note."""
        if link.name in map(canonical, note.supersedes):  # a record that is written again replaces the old, not itself
            return False
        if (named := self.named_by(link)) or link in self._unclear:
            return canonical(note.ref) in {canonical(one.ref) for one in named} and (
                note.source not in (COMMIT.name, RECORD.name) or any(one.home == note.home for one in named)
            )
        return note.is_named(link.name) or ("#" in link.name and self._has_new_name(link, note))

    @cached_method
    def named_by(self, link: Link) -> list[Note]:
        """List the notes that have a link's name. Of two commits with the same digits, it means the last before it."""
        named = self._index.notes_named(link.name)
        commits = self._index.history.commits({note.home for note in named if note.source == COMMIT.name})
        if commits[1:] and is_commit_id(link.name.partition("#")[0]):
            meant = next(self._before(link, commits), commits[-1])
            named = [note for note in named if note.home == meant.id]
        if source_of(link.home) is RECORD and len({note.home for note in named}) > 1:
            # Each package may count its records from 1, and two branches may have used one number.
            beside = [note for note in named if dirname(note.home) == dirname(link.home)]
            own = [note for note in beside if (note.home == link.home) == ("#" in link.name)]
            named = own if len({note.home for note in own}) == 1 else []
            self._unclear.add(link)
        return named

    def meant_by(self, name: str) -> list[Note]:
        """List the notes that have a name, or else the one that had it before a squash or a renumbering."""
        index, link = self._index, Link(canonical(name), "")
        if (named := index.notes_named(name)) or "#" not in name:
            return named
        digest, keys = link.name.partition("#")[2], {one.new for one in index.history.renumbered}
        notes = [note for commit in index.commits.with_facet("digest", [digest]) for note in index.notes_in(commit)]
        notes += [note for memory in index.documents.memories_among(keys) for note in index.notes_in(memory)]
        return [note for note in notes if self._has_new_name(link, note)][:1]

    def _has_new_name(self, link: Link, note: Note) -> bool:
        """Tell whether a ref that no longer exists was this note's, before a squash or a renumbering."""
        (owner, _, digest), index = link.name.partition("#"), self._index
        if not any(name.endswith(f"#{digest}") for name in note.names):
            return False
        if not is_commit_id(owner):
            # Two tasks can hold one text. The time in an entry makes it that one, whichever task has the old id now.
            return bool(note.task_id) and ids.is_id(owner) and (note.has_time or not index.documents.tasks(owner))
        own = index.history.commit(note.home) if note.source == COMMIT.name else None
        rivals = sorted({own, *index.commits.with_facet("digest", [digest])}, reverse=True) if own else []
        return own is not None and own == next(self._before(link, rivals), None) and not self._is_older(own, link)

    def _is_older(self, commit: LandedCommit, link: Link) -> bool:
        """Tell whether a commit was there before the one that a link names, and so is not what became of that."""
        repo, home = self._index.project.repo, self._index.documents.at(link.home)
        if repo and (named := repo.commit_id(link.name.partition("#")[0])):
            return repo.ask("merge-base", "--is-ancestor", commit.id, named) is not None
        written = home.created if home and link.cause == "retired" else None
        return commit.time < (written or 0) - clock.DAY

    def _before(self, link: Link, commits: Iterable[LandedCommit]) -> Iterator[LandedCommit]:
        landing = self._landing(link)
        return (commit for commit in commits if not landing or commit.seq <= landing.seq)

    def _landing(self, link: Link) -> LandedCommit | None:
        """Return the commit that brought a link, or the last that may have. None if it is not committed."""
        if not link.home or is_commit_id(link.home):
            return self._index.history.commit(link.home)
        versions = self._index.files.of(self._index.project.display(link.home))
        return versions[-1 if link.cause == "retired" else 0].commit if versions else None

    def _is_undone(self, link: Link) -> bool:
        commit = self._index.history.commit(link.home) if is_commit_id(link.home) else None
        return bool(commit and self._index.reverts.reverted_by(commit))

    @cached_method
    def _is_waiting(self, home: str) -> bool:
        doc = self._index.documents.at(home)
        return bool(doc and self._index.documents.state_of(doc) == "waiting")

    @cached_property
    def _promoted(self) -> set[str]:
        return self._index.documents.promoted()

    @cached_property
    def _links(self) -> dict[str, list[Link]]:
        links = sorted([*self._index.documents.links(), *self._index.commits.links()], reverse=True)
        return grouped((_key(link.name), link) for link in links)

    @cached_property
    def _written_part(self) -> "WrittenPart":
        return WrittenPart(self._index)


def _key(name: str) -> str:
    """Return the part of a name that is the same however it is spelt: its digest, or a commit's first digits."""
    return name[name.find("#") :] if "#" in name else name[:7] if is_commit_id(name) else name


def ended_entries(index: Index, task_id: str, memory: str) -> dict[Entry, Ending]:
    """Find a memory's entries that have ended, other than those which say so by being struck through."""
    states, entries = NoteStates(index), entries_of(without_markers(memory))
    endings = ((one, states.ending(from_memory.note_of(one, task_id))) for one in entries if not one.superseded)
    return {entry: ending for entry, ending in endings if ending}


def rules_in_force(index: Index, report: RulesReport) -> RulesReport:
    """Take the rules that are superseded or retired out of a report."""
    states = NoteStates(index)

    def holds(rule: Knowledge) -> bool:
        return not states.ending(from_memory.knowledge_note(rule))

    return report._replace(
        verdicts=[verdict for verdict in report.verdicts if holds(verdict.rule)],
        unchecked=list(filter(holds, report.unchecked)),
        too_slow=tuple(filter(holds, report.too_slow)),
    )
