"""The work in another worktree that is not committed yet."""

import time

from backlog_memory.backlog import ids
from backlog_memory.backlog.project import Project
from backlog_memory.backlog.workflow import CLOSED
from backlog_memory.base import console
from backlog_memory.base.errors import GitError, explain
from backlog_memory.git import worktrees
from backlog_memory.git.history import Commit
from backlog_memory.git.repo import Repo
from backlog_memory.recall.elsewhere.reader import Changes, Reader, text_in
from backlog_memory.recall.elsewhere.sides import Side
from backlog_memory.recall.elsewhere.work import Edits, Work


def read(project: Project, side: Side, worktree: Repo, committed: list[Work]) -> Edits:
    seen_ns = time.time_ns()
    try:
        changes = worktrees.uncommitted(worktree)
    except (OSError, GitError) as error:
        console.warn_once(f"only the commits of the worktree {worktree.root} were read: {explain(error)}")
        changes = []
    if not changes:
        return Edits(seen_ns, side.key, [], [])
    named = ids.mentioned(side.branch, project.prefix) or [work.key for work in committed[-1:]]
    step = Commit("", [], 0, 0, "", changes)
    edited = Changes([step], changes, lambda change: text_in(worktree, change.path), named)
    works = Reader(project).works(edited, committed)
    unmerged = {work.key for work in committed if work.is_unmerged}
    # What lies about in the worktree of a task that is finished and merged is not work on it.
    works = [work for work in works if work.records or work.key in unmerged or work.state not in CLOSED]
    return Edits(seen_ns, side.key, [change.path for change in changes], works)
