"""Browsing notes, and taking one back."""

from collections.abc import Iterator
from pathlib import Path

from backlog_memory.api import curation
from backlog_memory.base import console
from backlog_memory.base.text import counted, one_line
from backlog_memory.cli.output import emit
from backlog_memory.cli.parser import FORMAT, Args, arg, command, flag, positive, project_of
from backlog_memory.notes.anchors import spelt
from backlog_memory.notes.kinds import label
from backlog_memory.recall.catalogue import Row

_PLACES_SHOWN = 3


@command(
    "notes",
    arg("path", "only those about this file, these lines or this folder", metavar="PATH", nargs="?"),
    arg("--kind", "only this kind", choices=curation.KIND_NAMES),
    arg("--source", "only from this source", choices=curation.SOURCES),
    arg("--task", "only this task's, with those of its commits", metavar="ID"),
    arg("--since", "only from this day on", metavar="DATE"),
    flag("--stale", "only those whose code has been rewritten"),
    flag("--all", "superseded, expired, retired and reverted notes too"),
    arg("--limit", "at most this many; 50 by default", metavar="N", type=positive, default=curation.MAX_LISTED),
    FORMAT,
)
def notes(args: Args) -> None:
    """List the notes of every source, newest first."""
    filters = {"kind": args.kind, "source": args.source, "task_id": args.task, "since": args.since}
    project = project_of(args, needs_backlog=False)
    rows, more = curation.notes(project, args.path, **filters, stale=args.stale, with_ended=args.all, limit=args.limit)
    emit(args, rows, ["\n\n".join(f"{_heading(row)}\n  {_text(row)}{_where(row)}" for row in rows)] if rows else [])
    if more:
        console.say(f"\nThese are the newest {args.limit}. --limit shows more.")
    elif not rows and args.format == "text":
        console.say("No note fits.")


def view(args: Args) -> None:
    """Print one note. `view` comes here when it is given a ref."""
    row = curation.view(project_of(args, needs_backlog=False), args.id)
    emit(args, row, _details(row))


@command(
    "retire",
    arg("ref", "as printed in brackets after a note", metavar="REF"),
    arg("--reason", "why it is wrong, or no longer holds", metavar="TEXT", required=True),
    FORMAT,
)
def retire(args: Args) -> None:
    """End a note of any source, so that no agent gets it again."""
    done = curation.retire(project_of(args, needs_backlog=False), args.ref, args.reason)
    emit(args, done, filter(None, [done["path"]]))
    console.say("Commit that file. Deleting it brings the note back." if done["changed"] else "It was retired already.")


@command("browse", arg("--output", "write the page here, and do not open it", metavar="FILE", type=Path), FORMAT)
def browse(args: Args) -> None:
    """Write all notes as one HTML file, and open it."""
    from backlog_memory.api import browsing

    page = browsing.write(project_of(args, needs_backlog=False), args.output)
    emit(args, {"path": str(page)}, [str(page)])
    if not args.output and not browsing.open_in_browser(page):
        console.say("No browser could be started. Open that file in one.")


def _heading(row: Row) -> str:
    state = row["ended"]["cause"] if row["ended"] else "stale" if row["stale"] else ""
    source = f"{row['source']}, inferred" if row["inferred"] else row["source"]
    task = "" if row["source"] in ("memory", "task") else row["task_id"]  # their refs name it
    used = f"delivered {counted(row['delivered'], 'time')}" if row["delivered"] else "never delivered"
    return "  ".join(
        filter(
            None,
            [
                row["ref"],
                row["date"] or "undated",
                row["author"],
                task,
                f"({', '.join(filter(None, [source, state, used]))})",
            ],
        )
    )


def _label(row: Row) -> str:
    return label(row["kind"], inferred=row["inferred"])


def _text(row: Row) -> str:
    return _label(row) + one_line(row["text"])


def _place(place: Row) -> str:
    return f"{place['path']}:{spelt(place['lines'][0])}" if place["lines"] else str(place["path"])


def _where(row: Row) -> str:
    more = f" and {counted(len(rest), 'other file')}" if (rest := row["places"][_PLACES_SHOWN:]) else ""
    return f"\n  About {', '.join(map(_place, row['places'][:_PLACES_SHOWN]))}{more}" if row["places"] else ""


def _details(row: Row) -> Iterator[str]:
    yield from (_heading(row), "", _label(row) + row["text"], "", f"Written in {row['origin']}.")
    yield from (f"Replaces {old['ref']}: {_text(old)}" for old in row["replaced"])
    if ended := row["ended"]:
        by = f" {'in' if ended['cause'] == 'retired' else 'by'} {ended['by']}" if ended["by"] else ""
        yield f"{ended['cause'].capitalize()}{by}" + (f": {one_line(ended['reason'])}" if ended["reason"] else ".")
    for place in row["places"]:
        lines = f":{spelt(*place['lines'][:_PLACES_SHOWN])}" if place["lines"] else ""
        yield f"\n{place['path']}{lines}{' (possibly stale)' if place['stale'] else ''}"
        yield from (
            f"{number:6}  {line}" for one in place["code"] for number, line in enumerate(one["lines"], one["first"])
        )
