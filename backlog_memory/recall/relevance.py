"""How surely a note that cites no file is about one that its work changed, from 0 to 1.

A task's reasons are seldom about all the files that it changed. What counts is how much of the work went into this
file, and whether the note speaks of things that are in it.
"""

import re
from contextlib import suppress
from functools import cached_property

from backlog_memory.backlog.project import Project
from backlog_memory.base.lazy import regex
from backlog_memory.base.text import decode
from backlog_memory.base.words import words_of
from backlog_memory.notes.note import Note

THRESHOLD = 0.33

_MAX_BYTES_READ = 500_000
_NAME = regex(r"(?:--)?[A-Za-z_][\w-]{3,}")
_TESTING = frozenset({"test", "tests", "spec", "suite", "harness", "fixture", "fixtures", "assertion", "mock"})


class Relevance:
    def __init__(self, project: Project, path: str) -> None:
        self.project, self.path = project, path

    def of(self, note: Note, share: float, title: str) -> float:
        """Judge a note. `share` is the file's part in all that the work changed."""
        if share >= 1:
            return 1.0
        evidence = min(share, 0.6) + 0.3 * self._named_in(note.text) + 0.15 * self._named_in(title)
        symbols = _symbols(note.text) if share < 0.5 else set()
        present = sum(symbol in self._content for symbol in symbols)
        if symbols:
            evidence += 0.25 * min(present, 2) * present / len(symbols) if present else -0.3
        if note.inferred and share < 0.5 and _is_about_tests(note.text) != _is_about_tests(self.path):
            evidence /= 2
        # Whoever writes a trailer or a memory means it for all of the work.
        return min(max(evidence, 0 if note.inferred else THRESHOLD), 0.9)

    def _named_in(self, text: str) -> float:
        """Measure how many of the words of the file's name a text has. Half of them count for much less than half."""
        lowered = text.lower()
        return (sum(word in lowered for word in self._name_words) / max(len(self._name_words), 1)) ** 2

    @cached_property
    def _name_words(self) -> list[str]:
        name = self.path.rpartition("/")[2].lstrip(".").partition(".")[0]
        return [word for word in words_of(re.sub("(?<=[a-z])(?=[A-Z])", " ", name)) if len(word) > 2]

    @cached_property
    def _content(self) -> str:
        with suppress(OSError), (self.project.top / self.path).open("rb") as file:  # without it a note only ranks lower
            return decode(file.read(_MAX_BYTES_READ))
        return ""


def _is_about_tests(text: str) -> bool:
    return not _TESTING.isdisjoint(words_of(text))


def _symbols(text: str) -> set[str]:
    """Find the names that can only be code: camelCase, snake_case, an --option, or a word alone in backticks."""
    return {name for name in _NAME.findall(text) if _is_compound(name) or name.startswith("--") or f"`{name}`" in text}


def _is_compound(name: str) -> bool:
    has_humps = len(name) > 7 and not name[1:].islower() and not name.isupper() and "-" not in name
    return has_humps or "_" in name.strip("_")
