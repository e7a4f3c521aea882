"""Tokens and keys that their shape gives away, and the output of tools that only looks like them."""

import re
from binascii import a2b_base64, crc32
from collections.abc import Iterator

from backlog_memory.base.patterns import regex
from backlog_memory.gate import values
from backlog_memory.gate.passage import MENTIONS_HARMLESS, Detected, Passage, is_harmless_kind
from backlog_memory.gate.rule import Candidate, Rule, apply, is_long_run
from backlog_memory.gate.values import LONGEST_JUDGED

_OPENING = regex(r"-{0,5} ?BEGIN (?:[A-Z0-9]{2,12} ){0,2}PRIVATE KEY(?: BLOCK)? ?-{0,5}|PuTTY-User-Key-File-\d: \S+")
_PUBLIC_OPENING = regex(
    r"BEGIN (?:[A-Z0-9]{2,12} ){0,2}(?:PUBLIC KEY|CERTIFICATE|SIGNATURE|CRL|PARAMETERS|PKCS7)(?: [A-Z]{5,7})? ?-{3,5}"
)
_LONGEST_BLOCK = 32_000
_GAP = r"(?:\n[+-](?=[A-Za-z0-9+/]{16})|[\s>\"',]){0,80}"
_BODY_LINE = regex(rf"{_GAP}(?:[A-Z][A-Za-z-]{{2,20}}: [^\n]{{1,100}}|([A-Za-z0-9+/]{{16,}}=*))")
_CLOSING = regex(rf"{_GAP}((?:[A-Za-z0-9+/=]{{1,16}}{_GAP}){{0,2}}?)-{{3,5}} ?END [A-Z0-9 ]{{11,40}}-{{0,5}}")
_PROSE = regex(r"\b[A-Za-z_]{2,15}[ :=]")
_LINE_LEAD = regex(r"[\s>*\d:-]*")

_BASE62 = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
A = "[A-Za-z0-9]"
U = "[A-Za-z0-9_-]"
H = "[0-9a-f]"
START = "(?<![A-Za-z0-9-])(?<![A-Za-z0-9]_)"  # an underscore with nothing before it is emphasis

_HARMLESS_PREFIX = regex(
    r"(?i)(?:sha\d+|md5|nonce|pk|pub|public|req|request|trace|span|run|job|build|commit|msg|evt|event|cus|ch|pi|pm|in"
    r"|sub|txn|acct|price|prod|cs|seti|re|si|org|user|usr|team|proj|prj|dpl|file|asst|thread|call|resp|toolu"
    r"|chatcmpl|batch|order|ord|inv|id|img|chunk|main|index|vendor|cache|diff|tmp|pod|node|phc)[_-]"
)
_NAMES_A_RESOURCE = regex(
    r"(?i)\b(?:folder|file|doc|document|sheet|form|video|playlist|record|user|tenant|device|wallet|mint|contract"
    r"|program|transaction|tx|block|node|cluster|bucket|channel|message|event|job|task)(?: is)?[\s:`\"'*]+$"
)
_PUBLIC_KEYS = ("AAAA", "MII", "MIGf", "MFkw", "MCow")  # as SSH and X.509 begin them
_ENCODED_DATA = ("iVBOR", "/9j/", "R0lGOD", "JVBER", "Qm", "H4sI", "UEsDB", "PHN2", "eyJ", *_PUBLIC_KEYS)

# Words that say by their own syntax what they are. Each is anchored, so a search of a window stays cheap.
_MACHINE_WORD = regex(
    r"""(?x)
      (?<![\w-])(?:h1|(?i:sha-?\d{1,3}|md5|blake[23]\w?))(?:[:=-]|//)[\w+/-]{20,}=*    # a digest, by its algorithm
    | \b(?:SHA[\d/-]{1,7}|MD5|BLAKE2\w)\ ?\([^()]{1,100}\)\ ?=\ [0-9a-f]{32,}          # the digest of a file
    | ^[0-9a-f]{32,128}(?=\ [ *][\w/-]*[./]\w)                                         # or a row of them
    | (?<![\w:])(?:\w+(?:::[\w{}<>]+){2,}|[A-Za-z_]{3,}::[A-Za-z_]{3}\w*)              # a symbol
    | \b_{1,2}(?:Z[A-Z][A-Za-z]{0,8}\d|R[INMXY](?=\w{0,80}?Cs[^\W_]{8,12}_\d))[\w$.]+  # as C++ and Rust mangle it
    | (?<![\w./$@:-])(?:[a-z_]+:)?[\w./$-]+\.[a-z]{1,5}(?::\d{1,6}){4}(?::\w+)?         # a symbol's range in a file
    | \+?(?:%[A-Za-z][-:/_T]?){3,}Z?                                                   # a format of dates
    | (?<![\w./$@-])[\w./$-]+\.[a-z]{1,5}:\d{1,6}(?::\d+)?(?![\w@])\)?                 # a place in a source file
    | (?<![\w.-])(?:\.{0,2}/)?(?:[\w.-]+/)+[\w.-]+:\d{1,6}:                            # where grep found a line
    | (?:\#<[\w:]{1,60}|\b[A-Z]{4,6}\(|\b)0x0{0,8}[0-9A-Fa-f]{8,12}\b                  # a pointer, a status
    | \b0x[0-9a-f]{1,8}\(%[\w%,]+\)                                                    # an instruction's operand
    | (?:\[+[A-Z]|(?<![\w.$])(?:[a-z]\w*\.){2,}[A-Z][\w$]*|\b[\w$]*(?:Secret|Token|Key)\d?)
      @(?=\d*[a-f]|\d{8})[0-9a-f]{6,8}\b                                               # a Java object
    | ^[\w.-]+@[\w.-]+:[~/][\w./-]*[$\#] | ^[a-z][\w()-]*>$                            # the prompt of a shell
    | (?<=[>}\]])@[\w<{$][\w./:<>{}\[\]?=-]+                                           # the host after a placeholder
    | (?<![\w.:])(?:\d:|npm:)?[~^]?\d\d?\.\d{1,3}[.+~-][\w.+~-]+(?:\([@\w][\w@/.()-]+)?  # a package's version
    | \bGHSA(?:-\w{4}){3}\b                                                            # an advisory
    | (?<![\w./-])(?:[\w./-]+\.py::[\w:.\[\]-]+|(?:[a-z]+/){2,}\w+-[0-9a-f]{16}\b)      # a test's id, or its binary
    | \b(?:image:|FROM|pull|push)\ [\w./-]+:[0-9a-f]{7,40}\b                           # an image's tag
    """
)
# What may cling to such a word: the name of an argument before it, and marks or a plain word after it.
_LEFT_OVER = regex(r"(?:[a-z][A-Za-z_]*=)?\W{0,2}\n\W{0,3}(?:[a-z]+\W?)?")
_VERDICT = regex(r"(--- )?(?<![\w.-])X?PASS\]?(?::| -)? +$")
_TEST_NAME = regex(
    r"(?:[Tt]est|Example|Fuzz|Benchmark)[A-Z_].*|.*(?:Tests?|Spec)\b.*|(?![a-z-]+$)[a-z0-9]+(?:[_./-][a-z0-9]+)+"
)
_OTHER_VERDICT = regex(r"\b(?:X?PASS|X?FAIL|SKIP)\b|\(\d[\d.]* ?m?s\)")
_BARE_KEY = regex(r"(?i)(\w*)[ _-]?keys?\W{1,4}$|\bcache\b.* at $")
_SECRET_KINDS = ("api", "access", "secret", "private", "master", "encryption", "signing", "auth", "account", "license")
_CACHE_EVENT = regex(r"(?i)^(?=.*cach).*\b(?:hit|miss|restor|sav|found|result|entry|evict|reserv|invalidat|get)")
_COMPOSED_KEY = regex(
    r"(?i)(?!.*(?<![a-z])(?:live|prod|api|sk|secret|token|key)[-_:])"
    r"(?:[a-z]{2,20}[:/]|npm-|[a-z][\w.]{0,19}-[a-z][\w.]{1,19}-)(?:[\w.]{1,20}[-:/])*[0-9a-f]{16,}(?:\.\w+)?"
)
_ELLIPSIS = ("...", "…", "[...]", "[…]")
_SHORTEST_WHOLE_TOKEN = 32


def private_keys(passage: Passage) -> Iterator[Detected]:
    text, position = passage.text, 0
    while opening := _OPENING.search(text, position):
        position, has_body = opening.end(), False
        while line := _BODY_LINE.match(text, position):
            position = line.end()
            has_body = has_body or (line[1] is not None and not values.is_stand_in(line[1]))
        if closing := _CLOSING.match(text, position):
            position = closing.end()
            has_body = has_body or (bool(closing[1]) and not values.is_stand_in(closing[1]))
        # An opening line by itself is a paste that was cut short. Inside a sentence it is only a mention.
        found = Candidate(passage, *opening.span())
        alone = _LINE_LEAD.fullmatch(found.before()) and not found.after().strip()
        if has_body or (alone and not text[position : position + 200].strip()):
            yield Detected("private-key", opening.start(), position)


def is_in_public_block(found: Candidate) -> bool:
    """Tell whether a word stands in a block that is meant to be public.

    The lines of public keys, certificates and signatures are as random as any secret.
    """
    text = found.passage.text
    at = text.rfind("BEGIN ", max(0, found.start - _LONGEST_BLOCK), found.start)
    if at < 0 or not _PUBLIC_OPENING.match(text, at) or text.find("-END ", at, found.start) >= 0:
        return False
    return not _PROSE.search(found.before().rpartition("-----")[2])  # or else the block was cut short


def base62_crc(body: str) -> str:
    number = crc32(body.encode())
    return "".join(_BASE62[number // 62**place % 62] for place in reversed(range(6)))


def _drawn(found: Candidate) -> bool:
    value = found.value
    if values.counts_up(value) and found.is_given_as_example():
        return False
    return not values.is_stand_in(value) and len(set(value[-24:])) > 4 and values.wordiness(value[-40:]) < 0.85


def _aws_key_id(found: Candidate) -> bool:
    """Judge what looks like an AWS key id.

    A short run of capitals often passes for words, which matters only if it could be some, like ASIAPACIFIC.
    """
    value = found.value
    if value.isalpha() and not value.startswith("AKIA"):
        return _drawn(found)
    return not values.is_stand_in(value) and len(set(value[4:])) > 4


def _checksummed(found: Candidate) -> bool:
    """Judge a token that has a checksum.

    A right checksum settles it, whatever the token spells. A wrong one may be one typo from a live token.
    """
    value = found.value
    return base62_crc(value[-36:-6]) == value[-6:] or _drawn(found)


def _grafana(found: Candidate) -> bool:
    value = found.value
    return crc32(value[:-9].encode()).to_bytes(4, "little").hex() == value[-8:] or _drawn(found)


def _signed_jwt(found: Candidate) -> bool:
    return not values.is_documented_jwt(found.value) and _drawn(found)


def _unknown_format(found: Candidate) -> bool:
    value, lead = found.value, found.before(200)
    if lead.endswith("/") or "base64," in lead.rpartition(" ")[2] or re.match(r"\.\w{2,5}\b", found.after(7)):
        return False  # part of a link, a data URI or a file name
    if lead.endswith("<") and found.after(1) == "@":
        return False  # a message id
    if not values.looks_random(value, 24) or found.is_called_harmless():
        return False
    prefixed = re.fullmatch(rf"((?:[a-z][a-z0-9]{{0,11}}[_-]){{1,3}})({U}{{22,}}=*)", value)
    if prefixed and values.looks_random(prefixed[2], 22):
        return _is_prefixed_token(prefixed[1], prefixed[2])
    if _HARMLESS_PREFIX.match(value) or values.is_id(value) or not _is_bare_token(value):
        return False
    return not (is_in_public_block(found) or _is_about_something_harmless(found))


def _is_about_something_harmless(found: Candidate) -> bool:
    """Tell whether a token's sentence calls it something harmless.

    With nothing that calls it a secret, a word for an id or a public key anywhere in its sentence settles it.
    """
    lead = re.split(r"[.!?] |。", found.label)[-1]
    tail = re.split(r"[.!?;,] |。", found.tail[:32])[0]
    if any(is_harmless_kind(lead[: name.start()], name[0]) for name in re.finditer("(?i)key|token", lead)):
        return True
    return bool(_NAMES_A_RESOURCE.search(lead[-30:]) or MENTIONS_HARMLESS.search(f"{lead} {tail}"))


def _is_prefixed_token(prefix: str, body: str) -> bool:
    """Judge a token of no known provider by its prefix.

    Ids and hashes take prefixes too, so a body of hex needs a prefix that points to a secret.
    """
    names_a_secret = re.search(r"(?:(?<![a-z])(?:sk|pat|tok|api|live)|key|token|secret)[_-]", prefix)
    if names_a_secret and not prefix.startswith("pk_"):
        return not prefix.startswith("cache")
    if values.is_id(prefix + body) or (_HARMLESS_PREFIX.match(prefix) and not (prefix == "re_" and "_" in body)):
        return False
    is_short_tag = len(prefix) <= (8 if prefix[-1] == "_" else 4)
    return values.is_mixed_case(body) or (is_short_tag and len(body) >= 32)


def _is_bare_token(value: str) -> bool:
    varied = values.is_mixed_case(value) and values.has_digit(value) and not values.is_hex(value[2:].lower())
    is_data = value.startswith(_ENCODED_DATA) or _is_encoded_text(value)
    return len(value) >= 32 and varied and values.wordiness(value) < 0.4 and not is_data


def _is_encoded_text(value: str) -> bool:
    try:
        return a2b_base64(value[:32]).decode("ascii").isprintable()
    except ValueError:
        return False


def _token(kind: str, hints: str, pattern: str, catches: str, passes: str = "") -> Rule:
    """Make a provider's rule.

    Unless a row says otherwise, what passes is its own example with the random part crossed out.
    """
    return Rule(kind, hints, pattern, catches, passes or catches.replace("«", "«x"), _drawn)


# fmt: off
PROVIDERS = (
    Rule("github-token", "ghp_ gho_ ghu_ ghs_ ghr_",
         rf"gh[pousr]_{A}{{30,}}",
         "ghp_«a:36»", "ghp_«x:36»", _checksummed),
    Rule("npm-token", "npm_", rf"npm_{A}{{36,}}", "npm_«a:36»", "npm_config_registry", _checksummed),
    Rule("grafana-token", "glsa_", rf"glsa_{A}{{32}}_{H}{{8}}", "glsa_«a:32»_«h:8»", "glsa_«x:32»_00000000", _grafana),
    Rule("jwt", "eyj",
         rf"{START}eyJ{U}{{8,}}\.{U}{{8,}}\.{U}{{16,}}",
         "eyJ«a:30».eyJ«a:40».«a:43»", "eyJhbGci...", _signed_jwt),
    _token("github-token", "github_pat_", r"github_pat_\w{40,}", "github_pat_«a:22»_«a:59»"),
    _token("gitlab-token", "glpat- glrt- gldt- glptt- glcbt- glft- gloas- glsoat- glimt- glagent-",
           rf"gl(?:pat|rt|dt|ptt|cbt|ft|oas|soat|imt|agent)-{U}{{20,}}(?:\.[0-9a-z]{{2}}\.[0-9a-z]{{9}})?",
           "glpat-«a:20»"),
    Rule("aws-access-key-id", "akia asia abia acca",
         r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}(?![A-Za-z0-9])",
         "AKIA«u:16»", "AKIA«x:16» or ASIA«»PACIFICOPERATION", _aws_key_id),
    _token("aws-bedrock-key", "absk", r"ABSK[A-Za-z0-9+/]{60,}=*", "ABSK«a:110»"),
    _token("google-api-key", "aiza", rf"AIza{U}{{35,}}", "AIza«a:35»"),
    _token("google-oauth", "gocspx- ya29. 1//0", rf"(?:GOCSPX-|ya29\.(?:c\.)?|(?<!\w)1//0){U}{{24,}}", "GOCSPX-«a:28»"),
    _token("azure-client-secret", "q~", r"(?<![\w~.-])[\w~.-]{3}\dQ~[\w~.-]{30,33}[\w~-]", "«a:3»8Q~«a:34»"),
    _token("slack-token", "xox xapp-",
           r"(?:xox[abeoprs](?:\.xox[bp])?|xapp)-\d[A-Za-z0-9-]{18,}",
           "xoxb-«d:12»-«a:24»"),
    _token("webhook-url", "hooks.slack.com /api/webhooks/ .webhook.office.com hooks.zapier.com",
           r"(?:hooks\.slack\.com/(?:services|workflows|triggers)|discord(?:app)?\.com/api/webhooks"
           r"|\.webhook\.office\.com/webhookb2|hooks\.zapier\.com/hooks/catch)/([\w/@-]{14,})",
           "https://hooks.slack.com/services/T«u:9»/B«u:9»/«a:24»"),
    _token("stripe-key", "k_live_ k_test_ k_prod_ whsec_", rf"(?:(?<![a-z])[sr]k_(?:live|test|prod)|whsec)_{A}{{20,}}",
           "sk_live_«a:24»", "pk_live_«a:24»"),
    _token("anthropic-key", "sk-ant-", rf"sk-ant-{U}{{24,}}", "sk-ant-api03-«a:95»"),
    _token("openai-style-key", "sk-", rf"(?<![A-Za-z])sk-(?:(?:proj|svcacct|admin|or-v1)-{U}{{24,}}|{A}{{32,}})",
           "sk-proj-«a:120»", "task-«h:40»"),
    _token("model-provider-key", "hf_ gsk_ xai- pplx- r8_ nvapi- pcsk_ lsv2_",
           rf"{START}(?:hf_|gsk_|xai-|pplx-|r8_|nvapi-|pcsk_|lsv2_(?:pt|sk)_){U}{{30,}}", "hf_«l:34»",
           "hf_hub_download_with_retries_enabled"),
    _token("package-registry-token", "pypi-age dckr_ rubygems_ oy2",
           rf"(?:pypi-AgE|dckr_[po]at_|rubygems_){U}{{24,}}|{START}oy2[a-z0-9]{{43}}", "pypi-AgE«a:90»"),
    _token("sendgrid-key", "sg.", rf"SG\.{U}{{20,24}}\.{U}{{39,}}", "SG.«a:22».«a:43»"),
    _token("twilio-key", "sk", rf"SK(?<!{A}SK){H}{{32}}(?!{A})", "SK«h:32»"),
    _token("mail-provider-key", "-us key- xkeysib-",
           rf"{START}(?:{H}{{32}}-us\d\d?|key-{H}{{32}}|xkeysib-{U}{{64,}})(?!{A})",
           "«h:32»-us14", "cache-key-«h:32»"),
    _token("telegram-bot-token", ":aa", rf"(?<!\d)\d{{8,10}}:AA{U}{{32,}}", "«d:10»:AA«a:33»"),
    _token("hosting-token", "_v1_ nfp_ hrku- fo1_ fm2_ rnd_ sbp_ sb_secret_ pscale_",
           rf"{START}(?:do[opr]_v1_|nfp_|HRKU-|fo1_|fm2_|rnd_|sbp_|sb_secret_|pscale_(?:tkn|pw|oauth)_)[\w+/=-]{{26,}}",
           "dop_v1_«h:64»"),
    _token("commerce-token", "shpat_ shpca_ shppa_ shpss_ sq0",
           rf"(?:shp(?:at|ca|pa|ss)_|sq0(?:atp|csp)-){U}{{22,}}",
           "shpat_«h:32»"),
    _token("databricks-token", "dapi", rf"dapi{H}{{32}}(?:-\d)?", "dapi«h:32»"),
    _token("workspace-token", "lin_api_ ntn_ figd_ atatt pmak- pat-",
           rf"{START}(?:lin_api_|ntn_|figd_|ATATT3|PMAK-|pat-(?:na|eu)\d-)[\w=-]{{32,}}", "lin_api_«a:40»"),
    _token("vault-token", "hvs. hvb. hvr. dp. ops_ey .atlasv1. pul- tskey-",
           rf"(?:{START}(?:hv[sbr]\.|dp\.(?:pt|ct|sa|scim|audit|st(?:\.[a-z_]{{2,30}})?)\.|ops_ey|pul-|tskey-)"
           rf"|{A}{{14}}\.atlasv1\.){U}{{24,}}", "hvs.«a:90»"),
    _token("monitoring-token", "sntry glc_ nrak- dt0c01. sqp_ squ_ sqa_",
           rf"{START}(?:sntry[su]_|glc_|NRAK-|dt0c01\.{A}{{24}}\.|sq[pua]_)[\w+/=-]{{27,}}", "sntryu_«h:64»"),
    _token("airtable-token", "pat", rf"pat{A}{{14}}\.{H}{{64}}", "pat«a:14».«h:64»"),
    _token("alibaba-key-id", "ltai", rf"LTAI(?<!{A}LTAI){A}{{16,24}}(?!{A})", "LTAI«a:20»"),
    _token("age-key", "age-secret-key-1", r"AGE-SECRET-KEY-1[A-Z0-9]{50,}", "AGE-SECRET-KEY-1«u:58»"),
)

UNKNOWN_FORMAT = Rule("unknown-token", "",
                      r"(?<![^\W_])(?<![+-])(?<![\w+-]_)[A-Za-z0-9][\w+-]{23,}(?:/[\w+]{8,})*={0,2}",
                      "we used acme_live_«a:32».", "request req_«a:32», digest «a:44»", _unknown_format)
# fmt: on


def providers(passage: Passage) -> Iterator[Detected]:
    runs = " ".join(filter(is_long_run, passage.text.split())).lower()
    return apply((rule for rule in PROVIDERS if any(hint in runs for hint in rule.hints.split())), passage)


def unknown_formats(passage: Passage) -> Iterator[Detected]:
    return UNKNOWN_FORMAT.spans(passage)


def is_tool_output(passage: Passage, span: Detected) -> bool:
    """Tell whether a value that only its surroundings make a secret is something else that tools print there."""
    if span.end - span.start > LONGEST_JUDGED:
        return False
    found = Candidate(passage, span.start, span.end)
    if _is_machine_word(found) or _is_shortened(found, span.kind):
        return True
    return _is_test_name(found) if span.kind == "password" else _is_cache_key(found)


def _is_machine_word(found: Candidate) -> bool:
    before = found.before(120).lstrip()
    start, end = len(before), len(before) + len(found.value)
    line = before + found.value + found.after().rstrip()
    words = (word for word in _MACHINE_WORD.finditer(line) if word.start() < end and start < word.end())
    return any(_LEFT_OVER.fullmatch(f"{line[start : word.start()]}\n{line[word.end() : end]}") for word in words)


def _is_test_name(found: Candidate) -> bool:
    """Tell whether a value follows `PASS` as the verdict of a test, and not as the line after `USER`."""
    verdict = _VERDICT.search(found.before())
    above = found.passage.line_above(found.start)
    if verdict is None or "USER" in f"{above} {found.before()}".upper().replace(":", " ").split():
        return False
    return bool(verdict[1] or _TEST_NAME.fullmatch(found.value) or _OTHER_VERDICT.search(f"{above} {found.after()}"))


def _is_cache_key(found: Candidate) -> bool:
    """Tell whether a key that nothing calls secret is one to look things up by."""
    before = found.before(120)
    key = _BARE_KEY.search(before[-48:])
    if key is None or (key[1] or "").lower().endswith(_SECRET_KINDS) or "_" in key[0]:
        return False
    return bool(_CACHE_EVENT.match(before) or _COMPOSED_KEY.fullmatch(found.value))


def _is_shortened(found: Candidate, kind: str) -> bool:
    """Tell whether too little of a token is left to use. After a password, the dots may be the sentence's."""
    value, after = found.value, found.after(5)
    if value.startswith("eyJ") and value.count(".") < 2:
        return after.startswith((*_ELLIPSIS, ".<", ".{", ".*"))
    is_cut = after.startswith(_ELLIPSIS) or (".." in value and value.replace("..", "").isalnum())
    return is_cut and "password" not in kind and len(value) < _SHORTEST_WHOLE_TOKEN
