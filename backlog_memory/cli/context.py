"""The context for an agent."""

import sys
from typing import Any

from backlog_memory.agents.hosts import HOSTS
from backlog_memory.backlog import usage
from backlog_memory.base import console
from backlog_memory.cli.parser import (
    Args,
    arg,
    command,
    flag,
    formats,
    positive,
    project_of,
)

_HOST_INPUT_SECONDS = 0.3


@command(
    "context",
    arg("id", "by default every started task, the branch's first", metavar="ID", nargs="?"),
    arg("--builder", "only knowledge for ui, api, schema, integration or qa", metavar="TYPE"),
    arg("--module", "only knowledge for this module", metavar="NAME"),
    arg("--budget", "9500 for markdown and 50000 for JSON by default", metavar="BYTES", type=positive),
    flag("--advisory", "include advisory rules"),
    arg("--host", "print this host's start-up hook output, and always exit 0", choices=tuple(HOSTS)),
    formats("markdown", "json", "text"),
)
def context(args: Args) -> None:
    """Print what an agent should know before it starts."""
    from backlog_memory.agents import context_file
    from backlog_memory.context import builders, compose
    from backlog_memory.context.select import Request

    request = Request(args.id, args.builder, args.module, args.advisory)
    if args.host:
        text = ""
        try:
            event = _host_event(args)
            text = context_file.start_up_context(project_of(args), args.host, event, request, args.budget)
        finally:  # some hosts reject anything but JSON, whatever went wrong
            print(builders.as_text(HOSTS[args.host].output(text)))
        return
    project = project_of(args)
    if args.format == "json":
        print(builders.as_text(compose.as_json(project, request, args.budget, complain=True)))
    elif text := compose.as_markdown(project, request, args.budget, complain=True):
        sys.stdout.write(text)
    else:
        console.say("No task is started, and there is no project knowledge yet.")
    usage.record(project, "context")


def _host_event(args: Args) -> dict[str, Any]:
    """The host's JSON, whose folder says where the session is. A host that sends none must not keep us waiting."""
    import json
    import os
    import threading
    from pathlib import Path

    received: list[bytes] = []
    if sys.stdin and not sys.stdin.isatty():
        reader = threading.Thread(target=lambda: received.append(os.read(0, 1 << 20)), daemon=True)
        reader.start()
        reader.join(_HOST_INPUT_SECONDS)
    try:
        event = dict(json.loads(b"".join(received)))
        folder = Path(event.get("cwd") or event["workspace_roots"][0])
    except (ValueError, TypeError, LookupError):
        return {}
    args.project_root = args.project_root or (folder if folder.is_dir() else None)
    return event
