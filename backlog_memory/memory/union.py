"""Repairing what a merge with `merge=union` has left: a doubled stamp, header or section."""

from itertools import groupby

from backlog_memory.base.text import fenced_lines, split_lines, with_final_newline
from backlog_memory.memory import header
from backlog_memory.memory.document import Block, Section, parse
from backlog_memory.memory.entries import gap_between


def identities(text: str) -> list[header.Header]:
    """List the title and date of each task that has left header lines in this text."""
    heads = header.header_of(text) + without_second_header(text)[1]
    titles, dates = (header.values(heads, names) or [""] for names in (header.TITLE, header.TASK_CREATED))
    return [header.Header("", *pair) for pair in dict.fromkeys([(titles[0], dates[0]), (titles[-1], dates[-1])])]


def mixes_tasks(text: str) -> bool:
    """Tell whether a file has the headers of two tasks.

    Union also joins the headers of two different tasks. That evidence stays until `doctor --fix` parts them.
    """
    return len(identities(text)) > 1


def without_second_header(text: str) -> tuple[str, str]:
    """Return the text without the header lines that union left among its sections, and those lines."""
    head = header.header_of(text)
    body = text[len(head) :]
    if not header.values(head, header.UPDATED) or "\n**Last Updated**:" not in body:
        return text, ""
    lines = split_lines(body)
    fenced = fenced_lines(lines)
    kept, strays = list[str](), list[str]()
    for is_header, group in groupby(enumerate(lines), lambda pair: pair[0] not in fenced and _fits_a_header(pair[1])):
        run = [line for _, line in group]
        if is_header and any(line.startswith("**Last Updated**:") for line in run):
            strays += run
            run = ["\n"]
        kept += run
    return head + "".join(kept), "".join(strays)


def _fits_a_header(line: str) -> bool:
    field = header.field_of(line) if line.startswith(("**", "# ")) else None
    return field[0] in header.OWN_FIELDS if field else not line.strip()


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
