"""The context for an agent or a builder, as a person or a program asks for it. Each form loads only its own half."""

from collections.abc import Callable
from typing import Any, TypeVar

from backlog_memory import index
from backlog_memory.backlog import usage
from backlog_memory.backlog.project import Project
from backlog_memory.base import console
from backlog_memory.context.select import Request
from backlog_memory.install import gate_status
from backlog_memory.knowledge.entries import complaint

Result = TypeVar("Result")


def as_markdown(project: Project, request: Request, budget: int | None = None) -> str:
    from backlog_memory.context import markdown

    rendered = _ask(project, lambda opened: markdown.render(opened, request, budget))
    usage.record_deliveries(project, rendered.refs)
    return rendered.text


def as_json(project: Project, request: Request, budget: int | None = None) -> dict[str, Any]:
    """Compile the builders' context, and say nothing on the side."""
    from backlog_memory.context import builders

    return index.query(project, lambda opened: builders.as_json(opened, request, budget))


def as_json_text(project: Project, request: Request, budget: int | None = None) -> str:
    from backlog_memory.context import builders

    return builders.as_text(_ask(project, lambda opened: builders.as_json(opened, request, budget)))


def _ask(project: Project, question: Callable[[index.Index], Result]) -> Result:
    """Answer, and name the knowledge files that are not valid and a gate that is off."""
    answer, invalid = index.query(project, lambda opened: (question(opened), opened.documents.problems(invalid=True)))
    for path, reason in invalid:
        console.remark(complaint(project, path, reason))
    usage.record(project, "context")
    if warning := gate_status.warning(project.repo):
        console.remark(warning)
    return answer
