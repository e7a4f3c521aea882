"""What a review found, masked, in each of its forms."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from backlog_memory.base.console import annotation
from backlog_memory.base.text import Span, byte_size, counted, one_line
from backlog_memory.history.index import Index
from backlog_memory.notes.anchors import format_ranges, in_words
from backlog_memory.recall.shown import MaskedNote, Masker
from backlog_memory.reports.findings import Relation, ReviewFinding
from backlog_memory.reports.for_file import shortened
from backlog_memory.reports.markdown import as_code, fit, for_pull_request, note_bullet

MAX_SHOWN = 10
_DOES: dict[Relation, str] = {
    "restores": "puts back code that was reverted",
    "ends": "ends a rejection or a constraint",
    "removes": "removes lines that have a reason",
    "rewrites": "rewrites lines that have a reason",
    "concerns": "may run into a rejection or a constraint",
}

_AGENT_DID: dict[Relation, str] = {
    "restores": "you put its code back at {lines}",
    "removes": "you removed its code at {lines}",
    "rewrites": "you changed its code at {lines}",
}
_IF_MEANT = "Check that each reason is still met. If a written one no longer holds, commit with `Supersedes: REF`."


class ReviewItem(NamedTuple):
    path: str
    lines: tuple[Span, ...]
    relation: Relation
    note: MaskedNote
    origin: str  # where the note was written

    @property
    def place(self) -> str:
        return f"{self.path}:{format_ranges(self.lines[0])}" if self.lines else self.path

    @property
    def reason(self) -> str:
        return self.note.label + one_line(self.note.text)

    @property
    def source(self) -> str:
        remarks = [self.note.date, "inferred" * self.note.inferred, "possibly stale" * self.note.stale]
        return ", ".join(filter(None, [f"From {self.origin}", *remarks]))

    def as_json(self) -> dict[str, Any]:
        place = {"path": self.path, "lines": list(map(list, self.lines)), "relation": self.relation}
        return place | {"note": self.note.as_json() | {"origin": self.origin}}


class ReviewReport(NamedTuple):
    items: Sequence[ReviewItem] = ()
    more: int = 0
    fails_check: bool = False
    unread: Sequence[str] = ()  # what could not be seen

    @property
    def rest(self) -> list[str]:
        command = f"backlog-memory review --limit {len(self.items) + self.more}"
        return [f"{self.more} more; `{command}` shows them."] if self.more else []


def item_of(index: Index, masker: Masker, finding: ReviewFinding) -> ReviewItem:
    path, origin = masker.text(finding.path), masker.text(index.origin_of(finding.note))
    return ReviewItem(path, finding.lines, finding.relation, shortened(masker.found(finding.found)), origin)


def as_text(report: ReviewReport) -> list[str]:
    blocks = [
        f"{one.place}: {_DOES[one.relation]}\n  {one.reason}\n  {one.source} [{one.note.ref}]" for one in report.items
    ]
    return ["\n\n".join([*blocks, *report.rest, *_advice(report.items)])] if blocks else []


def as_markdown(report: ReviewReport) -> list[str]:
    bullets = "\n".join(f"- {line}" for line in markdown_lines(report.items))
    parts = ["### What this change may undo", bullets, *report.rest, *_advice(report.items)] if bullets else []
    return ["\n\n".join([*parts, *map(for_pull_request, report.unread)])] if parts or report.unread else []


def markdown_lines(items: Sequence[ReviewItem]) -> list[str]:
    said = ((item, for_pull_request(f"{item.reason} ({item.source})")) for item in items)
    return [f"{as_code(one.place)} {_DOES[one.relation]}. {text} [{as_code(one.note.ref)}]" for one, text in said]


def as_github(report: ReviewReport) -> list[str]:
    notices = []
    for item in report.items:
        span = {"line": item.lines[0][0], "endLine": item.lines[0][1]} if item.lines else {}
        message = f"{item.reason}\n{item.source} [{item.note.ref}]"
        notices.append(annotation("notice", message, file=item.path, **span, title=f"This {_DOES[item.relation]}"))
    return notices + [annotation("notice", text) for text in (*report.rest, *_advice(report.items), *report.unread)]


def for_an_agent(index: Index, findings: Sequence[ReviewFinding], budget: int) -> tuple[str, list[str]]:
    """Tell an agent about the edits that it has just made. Returns the text, and the refs of the notes in it."""
    masker, paths = Masker(index), dict.fromkeys(one.path for one in findings)
    where = as_code(masker.text(findings[0].path)) if len(paths) == 1 else counted(len(paths), "file")
    heading = f"These notes may matter to what you have just changed in {where}:\n"
    room = budget - byte_size(heading + _IF_MEANT + _more(len(findings)))
    items = (item_of(index, masker, one) for one in findings)
    told = list(
        fit(((item, _bullet(item, with_path=len(paths) > 1)) for item in items), room, lambda pair: byte_size(pair[1]))
    )
    refs = [item.note.ref for item, _ in told]
    cut = sum(not one.note.inferred and one.note.ref not in refs for one in findings)
    lines = [*(bullet for _, bullet in told), *([_more(cut)] if cut else [])]
    advice = (f"{line}\n" for line in _advice([item for item, _ in told]))
    return "".join([heading, *lines, *advice]) if lines else "", refs


def _more(count: int) -> str:
    return f"No room for {counted(count, 'more written note')}: see backlog-memory's `review`.\n"


def _advice(items: Sequence[ReviewItem]) -> list[str]:
    """Say how to supersede a note. That is no advice for a guess, whose reason may well hold in other files."""
    return [_IF_MEANT] if any(not item.note.inferred and item.relation != "ends" for item in items) else []


def _bullet(item: ReviewItem, *, with_path: bool) -> str:
    where = in_words(item.lines) + (f" of {as_code(item.path)}" if with_path else "")
    did = _AGENT_DID.get(item.relation, "about {path}" * with_path).format(lines=where, path=as_code(item.path))
    remarks = (did, item.note.date, "possibly stale" * item.note.stale)
    return note_bullet(item.note._replace(remarks=tuple(filter(None, remarks))))
