"""A whole context, from a request to its text."""

from typing import Any

from backlog_memory.backlog.project import Project
from backlog_memory.context import builders, markdown
from backlog_memory.context.select import Request, gather
from backlog_memory.gate.policy import Gate


def as_json(project: Project, request: Request, budget: int | None = None, *, complain: bool = False) -> dict[str, Any]:
    material = gather(project, request, complain=complain)
    return builders.compile_context(material, Gate(project), budget or builders.MAX_BYTES)


def as_markdown(
    project: Project, request: Request | None = None, budget: int | None = None, *, complain: bool = False
) -> str:
    material = gather(project, request or Request(), complain=complain)
    return markdown.brief(material, Gate(project), budget or markdown.DEFAULT_BYTES)
