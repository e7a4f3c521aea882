"""Identity numbers and dates of birth: those that the text names, and those that their shape gives away."""

import re
from collections.abc import Iterator
from importlib import import_module

from backlog_memory.base.lazy import regex
from backlog_memory.gate.finders.languages import COPULA
from backlog_memory.gate.finders.numbers import ALONE, ENDS, digits_of, is_named_otherwise
from backlog_memory.gate.finders.passage import Passage, Span
from backlog_memory.gate.finders.rule import Candidate, Rule, apply
from backlog_memory.gate.finders.triage import is_timestamp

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


def identities(passage: Passage) -> Iterator[Span]:
    return apply(IDENTITIES, passage)
