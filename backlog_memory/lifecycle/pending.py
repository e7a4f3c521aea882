"""What the next ordinary commit has to carry, and what the last attempt at a commit did.

The `sh` launchers start Python whenever either file exists, so neither is ever left empty.
"""

import json
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from backlog_memory.backlog.project import Project
from backlog_memory.backlog.tasks import Task, is_task_path, parse_task, unreadable
from backlog_memory.base.errors import MissingObjectError
from backlog_memory.base.files import read_text, write_atomic
from backlog_memory.git.repo import Change, Repo
from backlog_memory.memory import layout

Name = Literal["pending", "attempt"]

_SETS = ("keys", "own", "task_paths", "unstamped", "removed", "made")


class PendingSync:
    """The tasks that a later commit has to look at."""

    def __init__(self) -> None:
        self.keys: set[str] = set()  # the ids to look at
        self.own: set[str] = set()  # those whose task this person changed: only they get a new memory
        self.task_paths: set[str] = set()  # a task's file name need not hold its id
        self.unstamped: set[str] = set()  # edited by hand in a commit that could not stamp
        self.removed: set[str] = set()  # by an attempt
        self.made: set[str] = set()  # by an attempt, each as "KEY HASH PATH"

    def __ior__(self, other: "PendingSync") -> "PendingSync":
        for name in _SETS:
            getattr(self, name).update(getattr(other, name))
        return self

    def restrict(self, keys: set[str]) -> None:
        self.keys &= keys
        self.own &= keys


def touched(project: Project, changes: Iterable[Change], *, own: bool) -> PendingSync:
    """Find the tasks and memories that a diff points at.

    What happened to them is read from the files, not from here.
    """
    assert project.repo
    work = PendingSync()
    for change in changes:
        path = project.inside(change.path) or ""
        if place := layout.parse_path(path):
            work.keys.add(place.key)
        elif is_task_path(path):
            versions = (_task_in(project.repo, path, blob) for blob in (change.old, change.new) if blob)
            keys = {task.key for task in versions if task}
            work.keys |= keys
            if own:
                work.own |= keys
            work.task_paths.add(path)
    return work


def _task_in(repo: Repo, path: str, blob: str) -> Task | None:
    try:
        return parse_task(path, repo.text(blob))
    except MissingObjectError as error:  # a partial clone lacks what it never checked out, but the name gives an id
        return unreadable(path, str(error))


def _file(project: Project, name: Name) -> Path:
    return project.worktree_state / f"{name}.json"


def exists(project: Project, name: Name) -> bool:
    return project.repo is not None and _file(project, name).exists()


def load(project: Project, name: Name) -> PendingSync:
    work = PendingSync()
    if exists(project, name):
        try:
            stored = json.loads(read_text(_file(project, name)))
        except ValueError:
            return work
        for field in _SETS:
            getattr(work, field).update(stored.get(field, ()))
    return work


def save(project: Project, name: Name, work: PendingSync) -> None:
    if not work.keys:
        _file(project, name).unlink(missing_ok=True)
        return
    stored = {"version": 1} | {field: sorted(getattr(work, field)) for field in _SETS}
    write_atomic(_file(project, name), json.dumps(stored).encode(), durable=False)


def schedule_joins(project: Project) -> None:
    """Schedule the joining of doubled memories in a clone that is being set up, where no hook saw the merges."""
    files = Counter(place.key for place in layout.all_places(project.tree))
    add(project, {key for key, count in files.items() if count > 1})


def add(project: Project, keys: set[str]) -> None:
    """Have the next ordinary commit look at these ids."""
    if keys:
        with project.lock():
            work = load(project, "pending")
            work.keys |= keys
            save(project, "pending", work)
