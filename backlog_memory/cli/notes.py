"""Reading and writing notes."""

import sys
from pathlib import Path

from backlog_memory.api import reading
from backlog_memory.backlog import ids
from backlog_memory.backlog.trees import MAX_FILE_BYTES, check_size
from backlog_memory.base import console
from backlog_memory.base.errors import RefusedError, UsageError
from backlog_memory.base.text import counted, decode
from backlog_memory.cli.output import emit, emit_table, print_json, separated, serialise
from backlog_memory.cli.parser import CURRENT_ID, FORMAT, ID, Args, arg, command, flag, formats, project_of, task_of

_TEMPLATE = arg("--template", "one that `templates` lists", metavar="NAME")


def text_or_stdin(text: str) -> str:
    if text != "-":
        return text
    data = sys.stdin.buffer.read(MAX_FILE_BYTES + 1)
    check_size("The input", len(data))
    return decode(data)


@command(
    "view",
    arg("id", "a task, by default the current one, or the ref of a note", metavar="ID|REF", nargs="?"),
    flag("--refs", "put each entry's ref after it"),
    FORMAT,
)
def view(args: Args) -> None:
    """Print a task's memory, or one note of any source."""
    if args.id and reading.is_ref(args.id, lambda: project_of(args, needs_backlog=False)):
        from backlog_memory.cli import curation

        curation.view(args)
        return
    project = project_of(args)
    viewed = reading.view(project, task_of(args, project), or_elsewhere=True)
    if viewed.notice:
        console.remark(viewed.notice)
    if args.format == "json":
        print_json(viewed.as_json())
    else:
        sys.stdout.write(viewed.as_markdown(with_refs=args.refs))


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


@command("list", flag("--archived", "only archived memories"), flag("--all", "active and archived memories"), FORMAT)
def list_memories(args: Args) -> None:
    """List the active memories."""
    state = None if args.all else "archived" if args.archived else "active"
    emit_table(args, reading.listing(project_of(args), state), "task_id", "state", "updated", "title")


@command("templates", FORMAT)
def list_templates(args: Args) -> None:
    """List the templates for new memories."""
    from backlog_memory.memory.templates import available

    emit_table(
        args,
        [{"name": name, "source": source} for name, source, _ in available(project_of(args)).values()],
        "name",
        "source",
    )


@command(
    "export",
    arg("id", "all memories by default", metavar="ID", nargs="?"),
    formats("jsonl", "json", "yaml", "markdown"),
)
def export(args: Args) -> None:
    """Print memories for other tools, with any findings masked."""
    import json

    from backlog_memory.api import transfer

    found = transfer.export(project_of(args), args.id)
    if args.format == "markdown":
        sys.stdout.writelines(separated((viewed.as_markdown() for viewed in found), "\n"))
    elif args.format == "jsonl":
        sys.stdout.writelines(
            json.dumps({"task_id": viewed.task_id, "memory": viewed.as_markdown()}) + "\n" for viewed in found
        )
    else:
        rows = (viewed.as_json() | {"memory": viewed.as_markdown()} for viewed in found)
        sys.stdout.writelines(serialise(rows, args.format, single=bool(args.id)))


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
