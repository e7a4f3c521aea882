"""How much a value looks like a password, in four grades. The less its surroundings say, the higher it must be."""

import re

from backlog_memory.base.lazy import regex
from backlog_memory.gate.finders import values
from backlog_memory.gate.finders.randomness import has_digit, is_hex, is_jumbled, is_mixed_case, wordiness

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


def is_possible(value: str) -> bool:
    """Tell whether what the text plainly calls a password could be one: all but ordinary and technical words."""
    value = _without_emphasis(value)
    if not 6 <= len(value) <= 128 or len(value.split()) > 1 or not any(map(str.isalpha, value)):
        return False
    has_mark = not _MARKS.isdisjoint(_unsigned(value).rstrip("!?")) or (value[-1] == "!" and is_mixed_case(value))
    has_mark = has_mark and not _MARKED_NAME.fullmatch(value)
    if not (has_digit(value) or has_mark or is_jumbled(value) or _is_long(value)):
        return False
    if not values.is_literal(value) or _TECHNICAL.fullmatch(value.removeprefix("*")):
        return False
    return not values.is_code(value) or bool(_INVENTED.fullmatch(value)) or is_generated(value)


def is_likely(value: str) -> bool:
    """Tell whether a value that stands where a password might is shaped like one, and unlike a name."""
    if len(value) < 8 or _is_structured(value) or not is_possible(value):
        return False
    value = _without_emphasis(value)
    is_drawn = value.isalnum() and not is_hex(value) and len(value) >= 10 and wordiness(value) < 0.5
    is_decorated = _is_marked(value) and (has_digit(value) or is_jumbled(value) or value.endswith("!"))
    return is_drawn or is_decorated or is_sure(value) or bool(_INVENTED.fullmatch(value))


def is_sure(value: str) -> bool:
    """Tell whether a value that only stands near the word looks like nothing but a password or an id."""
    value = _without_emphasis(value)
    if len(value) < 8 or not is_mixed_case(value) or _is_structured(value):
        return False
    is_mixed = has_digit(value) and (_is_marked(value) or values.looks_random(value, 12))
    return (is_mixed or (len(value) >= 12 and is_jumbled(value))) and is_possible(value)


def is_unmistakable(value: str) -> bool:
    """Tell whether a value that nothing calls a password is one. Ids are random too, but they have no symbols."""
    is_one_word = re.fullmatch(r"[\w!#$%&*@^+?-]{10,64}", value) or is_generated(value)
    return bool(is_one_word) and _is_marked(value) and is_sure(value)


def is_dated_name(value: str) -> bool:
    """Tell whether a value is a name with a number, as `Server2019` and `build2` are.

    Weak passwords look the same, so only a plain cue makes it one.
    """
    return bool(re.fullmatch(r"[A-Za-z_-]+(?:\d\d?|20[12]\d)", value))


def is_generated(value: str) -> bool:
    """Tell whether a value was made as by a password manager with all symbols switched on, when brackets and dots in it
    mean nothing.
    """
    symbols = set(value) - set("-_./")
    has_symbol = not all(map(str.isalnum, symbols))
    return (
        len(value) >= 10 and has_symbol and is_jumbled(value) and wordiness(value) < 0.4 and not _LABELLED.match(value)
    )


def _is_structured(value: str) -> bool:
    return bool(_STRUCTURED.search(value)) and not is_generated(value)


def _is_long(value: str) -> bool:
    return len(value) >= 12 and (bool(_PASSPHRASE.fullmatch(value)) or values.looks_random(value, 12))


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
