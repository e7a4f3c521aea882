"""Repairing what `merge=union` leaves on a clone without our driver: a doubled stamp, header or section."""

from __future__ import annotations

from backlog_memory.memory import header
from backlog_memory.memory.document import Block, Section, parse
from backlog_memory.memory.edit import gap_between
from backlog_memory.text import BOM, newline_of, split_lines


def mixes_tasks(text: str) -> bool:
    """Union also joins the headers of two different tasks. That evidence stays until `doctor --fix` parts them."""
    head = header.header_of(text)
    return any(len(set(header.values(head, names))) > 1 for names in (header.TASK_CREATED, header.TITLE))


def heal(text: str) -> str:
    if mixes_tasks(text):
        return text
    document, newline = parse(text), newline_of(text)
    head, sections = document.header, dict[str, Section]()
    for section in document.sections:
        blocks = []
        for block in section.blocks:
            stray, rest = _stray_header(block.text)
            head += stray
            blocks += [block._replace(text=rest)] if rest else []
        first = sections.get(section.name.casefold())
        sections[section.name.casefold()] = (
            _joined(first, blocks, newline) if first else section._replace(blocks=tuple(blocks))
        )
    if mixes_tasks(head):
        return text
    return document._replace(header=_single(head, document.header), sections=tuple(sections.values())).render()


def _stray_header(block: str) -> tuple[str, str]:
    """The lines of a second header that union left in a section, and the rest of the block."""
    has_stamp = block.startswith("**") and "**Last Updated**:" in block
    if not (has_stamp or block.lstrip(BOM).startswith("# Task Memory:")):
        return "", block
    lines = split_lines(block)
    own = [line for line in lines if (field := header.field_of(line)) and field[0] in header.OWN_FIELDS]
    return "".join(own), "".join(line for line in lines if line not in own)


def _single(everything: str, head: str) -> str:
    for names, choose in ((header.CREATED, header.earliest), (header.UPDATED, header.latest)):
        for name in names:
            if len(stamps := header.values(everything, (name,))) > 1:
                head = header.with_field(head, (name,), choose(stamps))
    seen: set[tuple[str, bool]] = set()
    kept = []
    for line in split_lines(head):
        field = header.field_of(line)
        if field and field[0] in header.OWN_FIELDS:
            form = (field[0], line.startswith("**"))  # flowspec may have a bold line and a frontmatter key of one name
            if form in seen:
                continue
            seen.add(form)
        kept.append(line)
    healed = "".join(kept)
    return healed if healed == head else healed.rstrip() + newline_of(head)


def _joined(first: Section, more: list[Block], newline: str) -> Section:
    blocks = list(first.blocks)
    known = {block.text.strip() for block in blocks}
    for block in more:
        if block.text.strip() not in known:
            gap = gap_between(blocks[-1].text if blocks else "", block.text, newline)
            blocks.append(Block(gap, block.text if block.text.endswith("\n") else block.text + newline))
    return first._replace(blocks=tuple(blocks))
