"""The tasks and commits that made a file, a line or a folder what it is, each with its reasons."""

import os
from typing import NamedTuple

from backlog_memory import index
from backlog_memory.backlog.project import Project
from backlog_memory.base.errors import GitError, UsageError
from backlog_memory.base.text import counted
from backlog_memory.gate.policy import Gate
from backlog_memory.git.head import is_partial, shallow_ends
from backlog_memory.git.repo import Repo
from backlog_memory.notes.note import short_commit
from backlog_memory.recall import about, stories, surviving
from backlog_memory.recall.file import File, Folder
from backlog_memory.recall.origins import Contributors
from backlog_memory.recall.stories import WhyEntry
from backlog_memory.recall.target import repo_path, split_line
from backlog_memory.recall.trails import FileHistory


class Answer(NamedTuple):
    path: str
    line: int | None
    is_folder: bool
    stories: list[WhyEntry]
    more: int  # than the limit allowed
    remarks: list[str]


def why(project: Project, typed: str, limit: int = 10, *, with_superseded: bool = False) -> Answer:
    path, line = split_line(project, typed)
    return index.consult(project, lambda db: _Inquiry(project, db, path, line).answer(limit, with_superseded))


class _Inquiry:
    def __init__(self, project: Project, db: index.Database, path: str, line: int | None) -> None:
        self.project, self.line = project, line
        self.remarks = _gaps_in(project.repo)
        self.file = self._locate(db, path)
        self.is_folder = isinstance(self.file, Folder)
        self.origins = Contributors(self.file)

    def answer(self, limit: int, with_superseded: bool) -> Answer:
        self._check_line()
        self.origins.add_work(touch for touch in self.file.touches if touch.is_work)
        by_commit = self._blame()
        # Where there are no lines to go by, each change counts as one.
        self.origins.add_lines(by_commit or self.file.changes_by_commit(), exact=bool(by_commit) or self.is_folder)
        self.origins.add_citations()
        self.origins.add_notes(about.reasons(self.file, self.file.written(), with_superseded=with_superseded))
        ranked = self.origins.ranked()
        if not ranked:
            self._explain_silence()
        told = stories.tell(self.file, ranked[:limit], with_superseded=with_superseded)
        remarks = [Gate(self.project).outgoing(remark) for remark in self.remarks]
        return Answer(self.file.path, self.line, self.is_folder, told, len(ranked[limit:]), remarks)

    def _locate(self, db: index.Database, path: str) -> File:
        """Someone may type a file's old name, or only the end of its path."""
        trails, on_disk = FileHistory(self.project, db), self.project.top / path
        if os.path.isdir(on_disk) or (not os.path.lexists(on_disk) and not trails.of(path) and trails.below(path)):
            return Folder(self.project, db, path, trails)
        ending = path.removeprefix(f"{repo_path(self.project, '.')}/")
        meant = path if os.path.lexists(on_disk) else trails.meant_by(path) or trails.meant_by(ending) or path
        now = trails.now(meant)
        if now and now != meant:
            self.remarks.append(f"{meant} is now {now}.")
        elif not now and trails.of(meant):
            self.remarks.append(f"{meant} was deleted in {short_commit(trails.of(meant)[0].commit)}.")
        return File(self.project, db, now or meant, trails)

    def _check_line(self) -> None:
        on_disk = self.project.top / self.file.path
        if self.line is not None and self.is_folder:
            raise UsageError(f"{self.file.path} is a folder, which has no lines. Leave out the number.")
        if self.line is not None and on_disk.is_file():
            with on_disk.open("rb") as opened:
                length = sum(1 for _ in opened)
            if not 1 <= self.line <= length:
                raise UsageError(f"{self.file.path} has {counted(length, 'line')}. Give the number of one of them.")

    def _blame(self) -> dict[str, int]:
        repo = self.project.repo
        if not repo or self.is_folder or not self.file.is_committed:
            return {}
        try:
            if self.line is not None:
                self._find_writer(repo, self.line)
            return surviving.lines_by_commit(repo, self.file)
        except GitError as error:
            cause = "the clone lacks its earlier versions" if is_partial(repo) else error
            self.remarks.append(f"Who wrote which line of {self.file.path} is not known: {cause}.")
            return {}

    def _find_writer(self, repo: Repo, line: int) -> None:
        commit = surviving.writer_of(repo, self.file, line)
        if commit is None:
            self.remarks.append(f"Line {line} is not committed yet, so this is about the whole file.")
        elif commit in shallow_ends(repo):
            self.remarks.append(f"Line {line} is as old as this clone's history, so this is about the whole file.")
        else:
            self.origins.add_line(commit)

    def _explain_silence(self) -> None:
        path, sweeps = self.file.path or ".", [touch for touch in self.file.touches if touch.swept]
        if sweeps:
            first = f"{short_commit(sweeps[-1].commit)} ({sweeps[-1].subject})"
            self.remarks.append(f"Only sweeps over many files have changed {path}, beginning with {first}.")
        elif os.path.lexists(self.project.top / path):
            self.remarks.append(f"No commit, task or note speaks of {path} yet.")
        else:
            self.remarks.append(f"There is no {path}, here or in the history. Check the path.")


def _gaps_in(repo: Repo | None) -> list[str]:
    if repo and shallow_ends(repo):
        return ["This is a shallow clone, so older work is missing. `git fetch --unshallow` brings it."]
    if repo and is_partial(repo):
        return ["This is a partial clone, and nothing was fetched, so older work may be missing."]
    return []
