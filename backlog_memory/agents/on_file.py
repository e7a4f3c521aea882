"""After a tool call: the notes about the files that it touched. This runs on every call, so it must stay cheap."""

from backlog_memory.agents import counts
from backlog_memory.agents.call import Call
from backlog_memory.agents.hosts import FILE
from backlog_memory.agents.tools import MAX_FILES, ToolCall

_MAX_EDITS_KEPT = 200


def answer(call: Call) -> str:
    project, session = call.project, call.session
    tool = ToolCall(call.payload.tool, call.payload.tool_input, call.folder)
    session.edited = list(dict.fromkeys(session.edited + tool.edited_files(project.top)))[-_MAX_EDITS_KEPT:]
    session.ran_programs |= tool.may_have_edited
    if tool.ran_us:  # it has just read these notes, or written them
        call.give(call.payload.refs_in_result())
    paths = [path for path in tool.files(project.top) if project.inside(path) is None]
    paths = list(dict.fromkeys(paths + session.awaiting_index))[:MAX_FILES]
    return _notes_about(call, paths) if paths and project.settings.notes_on_files else ""


def _notes_about(call: Call, paths: list[str]) -> str:
    """Give the notes that are ready. While the index is being built, the paths wait for a later call."""
    from backlog_memory import index  # many calls touch no file, and are spared SQLite
    from backlog_memory.context.for_file import for_files
    from backlog_memory.recall.file import Target

    context = index.query(call.project, lambda opened: for_files(opened, [*map(Target, paths)], call.given), wait=False)
    call.session.awaiting_index = [] if context.is_complete else paths
    if not context.is_complete:
        from backlog_memory.agents import background

        background.start(call.project)
    call.give(context.refs)
    call.count(counts.NOTES_DELIVERED[FILE], len(context.refs))
    return context.text
