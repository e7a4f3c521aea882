"""Secrets that someone tells in a sentence."""

import re
from collections.abc import Iterator

from backlog_memory.base.lazy import regex
from backlog_memory.gate.finders import values
from backlog_memory.gate.finders.rule import Span, after, before
from backlog_memory.gate.finders.tokens import HARMLESS_LEAD
from backlog_memory.gate.finders.vocabulary import (
    HINTS,
    NAMES_PASSWORD,
    NOT_A_SECRET_NAME,
    PASSWORD,
    TOKEN,
    mentions_a_credential,
    trim,
)

_SPOKEN_HINTS = (*HINTS, "log")
# Ordinary words, with their punctuation, are passed over here, where that is cheapest.
_WORD = r"""(?<![^\s"'`(|“‘])(?![A-Za-z]{1,19}[.,;:]?\s)[^\s"'`(|“‘][^\s"'`|”’]{5,4095}"""  # noqa: RUF001
_NAMES_TOKEN = regex(rf"(?i)(?:{TOKEN})(?![a-z])")
_NAMES_LOGIN = regex(r"(?i)\b(?:log(?:ged)?[ -]?in|sign(?:ed)?[ -]?in|cred(?:ential)?s?)\b")
_LINK = (
    r"(?: \(.{1,30}\))?(?: (?:for|of|on|in|from|to|at|we|that|used?|I)\b.{0,60}?)?"
    r"(?:[\s*]*(?:[:=→—]|->| -)|(?: (?:is|was|are|were|as|now|still|just|currently|been|has|got|will|be"
    r"|set|reset|changed"
    r"|rotated|updated|to|remains|becomes|became|here|reads)\b){1,4}:?)"
)
_CLOSE = r"""[\s*"'`(“‘]*$"""  # noqa: RUF001
_TELLS_PASSWORD = regex(rf"(?i)(?:(?:{PASSWORD}){_LINK}|(?:pass(?:word|wd|phrase|code)|\bpwd?\b),?){_CLOSE}")
_TELLS_TOKEN = regex(rf"(?i)(?:secret|token|credential|key|\bPAT)(?:{_LINK})?{_CLOSE}")
_TOLD_AFTERWARDS = regex(
    r"""(?i)^[\s"'`*]*(?:as|is|was|for) (?:the|its|my|our|their|a) (?:[\w-]+ ){0,3}(pass|secret|token|key)"""
)


def sentences(text: str, lowered: str) -> Iterator[Span]:
    if not mentions_a_credential(lowered, _SPOKEN_HINTS):
        return
    for match in re.finditer(_WORD, text):
        value = trim(match[0])
        bold = 2 if value.startswith("**") and value.endswith("**") else 0
        value = value[bold : len(value) - bold]
        if len(value) >= 6 and not (value.isalpha() and len(value) < 20) and (kind := _told_kind(value, match)):
            yield Span(kind, match.start() + bold, match.start() + bold + len(value))


def _told_kind(value: str, match: re.Match[str]) -> str | None:
    lead, tail = before(match, 100), after(match)
    if not mentions_a_credential(f"{lead} {tail}".lower(), _SPOKEN_HINTS):
        return None
    called = found[1].lower() if (found := _TOLD_AFTERWARDS.match(tail)) else ""
    if _is_told_password(value, lead, called) or (_NAMES_LOGIN.search(lead[-60:]) and _is_login_pair(value, lead)):
        return "password"
    return "told-secret" if _is_told_token(value, lead, called) else None


def _is_told_password(value: str, lead: str, called: str) -> bool:
    """`called` is the word in `VALUE is the ...`, if the sentence goes on like that."""
    if called != "pass" and not NAMES_PASSWORD.search(lead):
        return False
    if called or _TELLS_PASSWORD.search(lead):
        return values.could_be_password(value)
    return values.is_surely_password(value) and not HARMLESS_LEAD.search(lead[-40:])


def _is_told_token(value: str, lead: str, called: str) -> bool:
    if lead.lower().rstrip("`\"' ").endswith(("secret is", "secret was")) and values.is_surely_password(value):
        return True
    if len(value) < 16 or not (called or _NAMES_TOKEN.search(lead[-70:])) or not values.is_token(value):
        return False
    if called or HARMLESS_LEAD.search(lead[-40:]):
        return bool(called)
    if told := _TELLS_TOKEN.search(lead):
        return not NOT_A_SECRET_NAME.search(lead[: told.start()])
    # It only stands near the word, so it must be something that no hash or id looks like.
    is_one_piece = ":" not in value and "=" not in value.rstrip("=")
    return is_one_piece and len(value) >= 20 and values.is_mixed_case(value) and values.wordiness(value) < 0.4


def _is_login_pair(value: str, lead: str) -> bool:
    """As in `log in with admin / PASSWORD` and `credentials admin:PASSWORD`."""
    paired = re.search(r"""\w["'`]? / ["'`]?$""", lead) and values.could_be_password(value)
    return bool(paired) or values.is_surely_password(re.sub(r"^[\w.@-]{2,40}[:/]", "", value))
