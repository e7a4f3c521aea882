"""`notes`, `view REF`, `retire`, `browse` and `elsewhere`: the notes of every source and branch."""

import os
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from itertools import islice
from pathlib import Path
from typing import Any

from backlog_memory.backlog import usage
from backlog_memory.backlog.project import Project
from backlog_memory.base import clock, console
from backlog_memory.base.errors import NotFoundError, RefusedError, UsageError
from backlog_memory.base.files import write_atomic
from backlog_memory.base.text import counted, one_line, printable, readable, shorten, some_of
from backlog_memory.commands.options import (
    FORMAT,
    Args,
    arg,
    bare_ref,
    command,
    emit,
    flag,
    key_for,
    positive,
    project_of,
    repo_path,
    split_place,
)
from backlog_memory.commands.writing import changing
from backlog_memory.gate.policy import Gate
from backlog_memory.git.repo import require_repo
from backlog_memory.history import index
from backlog_memory.history.files import read_file
from backlog_memory.memory import knowledge
from backlog_memory.notes.anchors import format_ranges
from backlog_memory.notes.kinds import KINDS, is_reason, label
from backlog_memory.notes.note import Note, canonical
from backlog_memory.recall.about import Target
from backlog_memory.recall.branch_work import TaskElsewhere, fetched, repo_refs, without_copies
from backlog_memory.recall.catalogue import Catalogue, NoteFilter, PlacedNote, Row
from backlog_memory.recall.elsewhere import OurChanges, survey
from backlog_memory.recall.shown import Mask, MaskedNote
from backlog_memory.recall.state import NoteStates
from backlog_memory.reports import page

SOURCE_NAMES = ("memory", "task", "commit", "record", "knowledge")
KIND_NAMES = tuple(KINDS)
MAX_LISTED = 50
MORE = "\nThese are the newest {}. --limit shows more."
_QUOTED_CHARS = 200

_PLACES_SHOWN = 3

_FILES_SHOWN = 8
_NOTES_SHOWN = 8
_NOTE_CHARS = 300


def notes(
    project: Project,
    path: str | None = None,
    *,
    kind: str | None = None,
    source: str | None = None,
    task_id: str | None = None,
    since: str | None = None,
    stale: bool = False,
    with_ended: bool = False,
    limit: int = MAX_LISTED,
) -> tuple[list[Row], bool]:
    """Return the newest notes that pass every filter, and whether there are more."""
    for value, known in ((kind, KIND_NAMES), (source, SOURCE_NAMES)):
        if value and value not in known:
            raise UsageError(f"That is no kind or source of note. Choose one of: {', '.join(known)}.")
    if since and clock.parse(since) is None:
        raise UsageError("That date cannot be read. Write it as YYYY-MM-DD.")
    key, day = key_for(project, task_id) if task_id else None, clock.day(clock.parse(since)) if since else None
    wanted, target = NoteFilter(kind, source, key, day), Target(*split_place(project, path)) if path else None

    def question(opened: index.Index) -> tuple[list[Row], bool]:
        catalogue, here = Catalogue(opened, with_ended=with_ended), {}
        if target:
            finder = catalogue.finder
            here = {one.note: one for one in (*finder.written(target), *finder.all_inferred(target, None))}
            if not (here or finder.changes(target.path) or os.path.lexists(project.top / target.path)):
                raise NotFoundError(f"There is no {target.path}, here or in the history. Check the path.")
        found = catalogue.notes(wanted, here if target else None)
        chosen: list[PlacedNote] = []
        while len(chosen) <= limit and (batch := list(islice(found, limit + 1))):
            catalogue.finder.places.prepare(batch)
            placed = (catalogue.placed(note, here.get(note)) for note in batch)
            chosen += [one for one in placed if one.stale or not stale]
        return list(map(catalogue.row, chosen[:limit])), len(chosen) > limit

    return index.answer(project, question)


def view_note(project: Project, ref: str) -> Row:
    """Return one note, with its code, what it replaced and what ended it."""

    def question(opened: index.Index) -> Row:
        catalogue, note = Catalogue(opened, with_ended=True), _named(opened, ref)
        replaced = {old.ref: old for name in note.supersedes for old in opened.notes_named(name)[::-1] if old != note}
        row = catalogue.row(listed := catalogue.placed(note))
        for (path, place), said in zip(listed.places.items(), row["places"], strict=True):
            said["code"] = catalogue.excerpts(path, place.lines[:1])
        return row | {"replaced": [catalogue.row(catalogue.placed(old)) for old in reversed(replaced.values())]}

    return index.query(project, question)


def retire(project: Project, ref: str, reason: str) -> dict[str, Any]:
    """End a note. Returns its ref, the retirement's path, and whether anything was written."""
    if not any(map(str.isalnum, reason)):
        raise UsageError("The reason is empty. Say why the note no longer holds, for whoever reads it later.")
    Gate(project).check(reason)

    def question(opened: index.Index) -> tuple[Note, Row]:
        note = _named(opened, ref)
        return note, Catalogue(opened, with_ended=True).row(PlacedNote(note, {}, stale=False))

    note, row = index.query(project, question)  # before the lock, since it may read the history
    if row["ended"] and row["ended"]["cause"] == "retired":
        return {"ref": row["ref"], "path": row["ended"]["by"] or None, "changed": False}
    others = [name for name in note.aliases if ("#" in name and note.source == "commit") or note.source == "knowledge"]
    with changing(project, "retire") if project.has_backlog else nullcontext():
        path = knowledge.write_retirement(project, [note.ref, *others], reason, shorten(row["text"], _QUOTED_CHARS))
    return {"ref": row["ref"], "path": project.display(path), "changed": True}


def _named(opened: index.Index, typed: str) -> Note:
    ref = bare_ref(typed)
    found = NoteStates(opened).meant_by(ref)
    if not found:
        raise NotFoundError("No note has that ref here. `backlog-memory notes --all` lists them, each with its ref.")
    if any(note.ref != found[0].ref for note in found) and not found[0].is_named(canonical(ref), by_ref=True):
        mask = Gate(opened.project).outgoing
        raise UsageError(f"That names several notes. Give one of: {', '.join(mask(note.ref) for note in found[:10])}.")
    return found[0]


def write_page(project: Project, output: Path | None = None) -> Path:
    """Write the page, by default where git does not see it, and return its path."""
    file = (output or project.worktree_state / "notes.html").resolve()
    if file.is_dir():
        raise UsageError(f"{output} is a folder. Give the name of a file, such as notes.html.")
    if file.exists() and not _is_html(file):
        raise RefusedError(f"{output} exists and is not an HTML file. Give another name, such as notes.html.")
    write_atomic(file, readable(page.render(index.answer(project, page.collect))).encode(), durable=False)
    usage.record(project, "browse")
    return file


def _is_html(file: Path) -> bool:
    """Tell whether a file is named as HTML, or is an earlier page under any name."""
    opening = read_file(file, 1000) or b""
    return file.suffix.lower() in (".html", ".htm") or opening.startswith(page.OPENING.encode())


def open_in_browser(file: Path) -> bool:
    import webbrowser

    return webbrowser.open(file.as_uri())


@command(
    "notes",
    arg("path", "only those about this file, these lines or this folder", metavar="PATH", nargs="?"),
    arg("--kind", "only this kind", choices=KIND_NAMES),
    arg("--source", "only from this source", choices=SOURCE_NAMES),
    arg("--task", "only this task's, with those of its commits", metavar="ID"),
    arg("--since", "only from this day on", metavar="DATE"),
    flag("--stale", "only those whose code has been rewritten"),
    flag("--all", "superseded, expired, retired and reverted notes too"),
    arg("--limit", "at most this many; 50 by default", metavar="N", type=positive, default=MAX_LISTED),
    FORMAT,
)
def _notes_command(args: Args) -> None:
    """List the notes of every source, newest first."""
    filters = {"kind": args.kind, "source": args.source, "task_id": args.task, "since": args.since}
    project = project_of(args, needs_backlog=False)
    rows, more = notes(project, args.path, **filters, stale=args.stale, with_ended=args.all, limit=args.limit)
    emit(args, rows, ["\n\n".join(f"{_heading(row)}\n  {_text(row)}{_where(row)}" for row in rows)] if rows else [])
    if more:
        console.say(MORE.format(args.limit))
    elif not rows and args.format == "text":
        console.say("No note fits.")


def print_note(args: Args) -> None:
    """Print one note. `view` comes here when it is given a ref."""
    row = view_note(project_of(args, needs_backlog=False), args.id)
    emit(args, row, _details(row))


@command(
    "retire",
    arg("ref", "as printed in brackets after a note", metavar="REF"),
    arg("--reason", "why it is wrong, or no longer holds", metavar="TEXT", required=True),
    FORMAT,
)
def _retire_command(args: Args) -> None:
    """End a note of any source, so that no agent gets it again."""
    done = retire(project_of(args, needs_backlog=False), args.ref, args.reason)
    emit(args, done, filter(None, [done["path"]]))
    console.say("Commit that file. Deleting it brings the note back." if done["changed"] else "It was retired already.")


@command("browse", arg("--output", "write the page here, and do not open it", metavar="FILE", type=Path), FORMAT)
def _browse_command(args: Args) -> None:
    """Write all notes as one HTML file, and open it."""
    page = write_page(project_of(args, needs_backlog=False), args.output)
    emit(args, {"path": str(page)}, [str(page)])
    if not args.output and not open_in_browser(page):
        console.say("No browser could be started. Open that file in one.")


def _heading(row: Row) -> str:
    state = row["ended"]["cause"] if row["ended"] else "stale" if row["stale"] else ""
    source = f"{row['source']}, inferred" if row["inferred"] else row["source"]
    task = "" if row["source"] in ("memory", "task") else row["task_id"]  # their refs name it
    used = f"delivered {counted(row['delivered'], 'time')}" if row["delivered"] else "never delivered"
    remarks = ", ".join(filter(None, [source, state, used]))
    return "  ".join(filter(None, [row["ref"], row["date"] or "undated", row["author"], task, f"({remarks})"]))


def _label(row: Row) -> str:
    return label(row["kind"], inferred=row["inferred"])


def _text(row: Row) -> str:
    return _label(row) + one_line(row["text"])


def _place(place: Row) -> str:
    return f"{place['path']}:{format_ranges(place['lines'][0])}" if place["lines"] else str(place["path"])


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
        lines = f":{format_ranges(*place['lines'][:_PLACES_SHOWN])}" if place["lines"] else ""
        yield f"\n{place['path']}{lines}{' (possibly stale)' if place['stale'] else ''}"
        yield from (
            f"{number:6}  {line}" for one in place["code"] for number, line in enumerate(one["lines"], one["first"])
        )


def elsewhere(project: Project, typed: Sequence[str] = (), *, remotes: bool = False) -> list[dict[str, Any]]:
    """List each task on each branch, the latest or the closest to ours first. With paths, only what changes one."""
    repo = require_repo(project.repo)
    wanted = [repo_path(project, path) for path in typed]
    refs = repo_refs(repo)
    found = survey(project, refs)
    if remotes:
        latest = repo.run("for-each-ref", "--sort=-committerdate", "--format=%(objectname)", "refs/remotes").split()
        remote = sorted(survey(project, fetched(repo, refs)), key=lambda one: latest.index(one.branch.tip))
        found += [one for one in without_copies([*found, *remote]) if one.branch.is_fetched]
    if wanted:
        found = [one for one in found if _changes_any(one, wanted)]
    ours = OurChanges(repo)
    mask = Gate(project).masker("\n".join(name for other, work in found for name in (other.name, *work.paths)))
    rows = [_row(one, ours.shared_with(one.work), mask) for one in found]
    return rows if remotes else sorted(rows, key=lambda row: not row["shared_files"])


def _changes_any(found: TaskElsewhere, wanted: list[str]) -> bool:
    changed = [change.path for change in (*found.work.files, *found.work.records)]
    return any(not place or f"{path}/".startswith(f"{place}/") for path in changed for place in wanted)


def _row(found: TaskElsewhere, shared: list[str], mask: Mask) -> dict[str, Any]:
    other, work = found
    return {
        "task_id": work.task_id,
        "title": work.title,
        "branch": mask(other.name) or None,
        "worktree": printable(other.folder) or None,
        "files": list(map(mask, work.paths)),
        "shared_files": list(map(mask, shared)),
        "notes": [note.as_json() for note in _notes_to_show(found)],
    }


def _notes_to_show(found: TaskElsewhere) -> list[MaskedNote]:
    """Keep the reasons, and any plain note that is about one of the files."""
    about_files = found.notes_about(found.work.paths)
    return [note for note, _ in found.work.notes if is_reason(note.kind) or note in about_files]


@command(
    "elsewhere",
    arg("paths", "only work that changes these files or folders", metavar="PATH", nargs="*"),
    flag("--remotes", "fetched branches too, the latest first"),
    arg("--limit", "with --remotes, print at most this many; 10 by default", metavar="N", type=positive, default=10),
    FORMAT,
)
def _elsewhere_command(args: Args) -> None:
    """List the unmerged work in other worktrees and branches."""
    rows = elsewhere(project_of(args), args.paths, remotes=args.remotes)
    fetched = [row for row in rows if not row["worktree"]] if args.remotes else []
    cut = fetched[args.limit :]
    emit(args, rows, _work_lines([row for row in rows if not any(row is one for one in cut)]))
    if cut and args.format == "text":
        console.say(f"\n{len(cut)} more, on older branches; --limit {len(fetched)} shows them all.")
    if not rows and args.format == "text":
        doing = "is changing that" if args.paths else "has unmerged work on a task"
        hint = "" if args.remotes else " --remotes also looks at fetched branches."
        console.say(f"No other worktree or branch {doing}.{hint}")


def _work_lines(rows: list[dict[str, Any]]) -> Iterator[str]:
    for at, row in enumerate(rows):
        if at:
            yield ""
        yield f"{row['task_id']}  {row['title']}".rstrip()
        where = f"on {row['branch']}" if row["branch"] else "on a detached HEAD"
        yield f"    unmerged, {where}, in {row['worktree']}" if row["worktree"] else f"    unmerged, {where}"
        if shared := row["shared_files"]:
            yield f"    also changed here: {one_line(some_of(shared, _FILES_SHOWN))}"
        if others := [path for path in row["files"] if path not in shared]:
            yield f"    {'other files' if shared else 'files'}: {one_line(some_of(others, _FILES_SHOWN))}"
        yield from _first_notes(row["notes"])


def _first_notes(notes: list[dict[str, Any]]) -> Iterator[str]:
    for note in notes[:_NOTES_SHOWN]:
        yield f"    {_label(note)}{shorten(note['text'], _NOTE_CHARS)}"
    if len(notes) > _NOTES_SHOWN:
        yield f"    and {len(notes) - _NOTES_SHOWN} more, which --format json shows"
