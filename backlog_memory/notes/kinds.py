"""What gives a note its kind: a label in front of it, the section that it is in, or the trailer that holds it."""

from backlog_memory.base.lazy import regex
from backlog_memory.notes.note import Kind

TRAILERS: dict[str, Kind] = {
    "decision": "decision",
    "rejected": "rejected",
    "ruled-out": "rejected",
    "constraint": "constraint",
    "limit": "constraint",
    "warn": "constraint",
    "directive": "constraint",
    "lesson": "lesson",
}
KNOWLEDGE: dict[str, Kind] = {
    "rule": "constraint",
    "requirement": "constraint",
    "decision": "decision",
    "lesson": "lesson",
    "pattern": "lesson",
    "issue": "lesson",
    "qa": "lesson",
    "fact": "note",
}
_LABELS: dict[str, Kind] = {
    **TRAILERS,
    **KNOWLEDGE,
    "ruled out": "rejected",
    "limitation": "constraint",
    "warning": "constraint",
    "question": "question",
}
# The first word that a section's name holds decides.
_SECTIONS: dict[str, Kind] = {
    "question": "question",
    "blocked": "question",
    "rejected": "rejected",
    "constraint": "constraint",
    "critical": "constraint",
    "requirement": "constraint",
    "limit": "constraint",
    "decision": "decision",
    "conclusion": "decision",
    "lesson": "lesson",
    "root cause": "lesson",
}
_LABEL = regex(r"(?:### )?(?:\*\*)?([A-Za-z -]{2,12})(?::\*\*|\*\*:|:)\s*(?=\S)")


def split_label(text: str) -> tuple[Kind | None, str]:
    """The kind that an opening such as `Lesson:` gives, and the text after it."""
    label = _LABEL.match(text)
    if label and label[1].lower() in _LABELS:
        return _LABELS[label[1].lower()], text[label.end() :]
    return None, text


def of_section(name: str) -> Kind:
    lowered = name.lower()
    return next((kind for word, kind in _SECTIONS.items() if word in lowered), "note")
