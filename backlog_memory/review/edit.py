"""Reviewing one edit that an agent has just made."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from backlog_memory import index
from backlog_memory.backlog.project import Project
from backlog_memory.base.text import decode, encode
from backlog_memory.git import refs
from backlog_memory.history import lines
from backlog_memory.history.lines import Key
from backlog_memory.history.sources import read_source
from backlog_memory.notes.anchors import Span
from backlog_memory.recall.state import NoteStates
from backlog_memory.review import findings
from backlog_memory.review.findings import ChangedFile

Replacements = Sequence[tuple[str, str]]  # old and new text


class EditReview(NamedTuple):
    text: str = ""
    refs: Sequence[str] = ()
    spans: tuple[Span, ...] = ()  # where the edit is, if that is known
    is_complete: bool = True  # False if there was more to read than a hook can wait for


def review(project: Project, path: str, replacements: Replacements, given: Collection[str], budget: int) -> EditReview:
    """Hold an edit against the notes. Without its replacements, all that is uncommitted in the file counts."""
    head = refs.tip_of(project.repo, "HEAD") if project.repo else None
    content = read_source(project.top / path)
    if not head or (content and not lines.is_traceable(path, content)):
        return EditReview()

    def question(opened: index.Index) -> EditReview:
        trace = opened.tracer.trace(path)
        if not (trace and opened.is_complete):
            return EditReview(is_complete=opened.is_complete and not opened.leave_untraced())
        edits = lines.edits_between(trace.keys, lines.keys_of(content or b""))
        texts = dict(enumerate(decode(content or b"").split("\n"), 1))
        file = ChangedFile(
            path if trace.blob else "", "" if content is None else path, edits, texts, _keys(replacements)
        )
        found = findings.find(opened, NoteStates(opened), [file]) if edits else []
        if not opened.is_complete:  # what is unread may have ended these notes
            return EditReview(is_complete=False)
        answer = EditReview(spans=_spans(file), is_complete=not opened.leave_untraced())
        if news := [one for one in found if one.note.ref not in given]:
            from backlog_memory.review import report  # with the scanner, which silence does not need

            text, shown = report.for_an_agent(report.items_of(opened, news[: report.MAX_SHOWN]), budget)
            return answer._replace(text=text, refs=[one.note.ref for one in news[:shown]])
        return answer

    return index.query(project, question, wait=False, as_of=head)


def _keys(replacements: Replacements) -> tuple[Key, ...]:
    """List the lines, or parts of lines, that some replacements take out or put in."""
    sides = ((set(lines.keys_of(encode(old))), set(lines.keys_of(encode(new)))) for old, new in replacements)
    return tuple(key for old, new in sides for key in old ^ new if lines.says_something(key))


def _spans(file: ChangedFile) -> tuple[Span, ...]:
    own = (edit for edit in file.edits if any(map(file.counts, (*edit.removed, *edit.added))))
    return (
        tuple((edit.new_start + 1, edit.new_start + max(len(edit.added), 1)) for edit in own) if file.old_path else ()
    )
