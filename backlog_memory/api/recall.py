"""Asking what the project knows. Each answer is held to a few start-ups, so each imports only its own modules."""

from typing import TYPE_CHECKING, Any

from backlog_memory import index
from backlog_memory.backlog import usage
from backlog_memory.backlog.catalog import Catalog
from backlog_memory.backlog.project import Project
from backlog_memory.base.errors import NotFoundError, UsageError
from backlog_memory.cli.parser import key_for
from backlog_memory.recall.search import find

if TYPE_CHECKING:
    from backlog_memory.recall.search import Scope


Rows = list[dict[str, Any]]


def search(project: Project, query: str, scope: Scope = "active", limit: int = 10) -> tuple[Rows, bool]:
    """Return the hits, and whether they are from everything else because active work had none."""
    from backlog_memory.recall.snippets import as_rows

    if not query.strip():
        raise UsageError("The query is empty. Give a word or a quoted phrase to look for.")
    results = index.query(project, lambda opened: find(opened, query, scope, limit))
    usage.record(project, "search")
    return as_rows(results.hits), results.widened


def related(project: Project, typed: str, limit: int = 10) -> Rows:
    from backlog_memory.recall.related import RelatedTasks
    from backlog_memory.recall.snippets import as_rows
    from backlog_memory.recall.subject import Vocabulary

    key = key_for(project, typed)
    if not (task := Catalog(project.tree).find(key)):
        raise NotFoundError(f"There is no task {key}. `backlog task list` shows the ids.")
    return as_rows(index.query(project, lambda opened: RelatedTasks(opened, task, Vocabulary(opened)).ranked(limit)))
