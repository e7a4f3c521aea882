"""Judging a value by itself: a stand-in, a reference, a name, a password or a random token?"""

import re

from backlog_memory.base.lazy import regex

_STAND_IN_WORDS = (
    "example sample placeholder redacted changeme change-me change_me changeit replace dummy insert "
    "fixme masked hidden omitted removed notreal not-a-real not_a_real _here -here foobar"
)
_STAND_INS = [form for word in _STAND_IN_WORDS.split() for form in (word, word.upper(), word.title())]
_SHORT_STAND_IN = regex(r"[Yy]our|YOUR|[Ff]ake|FAKE|[Tt]odo|TODO")
_MASK = regex(
    r"(?i:x{5}|(?-i:XXXX)|[_-]x{3}\b|^x+$)|\*{3}|\.{3}|…|•{3}|#{4}|_{4}|(.)\1{7}|^<.*>$|^\[.*\]$|^\{.*\}$|^[<{]\w"
)
_COUNTING = regex(r"(?i)abcdefgh|0123456789|1234567890")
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
    r"^\$(?:[A-Z_][A-Z0-9_]*|[a-z_]+|[a-z]+(?:[A-Z][a-z]+)+|env:\w+)(?!\w)|\$[{(]|\{\{|#\{|<%|%\(|^%\w+%|^%[sv]$"
    r"|^[a-z][\w+.-]{0,20}://|^(?:arn|vault|env|file|ssm|secrets?|keyring|kms|ref|sm|secretsmanager):"
    r"|^(?:ENC\[|!vault|!secret|!Ref|@Microsoft\.KeyVault|\$(?:2[aby]|argon2\w+|scrypt|pbkdf2[\w-]*|[156y])\$)"
    r"|^[A-Z]:\\|^--?[a-z][a-z-]+(?:-\d+)?$"
)
_PATH = regex(r"(?:~|\.{1,2})?/[a-z.][\w.-]*(?:/[\w.@-]*)*")
_BASE64 = regex(r"[A-Za-z0-9/]{24,}")
_CODE = regex(
    r"[&*@:]?[A-Za-z_$][\w$]*(?:(?:\??\.|::|->)[A-Za-z_$][\w$]*)*(?:[(\[<].*|!)?|[\w@.-]+(?:/[\w@.:#{}*-]*)+"
    r"|[\w.-]+\.[a-z]{2,5}(?::\d+)?"
)
_TECHNICAL = regex(
    r"(?i)(?:(?:argon2i?d?|pbkdf2|bcrypt|scrypt|scram|hmac|sha\d*|md5|blake\d?\w?|aes\d*|gcm|cbc|rsa\d*|ed25519"
    r"|x25519|x509|pkcs#?\d*|[hrep]s\d{3}|base\d\d(?:url)?|utf\d*(?:mb\d)?|oauth\d?|fido2|u2f|[2m]fa|totp|tls\w*"
    r"|ipv\d|i18n|a11y|e2e|k8s|s3|ec2|auth0|1password|u?int\d+|n?varchar|char|rfc\d*|iso\d*|nist|chacha20|poly1305"
    r"|python\d|win\d+|v?\d+|\d+(?:x|st|nd|rd|th|ms|[smhdkz]|[kmg]i?b|min|px|t\d+)|bits?|bytes?|chars?|characters?"
    r"|digits?|days?|hours?|minutes?|encoded|hashed|based|plus|rc\d*|beta\d*|alpha\d*)(?:[-_/.:+()]+|$))+"
    r"|(?-i:[A-Z]{2,10}|task|back|issue|pr)[-#]\d+(?:[-.]\d+)*|(?=.*[a-f])(?:[0-9a-f]{7,8}|[0-9a-f]{40})"
)
_UUID = regex(r"(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_HEX = regex(r"(?:0x)?(?:[0-9a-f]+|[0-9A-F]+)")
_PIECE = regex(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+")
_UNPRONOUNCEABLE = regex(r"(?i)[^aeiouy]{5}|^[^aeiouy]+$|q[^ul]|[jvxz][^aeiouyptc]|[^aeiouybdn]j|[^aeiouynrt][xz]")
_TOKEN_CHARACTERS = regex(r"[\w+/=.~:|%-]+", re.ASCII)
_PASSWORD_MARKS = frozenset("!#%*@$^&+?~")
_LONGEST_JUDGED = 300  # nothing is learned from the rest of a longer value


def is_stand_in(value: str) -> bool:
    value = value[:_LONGEST_JUDGED]
    return any(word in value for word in _STAND_INS) or bool(_MASK.search(value)) or _has_short_stand_in(value)


def _has_short_stand_in(value: str) -> bool:
    """Four letters turn up in a long token by chance, so deep in a random stretch they mean nothing."""
    leads = (value[: word.start()] for word in _SHORT_STAND_IN.finditer(value))
    return any(len(lead) < 8 or not lead[-8:].isalnum() or wordiness(value) >= 0.5 for lead in leads)


def is_literal(value: str) -> bool:
    """Neither a stand-in, nor a pointer to where the secret is kept, nor a word that describes one."""
    value = value[:_LONGEST_JUDGED]
    if value.lower() in _ORDINARY or not any(char.isalnum() for char in value):
        return False
    return not (is_stand_in(value) or _GENERIC.fullmatch(value) or _REFERENCE.search(value) or _is_path(value))


def _is_path(value: str) -> bool:
    """One base64 key in 64 opens with a slash, too."""
    if not _PATH.fullmatch(value):
        return False
    return not (_BASE64.fullmatch(value) and is_mixed_case(value) and wordiness(value) < 0.6)


def wordiness(value: str) -> float:
    """The share of a value's letters and digits that could be words. Random text has little, names have much."""
    pieces = _PIECE.findall(value[:_LONGEST_JUDGED])
    shortest = 3 if any(mark in value for mark in "-_./") else 4
    words = [piece for piece in pieces if len(piece) >= shortest and piece.isalpha()]
    wordy = sum(len(word) for word in words if not _UNPRONOUNCEABLE.search(word))
    return wordy / (sum(map(len, pieces)) or 1)


def is_hex(value: str) -> bool:
    return bool(_HEX.fullmatch(value))


def is_uuid(value: str) -> bool:
    return bool(_UUID.fullmatch(value))


def has_digit(value: str) -> bool:
    return any(char.isdigit() for char in value[:_LONGEST_JUDGED])


def is_mixed_case(value: str) -> bool:
    return value != value.lower() and value != value.upper()


def looks_random(value: str, shortest: int = 16) -> bool:
    """Whether a machine drew it: some unbroken stretch is long, varied and not made of words."""
    value = value[:_LONGEST_JUDGED]
    if len(value) < shortest or len(set(value)) < 8 or not _TOKEN_CHARACTERS.fullmatch(value):
        return False
    if is_stand_in(value) or _COUNTING.search(value):
        return False
    if is_uuid(value[-36:]):
        return True
    core = max(re.split(r"[^A-Za-z0-9]", value), key=len)
    if len(core) < 8 or core.isdigit():
        return False
    if has_digit(value) and is_mixed_case(value) and wordiness(value) < 0.4:
        return True
    return len(core) >= 14 and wordiness(core) < (0.55 if has_digit(core) else 0.4)


def is_code(value: str) -> bool:
    """A call, a dotted or constant name, or a path."""
    if not _CODE.fullmatch(value[:_LONGEST_JUDGED]) or looks_random(value):
        return False
    return any(mark in value for mark in ("(", "[", "<", ".", "/", "::", "->")) or (value.isupper() and "_" in value)


def could_be_password(value: str) -> bool:
    """For a value that the text plainly calls a password: anything but ordinary words and technical terms."""
    if (
        not 6 <= len(value) <= 128
        or " " in value
        or not is_literal(value)
        or is_code(value)
        or _TECHNICAL.fullmatch(value)
    ):
        return False
    if not any(char.isalpha() for char in value) or re.fullmatch(r"[\w.+-]+@[\w-]+(\.[\w-]+)+|@[\w-]+", value):
        return False
    marked = any(char in _PASSWORD_MARKS for char in value.rstrip("!?")) or (value[-1] == "!" and is_mixed_case(value))
    return (
        has_digit(value) or marked or looks_random(value, 12) or bool(re.fullmatch(r"[a-z]{3,}(-[a-z]{3,}){3,}", value))
    )


def is_surely_password(value: str) -> bool:
    """For a value that only stands near the word: it has to look like nothing else."""
    if len(value) < 8 or not (has_digit(value) and is_mixed_case(value)) or "=" in value.rstrip("="):
        return False
    marked = any(char in _PASSWORD_MARKS for char in value) and not re.fullmatch(r"[\w/.-]+[#@][\d.]+", value)
    return (marked or looks_random(value, 12)) and could_be_password(value)


def is_documented_jwt(value: str) -> bool:
    return "IxMjM0NTY3ODkwIiwibmFtZSI6IkpvaG4" in value  # the claims of the sample at jwt.io


def is_token(value: str) -> bool:
    """For a value that the text calls a key or a token. Publishable keys and digests are random too."""
    return looks_random(value) and is_literal(value) and not value.startswith(("pk_", "sha256:", "SHA256:"))
