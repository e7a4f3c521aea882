"""What a pull request's reviewer is told, and checking what a pull request claims."""

from typing import Any

from backlog_memory import index
from backlog_memory.backlog.project import Project
from backlog_memory.review import markdown, section
from backlog_memory.review import verify as claims


def pr_section(project: Project, task_id: str | None, revision_range: str | None) -> tuple[dict[str, Any], str]:
    """Return the section as data and as markdown."""
    found = index.query(project, lambda opened: section.pr_section(opened, task_id, revision_range))
    return found, markdown.as_markdown(found)


def verify(project: Project, text: str, revision_range: str | None) -> list[str]:
    return index.query(project, lambda opened: claims.verify(opened, text, revision_range))
