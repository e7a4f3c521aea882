"""A note as an agent reads it, and reading back which notes and tasks a text holds."""

from backlog_memory.backlog import ids
from backlog_memory.base.lazy import regex
from backlog_memory.base.text import shorten
from backlog_memory.context.escape import for_host
from backlog_memory.notes.masking import Masked
from backlog_memory.notes.note import Kind

LABELS: dict[Kind, str] = {
    "rejected": "Rejected: ",
    "constraint": "Constraint: ",
    "decision": "Decision: ",
    "lesson": "Lesson: ",
    "question": "Open question: ",
    "note": "",
}

_REF = regex(r"(?m)^(?:- | {2})(?:.* )?\[([^\[\]\n]+)\]$")
_HANDED_OVER = regex(rf"(?m)^# ({ids.ID})(?::|$)")


def bullet(text: str, ref: str = "") -> str:
    """For text that has passed the gate. No line of it stands at the margin, where it could pass for one of ours."""
    if ref:
        text += f"\n[{ref}]" if text.endswith("```") else f" [{ref}]"
    first, *rest = for_host(text).split("\n")
    return "\n".join([f"- {first}", *(f"  {line}".rstrip() for line in rest)]) + "\n"


def note_bullet(note: Masked, *, label: str | None = None, most_chars: int | None = None) -> str:
    """`- Rejected: what — why (a remark) [ref]`. The label is its kind's unless one is given."""
    text = shorten(note.text, most_chars) if most_chars and len(note.text) > most_chars else note.text
    opening = LABELS[note.kind] if label is None else label
    if opening and text.startswith("```"):
        opening = opening.rstrip() + "\n"
    if note.remarks:
        text += "\n" if text.endswith("```") else " "
        text += f"({'; '.join(note.remarks)})"
    return bullet(opening + text, note.ref)


def refs_in(text: str) -> list[str]:
    return _REF.findall(text)


def tasks_in(text: str) -> list[str]:
    """The keys of the tasks that it hands over."""
    return list(map(ids.key_of, _HANDED_OVER.findall(text)))
