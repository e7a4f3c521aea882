"""Comparing two versions of a file. A line goes by its key, which is its text without its formatting.

Lines are counted from 0 here, and from 1 in a `Span`.
"""

from binascii import crc32
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import Generic, NamedTuple, TypeVar

from backlog_memory.base.patterns import regex
from backlog_memory.base.text import Span

Key = bytes
Value = TypeVar("Value")

# Short lines come up by chance. As for `git blame -M -C`, a run of lines is moved if it has this many characters.
MOVED_IN_A_FILE, MOVED_BETWEEN_FILES = 20, 40

_STRING = regex(rb"""("[^"\\\n]*(?:\\.[^"\\\n]*)*"|'(?<![A-Za-z]{3}')[^'\\\n]*(?:\\.[^'\\\n]*)*')""")
_BLANKS = b" \t\r\f\v"
# In a string, the characters that a formatter may add elsewhere get codes of their own.
_IN_A_STRING = bytes.maketrans(b"',;()\\{}", b'"\1\2\3\4\5\6\7')
_PUNCTUATION = b" \1\2\3\4\5\6\7!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~"
_MAX_TWINS = 30  # of one line, that are tried as the start of a run

_MAX_MARKS = 6
_QUOTES = bytes.maketrans(b"'", b'"')


class Edit(NamedTuple):
    old_start: int
    removed: list[Key]
    new_start: int
    added: list[Key]


class Comparison(NamedTuple):
    """What some edits did to the lines that have code."""

    edits: list[Edit]
    kept: dict[int, int]  # the old line of each new one that was only moved or reformatted
    joined: dict[int, int]  # the new line of each old one that was joined to another
    removed: dict[int, Key]
    added: dict[int, Key]


class Pool(Generic[Value]):
    """Removed lines, kept so that they are recognised if they are added again elsewhere. Each has a caller's value."""

    def __init__(self, keys: Iterable[Key] = (), values: Iterable[Value] = ()) -> None:
        self.keys, self.values = list(keys), list(values)  # a line that has turned up has an empty key
        self._positions: dict[Key, list[int]] = {}
        self._indexed = 0

    def take(self, lines: Mapping[int, Key], least: int) -> dict[int, Value]:
        """Find runs of these lines that have at least so many characters. Returns the value for each of their lines."""
        for position in range(self._indexed, len(self.keys)):
            self._positions.setdefault(self.keys[position], []).append(position)
        self._indexed = len(self.keys)
        numbers, keys, found, resume = list(lines), list(lines.values()), dict[int, Value](), 0
        for at, key in enumerate(keys):
            if at < resume or not (starts := self._positions.get(key)):
                continue
            length, start = max((self._run_length(keys, at, start), -start) for start in starts[:_MAX_TWINS])
            if size_of(keys[at : at + length]) >= least:
                for number, position in zip(numbers[at : at + length], range(-start, length - start), strict=True):
                    found[number] = self.values[position]
                    self._positions[self.keys[position]].remove(position)
                    self.keys[position] = b""
                resume = at + length
        return found

    def _run_length(self, keys: list[Key], at: int, start: int) -> int:
        most = min(len(keys) - at, len(self.keys) - start)
        return next((step for step in range(1, most) if keys[at + step] != self.keys[start + step]), most)


def keys_of(content: bytes) -> list[Key]:
    """Return each line without its blanks and its final comma or semicolon. What is in a string stays."""
    parts = _STRING.split(content if not content or content.endswith(b"\n") else content + b"\n")
    parts[::2] = [code.translate(None, _BLANKS) for code in parts[::2]]
    parts[1::2] = [string.translate(_IN_A_STRING) for string in parts[1::2]]
    text = b"".join(parts).replace(b"\xef\xbb\xbf", b"")
    return [line.removesuffix(b",").removesuffix(b";") for line in text.split(b"\n")[:-1]]


@lru_cache(maxsize=64)
def keys_of_file(content: bytes) -> list[Key]:
    """Remember `keys_of`. One answer meets the same content as a side of a change, as a blob and in the work tree."""
    return keys_of(content)


def has_code(key: Key) -> bool:
    return bool(key.strip(_PUNCTUATION))


def with_code(keys: Iterable[Key], start: int = 0) -> dict[int, Key]:
    return {number: key for number, key in enumerate(keys, start) if key.strip(_PUNCTUATION)}


def size_of(keys: Iterable[Key]) -> int:
    return sum(map(len, keys))


def edits_between(old: list[Key], new: list[Key]) -> list[Edit]:
    """Diff two versions by patience. difflib takes quadratic time, and `git diff` obeys a branch's attributes."""
    edits, waiting = [], [(0, len(old), 0, len(new))] if old != new else []
    while waiting:
        a, a_end, b, b_end = waiting.pop()
        while a < a_end and b < b_end and old[a] == new[b]:
            a, b = a + 1, b + 1
        while a < a_end and b < b_end and old[a_end - 1] == new[b_end - 1]:
            a_end, b_end = a_end - 1, b_end - 1
        if a < a_end and b < b_end and (anchors := _anchors(old[a:a_end], new[b:b_end])):
            gaps = pairwise([(-1, -1), *anchors, (a_end - a, b_end - b)])
            waiting += [(a + i + 1, a + k, b + j + 1, b + m) for (i, j), (k, m) in gaps if k - i + m - j > 2]
        elif a < a_end or b < b_end:
            edits.append(Edit(a, old[a:a_end], b, new[b:b_end]))
    return sorted(edits)


def _anchors(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[tuple[int, int]]:
    """Pair the lines that occur once on each side, and keep the longest run of pairs that is in order."""
    in_old, in_new, positions = Counter(old), Counter(new), dict(zip(new, range(len(new)), strict=True))
    pairs = [(at, positions[key]) for at, key in enumerate(old) if in_new.get(key) == 1 == in_old[key]]
    tops: list[int] = []
    piles = []
    for _, position in pairs:
        piles.append(pile := bisect_left(tops, position))
        tops[pile : pile + 1] = [position]
    chosen: list[tuple[int, int]] = []
    for pair, pile in zip(reversed(pairs), reversed(piles), strict=True):
        if pile == len(tops) - 1 - len(chosen):
            chosen.append(pair)
    return chosen[::-1]


def compare(edits: list[Edit]) -> Comparison:
    """Tell the lines that edits only reformatted or moved from those that they really removed and added."""
    found = Comparison(edits, {}, {}, {}, {})
    for edit in edits:
        removed, added = with_code(edit.removed, edit.old_start), with_code(edit.added, edit.new_start)
        if removed and added and _is_rewrapped(edit):
            found.kept.update(_by_characters(added, removed))
            found.joined.update(_by_characters(removed, added))
            continue
        _keep_common(found.kept, removed, added, least=0)
        found.removed.update(removed)
        found.added.update(added)
    if len(edits) > 1:
        _keep_common(found.kept, found.removed, found.added, MOVED_IN_A_FILE)
    return found


def _keep_common(kept: dict[int, int], removed: dict[int, Key], added: dict[int, Key], least: int) -> None:
    if removed and added and not set(removed.values()).isdisjoint(added.values()):
        for new, old in Pool(removed.values(), removed).take(added, least).items():
            kept[new] = old
            del added[new], removed[old]


def _is_rewrapped(edit: Edit) -> bool:
    """Tell whether only the line breaks differ, with the commas and brackets that a formatter puts at them."""
    ignored = b",;()\\" if len(edit.added) != len(edit.removed) else b",;" if len(edit.added) > 1 else b""
    return b"".join(edit.added).translate(None, ignored) == b"".join(edit.removed).translate(None, ignored)


def _by_characters(lines: dict[int, Key], others: dict[int, Key]) -> Iterator[tuple[int, int]]:
    """Pair each line with the one among the others that holds its first character."""
    own, theirs = (
        [0, *accumulate(len(key.translate(None, _PUNCTUATION)) for key in side.values())] for side in (lines, others)
    )
    numbers = list(others)
    for number, start in zip(lines, own, strict=False):
        yield number, numbers[min(bisect_right(theirs, start), len(numbers)) - 1]


def line_after(edits: Sequence[Edit], old: int) -> int:
    """Return where an old line is after some edits, or else the line that has taken its place."""
    at = bisect_right(edits, old, key=lambda edit: edit.old_start)
    if not at:
        return old
    edit = edits[at - 1]
    beyond = old - edit.old_start - len(edit.removed)
    if beyond >= 0:
        return edit.new_start + len(edit.added) + beyond
    return edit.new_start + min(old - edit.old_start, max(len(edit.added) - 1, 0))


def spans_of(lines: Iterable[int], keys: Sequence[Key] = ()) -> tuple[Span, ...]:
    """Join lines into ranges. A range runs on over the lines of `keys` that have no code."""
    spans: list[Span] = []
    for line in sorted(set(lines)):
        end = spans[-1][1] if spans else -1
        if line == end or (spans and keys and not any(has_code(keys[at]) for at in range(end, line))):
            spans[-1] = spans[-1][0], line + 1
        else:
            spans.append((line + 1, line + 1))
    return tuple(spans)


def lines_in(spans: Iterable[Span]) -> set[int]:
    return {line for first, last in spans for line in range(first - 1, last)}


def marks_of(content: bytes, span: Span) -> tuple[str, ...]:
    """Mark the first and the last line of a range that have code, and some between."""
    keys = list(dict.fromkeys(filter(has_code, _marked_keys(content)[span[0] - 1 : span[1]])))
    count = min(len(keys), _MAX_MARKS)
    return tuple(_mark(keys[at * (len(keys) - 1) // max(count - 1, 1)]) for at in range(count))


def find_marked(content: bytes, marks: Sequence[str], span: Span) -> Span | None:
    """Return where a marked range is, if at least half of its marks are there.

    The place with the most marks wins, then the tightest, then the nearest to where the range was.
    """
    wanted, length = set(map(_number, marks)), span[1] - span[0]
    hits = [(line, crc) for line, key in enumerate(_marked_keys(content), 1) if (crc := crc32(key) % 26**4) in wanted]
    places = []
    for at, (first, _) in enumerate(hits):
        near = {crc: line for line, crc in reversed(hits[at : bisect_right(hits, (first + 3 * length + 20, 0))])}
        last = max(near.values())
        if 2 * len(near) >= len(wanted):
            places.append((-len(near), max(last - first, length), abs(first - span[0]), (first, last)))
    return min(places)[3] if places else None


def _marked_keys(content: bytes) -> list[bytes]:
    """Return the lines as they are marked. Memories hold marks, so unlike `keys_of` this cannot change."""
    return content.removeprefix(b"\xef\xbb\xbf").translate(_QUOTES, b" \t\r\f\v,;").split(b"\n")


def _mark(key: bytes) -> str:
    return "".join(chr(ord("a") + crc32(key) // 26**place % 26) for place in range(4))


def _number(mark: str) -> int:
    return sum((ord(letter) - ord("a")) * int(26**place) for place, letter in enumerate(mark))
