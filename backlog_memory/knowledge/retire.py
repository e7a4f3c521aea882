"""Marking a knowledge entry as no longer true. The file stays, and every other byte of it."""

from backlog_memory.backlog.project import Project
from backlog_memory.base import clock, frontmatter
from backlog_memory.base.text import newline_of, one_line
from backlog_memory.knowledge.entries import Knowledge


def retire(project: Project, path: str, entry: Knowledge, reason: str) -> bool:
    """Mark an entry as retired, and return false if it was retired already. The caller holds the project's lock."""
    if not entry.retired:
        project.tree.write(path, _marked(project.tree.read(path) or "", one_line(reason)))
    return not entry.retired


def _marked(text: str, reason: str) -> str:
    newline = newline_of(text)
    head, body = frontmatter.split(text)
    if head is None:  # a decision with bold lines
        return newline.join([text.rstrip(), "", f"**Retired**: {clock.today()}", f"**Retired Reason**: {reason}", ""])
    end = text.rindex(head, 0, len(text) - len(body)) + len(head)
    lines = frontmatter.dump_yaml({"retired": clock.today(), "retired_reason": reason})
    return text[:end] + lines.replace("\n", newline) + text[end:]
