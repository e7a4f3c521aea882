"""Search, related tasks, and the reasons behind a file."""

from typing import Any

from backlog_memory.api import recall
from backlog_memory.base import console
from backlog_memory.cli.output import emit
from backlog_memory.cli.parser import CURRENT_ID, FORMAT, LIMIT, Args, arg, command, flag, project_of, task_of
from backlog_memory.index.documents import REUSED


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
def search(args: Args) -> None:
    """Search notes, tasks, commits and decision records by their words."""
    query, project = " ".join(args.query), project_of(args, needs_backlog=False)
    hits, widened = recall.search(
        project, query, "all" if args.all else "archived" if args.archived else "active", args.limit
    )
    if widened and project.has_backlog:
        console.say("Active work has nothing on that, so finished work, commits and tasks were searched too.")
    _show(args, hits)


@command("related", CURRENT_ID, LIMIT, FORMAT)
def related(args: Args) -> None:
    """List the earlier tasks most worth reading before this one."""
    project = project_of(args)
    _show(args, recall.related(project, task_of(args, project), args.limit))
