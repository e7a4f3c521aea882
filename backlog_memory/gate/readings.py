"""The ways to read a pasted text: without terminal codes, diff markers and escapes. Positions are kept."""

import re
from bisect import bisect_right
from collections.abc import Callable

from backlog_memory.base.patterns import regex
from backlog_memory.base.text import printable

# Logs and shells spell the escape character out, too.
_ESCAPE = r"(?:\x1b|\\{1,2}(?:e|0?33|x1[bB]|u001[bB]|u\{1b\})|\^\[|\u241b|#033)"
_CODE = rf"{_ESCAPE}(?:\[[0-?]{{0,40}}[ -/]{{0,4}}[@-~]|\(B)"
_CODES = regex(rf"{_CODE}|\r(?=\n)")
# A clipboard may drop the escape character. The code that turns colour off shows that it did.
_RESETS = ("[0m", "[00m", "[m[K", "[39m", "[22m", "[0;10m")
_STRAY_CODES = regex(r"\[(?:\d\d?(?:;\d{1,3}){0,9}m|m(?![a-z])|(?<=m\[)K)")
_BOX = regex(r"[\u2500-\u257f\u203a\u276f]")  # the lines of a drawn table, and the arrows of a prompt
_PLAIN_BOX = dict.fromkeys("│┃║", "|") | dict.fromkeys("\u203a\u276f", " ")
# The text of a link or a window title, and whatever may be a control character.
_UNSEEN = regex(r"\x1b\][^\x07\x1b\n]{0,500}(?:\x07|\x1b\\)|[^\t\n -~]")
_ESCAPES = regex(
    rf"""(?P<code>{_CODE}|</?span(?: (?:class|style)="[^"<>]{{0,100}}")?>)"""  # HTML's colour
    r"|(?P<percent>%[0-7][0-9A-Fa-f]|%[C-Fc-f][0-9A-Fa-f](?:%[89ABab][0-9A-Fa-f]){1,3})"
    r"|(?P<entity>&(?:[a-z]{2,8}|#[0-9]{1,6}|#[xX][0-9A-Fa-f]{1,5});)"
    r"""|\\(?:(?P<number>u[0-9A-Fa-f]{4}|x[0-7][0-9A-Fa-f])|(?P<sign>r\\n|[nrt"'/\\_*@:=&$!<>\[\]]))"""
)
_HUNK = regex(r"(?m)^([ \t]{0,16})(?:@@ -\d|```(?:diff|patch)).*(?:\n\1[-+ @\\di].*)+")
_LOOSE_MARKER = regex(r"(?m)^[ \t]{0,16}(?:\+|-(?=\w\S{7}|\s\s\S|<))")  # or else a sign, or an option
_WHITE_SPACE = {"r\\n": "\n", "n": "\n", "r": "\n", "t": "\t"}
_DEEPEST = 3  # as JSON in a link in JSON


class Reading:
    """A text that was made from another by replacing parts of it, and knows where each character came from."""

    def __init__(self, text: str, source: "Reading | None" = None) -> None:
        self.text = text
        self._source = source
        # Where each replaced part starts and ends, here and in the source.
        self._starts, self._ends = [0], [0]
        self._source_starts, self._source_ends = [0], [0]

    def replacing(self, pattern: re.Pattern[str], replacement: Callable[[re.Match[str]], str]) -> "Reading":
        """Return the reading with each match replaced, or this one if nothing changes.

        A replacement of another length than its match is one character or none.
        """
        made, shift = Reading("", self), 0

        def replace(match: re.Match[str]) -> str:
            nonlocal shift
            new = replacement(match)
            if len(new) != len(match[0]):
                made._starts.append(match.start() + shift)
                shift += len(new) - len(match[0])
                made._ends.append(match.end() + shift)
                made._source_starts.append(match.start())
                made._source_ends.append(match.end())
            return new

        made.text = pattern.sub(replace, self.text)
        return self if made.text == self.text else made

    def original_span(self, start: int, end: int) -> tuple[int, int]:
        """Return where a stretch of this reading stands in the text as it was written."""
        if self._source is None:
            return start, end
        return self._source.original_span(self._source_of(start)[0], self._source_of(end - 1)[1])

    def _source_of(self, position: int) -> tuple[int, int]:
        part = bisect_right(self._starts, position) - 1
        if position < self._ends[part]:
            return self._source_starts[part], self._source_ends[part]
        position += self._source_ends[part] - self._ends[part]
        return position, position + 1

    def position_of(self, original: int) -> int:
        """Return where a place of the written text is in this reading. One inside an escape moves to its start."""
        if self._source is None:
            return original
        position = self._source.position_of(original)
        part = bisect_right(self._source_starts, position) - 1
        is_inside = position < self._source_ends[part]
        return self._starts[part] if is_inside else position + self._ends[part] - self._source_ends[part]


def readings(text: str) -> list[Reading]:
    """List the different readings of a text, the plainest last. Most texts have one.

    Colour, drawn lines and the markers of a hunk are never part of a value, so no reading has them. But a control
    character may part two values or split one, and what looks like an escape may be part of a password, so those are
    read both ways.
    """
    bare = Reading(text)
    if _has(bare, "\x1b", "\r", "\\", "^[", "\u241b", "#033"):
        bare = bare.replacing(_CODES, lambda _: "")
    if _has(bare, *_RESETS):
        bare = bare.replacing(_STRAY_CODES, lambda _: "")
    if _has(bare, "@@ -", "```diff", "```patch"):
        bare = bare.replacing(_HUNK, _unmarked)
    if not bare.text.isascii():
        bare = bare.replacing(_BOX, lambda line: _PLAIN_BOX.get(line[0], "-"))
    shown = bare
    if printable(shown.text) != shown.text:
        shown = shown.replacing(_UNSEEN, lambda match: printable(match[0]))
    plain = shown
    for _ in range(_DEEPEST):
        if not _has(plain, "\\", "%", "&", "<span") or (deeper := plain.replacing(_ESCAPES, _unescaped)) is plain:
            break
        plain = deeper
    plain = plain.replacing(_LOOSE_MARKER, lambda marker: " " * len(marker[0]))
    return list(dict.fromkeys([bare, shown, plain]))


def _has(reading: Reading, *marks: str) -> bool:
    return any(mark in reading.text for mark in marks)


def _unmarked(hunk: re.Match[str]) -> str:
    indent = "\n" + hunk[1]
    return hunk[0].replace(indent + "+", indent + " ").replace(indent + "-", indent + " ")


def _unescaped(escape: re.Match[str]) -> str:
    if escape["code"]:
        return ""
    if sign := escape["sign"]:
        return _WHITE_SPACE.get(sign, sign)
    if escape["number"]:
        char = chr(int(escape["number"][1:], 16))
    elif escape["percent"]:
        char = bytes.fromhex(escape[0].replace("%", "")).decode(errors="ignore")
    else:
        from html import unescape

        char = unescape(escape[0])
    if len(char) != 1:
        return escape[0]
    return char if char == "\x1b" or printable(char) == char else " "
