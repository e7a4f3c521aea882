"""Repairing what a merge with `merge=union` has left: a doubled stamp, header or section."""

from backlog_memory.base.text import split_lines, with_final_newline
from backlog_memory.memory import header
from backlog_memory.memory.blocks import gap_between
from backlog_memory.memory.document import Block, Section, parse
from backlog_memory.memory.doubled_header import mixes_tasks, without_second_header


def heal(text: str, *, even_if_mixed: bool = False) -> str:
    """Mend what a union merge has doubled. Of two headers, the first says whose memory it is."""
    if mixes_tasks(text) and not even_if_mixed:
        return text
    rest, second_header = without_second_header(text)
    document, sections = parse(rest), dict[str, Section]()
    for section in document.sections:
        first = sections.get(section.name.casefold())
        sections[section.name.casefold()] = _joined(first, section.blocks) if first else section
    head = _single(document.header + second_header, document.header)
    return document._replace(header=head, sections=tuple(sections.values())).render()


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
    return healed if healed == head else healed.rstrip() + "\n"


def _joined(first: Section, more: tuple[Block, ...]) -> Section:
    blocks = list(first.blocks)
    known = {block.text.strip() for block in blocks}
    for block in more:
        if block.text.strip() not in known:
            gap = gap_between(blocks[-1].text if blocks else "", block.text)
            blocks.append(Block(gap, with_final_newline(block.text)))
    return first._replace(blocks=tuple(blocks))
