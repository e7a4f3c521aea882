"""Numbers that belong to a person: cards, IBANs and US social security numbers."""

import re
from collections.abc import Iterator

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
    r"| (?:[nµm]s|[kmg]i?b|bytes|rows|records|cycles)\b"
)
_SPECIMEN_SSNS = ("123456789", "078051120", "219099999")
_IBAN_LENGTHS = (
    "AD24 AE23 AL28 AT20 AZ28 BA20 BE16 BG22 BH22 BR29 BY28 CH21 CR22 CY28 CZ24 DE22 DK18 DO28 EE20 EG29 ES24 FI18 "
    "FO18 FR27 GB22 GE22 GI23 GL18 GR27 GT28 HR21 HU28 IE22 IL23 IQ23 IS26 IT27 JO30 KW30 KZ20 LB28 LC32 LI21 LT20 "
    "LU20 LV21 MC27 MD24 ME22 MK19 MR27 MT31 MU30 NL18 NO15 PK24 PL28 PS29 PT25 QA29 RO24 RS22 SA24 SC31 SE24 SI19 "
    "SK24 SM27 SV28 TN24 TR26 UA29 VA22 VG24 XK20 "
)
_SPECIMEN_IBAN = regex(r"12345|98765|5555|0532013000|31926819|0417164300|0500013|0200051332|23852957|07547034")
_IBAN_START = regex(r"(?<![A-Za-z0-9])([A-Za-z]{2})[0-9]{2}(?=[ -]?[A-Za-z0-9]{4}[ -]?[A-Za-z0-9]{4})")


def digits_of(value: str) -> str:
    return re.sub(r"\D", "", value)


def is_named_otherwise(found: Candidate) -> bool:
    """Tell whether the text calls it the number of a part, a version, an order or the like, or gives it a unit."""
    return bool(_NAMES_A_THING.search(found.label[-48:]) or _THING_FOLLOWS.match(found.tail))


def _issued_ssn(found: Candidate) -> bool:
    digits = digits_of(found.value)
    if digits[:3] in ("000", "666") or digits[0] == "9" or digits[3:5] == "00" or digits[5:] == "0000":
        return False
    if len(set(digits)) == 1 or (digits in _SPECIMEN_SSNS and found.is_given_as_example()):
        return False
    if re.search(r"(?i)(?<![a-z])(?:ssn|ss#|social\b|social_sec|(?:tax|national)[ _]id)[^\d]{0,32}$", found.label):
        return True
    return "-" in found.value and not is_named_otherwise(found)


def passes_luhn(digits: str) -> bool:
    return sum(sum(divmod(int(digit) << (at % 2), 10)) for at, digit in enumerate(reversed(digits))) % 10 == 0


def _real_card(found: Candidate) -> bool:
    digits = digits_of(found.value)
    if not _CARD_BRAND.fullmatch(digits) or not passes_luhn(digits) or _TEST_CARD.search(digits):
        return False
    return not (found.value.isdigit() and (found.before(1) == "/" or is_named_otherwise(found)))


def _ibans(passage: Passage) -> Iterator[Span]:
    for start in _IBAN_START.finditer(passage.text):
        at = _IBAN_LENGTHS.find(start[1].upper())
        if at < 0:
            continue
        length = int(_IBAN_LENGTHS[at + 2 : at + 4])
        whole = re.compile(rf"(?:[ -]?[A-Za-z0-9]){{{length}}}(?![A-Za-z0-9])").match(passage.text, start.start())
        if whole and _is_iban(whole[0]) and not _is_specimen(Candidate(passage, *whole.span())):
            yield Span("iban", *whole.span())


def _is_specimen(iban: Candidate) -> bool:
    """Tell whether an account number is an example.

    The registry's examples, like every manual's, count upwards or end in the same few numbers.
    """
    return bool(_SPECIMEN_IBAN.search(digits_of(iban.value))) and iban.is_given_as_example()


def _is_iban(value: str) -> bool:
    compact = re.sub("[ -]", "", value)
    is_hash = compact.islower() and not compact[2:].isdigit() and " " not in value
    return not is_hash and int("".join(str(int(char, 36)) for char in compact[4:] + compact[:4])) % 97 == 1


# fmt: off
NUMBERS = (
    Rule("card", "",
         rf"{ALONE}(?:\d{{14,16}}|\d{{4}}(?:[ .-]\d{{4}}){{3}}|\d{{4}}[ -]\d{{6}}[ -]\d{{4,5}}){ENDS}",
         "«card»", "test card «test-card»", _real_card),
    Rule("ssn", "", rf"{ALONE}(?:\d{{3}}-\d\d-\d{{4}}|\d{{3}} \d\d \d{{4}}|\d{{9}}){ENDS}",
         "21«d:1»-4«d:1»-7«d:3»", "2025-03-04 and 000-12-3456", _issued_ssn),
)
# fmt: on


def accounts(passage: Passage) -> Iterator[Span]:
    yield from _ibans(passage)
    yield from apply(NUMBERS, passage)
