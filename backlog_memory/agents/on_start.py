"""The handover: at the start of a session or a subagent, after a compaction, and when a prompt names a task."""

from contextlib import suppress

from backlog_memory.agents import background, on_file, tools
from backlog_memory.agents.call import Call
from backlog_memory.agents.hosts import PROMPT, START
from backlog_memory.backlog import ids
from backlog_memory.backlog.catalog import Catalog
from backlog_memory.base.clock import AGENT_HOOK_SECONDS, Deadline
from backlog_memory.base.text import byte_size
from backlog_memory.history import index
from backlog_memory.memory import layout
from backlog_memory.reports import Request, context, for_file
from backlog_memory.reports.context import DEFAULT_BYTES
from backlog_memory.reports.markdown import PieceSet, Rendered

_KEEPS_CONVERSATION = ("resume", "new")  # Copilot says `new`, to each of the settings files that it reads
_NEWS = "The task context also holds these lines, which you have not been given:\n\n"

_MAX_TASKS = 3  # a prompt that names more is about the backlog, such as a pasted list, and not about doing them


def answer_start(call: Call, request: Request) -> str:
    if call.payload.text("source") not in _KEEPS_CONVERSATION:
        call.forget()
    imported = call.imported_context()
    page = render(call, request)
    if imported is not None:
        loaded = page.only(lambda piece: piece.is_in(imported))
        call.deliver(loaded.refs, START)
        call.give(loaded.names)
        _prune_import(call, imported, loaded.text)
    text = _as_news(_unseen(call, page)) if call.given or imported else page.text
    call.deliver(page.refs, START)
    call.give(page.names)
    return text


def render(call: Call, request: Request, *, after_start: bool = False) -> Rendered:
    """Render a context at once. What the index has yet to read is started on, and follows with a later call."""
    given, deadline = call.given if after_start else None, Deadline(AGENT_HOOK_SECONDS)
    page = index.query(call.project, lambda it: context.render(it, request, given), deadline, partly=True)
    if deadline.was_missed and not call.payload.is_trial:
        call.session.incomplete = sorted({*call.session.incomplete, request.task_id or ""})
        background.start(call.project)
    return page


def for_a_subagent(call: Call) -> str:
    """Give a subagent, which starts with none of its parent's context, what it must not go against."""
    if not call.project.settings.handover_to_subagents:
        return ""
    request = Request(call.session.named_tasks[0] if len(call.session.named_tasks) == 1 else None)
    page = index.query(call.project, lambda it: context.short(it, request), Deadline(AGENT_HOOK_SECONDS), partly=True)
    call.deliver(page.refs if call.payload.agent_id else (), START)
    return page.text


def follow_up(call: Call, room: int) -> str:
    """Give what an earlier context lacked, once the index has it."""
    if call.payload.agent_id or background.is_running(call.project):
        return ""
    key, *call.session.incomplete = call.session.incomplete
    page = render(call, Request(key or None), after_start=bool(key))
    unseen = _unseen(call, page).pieces if key not in call.session.incomplete else []
    fitting = PieceSet(room - byte_size(_NEWS))
    fitting.add((piece for piece in unseen if piece.part), room)
    news = page.only(fitting.__contains__)
    call.deliver(news.refs, START)
    call.give(news.names)
    return _as_news(news)


def after_compaction(call: Call) -> None:
    """Start afresh for a host that does not call the start hook again. Only its instructions are loaded anew."""
    call.forget()
    if imported := call.imported_context():
        call.give(render(call, Request()).only(lambda piece: piece.is_in(imported)).names)


def _unseen(call: Call, page: Rendered) -> Rendered:
    given = call.given
    return page.only(lambda piece: not piece.was_given(given))


def _as_news(page: Rendered) -> str:
    return _NEWS + page.text if page.pieces else ""


def _prune_import(call: Call, imported: str, pruned: str) -> None:
    """Cut the imported file down to what the hook leaves unsaid.

    Some hosts load the file before this hook and some after it, so what the hook says must stay out of the file.
    """
    if pruned != imported and not call.payload.is_trial:
        with suppress(OSError), background.context_file_lock(call.project):
            if call.project.tree.read(layout.CONTEXT) == imported:  # or else a writer has just renewed it
                call.project.tree.write(layout.CONTEXT, pruned)


def answer_prompt(call: Call) -> str:
    words = tools.own_words(call.payload.text("prompt"))
    if not words:
        return ""
    files = tools.attached(words, call.folder)
    handovers = _for_named_tasks(call, words, reserved=for_file.BUDGET_BYTES if files else 0)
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
    texts = []
    for key in keys:
        page = render(call, Request(key, budget=(DEFAULT_BYTES - reserved) // len(keys) - 1), after_start=True)
        call.deliver(page.refs, PROMPT)
        call.give([key, *page.names])
        texts.append(page.text)
    return "\n".join(texts)
