"""The index: SQLite caches of the backlog's files and of the clone's commits, which anyone may delete.

Each part is opened, and brought up to date, when it is first used.
"""

import math
import sqlite3
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, suppress
from functools import cached_property
from typing import TypeVar

from backlog_memory.backlog import ids
from backlog_memory.backlog.project import Project
from backlog_memory.base import clock, console
from backlog_memory.base.clock import Deadline, TooSlowError
from backlog_memory.base.errors import GitError
from backlog_memory.base.text import some_of
from backlog_memory.gate.policy import Gate
from backlog_memory.git import refs
from backlog_memory.git.repo import is_commit_id, short_commit
from backlog_memory.history import commit_store, database, document_store, read_commits, read_documents
from backlog_memory.history.commit_store import CommitStore, LandedCommit, Position
from backlog_memory.history.commits import History
from backlog_memory.history.document_store import Doc, DocumentStore
from backlog_memory.history.files import FileHistory
from backlog_memory.history.fulltext import CommitWords, DocumentWords, NoFullTextError, Scratchpad
from backlog_memory.history.reverts import Removals, Reverts
from backlog_memory.history.trace import Tracer
from backlog_memory.memory.knowledge import complaint
from backlog_memory.notes.note import Contents, Note, canonical
from backlog_memory.notes.sources import DOC, KNOWLEDGE, MEMORY, SOURCES, source_of

Result = TypeVar("Result")

_FETCH = "Clone without `--filter`, or fetch what is missing."
_MAX_NAMED = 10


class Index:
    """The way to all that is cached about one project. `query` opens it."""

    def __init__(
        self,
        project: Project,
        stack: ExitStack,
        deadline: Deadline,
        as_of: str | None,
        *,
        in_memory: bool,
        partly: bool,
    ) -> None:
        self.project, self.deadline, self._as_of = project, deadline, as_of
        self._stack, self._in_memory = stack, in_memory
        self.doubts_templates = False  # a change under review has edited them, and could pass a note off as theirs
        self._excused = (TooSlowError,) if partly else ()

    @cached_property
    def documents(self) -> DocumentStore:
        store = DocumentStore(self.project, self.deadline, self._first_day, in_memory=self._in_memory)
        self._stack.callback(store.db.close)
        with suppress(*self._excused):
            read_documents.refresh(store, self.commits.facet_values("record folder"), self.deadline)
        for path, reason in store.problems(invalid=False):
            console.warn_once(Gate(self.project).outgoing(complaint(self.project, path, reason)))
        return store

    def _first_day(self, home: str) -> str:
        return "".join(change.commit.date for change in self.files.of(self.project.display(home))[-1:])

    @cached_property
    def commits(self) -> CommitStore:
        """The commits behind HEAD."""
        repo = self.project.repo
        store = CommitStore(repo, self.deadline, in_memory=self._in_memory)
        self._stack.callback(store.db.close)
        if repo and (head := self._head):
            if any(packs != refs.packs(repo) for packs in store.lacked_trees):
                raise sqlite3.DatabaseError("a partial clone has fetched more since its commits were read")
            with suppress(*self._excused):
                if not (position := store.position(head)):
                    position = read_commits.catch_up(store, repo, head, self.deadline)
                store.look_from(position or Position(0, 0))
        return store

    @cached_property
    def _head(self) -> str:
        repo = self.project.repo
        return self._as_of or (repo.head() if repo else None) or ""

    @cached_property
    def history(self) -> History:
        return History(self.project, self.commits, self._head, is_checked_out=not self._as_of)

    @cached_property
    def reverts(self) -> Reverts:
        return Reverts(self.history, self.files, self.deadline)

    @cached_property
    def tracer(self) -> Tracer:
        tracer = Tracer(self.history, self.files, self.deadline)
        self._stack.callback(self.commits.ask_to_trace, tracer.postponed)
        return tracer

    def removed_by_reverts(self) -> dict[LandedCommit, Removals]:
        return self.reverts.removed_by(self.commits.reverts())

    def replace_documents(self, texts: Mapping[str, str | None]) -> None:
        """Answer as if some documents had these texts. None is a file that is not there."""
        if texts:
            read_documents.replace(self.documents, texts)

    @cached_property
    def files(self) -> FileHistory:
        return FileHistory(self.history)

    @cached_property
    def document_words(self) -> DocumentWords:
        return DocumentWords(self.documents, self.deadline)

    @cached_property
    def commit_words(self) -> CommitWords:
        return CommitWords(self.commits, self.deadline)

    @cached_property
    def scratchpad(self) -> Scratchpad:
        return Scratchpad()

    def unread(self) -> list[str]:
        """Name whatever may hold a note for the answer that was just given, and could not be read."""
        problems = (*self.documents.problems(invalid=True), *self.documents.problems(invalid=False))
        files = (complaint(self.project, path, reason) for path, reason in problems if source_of(path) is not DOC)
        return [Gate(self.project).outgoing(line) for line in (*self._unread_history(), *files)]

    def _unread_history(self) -> Iterator[str]:
        if not (repo := self.project.repo):
            return
        if refs.shallow_ends(repo):
            yield (
                "This is a shallow clone, so the reasons in older commits could not be seen. Fetch the whole history: "
                "`git fetch --unshallow`, or `fetch-depth: 0` in a workflow."
            )
        if self.commits.lacked_trees:
            yield f"This partial clone lacks the files of older commits, so their reasons could not be placed. {_FETCH}"
        elif failures := self.tracer.failures:
            paths = some_of(sorted(filter(None, failures)), _MAX_NAMED) or "some files"
            cause = f"this partial clone lacks earlier versions. {_FETCH}" if refs.is_partial(repo) else ""
            yield f"The history of {paths} could not be read: {cause or next(iter(failures.values()))}"

    def home_of(self, note: Note) -> Doc | LandedCommit | None:
        """Return the file or the commit in which a note is written."""
        return self.documents.at(note.home) if SOURCES[note.source].holds else self.history.commit(note.home)

    def origin_of(self, note: Note) -> str:
        """Say where a note is written: a path from the top of the repository, or `commit 1a2b3c4`."""
        return self.project.display(note.home) if SOURCES[note.source].holds else f"commit {short_commit(note.home)}"

    def text_around(self, source: str, home: str, passage: int) -> str:
        """Return the message or the memory in which a note is written, or else its own passage."""
        if not SOURCES[source].holds:
            return self.commits.message(home)
        if source != MEMORY.name or not home:
            return "".join(self.documents.contents(home).passages[passage : passage + 1])
        return self.project.read_or_skip(home) or ""

    def notes_in(self, home: Doc | LandedCommit) -> list[Note]:
        return self.documents.notes(home) if isinstance(home, Doc) else self.history.notes(home)

    def contents(self, home: Doc | LandedCommit) -> Contents:
        return self.documents.contents(home.path) if isinstance(home, Doc) else self.history.contents(home)

    def notes_named(self, name: str) -> list[Note]:
        """List the notes that have a name: a ref, a commit's id, or that of a block of trailers."""
        wanted = canonical(name)
        owner = wanted.partition("#")[0]
        homes: list[Doc | LandedCommit] = [*self.documents.with_facet("name", [wanted])]
        if not homes or is_commit_id(owner):
            homes += self.commits.starting_with(owner) if is_commit_id(owner) else []
            homes += self.commits.with_facet("name", [wanted])
        notes = [note for home in dict.fromkeys(homes) for note in self.notes_in(home) if note.is_named(wanted)]
        # Knowledge speaks for the note that it was made of.
        return sorted(notes, key=lambda note: (not note.is_named(wanted, by_ref=True), note.source != KNOWLEDGE.name))

    def is_reused(self, note: Note) -> bool:
        """Tell whether a note is of an archived task whose id now means another."""
        task = self.task_of(note)
        return bool(task and self.documents.is_reused(task))

    def task_of(self, note: Note) -> Doc | None:
        """Return the task that a note was written for. Knowledge names it only by an id, which may have been reused."""
        home = self.home_of(note)
        if not (isinstance(home, Doc) and note.task_id):
            return None
        if home.is_of_task:
            return self.documents.task_of(home)
        tasks = self.documents.tasks(key := ids.key_of(note.task_id))
        versions = self.files.of(self.project.display(home.path)) if tasks[1:] else []
        return self._task_at(key, versions[-1].commit) if versions else next(iter(tasks), None)

    def tasks_behind(self, commit: LandedCommit) -> list[Doc]:
        return list(filter(None, (self._task_at(key, commit) for key in self.history.tasks_of(commit))))

    def _task_at(self, key: str, commit: LandedCommit) -> Doc | None:
        """Return the task that had an id when a commit was made. Backlog.md hands out an archived task's id again."""

        def likelihood(task: Doc) -> tuple[bool, bool, bool, float]:
            is_named, until = task.title.casefold() in commit.subject.casefold(), self._last_seq_with_its_id(task)
            return is_named, (task.created or 0) <= commit.time, commit.seq <= until, -abs(until - commit.seq)

        tasks = self.documents.tasks(key)
        born = [task for task in tasks if not commit.time or (task.created or 0) <= commit.time + clock.SLACK]
        return max(born, key=likelihood) if born[1:] else next(iter(born), None)

    def _last_seq_with_its_id(self, task: Doc) -> float:
        path = self.project.display(task.path)
        archived = [one.seq for one in self.files.of(path) if one.path == path] if task.gave_up_id else []
        return archived[-1] if archived else math.inf


def query(
    project: Project,
    question: Callable[[Index], Result],
    deadline: Deadline | None = None,
    *,
    as_of: str | None = None,
    partly: bool = False,
) -> Result:
    """Ask the index. A damaged one is built again, and one that is out of reach is built in memory.

    If there is more to read than the deadline allows, this raises TooSlowError, or with `partly` answers without it.
    With `as_of`, history and code are those of that commit, and not of HEAD and the work tree.
    """

    def ask(*, in_memory: bool) -> Result:
        with ExitStack() as stack:
            return question(Index(project, stack, deadline or Deadline(), as_of, in_memory=in_memory, partly=partly))

    for _ in range(2):
        try:
            return ask(in_memory=False)
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
            if database.is_out_of_reach(error):
                break
            with suppress(OSError):
                discard(project)
    return ask(in_memory=True)


def answer(project: Project, question: Callable[[Index], Result]) -> Result:
    """Ask the index for somebody who waits, and warn them of whatever the answer had to do without."""
    found, unread = query(project, lambda index: (question(index), index.unread()))
    for warning in unread:
        console.warn_once(warning)
    return found


def prepare(project: Project) -> None:
    """Do all the reading that a hook would not wait for."""
    query(project, lambda index: (index.commits, index.documents))
    query(project, _trace_what_was_left)
    with suppress(GitError):  # a partial clone may lack the files, and `review` says so
        query(project, Index.removed_by_reverts)
    with suppress(NoFullTextError):
        query(project, lambda index: (index.document_words, index.commit_words))
    query(project, _trace_what_was_left)


def _trace_what_was_left(index: Index) -> None:
    for path in index.commits.take_untraced():
        if trace := index.tracer.trace(path):
            index.tracer.summaries({version.commit for version in trace.versions if any(version.may_have_moves)})


def discard(project: Project) -> None:
    database.remove(document_store.file_of(project))
    if project.repo:
        database.remove(commit_store.file_of(project.repo))
