"""What a rule is, and what it reports."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple


class Span(NamedTuple):
    kind: str
    start: int
    end: int


class Rule(NamedTuple):
    """One row of a rule table.

    Patterns must take linear time: anchor them on a literal or a boundary, and bound whatever can backtrack.
    In the examples, «a:20» stands for 20 random characters that the tests draw (a: letters and digits, h: hex,
    d: digits, u: upper case and digits, l: letters), so that no secret-shaped text is committed.
    """

    kind: str
    hints: str  # lower-case words, one of which every match contains; without one the pattern is not even compiled
    pattern: str  # the value is the last group that matched, or else the whole match
    catches: str
    passes: str
    judge: Callable[[str, re.Match[str]], bool]

    def spans(self, text: str, lowered: str) -> Iterator[Span]:
        if self.hints and not any(hint in lowered for hint in self.hints.split()):
            return
        for match in re.finditer(self.pattern, text):
            group = match.lastindex or 0
            if self.judge(match[group], match):
                yield Span(self.kind, *match.span(group))


def before(match: re.Match[str], width: int = 60) -> str:
    """The text that leads up to a match, on its line."""
    return match.string[max(0, match.start() - width) : match.start()].rpartition("\n")[2]


def after(match: re.Match[str], width: int = 40) -> str:
    return match.string[match.end() : match.end() + width].partition("\n")[0]
