"""Marks: four-letter checksums of a few lines of a range, which a note stores so that the range can be found again."""

from binascii import crc32
from bisect import bisect_right
from collections.abc import Sequence

from backlog_memory.base.text import Span
from backlog_memory.history.lines import has_code

_MAX_MARKS = 6
_QUOTES = bytes.maketrans(b"'", b'"')


def marks_of(content: bytes, span: Span) -> tuple[str, ...]:
    """Mark the first and the last line of a range that have code, and some between."""
    keys = list(dict.fromkeys(filter(has_code, _keys(content)[span[0] - 1 : span[1]])))
    count = min(len(keys), _MAX_MARKS)
    return tuple(_mark(keys[at * (len(keys) - 1) // max(count - 1, 1)]) for at in range(count))


def find(content: bytes, marks: Sequence[str], span: Span) -> Span | None:
    """Return where a marked range is, if at least half of its marks are there.

    The place with the most marks wins, then the tightest, then the nearest to where the range was.
    """
    wanted, length = set(map(_number, marks)), span[1] - span[0]
    hits = [(line, crc) for line, key in enumerate(_keys(content), 1) if (crc := crc32(key) % 26**4) in wanted]
    places = []
    for at, (first, _) in enumerate(hits):
        near = {crc: line for line, crc in reversed(hits[at : bisect_right(hits, (first + 3 * length + 20, 0))])}
        last = max(near.values())
        if 2 * len(near) >= len(wanted):
            places.append((-len(near), max(last - first, length), abs(first - span[0]), (first, last)))
    return min(places)[3] if places else None


def _keys(content: bytes) -> list[bytes]:
    """Return the lines as they are marked. Memories hold marks, so unlike `lines.keys_of` this cannot change."""
    return content.removeprefix(b"\xef\xbb\xbf").translate(_QUOTES, b" \t\r\f\v,;").split(b"\n")


def _mark(key: bytes) -> str:
    return "".join(chr(ord("a") + crc32(key) // 26**place % 26) for place in range(4))


def _number(mark: str) -> int:
    return sum((ord(letter) - ord("a")) * int(26**place) for place, letter in enumerate(mark))
