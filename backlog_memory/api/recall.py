"""Asking what the project knows: about a file, or by a ref."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from backlog_memory.backlog.project import Project
from backlog_memory.context.for_file import FileContext, for_files
from backlog_memory.notes.note import Note
from backlog_memory.recall import index, links
from backlog_memory.recall.target import repo_path

if TYPE_CHECKING:
    from backlog_memory.recall.why import Answer


def file_context(project: Project, typed: Sequence[str], budget: int | None = None) -> FileContext:
    return for_files(project, [repo_path(project, path) for path in typed], budget=budget)


def why(project: Project, typed: str, limit: int = 10, *, with_superseded: bool = False) -> "Answer":
    from backlog_memory.recall import why as tracing  # an agent's every read waits for this module

    return tracing.why(project, typed, limit, with_superseded=with_superseded)


def notes_named(project: Project, name: str) -> list[Note]:
    """What superseding this ref, commit or record id would end. Not masked."""
    return index.consult(project, lambda db: links.named(db, name))
