"""The hook id `backlog-memory-review`, which prints the review of a commit. It stops one only if given `--check`."""

from contextlib import suppress

from backlog_memory.agents import background
from backlog_memory.backlog.project import Project, find_project, projects_at
from backlog_memory.base import console
from backlog_memory.base.clock import GIT_HOOK_SECONDS, Deadline, TooSlowError
from backlog_memory.base.errors import UsageError, UserError, explain
from backlog_memory.base.text import printable
from backlog_memory.git.repo import Repo
from backlog_memory.reports.review import review_diff, staged_diff
from backlog_memory.reports.review_text import ReviewReport, as_text


def run(repo: Repo, *arguments: str) -> int:
    if set(arguments) - {"--check"}:
        raise UsageError("backlog-memory-review takes only `--check`. Correct its `args`.")
    deadline, report = Deadline() if arguments else Deadline(GIT_HOOK_SECONDS), ReviewReport()
    try:
        with suppress(TooSlowError):
            report = review_diff(_project(repo), staged_diff(repo), deadline=deadline)
    except (UserError, OSError) as error:
        if arguments:
            raise
        console.remark(f"warning: this commit was not reviewed. {explain(error)}")
        return 0
    for text in (*as_text(report), *report.unread):
        print(printable(text))
    if deadline.was_missed:
        background.start(_project(repo))
        console.remark(
            "Some of the history is still being read. `backlog-memory review --range HEAD~..HEAD` has it all."
        )
    return int(bool(arguments) and (report.fails_check or bool(report.unread)))


def _project(repo: Repo) -> Project:
    """Return the project of the staged files. A repository may hold several backlogs, or none."""
    folders = (change.path.rpartition("/")[0] for change in repo.staged())
    return next(iter(projects_at(repo, folders)), None) or find_project(repo.root, needs_backlog=False)
