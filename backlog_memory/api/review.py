"""Reviewing a change, what a pull request's reviewer is told, and checking what a pull request claims."""

from typing import Any

from backlog_memory import index
from backlog_memory.backlog.project import Project
from backlog_memory.git.repo import require_repo
from backlog_memory.review import diff, run
from backlog_memory.review.report import MAX_SHOWN, Report, as_github, as_markdown, as_text

FORMS = {"text": as_text, "markdown": as_markdown, "github": as_github}


def review(
    project: Project, revision_range: str | None = None, *, staged: bool = False, limit: int = MAX_SHOWN
) -> Report:
    """Review a range, what is staged, or else all that is uncommitted."""
    return run.review(project, diff.chosen(require_repo(project.repo), revision_range, is_staged=staged), limit)


def pr_section(project: Project, task_id: str | None, revision_range: str | None) -> tuple[dict[str, Any], str]:
    """Return the section as data and as markdown."""
    from backlog_memory.git.branches import since_trunk
    from backlog_memory.review import markdown, section

    repo = require_repo(project.repo)
    fork = None if revision_range else since_trunk(repo, "-s")
    change = (
        diff.of_range(repo, revision_range) if revision_range else diff.uncommitted(repo, fork.base if fork else None)
    )
    report = run.review(project, change)
    found = index.query(project, lambda opened: section.pr_section(opened, task_id, revision_range, report))
    return found, markdown.as_markdown(found, report)


def verify(project: Project, text: str, revision_range: str | None) -> list[str]:
    from backlog_memory.review import verify as claims

    return index.query(project, lambda opened: claims.verify(opened, text, revision_range))
