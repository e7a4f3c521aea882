"""`search` and `related`: finding work by its words."""

from typing import Any

from backlog_memory.backlog import usage
from backlog_memory.backlog.catalog import Catalog
from backlog_memory.backlog.project import Project
from backlog_memory.base import console
from backlog_memory.base.errors import UsageError
from backlog_memory.commands.options import (
    CURRENT_ID,
    FORMAT,
    LIMIT,
    Args,
    arg,
    command,
    emit,
    flag,
    key_for,
    project_of,
    task_of,
)
from backlog_memory.history import index
from backlog_memory.history.document_store import REUSED
from backlog_memory.recall.related import RelatedTasks, Vocabulary
from backlog_memory.recall.search import SearchScope, as_rows, find

Rows = list[dict[str, Any]]


def search(project: Project, query: str, scope: SearchScope = "active", limit: int = 10) -> tuple[Rows, bool]:
    """Return the hits, and whether they are from everything else because active work had none."""
    if not query.strip():
        raise UsageError("The query is empty. Give a word or a quoted phrase to look for.")
    results = index.answer(project, lambda opened: find(opened, query, scope, limit))
    usage.record(project, "search")
    return as_rows(results.hits), results.widened


def related(project: Project, typed: str, limit: int = 10) -> Rows:
    task = Catalog(project.tree).require(key_for(project, typed))
    return as_rows(index.answer(project, lambda opened: RelatedTasks(opened, task, Vocabulary(opened)).ranked(limit)))


def _show(args: Args, hits: list[dict[str, Any]]) -> None:
    emit(args, hits, (line for hit in hits for line in _lines(hit)))
    if not hits and args.format == "text":
        console.say("Nothing found.")


def _lines(hit: dict[str, Any]) -> list[str]:
    remark = REUSED if hit["reused"] else hit["status"]
    heading = f"{hit['task_id']}  {hit['title']}" + (f" ({remark})" if remark else "")
    return [heading] if hit["snippet"] in ("", hit["title"]) else [heading, f"    {hit['snippet']}"]


@command(
    "search",
    arg("query", 'words, a "quoted phrase", or a task\'s id', metavar="QUERY", nargs="+"),
    flag("--archived", "only archived memories"),
    flag("--all", "every memory, knowledge entry, document, commit and task"),
    LIMIT,
    FORMAT,
)
def _search_command(args: Args) -> None:
    """Search notes, tasks, commits and decision records by their words."""
    query, project = " ".join(args.query), project_of(args, needs_backlog=False)
    hits, widened = search(project, query, "all" if args.all else "archived" if args.archived else "active", args.limit)
    if widened and project.has_backlog:
        console.say("Active work has nothing on that, so finished work, commits and tasks were searched too.")
    _show(args, hits)


@command("related", CURRENT_ID, LIMIT, FORMAT)
def _related_command(args: Args) -> None:
    """List the earlier tasks most worth reading before this one."""
    project = project_of(args)
    _show(args, related(project, task_of(args, project), args.limit))
