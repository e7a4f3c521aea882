"""The commands that write a task's memory."""

from pathlib import Path

from backlog_memory.backlog import ids
from backlog_memory.base import console
from backlog_memory.base.errors import RefusedError, UsageError
from backlog_memory.base.text import counted
from backlog_memory.cli.output import emit
from backlog_memory.cli.parser import (
    CURRENT_ID,
    FORMAT,
    ID,
    Args,
    arg,
    command,
    flag,
    project_of,
    task_of,
    text_or_stdin,
)

_TEMPLATE = arg("--template", "one that `templates` lists", metavar="NAME")


@command(
    "append",
    CURRENT_ID,
    arg("text", "the note, or - to read it from standard input", metavar="TEXT"),
    arg("--section", "Notes by default; a missing section is added", metavar="NAME"),
    arg("--result", "record an approach that was tried", choices=("success", "rejected")),
    arg("--reason", "why it went that way", metavar="TEXT"),
    arg("--supersedes", "an earlier note that this one replaces, from any task or source", metavar="REF"),
    arg(
        "--path",
        "the file, lines or folder that it is about; may be repeated",
        metavar="PATH[:LINE[-LINE]]",
        action="append",
    ),
    FORMAT,
)
def append(args: Args) -> None:
    """Write a note in a task's memory."""
    from backlog_memory.api import appending
    from backlog_memory.install import gate_status

    project = project_of(args)
    if not args.id and (ids.typed_key(args.text.strip(), project.prefix) or "").startswith(f"{project.prefix}-"):
        raise UsageError("The note is missing. Give it after the id, or `-` to read it from standard input.")
    options = {"result": args.result, "reason": args.reason, "supersedes": args.supersedes, "paths": args.path or ()}
    ref = appending.append(project, task_of(args, project), text_or_stdin(args.text), args.section, **options)
    emit(args, {"ref": ref}, [ref])
    if warning := gate_status.warning(project.repo):
        console.remark(warning)


@command("edit", CURRENT_ID)
def edit(args: Args) -> None:
    """Open a task's memory in your editor."""
    from backlog_memory.api.transfer import edit_in_editor

    project = project_of(args)
    if not edit_in_editor(project, task_of(args, project)):
        console.say("Nothing changed.")


@command("create", ID, _TEMPLATE, FORMAT)
def create(args: Args) -> None:
    """Start a task's memory from a template."""
    from backlog_memory.api import writing

    project = project_of(args)
    place = writing.create(project, args.id, args.template)
    emit(args, {"task_id": place.id, "path": project.display(place.path)}, [project.display(place.path)])


@command("clear", ID, flag("--confirm", "really do it"), _TEMPLATE)
def clear(args: Args) -> None:
    """Start a memory afresh, keeping a copy in the trash."""
    from backlog_memory.api import writing

    project = project_of(args)
    if not args.confirm:
        raise RefusedError("This removes every entry from the memory. Add --confirm to do it.")
    place = writing.clear(project, args.id, args.template)
    console.say(f"Cleared {project.display(place.path)}. The old text is in {project.shared_state / 'trash'}.")


@command(
    "import",
    ID,
    arg("--from-file", "a memory, an export, or any text", metavar="PATH", type=Path, required=True),
    FORMAT,
)
def import_file(args: Args) -> None:
    """Add a file's entries to a task's memory."""
    from backlog_memory.api import transfer

    refs = transfer.import_file(project_of(args), args.id, args.from_file)
    emit(args, {"refs": refs}, [f"Imported {counted(len(refs), 'entry', 'entries')}."])
