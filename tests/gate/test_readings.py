"""Pasted text is judged by what it says, however it is dressed."""

import html
import json
import re
import sys
from urllib.parse import quote

import pytest

from backlog_memory import scan_text
from backlog_memory.base.text import printable
from backlog_memory.gate import scanner
from backlog_memory.gate.policy import Gate
from tests import fakes
from tests.fakes import fill
from tests.scratch import ACTIVE


def coloured(opening, closing):
    return lambda text: re.sub(r"\w+", lambda word: opening + word[0] + closing, text)


DRESSES = {
    "grep": coloured("\x1b[01;31m\x1b[K", "\x1b[m\x1b[K"),
    "tput": coloured("\x1b[1m", "\x1b(B\x1b[m"),
    "codes spelled out": coloured(r"\u001b[36m", r"\033[0m"),
    "codes without their escape": coloured("[32m", "[0m"),
    "highlighted html": coloured('<span class="k">', "</span>"),
    "json": json.dumps,
    "json in json": lambda text: json.dumps(json.dumps(text)),
    "bytes": lambda text: repr(f"Host: a\r\n{text}\r\n".encode()),
    "link": lambda text: "next=" + quote(text, safe=""),
    "link in a link": lambda text: "next=" + quote(quote(text, safe="")),
    "json in a link": lambda text: "state=" + quote(json.dumps(text), safe=""),
    "html": html.escape,
    "hunk": lambda text: "@@ -1 +1 @@\n-" + text.replace("\n", "\n-"),
    "added lines": lambda text: "+" + text.replace("\n", "\n+"),
    "crlf": lambda text: text.replace("\n", "\r\n") + "\r\n",
}
VALUE = fill("Vq7«a:14»")
LEAKS = [
    (f"DB_PASSWORD={VALUE}", VALUE),
    (f'"api_key": "{VALUE}"', VALUE),
    (f"postgres:/{''}/app:{VALUE}@db/orders", VALUE),
    (f"- name: DB_PASSWORD\n  value: {VALUE}", VALUE),
    (f"{fakes.address()} wrote", fakes.address()),
    (fakes.token(), fakes.token()),
]


@pytest.mark.parametrize("dress", DRESSES)
@pytest.mark.parametrize(("plain", "value"), LEAKS, ids=range(len(LEAKS)))
def test_a_dressed_value_is_found_and_masked(dress, plain, value):
    text = DRESSES[dress](plain)
    (finding,) = scan_text(text)
    masked = scanner.replace(text, [finding])
    assert max(re.findall(r"[^\W_]+", value), key=len) not in masked
    assert scan_text(masked) == []


@pytest.mark.parametrize("dress", DRESSES)
@pytest.mark.parametrize(
    "plain",
    ["password: ok", "password=${DB_PASSWORD}", 'token="<your-token>"', "password:\n  required", "support@acme.io"],
)
def test_dress_alone_is_no_finding(dress, plain):
    assert scan_text(DRESSES[dress](plain)) == []


@pytest.mark.parametrize(
    "text",
    ["a\x1b[1m\r\nb\n\x1b[31mpassword\x1b[m=\x1b[1m{}\x1b[m", "%20\n&amp;\nq=%7B%22password%22%3A%22{}%22%7D"],
)
def test_a_finding_has_the_place_in_the_written_text_and_the_fingerprint_of_the_value(text):
    text = text.format(VALUE)
    (finding,) = scan_text(text)
    assert (finding.line, text[finding.start : finding.end]) == (3, VALUE)
    assert finding.fingerprint == scanner.fingerprint(VALUE)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("postgres:/«»/app:{}@db/orders", "«a:6»%2F«a:6»%40"),
        ("password={}", "qZ7«d:1»xK\\n2Wv!8j"),
        (r"HKLM\Software\token={}", "«h:32»"),
        ("\x1b]8;;https://ci.internal/?token={}&a=1\x1b\\log\x1b]8;;\x1b\\", "«h:32»"),
        ("HOME=/root\0{}\0TERM=xterm", "acme_live_«a:32»"),
        ("{}", "ghp_«a:18»\x08«a:18»"),
        ("{}", "ghp_«a:18»\x1b[0m«a:18»"),
    ],
)
def test_undoing_the_dress_hides_no_part_of_a_value(text, value):
    text = fill(text).format(value := fill(value))
    assert [text[found.start : found.end] for found in scan_text(text)] == [value]


def test_a_private_key_in_removed_lines_is_found_whole():
    text = "-" + fakes.private_key().replace("\n", "\n-")
    (finding,) = scan_text(text)
    assert max(map(len, re.findall(r"[\w+/]+", scanner.replace(text, [finding])))) < 16


def test_a_pattern_of_the_project_sees_through_colour():
    text = "badge \x1b[1mEMP\x1b[m-4821"
    (finding,) = scanner.scan(text, patterns={"badge": r"EMP-\d+"})
    assert printable(scanner.replace(text, [finding])) == "badge [REDACTED:badge]"


@pytest.mark.parametrize(
    "text", ["pass\x07word={}", "pass\u202eword={}", "password=\x1b]0;title\x07{}", "\x1b[31mpassword\x1b[m={}"]
)
def test_what_is_masked_on_the_way_out_is_stopped_on_the_way_in(text):
    text, gate = text.format(VALUE), Gate(None)
    assert gate.outgoing(text) == gate.masker(text)(text) == "password=[REDACTED:password]"
    with pytest.raises(ValueError, match="password"):
        gate.check(text)


def test_a_coloured_password_stops_a_commit_until_it_is_redacted(repo):
    repo.start()
    repo.add(ACTIVE, f"- {DRESSES['grep'](LEAKS[0][0])}\n")
    repo.git("commit", "-qam", "leak", status=1)
    repo.cli("redact")
    repo.git("commit", "-qam", "clean")
    assert VALUE not in repo.read(ACTIVE) and "[REDACTED:password]" in repo.read(ACTIVE)


@pytest.mark.parametrize(
    ("text", "listed"),
    [
        ("password=\x1b[32m{}\x1b[0m", "\x1b[32m{}\x1b[0m"),
        ("password=&quot;{}&quot;", "&quot;{}&quot"),
        (r'"PGPASSWORD={}\nPORT=5432\n"', r"{}\nPORT=5432\n"),
        ("u={}%40gmail.com", "{}%40gmail.com"),
    ],
)
def test_an_allowlist_entry_that_took_in_the_dress_still_allows_that_value_only(text, listed):
    allowlist = {scanner.fingerprint(listed.format(VALUE))}
    same, other = text.format(VALUE), text.format(VALUE[::-1])
    assert scanner.is_allowed(*scan_text(same), same, allowlist)
    assert not scanner.is_allowed(*scan_text(other), other, allowlist)


@pytest.mark.parametrize(
    "filler", ["\x1b[1m", "\x1b]", "%25", "&amp;", "\\", "@@ -1\n", "+a\n", "PASS: a_1b2c3\n", "a::", "DE12 "]
)
def test_a_secret_after_much_dress_is_found(filler):
    text = filler * (32_000 // len(filler)) + " \n" + fakes.token()
    assert [text[found.start : found.end] for found in scan_text(text)] == [fakes.token()]


def test_a_note_with_a_commit_and_numbers_does_not_import_stdnum(bare):
    code = "import sys; from backlog_memory import scan_text; scan_text(sys.argv[1]); print('stdnum' in sys.modules)"
    note = fill("- 2025-03-04 11:05 - de12f«h:35» took 1 234 567 ms in run «d:10».")
    assert bare.run(sys.executable, "-c", code, note).stdout == "False\n"
