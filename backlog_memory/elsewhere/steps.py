"""Which task each commit of another side is for."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from backlog_memory.backlog import ids
from backlog_memory.backlog.project import Project
from backlog_memory.elsewhere import paths
from backlog_memory.git.log import Commit


class Step(NamedTuple):
    commit: Commit
    files: list[str]  # without tasks and memories
    subject_key: str | None
    touched_keys: list[str]

    @property
    def keys(self) -> list[str]:
        return [self.subject_key, *self.touched_keys] if self.subject_key else self.touched_keys


def step_of(project: Project, commit: Commit) -> Step:
    changed = [change.path for change in commit.changes]
    files = [path for path in changed if not paths.is_bookkeeping(project, path)]
    # A commit such as "Create task-9" names a task without working on it.
    mentioned = ids.mentioned(commit.subject, project.prefix) if files else []
    touched = filter(None, (paths.task_key(project, path) for path in changed))
    return Step(commit, files, next(iter(mentioned), None), list(dict.fromkeys(touched)))


def by_task(steps: list[Step], worked_on: Collection[str], named: list[str]) -> dict[str, list[Step]]:
    """A step that shows no sign of a task goes on with the one before it. The task worked on last comes last."""
    signs = [_among(worked_on, [step.subject_key]) or _among(worked_on, [*step.touched_keys, *named]) for step in steps]
    found: dict[str, list[Step]] = {key: [] for key in worked_on}
    owners = next(filter(None, signs), [])
    for step, sign in zip(steps, signs, strict=True):
        owners = sign or owners
        for key in owners:
            found[key] = found.pop(key)
            found[key].append(step)
    return found


def _among(worked_on: Collection[str], keys: Iterable[str | None]) -> list[str]:
    return [key for key in dict.fromkeys(keys) if key and key in worked_on]
