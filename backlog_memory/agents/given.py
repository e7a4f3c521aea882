"""What a context holds, by the names under which a session remembers it, and what of a newer one is new."""

import re
from collections.abc import Collection

from backlog_memory.base.text import short_hash
from backlog_memory.context.bullets import refs_in, tasks_in

_CHANGED = "The task context also holds these lines, which you have not been given:\n\n"
_BLOCK_START = re.compile(r"(?m)^(?=\S)")


def _blocks(context: str) -> list[str]:
    return [block.strip() for block in _BLOCK_START.split(context) if block.strip()]


def contents(context: str) -> list[str]:
    """Its refs, the keys of its tasks, and a hash of each block."""
    return [*refs_in(context), *tasks_in(context), *map(short_hash, _blocks(context))]


def news(context: str, given: Collection[str]) -> str:
    """The blocks that were not given, under their headings."""
    headings: dict[int, str] = {}
    lines: list[str] = []
    for block in _blocks(context):
        level = len(block) - len(block.lstrip("#"))
        if level:
            headings = {depth: text for depth, text in headings.items() if depth < level} | {level: block}
        if _was_given(block, given) or level > 1:
            continue
        lines += headings.values()
        headings = {}
        if not level:
            lines.append(block)
    return _CHANGED + "\n".join(lines) + "\n" if lines else ""


def without_news(context: str, given: Collection[str]) -> str:
    """What `news` leaves out."""
    blocks = _BLOCK_START.split(context)
    return "".join(block for block in blocks if block.startswith("#") or _was_given(block.strip(), given))


def _was_given(block: str, given: Collection[str]) -> bool:
    """A note may have come with a file, in other words."""
    refs = refs_in(block)
    return short_hash(block) in given or (bool(refs) and all(ref in given for ref in refs))
