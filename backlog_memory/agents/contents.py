"""What a context holds, by the names under which a session remembers it, and what of a newer one is new."""

import re
from collections.abc import Collection

from backlog_memory.backlog.catalog import Catalog
from backlog_memory.backlog.project import Project
from backlog_memory.base.text import short_hash
from backlog_memory.context.bullets import refs_in, tasks_in
from backlog_memory.notes import from_task
from backlog_memory.notes.cues import Cues

_CHANGED = "The task context also holds these lines, which you have not been given:\n\n"
_BLOCK_START = re.compile(r"(?m)^(?=\S)")


def _blocks(context: str) -> list[str]:
    return [block.strip() for block in _BLOCK_START.split(context) if block.strip()]


def names_in(project: Project, context: str) -> set[str]:
    """Its refs, the keys of its tasks, and a hash of each block. A handover shows its task's notes with no ref."""
    keys, catalog, cues = tasks_in(context), Catalog(project.tree), Cues(project.settings.cues)
    tasks = filter(None, map(catalog.find, keys))
    task_notes = [note.ref for task in tasks for note in from_task.read(task, cues)]
    return {*refs_in(context), *task_notes, *keys, *map(short_hash, _blocks(context))}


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
