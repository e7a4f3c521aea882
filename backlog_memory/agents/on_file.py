"""After a tool call: the notes about the files that it touched. This runs on every call, so it must stay cheap."""

import os
from collections.abc import Sequence
from itertools import islice

from backlog_memory.agents import hosts
from backlog_memory.agents.call import Call
from backlog_memory.agents.hosts import FILE
from backlog_memory.agents.tools import MAX_FILES, Mention, ToolCall
from backlog_memory.backlog.project import Project
from backlog_memory.base.text import byte_size

BUDGET_BYTES = 2_000


def answer(call: Call) -> str:
    tool = ToolCall(call.payload.tool, call.payload.tool_input, call.folder, call.payload.overwritten)
    refs = call.payload.refs_in_result() if tool.ran_us else []
    call.give(refs)  # it has just read these notes, or written them
    call.session.record_edits(os.path.realpath(file.path) for file in tool.mentions[:MAX_FILES] if file.is_edit)
    call.count(hosts.NOTES_AFTER_REMINDER, int(call.session.reminded and tool.has_noted))
    call.session.has_noted |= tool.has_noted
    call.session.has_committed |= tool.has_committed
    return notes_about(call, tool.mentions, FILE)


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
