"""The words by which people name a credential, shared by the rules that go by context."""

import re

from backlog_memory.base.lazy import regex

PASSWORD = (
    r"pass(?:word|wd|wort|phrase|code)s?|(?<![a-z])(?:pass(?<!(?:irst|cond|hird|inal|next|ests|ecks) pass)|pwd?|psk)"
    r"|(?-i:Pass|Pwd)|(?-i:(?<=[A-Z])PASS)"
)
TOKEN = r"secrets?|tokens?|credentials?|creds|key|(?<![a-z])(?:pat|auth|bearer|cookie|session(?:_?id)?|sig)"
SUFFIX = r"(?:[_.-]?(?:\d|prod(?:uction)?|staging|dev|test|live|value|base|hex|b64|old|new|data)){0,2}"
HINTS = ("pass", "pw", "psk", "secret", "token", "cred", "key", "pat", "auth", "bearer", "cookie", "session", "sig")
NAMES_PASSWORD = regex(rf"(?i)(?:{PASSWORD})(?![a-z])")
NOT_A_SECRET_NAME = regex(
    r"(?i)(?:public|pub|publishable|primary|foreign|cache|sort|partition|idempotency|object|s3|row|host|site|gpg|pgp"
    r"|dedup\w*|lookup|storage|issue|project|routing|design|page|next|continuation|sync|cursor|existing|kms)[\s_-]?$"
)


def mentions_a_credential(lowered: str, hints: tuple[str, ...] = HINTS) -> bool:
    return any(hint in lowered for hint in hints)


def trim(word: str) -> str:
    """A bare value without the sentence's punctuation, or the rest of its query or connection string."""
    word = re.split(r"[;&,](?=[A-Za-z][\w ]{0,20}=)|</", word, maxsplit=1)[0] if "=" in word or "<" in word else word
    word = word.rstrip(".,;:")
    for opening, closing in ("()", "[]", "{}"):
        if word.endswith(closing) and opening not in word:
            word = word.rstrip(closing + ".,;:")
    return word
