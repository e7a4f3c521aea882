"""The context for an agent."""

import sys

from backlog_memory.agents.hosts import EVENTS, HOSTS, START
from backlog_memory.base import console
from backlog_memory.base.errors import UsageError
from backlog_memory.cli.parser import Args, arg, command, flag, formats, positive, project_of
from backlog_memory.context.select import Request


@command(
    "context",
    arg("id", "by default the branch's task, or else every started one", metavar="ID", nargs="?"),
    arg("--path", "only the notes about this file or these lines", metavar="PATH[:LINE[-LINE]]", action="append"),
    arg("--builder", "only knowledge for ui, api, schema, integration or qa", metavar="TYPE"),
    arg("--module", "only knowledge for this module", metavar="NAME"),
    arg("--budget", "9500 for markdown, 50000 for JSON and 2000 for a path by default", metavar="BYTES", type=positive),
    flag("--advisory", "include every advisory rule"),
    arg("--host", "answer this host's hook, and always exit 0", choices=tuple(HOSTS)),
    arg("--on", "with --host: the event, start by default", choices=EVENTS, default=START),
    formats("markdown", "json", "text"),
)
def context(args: Args) -> None:
    """Print what an agent should know before it starts, or before it changes a file."""
    if args.host:
        _for_host(args)
    elif args.path:
        _for_files(args)
    else:
        _for_tasks(args)


def _for_host(args: Args) -> None:
    from backlog_memory.cli import host_hook

    host_hook.run(
        args.host, args.on, (args.id, args.builder, args.module, args.advisory), args.budget, args.project_root
    )


def _for_files(args: Args) -> None:
    from backlog_memory.api.file_notes import file_context

    if args.id or args.builder or args.module or args.advisory:
        raise UsageError("--path takes no task, --builder, --module or --advisory. Ask for one or the other.")
    text, data = file_context(project_of(args, needs_backlog=False), args.path, args.budget)
    if args.format == "json":
        from backlog_memory.cli.output import print_json

        print_json(data)
    else:
        sys.stdout.write(text)


def _for_tasks(args: Args) -> None:
    from backlog_memory.api import context as library

    project, request = project_of(args), Request(args.id, args.builder, args.module, args.advisory)
    if args.format == "json":
        print(library.as_json_text(project, request, args.budget))
    elif text := library.as_markdown(project, request, args.budget):
        sys.stdout.write(text)
    else:
        console.say("No task is started, and there is no project knowledge yet.")
