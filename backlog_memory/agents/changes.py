"""What has changed in the repository since a session began: files, notes and tasks."""

import os
from collections.abc import Iterable
from functools import cached_property

from backlog_memory.agents.session import Session
from backlog_memory.backlog import task_body
from backlog_memory.backlog.catalog import Catalog
from backlog_memory.backlog.project import Project
from backlog_memory.backlog.tasks import Task, is_task_path, parse_task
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
    session.uncommitted_notes = sorted(_notes_in(project, {path: project.read_or_skip(path) or "" for path in paths}))


class SessionChanges:
    def __init__(self, project: Project, repo: Repo, session: Session) -> None:
        self.project, self.repo, self.session = project, repo, session

    def changed_files(self) -> list[str]:
        """List the files that the session changed outside the backlog.

        One that no tool call named counts if the agent ran a program that might change it.
        """
        named = self.session.edited
        ignored = self.repo.ask("check-ignore", "-z", "--stdin", stdin=os.fsencode("\0".join(named))) if named else None
        paths = set(named) - set((ignored or "").split("\0"))
        if self.session.ran_programs:
            paths.update(self._changed)
        return sorted(path for path in paths if self.project.inside(path) is None)

    def notes_written(self) -> int:
        """Count the notes that the session wrote as trailers, in memories, in the tasks' own notes and as knowledge,
        with any tool.
        """
        trailers = [note for commit in self._commits for note in from_commit.read(commit.id, commit.message).notes]
        earlier = _notes_in(self.project, self._backlog_before).union(self.session.uncommitted_notes)
        return len(trailers) + len(_notes_in(self.project, self._backlog_now) - earlier)

    def finished_tasks(self) -> list[Task]:
        """List the tasks that the session finished."""
        before = {task.key for task in self._finished(self._backlog_before)}
        return [task for task in self._finished(self._backlog_now) if task.key not in before]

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
        return committed.union(filter(self._was_written, _uncommitted(self.repo)))

    def _was_written(self, path: str) -> bool:
        """Tell whether a file changed during the session.

        A file that is gone goes by its folder. A move keeps the modification time, and sets the other.
        """
        file = self.repo.root / path
        found = next(place for place in (file, *file.parents) if os.path.lexists(place)).lstat()
        return max(found.st_mtime, found.st_ctime) >= self.session.began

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


def _notes_in(project: Project, texts: dict[str, str]) -> set[str]:
    """Return a hash of each note in these files of the backlog, which is the same after a move or a stamp."""
    catalog, boilerplate = Catalog(project.tree), Boilerplate(project)
    notes: list[str] = []
    for path, text in texts.items():
        if place := layout.place_of(path):
            notes += [entry.text for entry in boilerplate.notes(entries_of(text), catalog.find(place.key))]
        elif is_task_path(path):
            notes += [paragraph.text for paragraph in from_task.written_afterwards(task_body.passages(text))]
        elif path.startswith(f"{layout.KNOWLEDGE}/"):
            notes.append(text)
    return {short_hash(one_line(note)) for note in notes if note.strip()}
