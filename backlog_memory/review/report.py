"""What a review found, masked, in each of its forms."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from backlog_memory.base.annotations import annotation
from backlog_memory.base.text import byte_size, one_line, shorten
from backlog_memory.context.bullets import note_bullet
from backlog_memory.context.escape import as_code, for_pull_request
from backlog_memory.gate.policy import Gate
from backlog_memory.index import Index
from backlog_memory.notes.anchors import Span, in_words, spelt
from backlog_memory.notes.kinds import KINDS
from backlog_memory.notes.masking import Mask, Masked, masked, to_be_scanned
from backlog_memory.review.findings import Finding, Relation

MAX_SHOWN = 10
_NOTE_CHARS = 600
_DOES: dict[Relation, str] = {
    "restores": "puts back code that was reverted",
    "removes": "removes lines that have a reason",
    "rewrites": "rewrites lines that have a reason",
    "concerns": "may run into a rejection or a constraint",
}

_AGENT_DID: dict[Relation, str] = {
    "restores": "you put its code back at {lines}",
    "removes": "you removed its code at {lines}",
    "rewrites": "you changed its code at {lines}",
    "concerns": "",
}
_IF_MEANT = "Check that each reason is still met. If one no longer holds, commit with `Supersedes: REF`.\n"


class Item(NamedTuple):
    path: str
    lines: tuple[Span, ...]
    relation: Relation
    note: Masked
    details: dict[str, Any]  # the rest of the note's JSON
    origin: str  # where the note was written

    @property
    def place(self) -> str:
        return f"{self.path}:{spelt(self.lines[0])}" if self.lines else self.path

    @property
    def reason(self) -> str:
        return KINDS[self.note.kind].label + one_line(self.note.text)

    @property
    def source(self) -> str:
        remarks = [self.note.date, "possibly stale" if self.details["stale"] else ""]
        return ", ".join(filter(None, [f"From {self.origin}", *remarks]))

    @property
    def remedy(self) -> str:
        return f"If this is meant, commit with `Supersedes: {self.note.ref}`."

    def as_json(self) -> dict[str, Any]:
        place = {"path": self.path, "lines": list(map(list, self.lines)), "relation": self.relation}
        return place | {"note": self.note.as_json() | self.details | {"origin": self.origin}}


class Report(NamedTuple):
    items: Sequence[Item] = ()
    more: int = 0
    fails_check: bool = False
    remarks: Sequence[str] = ()  # what could not be seen
    is_complete: bool = True  # False if there was more to read than a hook can wait for

    @property
    def rest(self) -> list[str]:
        return (
            [f"{self.more} more; `backlog-memory review --limit {len(self.items) + self.more}` shows them."]
            if self.more
            else []
        )


def items_of(index: Index, findings: Sequence[Finding]) -> list[Item]:
    if not findings:
        return []
    origins = [index.origin_of(one.note) for one in findings]
    texts = (
        text
        for one in findings
        for text in (one.path, one.found.path, index.text_around(one.note), to_be_scanned(one.note))
    )
    mask = Gate(index.project).masker("\n\n".join([*origins, *texts]))
    return [_item(one, origin, mask) for one, origin in zip(findings, origins, strict=True)]


def as_text(report: Report) -> list[str]:
    blocks = [
        f"{item.place}: {_DOES[item.relation]}\n  {item.reason}\n  {item.source}. {item.remedy}"
        for item in report.items
    ]
    return ["\n\n".join([*blocks, *report.rest])] if blocks else []


def as_markdown(report: Report) -> list[str]:
    bullets = [f"- {line}" for line in markdown_lines(report.items)]
    advice = "If one of these is meant, commit with the trailer `Supersedes:` and its ref."
    parts = ["### What this change may undo", "\n".join(bullets), *report.rest, advice] if bullets else []
    return ["\n\n".join([*parts, *map(for_pull_request, report.remarks)])] if parts or report.remarks else []


def markdown_lines(items: Sequence[Item]) -> list[str]:
    said = ((item, for_pull_request(f"{item.reason} ({item.source})")) for item in items)
    return [f"{as_code(one.place)} {_DOES[one.relation]}. {text} [{as_code(one.note.ref)}]" for one, text in said]


def as_github(report: Report) -> list[str]:
    notices = []
    for item in report.items:
        span = {"line": item.lines[0][0], "endLine": item.lines[0][1]} if item.lines else {}
        message = f"{item.reason}\n{item.source}. {item.remedy}"
        notices.append(annotation("notice", message, file=item.path, **span, title=f"This {_DOES[item.relation]}"))
    return notices + [annotation("notice", text) for text in (*report.rest, *report.remarks)]


def for_an_agent(items: Sequence[Item], budget: int) -> tuple[str, int]:
    """Tell an agent about one file that it has just edited. Returns the text, and how many of the items fitted."""
    heading = f"These notes may matter to what you have just changed in {as_code(items[0].path)}:\n"
    bullets = list(map(_bullet, items))
    count = sum(size <= budget - byte_size(heading + _IF_MEANT) for size in accumulate(map(byte_size, bullets)))
    return "".join([heading, *bullets[:count], _IF_MEANT]) if count else "", count


def _bullet(item: Item) -> str:
    did = _AGENT_DID[item.relation].format(lines=in_words(item.lines))
    remarks = (did, item.note.date, "possibly stale" if item.details["stale"] else "")
    return note_bullet(item.note._replace(remarks=tuple(filter(None, remarks))))


def _item(finding: Finding, origin: str, mask: Mask) -> Item:
    note = masked(finding.note, mask)
    note = note._replace(text=shorten(note.text, _NOTE_CHARS)) if len(note.text) > _NOTE_CHARS else note
    return Item(mask(finding.path), finding.lines, finding.relation, note, finding.found.as_json(mask), mask(origin))
