"""Reviewing a change from start to end."""

from backlog_memory import index
from backlog_memory.backlog.project import Project
from backlog_memory.base.text import counted
from backlog_memory.git import refs
from backlog_memory.recall.state import NoteStates
from backlog_memory.review import before, findings, report
from backlog_memory.review.diff import Diff
from backlog_memory.review.report import MAX_SHOWN, Report


def review(project: Project, diff: Diff, limit: int = MAX_SHOWN, *, wait: bool = True) -> Report:
    """Hold a change against the notes from before it."""
    if not (diff.base and diff.files):
        return Report()
    ended = list(before.ended_by(project, diff))

    def question(opened: index.Index) -> Report:
        before.rewind(opened, diff)
        subjects = [commit.subject for commit in diff.commits]
        found = findings.find(opened, NoteStates(opened, ended), diff.files, subjects)
        if not opened.is_complete:  # what is unread may have ended these notes
            return Report(is_complete=False)
        fails, shown = any(one.fails_check for one in found), report.items_of(opened, found[:limit])
        return Report(shown, len(found[limit:]), fails, _unseen(opened), not opened.leave_untraced())

    return index.query(project, question, wait=wait, as_of=diff.base)


def _unseen(opened: index.Index) -> list[str]:
    repo, count = opened.project.repo, len(opened.tracer.failures)
    if repo and refs.shallow_ends(repo):
        return [
            "This is a shallow clone, so the reasons in older commits could not be seen. Fetch the whole history: "
            "`git fetch --unshallow`, or `fetch-depth: 0` in a workflow."
        ]
    return (
        [f"The history of {counted(count, 'file')} could not be read, as happens in a partial clone."] if count else []
    )
