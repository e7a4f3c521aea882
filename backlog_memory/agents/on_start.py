"""A session starts, resumes or is compacted: whatever of the context it does not get through another channel."""

from backlog_memory.agents import context_file, counts, given
from backlog_memory.agents.call import Call
from backlog_memory.agents.hosts import START
from backlog_memory.context.bullets import refs_in
from backlog_memory.context.compose import as_markdown
from backlog_memory.context.select import Request

_KEEPS_CONVERSATION = ("resume", "new")  # Copilot says `new`, to each of the settings files that it reads


def answer(call: Call, request: Request | None = None, budget: int | None = None) -> str:
    if call.payload.text("source") not in _KEEPS_CONVERSATION:
        call.forget()
    before, imported = call.given, call.imported_context()
    # On a fresh clone there is no file yet. Writing it now could have the host load it as well.
    if imported is None or call.payload.is_trial:
        context = as_markdown(call.project, request, budget)
    else:
        call.give(given.contents(imported))
        context = context_file.refresh(call.project)
    text = given.news(context, call.given) if call.given else context
    call.give(given.contents(context))
    call.count(counts.NOTES_DELIVERED[START], len(set(refs_in(context)) - before))
    return text


def after_compaction(call: Call) -> None:
    """For hosts that do not start again then. Only their instructions are loaded anew."""
    call.forget()
    call.give(given.contents(call.imported_context() or ""))
