"""A memory as header, sections and blocks. Parsing takes any text, and rendering gives its bytes back."""

from functools import lru_cache
from typing import NamedTuple

from backlog_memory.base.lazy import regex
from backlog_memory.base.markdown import BULLET, fence_ends
from backlog_memory.base.text import one_line, split_lines
from backlog_memory.memory import header

DATED = regex(r"[-*+] (?:~~)?(\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d(?::\d\d)?Z?)?)(?: - |: | )")

_SECTION = regex(r"##[ \t\xa0]+\S")
_HEADING = regex(r"#{1,3}[ \t]")
_RULE = regex(r"(?:-{3,}|\*{3,}|_{3,})\s*$")


class Block(NamedTuple):
    """A bullet with its continuation lines, a `###` block, a paragraph or a comment."""

    gap: str  # the blank lines before it
    text: str


class Section(NamedTuple):
    gap: str
    heading: str  # empty for whatever stands between the header and the first heading
    blocks: tuple[Block, ...]

    @property
    def name(self) -> str:
        return one_line(self.heading[2:]).removesuffix(" ##")


class Document(NamedTuple):
    header: str
    sections: tuple[Section, ...]
    tail: str

    def render(self) -> str:
        parts = [self.header]
        for section in self.sections:
            parts += [section.gap, section.heading, *(block.gap + block.text for block in section.blocks)]
        return "".join([*parts, self.tail])


@lru_cache(maxsize=8)  # keyed by the text itself, so it cannot go stale
def parse(text: str) -> Document:
    head = header.header_of(text)
    reader = _Reader(split_lines(text[len(head) :]))
    sections: list[tuple[str, str, list[Block]]] = [("", "", [])]
    while True:
        gap, block = reader.next_block()
        if not block:
            return Document(head, tuple(Section(gap, name, tuple(blocks)) for gap, name, blocks in sections), gap)
        if _SECTION.match(block):
            sections.append((gap, block, []))
        else:
            sections[-1][2].append(Block(gap, block))


class _Reader:
    def __init__(self, lines: list[str]) -> None:
        self.lines = lines
        self.at = 0
        self.fences = fence_ends(lines)
        self.no_comment_before = 0

    def next_block(self) -> tuple[str, str]:
        gap_start, start = self.at, self._skip_blanks(self.at)
        self.at = self._end_of_block(start) if start < len(self.lines) else start
        return "".join(self.lines[gap_start:start]), "".join(self.lines[start : self.at])

    def _skip_blanks(self, at: int) -> int:
        while at < len(self.lines) and not self.lines[at].strip():
            at += 1
        return at

    def _end_of_block(self, start: int) -> int:
        first = self.lines[start]
        if _SECTION.match(first) or _RULE.match(first):
            return start + 1
        if first.startswith("<!--") and (end := self._end_of_comment(start)):
            return end
        end, has_result = self.fences.get(start, start) + 1, False
        while (following := self._skip_blanks(end)) < len(self.lines):
            line = self.lines[following]
            if not _continues(first, line, after_blank=following > end, has_result=has_result):
                break
            has_result = has_result or line.startswith("**Result")
            end = self.fences.get(following, following) + 1
        return end

    def _end_of_comment(self, start: int) -> int | None:
        """Find the line after a comment. A comment that someone forgot to close must not swallow the notes after it."""
        for at in range(start, len(self.lines) if start >= self.no_comment_before else start):
            if _SECTION.match(self.lines[at]) or DATED.match(self.lines[at]):
                break
            if "-->" in self.lines[at]:
                return at + 1
            self.no_comment_before = at + 1
        return None


def _continues(first: str, line: str, *, after_blank: bool, has_result: bool) -> bool:
    if line[0] in " \t":
        return True
    if _HEADING.match(line) or DATED.match(line):
        return False
    if first.startswith("###"):
        return not (has_result and after_blank and (BULLET.match(line) or line.startswith("<!--")))
    if after_blank or BULLET.match(line) or line.startswith("<!--"):
        return False
    return not (BULLET.match(first) and _RULE.match(line))
