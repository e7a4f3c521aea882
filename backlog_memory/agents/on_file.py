"""After a tool call: the notes about the files that it touched. This runs on every call, so it must stay cheap."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import islice

from backlog_memory.agents import background, hosts
from backlog_memory.agents.call import Call
from backlog_memory.agents.hosts import FILE
from backlog_memory.agents.tools import MAX_FILES, Mention, ToolCall
from backlog_memory.backlog.project import Project
from backlog_memory.base.clock import AGENT_HOOK_SECONDS, Deadline, TooSlowError
from backlog_memory.base.text import Span, byte_size, encode
from backlog_memory.history import index, lines
from backlog_memory.history.diffs import FileDiff, Rewrite, rewrites_of
from backlog_memory.history.files import is_source, read_file
from backlog_memory.recall.about import NoteFinder, Target
from backlog_memory.reports import for_file
from backlog_memory.reports.for_file import BUDGET_BYTES

_COUNT_BYTES = 200  # for the line that counts the notes about the files which find no room after a review
_MAX_PARTS = 200  # an edit of more lines than this is taken for all that has changed in its file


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
        share = (BUDGET_BYTES - byte_size(text)) // (len(by_project) - done)
        text += _Delivery(call, project, share, event).about(paths)
    return text


class _Delivery:
    """The notes that one call brings from one checkout: for the lines that were changed, and for those read."""

    def __init__(self, call: Call, project: Project, budget: int, event: str) -> None:
        self._call, self._project, self._budget, self._event = call, project, budget, event
        self._deadline, self._text = Deadline(AGENT_HOOK_SECONDS), ""

    def about(self, files: Mapping[str, Sequence[Mention]]) -> str:
        """Give what is ready. What the index has yet to read is started on, for the next call about these files."""
        project = self._project
        edited = {path: own for path, own in files.items() if any(one.is_edit for one in own)}
        read = [Target(path, _spans(own)) for path, own in files.items() if path not in edited]
        head = project.repo.head() if edited and project.repo else None
        with suppress(TooSlowError):
            changed = (
                index.query(project, lambda it: self._review(it, edited), self._deadline, as_of=head) if head else {}
            )
            written = [Target(path, changed.get(path, ())) for path in edited if (project.top / path).is_file()]
            if written or read:
                index.query(project, lambda opened: self._add_notes(opened, written, read), self._deadline)
        if self._deadline.was_missed:
            background.start(project)
        return self._text

    def _review(self, opened: index.Index, edited: Mapping[str, Sequence[Mention]]) -> dict[str, tuple[Span, ...]]:
        """Tell what some edits may undo, and return where they are."""
        from backlog_memory.reports import findings, review_text

        changes = {path: _rewrite(opened, path, _edited_parts(mentions)) for path, mentions in edited.items()}
        found = findings.by_importance(findings.find(NoteFinder(opened, is_asked=False), list(changes.values())))
        given = self._call.given
        if news := [one for one in found if one.note.ref not in given]:
            self._add(*review_text.for_an_agent(opened, news, self._budget - _COUNT_BYTES))
        return {path: lines.spans_of([*one.fresh, *one.removed.values()]) for path, one in changes.items()}

    def _add_notes(self, opened: index.Index, edited: Sequence[Target], read: Sequence[Target]) -> None:
        # What was written about a whole file bears on any edit of it, and the agent may never have read it.
        finder, room = NoteFinder(opened, is_asked=False), self._budget - byte_size(self._text)
        found = [*(one for target in edited for one in finder.written(target)), *for_file.notes_for(finder, read)]
        page = for_file.render(opened, [path for path, _ in (*edited, *read)], found, self._call.given, max(room, 1))
        self._add(page.text, page.refs)

    def _add(self, text: str, refs: Sequence[str]) -> None:
        self._text += text
        self._call.deliver(refs, self._event)


def _rewrite(opened: index.Index, path: str, parts: Sequence[lines.Key]) -> Rewrite:
    """Work out an edit against HEAD, as of which the index must be. Without parts, all that differs counts."""
    old, new = opened.files.content(path), read_file(opened.project.top / path)
    sides = (old or b"", new or b"") if is_source(path, old or new or b"") else (b"", b"")
    return rewrites_of([FileDiff(path * (old is not None), sides[0], path * (new is not None), sides[1])], parts)[0]


def _edited_parts(mentions: Sequence[Mention]) -> list[lines.Key]:
    """List the lines, or parts of lines, that some edits take out or put in. It is empty unless each tells."""
    edits = [one.replacements for one in mentions if one.is_edit]
    sides = ([set(lines.keys_of(encode(text))) for text in pair] for pairs in edits for pair in pairs)
    parts = [key for old, new in sides for key in old ^ new if lines.has_code(key)] if all(edits) else []
    return parts if len(parts) <= _MAX_PARTS else []


def _spans(reads: Sequence[Mention]) -> tuple[Span, ...]:
    """Return the lines that were read, or none for the whole file."""
    spans = [one.lines for one in reads if one.lines]
    return tuple(sorted(spans)) if len(spans) == len(reads) else ()
