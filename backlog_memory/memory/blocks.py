"""Changes to a memory's text that leave every other byte alone."""

from collections.abc import Iterable, Sequence

from backlog_memory.base.errors import RefusedError, UsageError
from backlog_memory.base.markdown import BULLET
from backlog_memory.base.text import byte_size, normalized, split_lines, with_final_newline
from backlog_memory.memory.document import DATED, Block, Document, Section, parse
from backlog_memory.memory.entries import REJECTED, SUCCESS
from backlog_memory.memory.sections import NOTES, position

MAX_ENTRY_BYTES = 256 * 1024

_RESULTS = {"success": SUCCESS, "rejected": REJECTED}


def note_block(text: str, time: str) -> str:
    return check_entry_size(f"- {time} - {_indented(text)}\n")


def approach_block(text: str, result: str, reason: str | None) -> str:
    if result not in _RESULTS:
        raise UsageError("The result must be `success` or `rejected`.")
    why = f"**Reason**: {_indented(reason)}\n" if reason and reason.strip() else ""
    return check_entry_size(f"### Approach: {_indented(text)}\n**Result**: {_RESULTS[result]}\n{why}")


def with_link(block: str, name: str, targets: Sequence[str]) -> str:
    """Return a block with a last line that ties the note to files (`About`), or to the note that it replaces
    (`Supersedes`).
    """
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
    by_section: dict[str, list[str]] = {}
    for name, block in blocks:
        by_section.setdefault(name or NOTES, []).append(block.rstrip("\n") + "\n")
    for name, new in by_section.items():
        if (at := position(document, name)) is None:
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
