"""A memory's entries: reading those that someone wrote, and adding or replacing one while all else stays."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from backlog_memory.base import grouped
from backlog_memory.base.errors import RefusedError, UsageError
from backlog_memory.base.patterns import regex
from backlog_memory.base.text import (
    BULLET,
    byte_size,
    decode,
    encode,
    normalized,
    one_line,
    readable,
    short_hash,
    split_lines,
    with_final_newline,
)
from backlog_memory.memory import header
from backlog_memory.memory.document import (
    DATED,
    NOTES,
    Block,
    Document,
    Section,
    parse,
    section_position,
    without_markers,
)

REJECTED, SUCCESS = "❌ Rejected", "✓ Success"

_EMPTY_LINE = regex(
    r"(?:(?:[-*+]|\d+[.)]) *)?(?:\[ \] *)?(?:\*\*[^*]{1,60}(?:\*\*:|:\*\*)|AC ?#?\d+:)? *"  # a bare bullet or label
    r"|[-*_]{3,}|[|: -]+|`{3}\w*|#{3,6} .*|# Task Memory:.*|\*Imported from .*\*"
    r"|.{0,20}[Aa]s an?\W{1,3}\[[\w /]{1,30}\].*|.{0,8}(?:I want|[Ss]o that).{0,6}\[[\w /]{1,30}\]\W{0,3}"
)
_STOCK_CHECKBOX = regex(
    r"(?i)- \[ \] (?=.*(?:tests?|testing|documentation|docs|review(?:ed)?|verified|identified|implemented|reproduced"
    r"|regression|added|updated|written|passing|complete)\b)[a-z /-]{1,45}"
)
_RESULT = regex(r"(?im)^\W{0,4}Result\W{1,6}(?:❌|rejected|failed)")
_LINK = regex(r"\n[ \t]*(About|Supersedes): (.+)")
_CITED = regex(r"`([^`\n]+)`(?: \(code((?: [a-z]{4})+)\))?")

MAX_ENTRY_BYTES = 256 * 1024

_RESULTS = {"success": SUCCESS, "rejected": REJECTED}


class Entry(NamedTuple):
    """One note in a memory: a bullet, a `###` block or a paragraph."""

    section: str
    raw: str  # as in the file
    text: str  # without the bullet, the indent and placeholder lines
    is_twin: bool = False  # an earlier section has the same text

    @property
    def hash(self) -> str:
        return short_hash(one_line(self.raw) + (f"\n{self.section}" if self.is_twin else ""))

    @property
    def unstruck(self) -> "Entry":
        return (
            self._replace(raw=self.raw.replace("~~", ""), text=self.text.replace("~~", "")) if self.superseded else self
        )

    @property
    def time(self) -> str:
        return time_of(self.raw)

    @property
    def note(self) -> str:
        """The text without its time."""
        dated = DATED.match("- " + self.text)
        return self.text[dated.end() - 2 :] if dated and self.time else self.text

    @property
    def superseded(self) -> bool:
        first = self.text.partition("\n")[0].lstrip("# ").rstrip()
        return first.startswith("~~") and first.endswith("~~") and len(first) > 4

    @property
    def rejected(self) -> bool:
        return bool(_RESULT.search(self.text))


def time_of(raw: str) -> str:
    dated = DATED.match(raw)
    return dated[1].replace("T", " ") if dated else ""


def entries_of(text: str) -> list[Entry]:
    return [entry for _, entries in _by_section(text) for entry in entries]


def _by_section(text: str) -> Iterator[tuple[Section, list[Entry]]]:
    document, first_in = parse(text), dict[str, str]()
    for section in document.sections:
        entries = []
        for entry in filter(None, (entry_of(document, section.name, block.text) for block in section.blocks)):
            is_twin = first_in.setdefault(one_line(entry.unstruck.raw), entry.section) != entry.section
            entries.append(entry._replace(is_twin=True) if is_twin else entry)
        yield section, entries


def entry_of(document: Document, section: str, raw: str) -> Entry | None:
    text = readable(raw).strip("\n")
    if not DATED.match(text) and not text.startswith("### Approach:"):
        text = _without_placeholders(text, from_flowspec_template="\ntemplate:" in document.header)
    if bullet := BULLET.match(text):
        text = re.sub(r"\n {1,2}", "\n", text[bullet.end() :])
    return Entry(section, raw, text.rstrip()) if text.strip() else None


def _without_placeholders(text: str, *, from_flowspec_template: bool) -> str:
    lines = _without_comments(text).split("\n")
    empty = [
        len(line) < 200
        and bool(_EMPTY_LINE.fullmatch(line.strip()) or (from_flowspec_template and _STOCK_CHECKBOX.fullmatch(line)))
        for line in lines
    ]
    for at in range(1, len(lines)):
        if lines[at].startswith("|") and empty[at] and "--" in lines[at]:
            empty[at - 1] = True  # a table's heading says nothing without rows
    if all(empty):
        # A heading that stands alone is a note, unless it is one of a template's prompts.
        return text if text.startswith("###") and len(lines) == 1 and len(text.split()) > 7 else ""
    kept = [line for line in lines if not (BULLET.match(line) and _EMPTY_LINE.fullmatch(line[:200].strip()))]
    return re.sub(r"\n{3,}", "\n\n", "\n".join(kept)).strip("\n")


def _without_comments(text: str) -> str:
    """Strip a template's comments.

    Comments that open a line are a template's hints. One inside a line, such as a pragma, is the writer's.
    """
    first, *others = ("\n" + text).split("\n<!--")
    rests = (part.partition("-->")[2] if "-->" in part else "\n<!--" + part for part in others)
    return "".join([first, *rests]).removeprefix("\n")


def split_links(written: str) -> tuple[str, list[tuple[str, str]], list[str]]:
    """Split an entry into its text, each path and its marks on the `About:` line, and the refs that it supersedes."""
    links = [line for line in _LINK.finditer(written) if _is_link(line[1], line[2])]
    if not links:
        return written, [], []
    return (
        _LINK.sub(lambda line: "" if _is_link(line[1], line[2]) else line[0], written),
        [cited for link in links if link[1] == "About" for cited in _CITED.findall(link[2])],
        [ref.strip("` \t") for link in links if link[1] == "Supersedes" for ref in link[2].split(",")],
    )


def _is_link(name: str, value: str) -> bool:
    """Tell whether a line is one of ours. Someone's own "About: five minutes" is text."""
    if name == "About":
        return not _CITED.sub("", value).strip(", \t")
    return all(len(ref.split()) == 1 for ref in value.split(","))


def parse_memory_markdown(text: str) -> dict[str, Any]:
    """Return `{task_id, title, created, updated, sections: [{name, entries: [{ref, text}]}]}` for any text."""
    text = decode(encode(text))
    return summarise(text, header.read(text).task_id)


def summarise(text: str, task_id: str, mask: Callable[[str], str] = str) -> dict[str, Any]:
    text = without_markers(text)
    head, sections = header.read(text), []
    for section, entries in _by_section(text):
        listed = [{"ref": f"{task_id}#{entry.hash}", "text": mask(entry.text)} for entry in entries]
        if section.heading or listed:
            sections.append({"name": mask(section.name), "entries": listed})
    stamps = {"created": head.created or None, "updated": head.updated or None}
    return {"task_id": task_id, "title": mask(head.title), **stamps, "sections": sections}


def note_block(text: str, time: str) -> str:
    return check_entry_size(f"- {time} - {_indented(text)}\n")


def approach_block(text: str, result: str, reason: str | None) -> str:
    if result not in _RESULTS:
        raise UsageError("The result must be `success` or `rejected`.")
    why = f"**Reason**: {_indented(reason)}\n" if reason and reason.strip() else ""
    return check_entry_size(f"### Approach: {_indented(text)}\n**Result**: {_RESULTS[result]}\n{why}")


def with_link(block: str, name: str, targets: Sequence[str]) -> str:
    """Add an `About:` or a `Supersedes:` line to a block, if it has any targets."""
    return f"{block}  {name}: {', '.join(targets)}\n" if targets else block


def _indented(text: str) -> str:
    """Indent a note's further lines.

    Indenting is what keeps headings, rules, fences and conflict markers inside their entry.
    """
    lines = normalized(text).replace("\0", "").strip().split("\n")
    if not lines[0]:
        raise UsageError("The note is empty. Give some text, or `-` to read it from standard input.")
    return "\n".join([lines[0].rstrip(), *(f"  {line}".rstrip() for line in lines[1:])])


def check_entry_size(block: str) -> str:
    if byte_size(block) > MAX_ENTRY_BYTES:
        raise RefusedError("The entry is over the limit of 256 KB. Put the bulk in a file and cite its path.")
    return block


def gap_between(previous: str, following: str) -> str:
    """Return what goes between two blocks.

    Bullets follow each other directly; anything else needs a blank line to stay a block of its own.
    """
    return "" if BULLET.match(previous) and BULLET.match(following) else "\n"


def add_blocks(text: str, blocks: Iterable[tuple[str, str]]) -> str:
    """Put each block at the end of the section named with it, which is added if it is missing."""
    document = parse(with_final_newline(text))
    for name, new in grouped((name or NOTES, block.rstrip("\n") + "\n") for name, block in blocks).items():
        if (at := section_position(document, name)) is None:
            at, document = len(document.sections), _with_section(document, name)
        sections = list(document.sections)
        sections[at] = sections[at]._replace(blocks=_extended(sections[at].blocks, new))
        document = document._replace(sections=tuple(sections))
    return document.render()


def _with_section(document: Document, name: str) -> Document:
    gap = document.tail or ("\n" if document.render() else "")
    return document._replace(sections=(*document.sections, Section(gap, f"## {name}\n", ())), tail="")


def _extended(old: tuple[Block, ...], new: list[str]) -> tuple[Block, ...]:
    """Add blocks to a section.

    Only a dated bullet or a heading ends a `###` block, so anything else goes in front of the first of those.
    """
    split = next((at for at, block in enumerate(old) if block.text.startswith("###")), len(old))
    front, back = list(old[:split]), list(old[split:])
    for text in new:
        target = back if text.startswith("###") or (back and DATED.match(text)) else front
        target.append(Block(gap_between(target[-1].text if target else "", text), text))
    return (*front, *back)


def replace_block(text: str, old: str, new: str | None) -> str:
    """Replace the first block that is exactly `old`, or with None remove it."""
    document = parse(text)
    for at, section in enumerate(document.sections):
        for place, block in enumerate(section.blocks):
            if block.text == old:
                rest = list(section.blocks[place + 1 :])
                if new is None and rest:
                    rest[0] = rest[0]._replace(gap=rest[0].gap or block.gap)
                blocks = (*section.blocks[:place], *([block._replace(text=new)] if new else []), *rest)
                sections = (*document.sections[:at], section._replace(blocks=blocks), *document.sections[at + 1 :])
                return document._replace(sections=sections).render()
    return text


def struck(block: str) -> str:
    """Strike a block through. Strike-through does not span lines in markdown, so each line gets its own."""
    lines: list[str] = []
    for line in split_lines(block):
        content = line.strip()
        marker = BULLET.match(content)
        start = line.index(content) + (marker.end() if marker else len(content) - len(content.lstrip("# ")))
        end = len(line.rstrip())
        is_fence = content.startswith(("```", "~~~")) and lines
        lines.append(line if start >= end or is_fence else f"{line[:start]}~~{line[start:end]}~~{line[end:]}")
    return "".join(lines)
