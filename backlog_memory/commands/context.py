"""`context`, also as the hook of an agent's host. That runs on every tool call, so each form loads only its part."""

import json
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from threading import Thread
from typing import Any

from backlog_memory.agents import on_file
from backlog_memory.agents.call import Call, open_session, projects_beyond
from backlog_memory.agents.hosts import (
    EVENTS,
    FILE,
    HOSTS,
    PROMPT,
    START,
    STOP,
    SUBAGENT,
    TRIAL,
    Host,
    Payload,
    are_switched_off,
)
from backlog_memory.agents.tools import MAX_FILES, ToolCall
from backlog_memory.backlog import usage
from backlog_memory.backlog.project import Project, find_project
from backlog_memory.base import console
from backlog_memory.base.errors import NotFoundError, UsageError, UserError, explain
from backlog_memory.base.files import read_text
from backlog_memory.commands.options import (
    Args,
    arg,
    command,
    flag,
    formats,
    positive,
    print_json,
    project_of,
    split_place,
)
from backlog_memory.history import index
from backlog_memory.install import gate_status
from backlog_memory.recall.about import NoteFinder, Target
from backlog_memory.reports import Request, for_file

_FOLLOW_UP_BYTES = {PROMPT: 9_500, FILE: for_file.BUDGET_BYTES}
_GATE_WARNING = "gate"  # its name among what a session was given

# A start needs no payload, and people try it by hand, so an input that stays open is not waited for.
_START_PATIENCE_SECONDS, _PATIENCE_SECONDS = 0.3, 3


def project_for(payload: Payload) -> Project:
    """Find a session's project, even after the agent has moved into a submodule or out of the checkout."""
    try:
        own = find_project(payload.folder, needs_backlog=False)
    except NotFoundError:
        if project := _beyond(payload):
            return project
        raise
    return own if own.backlog_dir.is_dir() else _beyond(payload, with_backlog=True) or own


def _beyond(payload: Payload, *, with_backlog: bool = False) -> Project | None:
    folder = payload.folder or Path.cwd()
    files = ToolCall(payload.tool, payload.tool_input, folder).mentions[:MAX_FILES]
    found = projects_beyond(folder, (file.path for file in files))
    return next((project for project in found if project.has_backlog or not with_backlog), None)


def answer(project: Project, addressed: Host, event: str, payload: Payload, request: Request) -> dict[str, Any]:
    """Return what to print for the host."""
    host = payload.sender(addressed)
    if event not in host.events or (host != addressed and _has_own_hook(project, host, event)):
        return {}
    with open_session(project, host.name, payload.session_id) as state:
        call = Call(project, host, payload, state)
        text = _text(call, event, request)
        if event in (START, PROMPT) or (event == FILE and text):  # a silent tool call has no time for it
            text = _gate_warning(call) + text
    return host.reply(event, text)


def _has_own_hook(project: Project, host: Host, event: str) -> bool:
    return host.call_for(event) in read_text(project.root / host.settings)


def _text(call: Call, event: str, request: Request) -> str:
    """Answer one event. A tool call, which is most of them, does not wait for the modules of the others."""
    was_compacted = call.follows_compaction(event)
    if event == FILE and not (was_compacted or call.session.incomplete):
        return on_file.answer(call)
    from backlog_memory.agents import on_start, on_stop

    if was_compacted:
        on_start.after_compaction(call)
    if event == START:
        return on_start.answer_start(call, request)
    answers = {
        FILE: on_file.answer,
        PROMPT: on_start.answer_prompt,
        SUBAGENT: on_start.for_a_subagent,
        STOP: on_stop.answer,
    }
    text = answers[event](call) if event in answers else ""
    if call.session.incomplete and event in _FOLLOW_UP_BYTES and not text:
        return on_start.follow_up(call, _FOLLOW_UP_BYTES[event])
    return text


def _gate_warning(call: Call) -> str:
    warning = None if _GATE_WARNING in call.given else gate_status.warning(call.project.repo)
    if not warning:
        return ""
    call.give([_GATE_WARNING])
    return f"{console.PROGRAM}: {console.runnable(warning)}\n"


def answer_host(host: str, event: str, request: Request, folder: Path | None) -> None:
    """Answer one event. `request` shapes the context at the start."""
    _leave_alias()
    payload = Payload(_read_input(_START_PATIENCE_SECONDS if event == START else _PATIENCE_SECONDS))
    reply: dict[str, Any] = {}
    fault = "it ran into a bug of ours"
    try:
        if payload.is_trial or not are_switched_off():
            project = find_project(folder, needs_backlog=False) if folder else project_for(payload)
            reply = answer(project, HOSTS[host], event, payload, request)
        fault = ""
    except (UserError, OSError) as error:
        fault = explain(error)
        raise
    finally:
        # In ASCII, since PowerShell may read our output in the console's code page.
        print(json.dumps({TRIAL: fault} if payload.is_trial else reply))


def _leave_alias() -> None:
    """Undo what git does for the alias in a hook's command: it moves to the top of the checkout, and pins that one."""
    if "alias.backlog-memory" in os.environ.get("GIT_CONFIG_PARAMETERS", ""):
        with suppress(OSError):
            os.chdir(os.environ.pop("GIT_PREFIX", "") or ".")
        for name in ("GIT_DIR", "GIT_WORK_TREE"):
            os.environ.pop(name, None)


def _read_input(patience: float) -> bytes:
    """Read all of standard input, or what came before the sender fell silent."""
    if not sys.stdin or sys.stdin.isatty():
        return b""
    chunks: list[bytes] = []

    def read() -> None:
        with suppress(OSError):
            while chunk := os.read(0, 1 << 20):
                chunks.append(chunk)

    reader, seen = Thread(target=read, daemon=True), -1
    reader.start()
    while reader.is_alive() and len(chunks) > seen:
        seen = len(chunks)
        reader.join(patience)
    return b"".join(chunks)


@command(
    "context",
    arg("id", "by default the branch's task, or else every started one", metavar="ID", nargs="?"),
    arg("--path", "only the notes about this file or these lines", metavar="PATH[:LINE[-LINE]]", action="append"),
    arg("--builder", "only knowledge for ui, api, schema, integration or qa", metavar="TYPE"),
    arg("--module", "only knowledge for this module", metavar="NAME"),
    arg("--budget", "9500 for markdown, 50000 for JSON and 2000 for a path by default", metavar="BYTES", type=positive),
    flag("--advisory", "include every advisory rule"),
    arg("--host", "answer this host's hook, and always exit 0", choices=tuple(HOSTS)),
    arg("--on", f"with --host: one of {', '.join(EVENTS)}", metavar="EVENT", default=START),
    formats("markdown", "json", "text"),
)
def _context_command(args: Args) -> None:
    """Print what an agent should know before it starts, or before it changes a file."""
    request = Request(args.id, args.builder, args.module, args.advisory, args.budget)
    if args.host:
        answer_host(args.host, args.on, request, args.project_root)
    elif args.path:
        _for_files(args)
    else:
        _for_tasks(args, request)


def _for_tasks(args: Args, request: Request) -> None:
    from backlog_memory.commands import handover

    project = project_of(args)
    if args.format == "json":
        print(handover.as_json_text(project, request))
    elif text := handover.as_markdown(project, request):
        sys.stdout.write(text)
    else:
        console.say("No task is started, and there is no project knowledge yet.")
    gate_status.warn(project.repo)


def _for_files(args: Args) -> None:
    if args.id or args.builder or args.module or args.advisory:
        raise UsageError("--path takes no task, --builder, --module or --advisory. Ask for one or the other.")
    text, data = file_context(project_of(args, needs_backlog=False), args.path, args.budget)
    if args.format == "json":
        print_json(data)
    else:
        sys.stdout.write(text)


def file_context(project: Project, typed: Sequence[str], budget: int | None = None) -> tuple[str, dict[str, Any]]:
    """Return the notes about some files or lines, as markdown and as data."""
    targets = [Target(*split_place(project, one)) for one in typed]
    paths = [target.path for target in targets]

    def question(opened: index.Index) -> for_file.FileContext:
        found = for_file.notes_for(NoteFinder(opened, is_asked=True), targets, budget)
        return for_file.render(opened, paths, found, budget=budget)

    page = index.answer(project, question)
    usage.record_deliveries(project, page.refs)
    return page.text, {"path": paths[0], "notes": page.notes, "omitted": page.omitted, "elsewhere": page.overlaps}
