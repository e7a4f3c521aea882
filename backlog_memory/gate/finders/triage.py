"""A first look at a text, cheap enough for every note, which says what each finder would need to find anything."""

from backlog_memory.base.lazy import regex
from backlog_memory.gate.finders.passage import Passage

_NUMBER = regex(r"[0-9](?:[ .()/-]{0,2}[0-9]){5,18}")
_SEPARATORS = dict.fromkeys(map(ord, "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~"), " ")
# Part of every word in `vocabulary` that names a credential, and the commonest other words that they are part of.
HINTS = "pass pw p/w psk secret token cred key pat auth bearer cookie session sig pepper".split()  # noqa: SIM905
_OTHER_WORDS = ("passe", "passing", "key decisions", "keyboard", "keyword", "path", "patt", "patc", "pati", "sign")
_MARKS = frozenset("!#%*@$^&+?~")


def has_key_block(passage: Passage) -> bool:
    return passage.mentions(("private key", "putty-user-key"))


def has_long_run(passage: Passage) -> bool:
    return any(map(is_long_run, passage.text.split()))


def is_long_run(word: str) -> bool:
    """As every token is, and unlike most paths, names and timestamps."""
    if len(word) < 16 or _is_numbered(word):
        return False
    pieces = word.translate(_SEPARATORS).split()
    is_drawn = any(len(piece) >= 20 or (len(piece) >= 7 and not piece.isalpha()) for piece in pieces)
    return is_drawn or _has_many_capitals(word)


def _has_many_capitals(word: str) -> bool:
    return not word.isupper() and 5 * sum(map(str.isupper, word)) > len(word) + 5


def names_a_credential(words: str) -> bool:
    words = words.lower()
    for other in _OTHER_WORDS:
        words = words.replace(other, " ")
    return any(hint in words for hint in HINTS)


def has_credential_word(passage: Passage) -> bool:
    return names_a_credential(passage.lowered)


def is_unusual(word: str) -> bool:
    """Whether a word has more to it than a path, a name, a date or a task's id."""
    core = word.strip("*_[]{}<>()#@:,.?")
    if len(word) < 6 or core.lower() == core.upper() or _is_numbered(core):
        return False
    if any(map(str.isdigit, core)) or not _MARKS.isdisjoint(core):
        return True
    is_passphrase = core.count("-") >= 2 and core.replace("-", "").isalpha()
    return is_passphrase or _has_many_capitals(core) or (len(core) >= 14 and core.rpartition("=")[2].isalpha())


def _is_numbered(word: str) -> bool:
    return not word.lower().removeprefix("task").strip("0123456789-.:tz")


def has_unusual_word(passage: Passage) -> bool:
    return any(is_unusual(word.strip("`\"';")) for word in passage.text.split() if len(word) >= 6)


def has_setting(passage: Passage) -> bool:
    """A link, a command or a phrase in which even a plain word or number would be the secret."""
    hints = (
        "@",
        "curl",
        "wget",
        "http ",
        "mysql",
        "mariadb",
        "identified",
        "pin",
        "phrase",
        "mnemonic",
        "code",
        "seed",
    )
    return passage.mentions(hints) or has_credential_word(passage) or has_unusual_word(passage)


def has_address(passage: Passage) -> bool:
    return passage.mentions(("@", "%40", "[at]", "(at)", "{at}", " dot "))


def has_long_number(passage: Passage) -> bool:
    """A date, with which every entry of a memory begins, counts only as a date of birth."""
    numbers = _NUMBER.findall(passage.text)
    return not all(map(is_timestamp, numbers)) or passage.mentions(("dob", "d.o.b", "born", "birth"))


def is_timestamp(number: str) -> bool:
    return number.startswith("20") and number[4:8:3] == "--" and len(number) <= len("2025-03-04 10")
