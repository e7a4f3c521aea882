"""What people wrote into a task after doing it, as paragraphs and sentences."""

from collections.abc import Iterator
from typing import NamedTuple

from backlog_memory.base.lazy import regex
from backlog_memory.base.text import one_line

_WRITTEN_AFTERWARDS = ("implementation notes", "notes", "final summary", "comments")
_WRITTEN_BEFOREHAND = ("description", "acceptance criteria", "implementation plan", "plan", "definition of done")
_MARKER = regex(r"<!-- (?:SECTION:)?(\w+):(BEGIN|END) -->")
_HEADING = regex(r"#{1,6} +(.*)|\*\*([^*]{1,60})\*\*:?|([A-Z][\w /&-]{1,40}):")
_BULLET = regex(r"(?:[-*+•]|\d{1,3}[.)]) +")
_NOT_PROSE = regex(r"(?:[-*+] )?\[[ xX]\]|\||<!--|[-*_=]{3,}$|(?:author|created): ")
_EMPHASIS = regex(r"`[^`]{1,300}`|\*\*(\w[^*]{0,200})\*\*")
_QUOTATION = regex(r"""`[^`]{1,300}`|"[^"]{1,300}"|(?<!\w)'[^']{1,300}'(?!\w)""")
_ASIDE = regex(r"\([^()]{1,400}\)")
_SENTENCE_END = regex(r"(?<!e\.g)(?<!i\.e)(?<!\bvs)(?<!\betc)(?<!\bcf)(?<!\.\.)(?<! )[.!?] |[。\uff01\uff1f]")
_CLAUSE_END = regex(r"; ")
_LONG_SENTENCE = 160
_WRAPPED_AT = 60  # a line that is shorter was ended on purpose


class Paragraph(NamedTuple):
    heading: str
    text: str


def paragraphs(body: str) -> list[Paragraph]:
    """Of the notes, the final summary and the comments. Each item of a list is one."""
    found: list[tuple[str, list[str]]] = []
    heading, previous = "", ""
    for raw in _written_afterwards(body):
        line = raw.strip().lstrip("> ")
        title, bullet = _HEADING.fullmatch(line), _BULLET.match(line)
        if title:
            heading, line = title[title.lastindex or 0], ""
        elif not line or _NOT_PROSE.match(line):
            line = ""
        elif previous and not bullet and (len(previous) >= _WRAPPED_AT or line[0].islower() or raw[0] == " "):
            found[-1][1].append(line)
        else:
            found.append((heading, [line[bullet.end() :] if bullet else line]))
        previous = line
    return [Paragraph(heading, _without_emphasis(one_line(" ".join(lines)))) for heading, lines in found]


def sentences(text: str) -> list[str]:
    return _split(text, [match.end() for match in _SENTENCE_END.finditer(_blanked(text))])


def clauses(sentence: str) -> list[str]:
    parts = _split(sentence, [match.end() for match in _CLAUSE_END.finditer(_blanked(sentence))])
    return [part.removesuffix(";") for part in parts]


def main_clause(text: str) -> str:
    """A cue in code or in a quoted message is not the writer's, and one in a long sentence's aside is not its point."""
    plain = _QUOTATION.sub("Q", text)
    return _ASIDE.sub("", plain) if len(text) > _LONG_SENTENCE else plain


def _written_afterwards(body: str) -> Iterator[str]:
    """Older files have bare headings, and there any heading that Backlog.md does not know is part of a section."""
    is_wanted, is_marked, fence = False, False, ""
    for line in body.splitlines():
        stripped = line.strip()
        name = stripped[3:].partition("(")[0].strip(" :").lower() if line.startswith("## ") else ""
        if marker := _MARKER.fullmatch(stripped):
            is_marked, fence = marker[2] == "BEGIN", ""
            is_wanted = is_marked and marker[1].lower().replace("_", " ") in _WRITTEN_AFTERWARDS
        elif fence or stripped.startswith(("```", "~~~")):
            fence = "" if fence and stripped.startswith(fence) else fence or stripped[:3]
            yield ""
            continue
        elif not is_marked and name in (*_WRITTEN_AFTERWARDS, *_WRITTEN_BEFOREHAND):
            is_wanted = name in _WRITTEN_AFTERWARDS
        if is_wanted:
            yield "## Notes" if marker else line


def _blanked(text: str) -> str:
    """Of the same length, without the punctuation inside quotations and brackets."""
    for pattern in (_QUOTATION, _ASIDE):
        text = pattern.sub(lambda match: "_" * len(match[0]), text)
    return text


def _split(text: str, ends: list[int]) -> list[str]:
    parts = (text[start:end].strip() for start, end in zip([0, *ends], [*ends, len(text)], strict=True))
    return [part for part in parts if part]


def _without_emphasis(text: str) -> str:
    return _EMPHASIS.sub(lambda match: match[1] or match[0], text) if "**" in text else text
