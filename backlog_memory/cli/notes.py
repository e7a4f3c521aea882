"""Reading and writing notes."""

import sys

from backlog_memory.api import reading
from backlog_memory.base import console
from backlog_memory.cli.output import emit_table, print_json, separated, serialise
from backlog_memory.cli.parser import FORMAT, Args, arg, command, flag, formats, project_of, task_of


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

    found = reading.export(project_of(args), args.id)
    if args.format == "markdown":
        sys.stdout.writelines(separated((viewed.as_markdown() for viewed in found), "\n"))
    elif args.format == "jsonl":
        sys.stdout.writelines(
            json.dumps({"task_id": viewed.task_id, "memory": viewed.as_markdown()}) + "\n" for viewed in found
        )
    else:
        rows = (viewed.as_json() | {"memory": viewed.as_markdown()} for viewed in found)
        sys.stdout.writelines(serialise(rows, args.format, single=bool(args.id)))
