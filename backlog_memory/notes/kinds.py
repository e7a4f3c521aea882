"""The table of kinds, what gives a note its kind, and whether a text speaks of a rejected approach."""

from collections.abc import Iterable
from typing import NamedTuple

from backlog_memory.base import grouped
from backlog_memory.base.patterns import regex
from backlog_memory.base.text import VAGUE_WORDS, words_of
from backlog_memory.notes.note import Kind, Note

_MAX_WORDS = 6  # more than that is a sentence, which nobody repeats
_HUMP = regex(r"(?<=[a-z])(?=[A-Z])")
_END = regex(r" \u2014 |, for \u201c|[.;:] |,? (?:because|since|as it|but)\b")
_PATH = regex(r"\S+/\S+|\S+\.[a-z]{1,4}\b")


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


def approach_name(note: Note) -> str:
    """Return the words that name a written rejection's approach, or nothing if it has no short name."""
    if note.kind != "rejected" or note.inferred:
        return ""
    words = keywords(_PATH.sub(" ", _END.split(note.text, 1)[0]))
    return " ".join(sorted(set(words))) if len(words) <= _MAX_WORDS else ""


def keywords(text: str) -> list[str]:
    words = words_of(_HUMP.sub(" ", text))
    return [word.removesuffix("s") for word in words if len(word) > 2 and word not in VAGUE_WORDS]


class Approaches:
    def __init__(self, names: Iterable[str]) -> None:
        self._by_word = grouped((max(name.split(), key=len), name) for name in names)

    def spoken_of(self, line: str, fewest_words: int = 2) -> list[str]:
        """List the approaches whose words all stand close together in a line."""
        lowered = line.lower()
        words, found = keywords(line) if any(map(lowered.__contains__, self._by_word)) else [], []
        for at, word in enumerate(words):
            for name in self._by_word.get(word, ()):
                wanted = name.split()
                windows = (words[max(start, 0) : start + len(wanted) + 1] for start in range(at - len(wanted), at + 1))
                if len(wanted) >= fewest_words and any(set(wanted) <= set(window) for window in windows):
                    found.append(name)
        return found
