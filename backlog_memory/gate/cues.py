"""Whether the words around a value call it a secret. The looser the tie, the more the value itself must show."""

import re

from backlog_memory.base.patterns import regex
from backlog_memory.gate import values
from backlog_memory.gate.assignments import is_secret_for
from backlog_memory.gate.passage import (
    COPULA,
    MENTIONS_HARMLESS,
    NAMES_PASSWORD,
    PASSWORD,
    PREPOSITION,
    SUFFIX,
    TOKEN,
    is_harmless_kind,
)
from backlog_memory.gate.rule import Candidate, names_a_credential

_CUE = regex(rf"(?i)({PASSWORD}|{TOKEN}){SUFFIX}(?![a-z])")
_ENCODED = regex(r"(?<![A-Za-z0-9+/])(?=[A-Za-z+/]*\d[A-Za-z+/]+\d)[A-Za-z0-9+/]{28,}")
# In "password reset" and "key file" the cue only says what the next noun is about.
_OTHER_SUBJECT = regex(
    r"(?i)(?! \w+=)[\s_.-]{0,3}(?:(?:name|id|file|path|hash|type|form|page|ref|url|size|rule|test|flow|bug|fix|pair"
    r"|ring|list|salt|hint|field|column|table|policy|manager|store|vault|prompt|length|rotation|version|check|change"
    r"|expiry|input|dialog|screen|link|grant|bucket|count|public|cache|alias|prefix|format|endpoint|service|refresh"
    r"|issuer|header|ttl|scope|user|owner)s?\b|reset\b(?! +to\b)|(?<=_)(?:changed|updated|expires|created))"
)
_OPENS = r"""[\s*_"'`(“‘„«「『\[]*$"""  # noqa: RUF001
_VERBS = r"is|was|are|were|as|now|still|just|currently|been|has|got|will|be|set|reset|changed|rotated|updated|to"
_IS = (
    r"(?:[\s*`\"']*(?:[:=→—]|=>|->| -)(?: ?[>|][-+]?(?=\s))?|['\]:]{0,3}</\w+>\s*<[td]d(?: [^<>]{1,40})?>"
    rf"|(?: *(?:\b(?:{_VERBS}|remains|becomes|became|here|reads|below|follows)\b|{COPULA})){{1,4}}[ ,、]*:?)"
)
_PREPOSITION = rf"(?:(?:for|of|on|in|from|to|at|with|we|that|used?|I)\b|{PREPOSITION})"
_OF_WHAT = rf"""(?: API)?(?:[`*"']* +\((?!pub).{{1,30}}\))?(?:[`*"']* +{_PREPOSITION}.{{0,60}}?)?"""
_NAMES = regex(rf"(?i)(?:{_OF_WHAT}(?:{_IS}|(?<=\))\n)|,?){_OPENS}")
# How code hands a literal to a name: as a default, a second argument, or through a setter or a typed declaration.
_NAMES_IN_CODE = regex(
    r"""["'\])}]*\s*(?:,|\|\||\?\?=?|or|\?:|\{|\(|(?:\.\w+\((?:\|_?\| ?|\(\) -> )?\)?){1,2}|\[\d*\] ?="""
    r"""|:? ?[\w&'\[\]?<> ]{1,24}?=(?: ?\w+\()?|= ?\w+\()\s*(?:\w*(?i:default|value|fallback)\w* ?[=:] ?)?"""
    r"""[bur@L]?["']$|(?:=["']?\$\{\w+)?:[-=]?$|[" ]?(?: ?[\w:]+="[^"]*")*>(?:<!\[CDATA\[)?$"""
)
_NEW_SUBJECT = r"[.!?] (?!(?:the )?(?:new|current|it)\b)|。|\b(?:so|and|but|because|while|when) (?:the|its|our)\b"
_INTRODUCES = regex(
    rf"(?i)(?:(?!{_NEW_SUBJECT}).){{0,80}}?(?:{_IS}|\b(?:with|use|using|try|en|para|na|на)\b|\(){_OPENS}"
)
_ENDS_IN_A_VERB = regex(r"""[\w ]{0,50} [^\W\d_]{4,20} ["'`*]*""")  # a shorter word is a preposition
_ARGUMENTS = regex(
    r"""(?:: !!?\w+|: &\w+| +(?!(?:in|on|for|the|an?|of|by|at|from|and|or|via|since)\b)\S{1,40}){1,4} +["']?$"""
)
_ISSUED_KIND = regex(r"(?i)(?:api|app|service|access|auth)[ _-]?$")
_REST_OF_NAME = regex(r" ?(?:_[A-Za-z0-9]{1,16}){1,2}=")
_HEADS_SETTINGS = regex(rf"(?i)({PASSWORD}|secrets?|tokens?|api[ _-]?keys?)(?: (?:for|of) [\w -]{{1,40}})?[:.]?$")
_SETTING_NAME = regex(r""" *(?:[a-z]+ )?([\w.-]+) ?[:=] ?["']?""")
_SETTING = regex(r"[\w.\[\]-]+(?:=[^=]|:)")
_NAMES_AFTERWARDS = regex(
    r"""(?i)[\s"'`*]*(?:(?:as|is|was|for|still|ist|est|es|é) (?:the|its|my|our|their|a|das|l[ae]) +(?:[\w-]+ +){0,3}"""
    r"""|(?:\(|as|als|comme|como|作为|是|が|を) *(?:\w+ +)?)"""
)


def told_kind(word: Candidate) -> str | None:
    if not names_a_credential(f"{word.lead} {word.tail}") or not _could_be_secret(word.value):
        return None
    if name := _name_afterwards(word):
        return None if word.is_called_harmless() else _kind(name)
    for cue in _cues(word):
        gap = word.lead[cue.end() :]
        is_subject = not _OTHER_SUBJECT.match(gap)
        if _is_near(cue, gap, word) or (is_subject and (_is_named(cue, gap, word) or _is_introduced(cue, gap, word))):
            return None if word.is_called_harmless() else _kind(cue[1])
    return None


def named_kind(part: Candidate) -> str | None:
    """Return the kind of secret for a part of a word, which only a cue right before it makes a secret."""
    if not names_a_credential(part.lead[-48:]) or not _could_be_secret(part.value):
        return None
    for cue in _cues(part):
        gap = part.lead[cue.end() :]
        is_named = len(gap) <= 20 and not _OTHER_SUBJECT.match(gap) and _is_named(cue, gap, part)
        is_in_name = _REST_OF_NAME.fullmatch(gap) and not _OTHER_SUBJECT.search(gap)
        if is_named or (is_in_name and _is_introduced(cue, gap, part)):
            return None if part.is_called_harmless() else _kind(cue[1])
    return None


def inherited_kind(word: Candidate) -> str | None:
    """Return the kind of secret that a comment or a parent, such as `tokens:`, gives the setting under it."""
    above = word.passage.line_above(word.start)
    is_comment = above.startswith(("#", "//"))
    if not (is_comment or above.endswith(("s:", "S:"))) or not names_a_credential(above):
        return None
    heading = _HEADS_SETTINGS.search(above)
    setting = _SETTING_NAME.fullmatch(word.before())
    if heading is None or setting is None:
        return None
    if _OTHER_SUBJECT.search(setting[1]) or is_harmless_kind(_qualifier(heading), heading[1]):
        return None
    is_secret = (
        values.is_likely_password(word.value) if _kind(heading[1]) == "password" else values.is_token(word.value)
    )
    return _kind(heading[1]) if is_secret and not word.is_called_harmless() else None


def _could_be_secret(value: str) -> bool:
    return values.is_possible_password(value) or values.is_token(value)


def _cues(word: Candidate) -> list[re.Match[str]]:
    """Find the cues before a value. Random text spells a short cue now and then, so it is blanked out."""
    lead = _ENCODED.sub(lambda run: "#" * len(run[0]), word.lead)
    return [cue for cue in _CUE.finditer(lead) if not is_harmless_kind(_qualifier(cue), cue[1])]


def _qualifier(cue: re.Match[str]) -> str:
    return cue.string[: cue.start()]


def _kind(name: str) -> str:
    return "password" if NAMES_PASSWORD.fullmatch(name) else "told-secret"


def _name_afterwards(word: Candidate) -> str | None:
    """Find a cue after the value, as in `use VALUE as the password`."""
    tail = re.split(r"[.!?] |。", word.tail)[0]
    if not names_a_credential(tail) or not (cue := _CUE.search(tail)):
        return None
    if _OTHER_SUBJECT.match(tail, cue.end()) or is_harmless_kind(_qualifier(cue), cue[1]):
        return None
    is_password = _kind(cue[1]) == "password"
    if not _NAMES_AFTERWARDS.fullmatch(_qualifier(cue)) or re.match(r" ?[:=]", tail[cue.end() :]):
        fits = is_password and values.is_unmistakable_password(word.value)
    elif is_password:
        fits = values.is_possible_password(word.value)
    else:
        fits = cue[1].lower().startswith(("secret", "token", "key")) and values.is_token(word.value)
    return cue[1] if fits else None


def _is_named(cue: re.Match[str], gap: str, word: Candidate) -> bool:
    """Tell whether a cue names the value, as in `the password for staging is VALUE` and `getenv("TOKEN", "VALUE")`."""
    if not (_NAMES.match(gap) or _NAMES_IN_CODE.match(gap)) or _opens_something_else(gap, word):
        return False
    if _kind(cue[1]) == "password":
        # Alone, these are also a verb, and a command that takes a user's name.
        is_vague = cue[0].lower() in ("pass", "passwd") and not gap.strip() and not _qualifier(cue).endswith("_")
        return values.is_likely_password(word.value) if is_vague else values.is_possible_password(word.value)
    is_unusual = values.is_token(word.value) or values.is_likely_password(word.value)
    is_credential = values.is_unmistakable_password(word.value) or is_secret_for(cue[1], _qualifier(cue), word.value)
    return is_unusual and is_credential and not values.counts_up(word.value)


def _opens_something_else(gap: str, word: Candidate) -> bool:
    """Tell whether a word after a cue opens the next setting, or the line of output that follows a prompt."""
    if "\n" not in gap:
        return gap.isspace() and bool(re.match(r"\[?[A-Za-z_]{3,}=\w", word.value))
    if _SETTING.match(word.value + word.after(1)):
        return True
    is_followed = re.match(r",? [^\W_]", word.after(3))
    return bool(is_followed) and not (values.is_likely_password(word.value) or values.is_token(word.value))


def _is_introduced(cue: re.Match[str], gap: str, word: Candidate) -> bool:
    """Tell whether a cue leads up to the value, as in `the password that ops gave me today: VALUE`."""
    stands_alone = "\n" in gap and not word.after().strip("`\"' \r")
    is_argument = _ARGUMENTS.match(gap) and word.ends_command()
    is_tied = stands_alone or is_argument or _INTRODUCES.match(gap) or _follows_foreign_verb(cue, gap, word)
    if not is_tied or MENTIONS_HARMLESS.search(gap):
        return False
    if _kind(cue[1]) == "password" or cue[1].lower().startswith(("secret", "cred")):
        is_phrase = cue[1].lower() == "passphrase" and values.is_possible_password(word.value)
        is_likely = values.is_likely_password(word.value) and not values.counts_up(word.value)
        return is_phrase or is_likely or _is_no_id(word.value)
    is_issued = _ISSUED_KIND.search(_qualifier(cue)) and values.is_token(word.value)
    return cue[1].lower().startswith(("token", "key")) and bool(is_issued or _is_no_id(word.value))


def _follows_foreign_verb(cue: re.Match[str], gap: str, word: Candidate) -> bool:
    """Tell whether a value follows a cue in another language.

    Only a few verbs of other languages are known, so any word of the same clause may be one.
    """
    is_translated = cue[0].lower() not in word.before(len(word.lead) + 40).lower()
    return is_translated and bool(_ENDS_IN_A_VERB.fullmatch(gap)) and not values.is_dated_name(word.value)


def _is_no_id(value: str) -> bool:
    is_short_hash = values.is_hex(value) and len(value) < 32
    return values.is_token(value) and _is_one_piece(value) and not (is_short_hash or values.is_id(value))


def _is_near(cue: re.Match[str], gap: str, word: Candidate) -> bool:
    """Judge a value that is near a cue.

    The value only stands near the word, so it must be something that no name, hash or id looks like.
    """
    value = word.value
    if values.is_id(value):
        return False
    if _kind(cue[1]) == "password":
        return values.is_sure_password(value) and ("\n" not in gap or values.is_unmistakable_password(value))
    if cue[1].lower().startswith(("secret", "cred", "token")) and values.is_unmistakable_password(value):
        return True
    if len(gap) > 70 or "\n" in gap or MENTIONS_HARMLESS.search(gap) or len(value) < 20:
        return False
    return _is_one_piece(value) and values.is_mixed_case(value) and values.wordiness(value) < 0.4


def _is_one_piece(value: str) -> bool:
    return ":" not in value and "=" not in value.rstrip("=")
