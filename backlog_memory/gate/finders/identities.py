"""Identity numbers and dates of birth: those that the text names, and those that their shape gives away."""

import re
from collections.abc import Iterable, Iterator

from backlog_memory.base.lazy import regex
from backlog_memory.gate.finders.numbers import ALONE, ENDS, digits_of, is_named_otherwise
from backlog_memory.gate.finders.passage import Passage, Span
from backlog_memory.gate.finders.rule import Candidate, Rule, apply
from backlog_memory.gate.finders.triage import is_timestamp

_IDENTITY_NAME = regex(
    r"(?i)(?<![a-z])(?:passport|national[ _]?(?:id|insurance|identity)|tax[ _]?(?:payer )?(?:id|(?:file )?number)"
    r"|driv(?:er'?s?|ing)[ _]licen[cs]e|(?:id|identity)[ _]card|social insurance|bank[ _]account|aadhaa?r|cpf|dni|nie"
    r"|nif|nino|bsn|pesel|curp|nric|hkid|(?:ni|nhs|medicare) n(?:umber|o)"
    r"|(?-i:SIN|TFN|ITIN|PPS|CPR|RUT|AHV|NIK))(?![a-z])"
    r"[ _]*(?:card|number|no\.?)?(?: +(?:of|for|d[eo][lrs]?|van)(?: \w{1,14}){1,2}| *[^\W\d]{1,14}(?=:))?"
    r"(?: +(?:is|was))?[^a-z0-9]{0,8}$"
)
_NAMES_A_BIRTH = regex(
    r"(?i)(?<![a-z])(?:dob|d\.o\.b|born|birth(?:[ _]?date|day)?)(?: +(?:is|was|on|am))?[^a-z0-9]{0,8}$"
)
_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}"
_MONTH_AND_DAY = r"(?:0[1-9]|1[0-2])(?:[0-2]\d|3[01])"
_UNMISTAKABLE = regex(
    rf"\d\d{_MONTH_AND_DAY}-[1-4]\d{{6}}"  # South Korea
    r"|[A-CEGHJ-PR-TW-Z]{2} \d\d \d\d \d\d [A-D]"  # the United Kingdom
    rf"|[A-Z]{{4}}\d\d{_MONTH_AND_DAY}[HM][A-Z]{{5}}[A-Z\d]\d"  # Mexico
)


def _is_identity(found: Candidate) -> bool:
    value, digits = found.value, digits_of(found.value)
    is_blank = len(set(digits)) < 3 or digits in "01234567890" or is_timestamp(value)
    if len(digits) < 6 or is_blank:
        return False
    if _IDENTITY_NAME.search(found.label[-64:]):
        return True
    needs_no_name = _UNMISTAKABLE.fullmatch(value) or _is_brazilian(value) or _is_chinese(value) or _is_spanish(value)
    return bool(needs_no_name) and not (is_named_otherwise(found) or found.is_given_as_example())


def _is_brazilian(value: str) -> bool:
    if not re.fullmatch(r"\d{3}\.\d{3}\.\d{3}-\d\d", value):
        return False
    digits = digits_of(value)
    return all(_weighted(digits[:at], range(at + 1, 1, -1)) * 10 % 11 % 10 == int(digits[at]) for at in (9, 10))


def _is_chinese(value: str) -> bool:
    if not re.fullmatch(rf"[1-8]\d{{5}}(?:19|20)\d\d{_MONTH_AND_DAY}\d{{3}}[\dX]", value):
        return False
    return value[17] == "10X98765432"[_weighted(value[:17], (2**power for power in range(17, 0, -1))) % 11]


def _is_spanish(value: str) -> bool:
    return bool(re.fullmatch(r"\d{8}[A-Z]", value)) and value[-1] == "TRWAGMYFPDXBNJZSQVHLCKE"[int(value[:8]) % 23]


def _weighted(digits: str, weights: Iterable[int]) -> int:
    return sum(int(digit) * weight for digit, weight in zip(digits, weights, strict=True))


def _named_birth(found: Candidate) -> bool:
    is_default = re.search(r"1900|1970.01.01|01.01.1970", found.value)
    return bool(_NAMES_A_BIRTH.search(found.label[-32:])) and not is_default and not found.is_given_as_example()


# fmt: off
IDENTITIES = (
    Rule("identity-number", "",
         rf"{ALONE}(?:[A-Z]{{2}} (?=\d\d ))?[A-Z]{{0,6}}\d(?:[ .-]?\d|[A-Z]){{5,19}}(?: [A-D]\b)?(?=-[A-Z]\b|{ENDS})",
         "passport no. K47«d:5»9", "passport 0.7.0 broke build 20250304", _is_identity),
    Rule("birth-date", "dob d.o.b born birth",
         rf"{ALONE}(?:\d{{4}}[-/]\d\d?[-/]\d\d?"
         rf"|(?:\d\d?[-/.]\d\d?[-/.]|\d\d? {_MONTH} |{_MONTH} \d\d?, )\d{{4}}){ENDS}",
         "DOB 198«d:1»-04-17", "birth_date was added on 2025-03-04", _named_birth),
)
# fmt: on


def identities(passage: Passage) -> Iterator[Span]:
    return apply(IDENTITIES, passage)
