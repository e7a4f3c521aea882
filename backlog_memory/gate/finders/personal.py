"""Personal data: e-mail addresses, US social security numbers, phone numbers, cards and IBANs."""

import re
from collections.abc import Iterator

from backlog_memory.base.lazy import regex
from backlog_memory.gate.finders.rule import Rule, Span, after, before

_IMPERSONAL_MAILBOX = regex(
    r"(?i).*(?:no[-_.]?reply|do[-_.]?not[-_.]?reply|\[bot\]|[-_.]bot$).*|git|hg|root|ubuntu|ec2-user|bot|ci|actions?"
    r"|support|help|info|hello|contact|sales|billing|security|privacy|abuse|postmaster|webmaster|mailer-daemon|team"
    r"|alerts?|notifications?|oncall|you|your[-_.]?\w*|user(?:name)?|name|email|someone|foo|test|first\.last"
)
_IMPERSONAL_DOMAIN = regex(
    r"(?i)(?:^|\.)(?:example(?:\.[a-z]{2,3}){0,2}|test|invalid|localhost|local|localdomain|internal|lan|svc|service"
    r"|(?:your-?\w+|my(?:domain|company)|domain|openssh|gserviceaccount|amazonaws)\.\w+|ingest\.[\w.]+"
    r"|png|jpe?g|gif|svg|webp|avif|ico|css|[mc]?js|jsx|tsx?|json|ya?ml|md|txt|tgz|patch|lock|timer|socket)$|no-?reply"
)
_CARD_BRAND = regex(
    r"4\d{15}|(?:5[1-5]|2[2-7])\d{14}|3[47]\d{13}|(?:6011|65\d\d|64[4-9]\d|62\d\d|35[2-8]\d)\d{12}|3[0689]\d{12}"
)
# Payment providers publish these endings of their test cards; the rest are caught by their repeated digits.
_TEST_CARD = regex(
    r"(\d)\1{5}|(\d\d)\2{3}|(\d{3})\3{3}|8888888|246310005|635398431|05665566|03122003|309025904|990139424"
)
_NAMES_AN_ID = regex(
    r"(?i)(?:(?<![a-z])(?:id|order|invoice|run|trace|build|ticket|serial|sku|part|isbn|tracking)|(?-i:Id))\W{0,4}$"
)
_NAMES_A_PHONE = regex(
    r"(?i)\b(?:(?:tele|cell)?phone|tel|mobile|cell|whatsapp|fax|sms|call(?:ed)?|reach(?:ed)?)(?![a-z])\D{0,24}$"
)
_IBAN_LENGTHS = (
    "AD24 AE23 AL28 AT20 AZ28 BA20 BE16 BG22 BH22 BR29 BY28 CH21 CR22 CY28 CZ24 DE22 DK18 DO28 EE20 EG29 ES24 FI18 "
    "FO18 FR27 GB22 GE22 GI23 GL18 GR27 GT28 HR21 HU28 IE22 IL23 IQ23 IS26 IT27 JO30 KW30 KZ20 LB28 LC32 LI21 LT20 "
    "LU20 LV21 MC27 MD24 ME22 MK19 MR27 MT31 MU30 NL18 NO15 PK24 PL28 PS29 PT25 QA29 RO24 RS22 SA24 SC31 SE24 SI19 "
    "SK24 SM27 SV28 TN24 TR26 UA29 VA22 VG24 XK20 "
)
_IBAN_START = regex(r"(?<![A-Za-z0-9])([A-Za-z]{2})[0-9]{2}(?=[ -]?[A-Za-z0-9]{4}[ -]?[A-Za-z0-9]{4})")
_ALONE, _ENDS = r"(?<![\w+-])(?<!\d[.,])", r"(?![\w]|[-.,]\d)"


def _digits(value: str) -> str:
    return re.sub(r"\D", "", value)


def _personal_address(value: str, match: re.Match[str]) -> bool:
    mailbox, _, domain = value.rpartition("@")
    is_login = re.search(r"://[^\s/]*$|\b(?:ssh|scp|sftp|rsync)(?: -\w+(?: \S+)?)* $", before(match, 120))
    is_remote_path = re.match(r":[\w~/]", after(match, 2)) and "/" in after(match).partition(" ")[0]
    is_version = re.match(r"v?\d+\.\d", domain)
    return not (
        is_login
        or is_remote_path
        or is_version
        or _IMPERSONAL_MAILBOX.fullmatch(mailbox)
        or _IMPERSONAL_DOMAIN.search(domain)
    )


def _issued_ssn(value: str, match: re.Match[str]) -> bool:
    digits = _digits(value)
    issued = digits[:3] not in ("000", "666") and digits[0] != "9" and digits[3:5] != "00" and digits[5:] != "0000"
    if "-" in value:
        return issued and not _NAMES_AN_ID.search(before(match, 16))
    return issued and bool(re.search(r"(?i)\bssn|social security", before(match, 40)))


def _us_phone(value: str, match: re.Match[str]) -> bool:
    digits = _digits(value)[-10:]
    if digits[3:8] == "55501" or digits[:3] in ("800", "833", "844", "855", "866", "877", "888"):
        return False  # fictional, or toll-free and so a business's
    if value[0] in "+(" or _NAMES_A_PHONE.search(before(match)):
        return True
    return bool(re.search(r"\d{3}([-.])\d{3}\1\d{4}", value)) and not _NAMES_AN_ID.search(before(match, 16))


def _international_phone(value: str, match: re.Match[str]) -> bool:
    if value[0] != "+" and not _NAMES_A_PHONE.search(before(match)):
        return False
    is_amount_or_date = re.fullmatch(r"\+\d+\.\d+|\+\d{1,3}(?:[ .]000)+|.*\d{4}-\d\d-\d\d(?: \d\d)?", value)
    return 9 <= len(_digits(value)) <= 15 and not is_amount_or_date


def passes_luhn(digits: str) -> bool:
    return sum(sum(divmod(int(digit) << (at % 2), 10)) for at, digit in enumerate(reversed(digits))) % 10 == 0


def _real_card(value: str, match: re.Match[str]) -> bool:
    digits, lead = _digits(value), before(match, 16)
    is_an_id = value.isdigit() and (lead.endswith("/") or _NAMES_AN_ID.search(lead))
    return (
        bool(_CARD_BRAND.fullmatch(digits)) and passes_luhn(digits) and not _TEST_CARD.search(digits) and not is_an_id
    )


def ibans(text: str, _: str) -> Iterator[Span]:
    for start in _IBAN_START.finditer(text):
        at = _IBAN_LENGTHS.find(start[1].upper())
        if at < 0:
            continue
        length = int(_IBAN_LENGTHS[at + 2 : at + 4])
        whole = re.compile(rf"(?:[ -]?[A-Za-z0-9]){{{length}}}(?![A-Za-z0-9])").match(text, start.start())
        compact = re.sub("[ -]", "", whole[0]) if whole else ""
        is_hash = compact.islower() and not compact[2:].isdigit() and " " not in (whole[0] if whole else "")
        if whole and not is_hash and int("".join(str(int(char, 36)) for char in compact[4:] + compact[:4])) % 97 == 1:
            yield Span("iban", *whole.span())


# fmt: off
ADDRESSES = (
    Rule("email", "@", r"(?<![\w.+%-])\w[\w.+%'-]{0,63}@(?:[\w-]{1,63}\.){1,6}[A-Za-z]{2,24}(?![\w-])",
         "«l:8»@«l:6».org", "git@github.com:acme/app.git, lodash@4.17.21, ada@example.com", _personal_address),
)
NUMBERS = (
    Rule("card", "",
         rf"{_ALONE}(?:\d{{14,16}}|\d{{4}}(?:[ .-]\d{{4}}){{3}}|\d{{4}}[ -]\d{{6}}[ -]\d{{4,5}})(?!\w|[-.]\d)",
         "«card»", "test card «test-card»", _real_card),
    Rule("ssn", "", rf"{_ALONE}(?:\d{{3}}-\d\d-\d{{4}}|\d{{3}} \d\d \d{{4}}|\d{{9}})(?!\w|[-.]\d)",
         "21«d:1»-4«d:1»-7«d:3»", "2025-03-04 and 000-12-3456", _issued_ssn),
    Rule("phone", "", rf"{_ALONE}(?:\+?1[ .-]?)?(?:\([2-9]\d\d\)|[2-9]\d\d)[ .-]?\d{{3}}[ .-]?\d{{4}}(?!\w|[-.]\d)",
         "(415) 62«d:1»-«d:4»", "202-555-0143", _us_phone),
    Rule("phone", "", rf"{_ALONE}(?:\+[2-9]|\(?0)(?:[ .()-]{{0,2}}\d){{8,14}}{_ENDS}",
         "+49 151 2«d:7»", "+2 000 000 000 rows at 08:15+02:00", _international_phone),
)
# fmt: on
