"""Numbers that belong to a person: cards, accounts, identity numbers, dates of birth and phones."""

import re
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from itertools import takewhile

from backlog_memory.base.patterns import regex
from backlog_memory.gate.passage import BREAK, COPULA, Detected, Passage
from backlog_memory.gate.rule import Candidate, Rule, apply, is_timestamp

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

# A few words may say whose it is, in any language, as in "the passport number of our driver, which is".
_WORD = r"[ _-]+\(?[^\W\d_]{1,16}(?:'s)?[,)]?"
_WHOSE = (
    rf"(?:(?:{_WORD}){{0,6}}(?: +(?:is|was|to|{COPULA})| ?:)"
    rf"|(?: +(?:of|for|d[eo][lrs]?|van)(?:{_WORD}){{1,2}}| [^\x00-\x7f]{{2,16}})?)"
)
_HUMP, _TAG = regex(r"(?<=[a-z])(?=[A-Z][a-z])"), regex(r"</?[a-z]{1,8}(?: [^<>]{0,40})?>")
_IDENTITY_NAME = regex(
    r"(?i)(?<![a-z])(?:passport|national[ _]?(?:id|insurance|identity)|tax[ _]?(?:payer )?(?:id|(?:file )?number)"
    r"|driv(?:er'?s?|ing)[ _]licen[cs]e|(?:id|identity)[ _]card|social insurance|aadhaa?r|cpf|dni|nie"
    r"|(?:bank|checking|savings)[ _]account"
    r"|nif|nino|bsn|pesel|curp|nric|hkid|hetu|cnic|mykad|jmbg|ppsn|medicare|(?:ni|nhs) n(?:umber|o)|emirates id"
    r"|(?:account|acct\.?)[ _]n(?:umber|o)|sort code[\d ,:-]{7,14}account|medical[ _]record"
    r"|(?-i:SIN|TFN|ITIN|PPS|CPR|RUT|AHV|NIK|NIR|CNP|OIB|EGN|AMKA|CUIL|MRN))(?![a-z])"
    rf"[ _-]*?(?:card|number|n[or]\.?|\(?(?-i:[A-Z]{{2}})\b)?{_WHOSE}[^a-z0-9]{{0,8}}$"
)
# These name much else, so the number must also be a right one of some country.
_VAGUE_NAME = regex(
    r"(?i)(?<![a-z])(?:(?:id|identity|identification|personal|citizen|resident|insurance|my)[ _](?:number|no|code)"
    r"|personal id|(?-i:PAN|TIN|INN|NIN))(?: card| number)?(?: is| was)?[^a-z0-9]{0,8}$"
)
_SCHEMES = """be.nn bg.egn ca.sin cz.rc de.idnr ec.ci ee.ik fi.hetu fr.nir gb.nhs gr.amka hr.oib ie.pps il.idnr
    in_.aadhaar in_.pan is_.kennitala jp.in_ nl.bsn no.fodselsnummer pl.pesel ro.cnp se.personnummer si.emso th.pin
    ru.inn tr.tckimlik za.idnr"""
_NAMES_A_BIRTH = regex(
    r"(?i)(?<![a-z])(?:(?:born|birth)(?: +(?:is|was|on|am))?"
    rf"|(?:dob|d\.o\.b|of[ _]birth|birth[ _]?(?:date|day)){_WHOSE})[^a-z0-9]{{0,8}}$"
)
_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}"
_MONTH_AND_DAY = r"(?:0[1-9]|1[0-2])(?:[0-2]\d|3[01])"
# Shapes that little else has, each with the module of python-stdnum that checks it, if it has a check digit to rely on.
_SHAPES = {
    r"\d{3}\.\d{3}\.\d{3}-\d\d": "br.cpf",
    rf"[1-8]\d{{5}}(?:19|20)\d\d{_MONTH_AND_DAY}\d{{3}}[\dX]": "iso7064.mod_11_2",  # China
    r"\d{8}[A-Z]": "es.dni",
    r"[XYZ]\d{7}[A-Z]": "es.nie",
    r"[A-Z]{6}\d\d[A-Z]\d\d[A-Z]\d{3}[A-Z]": "it.codicefiscale",
    r"\d{6}[-A]\d{3}[A-Y]": "fi.hetu",
    r"756\.\d{4}\.\d{4}\.\d\d": "ch.ssn",
    r"\d\d\.\d\d\.\d\d-\d{3}\.\d\d": "be.nn",
    r"\d\d?\.\d{3}\.\d{3}-\d": "cl.rut",
    r"[12] \d\d \d\d \d\d \d{3} \d{3} \d\d": "fr.nir",
    rf"\d\d{_MONTH_AND_DAY}-[1-4]\d{{6}}": "",  # South Korea
    r"[A-CEGHJ-PR-TW-Z]{2} \d\d \d\d \d\d [A-D]": "",  # the United Kingdom
    rf"[A-Z]{{4}}\d\d{_MONTH_AND_DAY}[HM][A-Z]{{5}}[A-Z\d]\d": "",  # Mexico
}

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


def _ibans(passage: Passage) -> Iterator[Detected]:
    for run in _IBAN.finditer(passage.text):
        is_hash = run[1][:15].islower() and run[1][:15].isalnum() and not run[1][2:15].isdigit()
        if is_hash or len(digits_of(run[1])) < 8 or not (length := _iban_length(run[1][:2].upper())):
            continue
        whole = re.compile(rf"(?:[ -]?[A-Za-z0-9]){{{length}}}(?![A-Za-z0-9])").match(passage.text, run.start())
        if whole and _is_iban(whole[0]) and not _is_specimen(Candidate(passage, *whole.span())):
            yield Detected("iban", *whole.span())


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


def accounts(passage: Passage) -> Iterator[Detected]:
    yield from _ibans(passage)
    yield from apply(NUMBERS, passage)


def _words_before(found: Candidate) -> str:
    """Return what introduces a value, with the words of a name in code or of a page's cells set apart."""
    return _TAG.sub(" ", _HUMP.sub(" ", found.label))[-80:]


def _is_identity(found: Candidate) -> bool:
    value, digits = found.value, digits_of(found.value)
    if len(set(digits)) < 3 or digits in "01234567890" or is_timestamp(value):
        return False
    label = _words_before(found)
    if len(digits) >= 6 and (name := _IDENTITY_NAME.search(label)):
        is_far = len(name[0].split()) > 3  # and so the words between may name something else
        return not (_is_cloud_account(label, value) or (is_far and is_named_otherwise(found)))
    if _VAGUE_NAME.search(label) and any(_is_valid(scheme, value) for scheme in _SCHEMES.split()):
        return True
    has_shape = any(re.fullmatch(shape, value) and _is_valid(scheme, value) for shape, scheme in _SHAPES.items())
    return has_shape and not (is_named_otherwise(found) or found.is_given_as_example())


def _is_cloud_account(label: str, value: str) -> bool:
    return len(value) == 12 and "account" in label.lower() and "bank" not in label.lower()  # as AWS numbers them


def _is_valid(scheme: str, value: str) -> bool:
    """Check a number with python-stdnum, whose import takes as long as a whole `append` and so comes last."""
    return not scheme or bool(import_module(f"stdnum.{scheme}").is_valid(value))


def _named_birth(found: Candidate) -> bool:
    is_default = re.search(r"1900|1970.01.01|01.01.1970", found.value)
    is_of_a_file = re.match(r" \d\d:\d\d:\d\d\.\d{9} ", found.after())  # as stat prints it
    name = _NAMES_A_BIRTH.search(_words_before(found))
    is_recent = name and name[0].count(" ") > 3 and re.search(r"20[12]\d", found.value)  # as when a column was added
    return bool(name) and not (is_default or is_of_a_file or is_recent or found.is_given_as_example())


# fmt: off
IDENTITIES = (
    Rule("identity-number", "",
         rf"{ALONE}(?:[A-Z]{{2}} (?=\d\d ))?(?:[A-Z]{{5}}\d{{4}}[A-Z]|\d{{6}}/\d{{3,4}}"
         rf"|[A-Z]{{0,6}}\d(?:[ .-]?\d|[A-Z]){{5,19}})(?: [A-D]\b)?(?=-[A-Z]\b|{ENDS})",
         "passport no. K47«d:5»9", "passport 0.7.0 broke build 20250304", _is_identity),
    Rule("birth-date", "dob d.o.b born birth",
         rf"{ALONE}(?:\d{{4}}[-/]\d\d?[-/]\d\d?|19\d\d{_MONTH_AND_DAY}"
         rf"|(?:\d\d?[-/.]\d\d?[-/.]|\d\d? {_MONTH} |{_MONTH} \d\d?, )\d{{4}})(?=T\d|{ENDS})",
         "DOB 198«d:1»-04-17", "birth_date was added on 2025-03-04", _named_birth),
)
# fmt: on


def identities(passage: Passage) -> Iterator[Detected]:
    return apply(IDENTITIES, passage)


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


def phones(passage: Passage) -> Iterator[Detected]:
    return apply(PHONES, passage)
