"""The context for an agent or a builder, as a person or a program asks for it. Each form loads only its own half."""

from typing import Any

from backlog_memory.backlog import usage
from backlog_memory.backlog.project import Project
from backlog_memory.base import console
from backlog_memory.context.select import Request
from backlog_memory.install import gate_status

__all__ = ["Request", "as_json", "as_markdown"]


def as_markdown(project: Project, request: Request, budget: int | None = None) -> str:
    from backlog_memory.context import compose

    text = compose.as_markdown(project, request, budget, complain=True)
    _after_asking(project)
    return text


def as_json(project: Project, request: Request, budget: int | None = None) -> dict[str, Any]:
    from backlog_memory.context import builders

    context = builders.as_json(project, request, budget, complain=True)
    _after_asking(project)
    return context


def _after_asking(project: Project) -> None:
    usage.record(project, "context")
    if warning := gate_status.warning(project.repo):
        console.remark(warning)
