"""Search, related tasks, and the reasons behind a file."""

import sys
from typing import TYPE_CHECKING

from backlog_memory.backlog import ids, usage
from backlog_memory.backlog.catalog import Catalog
from backlog_memory.base import console
from backlog_memory.base.errors import NotFoundError
from backlog_memory.cli.output import emit, print_json
from backlog_memory.cli.parser import (
    CURRENT_ID,
    FORMAT,
    Args,
    arg,
    command,
    flag,
    positive,
    project_of,
    task_of,
)
from backlog_memory.recall.shelf import REUSED
from backlog_memory.recall.snippets import Hit, as_rows

if TYPE_CHECKING:
    from backlog_memory.recall.search import Scope

_LIMIT = arg("--limit", "at most this many; 10 by default", metavar="N", type=positive, default=10)


def _show(args: Args, hits: list[Hit]) -> None:
    emit(args, as_rows(hits), (line for hit in hits for line in _lines(hit)))
    if not hits and args.format == "text":
        console.say("Nothing found.")


def _lines(hit: Hit) -> list[str]:
    heading = f"{hit.task_id}  {hit.title} ({REUSED})" if hit.reused else f"{hit.task_id}  {hit.title}"
    return [heading] if hit.snippet in ("", hit.title) else [heading, f"    {hit.snippet}"]


@command(
    "search",
    arg("query", 'words, a "quoted phrase", or a task\'s id', metavar="QUERY", nargs="+"),
    flag("--archived", "only archived memories"),
    flag("--all", "every memory, knowledge entry, commit note and task"),
    _LIMIT,
    FORMAT,
)
def search(args: Args) -> None:
    """Search active memories, knowledge and commit notes, and failing those everything."""
    from backlog_memory.recall.search import look_up

    project = project_of(args)
    scope: Scope = "all" if args.all else "archived" if args.archived else "active"
    results = look_up(project, " ".join(args.query), scope, args.limit)
    if results.widened:
        console.say("Active work has nothing on that. These are from finished work and the tasks themselves.")
    _show(args, results.hits)
    usage.record(project, "search")


@command("related", CURRENT_ID, _LIMIT, FORMAT)
def related(args: Args) -> None:
    """List the earlier tasks most worth reading before this one."""
    from backlog_memory.recall import related as ranking

    project = project_of(args)
    key = ids.key_of(ids.qualify(task_of(args, project), project.prefix))
    task = Catalog(project.tree).find(key)
    if not task:
        raise NotFoundError(f"There is no task {key}. `backlog task list` shows the ids.")
    _show(args, ranking.related(project, task, args.limit))


@command(
    "why",
    arg("path", "a file, one of its lines, or a folder", metavar="PATH[:LINE]"),
    flag("--all", "superseded, expired and retired notes too"),
    _LIMIT,
    FORMAT,
)
def why(args: Args) -> None:
    """List the tasks and commits that made a file what it is, and their reasons."""
    from backlog_memory.api import recall

    project = project_of(args)
    answer = recall.why(project, args.path, args.limit, with_superseded=args.all)
    if args.format == "json":
        print_json([story.as_json() for story in answer.stories])
    else:
        from backlog_memory.cli.why import show

        show(answer)
        sys.stdout.flush()
    for remark in answer.remarks:
        console.say(remark)
    if answer.more and args.format == "text":
        console.say(f"\n{answer.more} more; --limit {args.limit + answer.more} shows them all.")
    usage.record(project, "why")
