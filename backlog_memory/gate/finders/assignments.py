"""Secrets that are assigned to a telling name, in code, settings, logs or links."""

import re
from collections.abc import Iterator

from backlog_memory.base.lazy import regex
from backlog_memory.gate.finders import passwords, randomness, values
from backlog_memory.gate.finders.passage import BREAK, Passage, Span
from backlog_memory.gate.finders.rule import Candidate
from backlog_memory.gate.finders.triage import HINTS
from backlog_memory.gate.finders.vocabulary import (
    NAMES_PASSWORD,
    PASSWORD,
    SUFFIX,
    TOKEN,
    is_harmless_kind,
    trim,
)

_BARE = r"""[^\s"'`]{1,130}"""  # enough to judge by; reading on from every name in a long line would be slow
_VALUE = rf"""(?:"([^"\n]{{1,4096}})"|'([^'\n]{{1,4096}})'|`([^`\n]{{1,4096}})`|({_BARE}))"""
# Far cheaper to compile than the pattern that it guards.
_MAY_ASSIGN = regex(rf"""(?:{"|".join(HINTS)})[\w.-]{{0,30}}["'`*\]]{{0,3}}[ \t]*[:=>]""")
_ASSIGNMENT = regex(
    rf"""(?i)({PASSWORD}|{TOKEN}){SUFFIX}["'`*\]]{{0,3}}[ \t]*(:=|=>|==?|:|>)(?:\*\*(?= ))?[ \t]*(?={_VALUE})"""
)
# A name and its value as two fields: a Kubernetes variable, a Terraform default, XML attributes, a property list.
_MAY_PAIR = regex(r"""(?:pass|pw|secret|token|key)(?s:.){0,240}?(?:(?:value|default)"? {0,9}[:=]|<(?:string|value)>)""")
_PAIR = regex(
    rf"""(?i)({PASSWORD}|{TOKEN}){SUFFIX}(?:["',:{{ >]|</\w{{1,9}}>|\w{{1,20}}="\w{{1,20}}"){{0,4}}\s{{0,40}}"""
    r"(?:(?:type|description|sensitive)\b[^\n]{1,80}\n\s{0,9}){0,3}"
    r"""(?:"?\w{0,9}(?:value|default)"? {0,9}[:=] ?|<(?:string|value)>)["']?([^\s"'`<]{5,500}[^\s"'`<,}])"""
)
_SECRET_KIND = regex(r"(?i)(?:wi-?fi|wpa\d?|shared|api|access|secret|master|encryption|signing|auth\w*)[ -]$")
_RESOURCE_NAME = regex(r"[a-z0-9]+(?:[-_./][a-z0-9]+)+")
_REST_OF_WORD = regex(r"""[^\s"'`]{1,4096}""")
_DOUBLE_QUOTED, _SINGLE_QUOTED, _BACKTICKED, _UNQUOTED = 3, 4, 5, 6  # the value's groups in _ASSIGNMENT


def assignments(passage: Passage) -> Iterator[Span]:
    if not _MAY_ASSIGN.search(passage.lowered):
        return
    text, covered = passage.text, 0
    for match in _ASSIGNMENT.finditer(text):
        start = match.start(group := match.lastindex or 0)
        if start >= covered and _holds_a_secret(match, group, passage):
            covered = start + len(trim(_whole_word(text, start)) if group == _UNQUOTED else match[group])
            yield Span("password" if NAMES_PASSWORD.fullmatch(match[1]) else "assigned-secret", start, covered)


def pairs(passage: Passage) -> Iterator[Span]:
    if not passage.mentions(("value", "default", "<string>")) or not _MAY_PAIR.search(passage.lowered):
        return
    for match in _PAIR.finditer(passage.text):
        if is_secret_for(match[1], Candidate(passage, *match.span(1)).before(30), match[2]):
            yield Span("labelled-secret", *match.span(2))


def _holds_a_secret(match: re.Match[str], group: int, passage: Passage) -> bool:
    name, sign = match[1], match[2]
    lead = passage.in_english(Candidate(passage, *match.span(1)).before(30))
    is_in_reference = "arn:" in Candidate(passage, *match.span(1)).before(90).rpartition(" ")[2]
    is_no_element = sign == ">" and not ("<" in lead and "</" in match[group])
    if is_no_element or is_in_reference or is_harmless_kind(lead, name):
        return False
    value = trim(match[group]) if group == _UNQUOTED else match[group]
    # In NAME=value and NAME: "value" even a plain word is the password itself. After a bare colon it may be prose.
    tight = sign in ("=", ">") and not match.string[match.start(2) - 1].isspace() and match.start(group) == match.end(2)
    is_quoted = group in (_DOUBLE_QUOTED, _SINGLE_QUOTED)
    is_variable = name.isupper() and lead.endswith("_") and not Candidate(passage, *match.span(group)).after().strip()
    is_exact = tight or is_quoted or (is_variable and value.islower())
    return is_secret_for(name, lead, value) or (is_exact and _is_plain_password(name, lead, value, quoted=is_quoted))


def _is_plain_password(name: str, lead: str, value: str, *, quoted: bool) -> bool:
    if not NAMES_PASSWORD.fullmatch(name) or _is_bare_pass(name, lead) or len(value) < (4 if quoted else 6):
        return False
    is_passphrase = name.lower() == "passphrase" and value.islower() and len(value.split()) >= 4
    names_a_variable = not quoted and re.search(r"(?i)[a-z_](?:pass(?:word)?|pwd?|hash)$|^pass\w+$", value)
    # Two joined words, capitals or another alphabet tell the reader, in some language, what to put there.
    is_instruction = value.isupper() or not value.isascii() or "_" in value or "-" in value
    is_instruction = is_instruction and not randomness.has_digit(value)
    is_one_word = " " not in value and BREAK not in value and not is_instruction
    return (
        values.is_literal(value) and (is_one_word or is_passphrase) and not (values.is_code(value) or names_a_variable)
    )


def _is_bare_pass(name: str, lead: str) -> bool:
    """Tell whether a name is just `pass`. By itself the word is as often about tests."""
    return name.lower() == "pass" and not lead[-1:].strip()


def is_secret_for(name: str, lead: str, value: str) -> bool:
    """Judge a value by the name that it is given.

    `name` is the telling word, and `lead` the text before it. The vaguer they are, the more the value must show.
    """
    if is_harmless_kind(lead, name):
        return False
    if NAMES_PASSWORD.fullmatch(name):
        return passwords.is_possible(value) or values.is_token(value)
    name, ends_a_longer_name = name.lower(), lead[-1:].isalpha() or lead[-1:] in ("_", "-")
    if name == "key" and re.fullmatch(r"(?:0x)?(?:[0-9A-F]{16}|[0-9A-F]{40})", value):  # as GnuPG names a key
        return False
    if name.startswith(("session", "sig")) or (name == "key" and not lead.strip()):
        return values.is_token(value) and not randomness.is_uuid(value) and not randomness.is_hex(value)
    if values.is_token(value):
        return True
    if name in ("key", "token") and _SECRET_KIND.search(lead[-16:]):
        return passwords.is_likely(value)
    if not (name.startswith(("secret", "cred")) or ends_a_longer_name):
        return False
    is_resource_name = name == "key" or value.count(":") > 1 or _RESOURCE_NAME.fullmatch(value)
    return passwords.is_sure(value) or (not is_resource_name and len(value) >= 8 and passwords.is_possible(value))


def _whole_word(text: str, start: int) -> str:
    word = _REST_OF_WORD.match(text, start)
    return word[0] if word else ""
