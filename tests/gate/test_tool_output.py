"""What tools print passes, and hides no secret beside it. The lines are model-labelled."""

import random
import string

import pytest
from stdnum import get_cc_module

from backlog_memory import scan_text
from tests.fakes import fill

SEEDS = range(8)
OUTPUT = [
    # Our own refs
    "Supersedes: ADR-0001#a«h:6»1, TASK-7.2#b«h:6»2 and 20250304-Use-Queues#c«h:6»3",
    # Test results
    "--- PASS: TestH2ListenerWithTLS (0.00s)",
    r'{"Action":"output","Output":"--- PASS: TestL7Ingress (0.00s)\n"}',
    "XPASS: check_pbkdf2_vectors",
    "FAIL: parser\nPASS: Utf8Decoder2",
    "tests/test_token.py::test_decode[«a:32»] FAILED",
    "     Running tests/token.rs (target/debug/deps/token-«h:16»)",
    # Backtraces
    "Wrong password (0xC000006A)",
    "  12: acme::secret::Store::get::h«h:16»",
    "0000000000032110 t _ZN1t20api_key_v2_roundtrip17h«h:16»E",
    "    #1 0x4f5a2c in read_password /src/tty2.c:88:5",
    "#0 login (password=0x7ffd«h:8») at a.c:1",
    "password=[C@a«h:7» secret=com.acme.Creds@b«h:7»",
    '0x0000«h:12» in auth::check_password (password=0x5555«h:8» "", size=32)',
    "    #0 0x56«h:10» in check_password(char const*, auth::Token2*, unsigned long)",
    "test password::secret_b64 ... ok",
    "00000000000793a0 T _RINvMs5_NtNtCs«a:11»_3std2io5errorNtB6_5Error3newReEBa_",
    "00000000000323b0 t _ZN4core6option15Option$LT$T$GT$11map_or_else17h«h:16»E",
    "Login[password=[C@a«h:7», token=Token2@b«h:7», secretKey=[B@c«h:7»]",
    "secret=HASH(0x55«h:10») password=ARRAY(0x55«h:10»)",
    "66 0f 1f 44 00 00    \tnopw   0x0(%rax,%rax,1)",
    # Searches, listings and help
    "/etc/pam.d/chpasswd:4:@include common-password",
    "/etc/login.defs:160:# Password aging controls:\n/etc/login.defs:161:#",
    " Birth: 2025-03-04 10:24:50.605624451 +0000",
    " -U, --proxy-user  Proxy user and password\n     --proxy1.0 <host[:port]>",
    '"htpasswd",\n"md5-crypt",',
    # Lock files and digests
    "«h:64»  server.key\n«h:64»  server.crt",
    "cloud.google.com/go/auth v0.20.0/go.mod h1:«b:43»=",
    "github.com/go-logr/stdr v1.2.2 h1:«a:17»LTAI«a:22»=",
    '"js-tokens": ["js-tokens@4.0.0", "", {}, "sha512-«b:86»=="],',
    '"@inquirer/password": "npm:4.0.1-rc2",',
    "SHA2-256(server.key)= «h:64»",
    "image: acme/secret:«h:40»",
    "Setting up passwd (1:4.13+dfsg1-1+b1) ...",
    '"hashed_secret": "«h:40»",',
    "password: pbkdf2_sha256$600000$«a:22»$«b:43»=",
    "'@inquirer/password': 4.0.23(@types/node@25.9.1)",
    '"@inquirer/password": "^4.0.23",',
    "hono leaks credentials, GHSA-88fw-hqm2-52qc",
    # Cache keys
    "Cache not found for input keys: Linux-pip-«h:40», Linux-pip-",
    "NoSuchKey: key=uploads/2025/«h:32».png",
    "Sec-WebSocket-Key: «b:22»==",
    "Cache hit for restore-key: setup-go-Linux-x64-«h:64»",
    "cache miss for key «h:32»",
    "key: v3-deps-«h:32»",
    "duplicate key: «h:24»",
    # Fingerprints
    "Signing CA: ED25519 SHA256:«b:43» (using ssh-ed25519)",
    "Primary key fingerprint: «card» BD0E  5E35 568B 003E BDDD 964C",
    # Prompts, and what follows them
    "Password for 'https://x-access-token@github.com':",
    "deploy@web01's password:\ndeploy@web01:~$",
    "Enter password:\nmysql8>",
    "b6d8610eb Ask for the password:\nfeb8bf3d8 Tidy",
    "password\t[success=1 default=ignore]\tpam_unix.so",
    "env | sort\ncat tokens | base64",
    # Tables of numbers
    "mobile 0412 / 2048 passed",
    "sizes: 512 «card» 8192 16384",
    "1021 7719 8143 9921\n«card»\n8841 1215 7362 7161",
    "calls  total  self\n297 515 5243\n178 384 1721",
    "hours: 07 08 09 10 11 12 13 14 15 16 17 18 19 20",
    "+744 518 575 bytes",
    "+982 -796 6527",
    # Diffs
    "+26«d:8»\n-91«d:8»",
    "```diff\n-  timeout: 5\n+28986916279\n```",
    "+password:\n+  minLength2: 12",
    "+\tcfgSecret := &corev1.Secret{}",
    "secret, ok := obj.(*corev1.Secret)",
    "func check(password *uint16, size int)",
    # Shortened and templated values
    "Authorization: Bearer eyJ«a:33»...",
    "Authorization: Bearer eyJ«a:17».<payload>.<signature>",
    "TELEGRAM_BOT_TOKEN=«d:9»:«a:9»...",
    "secret: «a:6»..«a:4»",
    "password=pw_{user_id}_v2",
    "password: ((db-password-2))",
    "password: @@DB_PASS2@@",
    "password: *db2_password",
    "password = db2Password",
    "password = @db.password@",
    "secret: 0Jb«a:5»[truncated]",
    "postgres://postgres:<password>@db.acme.io:5432/postgres",
]
LEAKS = [
    "level=info user=sync token=«a:28» retries=3",
    "id|name|dob\n7|Ada|198«d:1»-04-17",
    "id|login|password\n7|ada|otter«d:3»",
    "Tel. 030 / 48«d:5»",
    "medical record number 48«d:6»",
    "config/prod.env:4:DB_PASSWORD=«pw»",
    "the password is in\nops/notes.txt:12:«pw»",
    "password=std::io!«pw»",
    "API key:\n«h:64»  (rotate monthly)",
    "PAN card BKLPT5«d:1»82Q",
    "cache miss, STRIPE_KEY=«h:32»",
    "┌──────┬──────────┐\n│ user │ password │\n├──────┼──────────┤\n│ app  │ otter«d:3» │",
    "? Enter your API key: \u203a «h:32»",
    "PASS: «pw»",
    "PASS: otter-maple-granite-«»velvet",
    "USER: ada\nPASS: otter_maple_«d:3»",
    "Enter password:\n«pw»",
    "The password is:\n«pw» until Friday",
    "I think the password is «pw»...",
    "the token is «h:40»... keep it safe",
    "Cache restored with api key: «h:32»",
    "key: acme-live-«a:32»",
    "auth::token::verify,password=«pw»",
    "curl -u acme/bot:«h:40» https://ci.internal",
    "password=Admin@«»abc1234",
    "sha256:ghp_«a:36»",
    "id,card\n7,«card»",
    "«card»\n«card»\n«card»",
    "card «card» 12 27",
    '"birthDate": "199«d:1»0513"',
    '"dob":"199«d:1»-03-15T00:00:00Z"',
    "account number: 48«d:6»",
    "CPR-nr 211062-«d:4»",
    "rodné číslo 710319/«d:4»",
]


@pytest.mark.parametrize("line", OUTPUT)
def test_tool_output_passes(line):
    for seed in SEEDS:
        assert scan_text(fill(line, seed)) == [], fill(line, seed)


@pytest.mark.parametrize("line", LEAKS)
def test_what_only_resembles_tool_output_is_found(line):
    for seed in SEEDS:
        assert scan_text(fill(line, seed)), fill(line, seed)


@pytest.mark.parametrize(
    ("sentence", "scheme", "stem"),
    [
        ("It fails for {} only.", "es.nie", "X48«d:5»"),
        ("It fails for {} only.", "it.codicefiscale", "RSSMRA8«d:1»M08H295"),
        ("It fails for {} only.", "ch.ssn", "756.«d:4».«d:4».4"),
        ("ID number: {}", "za.idnr", "750330«d:4»08"),
    ],
)
def test_an_identity_number_with_a_vague_name_or_none_needs_its_check_digit(sentence, scheme, stem):
    numbers = [fill(stem) + ending for ending in string.digits + string.ascii_uppercase]
    (right,) = filter(get_cc_module(*scheme.split(".")).is_valid, numbers)
    found = [number for number in numbers if scan_text(sentence.format(number))]
    assert right in found and len(found) <= 3  # under a vague name, another country's check may fit by chance


@pytest.mark.parametrize(("country", "digits"), [("NO", 11), ("DE", 18), ("PL", 24)])
def test_an_iban_has_its_countrys_length_and_the_right_check_digits(country, digits):
    account = "".join(random.Random(country).choices(string.digits, k=digits))
    texts = [f"Paid to {country}{check:02}{account} today." for check in range(2, 99)]
    (found,) = [text[one.start : one.end] for text in texts for one in scan_text(text)]
    assert found.endswith(account) and not scan_text(f"Paid to {found}7 today.")
