"""Whether a machine drew a value, or a person made it of words."""

import re

from backlog_memory.base.lazy import regex

LONGEST_JUDGED = 300  # nothing is learned from the rest of a longer value

_COUNTING = regex(r"(?i)abcdefgh|0123456789|1234567890")
_UUID = regex(r"(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_HEX = regex(r"(?:0x)?(?:[0-9a-f]+|[0-9A-F]+)")
_HEX_ID = regex(r"(?i)(?:0x)?[0-9a-f]{40}|[0-9a-f]{64}|task[_-](?:[a-z][_-])?[0-9a-f]+")
_WORD_OR_SHORT_HASH = regex(r"[0-9a-f]{1,20}|(?:[A-Z]?[a-z]{1,15}|[A-Z]{2,6}|[a-z]+OS)\d{0,4}")
_PIECE = regex(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+")
_CAMEL_CASE = regex(r"[A-Za-z][a-z]{2,}(?:[A-Z][a-z]{2,})+")
_UNPRONOUNCEABLE = regex(r"(?i)[^aeiouy]{5}|^[^aeiouy]+$|q[^ul]|[jvxz][^aeiouyptc]|[^aeiouybdn]j|[^aeiouynrt][xz]")
_TOKEN_CHARACTERS = regex(r"[\w+/=.~:|%-]+", re.ASCII)


def wordiness(value: str) -> float:
    """Measure the share of a value's letters and digits that could be words.

    Random text has little, names have much.
    """
    pieces = _PIECE.findall(value[:LONGEST_JUDGED])
    shortest = 3 if any(mark in value for mark in "-_./") else 4
    wordy = sum(len(piece) for piece in pieces if len(piece) >= shortest and _is_pronounceable(piece))
    return wordy / (sum(map(len, pieces)) or 1)


def _is_pronounceable(piece: str) -> bool:
    return piece.isalpha() and not _UNPRONOUNCEABLE.search(piece)


def is_jumbled(value: str) -> bool:
    """Tell whether it changes between capitals, small letters and digits more often than any name does."""
    pieces = _PIECE.findall(value[:LONGEST_JUDGED])
    length = sum(map(len, pieces))
    in_words = sum(len(piece) for piece in pieces if len(piece) >= 3 and (piece.isdigit() or _is_pronounceable(piece)))
    return length >= 8 and is_mixed_case(value) and length < 3 * len(pieces) and in_words < 0.6 * length


def is_drawn(value: str, shortest: int) -> bool:
    """Tell whether some unbroken stretch is long, varied and not made of words."""
    value = value[:LONGEST_JUDGED]
    if len(value) < shortest or len(set(value)) < 8 or not _TOKEN_CHARACTERS.fullmatch(value) or counts_up(value):
        return False
    if is_uuid(value[-36:]):
        return True
    core = max(re.split(r"[^A-Za-z0-9]", value), key=len)
    if len(core) < 8 or core.isdigit() or _CAMEL_CASE.fullmatch(value):
        return False
    if has_digit(value) and is_mixed_case(value) and wordiness(value) < 0.4:
        return True
    return len(core) >= 14 and (wordiness(core) < (0.55 if has_digit(core) else 0.4) or is_jumbled(core))


def counts_up(value: str) -> bool:
    return bool(_COUNTING.search(value))


def is_hex(value: str) -> bool:
    return bool(_HEX.fullmatch(value))


def is_uuid(value: str) -> bool:
    return bool(_UUID.fullmatch(value))


def is_id(value: str) -> bool:
    """Tell whether a value is shaped like an id, which few secrets are.

    That is a UUID, or the id of a commit, a task, a build or an account on a blockchain.
    """
    return is_uuid(value) or bool(_HEX_ID.fullmatch(value)) or is_build_name(value)


def is_build_name(value: str) -> bool:
    """Tell whether a value is words and short hashes joined by marks, as the name of a build or a job is."""
    pieces = re.split(r"[-_+]", value)
    has_hash = any(len(piece) >= 7 and is_hex(piece) for piece in pieces)
    return len(pieces) >= 3 and has_hash and all(map(_WORD_OR_SHORT_HASH.fullmatch, pieces))


def has_digit(value: str) -> bool:
    return any(map(str.isdigit, value[:LONGEST_JUDGED]))


def is_mixed_case(value: str) -> bool:
    return value != value.lower() and value != value.upper()
