"""The work in other worktrees that is not committed yet."""

import time
from functools import partial
from threading import Thread

from backlog_memory.backlog import ids
from backlog_memory.backlog.project import Project
from backlog_memory.backlog.workflow import CLOSED
from backlog_memory.base import console
from backlog_memory.base.errors import GitError, explain
from backlog_memory.elsewhere.reader import Changes, TaskReader
from backlog_memory.elsewhere.seen import Survey
from backlog_memory.elsewhere.sides import OtherBranch
from backlog_memory.elsewhere.steps import Step, step_of
from backlog_memory.elsewhere.texts import text_in
from backlog_memory.elsewhere.work import UnmergedTask, WorktreeEdits
from backlog_memory.git import worktrees
from backlog_memory.git.changes import Change
from backlog_memory.git.log import Commit
from backlog_memory.git.repo import Repo

_AT_ONCE = 8


def read(project: Project, sides: list[OtherBranch], seen: Survey) -> dict[str, WorktreeEdits]:
    """By folder."""
    seen_ns, reader = time.time_ns(), TaskReader(project)
    changed = _changes_in([side.worktree for side in sides if side.worktree])
    found = {}
    for side in sides:
        if side.worktree:
            changes = changed[side.worktree]
            named = ids.mentioned(side.branch, project.prefix)
            step = step_of(project, Commit("", [], 0, 0, "", changes))
            works = _works(reader, side.worktree, step, named, seen.committed(side)) if changes else []
            found[side.folder] = WorktreeEdits(seen_ns, side.key, [change.path for change in changes], works)
    return found


def _changes_in(others: list[Repo]) -> dict[Repo, list[Change]]:
    """Most of the time goes on waiting for git. Plain threads, since importing a pool would cost what it saves."""
    found: dict[Repo, list[Change]] = {}

    def look_at(share: list[Repo]) -> None:
        found.update({worktree: _changes_or_warning(worktree) for worktree in share})

    threads = [Thread(target=look_at, args=[others[at::_AT_ONCE]]) for at in range(min(len(others), _AT_ONCE))]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    return found


def _changes_or_warning(worktree: Repo) -> list[Change]:
    try:
        return worktrees.uncommitted(worktree)
    except (OSError, GitError) as error:
        console.warn_once(f"only the commits of the worktree {worktree.root} were read: {explain(error)}")
        return []


def _works(
    reader: TaskReader, worktree: Repo, step: Step, named: list[str], committed: list[UnmergedTask]
) -> list[UnmergedTask]:
    """Unless the branch's name says otherwise, the edits go on with the task that it worked on last."""
    edits = Changes(
        [step], step.commit.changes, partial(text_in, worktree), named or [work.key for work in committed[-1:]]
    )
    unmerged = {work.key for work in committed if work.is_unmerged}
    works, _ = reader.works(edits, committed)
    # What lies about in the worktree of a task that is finished and merged is not work on it.
    return [work for work in works if work.records or work.key in unmerged or work.state not in CLOSED]
