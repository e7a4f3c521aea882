"""The commits behind HEAD: what they say, which tasks they belong to, and which merges landed them."""

import math
from collections.abc import Collection, Iterable
from functools import cached_property
from typing import NamedTuple

from backlog_memory.backlog import ids
from backlog_memory.backlog.project import Project
from backlog_memory.backlog.tasks import Task
from backlog_memory.base import cached_method, clock
from backlog_memory.base.files import read_text
from backlog_memory.git.repo import require_repo
from backlog_memory.history.claims import TASK_FILE, number_of, tasks_of
from backlog_memory.history.commit_store import CommitStore, LandedCommit
from backlog_memory.history.pull_requests import PullRequests
from backlog_memory.notes import from_commit
from backlog_memory.notes.message import revert_in
from backlog_memory.notes.note import Contents, Note

BULK_FILES = 50  # a commit that changes more than this outside the backlog is a bulk commit
IGNORED_COMMITS = ".git-blame-ignore-revs"


class Renumbering(NamedTuple):
    old: str  # keys
    new: str
    old_path: str
    seq: int


class History:
    """The commits behind one commit, with their tasks and their notes."""

    def __init__(self, project: Project, stored: CommitStore, head: str, *, is_checked_out: bool) -> None:
        """Look back from the commit `head`. If that is checked out, the files are as the work tree has them."""
        self.project, self.stored, self.head, self.is_checked_out = project, stored, head, is_checked_out
        self._commits: dict[str, LandedCommit] = {}

    def commit(self, commit_id: str) -> LandedCommit | None:
        if commit_id not in self._commits:
            self._commits |= {commit.id: commit for commit in self.stored.with_ids([commit_id])}
        return self._commits.get(commit_id)

    def commits(self, commit_ids: Collection[str]) -> list[LandedCommit]:
        """Look many commits up at once, newest first."""
        unknown = [one for one in commit_ids if one not in self._commits]
        self._commits |= {commit.id: commit for commit in self.stored.with_ids(unknown)}
        return sorted(filter(None, map(self._commits.get, commit_ids)), reverse=True)

    def with_merges(self, commit: LandedCommit) -> list[LandedCommit]:
        """List a commit and the merges that landed it, the innermost first."""
        found = [commit]
        while found[-1].merge and (merge := self.commit(found[-1].merge)):
            found.append(merge)
        return found

    def pull_request(self, commits: Iterable[LandedCommit]) -> str | None:
        """Return the address of the first pull request that one of these commits, or a merge that landed it, names."""
        messages = (self.stored.message(one.id) for commit in commits for one in self.with_merges(commit))
        return self._pull_requests.url(messages) if self.project.repo else None

    @cached_property
    def _pull_requests(self) -> PullRequests:
        return PullRequests(require_repo(self.project.repo))

    @cached_method
    def tasks_of(self, commit: LandedCommit) -> list[str]:
        """List the keys of the tasks that a commit belongs to."""
        merges = (merge.claims for merge in self.with_merges(commit)[1:])
        keys = tasks_of(self.project, commit.claims, merges)
        for old, new, path, seq in self.renumbered if keys else ():
            if old in keys and commit.seq <= seq and self._first_seq(path, seq) <= commit.seq:
                keys = [new if key == old else key for key in keys]
        return keys

    @cached_property
    def renumbered(self) -> list[Renumbering]:
        """Each time that a task got another number or prefix, oldest first."""
        found = []
        for value, commit in sorted(self.stored.with_values("renumbered"), key=lambda pair: pair[1]):
            old, new = (TASK_FILE.search(path) for path in value.split("\n")[:2])
            if old and new and self.project.inside(new.string):
                found.append(Renumbering(ids.key_of(old[1]), ids.key_of(new[1]), old.string, commit.seq))
        return found

    @cached_method
    def _first_seq(self, path: str, before: int) -> int:
        """Return the `seq` at which a file was first committed, under whichever name."""
        earlier = (one for one in self.stored.changes_to(path) if one.seq < before and one.status != "deleted")
        arrival = next((one for one in earlier if one.other or one.status == "added"), None)
        return (self._first_seq(arrival.other, arrival.seq) if arrival.other else arrival.seq) if arrival else before

    def numbers_of(self, keys: Iterable[str]) -> set[str]:
        """List the numbers by which commits may name some tasks: their own, and any that they had before."""
        known = set(keys)
        for old, new, *_ in reversed(self.renumbered):
            known.update([old] if new in known else [])
        return set(map(number_of, known))

    def commits_of(self, key: str) -> list[LandedCommit]:
        """List the commits that belong to whichever task had this id at the time, oldest first."""
        claiming = self.stored.with_facet("number", self.numbers_of([key]))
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

    @cached_method
    def contents(self, commit: LandedCommit) -> Contents:
        """Read a commit when it is first asked about. Picking the reasons of a whole history would take too long."""
        settings = self.project.settings
        basis = repr([settings.inferred_notes, settings.cues])
        if not (contents := self.stored.contents(commit.id, basis)):
            message = self.stored.message(commit.id)
            named = revert.commits if (revert := revert_in(message)) else []
            undone = next((one.subject for name in named for one in self.stored.starting_with(name)), "")
            contents = from_commit.read(commit.id, message, commit.date, settings if commit.has_prose else None, undone)
            self.stored.keep_contents(commit.id, basis, contents)
        return contents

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
