"""Whether a value that nothing names stands where a password goes: after a user, in a login call or a command."""

from backlog_memory.base.lazy import regex
from backlog_memory.gate.finders import passwords, randomness, values
from backlog_memory.gate.finders.rule import Candidate
from backlog_memory.gate.finders.vocabulary import HARMLESS_LEAD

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
    return "password" if is_option and passwords.is_likely(part.value) else None


def _is_key(value: str) -> bool:
    return values.is_token(value) and not randomness.is_id(value)


def _needs_no_cue(value: str) -> bool:
    """Tell whether a value is a password by its shape alone.

    Letters of both cases, several digits and a symbol in one word are hardly ever anything else.
    """
    last_field = value.rpartition(":")[2]
    if sum(map(str.isdigit, last_field)) < 2 or not any(mark in last_field for mark in "!#%&*@"):
        return False
    return bool(_PASSWORD_ALONE.fullmatch(last_field)) and passwords.is_unmistakable(last_field)


def _is_in_call(word: Candidate) -> bool:
    """Tell whether a value is an argument of a call, as in `ftp.login("ada", "VALUE")` and `Client("VALUE")`."""
    lead, value = word.lead, word.value
    is_key = _is_key(value)
    if not _LATER_ARGUMENT.search(lead[-5:]):
        is_login = lead[:-2].lower().endswith(("auth", "authenticate", "unlock")) and passwords.is_likely(value)
        return is_login or (is_key and bool(_FIRST_ARGUMENT.search(lead[-24:])))
    if passwords.is_unmistakable(value) or (passwords.is_sure(value) and _CONSTRUCTOR.search(lead)):
        return True
    return (is_key or passwords.is_likely(value)) and bool(_LOGIN_CALL.search(lead))


def _is_option(word: Candidate, near_account: bool) -> bool:
    """Tell whether a value follows an option, as in `-u ada -p VALUE`.

    A letter means something else to each program, so the value has to show it too.
    """
    if not _OPTION.search(word.lead[-16:]):
        return False
    if near_account:
        return passwords.is_likely(word.value) or _is_key(word.value)
    is_key = word.lead.endswith(" -k ") and values.is_token(word.value)
    is_name = passwords.is_dated_name(word.value) or word.lead.endswith(("mkdir -p ", "-t "))
    return is_key or (len(word.value) <= 40 and passwords.is_likely(word.value) and not is_name)


def _follows_slash(word: Candidate) -> bool:
    """Tell whether a value follows a user and a slash, as in `log in with ada / VALUE`."""
    if _LOGIN.search(word.lead):
        return passwords.is_possible(word.value)
    is_after_user = _ACCOUNT.search(word.lead.lower()) or "@" in word.lead[-40:]
    return passwords.is_likely(word.value) if is_after_user else passwords.is_sure(word.value)


def _follows_server(word: Candidate) -> bool:
    """Tell whether a value follows a server and a user, as in `mail.acme.io:587 ada:VALUE` and `https://files.acme.io
    ada VALUE`.
    """
    before = word.before(80)
    may_name_a_server = any(":" in field[:-1] and not field[0].isdigit() for field in before.split()[-3:])
    server = _SERVER_AND_USER.search(before) if may_name_a_server else None
    if server is None or not word.ends_command():
        return False
    if server[1]:
        return passwords.is_sure(word.value)
    user, _, password = word.value.partition(":")
    return passwords.is_likely(password) and not HARMLESS_LEAD.search(user)


def _follows_user(word: Candidate) -> bool:
    """Tell whether a value follows a user, as in `credentials ada:VALUE` and `add_user ada VALUE`."""
    lead, value = word.lead, word.value
    is_login = bool(_LOGIN.search(lead[-60:]))
    if passwords.is_unmistakable(value):
        return True
    if (pair := _PAIR.fullmatch(value)) and "://" not in value:
        is_plain = is_login or _USER_OPTION.search(lead[-16:]) or (":" in value and randomness.is_mixed_case(pair[1]))
        return passwords.is_likely(pair[1]) if is_plain else passwords.is_unmistakable(pair[1])
    if not (passwords.is_likely(value) or _is_key(value)) or _NAMES_THE_USER.search(lead[-16:]):
        return False
    if passwords.is_sure(value) and (is_login or _SUPERUSER.search(lead[-16:])):
        return True
    is_told = _LETS_IN_WITH.search(lead) and (is_login or not passwords.is_dated_name(value))
    return bool(is_told or _ACCOUNT_COMMAND.search(lead))
