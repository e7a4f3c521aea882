"""Fingerprints of values, and whether an allowlist holds one."""

from collections.abc import Collection, Iterator

from backlog_memory.base.lazy import regex
from backlog_memory.base.text import encode

_WORD_ENDS = regex(r"""[\s"'`]""")
_SEAM = regex(r"\b|(?=\W)|(?<=\W)")
_NAME = regex(r"[A-Za-z_]{2,30}(?:=|%(?=(?:25)?3D))")
_MOST_SEAMS = 12


def fingerprint(value: str) -> str:
    """Hash a value for the allowlist.

    White space does not count, so a key keeps its fingerprint when it is indented or rewrapped.
    """
    from hashlib import sha256

    return sha256(encode("".join(value.split()))).hexdigest()[:32]


def holds_as_written(fingerprints: Collection[str], text: str, start: int, end: int) -> bool:
    """Tell whether an allowlist holds a value as it is written, alone or with some of the text that touches it.

    Earlier versions took colour codes, escapes and unspaced text beside a value for part of it, and in escaped text
    they left out a name that the finding now includes.
    """
    name = _NAME.match(text, start, end)
    starts = (start, name.end()) if name else (start,)
    return any(_holds_around(fingerprints, text, opening, end) for opening in starts)


def _holds_around(fingerprints: Collection[str], text: str, start: int, end: int) -> bool:
    head = _WORD_ENDS.split(text[max(0, start - 64) : start])[-1]
    tails = list(_beginnings(_WORD_ENDS.split(text[end : end + 200])[0]))
    heads = (backwards[::-1] for backwards in _beginnings(head[::-1]))
    return any(fingerprint(head + text[start:end] + tail) in fingerprints for head in heads for tail in tails)


def _beginnings(word: str) -> Iterator[str]:
    """Yield the beginnings of a word at which a value may have been taken to end: the shortest and the longest few."""
    seams = sorted({0, len(word), *(seam.start() for seam in _SEAM.finditer(word))})
    return (word[:seam] for seam in {*seams[:_MOST_SEAMS], *seams[-3:]})
