"""After a tool call: the notes about the files that it touched. This runs on every call, so it must stay cheap."""

import os
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from backlog_memory.agents import counts
from backlog_memory.agents.call import Call
from backlog_memory.agents.hosts import FILE
from backlog_memory.agents.session import NOTED, RAN_IN
from backlog_memory.agents.tools import MAX_FILES, Mention, ToolCall
from backlog_memory.backlog.project import Project
from backlog_memory.base.text import byte_size

BUDGET_BYTES = 2_000
_LEAST_BYTES = 500  # with less left, another checkout's notes wait for the next call


def answer(call: Call) -> str:
    tool = ToolCall(call.payload.tool, call.payload.tool_input, call.folder, call.payload.overwritten)
    refs = call.payload.refs_in_result() if tool.ran_us else []
    call.give(refs)  # it has just read these notes, or written them
    call.session.record(_deeds(call, tool, refs))
    return notes_about(call, tool.mentions, FILE)


def _deeds(call: Call, tool: ToolCall, refs: list[str]) -> Iterator[str]:
    yield from islice((os.path.realpath(file.path) for file in tool.mentions if file.is_edit), MAX_FILES)
    for folder in dict.fromkeys(tool.program_folders):
        if found := call.project_at(Path(os.path.realpath(folder)) if os.path.isdir(folder) else call.folder):
            yield f"{RAN_IN}{found[1]}"
    for noting in tool.notings:
        yield from refs[:MAX_FILES] if noting == NOTED and refs else [noting]


def notes_about(call: Call, mentions: Sequence[Mention], event: str) -> str:
    """Give the notes about some files, each from the checkout that it is in."""
    waiting = [os.path.join(call.project.top, path) for path in call.session.awaiting_index]
    files = filter(os.path.isfile, dict.fromkeys([*(file.path for file in mentions), *waiting]))
    by_project: dict[Project, dict[str, str]] = {}
    for file in islice(files, MAX_FILES):
        project, path = call.locate(file) or (None, "")
        if project and project.inside(path) is None and project.settings.notes_on_files:
            by_project.setdefault(project, {})[path] = file
    call.session.awaiting_index, text = [], ""
    for project, paths in by_project.items():
        text += _ready_notes(call, project, paths, BUDGET_BYTES - byte_size(text), event)
    return text


def _ready_notes(call: Call, project: Project, files: dict[str, str], budget: int, event: str) -> str:
    """Give the notes that are ready. While the index is being built, the files wait for a later call."""
    from backlog_memory import index  # many calls touch no file, and are spared SQLite
    from backlog_memory.context.for_file import for_files

    if budget < _LEAST_BYTES:
        call.session.awaiting_index += files.values()
        return ""
    context = index.query(project, lambda opened: for_files(opened, list(files), call.given, budget), wait=False)
    if not context.is_complete:
        from backlog_memory.agents import background

        call.session.awaiting_index += files.values()
        background.start(project)
    call.give(context.refs)
    call.count(counts.NOTES_DELIVERED[event], len(context.refs))
    return context.text
