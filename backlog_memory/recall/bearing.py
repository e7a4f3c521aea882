"""How surely a note bears on a file, from 0 to 1.

A task's reasons are seldom about all the files that it changed. What counts is how much of the work went into this
file, and whether the note speaks of things that are in it.
"""

from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from backlog_memory.backlog.project import Project
from backlog_memory.base.lazy import regex
from backlog_memory.base.text import decode
from backlog_memory.notes.note import Note
from backlog_memory.recall.shelf import Doc

CITED = 1.0
CITED_IN_PASSING = 0.9  # by a task's sentence
FOLDER = 0.6
FLOOR = 0.33

_MAX_BYTES_READ = 500_000
_NAME = regex(r"(?:--)?[A-Za-z_][\w-]{3,}")
_WORD = regex(r"[A-Z]?[a-z]+|[A-Z]+")
_TESTING = frozenset({"test", "tests", "spec", "suite", "harness", "fixture", "fixtures", "assertion", "mock"})
_STEM_LETTERS = 5
_FADING_CHANGES = 20  # after this many changes to the file, a note weighs half
_WORTH = {"rejected": 1.0, "constraint": 1.0, "decision": 0.9, "lesson": 0.9, "question": 0.7, "note": 0.3}


class Candidate(NamedTuple):
    note: Note
    home: Doc
    bearing: float  # on the file, from 0 to 1
    later: int = 0  # roughly how often the file has changed since
    general: bool = False  # it is about a folder or a pattern
    superseded: bool = False

    @property
    def certainty(self) -> float:
        """That it is a reason, and about this file."""
        return self.bearing * self.note.strength

    @property
    def weight(self) -> float:
        return self.certainty * _WORTH[self.note.kind] / (1 + self.later / _FADING_CHANGES)


class Relevance:
    def __init__(self, project: Project, path: str) -> None:
        self.project, self.path = project, path

    def of(self, note: Note, share: float, title: str) -> float:
        """For a note that does not cite the file. `share` is the file's part in all that the work changed."""
        if share >= 1:
            return CITED
        evidence = min(share, 0.6) + 0.3 * self._named_in(note.text) + 0.15 * self._named_in(title)
        symbols = _symbols(note.text) if share < 0.5 else set()
        present = sum(symbol in self._content for symbol in symbols)
        if symbols:
            evidence += 0.25 * min(present, 2) * present / len(symbols) if present else -0.3
        if note.source == "task" and share < 0.5 and _is_about_tests(note.text) != _is_about_tests(self.path):
            evidence /= 2
        # Whoever writes a trailer or a memory means it for all of the work.
        return min(max(evidence, 0 if note.source == "task" else FLOOR), 0.9)

    def _named_in(self, text: str) -> float:
        """Whether a text has the words of the file's name. Half of them count for much less than half."""
        lowered = text.lower()
        return (sum(stem in lowered for stem in self._name_stems) / max(len(self._name_stems), 1)) ** 2

    @cached_property
    def _name_stems(self) -> list[str]:
        name = self.path.rpartition("/")[2].lstrip(".").partition(".")[0]
        return [word.lower()[:_STEM_LETTERS] for word in _WORD.findall(name) if len(word) > 2]

    @cached_property
    def _content(self) -> str:
        file = self.project.top / self.path
        with suppress(OSError):  # without it a note only ranks lower
            if file.is_file():
                with file.open("rb") as opened:
                    return decode(opened.read(_MAX_BYTES_READ))
        return ""


def _is_about_tests(text: str) -> bool:
    return not _TESTING.isdisjoint(map(str.lower, _WORD.findall(text)))


def _symbols(text: str) -> set[str]:
    """The names in it that can only be code: camelCase, snake_case, an --option, or a word alone in backticks."""
    return {name for name in _NAME.findall(text) if _is_compound(name) or name.startswith("--") or f"`{name}`" in text}


def _is_compound(name: str) -> bool:
    has_humps = len(name) > 7 and not name[1:].islower() and not name.isupper() and "-" not in name
    return has_humps or "_" in name.strip("_")
