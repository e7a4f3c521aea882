"""Judging a value by itself: a stand-in, a reference, a name, a password or a random token."""

import re

from backlog_memory.base.patterns import regex
from backlog_memory.gate import passage

LONGEST_JUDGED = 300  # nothing is learned from the rest of a longer value

_COUNTING = regex(r"(?i)abcdefgh|0123456789|1234567890")
_UUID = regex(r"(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_HEX = regex(r"(?:0x)?(?:[0-9a-f]+|[0-9A-F]+)")
_HEX_ID = regex(r"(?i)(?:0x)?[0-9a-f]{40}|[0-9a-f]{64}|task[_-](?:[a-z][_-])?[0-9a-f]+")
_WORD_OR_SHORT_HASH = regex(r"[0-9a-f]{1,20}|(?:[A-Z]?[a-z]{1,15}|[A-Z]{2,6}|[a-z]+OS)\d{0,4}")
_PIECE = regex(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+")
_CAMEL_CASE = regex(r"[A-Za-z][a-z]{2,}(?:[A-Z][a-z]{2,})+")
_UNPRONOUNCEABLE = regex(r"(?i)[^aeiouy]{5}|^[^aeiouy]+$|q[^ul]|[jvxz][^aeiouyptc]|[^aeiouybdn]j|[^aeiouynrt][xz]")
_TOKEN_CHARACTERS = regex(r"[\w+/=.~:|%-]+", re.ASCII)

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

_MARKS = frozenset("!#%*@$^&?~")
_TECHNICAL = regex(
    r"(?i)(?:(?:argon2i?d?|pbkdf2|[bs]?crypt|scram|hmac|sha\d*|md5|blake\d?\w?|aes\d*|gcm|cbc|rsa\d*|ed25519"
    r"|x25519|x509|pkcs#?\d*|[hrep]s\d{3}|base\d\d(?:url)?|utf\d*(?:mb\d)?|oauth\d?|fido2|u2f|[2m]fa|totp|tls\w*"
    r"|ipv\d|i18n|a11y|e2e|k8s|s3|ec2|auth0|1password|u?int\d+|n?varchar\d*|char|rfc\d*|iso\d*|nist|chacha20|poly1305"
    r"|python\d|win\d+|v?\d+|\d+(?:x|st|nd|rd|th|ms|[smhdkz]|[kmg]i?b|min|px|t\d+)|bits?|bytes?|chars?|characters?"
    r"|digits?|days?|hours?|minutes?|encoded|hashed|based|plus|rc\d*|beta\d*|alpha\d*)(?:[-_/.:+()]+|$)){1,12}"
    r"|(?-i:[A-Z]{2,10}|task|back|issue|pr|bug|build|ticket)[-#]\d+(?:[-.]\d+)*|\d{4}-\d\d-\d\dT[\d:.+-]+Z?"
    r"|(?=.*[a-f])(?:[0-9a-f]{7,8}|[0-9a-f]{40})|[\w.+-]+@[\w-]+(?:\.[\w-]+)+|@[\w-]+|.*(?:<br|\]@).*"
)
# A setting, a link, a version, a shell variable, or more brackets and slashes than chance would draw.
_STRUCTURED = regex(r"=[^=]|://|::|&#\d|\d\.\d|\$[A-Z]{3,}(?![a-z0-9])|(?:[\\/()\[\]{}<>][^\\/()\[\]{}<>]*){3}")
_LABELLED = regex(r".*://|(?:[a-z_.-]{2,}|[A-Z_]{3,}|[a-z])[=:(\[]|[\w./-]+(?:[=:+][\w./+-]*)+$")
_PASSPHRASE = regex(r"[a-z]{3,}(?:-[a-z]{3,}){3,}|[A-Z]?[a-z]{4,}(?:-[A-Z]?[a-z]{4,}){2}")
# Words and a number, or digits in place of letters.
_INVENTED = regex(
    r"(?:[a-z]{6,}|[A-Z][a-z]{3,}(?:[-_.][A-Za-z][a-z]{2,}|[A-Z][a-z]{2,}){0,3}[-_.#@]?)(?!0\d$)\d{2,6}[-_]?"
    r"|[A-Z][A-Za-z]*[013457]+[a-z][A-Za-z0-9]*(?:[-_][A-Za-z0-9]+|\.[a-z]{6,})*"
)
# An issue, a version, a method, an inner class, a wildcard, text with URL escapes, or the ref of a note.
_MARKED_NAME = regex(
    r"[\w/.-]+(?:#[\d.]+(?:-[\w-]+)?|@v?\d\d?(?:\.[\w.-]+)?|#[a-z]+[A-Z_]\w+|\$[A-Z][a-z]\w+\$\d+|(?<!\d)[?*])"
    r"|(?:[\w.-]*%[0-9A-F]{2})+[\w.-]*|(?:[A-Za-z]+-[\d.]+|\d+-[\w-]+)#[0-9a-f]{8}"
)


def wordiness(value: str) -> float:
    """Measure the share of a value's letters and digits that could be words.

    Random text has little, names have much.
    """
    pieces = _PIECE.findall(value[:LONGEST_JUDGED])
    shortest = 3 if any(mark in value for mark in "-_./") else 4
    wordy = sum(len(piece) for piece in pieces if len(piece) >= shortest and _is_pronounceable(piece))
    return wordy / (sum(map(len, pieces)) or 1)


def _is_pronounceable(piece: str) -> bool:
    return piece.isalpha() and not _UNPRONOUNCEABLE.search(piece)


def is_jumbled(value: str) -> bool:
    """Tell whether it changes between capitals, small letters and digits more often than any name does."""
    pieces = _PIECE.findall(value[:LONGEST_JUDGED])
    length = sum(map(len, pieces))
    in_words = sum(len(piece) for piece in pieces if len(piece) >= 3 and (piece.isdigit() or _is_pronounceable(piece)))
    return length >= 8 and is_mixed_case(value) and length < 3 * len(pieces) and in_words < 0.6 * length


def is_drawn(value: str, shortest: int) -> bool:
    """Tell whether some unbroken stretch is long, varied and not made of words."""
    value = value[:LONGEST_JUDGED]
    if len(value) < shortest or len(set(value)) < 8 or not _TOKEN_CHARACTERS.fullmatch(value) or counts_up(value):
        return False
    if is_uuid(value[-36:]):
        return True
    core = max(re.split(r"[^A-Za-z0-9]", value), key=len)
    if len(core) < 8 or core.isdigit() or _CAMEL_CASE.fullmatch(value):
        return False
    if has_digit(value) and is_mixed_case(value) and wordiness(value) < 0.4:
        return True
    return len(core) >= 14 and (wordiness(core) < (0.55 if has_digit(core) else 0.4) or is_jumbled(core))


def counts_up(value: str) -> bool:
    return bool(_COUNTING.search(value))


def is_hex(value: str) -> bool:
    return bool(_HEX.fullmatch(value))


def is_uuid(value: str) -> bool:
    return bool(_UUID.fullmatch(value))


def is_id(value: str) -> bool:
    """Tell whether a value is shaped like an id, which few secrets are.

    That is a UUID, or the id of a commit, a task, a build or an account on a blockchain.
    """
    return is_uuid(value) or bool(_HEX_ID.fullmatch(value)) or is_build_name(value)


def is_build_name(value: str) -> bool:
    """Tell whether a value is words and short hashes joined by marks, as the name of a build or a job is."""
    pieces = re.split(r"[-_+]", value)
    has_hash = any(len(piece) >= 7 and is_hex(piece) for piece in pieces)
    return len(pieces) >= 3 and has_hash and all(map(_WORD_OR_SHORT_HASH.fullmatch, pieces))


def has_digit(value: str) -> bool:
    return any(map(str.isdigit, value[:LONGEST_JUDGED]))


def is_mixed_case(value: str) -> bool:
    return value != value.lower() and value != value.upper()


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
    meanings = map(passage.meaning_of, passage.stems_in(value.lower()))
    return bool(_CREDENTIAL_WORD.search(" ".join([value, *meanings])))


def is_literal(value: str) -> bool:
    """Tell whether a value may be the secret itself, and no placeholder, reference or description."""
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


def is_possible_password(value: str) -> bool:
    """Tell whether what the text plainly calls a password could be one: all but ordinary and technical words."""
    value = _without_emphasis(value)
    if not 6 <= len(value) <= 128 or len(value.split()) > 1 or not any(map(str.isalpha, value)):
        return False
    has_mark = not _MARKS.isdisjoint(_unsigned(value).rstrip("!?")) or (value[-1] == "!" and is_mixed_case(value))
    has_mark = has_mark and not _MARKED_NAME.fullmatch(value)
    if not (has_digit(value) or has_mark or is_jumbled(value) or _is_long(value)):
        return False
    if not is_literal(value) or _TECHNICAL.fullmatch(value.removeprefix("*")):
        return False
    return not is_code(value) or bool(_INVENTED.fullmatch(value)) or is_generated_password(value)


def is_likely_password(value: str) -> bool:
    """Tell whether a value that stands where a password might is shaped like one, and unlike a name."""
    if len(value) < 8 or _is_structured(value) or not is_possible_password(value):
        return False
    value = _without_emphasis(value)
    is_drawn = value.isalnum() and not is_hex(value) and len(value) >= 10 and wordiness(value) < 0.5
    is_decorated = _is_marked(value) and (has_digit(value) or is_jumbled(value) or value.endswith("!"))
    return is_drawn or is_decorated or is_sure_password(value) or bool(_INVENTED.fullmatch(value))


def is_sure_password(value: str) -> bool:
    """Tell whether a value that only stands near the word looks like nothing but a password or an id."""
    value = _without_emphasis(value)
    if len(value) < 8 or not is_mixed_case(value) or _is_structured(value):
        return False
    is_mixed = has_digit(value) and (_is_marked(value) or looks_random(value, 12))
    return (is_mixed or (len(value) >= 12 and is_jumbled(value))) and is_possible_password(value)


def is_unmistakable_password(value: str) -> bool:
    """Tell whether a value that nothing calls a password is one. Ids are random too, but they have no symbols."""
    is_one_word = re.fullmatch(r"[\w!#$%&*@^+?-]{10,64}", value) or is_generated_password(value)
    return bool(is_one_word) and _is_marked(value) and is_sure_password(value)


def is_dated_name(value: str) -> bool:
    """Tell whether a value is a name with a number, as `Server2019` and `build2` are.

    Weak passwords look the same, so only a plain cue makes it one.
    """
    return bool(re.fullmatch(r"[A-Za-z_-]+(?:\d\d?|20[12]\d)", value))


def is_generated_password(value: str) -> bool:
    """Tell whether a value looks like a password manager's, in which brackets and dots mean nothing."""
    symbols = set(value) - set("-_./")
    has_symbol = not all(map(str.isalnum, symbols))
    return (
        len(value) >= 10 and has_symbol and is_jumbled(value) and wordiness(value) < 0.4 and not _LABELLED.match(value)
    )


def _is_structured(value: str) -> bool:
    return bool(_STRUCTURED.search(value)) and not is_generated_password(value)


def _is_long(value: str) -> bool:
    return len(value) >= 12 and (bool(_PASSPHRASE.fullmatch(value)) or looks_random(value, 12))


def _is_marked(value: str) -> bool:
    """Tell whether it has one of the symbols that password rules ask for."""
    has_mark = not _MARKS.isdisjoint(_unsigned(value)) or bool(re.search(r"\d{3}\+$", value))  # not as in Vue3+Vite
    return has_mark and not _MARKED_NAME.fullmatch(value)


def _without_emphasis(value: str) -> str:
    """Strip markdown's emphasis. Any word may be set in italics, or open or close a bold phrase."""
    if value[:1] in ("*", "_", "~") and value[:1] == value[-1:]:
        return value.strip(value[0])
    return value.removesuffix("**").removeprefix("**")


def _unsigned(value: str) -> str:
    """Return a word without the sign that code puts before a name, as in `!done`, `*key` and `#channel`."""
    return value[1:] if value[:1] in _MARKS else value
