"""Secrets with no shape of their own: each unusual word is judged by what introduces it and by where it stands."""

import re
from collections.abc import Iterator
from itertools import islice

from backlog_memory.base.patterns import regex
from backlog_memory.gate import cues, values
from backlog_memory.gate.passage import HARMLESS_LEAD, INLINE_TAG, Detected, Passage, trim
from backlog_memory.gate.rule import Candidate, is_unusual
from backlog_memory.gate.tokens import is_in_public_block

_ACCOUNT = regex(
    r"log(?:ged|ging)?[ -]?[io]n|sign(?:ed)?[ -]?in|user|account|admin|root|auth|cred|connect|unlock|crypt|wi-?fi|ssid"
    r"|register|wpa\d?|community|unseal|keystore|protected| -u"
)
_LOGIN = regex(
    r"(?i)\b(?:log(?:ged|ging)?[ -]?[io]n|sign(?:ed)?[ -]?in|cred(?:ential)?s?|account|auth|access|unlock\w*"
    r"|unseal\w*|keystore|(?:en|de)crypt(?:ed)?)\b"
)
_PAIR = regex(r"[\w.@\\-]{2,60}?[:/%,](.+?)(?:@[\w.:/-]+)?")
_PASSWORD_ALONE = regex(r"(?!.*![A-Z]{1,2}\d+$|.*%[0-9A-F]{2}|.*@[0-9a-f]{6,}$)[A-Za-z][A-Za-z0-9!#%&*@_-]{11,31}")
_LOGIN_CALL = regex(
    r"(?i)(?:log_?[io]n|sign|auth|cred|connect|bind|begin|crypt|hmac|cipher|jwt|unlock|user|client|pdo|session|sender)"
    r"""(?: = )?[\w.:]{0,24} ?[(\[{](?:[^()]|\([^()]*\))*$"""
)
_CONSTRUCTOR = regex(r"""\b[A-Z]\w+\((?:["'][^"']*["'], ?){2}["']$""")
_LATER_ARGUMENT = regex(r""", ?[bu]?["']$""")
_FIRST_ARGUMENT = regex(
    r"""(?i)(?:client|api|init|initialize|hmac|hmac\.new|fernet|keyspec|authenticate|login)\((?:\[\]byte\()?b?["']$"""
)
_OPTION = regex(r"""(?:^|\s)(?:-[pPwWaAkKxXsNt]|/[pP]|-(?i:pw|pass\w*|auth)|--(?:auth|key|creds?|pwd?))[ :]["']?$""")
_USER_OPTION = regex(r"""(?:-[uU]|--user(?:name)?)[ =]["']?$""")
_NAMES_THE_USER = regex(r"""(?i)(?:user|account|add|create|-u|\bas|\bfor) +["'`]?$""")
_LETS_IN_WITH = regex(
    r"""(?i)(?:\bin as \S+ (?:with|using)|(?:\bin with \S+|with admin|with root) and"""
    r"""|protected with|"[\w.-]+") ["'`]?$"""
)
_SUPERUSER = regex(r"""(?i)(?:admin|root)["']? ["']?$""")
_ACCOUNT_COMMAND = regex(
    r"(?i)(?:[a-z][_-]?user|(?:add|create|net) user|user (?:add|create)|/user:\S+|-u|--user"
    r"|register|login|auth|community|wpa\d?)"
    r"""(?: +(?!(?:in|on|for|the|a|of|by|at|from|and|or|to|is|since|after)\b)[^\s-]\S{0,40}){0,3} +["']?$"""
)
# Commands and settings alike name a server, then a user, then the password.
_SERVER_AND_USER = regex(r"""(?:://[\w.:-]+/?|[a-z\]]:\d{2,5}) +(?:([a-z][\w.@-]+)(?<!ed|.s) +["']?)?$""")

# Ordinary words, with their punctuation, are passed over here, where that is cheapest.
_WORD = regex(r"""(?<![^\s"'`(|])(?![A-Za-z][a-z]{0,12}[.,;:]?(?:\s|$))[^\s"'`(|][^\s"'`|]{5,4095}""")
_QUOTES = "“”‘’„«»"  # noqa: RUF001
_SIGN = regex(r"(?!://)[:=>,]-?|CDATA\[")
_BETWEEN_ITEMS = regex(r"""[\s,"'`*-]{1,20}(?:(?:and|or|\d\d?[.)]) ["'`]?)?""")
# As in HOST:PORT:USER:VALUE and USER:VALUE:UID:GID.
_LOGIN_FIELDS = regex(r"[\w.-]+:\d{2,5}:[A-Za-z][\w.@-]*:([^:]+)$|[a-z][\w.-]*:([^:]+):\d+:\d+:")
_MAX_SIGNS = 8


def placed_kind(word: Candidate) -> str | None:
    near_account = bool(_ACCOUNT.search(word.lead[-80:].lower()))
    is_argument = word.lead.endswith(('"', "'")) and word.lead[:-1].rstrip(" bu").endswith((",", "("))
    previous = word.lead.rstrip(" \"'`*").rpartition(" ")[2]
    is_option = len(previous) > 1 and previous[0] in "-/"
    is_placed = (
        (is_argument and _is_in_call(word))
        or (is_option and _is_option(word, near_account))
        or (previous == "/" and _follows_slash(word))
        or (near_account and _follows_user(word))
        or _follows_server(word)
        or _needs_no_cue(word.value)
    )
    return "password" if is_placed and not word.is_called_harmless() else None


def option_kind(part: Candidate) -> str | None:
    """Return the kind of secret for a part of a word, as in `/p:VALUE` and `user ada on >VALUE`."""
    is_option = part.lead.lower().endswith((" /p:", " -p=", " -p:", " on >"))
    return "password" if is_option and values.is_likely_password(part.value) else None


def _is_key(value: str) -> bool:
    return values.is_token(value) and not values.is_id(value)


def _needs_no_cue(value: str) -> bool:
    """Tell whether a value is a password by its shape alone.

    Letters of both cases, several digits and a symbol in one word are hardly ever anything else.
    """
    last_field = value.rpartition(":")[2]
    if sum(map(str.isdigit, last_field)) < 2 or not any(mark in last_field for mark in "!#%&*@"):
        return False
    return bool(_PASSWORD_ALONE.fullmatch(last_field)) and values.is_unmistakable_password(last_field)


def _is_in_call(word: Candidate) -> bool:
    """Tell whether a value is an argument of a call, as in `ftp.login("ada", "VALUE")` and `Client("VALUE")`."""
    lead, value = word.lead, word.value
    is_key = _is_key(value)
    if not _LATER_ARGUMENT.search(lead[-5:]):
        is_login = lead[:-2].lower().endswith(("auth", "authenticate", "unlock")) and values.is_likely_password(value)
        return is_login or (is_key and bool(_FIRST_ARGUMENT.search(lead[-24:])))
    if values.is_unmistakable_password(value) or (values.is_sure_password(value) and _CONSTRUCTOR.search(lead)):
        return True
    return (is_key or values.is_likely_password(value)) and bool(_LOGIN_CALL.search(lead))


def _is_option(word: Candidate, near_account: bool) -> bool:
    """Tell whether a value follows an option, as in `-u ada -p VALUE`.

    A letter means something else to each program, so the value has to show it too.
    """
    if not _OPTION.search(word.lead[-16:]):
        return False
    if near_account:
        return values.is_likely_password(word.value) or _is_key(word.value)
    is_key = word.lead.endswith(" -k ") and values.is_token(word.value)
    is_name = values.is_dated_name(word.value) or word.lead.endswith(("mkdir -p ", "-t "))
    return is_key or (len(word.value) <= 40 and values.is_likely_password(word.value) and not is_name)


def _follows_slash(word: Candidate) -> bool:
    """Tell whether a value follows a user and a slash, as in `log in with ada / VALUE`."""
    if _LOGIN.search(word.lead):
        return values.is_possible_password(word.value)
    is_after_user = _ACCOUNT.search(word.lead.lower()) or "@" in word.lead[-40:]
    return values.is_likely_password(word.value) if is_after_user else values.is_sure_password(word.value)


def _follows_server(word: Candidate) -> bool:
    """Tell whether a value follows a server and a user, as in `mail.acme.io:587 ada:VALUE`."""
    before = word.before(80)
    may_name_a_server = any(":" in field[:-1] and not field[0].isdigit() for field in before.split()[-3:])
    server = _SERVER_AND_USER.search(before) if may_name_a_server else None
    if server is None or not word.ends_command():
        return False
    if server[1]:
        return values.is_sure_password(word.value)
    user, _, password = word.value.partition(":")
    return values.is_likely_password(password) and not HARMLESS_LEAD.search(user)


def _follows_user(word: Candidate) -> bool:
    """Tell whether a value follows a user, as in `credentials ada:VALUE` and `add_user ada VALUE`."""
    lead, value = word.lead, word.value
    is_login = bool(_LOGIN.search(lead[-60:]))
    if values.is_unmistakable_password(value):
        return True
    if (pair := _PAIR.fullmatch(value)) and "://" not in value:
        is_plain = is_login or _USER_OPTION.search(lead[-16:]) or (":" in value and values.is_mixed_case(pair[1]))
        return values.is_likely_password(pair[1]) if is_plain else values.is_unmistakable_password(pair[1])
    if not (values.is_likely_password(value) or _is_key(value)) or _NAMES_THE_USER.search(lead[-16:]):
        return False
    if values.is_sure_password(value) and (is_login or _SUPERUSER.search(lead[-16:])):
        return True
    is_told = _LETS_IN_WITH.search(lead) and (is_login or not values.is_dated_name(value))
    return bool(is_told or _ACCOUNT_COMMAND.search(lead))


def secret_words(passage: Passage) -> Iterator[Detected]:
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


def _secret_in(word: Candidate) -> Detected | None:
    if len(word.value) < 6:
        return None
    kind = cues.told_kind(word) or placed_kind(word)
    if kind and not _is_a_row(word):
        return Detected(kind, word.start, word.end)
    for sign in islice(_SIGN.finditer(word.value), _MAX_SIGNS):
        part = _bare(word.passage, word.start + sign.end(), word.value[sign.end() :])
        if is_unusual(part.value) and (kind := cues.named_kind(part) or option_kind(part)):
            return Detected(kind, part.start, part.end)
    kind = cues.inherited_kind(word)
    return Detected(kind, word.start, word.end) if kind else None


def _emphasized_secret(word: Candidate) -> Detected | None:
    """Find a secret within marks of emphasis.

    Tried second, since a password may itself open and close with such a mark.
    """
    value = word.value.strip("*_~")
    opening = word.value.index(value)
    if not opening or not word.value.endswith(word.value[0]):
        return None
    return _secret_in(Candidate(word.passage, word.start + opening, word.start + opening + len(value)))


def _secret_field(word: Candidate) -> Detected | None:
    fields = _LOGIN_FIELDS.match(word.value) if word.value.count(":") >= 3 else None
    if fields is None:
        return None
    start, end = fields.span(fields.lastindex or 0)
    is_password = values.is_likely_password(word.value[start:end])
    return Detected("password", word.start + start, word.start + end) if is_password else None


def _is_a_row(word: Candidate) -> bool:
    """Tell whether a word is several cells of a table, each of which has its own heading."""
    commas = (word.start + comma.end() for comma in re.finditer("[,;]", word.value[:80]))
    return any(map(word.passage.heading, commas)) and bool(word.passage.heading(word.start))


def _next_item(word: Candidate, last: Detected | None) -> Detected | None:
    """Find a further secret after one that was found.

    In a list or a folded value, the cue stands before the first item alone.
    """
    if last is None or not _BETWEEN_ITEMS.fullmatch(word.passage.text, last.end, word.start):
        return None
    value, length = word.value, last.end - last.start
    is_last_fold = length >= 40 and len(value) < length and not word.before().strip() and values.is_jumbled(value)
    is_alike = (len(value) == length or is_last_fold) and not re.search("[:=].", value.rstrip("="))
    if is_alike and (values.is_likely_password(value) or values.is_token(value)):
        return Detected(last.kind, word.start, word.end)
    return None
