"""A whole markdown context, from a request to its text."""

from collections.abc import Collection

from backlog_memory.backlog.project import Project
from backlog_memory.context import briefing, markdown, overlap
from backlog_memory.context.select import Request, consult


def as_markdown(
    project: Project, request: Request | None = None, budget: int | None = None, *, complain: bool = False
) -> str:
    asked = request or Request()
    found = consult(project, asked, lambda sources: briefing.for_session(sources, asked), complain=complain)
    return _render(project, found, budget)


def handover(project: Project, task_id: str, *, given: Collection[str] = (), budget: int | None = None) -> str:
    """One task, for a session that has had its start: without the standing rules, or the refs that it was given."""
    found = consult(project, Request(task_id), lambda sources: briefing.for_task(sources, task_id, given))
    return _render(project, found, budget, given)


def _render(project: Project, found: briefing.Briefing, budget: int | None, given: Collection[str] = ()) -> str:
    overlaps = overlap.about(project, found.files, given=given)
    return markdown.render(found, [line.text for line in overlaps], budget or markdown.DEFAULT_BYTES)
