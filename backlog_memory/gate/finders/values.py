"""Judging a value by itself: a stand-in, a reference, a name or a random token?"""

from backlog_memory.base.lazy import regex
from backlog_memory.gate.finders import languages
from backlog_memory.gate.finders.randomness import LONGEST_JUDGED, has_digit, is_drawn, is_mixed_case, wordiness

_STAND_IN_WORDS = (
    "example sample placeholder redacted changeme change-me change_me changeit replace dummy insert "
    "truncated fixme masked hidden omitted removed notreal not-a-real not_a_real _here -here foobar"
)
_STAND_INS = [form for word in _STAND_IN_WORDS.split() for form in (word, word.upper(), word.title())]
_SHORT_STAND_IN = regex(r"[Yy]our|YOUR|[Ff]ake|FAKE|[Tt]odo|TODO")
_MASK = regex(
    r"(?i:x{5}|(?-i:XXXX)|[_-]x{3}\b|^x+$)|\*{3}|\.{3}|…|•{3}|#{4}|_{4}|(.)\1{7}|^«\D*»$|^<.*>$|^\[.*\]$|^\{.*\}$|^[<{]\w"
)
_GENERIC = regex(
    r"(?i)(?:(?:my|the|some|a|new|old|db|test|mock|dev|demo|local|user|admin|root|app|super|top|secure|strong|wrong"
    r"|bad|valid|invalid|api|access|auth|client|jwt|bearer|refresh|github|secret|private)[-_ ]?){0,3}"
    r"(?:pass(?:word|wd|phrase)?|pwd?|secret|token\d?|key|credentials?|value|string|user(?:name)?)?"
)
_ORDINARY = frozenset(
    """required optional none null nil true false undefined empty blank unset unknown invalid valid expired missing
    wrong incorrect correct hashed encrypted rotated disabled enabled default same include omit always never yes
    string str text boolean number integer varchar bytes object array any read write inherit masked prompt ask
    postgres mysql redis guest test testing development production staging password environment keychain vault
    same-origin case-sensitive reset pending set""".split()  # noqa: SIM905
)
_REFERENCE = regex(
    r"^\$(?:[A-Z_][A-Z0-9_]*|[a-z_]+\d?|[a-z]+(?:[A-Z][a-z]+)+\d?|env:\w+)(?!\w)|\$[{(]|^\?[a-z]+\}?$|\{\{|#\{|<%|%\("
    r"|^%\w+%|(?:^|=)%[sv]\b|\{[a-z][a-z_]{2,}\d?\}|^\(\([\w.-]+|^([@%])\1?[A-Za-z][\w.]+\1\1?$|^!![a-z]+$"
    r"|^[a-z][\w+.-]{0,20}://|^(?:arn|vault|env|file|ssm|secrets?|keyring|kms|ref|sm|secretsmanager):"
    r"|^(?:pbkdf2_sha\d+\$|\{S?SHA\d*\})"
    r"|^(?:ENC\[|!vault|!secret|!Ref|@Microsoft\.KeyVault|\$(?:2[aby]|argon2\w+|scrypt|pbkdf2[\w-]*|[156y])\$)"
    r"|\]\(|^\[!|^\^[(\[\\]|^/\w.*\?|^[A-Z]:\\|^//[a-z0-9-]+\."
    r"|^--?[a-z][a-z-]+(?:-\d+|\d\.\d)?$|^--[a-z-]+="
)
_WORDS = regex(r"[^\W\d_]{1,20}(?:[-_][^\W\d_]{1,20}){0,8}(?:[-_]?v?\d|[-_]\d\d|[-_]20\d\d)?")
_VARIABLE = regex(
    r"[a-z]+\d{0,2}(?:[A-Z][a-z]+)*(?:Password|Pwd|Secret|Token|Key)(?:[A-Z][a-z]+)*V?\d?"
    r"|[*&:](?:[a-z]+\d?_)*(?:pass(?:word)?|secret|token|key)(?:_[a-z]+)*\d?"  # an anchor, or a query's parameter
)
_CREDENTIAL_WORD = regex(
    r"(?i)password|(?:^|[-_ ])(?:pass(?:wd|phrase)?|pwd?|secrets?|tokens?|cred(?:ential)?s?|key|auth)(?:$|[-_ ])"
)
_PATH = regex(r"(?:~|\.{1,2})?/[a-z.][\w.-]*(?:/[\w.@*-]*)*")
_BASE64 = regex(r"[A-Za-z0-9/]{24,}")
_CODE = regex(
    r"[&*@:]?[A-Za-z_$][\w$]*(?:(?:\??\.|::|->)[A-Za-z_$][\w$]*)*(?:\.?[(\[<].*|\{\}?|!(?:\(.*)?)?"
    r"|[\w@.-]+(?:/[\w@.:#{}*-]*)+|[\w.-]+\.[a-z]{2,5}(?::\d+)?"
)


def is_stand_in(value: str) -> bool:
    value = value[:LONGEST_JUDGED]
    return any(word in value for word in _STAND_INS) or bool(_MASK.search(value)) or _has_short_stand_in(value)


def _has_short_stand_in(value: str) -> bool:
    """Tell whether a value holds a short word for a placeholder.

    Four letters turn up in a long token by chance, so deep in a random stretch they mean nothing.
    """
    leads = (value[: word.start()] for word in _SHORT_STAND_IN.finditer(value))
    return any(len(lead) < 8 or not lead[-8:].isalnum() or wordiness(value) >= 0.5 for lead in leads)


def _names_a_secret(value: str) -> bool:
    """Tell whether a value only names a secret.

    Words about a credential, as in `db-password-v2`, `DEIN_PASSWORT` or `tu_contraseña`, are not one.
    """
    if _VARIABLE.fullmatch(value):
        return True
    if not _WORDS.fullmatch(value) or (has_digit(value) and is_mixed_case(value)):
        return False
    meanings = map(languages.meaning_of, languages.stems_in(value.lower()))
    return bool(_CREDENTIAL_WORD.search(" ".join([value, *meanings])))


def is_literal(value: str) -> bool:
    """Tell whether a value is neither a stand-in, nor a pointer to where the secret is kept, nor a word that describes
    one.
    """
    value = value[:LONGEST_JUDGED]
    if value.lower() in _ORDINARY or not any(char.isalnum() for char in value):
        return False
    if is_stand_in(value) or _GENERIC.fullmatch(value) or _names_a_secret(value):
        return False
    return not (_REFERENCE.search(value) or _is_path(value))


def _is_path(value: str) -> bool:
    """Tell whether a value is a path. One base64 key in 64 opens with a slash, too."""
    if not _PATH.fullmatch(value):
        return False
    return not (_BASE64.fullmatch(value) and is_mixed_case(value) and wordiness(value) < 0.6)


def looks_random(value: str, shortest: int = 16) -> bool:
    return is_drawn(value, shortest) and not is_stand_in(value)


def is_code(value: str) -> bool:
    """Tell whether a value is a call, a dotted or constant name, or a path."""
    if not _CODE.fullmatch(value[:LONGEST_JUDGED]) or looks_random(value):
        return False
    return any(mark in value for mark in ("(", "[", "<", ".", "/", "::", "->")) or (value.isupper() and "_" in value)


def is_documented_jwt(value: str) -> bool:
    return "IxMjM0NTY3ODkwIiwibmFtZSI6IkpvaG4" in value  # the claims of the sample at jwt.io


def is_token(value: str) -> bool:
    """Tell whether a value that the text calls a key or a token is one. Publishable keys are random too."""
    return looks_random(value) and is_literal(value) and not value.startswith("pk_")
