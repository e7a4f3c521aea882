"""Asking what the project knows. Each answer has a limit of a few start-ups, so it imports only its own modules."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from backlog_memory import index
from backlog_memory.backlog.project import Project
from backlog_memory.notes.note import Note
from backlog_memory.recall import links
from backlog_memory.recall.target import repo_path

if TYPE_CHECKING:
    from backlog_memory.context.for_file import FileContext
    from backlog_memory.recall.why import Answer


def file_context(project: Project, typed: Sequence[str], budget: int | None = None) -> "FileContext":
    from backlog_memory.context.for_file import for_files

    return for_files(project, [repo_path(project, path) for path in typed], budget=budget)


def why(project: Project, typed: str, limit: int = 10, *, with_superseded: bool = False) -> "Answer":
    from backlog_memory.recall import why as tracing

    return tracing.why(project, typed, limit, with_superseded=with_superseded)


def notes_named(project: Project, name: str) -> list[Note]:
    """What superseding this ref, commit or record id would end. Not masked."""
    return index.consult(project, lambda db: links.named(db, name))
