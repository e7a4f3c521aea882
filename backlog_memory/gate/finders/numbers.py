"""Numbers that belong to a person: cards, IBANs and US social security numbers."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import takewhile

from backlog_memory.base.lazy import regex
from backlog_memory.gate.finders.passage import Passage, Span
from backlog_memory.gate.finders.rule import Candidate, Rule, apply

# A number is not part of a longer one or of a name. An underscore with nothing beyond it is emphasis.
ALONE, ENDS = r"(?<![^\W_])(?<![+-])(?<![^\W_]_)(?<!\d\.)", r"(?=_{0,2}(?!\w))(?![-.]\d|-[A-Z]+\d*\b)"

_CARD_BRAND = regex(
    r"4\d{15}|(?:5[1-5]|2[2-7])\d{14}|3[47]\d{13}|(?:6011|65\d\d|64[4-9]\d|62\d\d|35[2-8]\d)\d{12}|3[0689]\d{12}"
)
# Payment providers publish these endings of their test cards; the rest are caught by their repeated digits.
_TEST_CARD = regex(
    r"(\d)\1{5}|(\d\d)\2{3}|(\d{3})\3{3}|8888888|246310005|635398431|05665566|03122003|309025904|990139424"
)
_THING = (
    r"(?:(?<![a-z])(?:id|order|invoice|run|trace|build|ticket|serial|sku|parts?|isbn|tracking|version|firmware|release"
    r"|p/?n|mpn|model|kit|item|catalog(?:ue)?|batch|lot|ref(?:erence)?|rev(?:ision)?|driver|sdk|bios|drawing|article"
    r"|assembly|product|case|po|rma|imei|ean|upc|gtin|barcode|patent|docket|seed|error|code|job|upgraded?|bumped"
    r"|replac\w+|spare|oem)|(?-i:Id))"
)
_ABOUT_A_PERSON = (
    r"(?i:from|by|for|customer|user|owner|contact|call|phone|mobile|cell|tel|has|had|ssn|card|paid|at|on|reach)"
)
_NAMES_A_THING = regex(rf"(?i){_THING}(?![a-z])(?:[ _-]+(?!{_ABOUT_A_PERSON})[a-z]+\.?){{0,3}}[^a-z0-9,;]{{0,5}}$")
_THING_FOLLOWS = regex(
    r"(?i)`? \(?(?:(?:is|as) (?:the|an?) )?(?:\w+ )?(?:part|spare|firmware|version|sku|kit|build)\b"
    r"| (?:[nµm]s|[kmg]i?b|bytes|rows|records|cycles|lines|tokens)\b"
)
_SPECIMEN_SSNS = ("123456789", "078051120", "219099999")
_SPECIMEN_IBAN = regex(r"12345|98765|5555|0532013000|31926819|0417164300|0500013|0200051332|23852957|07547034")
_IBAN = regex(r"(?<![A-Za-z0-9])(?=([A-Za-z]{2}[0-9]{2}(?:[ -]?[A-Za-z0-9]){11,30}))")
_CARD = rf"{ALONE}(?:\d{{14,16}}|\d{{4}}(?:[ .-]\d{{4}}){{3}}|\d{{4}}[ -]\d{{6}}[ -]\d{{4,5}}){ENDS}"
_NUMBER = regex(r"[-+]?\d[\d.,]*%?|[0-9A-F]{4}")  # or a group of a key's fingerprint


def digits_of(value: str) -> str:
    return re.sub(r"\D", "", value)


def is_named_otherwise(found: Candidate) -> bool:
    """Tell whether the text calls it the number of a part, a version, an order or the like, or gives it a unit."""
    return bool(_NAMES_A_THING.search(found.label[-48:])) or is_named_afterwards(found)


def is_named_afterwards(found: Candidate) -> bool:
    return bool(_THING_FOLLOWS.match(found.tail))


def _issued_ssn(found: Candidate) -> bool:
    digits = digits_of(found.value)
    if digits[:3] in ("000", "666") or digits[0] == "9" or digits[3:5] == "00" or digits[5:] == "0000":
        return False
    if len(set(digits)) == 1 or (digits in _SPECIMEN_SSNS and found.is_given_as_example()):
        return False
    if re.search(r"(?i)(?<![a-z])(?:ssn|ss#|social\b|social_sec|(?:tax|national)[ _]id)[^\d]{0,32}$", found.label):
        return True
    return "-" in found.value and not is_named_otherwise(found)


def is_among_numbers(found: Candidate) -> bool:
    """Tell whether a number in groups is only some columns of a longer row of numbers."""
    before, after = found.before().split()[::-1], found.after().split()
    beside = sum(len(list(takewhile(_NUMBER.fullmatch, side))) for side in (before, after))
    return beside >= 2 and found.value.replace(" ", "").isdigit() and " " in found.value


def rows_beside(found: Candidate) -> list[str]:
    """List the lines above and below a number, if they and its own hold nothing but numbers."""
    text = found.passage.text
    *above, before = text[max(0, found.start - 300) : found.start].split("\n")
    after, *below = text[found.end : found.end + 300].split("\n")
    if any(map(str.isalpha, before + after)):
        return []
    return [row for row in above[-2:] + below[:2] if digits_of(row) and not any(map(str.isalpha, row))]


def _is_card(value: str) -> bool:
    if not _CARD_BRAND.fullmatch(digits := digits_of(value)):
        return False
    from stdnum import luhn

    return luhn.is_valid(digits)


def _real_card(found: Candidate) -> bool:
    if _TEST_CARD.search(digits_of(found.value)) or not _is_card(found.value):
        return False
    if found.value.isdigit() and (found.before(1) == "/" or is_named_otherwise(found)):
        return False
    if re.search(r"(?i)card|\b(?:pan|cc)\b", found.label):
        return True
    # One number in ten has the right check digit, so in a column it takes the others to be cards too.
    others = [other for row in rows_beside(found) for other in re.findall(_CARD, row)]
    return not is_among_numbers(found) and 2 * sum(map(_is_card, others)) >= len(others)


def _ibans(passage: Passage) -> Iterator[Span]:
    for run in _IBAN.finditer(passage.text):
        is_hash = run[1][:15].islower() and run[1][:15].isalnum() and not run[1][2:15].isdigit()
        if is_hash or len(digits_of(run[1])) < 8 or not (length := _iban_length(run[1][:2].upper())):
            continue
        whole = re.compile(rf"(?:[ -]?[A-Za-z0-9]){{{length}}}(?![A-Za-z0-9])").match(passage.text, run.start())
        if whole and _is_iban(whole[0]) and not _is_specimen(Candidate(passage, *whole.span())):
            yield Span("iban", *whole.span())


@cache
def _iban_length(country: str) -> int:
    """Look up how long a country's IBANs are: 0 if it has none."""
    from stdnum import numdb

    fields = re.findall(r"\d+", numdb.get("iban").info(country)[0][1].get("bban", ""))
    return 4 + sum(map(int, fields)) if fields else 0


def _is_specimen(iban: Candidate) -> bool:
    """Tell whether an account number is an example.

    The registry's examples, like every manual's, count upwards or end in the same few numbers.
    """
    return bool(_SPECIMEN_IBAN.search(digits_of(iban.value))) and iban.is_given_as_example()


def _is_iban(value: str) -> bool:
    from stdnum.iso7064 import mod_97_10

    compact = re.sub("[ -]", "", value)
    return mod_97_10.is_valid(compact[4:] + compact[:4])


# fmt: off
NUMBERS = (
    Rule("card", "", _CARD, "«card»", "test card «test-card»", _real_card),
    Rule("ssn", "", rf"{ALONE}(?:\d{{3}}-\d\d-\d{{4}}|\d{{3}} \d\d \d{{4}}|\d{{9}}){ENDS}",
         "21«d:1»-4«d:1»-7«d:3»", "2025-03-04 and 000-12-3456", _issued_ssn),
)
# fmt: on


def accounts(passage: Passage) -> Iterator[Span]:
    yield from _ibans(passage)
    yield from apply(NUMBERS, passage)
