"""A text under scan: made ready for the rules, with what surrounds a place in it and what has been found so far."""

import re
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import NamedTuple

from backlog_memory.gate.finders import columns, languages

# Stands in for a script that is written without spaces. Patterns take it for white space, so a value ends there.
BREAK = "\x1f"

INLINE_TAG = r"</?(?:b|i|em|strong|code|br ?/?)>"  # HTML for emphasis, which rules know as markdown

_NARROW = {0: " ", 0xA0: " ", 0x202F: " ", 0x3000: " ", 0x2011: "-", 0x2013: "-"}
_FULL_WIDTH, _FULL_WIDTH_SHIFT = range(0xFF01, 0xFF5F), 0xFEE0
_BREAKING = (
    range(0x0E00, 0x1200),  # Thai to Hangul jamo
    range(0x200B, 0x2010),  # zero-width spaces and direction marks
    range(0x2600, 0x27C0),  # symbols
    range(0x2E80, 0xD800),  # Chinese, Japanese and Korean, with their punctuation
    range(0xF900, 0x110000),  # more of those, and emoji
)
_REACH = 120
_LINE_MARKS = " \t>*-+"


class Span(NamedTuple):
    kind: str
    start: int
    end: int


def _narrowed(char: str) -> str:
    code = ord(char)
    return chr(code - _FULL_WIDTH_SHIFT) if code in _FULL_WIDTH else _NARROW.get(code, char)


def _folded(char: str) -> str:
    narrow = _narrowed(char)
    if narrow != char:
        return BREAK if narrow in ",;!?()" else narrow  # no space follows a full-width mark
    return BREAK if any(ord(char) in block for block in _BREAKING) else char


class Passage:
    def __init__(self, original: str) -> None:
        is_plain = original.isascii() and "\0" not in original
        unusual = [] if is_plain else [char for char in set(original) if not "\0" < char <= "~"]
        folding = {ord(char): _folded(char) for char in unusual if _folded(char) != char}
        self._original = original
        self._claimed = bytearray(len(original))
        self._narrowing = {code: _narrowed(chr(code)) for code in folding}
        self._stems = languages.stems_in(original.lower())
        self.text = original.translate(folding) if folding else original  # with the same offsets
        self.lowered = " ".join([self.text.lower(), *map(languages.meaning_of, self._stems)])  # only for hints

    def mentions(self, hints: Iterable[str]) -> bool:
        return any(hint in self.lowered for hint in hints)

    def is_claimed(self, start: int, end: int) -> bool:
        return self._claimed.find(1, start, end) >= 0

    def claim(self, span: Span) -> bool:
        """Take a stretch of the text for one finding. False if another has part of it."""
        if span.end <= span.start or self.is_claimed(span.start, span.end):
            return False
        self._claimed[span.start : span.end] = b"\1" * (span.end - span.start)
        return True

    @cached_property
    def rows(self) -> list[list[columns.Cell]]:
        return list(columns.rows(self._original))

    @cached_property
    def _headings(self) -> dict[int, str]:
        return {cell.start: cell.heading for row in self.rows for cell in row}

    def heading(self, start: int) -> str:
        """Return the heading, in English, of the cell that opens at `start`, if one does."""
        return self.in_english(self._headings.get(start, ""))

    def lead(self, start: int) -> str:
        """Return what introduces the value at `start`, in English: its line, or the line above if it opens its own."""
        *above, line = self._original[max(0, start - 2 * _REACH) : start].split("\n")
        if not line.strip(_LINE_MARKS + "\"'`0123456789."):
            line = f"{_introduction(above)}\n{line.lstrip(_LINE_MARKS)}"
        return self.in_english(line[-_REACH:])

    def line_above(self, start: int) -> str:
        *above, _ = self._original[max(0, start - 2 * _REACH) : start].split("\n")
        return self.in_english(above[-1].strip()) if above else ""

    def tail(self, end: int) -> str:
        return self.in_english(self._original[end : end + _REACH // 2].partition("\n")[0])

    def in_english(self, words: str) -> str:
        words = words.translate(self._narrowing) if self._narrowing else words
        if "<" in words:
            words = re.sub(INLINE_TAG, "*", words)
        return self._translate(words) if self._stems else words

    @cached_property
    def _translate(self) -> Callable[[str], str]:
        return languages.translator(self._stems)


def _introduction(above: list[str]) -> str:
    """Find the last line that says something, past blank lines and the opening of a fence."""
    said = (line.strip() for line in reversed(above))
    last = next((line for line in said if line and not line.startswith(("```", "~~~"))), "")
    return "" if last.startswith("-----END") else last
