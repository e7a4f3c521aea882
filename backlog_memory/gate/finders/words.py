"""Secrets with no shape of their own: each unusual word is judged by what introduces it and by where it stands."""

import re
from collections.abc import Iterator
from itertools import islice

from backlog_memory.base.lazy import regex
from backlog_memory.gate.finders import cues, passwords, positions, randomness, values
from backlog_memory.gate.finders.armor import is_in_public_block
from backlog_memory.gate.finders.passage import Passage, Span
from backlog_memory.gate.finders.rule import Candidate
from backlog_memory.gate.finders.triage import is_unusual
from backlog_memory.gate.finders.vocabulary import trim

# Ordinary words, with their punctuation, are passed over here, where that is cheapest.
_WORD = regex(r"""(?<![^\s"'`(|])(?![A-Za-z][a-z]{0,12}[.,;:]?(?:\s|$))[^\s"'`(|][^\s"'`|]{5,4095}""")
_QUOTES = "“”‘’„«»"  # noqa: RUF001
_SIGN = regex(r"[:=>,]-?|CDATA\[")
_BETWEEN_ITEMS = regex(r"""[\s,"'`*-]{1,20}(?:(?:and|or|\d\d?[.)]) ["'`]?)?""")
_MOST_SIGNS = 8


def words(passage: Passage) -> Iterator[Span]:
    last = None
    for match in _WORD.finditer(_without_quotes(passage.text)):
        if not is_unusual(match[0]) or passage.is_claimed(match.start(), match.start() + 1):
            continue
        word = _bare(passage, match.start(), match[0])
        span = _secret_in(word) or _next_item(word, last)
        if span and not is_in_public_block(word):
            yield span
            last = span


def _without_quotes(text: str) -> str:
    """Cheaper than compiling a pattern that knows them."""
    for quote in _QUOTES:
        text = text.replace(quote, " ")
    return text


def _bare(passage: Passage, start: int, word: str) -> Candidate:
    """Without the punctuation and the bold type around it."""
    value = trim(word).removesuffix("\\")  # of an escaped quote
    if passage.text[start - 1 : start] != " ":
        value = value.lstrip(":=>")  # the sign after a name in quotes or in another script
    if value.startswith("**") and value.endswith("**"):
        value = value[2:-2]
    start += word.index(value)
    return Candidate(passage, start, start + len(value))


def _secret_in(word: Candidate) -> Span | None:
    if len(word.value) < 6:
        return None
    if kind := cues.told_kind(word) or positions.placed_kind(word):
        return Span(kind, word.start, word.end)
    for sign in islice(_SIGN.finditer(word.value), _MOST_SIGNS):
        part = _bare(word.passage, word.start + sign.end(), word.value[sign.end() :])
        if is_unusual(part.value) and (kind := cues.named_kind(part) or positions.option_kind(part)):
            return Span(kind, part.start, part.end)
    return None


def _next_item(word: Candidate, last: Span | None) -> Span | None:
    """In a list or a folded value, the cue stands before the first item alone."""
    if last is None or not _BETWEEN_ITEMS.fullmatch(word.passage.text, last.end, word.start):
        return None
    value, length = word.value, last.end - last.start
    is_last_fold = length >= 40 and len(value) < length and not word.before().strip() and randomness.is_jumbled(value)
    is_alike = (len(value) == length or is_last_fold) and not re.search("[:=].", value.rstrip("="))
    if is_alike and (passwords.is_likely(value) or values.is_token(value)):
        return Span(last.kind, word.start, word.end)
    return None
