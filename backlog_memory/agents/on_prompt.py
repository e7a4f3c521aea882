"""A prompt that names a task: the handover, unless the agent has had it."""

from backlog_memory.agents import counts
from backlog_memory.agents.call import Call
from backlog_memory.agents.hosts import PROMPT
from backlog_memory.backlog import ids
from backlog_memory.backlog.catalog import Catalog

_MAX_TASKS = 3  # a prompt that names more is about the backlog, such as a pasted list, and not about doing them


def answer(call: Call) -> str:
    catalog = Catalog(call.project.tree)
    mentioned = ids.mentioned(call.payload.text("prompt"), call.project.prefix)
    named = [key for key in mentioned if catalog.with_key(key)]
    if len(named) > _MAX_TASKS:
        return ""
    call.session.named_tasks = named or call.session.named_tasks
    wanted = [key for key in named if key not in call.given]
    if not wanted or not call.project.settings.handover_on_prompt:
        return ""
    return _handovers(call, wanted)


def _handovers(call: Call, keys: list[str]) -> str:
    """Most prompts name no task, and are spared these imports."""
    from backlog_memory.agents.contents import names_in
    from backlog_memory.context import compose
    from backlog_memory.context.bullets import refs_in
    from backlog_memory.context.markdown import DEFAULT_BYTES

    texts = []
    for key in keys:
        text = compose.handover(call.project, key, given=call.given, budget=DEFAULT_BYTES // len(keys) - 1)
        call.give([key, *names_in(call.project, text)])
        call.count(counts.NOTES_DELIVERED[PROMPT], len(refs_in(text)))
        texts.append(text)
    return "\n".join(texts)
