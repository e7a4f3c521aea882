"""After a tool call: the notes about the files that it touched. This runs on every call, so it must stay cheap."""

import os
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from backlog_memory.agents.call import Call
from backlog_memory.agents.hosts import FILE
from backlog_memory.agents.session import NOTED, RAN_IN
from backlog_memory.agents.tools import MAX_FILES, Mention, ToolCall
from backlog_memory.backlog.project import Project
from backlog_memory.base.text import byte_size

BUDGET_BYTES = 2_000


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
    files = (file for file in dict.fromkeys(mentions) if file.is_edit or os.path.isfile(file.path))
    by_project: dict[Project, dict[str, list[Mention]]] = {}
    for file in islice(files, MAX_FILES):
        project, path = call.locate(file.path) or (None, "")
        if project and project.settings.notes_on_files and not project.is_in_backlog(path):
            by_project.setdefault(project, {}).setdefault(path, []).append(file)
    text = ""
    for done, (project, paths) in enumerate(by_project.items()):
        from backlog_memory.agents.delivery import Delivery  # many calls touch no file, and are spared SQLite

        share = (BUDGET_BYTES - byte_size(text)) // (len(by_project) - done)
        text += Delivery(call, project, share, event).about(paths)
    return text
