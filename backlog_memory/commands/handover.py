"""`context` for some tasks, as markdown for an agent or as JSON for a builder."""

import sys
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from backlog_memory.backlog import usage
from backlog_memory.backlog.project import Project
from backlog_memory.base import console
from backlog_memory.commands.options import Args, project_of
from backlog_memory.history import index
from backlog_memory.install import gate_status
from backlog_memory.memory.knowledge import complaint
from backlog_memory.reports import builders, context
from backlog_memory.reports.selection import Request

Result = TypeVar("Result")


def as_markdown(project: Project, request: Request, budget: int | None = None) -> str:
    rendered = _ask(project, lambda opened: context.render(opened, request, budget))
    usage.record_deliveries(project, rendered.refs)
    return rendered.text


def as_json(project: Project, request: Request, budget: int | None = None) -> dict[str, Any]:
    """Compile the builders' context, and say nothing on the side."""
    return index.query(project, lambda opened: builders.as_json(opened, request, budget))


def as_json_text(project: Project, request: Request, budget: int | None = None) -> str:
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


def print_context(args: Args, fields: Sequence[Any]) -> None:
    project, request = project_of(args), Request(*fields)
    if args.format == "json":
        print(as_json_text(project, request, args.budget))
    elif text := as_markdown(project, request, args.budget):
        sys.stdout.write(text)
    else:
        console.say("No task is started, and there is no project knowledge yet.")
