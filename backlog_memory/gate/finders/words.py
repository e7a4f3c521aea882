"""Secrets with no shape of their own: each unusual word is judged by what introduces it and by where it stands."""

import re
from collections.abc import Iterator
from itertools import islice

from backlog_memory.base.lazy import regex
from backlog_memory.gate.finders import cues, passwords, positions, randomness, values
from backlog_memory.gate.finders.armor import is_in_public_block
from backlog_memory.gate.finders.passage import INLINE_TAG, Passage, Span
from backlog_memory.gate.finders.rule import Candidate
from backlog_memory.gate.finders.triage import is_unusual
from backlog_memory.gate.finders.vocabulary import trim

# Ordinary words, with their punctuation, are passed over here, where that is cheapest.
_WORD = regex(r"""(?<![^\s"'`(|])(?![A-Za-z][a-z]{0,12}[.,;:]?(?:\s|$))[^\s"'`(|][^\s"'`|]{5,4095}""")
_QUOTES = "“”‘’„«»"  # noqa: RUF001
_SIGN = regex(r"(?!://)[:=>,]-?|CDATA\[")
_BETWEEN_ITEMS = regex(r"""[\s,"'`*-]{1,20}(?:(?:and|or|\d\d?[.)]) ["'`]?)?""")
# As in HOST:PORT:USER:VALUE and USER:VALUE:UID:GID.
_LOGIN_FIELDS = regex(r"[\w.-]+:\d{2,5}:[A-Za-z][\w.@-]*:([^:]+)$|[a-z][\w.-]*:([^:]+):\d+:\d+:")
_MAX_SIGNS = 8


def words(passage: Passage) -> Iterator[Span]:
    last = None
    for match in _WORD.finditer(_without_delimiters(passage.text)):
        if not is_unusual(match[0]) or passage.is_claimed(match.start(), match.start() + 1):
            continue
        word = _bare(passage, match.start(), match[0])
        span = _secret_in(word) or _emphasized_secret(word) or _secret_field(word) or _next_item(word, last)
        if span and not is_in_public_block(word):
            yield span
            last = span


def _without_delimiters(text: str) -> str:
    """Blank out quotes and tags, which is cheaper than compiling a pattern that knows them."""
    if "<" in text:
        text = re.sub(rf"</\w{{1,40}}>|{INLINE_TAG}", lambda tag: " " * len(tag[0]), text)
    for quote in _QUOTES:
        text = text.replace(quote, " ")
    return text


def _bare(passage: Passage, start: int, word: str) -> Candidate:
    """Return a word without the punctuation and the bold type around it."""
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
    kind = cues.told_kind(word) or positions.placed_kind(word)
    if kind and not _is_a_row(word):
        return Span(kind, word.start, word.end)
    for sign in islice(_SIGN.finditer(word.value), _MAX_SIGNS):
        part = _bare(word.passage, word.start + sign.end(), word.value[sign.end() :])
        if is_unusual(part.value) and (kind := cues.named_kind(part) or positions.option_kind(part)):
            return Span(kind, part.start, part.end)
    kind = cues.inherited_kind(word)
    return Span(kind, word.start, word.end) if kind else None


def _emphasized_secret(word: Candidate) -> Span | None:
    """Find a secret within marks of emphasis.

    Tried second, since a password may itself open and close with such a mark.
    """
    value = word.value.strip("*_~")
    opening = word.value.index(value)
    if not opening or not word.value.endswith(word.value[0]):
        return None
    return _secret_in(Candidate(word.passage, word.start + opening, word.start + opening + len(value)))


def _secret_field(word: Candidate) -> Span | None:
    fields = _LOGIN_FIELDS.match(word.value) if word.value.count(":") >= 3 else None
    if fields is None:
        return None
    start, end = fields.span(fields.lastindex or 0)
    is_password = passwords.is_likely(word.value[start:end])
    return Span("password", word.start + start, word.start + end) if is_password else None


def _is_a_row(word: Candidate) -> bool:
    """Tell whether a word is several cells of a table, each of which has its own heading."""
    commas = (word.start + comma.end() for comma in re.finditer("[,;]", word.value[:80]))
    return any(map(word.passage.heading, commas)) and bool(word.passage.heading(word.start))


def _next_item(word: Candidate, last: Span | None) -> Span | None:
    """Find a further secret after one that was found.

    In a list or a folded value, the cue stands before the first item alone.
    """
    if last is None or not _BETWEEN_ITEMS.fullmatch(word.passage.text, last.end, word.start):
        return None
    value, length = word.value, last.end - last.start
    is_last_fold = length >= 40 and len(value) < length and not word.before().strip() and randomness.is_jumbled(value)
    is_alike = (len(value) == length or is_last_fold) and not re.search("[:=].", value.rstrip("="))
    if is_alike and (passwords.is_likely(value) or values.is_token(value)):
        return Span(last.kind, word.start, word.end)
    return None
