"""A memory as header, sections and blocks, and git's conflict markers in it. Parsing and rendering lose nothing."""

from difflib import get_close_matches
from functools import lru_cache
from typing import NamedTuple

from backlog_memory.base.errors import UsageError
from backlog_memory.base.patterns import regex
from backlog_memory.base.text import BULLET, fence_ends, one_line, readable, split_lines, with_final_newline
from backlog_memory.memory import header

DATED = regex(r"[-*+] (?:~~)?(\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d(?::\d\d)?Z?)?)(?: - |: | )")

_SECTION = regex(r"##[ \t\xa0]+\S")
_HEADING = regex(r"#{1,3}[ \t]")
_RULE = regex(r"(?:-{3,}|\*{3,}|_{3,})\s*$")

_MARKER = regex(r"(<{7,}|>{7,}|\|{7,})(?: (.*?))?\s*$|(={7,})\s*$")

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


class Conflict(NamedTuple):
    first_line: int
    last_line: int
    ours: str
    theirs: str


def find_conflicts(text: str) -> list[Conflict]:
    """Find whole conflicts, and markers left over from one. An underline, or an example in a code fence, is neither."""
    if "<<<<<<<" not in text and ">>>>>>>" not in text:
        return []
    lines = split_lines(text)
    fences, found, at = fence_ends(lines), [], 0
    while at < len(lines):
        marker = _MARKER.match(lines[at])
        if marker and lines[at][0] == "<":
            found.append(_conflict_from(lines, at))
            at = found[-1].last_line - 1
        elif marker and lines[at][0] == ">" and marker[2]:
            found.append(Conflict(at + 1, at + 1, "", ""))
        at = fences.get(at, at) + 1
    return found


def _conflict_from(lines: list[str], start: int) -> Conflict:
    sides: dict[str, list[str]] = {"<": [], "|": [], "=": []}
    side = "<"
    for at in range(start + 1, len(lines)):
        mark = lines[at][0] if _MARKER.match(lines[at]) else ""
        if mark == "<":
            break
        if mark == ">":
            return Conflict(start + 1, at + 1, "".join(sides["<"]), "".join(sides["="]))
        if mark and side != "=":
            side = mark
        else:
            sides[side].append(lines[at])
    return Conflict(start + 1, start + 1, "", "")


def without_markers(text: str, *, keep_sides: bool = True) -> str:
    lines = split_lines(text)
    for conflict in reversed(find_conflicts(text)):
        lines[conflict.first_line - 1 : conflict.last_line] = [conflict.ours, conflict.theirs] if keep_sides else []
    return "".join(lines)


def as_conflict(ours: str, theirs: str, size: int = 7) -> str:
    return (
        f"{'<' * size} ours\n{with_final_newline(ours)}{'=' * size}\n{with_final_newline(theirs)}{'>' * size} theirs\n"
    )


def checked_section_name(typed: str) -> str:
    name = one_line(readable(typed)).lstrip("# ")
    if not name:
        raise UsageError("The section's name is empty. Give one such as Notes.")
    return name


def section_position(document: Document, name: str) -> int | None:
    names = [section.name.casefold() for section in document.sections]
    wanted = name.casefold()
    spellings = (wanted, _SAME_SECTION.get(wanted), wanted.replace("-", " ").replace("_", " "))
    return next((names.index(spelling) for spelling in spellings if spelling in names), None)


def section_meant_by(document: Document, typed: str) -> str:
    """Find the section that a typed name means.

    `decisions` and `Key Decisons` mean Key Decisions. A name that is like no other makes a section of its own.
    """
    wanted = " ".join(_stems(typed))
    if section_position(document, typed) is not None or not wanted:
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
    marks = _marks(wanted)
    candidates = [spelling for spelling in spellings if _marks(spelling) == marks]
    near = get_close_matches(wanted, candidates, 1, _TYPO_LIKENESS)
    return near[0] if near and len(wanted) >= _SHORTEST_WITH_TYPO else wanted


def _marks(name: str) -> list[str]:
    return [word for word in name.split() if len(word) <= 2 or not word.isalpha()]
