"""The commits behind HEAD: whose they are, and what they say."""

import math
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple, Protocol

from backlog_memory.backlog.project import Project
from backlog_memory.backlog.tasks import Task
from backlog_memory.base import clock
from backlog_memory.base.files import read_text
from backlog_memory.history import tasks
from backlog_memory.history.tasks import Claims
from backlog_memory.notes.note import Contents, Note, short_commit

BULK_FILES = 50  # a commit that changes more than this outside the backlog is a bulk commit
IGNORED_COMMITS = ".git-blame-ignore-revs"


class LandedCommit(NamedTuple):
    seq: int  # its place in the order in which commits landed on HEAD's line of first parents
    id: str
    time: int
    subject: str
    size: int  # how many files it changed outside the backlog
    merge: str  # the innermost merge that landed it, if any did
    brought: int  # how many commits it landed
    has_notes: bool  # trailers, or it is a revert
    has_prose: bool  # a body that no bot wrote
    is_revert: bool
    packed_claims: str
    prefix: str  # the folder into which `git subtree` merged its history, with a final slash

    @property
    def claims(self) -> Claims:
        return Claims.unpacked(self.packed_claims, self.subject)

    @property
    def date(self) -> str:
        return clock.day(self.time)

    @property
    def short(self) -> str:
        return short_commit(self.id)


class FileChange(NamedTuple):
    """One commit's change to one file."""

    path: str
    status: str  # added, edited, moved (and not edited) or deleted
    other: str  # the file's name on the other side of a rename
    is_bulk: bool  # the commit is a bulk commit, and does not name this file
    commit: LandedCommit

    @property
    def seq(self) -> int:
        return self.commit.seq

    @property
    def is_work(self) -> bool:
        return self.status in ("added", "edited") and not self.is_bulk


class StoredCommits(Protocol):
    """What the index keeps of the commits behind HEAD. Lists are newest first."""

    def with_ids(self, commit_ids: Iterable[str]) -> list[LandedCommit]: ...

    def with_facet(self, facet: str, values: Collection[str]) -> list[LandedCommit]: ...

    def starting_with(self, digits: str) -> list[LandedCommit]: ...

    def brought_by(self, merge: LandedCommit) -> list[LandedCommit]: ...

    def contents(self, commit_id: str, basis: str) -> Contents | None: ...

    def keep_contents(self, commit_id: str, basis: str, contents: Contents) -> None: ...

    def message(self, commit_id: str) -> str: ...

    def changes_to(self, path: str, limit: int = -1) -> list[FileChange]: ...

    def changes_below(self, folder: str) -> list[FileChange]: ...

    def changes_in(self, commits: Iterable[LandedCommit]) -> list[FileChange]: ...

    def paths_named(self, name: str) -> list[str]: ...


class History:
    def __init__(self, project: Project, stored: StoredCommits, head: str, *, is_checked_out: bool) -> None:
        """Look back from the commit `head`. If that is checked out, the files are as the work tree has them."""
        self.project, self.stored, self.head, self.is_checked_out = project, stored, head, is_checked_out
        self._commits: dict[str, LandedCommit] = {}
        self._tasks: dict[str, list[str]] = {}
        self._contents: dict[str, Contents] = {}

    def commit(self, commit_id: str) -> LandedCommit | None:
        if commit_id not in self._commits:
            self._commits |= {commit.id: commit for commit in self.stored.with_ids([commit_id])}
        return self._commits.get(commit_id)

    def commits(self, commit_ids: Collection[str]) -> list[LandedCommit]:
        """Look many commits up at once, newest first."""
        unknown = [one for one in commit_ids if one not in self._commits]
        self._commits |= {commit.id: commit for commit in self.stored.with_ids(unknown)}
        return sorted(filter(None, map(self._commits.get, commit_ids)), reverse=True)

    def merges_of(self, commit: LandedCommit) -> Iterator[LandedCommit]:
        """Yield the merges that landed a commit, the innermost first."""
        while commit.merge and (merge := self.commit(commit.merge)):
            yield (commit := merge)

    def tasks_of(self, commit: LandedCommit) -> list[str]:
        """List the keys of the tasks that a commit belongs to."""
        if commit.id not in self._tasks:
            merges = (merge.claims for merge in self.merges_of(commit))
            self._tasks[commit.id] = tasks.tasks_of(self.project, commit.claims, merges)
        return self._tasks[commit.id]

    def commits_of(self, key: str) -> list[LandedCommit]:
        """List the commits that belong to whichever task had this id at the time, oldest first."""
        claiming = self.stored.with_facet("number", [tasks.number_of(key)])
        own = [commit for commit in claiming if key in self.tasks_of(commit)]
        brought = (commit for merge in own if merge.brought for commit in self.stored.brought_by(merge))
        return sorted({*own, *(commit for commit in brought if key in self.tasks_of(commit))})

    def work_on(self, task: Task, first_version: int | None, branch: Collection[str] = ()) -> list[LandedCommit]:
        """List a task's commits, and those of its branch that belong to no other task, oldest first.

        A commit from before both its date and the first version of its file is of another task that had its id.
        """
        created, first = clock.parse(task.created) or 0, first_version or math.inf
        own = [commit for commit in self.commits_of(task.key) if commit.time >= created or commit.seq >= first]
        unclaimed = [commit for commit in self.stored.with_ids(branch) if self.tasks_of(commit) in ([], [task.key])]
        return sorted({*own, *unclaimed})

    def files_of(self, commits: Iterable[LandedCommit]) -> list[str]:
        """List the files outside the backlog that commits changed, the latest first.

        A file that came and went, or only had an earlier name, is left out.
        """
        first_status: dict[str, str] = {}
        files: dict[str, None] = {}
        for change in reversed(self.stored.changes_in(commits)):
            files.pop(change.path, None)
            is_ours_alone = first_status.setdefault(change.path, change.status) == "added"
            if change.status != "deleted" or not (is_ours_alone or change.other):
                files[change.path] = None
        return [path for path in reversed(files) if self.project.inside(path) is None]

    def work_of(self, commit: LandedCommit) -> list[LandedCommit]:
        """List the commits that a merge landed, or else the commit itself."""
        return self.stored.brought_by(commit) if commit.brought else [commit]

    def contents(self, commit: LandedCommit) -> Contents:
        """Read a commit when it is first asked about. Picking the reasons of a whole history would take too long."""
        if commit.id not in self._contents:
            settings = self.project.settings
            basis = repr([settings.inferred_notes, settings.cues])
            if not (contents := self.stored.contents(commit.id, basis)):
                from backlog_memory.notes import from_commit

                message = self.stored.message(commit.id)
                contents = from_commit.read(commit.id, message, commit.date, settings if commit.has_prose else None)
                self.stored.keep_contents(commit.id, basis, contents)
            self._contents[commit.id] = contents
        return self._contents[commit.id]

    def notes(self, commit: LandedCommit) -> list[Note]:
        """List a commit's notes. A merge that lands a revert is no second rejection."""
        notes = self.contents(commit).notes if commit.has_notes or commit.has_prose else []
        return [note for note in notes if commit.is_revert or not note.is_revert]

    @cached_property
    def ignored(self) -> set[str]:
        """The commits that the project has declared to be mere formatting."""
        repo = self.project.repo
        if self.is_checked_out or not repo:
            text = read_text(self.project.top / IGNORED_COMMITS)
        else:
            text = repo.text(repo.files_at(self.head, IGNORED_COMMITS).get(IGNORED_COMMITS))
        return {line.partition("#")[0].strip() for line in text.lower().splitlines()} - {""}
