"""The table of kinds, and what gives a note its kind: a label, its section, or the trailer that holds it."""

from typing import NamedTuple

from backlog_memory.base.lazy import regex
from backlog_memory.notes.note import Kind


class KindInfo(NamedTuple):
    label: str
    rank: int  # whoever is about to change a file needs the lowest first
    weight: float  # in `why`, how much it says for the work that it came with


KINDS: dict[Kind, KindInfo] = {
    "rejected": KindInfo("Rejected: ", 1, 1.0),
    "constraint": KindInfo("Constraint: ", 0, 1.0),
    "decision": KindInfo("Decision: ", 2, 0.9),
    "lesson": KindInfo("Lesson: ", 2, 0.9),
    "question": KindInfo("Open question: ", 2, 0.7),
    "note": KindInfo("", 3, 0.3),
}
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
_HEADINGS: dict[str, Kind] = {
    "limitation": "constraint",
    "caveat": "constraint",
    "gotcha": "constraint",
    "rejected": "rejected",
    "rejected alternative": "rejected",
    "alternatives rejected": "rejected",
    "lesson": "lesson",
    "lessons learned": "lesson",
    "lessons learnt": "lesson",
}
_LABEL = regex(r"(?:### )?(?:\*\*)?([A-Za-z -]{2,12})(?::\*\*|\*\*:|:)\s*(?=\S)")


def label(kind: Kind, *, inferred: bool) -> str:
    """Return what opens a note in text. Whether a guess is a decision or a lesson is a guess too, and is not said."""
    return "" if inferred and kind in ("decision", "lesson") else KINDS[kind].label


def is_reason(kind: Kind) -> bool:
    """Tell a reason from a plain note, which is mostly a report of progress."""
    return kind != "note"


def split_label(text: str) -> tuple[Kind | None, str]:
    """Return the kind that an opening such as `Lesson:` gives, and the text after it."""
    opening = _LABEL.match(text)
    if opening and opening[1].lower() in _LABELS:
        return _LABELS[opening[1].lower()], text[opening.end() :]
    return None, text


def of_section(name: str) -> Kind:
    lowered = name.lower()
    return next((kind for word, kind in _SECTIONS.items() if word in lowered), "note")


def of_heading(heading: str) -> Kind | None:
    """Return the kind of each item under a heading in prose, such as "Known limitations"."""
    return _HEADINGS.get(heading.lower().strip(" :*").removeprefix("known ").removesuffix("s"))
