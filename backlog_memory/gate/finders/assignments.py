"""Secrets that are assigned to a telling name, in code, settings, logs or links."""

import re
from collections.abc import Iterator

from backlog_memory.base.lazy import regex
from backlog_memory.gate.finders import values
from backlog_memory.gate.finders.rule import Span, before
from backlog_memory.gate.finders.vocabulary import (
    HINTS,
    NAMES_PASSWORD,
    NOT_A_SECRET_NAME,
    PASSWORD,
    SUFFIX,
    TOKEN,
    mentions_a_credential,
    trim,
)

_BARE = r"""[^\s"'`]{1,130}"""  # enough to judge by; reading on from every name in a long line would be slow
_VALUE = rf"""(?:\\?"([^"\n]{{1,4096}}?)\\?"|'([^'\n]{{1,4096}})'|`([^`\n]{{1,4096}})`|({_BARE}))"""
# Far cheaper to compile than the pattern that it guards.
_MAY_ASSIGN = regex(rf"""(?:{"|".join(HINTS)})[\w.-]{{0,30}}[\\"'`*\]]{{0,3}}[ \t]*[:=>]""")
_ASSIGNMENT = regex(
    rf"""(?i)({PASSWORD}|{TOKEN}){SUFFIX}[\\"'`*\]]{{0,3}}[ \t]*(:=|=>|==?|:|>)(?:\*\*(?= ))?[ \t]*(?={_VALUE})"""
)
_REST_OF_WORD = regex(r"""[^\s"'`]{1,4096}""")
_DOUBLE_QUOTED, _SINGLE_QUOTED, _BACKTICKED, _UNQUOTED = 3, 4, 5, 6  # the value's groups in _ASSIGNMENT


def assignments(text: str, lowered: str) -> Iterator[Span]:
    if not mentions_a_credential(lowered) or not _MAY_ASSIGN.search(lowered):
        return
    covered = 0
    for match in _ASSIGNMENT.finditer(text):
        start = match.start(group := match.lastindex or 0)
        if start >= covered and _holds_a_secret(match, group):
            covered = start + len(trim(_whole_word(text, start)) if group == _UNQUOTED else match[group])
            yield Span("password" if NAMES_PASSWORD.fullmatch(match[1]) else "assigned-secret", start, covered)


def _holds_a_secret(match: re.Match[str], group: int) -> bool:
    name, sign, lead = match[1], match[2], before(match, 30)
    if sign == ">" and not ("<" in lead and "</" in match[group]):  # not an XML element after all
        return False
    value = trim(match[group]) if group == _UNQUOTED else match[group]
    # In NAME=value and NAME: "value" even a plain word is the password itself. After a bare colon it may be prose.
    tight = sign in ("=", ">") and not match.string[match.start(2) - 1].isspace() and match.start(group) == match.end(2)
    is_exact = tight or group in (_DOUBLE_QUOTED, _SINGLE_QUOTED)
    return is_secret_for(name, lead, value) or (is_exact and _is_plain_password(name, lead, value, quoted=not tight))


def _is_plain_password(name: str, lead: str, value: str, *, quoted: bool) -> bool:
    if not NAMES_PASSWORD.fullmatch(name) or _is_bare_pass(name, lead) or len(value) < (4 if quoted else 6):
        return False
    is_passphrase = name.lower() == "passphrase" and value.islower() and len(value.split()) >= 4
    names_a_variable = not quoted and re.search(r"(?i)[a-z_](?:pass(?:word)?|pwd?|hash)$|^pass\w+$", value)
    return (
        values.is_literal(value)
        and (" " not in value or is_passphrase)
        and not (values.is_code(value) or names_a_variable)
    )


def _is_bare_pass(name: str, lead: str) -> bool:
    """By itself the word is as often about tests."""
    return name.lower() == "pass" and not lead[-1:].strip()


def is_secret_for(name: str, lead: str, value: str) -> bool:
    """`name` is the telling word, and `lead` the text before it. The vaguer they are, the more the value must show."""
    if NOT_A_SECRET_NAME.search(lead[-16:]):
        return False
    if NAMES_PASSWORD.fullmatch(name):
        return values.could_be_password(value) or values.is_token(value)
    name, ends_a_longer_name = name.lower(), lead[-1:].isalpha() or lead[-1:] in ("_", "-")
    if name.startswith(("session", "sig")) or (name == "key" and not lead.strip()):
        return values.is_token(value) and not values.is_uuid(value) and not values.is_hex(value)
    if values.is_token(value):
        return True
    if not (name.startswith(("secret", "cred")) or ends_a_longer_name):
        return False
    is_resource_name = name == "key" or re.fullmatch(r"[a-z0-9]+(?:[-_./][a-z0-9]+)+", value)
    return values.is_surely_password(value) or (
        not is_resource_name and len(value) >= 8 and values.could_be_password(value)
    )


def _whole_word(text: str, start: int) -> str:
    word = _REST_OF_WORD.match(text, start)
    return word[0] if word else ""
