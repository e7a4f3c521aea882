"""What a rule is, and what it judges."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from backlog_memory.gate.finders.passage import Passage, Span
from backlog_memory.gate.finders.vocabulary import HARMLESS_LEAD, NAMES_AN_EXAMPLE


class Candidate:
    """A value that may be a finding, in its surroundings."""

    def __init__(self, passage: Passage, start: int, end: int) -> None:
        self.passage, self.start, self.end = passage, start, end
        self.value = passage.text[start:end]

    def before(self, width: int = 60) -> str:
        """Return the characters that lead up to it, on its line."""
        return self.passage.text[max(0, self.start - width) : self.start].rpartition("\n")[2]

    def after(self, width: int = 40) -> str:
        return self.passage.text[self.end : self.end + width].partition("\n")[0]

    @cached_property
    def lead(self) -> str:
        return self.passage.lead(self.start)

    @cached_property
    def tail(self) -> str:
        return self.passage.tail(self.end)

    @cached_property
    def label(self) -> str:
        """As `lead`, but in a table its column's heading has the last word."""
        heading = self.passage.heading(self.start)
        return f"{self.lead} {heading}: " if heading else self.lead

    def ends_command(self) -> bool:
        """Tell whether it is the last argument, but for options."""
        return bool(re.match(r"""["']?(?:\s*$|`|(?<=")[,}]| +[-|&;#>])""", self.after()))

    def is_called_harmless(self) -> bool:
        is_next_argument = re.search(r"""\w, ["']$""", self.label[-4:])  # as in login(userId, "VALUE")
        return not is_next_argument and bool(HARMLESS_LEAD.search(self.label[-40:]))

    def is_given_as_example(self) -> bool:
        return bool(NAMES_AN_EXAMPLE.search(f"{self.lead[-50:]} {self.tail[:30]}"))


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
    judge: Callable[[Candidate], bool]

    def spans(self, passage: Passage) -> Iterator[Span]:
        if self.hints and not passage.mentions(self.hints.split()):
            return
        for match in re.finditer(self.pattern, passage.text):
            start, end = match.span(match.lastindex or 0)
            if not passage.is_claimed(start, end) and self.judge(Candidate(passage, start, end)):
                yield Span(self.kind, start, end)


def apply(rules: Iterable[Rule], passage: Passage) -> Iterator[Span]:
    for rule in rules:
        yield from rule.spans(passage)
