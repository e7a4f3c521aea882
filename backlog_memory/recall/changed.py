"""The work on a task so far: its commits, and the files that they and the work tree change."""

import math
from collections.abc import Collection, Iterable
from typing import NamedTuple

from backlog_memory.backlog.project import Project
from backlog_memory.backlog.tasks import Task
from backlog_memory.base import clock
from backlog_memory.git import refs
from backlog_memory.git.repo import Repo
from backlog_memory.index import Database
from backlog_memory.recall.trails import FileChange, FileHistory

_LONGEST_BRANCH = 500


class Branch(NamedTuple):
    commits: list[str]
    forks: list[str]  # the commits of the trunk that it builds on


class Landed(NamedTuple):
    seq: int
    id: str
    tasks: list[str]


class Overlooking(FileHistory):
    """History as someone sees it who made these commits: to them, those outdate no note."""

    def __init__(self, project: Project, db: Database, commits: Collection[str]) -> None:
        super().__init__(project, db)
        self._commits = commits

    def of(self, path: str) -> list[FileChange]:
        return [touch._replace(swept=True) if touch.commit in self._commits else touch for touch in super().of(path)]


def branch_of(repo: Repo) -> Branch:
    """What HEAD has beyond the trunk: nothing on the trunk itself, or where none can be told."""
    trunks = refs.trunks(repo, refs.tips(repo, refs.LOCAL))
    if repo.branch() in trunks or not repo.has_commits():
        return Branch([], [])
    names = [refs.LOCAL + trunk for trunk in trunks]
    names += [refs.FETCHED + name for trunk in trunks for name in refs.fetched_names(trunk)]
    options = ("--boundary", "--ignore-missing", f"--max-count={_LONGEST_BRANCH}")
    listed = repo.run("rev-list", *options, "HEAD", "--not", *names, "--").split()
    commits = [commit for commit in listed if not commit.startswith("-")]
    forks = [commit[1:] for commit in listed if commit.startswith("-")]
    return Branch(commits, forks) if forks and len(commits) < _LONGEST_BRANCH else Branch([], [])


def commits_of(trails: FileHistory, task: Task, on_its_branch: Collection[str] = ()) -> list[Landed]:
    """Oldest first: those that belong to it, and those on its branch that belong to no other task.

    A commit from before both its date and its file is of another task that had its id until it was renumbered.
    """
    db, versions = trails.db, trails.of(trails.project.display(task.path))
    since = (clock.parse(task.created) or 0, versions[-1].seq if versions else math.inf)
    belongs = "instr(' ' || tasks || ' ', ?) AND (named OR seq > 1) AND (time >= ? OR seq >= ?)"
    own = _landed(db, belongs, f" {task.key} ", *since)
    if on_its_branch:
        own += _landed(db, f"id IN ({', '.join('?' * len(on_its_branch))})", *on_its_branch)
    by_seq = {commit.seq: commit for commit in own if task.key in commit.tasks or not commit.tasks}
    return [by_seq[seq] for seq in sorted(by_seq)]


def files_of(project: Project, db: Database, commits: Iterable[Landed]) -> list[str]:
    """Outside the backlog, the latest first. A file that came and went, or only had an earlier name, is left out."""
    seqs = ", ".join(str(commit.seq) for commit in commits)
    changes = f"SELECT path, status, other FROM changes WHERE seq IN ({seqs}) AND status != 'landed' ORDER BY seq, path"
    first_status: dict[str, str] = {}
    files: dict[str, None] = {}
    for path, status, other_name in db.execute(changes) if seqs else ():
        files.pop(path, None)
        is_ours_alone = first_status.setdefault(path, status) == "added"
        if status != "deleted" or not (is_ours_alone or other_name):
            files[path] = None
    return [path for path in reversed(files) if project.inside(path) is None]


def uncommitted(repo: Repo, *pathspecs: str) -> list[str]:
    """Staged, unstaged and untracked."""
    options = ("--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=dirty")
    rows = repo.fields("status", *options, "--", *pathspecs)
    return list(dict.fromkeys(row[3:] for row in rows if not row.endswith("/")))  # a folder is another repository


def uncommitted_code(project: Project) -> list[str]:
    if not project.repo or not project.location:
        return []
    return uncommitted(project.repo, f":(exclude,literal){project.location}")


def added_after(db: Database, folder: str, seq: int) -> list[str]:
    """The files in a folder that later commits added, other than those of some task."""
    added = (
        "SELECT path FROM changes JOIN commits USING (seq) "
        "WHERE path BETWEEN ? AND ? AND status = 'added' AND seq > ? AND tasks = ''"
    )
    return [path for (path,) in db.execute(added, (f"{folder}/", f"{folder}0", seq))]


def _landed(db: Database, condition: str, *values: object) -> list[Landed]:
    rows = db.execute(f"SELECT seq, id, tasks FROM commits WHERE {condition}", values)
    return [Landed(seq, commit, tasks.split()) for seq, commit, tasks in rows]
