"""What a rule of the scanner is, and the cheap first look that says which finders a text needs."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from backlog_memory.base.patterns import regex
from backlog_memory.gate.passage import HARMLESS_LEAD, NAMES_AN_EXAMPLE, Detected, Passage

_NUMBER = regex(r"[0-9](?:[ .()/-]{0,2}[0-9]){5,18}|(?:[0-9]{2}[A-Z]){2}[0-9]{3}")  # or an Italian tax code
_SEPARATORS = dict.fromkeys(map(ord, "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~"), " ")
# Part of every word that names a credential, and the commonest other words that they are part of.
HINTS = "pass pw p/w psk secret securestring token cred key pat auth bearer cookie session sig pepper".split()  # noqa: SIM905
_OTHER_WORDS = ("passe", "passing", "key decisions", "keyboard", "keyword", "path", "patt", "patc", "pati", "sign")
_SETTINGS = (
    *("@", "curl", "wget", "http ", "mysql", "mariadb", "identified", "phrase", "mnemonic", "pin ", "pin:"),
    *("recovery", "backup code", "otp", "2fa", "mfa", "licen", "activation"),
)
_NAMES_OF_SHORT_NUMBERS = ("dob", "d.o.b", "born", "birth", "national id", "pan ", "pan:", "pan=")
_MARKS = frozenset("!#%*@$^&+?~")


class Candidate:
    """A value that may be a finding, in its surroundings."""

    def __init__(self, passage: Passage, start: int, end: int) -> None:
        self.passage, self.start, self.end = passage, start, end
        self.value = passage.text[start:end]

    def before(self, width: int = 60) -> str:
        """Return the characters that lead up to it, on its line."""
        return self.passage.text[max(0, self.start - width) : self.start].rpartition("\n")[2]

    def after(self, width: int = 40) -> str:
        return self.passage.text[self.end : self.end + width].partition("\n")[0]

    @cached_property
    def lead(self) -> str:
        return self.passage.lead(self.start)

    @cached_property
    def tail(self) -> str:
        return self.passage.tail(self.end)

    @cached_property
    def label(self) -> str:
        """As `lead`, but in a table its column's heading has the last word."""
        heading = self.passage.heading(self.start)
        return f"{self.lead} {heading}: " if heading else self.lead

    def ends_command(self) -> bool:
        """Tell whether it is the last argument, but for options."""
        return bool(re.match(r"""["']?(?:\s*$|`|(?<=")[,}]| +[-|&;#>])""", self.after()))

    def is_called_harmless(self) -> bool:
        is_next_argument = re.search(r"""\w, ["']$""", self.label[-4:])  # as in login(userId, "VALUE")
        return not is_next_argument and bool(HARMLESS_LEAD.search(self.label[-40:]))

    def is_given_as_example(self) -> bool:
        return bool(NAMES_AN_EXAMPLE.search(f"{self.lead[-50:]} {self.tail[:30]}"))


class Rule(NamedTuple):
    """One row of a rule table.

    Patterns must take linear time: anchor them on a literal or a boundary, and bound whatever can backtrack.
    In the examples, «a:20» stands for 20 random characters that the tests draw (a: letters and digits, h: hex,
    d: digits, u: upper case and digits, l: letters), so that no secret-shaped text is committed.
    """

    kind: str
    hints: str  # lower-case words, one of which every match contains; without one the pattern is not even compiled
    pattern: str  # the value is the last group that matched, or else the whole match
    catches: str
    passes: str
    judge: Callable[[Candidate], bool]

    def spans(self, passage: Passage) -> Iterator[Detected]:
        if self.hints and not passage.mentions(self.hints.split()):
            return
        for match in re.finditer(self.pattern, passage.text):
            start, end = match.span(match.lastindex or 0)
            if not passage.is_claimed(start, end) and self.judge(Candidate(passage, start, end)):
                yield Detected(self.kind, start, end)


def apply(rules: Iterable[Rule], passage: Passage) -> Iterator[Detected]:
    for rule in rules:
        yield from rule.spans(passage)


def has_key_block(passage: Passage) -> bool:
    return passage.mentions(("private key", "putty-user-key"))


def has_long_run(passage: Passage) -> bool:
    return any(is_long_run(word) for word in passage.text.split() if len(word) >= 16)


def is_long_run(word: str) -> bool:
    """Tell whether a word has a long unbroken run, as every token is, and unlike most paths, names and timestamps."""
    if len(word) < 16 or _is_numbered(word):
        return False
    pieces = word.translate(_SEPARATORS).split()
    return any(map(_is_long_piece, pieces)) or _has_many_capitals(word)


def _is_long_piece(piece: str) -> bool:
    if piece.isalpha():
        return len(piece) >= 20 and (piece.islower() or piece.isupper() or _has_many_capitals(piece))
    return len(piece) >= 7


def _has_many_capitals(word: str) -> bool:
    return not word.isupper() and 5 * sum(map(str.isupper, word)) > len(word) + 8


def names_a_credential(words: str) -> bool:
    words = words.lower()
    for other in _OTHER_WORDS:
        words = words.replace(other, " ")
    return any(hint in words for hint in HINTS)


def has_credential_word(passage: Passage) -> bool:
    return names_a_credential(passage.lowered)


def is_unusual(word: str) -> bool:
    """Tell whether a word has more to it than a path, a name, a date or a task's id."""
    core = _core(word)
    is_passphrase = core.count("-") >= 2 and core.replace("-", "").isalpha() and not core.startswith("-")
    is_long = len(core) >= 14 and core.rpartition("=")[2].isalpha()
    return len(word) >= 6 and (is_passphrase or is_long or _is_mixed(core))


def _core(word: str) -> str:
    return word.strip("*_[]{}<>()#@:;,.?`\"'")


def _is_mixed(word: str) -> bool:
    if (word.isalpha() and word[1:].islower()) or word.lower() == word.upper() or _is_numbered(word):
        return False
    return any(map(str.isdigit, word)) or not _MARKS.isdisjoint(word) or _has_many_capitals(word)


def _is_numbered(word: str) -> bool:
    """Tell whether a word is a timestamp, or the id of a task or a ticket."""
    prefix, _, number = word.partition("-")
    is_id = number.replace(".", "").isdigit() and (prefix == "task" or (prefix.isalpha() and prefix.isupper()))
    return is_id or not word.strip("0123456789-.:TZ")


def has_unusual_word(passage: Passage) -> bool:
    """Tell whether any word is worth judging.

    With no word for a credential in the text, only a long one with digits, symbols or capitals could count.
    """
    words = [word for word in passage.text.split() if len(word) >= 6]
    if has_credential_word(passage):
        return any(map(is_unusual, words))
    return any(len(word) >= 8 and _is_mixed(word) for word in map(_core, words))


def has_setting(passage: Passage) -> bool:
    """Tell whether a text has a link, a command or a phrase in which even a plain word would be the secret."""
    return passage.mentions(_SETTINGS) or has_credential_word(passage) or has_unusual_word(passage)


def has_address(passage: Passage) -> bool:
    return passage.mentions(("@", "[at]", "(at)", "{at}", " dot "))


def has_long_number(passage: Passage) -> bool:
    """Tell whether a text has a number that could identify someone.

    A date, with which every entry of a memory begins, counts only as a date of birth.
    """
    numbers = _NUMBER.findall(passage.text)
    return not all(map(is_timestamp, numbers)) or passage.mentions(_NAMES_OF_SHORT_NUMBERS)


def is_timestamp(number: str) -> bool:
    return number.startswith("20") and number[4:8:3] == "--" and len(number) <= len("2025-03-04 10")
