"""Markdown for an agent or a pull request: escaping people's text, bullets, and a page that fits a budget.

Escape last: a cut or a join can turn code into prose.
"""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import chain, groupby, zip_longest
from typing import NamedTuple, TypeVar

from backlog_memory.base.patterns import regex
from backlog_memory.base.text import byte_size, one_line, short_hash, shorten
from backlog_memory.recall.shown import MaskedNote

# Only what every markdown reader takes for code. Whatever is in doubt is escaped as prose.
_FENCED = (
    r"^(?P<indent> *)(?P<fence>`{3,})[^`\n]*"
    r"(?:\n(?:(?P=indent)(?![ \t]*(?P=fence)).*)?)*"
    r"\n(?P=indent)(?P=fence)[ \t]*$"
)
_SPAN = r"(?<!`)(?P<ticks>`+)(?!`)(?:.|\n(?= *[^\W\d_])){1,1000}?(?<!`)(?P=ticks)(?!`)"
_ESCAPED = r"\\[\\`]"
_CODE = regex(rf"(?P<code>{_FENCED}|{_SPAN})|{_ESCAPED}", re.MULTILINE)
_DEEPEST_SURE_FENCE = 3

_IMPORT = regex(r"(?<!\\)(?:(\\+)|(?<![^\W_]))@")
_TAG_OR_COMMENT = regex(r"<(?=\s*/\s*[^\W\d]|!--)|(?:^|(?<=\n))( *)<(?=[^\W\d]|[!?])")
_OPEN_LINK = regex(r"\]\((?![^\s()\\]*\))")  # its address could swallow the backtick that opens a code span
_HOST_TAG = regex(
    r"(?i)<(?=\s*(?:/\s*)?system[-_](?:reminder|notification)"
    r"|\s*/\s*(?:(?:hook|session|loaded|project|environment)_context|(?:user_|custom_)?instructions)\b)"
)
_LIVE_IN_A_PULL_REQUEST = regex(r"\\[!-/:-?\[-_{-~]|<|(?<=\])\(|(?<![^\W_])@(?=\w)")
# A mention notifies someone even after a backslash, but not with a zero-width space in it.
_IN_A_PULL_REQUEST = {"<": "&lt;", "(": "\\(", "@": "@&#8203;"}

T = TypeVar("T")


def for_host(text: str) -> str:
    """Escape a text for an agent.

    It imports no file, opens no comment and closes no tag. A host's own tags are disarmed even in code, since the model
    sees them whatever markdown makes of them.
    """
    escaped = _outside_code(text, _prose_for_host)
    return _HOST_TAG.sub("&lt;", escaped) if "<" in escaped else escaped


def for_pull_request(text: str) -> str:
    """Escape a text as one line, with no live HTML, image, disguised link or mention."""
    return _outside_code(one_line(text), _prose_for_pull_request)


def as_code(text: str) -> str:
    """Write a path or a name as a code span, whatever it holds."""
    line = one_line(text)
    if "`" not in line:
        return f"`{line}`"
    ticks = max(re.findall("`+", line), key=len) + "`"
    return f"{ticks} {line} {ticks}"


def _outside_code(text: str, escape: Callable[[str], str]) -> str:
    if "`" not in text:
        return _escaped(text, escape)
    parts, position = [], 0
    for match in _CODE.finditer(text):
        if match["code"]:
            is_sure = len(match["indent"] or "") <= _DEEPEST_SURE_FENCE
            code = match[0] if is_sure else _without_imports(match[0])
            parts += [_escaped(text[position : match.start()], escape), code]
            position = match.end()
    return "".join([*parts, _escaped(text[position:], escape)])


def _escaped(prose: str, escape: Callable[[str], str]) -> str:
    """Escape prose, with its backticks.

    A stray backtick or fence would pair with one in the next note, and turn that note's code into prose.
    """
    return escape(prose.replace("\\`", "`").replace("`", "&#96;").replace("~~~", "&#126;~~"))


def _without_imports(text: str) -> str:
    return _IMPORT.sub(r"\1\1\\@", text) if "@" in text else text


def _prose_for_host(prose: str) -> str:
    prose = _without_imports(prose)
    if "](" in prose:
        prose = _OPEN_LINK.sub(r"]\\(", prose)
    return _TAG_OR_COMMENT.sub(r"\1&lt;", prose) if "<" in prose else prose


def _prose_for_pull_request(prose: str) -> str:
    return _LIVE_IN_A_PULL_REQUEST.sub(lambda live: _IN_A_PULL_REQUEST.get(live[0], live[0]), prose)


def bullet(text: str, ref: str = "") -> str:
    """Make a bullet of masked text. No line of it stands at the margin, where it could pass for one of ours."""
    if ref:
        text += f"\n[{ref}]" if text.endswith("```") else f" [{ref}]"
    first, *rest = for_host(text).split("\n")
    return "\n".join([f"- {first}", *(f"  {line}".rstrip() for line in rest)]) + "\n"


def note_bullet(note: MaskedNote, *, label: str | None = None, most_chars: int = 0) -> str:
    """Render `- Rejected: what — why (a remark) [ref]`. The label is its kind's unless one is given."""
    is_cut = most_chars and len(note.text) > most_chars and not note.inferred
    text = shorten(note.text, most_chars) if is_cut else note.text
    opening = note.label if label is None else label
    if opening and text.startswith("```"):
        opening = opening.rstrip() + "\n"
    if note.remarks:
        text += "\n" if text.endswith("```") else " "
        text += f"({'; '.join(note.remarks)})"
    return bullet(opening + text, note.ref)


def indented(bullets: str) -> str:
    """Nest bullets under another."""
    return "".join(f"  {line}".rstrip() + "\n" for line in bullets.splitlines())


def fit(items: Iterable[T], room: int, size: Callable[[T], int]) -> Iterator[T]:
    """Yield whole items, in order, up to the first that does not fit.

    One that could never fit does not hold up the rest.

    It is lazy: what comes after the cut is never made, so never masked, and a size may depend on what was taken.
    """
    left = room
    for item in items:
        needed = size(item)
        if needed <= left:
            left -= needed
            yield item
        elif needed <= room:
            return


def in_turns(queues: Iterable[Iterable[T]]) -> Iterator[T]:
    """Yield the first of each, then the second of each, so that a cut falls on all alike."""
    return (item for item in chain.from_iterable(zip_longest(*queues)) if item is not None)


class Piece(NamedTuple):
    part: str  # its `#` heading; the last lines of a page have none
    section: str = ""  # its `##` heading, if it has one
    text: str = ""  # ends in a newline, and opens with one where a blank line belongs before it
    position: tuple[int, ...] = ()  # within its part
    refs: tuple[str, ...] = ()  # of the notes that it is
    holds: tuple[str, ...] = ()  # what else it delivers: its task's key, or the refs of sentences within it

    @property
    def name(self) -> str:
        """What a session remembers it by."""
        return short_hash(self.text.strip() or self.part)

    def was_given(self, given: Collection[str]) -> bool:
        """Tell whether a session has had it. A note may have come with a file, in other words."""
        return self.name in given or (bool(self.refs) and all(ref in given for ref in self.refs))

    def is_in(self, page: str) -> bool:
        return f"\n{self.text.strip() or self.part}\n" in f"\n{page}"


class Rendered(NamedTuple):
    """A finished page, which knows what it delivers."""

    pieces: list[Piece]  # in the order of reading

    @property
    def text(self) -> str:
        parts = []
        for part, in_part in groupby(self.pieces, key=lambda piece: piece.part):
            sections = (_section(name, own) for name, own in groupby(in_part, key=lambda piece: piece.section))
            parts += [f"{part}\n" if part else "", *sections]
        return "\n".join(filter(None, parts))

    @property
    def refs(self) -> set[str]:
        return {ref for piece in self.pieces for ref in piece.refs}

    @property
    def names(self) -> set[str]:
        """All that a session has to remember in order not to be given any of it again."""
        return {name for piece in self.pieces for name in (piece.name, *piece.refs, *piece.holds)}

    def only(self, keep: Callable[[Piece], bool]) -> "Rendered":
        return self._replace(pieces=list(filter(keep, self.pieces)))


def _section(heading: str, pieces: Iterable[Piece]) -> str:
    body = "".join(piece.text for piece in pieces).lstrip("\n")
    return f"{heading}\n{body}" if heading else body


class PieceSet:
    """The pieces that have been given room so far, within a number of bytes."""

    def __init__(self, room: int) -> None:
        self._room = room
        self._parts: dict[str, dict[str, set[Piece]]] = {}

    def __contains__(self, piece: Piece) -> bool:
        return piece in self._parts.get(piece.part, {}).get(piece.section, ())

    def add(self, pieces: Iterable[Piece], allowance: int) -> None:
        """Add as many as fit into the allowance, of those that it does not have yet."""
        missing = (piece for piece in pieces if piece not in self)
        for piece in fit(missing, min(allowance, self._room), self._size):
            self._room -= self._size(piece)
            self._parts.setdefault(piece.part, {}).setdefault(piece.section, set()).add(piece)

    def count_missing(self, pieces: Iterable[Piece]) -> int:
        return sum(piece not in self for piece in pieces)

    def in_order(self, parts: Iterable[str]) -> list[Piece]:
        """List its pieces, with the parts in this order and each section where its first piece belongs."""
        ordered = []
        for part in dict.fromkeys(parts):
            sections = [
                sorted(pieces, key=lambda piece: piece.position) for pieces in self._parts.get(part, {}).values()
            ]
            ordered += [piece for pieces in sorted(sections, key=lambda pieces: pieces[0].position) for piece in pieces]
        return ordered

    def _size(self, piece: Piece) -> int:
        """Measure a piece with the headings that it would be the first to need."""
        size = byte_size(piece.text)
        if piece.part not in self._parts:
            size += byte_size(piece.part) + len("\n\n")
        if piece.section not in self._parts.get(piece.part, ()):
            size += byte_size(piece.section) + len("\n\n")
        return size
