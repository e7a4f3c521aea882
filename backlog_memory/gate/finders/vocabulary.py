"""The words by which people name a credential, or something that only looks like one."""

import re

from backlog_memory.base.lazy import regex
from backlog_memory.gate.finders.languages import COPULA

PASSWORD = (
    r"pass(?:word|wd|wort|phrase|code)s?|(?<![a-z])(?:pass(?<!(?:irst|cond|hird|inal|next|ests|ecks) pass)|psk|p/w)"
    r"|pwd?|(?-i:Pass)|(?-i:(?<=[A-Z])PASS)|(?:require|store|key|root|admin|user|db|bind|ssh|smtp|ftp|sql)pass"
    r"|masterauth|authtok|securestring"
)
TOKEN = (
    r"secrets?|tokens?|credentials?|creds|(?<=api[ _-])keys|key"
    r"|(?<![a-z])(?:pat|auth|bearer|cookie|session(?:_?id)?|sig|pepper)|(?-i:Cookie)"
)
SUFFIX = r"(?:[_.-]?(?:\d|prod(?:uction)?|staging|dev|test|live|value|base|hex|b64|old|new|data|string)){0,2}"
NAMES_PASSWORD = regex(rf"(?i)(?:{PASSWORD})(?![a-z])")
# The words that make a key, a token, a secret or a password something that anyone may know.
_HARMLESS_KINDS = {
    "key": """public pub publishable primary foreign cache sort partition idempotency object s3 row host site gpg pgp
        dedup dedupe deduplication lookup issue project routing design existing kms shard unique composite surrogate
        hash range lock redis message record translation i18n flag verify verifying next request duplicate
        socket such""",
    "token": """page next continuation sync cursor design idempotency lock fencing resume pagination request key
        publishable public""",
    "secret": "existing hashed",
    "password": "forgot show hide toggle",
}
_PUBLIC_KIND = regex(r"(?i:public)\w{0,24}$|[Pp]ublic (?:signing|verification|encryption|ssh|rsa|deploy) $")
_LAST_WORD = regex(r"([A-Z]?[a-z]+\d*n?|[A-Z]+\d*)[\s_-]{0,2}$")
# Nouns for what is random but no secret. Those of the second kind count only right before a value.
_HARMLESS = (
    r"sha-?\d*|md5|blake\w*|hash\w*|digest|checksum|integrity|etag|fingerprint|thumbprint|[gu]?u?ids?|identifier|ulid"
    r"|ksuid|cid|nanoid|nonce|public|publishable|pub|pub_?key|ssh-\w+|ecdsa-[\w-]+|site[_ -]?key|idempotency|kid"
    r"|certificate|dkim|dnskey|modulus|recipient|pinned|kty|crv|jwks?"
)
_HARMLESS_NEXT_TO_IT = (
    r"commit|rev|revision|trace|span|request|cursor|address|slug|signature|page_?token|id-\d|serial|ce?rt|challenge"
    r"|verification|peer|pins?|salt|iv|base64|encoded|build|image|object"
)
_HARMLESS_IN_NAME = r"(?-i:Id|ID|Hash|Cursor|Public\w*)"
MENTIONS_HARMLESS = regex(rf"(?i)(?:(?<![a-z])(?:{_HARMLESS})|{_HARMLESS_IN_NAME})(?![a-z])")
HARMLESS_LEAD = regex(
    rf"""(?i)(?:(?<![a-z])(?:{_HARMLESS}|{_HARMLESS_NEXT_TO_IT})|{_HARMLESS_IN_NAME}|"[nxy]")"""
    rf"(?:[\s_-]{{0,3}}(?:is|was|of|key|value|as|to|{COPULA})){{0,3}}[\W_]{{0,8}}$"
)
NAMES_AN_EXAMPLE = regex(r"(?i)\b(?:example|sample|dummy|placeholder|fake|fictional|format|e\.g\.|specimen|docs)\b")


def is_harmless_kind(qualifier: str, name: str) -> bool:
    """Tell whether the text before a telling word takes its meaning away, as in `cache key` and `nextPageToken`."""
    if qualifier.endswith("[REDACTED:"):  # our own mask
        return True
    name = "password" if NAMES_PASSWORD.fullmatch(name) else name.lower().removesuffix("s")
    if name == "key" and _PUBLIC_KIND.search(qualifier[-32:]):
        return True
    last = _LAST_WORD.search(qualifier[-20:])
    if last is None or qualifier.endswith(f"={last[1]} "):  # the value of the field before, as in `user=sync token=`
        return False
    return last[1].lower() in _HARMLESS_KINDS.get(name, "").split()


def trim(word: str) -> str:
    """Return a bare value without the sentence's punctuation, or the rest of its query or connection string."""
    if "=" in word or "<" in word or "]" in word:
        word = re.split(r"[;&,](?=[A-Za-z][\w ]{0,20}=)|</|\]\]>|\]\((?=http|[./#])", word, maxsplit=1)[0]
    word = word.rstrip(".,;:")
    for opening, closing in ("()", "[]", "{}"):
        if word.endswith(closing) and opening not in word:
            word = word.rstrip(closing + ".,;:")
    return word
