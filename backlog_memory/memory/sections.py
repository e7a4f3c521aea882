"""Which section someone means by the name that they typed."""

from backlog_memory.base.errors import UsageError
from backlog_memory.base.text import one_line, readable
from backlog_memory.memory.document import Document

NOTES, APPROACHES = "Notes", "Approaches Tried"

_USUAL = ("Context", "Key Decisions", APPROACHES, "Open Questions", "Resources", NOTES)
# flowspec's current form has its own names for two of our sections.
_SAME_SECTION = {
    "open questions": "blocked/open questions",
    "context": "critical context (never delete)",
    "critical context": "critical context (never delete)",
}
_TYPO_LIKENESS = 0.85
_SHORTEST_WITH_TYPO = 7


def checked_name(typed: str) -> str:
    name = one_line(readable(typed)).lstrip("# ")
    if not name:
        raise UsageError("The section's name is empty. Give one such as Notes.")
    return name


def position(document: Document, name: str) -> int | None:
    names = [section.name.casefold() for section in document.sections]
    wanted = name.casefold()
    spellings = (wanted, _SAME_SECTION.get(wanted), wanted.replace("-", " ").replace("_", " "))
    return next((names.index(spelling) for spelling in spellings if spelling in names), None)


def meant_by(document: Document, typed: str) -> str:
    """Find the section that a typed name means.

    `decisions` and `Key Decisons` mean Key Decisions. A name that is like no other makes a section of its own.
    """
    wanted = " ".join(_stems(typed))
    if position(document, typed) is not None or not wanted:
        return typed
    by_one_word = {stem: name for name in _USUAL for stem in _stems(name)}
    present = [section.name for section in document.sections]
    spellings = by_one_word | {" ".join(_stems(name)): name for name in (*_USUAL, *present)}
    return spellings.get(wanted) or spellings.get(_corrected(wanted, list(spellings)), typed)


def _stems(name: str) -> list[str]:
    words = "".join(char if char.isalnum() else " " for char in name.casefold()).split()
    return [word.removesuffix("es") if word.endswith("ches") else word.removesuffix("s") for word in words]


def _corrected(wanted: str, spellings: list[str]) -> str:
    """Correct a slip in a section's name. `Phase 2` is no slip for `Phase 1`, nor `Option B` for `Option A`."""
    from difflib import get_close_matches

    marks = _marks(wanted)
    candidates = [spelling for spelling in spellings if _marks(spelling) == marks]
    near = get_close_matches(wanted, candidates, 1, _TYPO_LIKENESS)
    return near[0] if near and len(wanted) >= _SHORTEST_WITH_TYPO else wanted


def _marks(name: str) -> list[str]:
    return [word for word in name.split() if len(word) <= 2 or not word.isalpha()]
