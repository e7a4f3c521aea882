"""Work in other worktrees and on other branches."""

from collections.abc import Iterator
from typing import Any

from backlog_memory.base import console
from backlog_memory.base.text import one_line, shorten
from backlog_memory.cli.output import emit
from backlog_memory.cli.parser import FORMAT, Args, arg, command, flag, positive, project_of

_FILES_SHOWN = 8
_NOTES_SHOWN = 8
_NOTE_CHARS = 300


@command(
    "elsewhere",
    arg("paths", "only work that changes these files or folders", metavar="PATH", nargs="*"),
    flag("--remotes", "fetched branches too, the latest first"),
    arg("--limit", "with --remotes, print at most this many; 10 by default", metavar="N", type=positive, default=10),
    FORMAT,
)
def elsewhere(args: Args) -> None:
    """List the unmerged work in other worktrees and branches."""
    from backlog_memory.api import elsewhere as others

    rows = others.elsewhere(project_of(args), args.paths, remotes=args.remotes)
    fetched = [row for row in rows if not row["worktree"]] if args.remotes else []
    cut = fetched[args.limit :]
    emit(args, rows, _lines([row for row in rows if not any(row is one for one in cut)]))
    if cut and args.format == "text":
        console.say(f"\n{len(cut)} more, on older branches; --limit {len(fetched)} shows them all.")
    if not rows and args.format == "text":
        doing = "is changing that" if args.paths else "has unmerged work on a task"
        hint = "" if args.remotes else " --remotes also looks at fetched branches."
        console.say(f"No other worktree or branch {doing}.{hint}")


def _lines(rows: list[dict[str, Any]]) -> Iterator[str]:
    for at, row in enumerate(rows):
        if at:
            yield ""
        yield f"{row['task_id']}  {row['title']}".rstrip()
        where = f"on {row['branch']}" if row["branch"] else "on a detached HEAD"
        yield f"    unmerged, {where}, in {row['worktree']}" if row["worktree"] else f"    unmerged, {where}"
        if shared := row["shared_files"]:
            yield f"    also changed here: {_first_files(shared)}"
        if others := [path for path in row["files"] if path not in shared]:
            yield f"    {'other files' if shared else 'files'}: {_first_files(others)}"
        yield from _first_notes(row["notes"])


def _first_files(paths: list[str]) -> str:
    listed = ", ".join(map(one_line, paths[:_FILES_SHOWN]))
    return f"{listed} and {len(paths) - _FILES_SHOWN} more" if len(paths) > _FILES_SHOWN else listed


def _first_notes(notes: list[dict[str, Any]]) -> Iterator[str]:
    for note in notes[:_NOTES_SHOWN]:
        yield f"    {note['kind']}: {shorten(note['text'], _NOTE_CHARS)}"
    if len(notes) > _NOTES_SHOWN:
        yield f"    and {len(notes) - _NOTES_SHOWN} more, which --format json shows"
