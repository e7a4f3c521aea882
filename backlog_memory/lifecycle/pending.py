"""What the next ordinary commit has to carry, and what the last attempt at a commit did.

The `sh` launchers start Python whenever either file exists, so neither is ever left empty.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from backlog_memory.backlog.project import Project
from backlog_memory.base.files import read_text, write_atomic
from backlog_memory.git.changes import Change
from backlog_memory.memory import layout

Name = Literal["pending", "attempt"]

_SETS = ("keys", "own", "task_paths", "unstamped", "removed", "made")


class Work:
    def __init__(self) -> None:
        self.keys: set[str] = set()  # the ids to look at
        self.own: set[str] = set()  # those whose task this person changed: only they get a new memory
        self.task_paths: set[str] = set()  # a task's file name need not hold its id
        self.unstamped: set[str] = set()  # edited by hand in a commit that could not stamp
        self.removed: set[str] = set()  # by an attempt
        self.made: set[str] = set()  # by an attempt, each as "KEY HASH PATH"

    def __ior__(self, other: "Work") -> "Work":
        for name in _SETS:
            getattr(self, name).update(getattr(other, name))
        return self

    def restrict(self, keys: set[str]) -> None:
        self.keys &= keys
        self.own &= keys


def touched(project: Project, changes: Iterable[Change], *, own: bool) -> Work:
    """The tasks and memories that a diff points at. What happened to them is read from the files, not from here."""
    from backlog_memory.backlog.tasks import is_task_path, parse_task

    assert project.repo
    work = Work()
    for change in changes:
        path = project.inside(change.path) or ""
        if place := layout.place_of(path):
            work.keys.add(place.key)
        elif is_task_path(path):
            versions = (parse_task(path, project.repo.text(blob)) for blob in (change.old, change.new) if blob)
            keys = {task.key for task in versions if task}
            work.keys |= keys
            work.own |= keys if own else set()
            work.task_paths.add(path)
    return work


def _file(project: Project, name: Name) -> Path:
    return project.worktree_state / f"{name}.json"


def exists(project: Project, name: Name) -> bool:
    return project.repo is not None and _file(project, name).exists()


def load(project: Project, name: Name) -> Work:
    work = Work()
    if exists(project, name):
        import json

        try:
            stored = json.loads(read_text(_file(project, name)))
        except ValueError:
            return work
        for field in _SETS:
            getattr(work, field).update(stored.get(field, ()))
    return work


def save(project: Project, name: Name, work: Work) -> None:
    if not work.keys:
        _file(project, name).unlink(missing_ok=True)
        return
    import json

    stored = {"version": 1} | {field: sorted(getattr(work, field)) for field in _SETS}
    write_atomic(_file(project, name), json.dumps(stored).encode(), durable=False)
