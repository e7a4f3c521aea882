"""A session starts, resumes or is compacted: whatever of the context it does not get through another channel."""

from contextlib import suppress

from backlog_memory.agents import contents, counts
from backlog_memory.agents.call import Call
from backlog_memory.agents.hosts import START
from backlog_memory.context.bullets import refs_in
from backlog_memory.context.compose import as_markdown
from backlog_memory.context.select import Request
from backlog_memory.memory import layout

_KEEPS_CONVERSATION = ("resume", "new")  # Copilot says `new`, to each of the settings files that it reads


def answer(call: Call, request: Request | None = None, budget: int | None = None) -> str:
    if call.payload.text("source") not in _KEEPS_CONVERSATION:
        call.forget()
    before, imported = call.given, call.imported_context()
    context = as_markdown(call.project, request, budget)
    if imported is not None:
        call.give(contents.names_in(call.project, imported))
        _prune_import(call, imported, context)
    text = contents.news(context, call.given) if call.given else context
    call.give(contents.names_in(call.project, context))
    call.count(counts.NOTES_DELIVERED[START], len(set(refs_in(context)) - before))
    return text


def _prune_import(call: Call, imported: str, context: str) -> None:
    """Some hosts load the file before this hook and some after it, so what the hook says must stay out of the file."""
    pruned = contents.without_news(context, contents.names_in(call.project, imported))
    if pruned != imported and not call.payload.is_trial:
        with suppress(OSError), call.project.lock():
            if call.project.tree.read(layout.CONTEXT) == imported:  # or else a writer has just renewed it
                call.project.tree.write(layout.CONTEXT, pruned)


def after_compaction(call: Call) -> None:
    """For hosts that do not start again then. Only their instructions are loaded anew."""
    call.forget()
    call.give(contents.names_in(call.project, call.imported_context() or ""))
