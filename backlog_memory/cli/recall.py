"""Search, related tasks, and the reasons behind a file."""

import sys
from typing import Any

from backlog_memory.api import recall
from backlog_memory.base import console
from backlog_memory.base.text import counted
from backlog_memory.cli.output import emit, print_json
from backlog_memory.cli.parser import CURRENT_ID, FORMAT, Args, arg, command, flag, positive, project_of, task_of

_LIMIT = arg("--limit", "at most this many; 10 by default", metavar="N", type=positive, default=10)


def _show(args: Args, hits: list[dict[str, Any]]) -> None:
    emit(args, hits, (line for hit in hits for line in _lines(hit)))
    if not hits and args.format == "text":
        console.say("Nothing found.")


def _lines(hit: dict[str, Any]) -> list[str]:
    remark = recall.REUSED if hit["reused"] else hit["status"]
    heading = f"{hit['task_id']}  {hit['title']}" + (f" ({remark})" if remark else "")
    return [heading] if hit["snippet"] in ("", hit["title"]) else [heading, f"    {hit['snippet']}"]


@command(
    "search",
    arg("query", 'words, a "quoted phrase", or a task\'s id', metavar="QUERY", nargs="+"),
    flag("--archived", "only archived memories"),
    flag("--all", "every memory, knowledge entry, document, commit and task"),
    _LIMIT,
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


@command("related", CURRENT_ID, _LIMIT, FORMAT)
def related(args: Args) -> None:
    """List the earlier tasks most worth reading before this one."""
    project = project_of(args)
    _show(args, recall.related(project, task_of(args, project), args.limit))


@command(
    "why",
    arg("path", "a file, some of its lines, or a folder", metavar="PATH[:LINE[-LINE]]"),
    flag("--all", "stale, superseded, reverted and retired notes too"),
    _LIMIT,
    FORMAT,
)
def why(args: Args) -> int:
    """Tell why a file or a line is as it is: the tasks and commits, and their reasons."""
    project = project_of(args, needs_backlog=False)
    answer = recall.why(project, args.path, args.limit, with_ended=args.all)
    if args.format == "json":
        print_json([entry.as_json() for entry in answer.entries])
    else:
        from backlog_memory.cli.why import show

        show(answer)
        sys.stdout.flush()
    for remark in answer.remarks:
        console.say(remark)
    if answer.more and (args.format == "text" or answer.more_written):
        written = f", with {counted(answer.more_written, 'written note')}" if answer.more_written else ""
        console.say(f"\n{answer.more} more{written}; --limit {len(answer.entries) + answer.more} shows them all.")
    return int(not answer.is_known)
