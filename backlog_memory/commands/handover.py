"""`context` for some tasks, as markdown for an agent or as JSON for a builder."""

from collections.abc import Callable
from typing import Any, TypeVar

from backlog_memory.backlog import usage
from backlog_memory.backlog.project import Project
from backlog_memory.history import index
from backlog_memory.reports import Request, builders, context

Result = TypeVar("Result")


def as_markdown(project: Project, request: Request) -> str:
    rendered = _ask(project, lambda opened: context.render(opened, request))
    usage.record_deliveries(project, rendered.refs)
    return rendered.text


def as_json(project: Project, request: Request) -> dict[str, Any]:
    """Compile the builders' context, and say nothing on the side."""
    return index.query(project, lambda opened: builders.as_json(opened, request))


def as_json_text(project: Project, request: Request) -> str:
    return builders.as_text(_ask(project, lambda opened: builders.as_json(opened, request)))


def _ask(project: Project, question: Callable[[index.Index], Result]) -> Result:
    answer = index.answer(project, question)
    usage.record(project, "context")
    return answer
