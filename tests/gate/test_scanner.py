"""The scanner's rules."""

# ruff: noqa: RUF001

import random
import string
import sys

import pytest
from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class

from backlog_memory import scan_for_pii, scan_text
from backlog_memory.base import patterns
from backlog_memory.base.errors import UserError
from backlog_memory.gate import assignments, detectors, mail, numbers, scanner, tokens
from backlog_memory.gate.passage import Passage
from benchmarks import slots
from tests import fakes, notes_corpus
from tests.fakes import fill

RULES = [
    *tokens.PROVIDERS,
    tokens.UNKNOWN_FORMAT,
    *assignments.FRAGMENTS,
    *mail.ADDRESSES,
    *numbers.NUMBERS,
    *numbers.IDENTITIES,
    *numbers.PHONES,
]
SEEDS = range(8)
FOR_DETECTORS = [
    *(
        "AKC«a:14»",
        "AP6«a:12»",
        "A3TX«u:16»",
        "aws_key = '«b:40»'",
        "AccountKey=«b:88»",
        "x://u:«a:9»@h",
        "cloudant_pw: '«h:64»'",
    ),
    *(
        "https:/«»/u:«h:64»@a.cloudant.com",
        "N«a:24».«a:6».«a:27»",
        "ghr_«a:36»",
        "GR1348941«a:20»",
        "glimt-«a:25»",
        "iam_key    =   «a:44»",
    ),
    *(
        "cos_secret_key => «h:48»",
        "eyJ«a:9».«a:9»",
        "«h:32»-us7",
        "//r.io/:_authToken=npm_«a:8»",
        "sk-«a:20»T3BlbkFJ«a:20»",
        "sl_key «h:64»",
    ),
    *(
        "pypi-AgEIcHlwaS5vcmc«a:70»",
        "SG.«a:22».«a:43»",
        "xoxs-12-«h:9»",
        "https://hooks.slack.com/services/T«a:4»/B«a:4»/«a:9»",
    ),
    *("https://api.softlayer.com/soap/v3/«h:64»", "sq0csp-«a:43»", "rk_live_«a:24»", "«d:9»:«a:35»", "AC«h:32»"),
]


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.kind)
def test_each_rule_catches_and_passes_its_examples(rule):
    for seed in SEEDS:
        caught = fill(rule.catches, seed)
        assert list(rule.spans(Passage(caught))), caught
        assert scan_text(caught), f"triage hides {caught}"
        assert scan_text(fill(rule.passes, seed)) == []


@pytest.mark.parametrize(
    ("category", "line"),
    [*(("secret", line) for line in notes_corpus.SECRETS), *(("pii", line) for line in notes_corpus.PERSONAL)],
)
def test_lines_that_are_caught_and_then_clean_once_masked(category, line):
    for seed in SEEDS:
        text = fill(line, seed)
        findings = scan_text(text)
        assert category in [finding.category for finding in findings], text
        assert scan_text(scanner.replace(text, findings)) == [], text


@pytest.mark.parametrize("line", notes_corpus.HARMLESS)
def test_look_alikes_pass(line):
    for seed in SEEDS:
        assert scan_text(fill(line, seed)) == [], fill(line, seed)


def test_a_finding_has_a_line_and_covers_the_whole_value_but_never_holds_it():
    text = f"one\r\nsee {fakes.token()}.\n{fakes.token(2)} {fakes.address()}"
    findings = scan_text(text)
    assert [(found.line, text[found.start : found.end]) for found in findings] == [
        (2, fakes.token()),
        (3, fakes.token(2)),
        (3, fakes.address()),
    ]
    assert len({found.fingerprint for found in findings}) == 3 and fakes.token() not in repr(findings)
    assert scan_for_pii(text) == findings[2:]


@pytest.mark.parametrize(
    "setting",
    [
        "密码：{}，请保密",
        "パスワードは「{}」です",
        "<senha>{}</senha>",
        "<td>Password</td><td>{}</td>",
        r'"password", "\"{}\""',
        "user,password,role\nada,{},admin",
    ],
)
def test_a_value_has_one_fingerprint_whatever_touches_it(setting):
    value = fill("«pw»")
    assert [found.fingerprint for found in scan_text(setting.format(value))] == [scanner.fingerprint(value)]


@pytest.mark.parametrize(("text", "listed"), [("请找{}。", "请找{}"), ("见 {}", "{}")])
def test_an_allowlist_entry_that_took_in_the_text_beside_a_value_still_allows_it(text, listed):
    text, allowlist = text.format(fakes.address()), {scanner.fingerprint(listed.format(fakes.address()))}
    other = text.replace(fakes.address(), fakes.address(2))
    assert scanner.is_allowed(*scan_text(text), text, allowlist)
    assert not scanner.is_allowed(*scan_text(other), other, allowlist)


@pytest.mark.parametrize("slot", ["cpf", "cnid"])
def test_an_identity_number_needs_no_name_if_its_check_digit_is_right(slot):
    for seed in SEEDS:
        number = slots.draw(slot, random.Random(seed))
        endings = [ending for ending in "0123456789X" if scan_text(f"It fails for {number[:-1]}{ending} only.")]
        assert endings == [number[-1]]


def test_one_check_letter_makes_eight_digits_a_spanish_identity_number():
    digits = fill("48«d:5»1")
    assert len([letter for letter in string.ascii_uppercase if scan_text(f"It fails for {digits}{letter}.")]) == 1


def test_every_line_of_a_folded_value_is_found():
    lines = [fill("«h:64»", 1), fill("«h:64»", 2), fill("«a:20»7")]
    text = "signing_key: >\n  " + "\n  ".join(lines)
    assert [text[found.start : found.end] for found in scan_text(text)] == lines


@pytest.mark.parametrize("after", ["-----END CERTIFICATE-----\n«a:44»", "it was cut short, so we used «a:44»"])
def test_a_certificate_hides_nothing_that_follows_it(after):
    assert [found.line for found in scan_text(fill(f"-----BEGIN CERTIFICATE-----\n«b:64»\n{after}"))] == [
        3 + after.count("\n")
    ]


def test_a_pattern_of_the_project_that_runs_too_long_is_an_error_that_names_it(monkeypatch):
    monkeypatch.setattr(patterns, "PATIENCE_SECONDS", 0.05)
    with pytest.raises(UserError, match="'badge'"):
        scanner.scan("a" * 60 + "!", patterns={"badge": "(a|aa)+$"})


def test_an_ordinary_note_loads_no_library(bare):
    code = (
        "import sys; from backlog_memory import scan_text; scan_text(sys.argv[1]); "
        "print(bool({'detect_secrets', 'stdnum'} & set(sys.modules)))"
    )
    note = "## Key Decisions\n- 2025-03-04 11:05 - task-7: the path in `src/limit.py` needs a jittered delay."
    assert bare.run(sys.executable, "-c", code, note).stdout == "False\n"


def test_a_private_key_keeps_its_fingerprint_when_indented():
    (plain,), (indented,) = scan_text(fakes.private_key()), scan_text("- " + fakes.private_key().replace("\n", "\n  "))
    assert (plain.fingerprint, plain.end) == (indented.fingerprint, len(fakes.private_key()))


def test_a_right_checksum_outweighs_looking_like_a_placeholder():
    body = fill("example«a:23»")
    assert scan_text(f"ghp_{body}{tokens.base62_crc(body)}") and not scan_text(f"ghp_{body}000000")


@pytest.mark.parametrize("rule", tokens.PROVIDERS, ids=lambda rule: rule.kind)
def test_no_draw_of_a_provider_token_passes_for_words(rule):
    drawn = (fill(rule.catches, seed) for seed in range(500))
    assert [token for token in drawn if not list(rule.spans(Passage(token)))] == []


@pytest.mark.parametrize("word", ["your", "Fake", "TODO"])
def test_a_short_placeholder_word_counts_at_the_start_of_a_token_but_not_deep_inside(word):
    assert scan_text(fill(f"sk-proj-«a:60»{word}«a:56»"))
    assert not scan_text(fill(f"sk-proj-{word}«a:116»"))


@pytest.mark.parametrize("value", ["/k«a:38»", "/k«a:17»/«a:20»", "+«b:39»"])
def test_a_base64_key_that_opens_like_a_path_is_caught(value):
    assert all(scan_text(fill(f"AWS_SECRET_ACCESS_KEY={value}", seed)) for seed in range(50))


@pytest.mark.parametrize("path", ["/run/secrets/awsSecretAccessKey", "/var/folders/k2/«a:30»/key.pem"])
def test_a_path_to_a_key_passes(path):
    assert scan_text(fill(f"AWS_SECRET_ACCESS_KEY={path}")) == []


@pytest.mark.parametrize("filler", [" ", "password", "eyJ", "password" + " " * 1000, "task-", "/"])
def test_a_secret_at_the_end_of_a_long_line_is_found(filler):
    assert [found.kind for found in scan_text(filler * (100_000 // len(filler)) + " " + fakes.token())] == [
        "github-token"
    ]


def test_every_detector_is_either_behind_the_prefilter_or_replaced():
    known = {plugin.__name__ for plugin in get_mapping_from_secret_type_to_class().values()}
    assert known == {*detectors.REPLACED, *(detector.name for detector in detectors.DETECTORS)}


def test_the_prefilter_hides_nothing_that_the_detectors_find():
    rng, fired = random.Random(5), set()
    for seed in range(12):
        for template in FOR_DETECTORS + notes_corpus.SECRETS + notes_corpus.HARMLESS:
            value = fill(template, seed)
            line = (
                rng.choice(["", "word " * 60, "x=", '"'])
                + rng.choice([value, value, value.upper(), value[:-1]])
                + rng.choice(["", " end", '"', "."])
            )
            expected = {
                detector.module.replace("_", "-")
                for detector in detectors.DETECTORS
                if any(pattern.search(part) for pattern in detectors.patterns_of(detector) for part in line.split("\n"))
            }
            assert {span.kind for span in detectors.candidates(Passage(line), lambda *_: True)} == expected, line
            fired |= expected
    assert fired == {detector.module.replace("_", "-") for detector in detectors.DETECTORS}


def test_a_clean_note_does_not_import_detect_secrets(bare):
    bare.write("note.md", "\n\n".join(fill(line) for line in notes_corpus.HARMLESS[:-2]))
    code = (
        "import sys; from backlog_memory.cli import main; print(main(['scan', 'note.md']), {'detect_secrets', "
        "'yaml', 'git'} & set(sys.modules))"
    )
    assert bare.run(sys.executable, "-c", code).stdout == "0 set()\n"
