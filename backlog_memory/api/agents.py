"""Answering a host's hook."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from backlog_memory.agents import on_file, session
from backlog_memory.agents.call import Call
from backlog_memory.agents.hosts import FILE, PROMPT, START, STOP, SUBAGENT, Host
from backlog_memory.agents.payload import Payload
from backlog_memory.agents.tools import MAX_FILES, ToolCall
from backlog_memory.backlog.project import Project, find_project
from backlog_memory.base import console
from backlog_memory.base.errors import NotFoundError
from backlog_memory.base.files import read_text

_FOLLOW_UP_BYTES = {PROMPT: 9_500, FILE: on_file.BUDGET_BYTES}
_GATE_WARNING = "gate"  # its name among what a session was given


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
    from backlog_memory.agents import checkouts

    folder = payload.folder or Path.cwd()
    files = ToolCall(payload.tool, payload.tool_input, folder).mentions[:MAX_FILES]
    found = checkouts.projects_beyond(folder, (file.path for file in files))
    return next((project for project in found if project.has_backlog or not with_backlog), None)


def answer(
    project: Project,
    addressed: Host,
    event: str,
    payload: Payload,
    request: Sequence[Any],
    budget: int | None,
) -> dict[str, Any]:
    """Return what to print for the host."""
    host = payload.sender(addressed)
    if event not in host.events or (host != addressed and _has_own_hook(project, host, event)):
        return {}
    with session.opened(project, host.name, payload.session_id) as state:
        call = Call(project, host, payload, state)
        _catch_up(call, event)
        text = _text(call, event, request, budget)
        if state.incomplete and event in (PROMPT, FILE) and not text:
            from backlog_memory.agents import on_start

            text = on_start.follow_up(call, _FOLLOW_UP_BYTES[event])
        if event in (START, PROMPT) or (event == FILE and text):  # a silent tool call has no time for it
            text = _gate_warning(call) + text
    return host.reply(event, text)


def _has_own_hook(project: Project, host: Host, event: str) -> bool:
    return host.call_for(event) in read_text(project.root / host.settings)


def _catch_up(call: Call, event: str) -> None:
    """Catch up with what happened before this call, and had no hook."""
    if call.follows_compaction(event):
        from backlog_memory.agents import on_start

        on_start.after_compaction(call)


def _text(call: Call, event: str, request: Sequence[Any], budget: int | None) -> str:
    """Answer one event. Each event's module is imported late, since the hook for files cannot afford the others."""
    if event == FILE:
        return on_file.answer(call)
    if event == PROMPT:
        from backlog_memory.agents import on_prompt

        return on_prompt.answer(call)
    if event == START:
        from backlog_memory.agents import on_start

        return on_start.answer(call, request, budget)
    if event == SUBAGENT:
        from backlog_memory.agents import on_start

        return on_start.for_a_subagent(call)
    if event == STOP:
        from backlog_memory.agents import on_stop

        return on_stop.answer(call)
    return ""


def _gate_warning(call: Call) -> str:
    from backlog_memory.install import gate_status

    warning = None if _GATE_WARNING in call.given else gate_status.warning(call.project.repo)
    if not warning:
        return ""
    call.give([_GATE_WARNING])
    return f"{console.PROGRAM}: {console.runnable(warning)}\n"
