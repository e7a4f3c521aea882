"""What a session has changed in one checkout: files, notes and tasks."""

import os
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from backlog_memory.agents.authors import Authors
from backlog_memory.agents.session import COMMITTED, LEARNED, NOTED, RAN_IN, TASK_EDITED, Session
from backlog_memory.backlog import task_body
from backlog_memory.backlog.catalog import Catalog
from backlog_memory.backlog.project import Project
from backlog_memory.backlog.tasks import Task, is_task_path, parse_task
from backlog_memory.base.checkout import find_checkout
from backlog_memory.base.text import one_line, short_hash
from backlog_memory.git import log, status
from backlog_memory.git.repo import Repo, literal
from backlog_memory.memory import layout
from backlog_memory.memory.entries import entries_of
from backlog_memory.memory.templates import Boilerplate
from backlog_memory.notes import from_commit, from_task


def record_baseline(project: Project, repo: Repo, session: Session) -> None:
    """Note how things stand before the agent's first turn, so that earlier work is not taken for its own."""
    session.has_baseline = True
    session.head = repo.commit_id("HEAD") or ""
    paths = _inside(project, _uncommitted(repo, literal(project.location or ".")))
    notes = _notes_in(project, {path: project.read_or_skip(path) or "" for path in paths})
    session.uncommitted_notes = sorted({note.identity for note in notes})


class _Note(NamedTuple):
    identity: str  # the same after a move or a stamp
    path: str  # inside the backlog
    deed: str  # what writes such a note, other than an edit of its file
    task_key: str = ""
    ref_hash: str = ""


class SessionChanges:
    def __init__(self, project: Project, repo: Repo, session: Session, authors: Authors, edited: set[str]) -> None:
        """`edited` has the files that its tool calls named, from the top of the checkout."""
        self.project, self.repo, self.session, self.authors = project, repo, session, authors
        self._edited = edited
        self._ran_here = f"{RAN_IN}{repo.root}"

    @cached_property
    def changed_files(self) -> list[str]:
        """The files that the session changed outside the backlog.

        One that no tool call named counts if a program of the agent's might have changed it, and no other session did.
        """
        paths = self._not_ignored({path for path in self._edited if self.project.inside(path) is None})
        if any(deed == self._ran_here for deed, _ in self.session.deeds):
            unnamed = (path for path in self._changed if self.project.inside(path) is None)
            paths.update(path for path in unnamed if self._is_ours(path, self._ran_here))
        return sorted(paths)

    def notes_written(self, task_keys: Collection[str]) -> set[str]:
        """Return a hash of each note that the session wrote: in a commit message, a memory or a task, or as knowledge.

        One that no session was seen to write counts unless it is on a task other than these.
        """
        earlier = {note.identity for note in _notes_in(self.project, self._backlog_before)}
        earlier.update(self.session.uncommitted_notes)
        new = (note for note in _notes_in(self.project, self._backlog_now) if note.identity not in earlier)
        written = {note.identity for note in new if self._wrote(note, task_keys)}
        for commit in self._commits:
            if self.authors.is_ours(commit.time, COMMITTED) is not False:
                said = from_commit.read(commit.id, commit.message, settings=self.project.settings)
                written.update(note.ref for note in said.notes)
        return written

    def finished_tasks(self) -> list[Task]:
        """List the tasks that were finished during the session, and not by another."""
        before = {task.key for task in self._finished(self._backlog_before)}
        finished = (task for task in self._finished(self._backlog_now) if task.key not in before)
        return [task for task in finished if self.edited_task(task) is not False]

    def edited_task(self, task: Task) -> bool | None:
        """Tell whether this session was the last to change a task's file, or another, or none."""
        return self._is_ours(self.project.display(task.path), TASK_EDITED) if task.path in self._backlog_now else None

    def _wrote(self, note: _Note, task_keys: Collection[str]) -> bool:
        is_ours = self.authors.appended(note.ref_hash) if note.ref_hash else None
        if is_ours is None:
            is_ours = self._is_ours(self.project.display(note.path), note.deed)
        return note.task_key in ("", *task_keys) if is_ours is None else is_ours

    def _is_ours(self, path: str, deed: str) -> bool | None:
        return self.authors.is_ours(self._time_of(path), str(self.repo.root / path), deed)

    def _not_ignored(self, paths: set[str]) -> set[str]:
        """Leave out what git ignores. It refuses to be asked about a file in a submodule, so that goes by its root."""
        asked = {path: self._outermost(path) for path in paths}
        names = os.fsencode("\0".join(set(asked.values())))
        ignored = (self.repo.ask("check-ignore", "-z", "--stdin", stdin=names) or "").split("\0") if paths else []
        return {path for path, name in asked.items() if name not in ignored}

    def _outermost(self, path: str) -> str:
        """Return the repository inside this one that holds a path, or else the path."""
        place = self.repo.root / path
        while (checkout := find_checkout(place.parent)) and self.repo.root in checkout.root.parents:
            place = checkout.root
        return self.repo.relative(place)

    def _finished(self, texts: dict[str, str]) -> list[Task]:
        tasks = (parse_task(path, text) for path, text in texts.items() if text and is_task_path(path))
        return [task for task in tasks if task and self.project.workflow.state(task.status) == "finished"]

    @cached_property
    def _commits(self) -> list[log.Commit]:
        """Newest first. The time leaves out what a switch or a pull brought."""
        known = [f"^{self.session.head}"] if self.session.head else []
        since = f"--max-age={int(self.session.began)}"
        commits = log.read(self.repo, since, "--ignore-missing", "HEAD", *known)
        return [commit for commit in commits if commit.authored >= int(self.session.began)]

    @cached_property
    def _changed(self) -> set[str]:
        committed = {change.path for commit in self._commits for change in commit.changes}
        return committed.union(path for path in _uncommitted(self.repo) if self._time_of(path) >= self.session.began)

    def _time_of(self, path: str) -> float:
        """Return when a file last changed.

        A file that is gone goes by its folder. A move keeps the modification time, and sets the other.
        """
        file = self.repo.root / path
        found = next(place for place in (file, *file.parents) if os.path.lexists(place)).lstat()
        return max(found.st_mtime, found.st_ctime)

    @cached_property
    def _backlog_now(self) -> dict[str, str]:
        return {path: self.project.read_or_skip(path) or "" for path in _inside(self.project, self._changed)}

    @cached_property
    def _backlog_before(self) -> dict[str, str]:
        bases = self._commits[-1].parents if self._commits else ["HEAD"]
        if not bases or not self._backlog_now:
            return {}
        blobs = self.repo.files_at(bases[0], self.project.location or ".")
        return {path: self.repo.text(blobs.get(self.project.display(path))) for path in self._backlog_now}


def _uncommitted(repo: Repo, *pathspecs: str) -> list[str]:
    return [change.path for change in status.uncommitted(repo, *pathspecs)]


def _inside(project: Project, paths: Iterable[str]) -> list[str]:
    return [inner for inner in map(project.inside, paths) if inner and inner.lower().endswith(".md")]


def _notes_in(project: Project, texts: dict[str, str]) -> Iterator[_Note]:
    """Yield each note in these files of the backlog."""
    catalog, boilerplate = Catalog(project.tree), Boilerplate(project)
    for path, text in texts.items():
        if place := layout.place_of(path):
            for entry in boilerplate.notes(entries_of(text), catalog.find(place.key)):
                yield _Note(_identity(entry.text), path, NOTED, place.key, entry.hash)
        elif is_task_path(path) and (task := parse_task(path, text)):
            paragraphs = from_task.written_afterwards(task_body.passages(text))
            yield from (
                _Note(_identity(one.text), path, TASK_EDITED, task.key) for one in paragraphs if one.text.strip()
            )
        elif path.startswith(f"{layout.KNOWLEDGE}/") and text.strip():
            yield _Note(_identity(text), path, LEARNED)


def _identity(note: str) -> str:
    return short_hash(one_line(note))
