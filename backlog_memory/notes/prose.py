"""Prose as paragraphs and sentences, without its code, tables and checklists."""

from collections.abc import Iterable
from typing import NamedTuple

from backlog_memory.base.patterns import regex
from backlog_memory.base.text import fenced_lines, one_line

_HEADING = regex(r"#{1,6} +(.*)|\*\*([^*]{1,60})\*\*:?|([A-Z][\w /&-]{1,40}):")
_BULLET = regex(r"(?:[-*+•]|\d{1,3}[.)]) +")
_NOT_PROSE = regex(r"(?:[-*+] )?\[[ xX]\]|\||<!--|[-*_=]{3,}$|(?:author|created): ")
_EMPHASIS = regex(r"`[^`]{1,300}`|\*\*(\w[^*]{0,200})\*\*")
_QUOTATION = regex(r"""`[^`]{1,300}`|"[^"]{1,300}"|(?<!\w)'[^']{1,300}'(?!\w)""")
_ASIDE = regex(r"\([^()]{1,400}\)")
ABBREVIATION = regex(r"(?:\b(?i:e\.?g|i\.?e|vs|etc|cf|approx|w\.r\.t|a\.k\.a)|\b[A-Z]\.[A-Z])\.")
_SENTENCE_END = regex(r"(?<!\.\.)(?<! )[.!?] |[。\uff01\uff1f]")
_CLAUSE_END = regex(r"; ")
_WRAPPED_AT = 60  # a line that is shorter was ended on purpose


class Paragraph(NamedTuple):
    heading: str
    text: str
    block: int  # which of the given blocks it is in
    is_item: bool = False  # of a list


class Sentence(NamedTuple):
    text: str
    paragraph: Paragraph
    position: int  # in its paragraph


def paragraphs(blocks: Iterable[tuple[int, str]], heading: str = "") -> list[Paragraph]:
    """Split numbered blocks of text into paragraphs. Each item of a list is one, and a heading holds until the next."""
    found: list[tuple[str, list[str], int, bool]] = []
    for number, block in blocks:
        previous = ""
        for raw in outside_fences(block):
            line = raw.strip().lstrip("> ")
            title, bullet = _HEADING.fullmatch(line), _BULLET.match(line)
            if title:
                heading, line = title[title.lastindex or 0], ""
            elif not line or _NOT_PROSE.match(line):
                line = ""
            elif previous and not bullet and (raw[0] == " " or _runs_on(previous, line)):
                found[-1][1].append(line)
            else:
                found.append((heading, [line[bullet.end() :] if bullet else line], number, bool(bullet)))
            previous = line
    return [Paragraph(heading, plain(" ".join(lines)), block, is_item) for heading, lines, block, is_item in found]


def _runs_on(previous: str, line: str) -> bool:
    """Tell whether a line continues the one before. A long link or code span is wrapped early."""
    was_pushed_down = line[0] in "[`(" and previous[-1].islower() and len(previous) + len(line) >= _WRAPPED_AT
    return len(previous) >= _WRAPPED_AT or line[0].islower() or was_pushed_down


def sentences_in(found: Iterable[Paragraph]) -> list[Sentence]:
    return [Sentence(text, one, at) for one in found for at, text in enumerate(sentences(one.text))]


def sentences(text: str) -> list[str]:
    return _split(text, [match.end() for match in _SENTENCE_END.finditer(_blanked(text))])


def clauses(sentence: str) -> list[str]:
    parts = _split(sentence, [match.end() for match in _CLAUSE_END.finditer(_blanked(sentence))])
    return [part.removesuffix(";") for part in parts]


def unquoted(text: str) -> str:
    """Put a Q in place of each quotation and code span, whose words are not the writer's."""
    return _QUOTATION.sub(" Q ", text)


def outside_fences(text: str) -> list[str]:
    """List the lines of a text, with an empty one for each line of fenced code."""
    fenced = fenced_lines(lines := text.splitlines())
    return ["" if at in fenced else line for at, line in enumerate(lines)]


def _blanked(text: str) -> str:
    """Return a text of the same length, without the punctuation of quotations, brackets and abbreviations."""
    for pattern in (_QUOTATION, _ASIDE, ABBREVIATION):
        text = pattern.sub(lambda match: "_" * len(match[0]), text)
    return text


def _split(text: str, ends: list[int]) -> list[str]:
    parts = (text[start:end].strip() for start, end in zip([0, *ends], [*ends, len(text)], strict=True))
    return [part for part in parts if part]


def plain(text: str) -> str:
    """Return a text as one line, without bold marks."""
    line = one_line(text)
    return _EMPHASIS.sub(lambda match: match[1] or match[0], line) if "**" in line else line
