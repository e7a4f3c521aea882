"""Phone numbers, told apart from versions, part numbers and ids by their shape or by the words around them."""

import re
from collections.abc import Iterator

from backlog_memory.base.lazy import regex
from backlog_memory.gate.finders.numbers import (
    ALONE,
    ENDS,
    digits_of,
    is_among_numbers,
    is_named_afterwards,
    is_named_otherwise,
    rows_beside,
)
from backlog_memory.gate.finders.passage import BREAK, Passage, Span
from backlog_memory.gate.finders.rule import Candidate, Rule, apply

_PHONE = r"(?:(?:tele|cell)?phones?|tel|ph|mobile|mob|cell|landline|whatsapp|viber|fax|msisdn|callback|wa\.me)"
_NAMES_A_PHONE = regex(
    rf"(?i)(?:(?<![a-z]){_PHONE}(?![a-z])|(?:phone|contact)[ _]?n[ou]|(?-i:Phone|Mobile))\D{{0,32}}$"
)
_NAMES_A_CALL = regex(
    r"(?i)\b(?:sms|text(?:ed)?|call(?:ed|er|ing|s)?|reach(?:ed|able)?|contact|dial(?:l?ed)?|r[ia]ng|voicemail"
    r"|(?:his|her|their|my|'s) (?:\w+ )?number)(?![a-z])\D{0,32}$"
)
_NAMED_AFTERWARDS = regex(rf"(?i)[^\sa-z]{{0,4}} *\(? *(?:is (?:\w+ ){{1,2}})?(?:{_PHONE}|call)\b(?! ?[:=])")
_FOLLOWS_A_NOUN = regex(
    r" (?!(?:with|from|via|and|then|try|use|was|now|not|under|like|only|for|but) )[a-z]{3,}(?<!ed|ng)(?<!s) $"
)
_ABOUT_THINGS = regex(
    r"(?i)\b(?:parts?|spares?|ordered|supplier|stock|discontinued|obsolete|fits|bom|datasheet|qty|firmware|versions?"
    r"|builds?|releases?|regression|(?:up|down)grad\w+|update[ds]?|installed|flashed|supersede[ds])\b"
)
_ABOUT_PEOPLE = regex(
    rf"(?i)\b(?:{_PHONE}|call\w*|contact|customer|client|user|owner|manager|rep|patient|number|line|desk|home|work"
    r"|office|direct|s?he|his|her|him|ask|page|text|signup)\b"
)
_TOLL_FREE = ("800", "833", "844", "855", "866", "877", "888")
_OTHER_NUMBER = regex(
    r"\+?\d+\.\d+|\+?\d{1,3}(?:[ .]\d{3})*[ .]000|214748364[78]|429496729[56]"  # an amount, or an integer's limit
    r"|.*\d{4}-\d\d-\d\d(?: \d\d)?|\d\d?[./-]\d\d?[./-]\d{4}(?: \d\d)?|20[0-3]\d[01]\d[0-3]\d+"  # a date
    r"|1[5-9]\d{8}(?:\d{3})?|\d{1,3}(?:\.\d{1,3}){3}|\d\d?\.\d\d?\.[\d.]{1,7}"  # Unix time, an IP address, a version
    r"|(\d)(?:\D?\1)+|0?123\D?456\D?789\d?"  # a filler
)
# Little else opens with a trunk prefix or an area code in brackets, and goes on in groups.
_PLAINLY_A_PHONE = regex(
    r"(?=(?:\D*\d){10,12}$)(?:0[1-9]([ .])\d\d(?:\1\d\d){3}|0[1-9]\d{0,3}-\d{3,4}-\d{4}"
    r"|0[1-9]\d{0,3}[ /](?:\d{3,4} \d{3,4}|\d{6,8})|0[1789]\d{9}|\(0?[1-9]\d{0,3}\) ?\d{3,5}[ -]?\d{3,4})"
)


def _is_named_a_phone(found: Candidate) -> bool:
    return bool(_NAMES_A_PHONE.search(found.label[-50:]) or _NAMED_AFTERWARDS.match(found.tail))


def _is_called(found: Candidate) -> bool:
    return bool(_NAMES_A_CALL.search(found.label[-50:])) and not _is_in_table(found)


def _is_in_table(found: Candidate) -> bool:
    """Tell whether a number's groups are columns of a table, whose headings may well speak of calls."""
    is_spaced = found.value.replace(" ", "").isdigit() and found.value[0] != "0"
    return is_among_numbers(found) or (is_spaced and (len(found.value) > 15 or bool(rows_beside(found))))


def _is_nobodys(found: Candidate) -> bool:
    """Tell whether a number is fictional, or toll-free and so a business's."""
    digits = digits_of(found.value).removeprefix("1")
    if len(digits) == 10 and (digits[3:8] == "55501" or digits[:3] in _TOLL_FREE):
        return True
    if re.search(r"^555|^\d{3}555|7700900|2079460|12345", digits) and found.is_given_as_example():
        return True
    return digits.startswith(("0800", "55501")) or digits.endswith("0000000")


def _american(found: Candidate) -> bool:
    if _is_nobodys(found):
        return False
    if found.value[0] in "+(":
        return not is_named_afterwards(found)
    if is_named_otherwise(found) or _OTHER_NUMBER.fullmatch(found.value):
        return False
    if _is_named_a_phone(found) or _is_called(found):
        return True
    is_grouped = re.search(r"\d{3}(?:-\d{3}-|\.[2-9]\d\d\.)\d{4}", found.value)
    return bool(is_grouped) and not _is_about_a_thing(found)


def _is_about_a_thing(found: Candidate) -> bool:
    """Tell whether a number is a thing's, as in `the gasket 530-218-4471` and `530-218-4471 is out of stock`."""
    sentence = f"{found.lead[-60:]} {found.tail}"
    if _ABOUT_PEOPLE.search(sentence):
        return False
    return bool(_FOLLOWS_A_NOUN.search(found.lead[-24:]) or _ABOUT_THINGS.search(sentence))


def _international(found: Candidate) -> bool:
    # Beside a number with a minus, the plus is a sign or the marker of a diff.
    is_two_counts = any(re.search(r"(?:^|\d )-\d", row) for row in [found.value, *rows_beside(found)])
    is_other = is_two_counts or _OTHER_NUMBER.fullmatch(found.value) or _is_nobodys(found) or is_named_afterwards(found)
    return 9 <= len(digits_of(found.value)) <= 15 and not is_other


def _national(found: Candidate) -> bool:
    value = found.value
    if _OTHER_NUMBER.fullmatch(value) or is_named_otherwise(found):
        return False
    is_chinese_mobile = re.fullmatch(r"1[3-9]\d([ -]?)\d{4}\1\d{4}", value)
    if is_chinese_mobile and BREAK in found.before(2) + found.after(2):
        return True
    if _is_nobodys(found):
        return False
    if (_PLAINLY_A_PHONE.fullmatch(value) and not is_among_numbers(found)) or _is_named_a_phone(found):
        return True
    is_dialled = value[0] in "0(" or not value.isdigit() or is_chinese_mobile  # a function is called too
    return len(digits_of(value)) >= 9 and bool(is_dialled) and _is_called(found)


# fmt: off
PHONES = (
    Rule("phone", "", rf"{ALONE}(?:\+?1[ .-]?)?(?:\([2-9]\d\d\)|[2-9]\d\d)[ .-]?\d{{3}}[ .-]?\d{{4}}{ENDS}",
         "(415) 62«d:1»-«d:4»", "202-555-0143", _american),
    Rule("phone", "+", rf"{ALONE}\+[2-9](?:[ .()-]{{0,2}}\d){{8,14}}{ENDS}",
         "+49 151 2«d:7»", "+2 000 000 000 rows at 08:15+02:00", _international),
    Rule("phone", "",
         rf"{ALONE}(?:0\d{{1,4}} [/-] \d(?: ?\d){{4,8}}"
         rf"|(?:\((?=\+?\d{{1,5}}\)))?\+?\d(?:[ .()/-]{{0,2}}\d){{7,14}}){ENDS}",
         "mobile 07«d:3» «d:6»", "the call returned 48«d:7»", _national),
)
# fmt: on


def phones(passage: Passage) -> Iterator[Span]:
    return apply(PHONES, passage)
