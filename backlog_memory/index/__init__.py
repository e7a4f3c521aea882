"""The index: SQLite caches of the backlog's files and of the clone's commits, which anyone may delete.

All SQL is in this package. Each part is opened, and brought up to date, when it is first used.
"""

import sqlite3
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from backlog_memory.backlog.project import Project
from backlog_memory.base import console
from backlog_memory.git import refs
from backlog_memory.history.commits import History, LandedCommit
from backlog_memory.history.files import FileHistory
from backlog_memory.history.reverts import Reverts
from backlog_memory.history.trace import Tracer
from backlog_memory.index import commits, database, documents, read_documents
from backlog_memory.index.commits import CommitStore
from backlog_memory.index.documents import Doc, DocumentStore
from backlog_memory.notes.note import Contents, Note, canonical, is_commit_id, short_commit
from backlog_memory.notes.sources import SOURCES

if TYPE_CHECKING:
    from backlog_memory.history.file_lines import FileLines
    from backlog_memory.index.fulltext import CommitWords, DocumentWords, Scratchpad

Result = TypeVar("Result")


class Index:
    def __init__(self, project: Project, stack: ExitStack, *, wait: bool, in_memory: bool, as_of: str | None) -> None:
        self.project, self.wait, self._as_of = project, wait, as_of
        self.is_complete = True  # False once a part has been used that had more to read than a hook can wait for
        self._stack, self._in_memory = stack, in_memory
        self._lines: dict[str, FileLines | None] = {}

    @cached_property
    def documents(self) -> DocumentStore:
        store = DocumentStore(self.project, wait=self.wait, in_memory=self._in_memory)
        self._stack.callback(store.db.close)
        record_folders = self.commits.facet_values("record folder")
        self.is_complete &= read_documents.refresh(store, record_folders, wait=self.wait)
        for _, reason in store.problems(invalid=False):
            console.warn_once(f"skipped: {reason}")
        return store

    @cached_property
    def commits(self) -> CommitStore:
        """The commits behind HEAD: all of them, or none if that is too long a wait."""
        repo = self.project.repo
        store = CommitStore(repo, wait=self.wait, in_memory=self._in_memory)
        self._stack.callback(store.close)
        if repo and (head := self._head):
            position = store.position(head)
            if not position:
                from backlog_memory.index import read_commits  # with `subprocess`, which most runs do not need

                position = read_commits.catch_up(store, repo, head, wait=self.wait)
            self.is_complete &= bool(position)
            if position:
                store.look_from(position)
        return store

    @cached_property
    def _head(self) -> str:
        repo = self.project.repo
        return self._as_of or (refs.tip_of(repo, "HEAD") if repo else None) or ""

    @cached_property
    def history(self) -> History:
        return History(self.project, self.commits, self._head, is_checked_out=not self._as_of)

    @cached_property
    def reverts(self) -> Reverts:
        return Reverts(self.history)

    @cached_property
    def tracer(self) -> Tracer:
        return Tracer(self.history, self.files, self.commits, wait=self.wait)

    def lines_of(self, path: str) -> "FileLines | None":
        from backlog_memory.history import file_lines  # a search traces no lines

        if path not in self._lines:
            self._lines[path] = file_lines.lines_of(self.tracer, path)
        return self._lines[path]

    def replace_documents(self, texts: Mapping[str, str | None]) -> None:
        """Answer as if some documents had these texts. None is a file that is not there."""
        if texts:
            read_documents.replace(self.documents, texts)

    def leave_untraced(self) -> bool:
        """Leave the files that a hook could not wait for to `prepare`, and tell whether there are any."""
        paths = self.tracer.postponed if "tracer" in vars(self) else []
        if paths:
            self.commits.ask_to_trace(paths)
        return bool(paths)

    @cached_property
    def files(self) -> FileHistory:
        return FileHistory(self.history)

    @cached_property
    def document_words(self) -> "DocumentWords":
        from backlog_memory.index.fulltext import DocumentWords

        words = DocumentWords(self.documents, wait=self.wait)
        self.is_complete &= words.is_complete
        return words

    @cached_property
    def commit_words(self) -> "CommitWords":
        from backlog_memory.index.fulltext import CommitWords

        words = CommitWords(self.commits, wait=self.wait)
        self.is_complete &= words.is_complete
        return words

    @cached_property
    def scratchpad(self) -> "Scratchpad":
        from backlog_memory.index.fulltext import Scratchpad

        return Scratchpad()

    def home_of(self, note: Note) -> Doc | LandedCommit | None:
        """Return the file or the commit in which a note is written."""
        return self.documents.at(note.home) if SOURCES[note.source].holds else self.history.commit(note.home)

    def origin_of(self, note: Note) -> str:
        """Say where a note is written: a path from the top of the repository, or `commit 1a2b3c4`."""
        return self.project.display(note.home) if SOURCES[note.source].holds else f"commit {short_commit(note.home)}"

    def notes_in(self, home: Doc | LandedCommit) -> list[Note]:
        return self.documents.notes(home) if isinstance(home, Doc) else self.history.notes(home)

    def contents(self, home: Doc | LandedCommit) -> Contents:
        return self.documents.contents(home.path) if isinstance(home, Doc) else self.history.contents(home)

    def text_around(self, note: Note) -> str:
        """Return the passage that holds a note and those on either side, which may give a secret in it away."""
        home = self.home_of(note)
        return "\n".join(self.contents(home).passages[max(note.passage - 1, 0) : note.passage + 2]) if home else ""

    def notes_named(self, name: str) -> list[Note]:
        """List what `Supersedes: name` would end: a note by its ref, or those of a commit or of a block of trailers."""
        wanted = canonical(name)
        owner = wanted.partition("#")[0]
        homes: list[Doc | LandedCommit] = [*self.documents.with_facet("name", [wanted])]
        if not homes or is_commit_id(owner):
            homes += self.commits.starting_with(owner) if is_commit_id(owner) else []
            homes += self.commits.with_facet("name", [wanted])
        notes = [note for home in dict.fromkeys(homes) for note in self.notes_in(home) if wanted in note.names]
        return sorted(notes, key=lambda note: canonical(note.ref) != wanted)

    def is_reused(self, note: Note) -> bool:
        """Tell whether a note is of an archived task whose id now means another."""
        home = self.home_of(note)
        return isinstance(home, Doc) and self.documents.is_reused(home)

    def tasks_behind(self, commit: LandedCommit) -> list[Doc]:
        found = (self.documents.task_at(key, commit) for key in self.history.tasks_of(commit))
        return [task for task in found if task]


def query(
    project: Project, question: Callable[[Index], Result], *, wait: bool = True, as_of: str | None = None
) -> Result:
    """Ask the index. A damaged one is built again, and one that is out of reach is built in memory.

    A hook does not `wait`: it gets what is ready or quick to read, and `Index.is_complete` tells if that was all.
    With `as_of`, history and code are those of that commit, and not of HEAD and the work tree.
    """

    def ask(*, in_memory: bool) -> Result:
        with ExitStack() as stack:
            return question(Index(project, stack, wait=wait, in_memory=in_memory, as_of=as_of))

    for _ in range(2):
        try:
            return ask(in_memory=False)
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
            if database.is_out_of_reach(error):
                break
            with suppress(OSError):
                discard(project)
    return ask(in_memory=True)


def prepare(project: Project) -> None:
    """Do all the reading that a hook would not wait for."""
    from backlog_memory.history import reverted_code
    from backlog_memory.index.fulltext import NoFullTextError

    query(project, lambda index: (index.commits, index.documents))
    query(project, _trace_what_was_left)
    if repo := project.repo:
        query(project, lambda index: reverted_code.of_reverts(repo, index.commits, wait=True))
    with suppress(NoFullTextError):
        query(project, lambda index: (index.document_words, index.commit_words))
    query(project, _trace_what_was_left)


def _trace_what_was_left(index: Index) -> None:
    while paths := index.commits.take_untraced():
        for lines in filter(None, map(index.lines_of, paths)):
            lines.written()


def discard(project: Project) -> None:
    database.remove(documents.file_of(project))
    if project.repo:
        database.remove(commits.file_of(project.repo))
