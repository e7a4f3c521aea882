"""A note as an agent reads it."""

from backlog_memory.base.text import shorten
from backlog_memory.context.escape import for_host
from backlog_memory.recall.shown import Shown


def bullet(text: str, ref: str = "") -> str:
    """Make a bullet of masked text. No line of it stands at the margin, where it could pass for one of ours."""
    if ref:
        text += f"\n[{ref}]" if text.endswith("```") else f" [{ref}]"
    first, *rest = for_host(text).split("\n")
    return "\n".join([f"- {first}", *(f"  {line}".rstrip() for line in rest)]) + "\n"


def note_bullet(note: Shown, *, label: str | None = None, most_chars: int | None = None) -> str:
    """Render `- Rejected: what — why (a remark) [ref]`. The label is its kind's unless one is given."""
    text = (
        shorten(note.text, most_chars)
        if most_chars and len(note.text) > most_chars and not note.inferred
        else note.text
    )
    opening = note.label if label is None else label
    if opening and text.startswith("```"):
        opening = opening.rstrip() + "\n"
    if note.remarks:
        text += "\n" if text.endswith("```") else " "
        text += f"({'; '.join(note.remarks)})"
    return bullet(opening + text, note.ref)


def indented(bullets: str) -> str:
    """Nest bullets under another."""
    return "".join(f"  {line}".rstrip() + "\n" for line in bullets.splitlines())
