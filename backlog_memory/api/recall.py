"""Asking what the project knows. Each answer is held to a few start-ups, so each imports only its own modules."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from backlog_memory import index
from backlog_memory.backlog import ids, usage
from backlog_memory.backlog.catalog import Catalog
from backlog_memory.backlog.project import Project
from backlog_memory.base.errors import NotFoundError, UsageError
from backlog_memory.index.documents import REUSED

if TYPE_CHECKING:
    from backlog_memory.recall.search import Scope
    from backlog_memory.recall.why import WhyAnswer

__all__ = ["REUSED", "file_context", "related", "search", "why"]

Rows = list[dict[str, Any]]


def file_context(project: Project, typed: Sequence[str], budget: int | None = None) -> tuple[str, dict[str, Any]]:
    """Return the notes about some files or lines, as markdown and as data."""
    from backlog_memory.context import for_file
    from backlog_memory.recall.about import Finder, Target
    from backlog_memory.recall.target import split_place

    targets = [Target(path, (span,) if span else ()) for path, span in (split_place(project, one) for one in typed)]
    paths = [target.path for target in targets]

    def question(opened: index.Index) -> for_file.FileContext:
        return for_file.render(opened, paths, for_file.notes_for(Finder(opened, is_asked=True), targets), budget=budget)

    page = index.query(project, question)
    usage.record_deliveries(project, page.refs)
    return page.text, {"path": paths[0], "notes": page.notes, "omitted": page.omitted, "elsewhere": page.overlaps}


def why(project: Project, typed: str, limit: int = 10, *, with_ended: bool = False) -> "WhyAnswer":
    from backlog_memory.recall import target
    from backlog_memory.recall.why import why as explain

    path, span = target.split_place(project, typed)
    answer = index.query(project, lambda opened: explain(opened, path, span, limit, with_ended=with_ended))
    usage.record(project, "why")
    return answer


def search(project: Project, query: str, scope: "Scope" = "active", limit: int = 10) -> tuple[Rows, bool]:
    """Return the hits, and whether they are from everything else because active work had none."""
    from backlog_memory.recall.search import search as find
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

    key = ids.key_of(ids.qualify(typed, project.prefix))
    if not (task := Catalog(project.tree).find(key)):
        raise NotFoundError(f"There is no task {key}. `backlog task list` shows the ids.")
    return as_rows(index.query(project, lambda opened: RelatedTasks(opened, task, Vocabulary(opened)).ranked(limit)))
