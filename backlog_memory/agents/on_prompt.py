"""A prompt: the handover of a task that it names and the notes of a file that it attaches, unless they were given."""

from backlog_memory.agents import on_file, prompts
from backlog_memory.agents.call import Call
from backlog_memory.agents.hosts import PROMPT
from backlog_memory.backlog import ids
from backlog_memory.backlog.catalog import Catalog

_MAX_TASKS = 3  # a prompt that names more is about the backlog, such as a pasted list, and not about doing them


def answer(call: Call) -> str:
    words = prompts.own_words(call.payload.text("prompt"))
    if not words:
        return ""
    files = prompts.attached(words, call.folder)
    handovers = _for_named_tasks(call, words, reserved=on_file.BUDGET_BYTES if files else 0)
    notes = on_file.notes_about(call, files, PROMPT) if files else ""
    return "\n".join(filter(None, (handovers, notes)))


def _for_named_tasks(call: Call, words: str, reserved: int) -> str:
    catalog = Catalog(call.project.tree)
    mentioned = ids.mentioned(words, call.project.prefix)
    named = [key for key in mentioned if catalog.with_key(key)]
    if len(named) > _MAX_TASKS:
        return ""
    call.session.named_tasks = named or call.session.named_tasks
    wanted = [key for key in named if key not in call.given]
    if not wanted or not call.project.settings.handover_on_prompt:
        return ""
    return _handovers(call, wanted, reserved)


def _handovers(call: Call, keys: list[str], reserved: int) -> str:
    from backlog_memory.agents import on_start  # most prompts name no task, and are spared these
    from backlog_memory.context.markdown import DEFAULT_BYTES
    from backlog_memory.context.select import Request

    texts = []
    for key in keys:
        page = on_start.render(call, Request(key), (DEFAULT_BYTES - reserved) // len(keys) - 1, after_start=True)
        call.deliver(page.refs, PROMPT)
        call.give([key, *page.names])
        texts.append(page.text)
    return "\n".join(texts)
