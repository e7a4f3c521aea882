"""Secrets that only their surroundings give away: links, commands, headers, assignments, sentences and tables."""

import re
from collections.abc import Iterator

from backlog_memory.gate import values
from backlog_memory.gate.rule import Rule, Span, after, before
from backlog_memory.gate.tokens import HARMLESS_LEAD
from backlog_memory.lazy import regex
from backlog_memory.text import split_lines

_PASSWORD = (
    r"pass(?:word|wd|wort|phrase|code)s?|(?<![a-z])(?:pass(?<!(?:irst|cond|hird|inal|next|ests|ecks) pass)|pwd?|psk)"
    r"|(?-i:Pass|Pwd)|(?-i:(?<=[A-Z])PASS)"
)
_TOKEN = r"secrets?|tokens?|credentials?|creds|key|(?<![a-z])(?:pat|auth|bearer|cookie|session(?:_?id)?|sig)"
_SUFFIX = r"(?:[_.-]?(?:\d|prod(?:uction)?|staging|dev|test|live|value|base|hex|b64|old|new|data)){0,2}"
_HINTS = ("pass", "pw", "psk", "secret", "token", "cred", "key", "pat", "auth", "bearer", "cookie", "session", "sig")
_SPOKEN_HINTS = (*_HINTS, "log")
# Far cheaper to compile than the pattern that it guards.
_MAY_ASSIGN = regex(rf"""(?:{"|".join(_HINTS)})[\w.-]{{0,30}}[\\"'`*\]]{{0,3}}[ \t]*[:=>]""")
_BARE = r"""[^\s"'`]{1,130}"""  # enough to judge by; reading on from every name in a long line would be slow
_VALUE = rf"""(?:\\?"([^"\n]{{1,4096}}?)\\?"|'([^'\n]{{1,4096}})'|`([^`\n]{{1,4096}})`|({_BARE}))"""
# Ordinary words, with their punctuation, are passed over here, where that is cheapest.
_WORD = r"""(?<![^\s"'`(|“‘])(?![A-Za-z]{1,19}[.,;:]?\s)[^\s"'`(|“‘][^\s"'`|”’]{5,4095}"""  # noqa: RUF001

_ASSIGNMENT = regex(
    rf"""(?i)({_PASSWORD}|{_TOKEN}){_SUFFIX}[\\"'`*\]]{{0,3}}[ \t]*(:=|=>|==?|:|>)(?:\*\*(?= ))?[ \t]*(?={_VALUE})"""
)
_NAMES_PASSWORD = regex(rf"(?i)(?:{_PASSWORD})(?![a-z])")
_NAMES_TOKEN = regex(rf"(?i)(?:{_TOKEN})(?![a-z])")
_NAMES_LOGIN = regex(r"(?i)\b(?:log(?:ged)?[ -]?in|sign(?:ed)?[ -]?in|cred(?:ential)?s?)\b")
_LINK = (
    r"(?: \(.{1,30}\))?(?: (?:for|of|on|in|from|to|at|we|that|used?|I)\b.{0,60}?)?"
    r"(?:[\s*]*(?:[:=→—]|->| -)|(?: (?:is|was|are|were|as|now|still|just|currently|been|has|got|will|be"
    r"|set|reset|changed"
    r"|rotated|updated|to|remains|becomes|became|here|reads)\b){1,4}:?)"
)
_CLOSE = r"""[\s*"'`(“‘]*$"""  # noqa: RUF001
_TELLS_PASSWORD = regex(rf"(?i)(?:(?:{_PASSWORD}){_LINK}|(?:pass(?:word|wd|phrase|code)|\bpwd?\b),?){_CLOSE}")
_TELLS_TOKEN = regex(rf"(?i)(?:secret|token|credential|key|\bPAT)(?:{_LINK})?{_CLOSE}")
_TOLD_AFTERWARDS = regex(
    r"""(?i)^[\s"'`*]*(?:as|is|was|for) (?:the|its|my|our|their|a) (?:[\w-]+ ){0,3}(pass|secret|token|key)"""
)
_NOT_A_SECRET_NAME = regex(
    r"(?i)(?:public|pub|publishable|primary|foreign|cache|sort|partition|idempotency|object|s3|row|host|site|gpg|pgp"
    r"|dedup\w*|lookup|storage|issue|project|routing|design|page|next|continuation|sync|cursor|existing|kms)[\s_-]?$"
)
_REST_OF_WORD = regex(r"""[^\s"'`]{1,4096}""")
_CELL = regex(r"[^|]+")
_LABEL = regex(rf"(?i)({_PASSWORD}|{_TOKEN}){_SUFFIX}(?: value| \(.{{1,30}}\))?[\s*`:]*$")


def _mentions_a_credential(lowered: str, hints: tuple[str, ...] = _HINTS) -> bool:
    return any(hint in lowered for hint in hints)


def trim(word: str) -> str:
    """A bare value without the sentence's punctuation, or the rest of its query or connection string."""
    word = re.split(r"[;&,](?=[A-Za-z][\w ]{0,20}=)|</", word, maxsplit=1)[0] if "=" in word or "<" in word else word
    word = word.rstrip(".,;:")
    for opening, closing in ("()", "[]", "{}"):
        if word.endswith(closing) and opening not in word:
            word = word.rstrip(closing + ".,;:")
    return word


def _is_token(value: str) -> bool:
    return (
        values.looks_random(value) and values.is_literal(value) and not value.startswith(("pk_", "sha256:", "SHA256:"))
    )


def _is_assigned_secret(name: str, lead: str, value: str, *, by_machine: bool, quoted: bool) -> bool:
    """`by_machine` is for NAME=value and quoted values, where even a plain word is the password itself."""
    if _NOT_A_SECRET_NAME.search(lead[-16:]):
        return False
    if _NAMES_PASSWORD.fullmatch(name) and (name.lower() != "pass" or lead[-1:].strip() or by_machine):
        spoken = " " in value and (len(value.split()) < 4 or not value.islower() or name.lower() != "passphrase")
        if by_machine and not spoken and len(value) >= (4 if quoted else 6) and values.is_literal(value):
            names_a_variable = not quoted and re.search(r"(?i)[a-z_](?:pass(?:word)?|pwd?|hash)$|^pass\w+$", value)
            if not (values.is_code(value) or names_a_variable or name.lower() == "pass" == f"{lead[-1:]}pass".strip()):
                return True
        return values.could_be_password(value) or _is_token(value)
    strong = "secret" in name.lower() or "cred" in name.lower() or lead[-1:].isalpha() or lead[-1:] in ("_", "-")
    if name.lower().startswith(("session", "sig")) or (name.lower() == "key" and not strong and not lead.strip()):
        return _is_token(value) and not values.is_uuid(value) and not values.is_hex(value)
    wordy_name = re.fullmatch(r"[a-z0-9]+(?:[-_./][a-z0-9]+)+", value)
    handmade = (
        strong and name.lower() != "key" and len(value) >= 8 and not wordy_name and values.could_be_password(value)
    )
    return _is_token(value) or handmade or (strong and values.is_surely_password(value))


def assignments(text: str, lowered: str) -> Iterator[Span]:
    if not _mentions_a_credential(lowered) or not _MAY_ASSIGN.search(lowered):
        return
    covered = 0
    for match in _ASSIGNMENT.finditer(text):
        group = match.lastindex or 0
        start, quoted, lead = match.start(group), group < 6, before(match, 30)
        if start < covered or (match[2] == ">" and not ("<" in lead and "</" in match[group])):
            continue
        value = match[group] if quoted else trim(match[group])
        tight = match[2] in ("=", ">") and not text[match.start(2) - 1].isspace() and start == match.end(2)
        if _is_assigned_secret(match[1], lead, value, by_machine=tight or group < 5, quoted=quoted):
            covered = start + len(value if quoted else trim(_whole_word(text, start)))
            yield Span("password" if _NAMES_PASSWORD.fullmatch(match[1]) else "assigned-secret", start, covered)


def _whole_word(text: str, start: int) -> str:
    word = _REST_OF_WORD.match(text, start)
    return word[0] if word else ""


def sentences(text: str, lowered: str) -> Iterator[Span]:
    if not _mentions_a_credential(lowered, _SPOKEN_HINTS):
        return
    for match in re.finditer(_WORD, text):
        value = trim(match[0])
        bold = 2 if value.startswith("**") and value.endswith("**") else 0
        value = value[bold : len(value) - bold]
        if len(value) >= 6 and not (value.isalpha() and len(value) < 20) and (kind := _told_kind(value, match)):
            yield Span(kind, match.start() + bold, match.start() + bold + len(value))


def _told_kind(value: str, match: re.Match[str]) -> str | None:
    lead, tail = before(match, 100), after(match)
    if not _mentions_a_credential(f"{lead} {tail}".lower(), _SPOKEN_HINTS):
        return None
    afterwards = _TOLD_AFTERWARDS.match(tail)
    if _NAMES_PASSWORD.search(lead) or (afterwards and afterwards[1].lower() == "pass"):
        told = afterwards or _TELLS_PASSWORD.search(lead)
        if values.could_be_password(value) if told else values.is_surely_password(value):
            return None if not told and HARMLESS_LEAD.search(lead[-40:]) else "password"
    if _NAMES_LOGIN.search(lead[-60:]) and _is_login_pair(value, lead):
        return "password"
    if lead.lower().rstrip("`\"' ").endswith(("secret is", "secret was")) and values.is_surely_password(value):
        return "told-secret"
    named = len(value) >= 16 and (afterwards or _NAMES_TOKEN.search(lead[-70:]))
    if not named or not _is_token(value) or (HARMLESS_LEAD.search(lead[-40:]) and not afterwards):
        return None
    told_token = _TELLS_TOKEN.search(lead)
    if told_token and _NOT_A_SECRET_NAME.search(lead[: told_token.start()]):
        return None
    plain = values.is_mixed_case(value) and len(value) >= 20 and values.wordiness(value) < 0.4 and ":" not in value
    return "told-secret" if told_token or afterwards or (plain and "=" not in value.rstrip("=")) else None


def _is_login_pair(value: str, lead: str) -> bool:
    """As in `log in with admin / PASSWORD` and `credentials admin:PASSWORD`."""
    paired = re.search(r"""\w["'`]? / ["'`]?$""", lead) and values.could_be_password(value)
    return bool(paired) or values.is_surely_password(re.sub(r"^[\w.@-]{2,40}[:/]", "", value))


def tables(text: str, lowered: str) -> Iterator[Span]:
    """A cell is labelled by the heading of its column, or by the first cell of its row that names a secret."""
    if "|" not in text or not _mentions_a_credential(lowered):
        return
    offset, columns = 0, None
    for line in split_lines(text):
        if "|" in line:
            cells = list(_CELL.finditer(line, line.index("|") if line.lstrip()[:1] in "|-" else 0))
            labels = [_LABEL.search(cell[0].strip()[-60:]) for cell in cells]
            yield from _labelled_cells(cells, labels, columns or [], offset)
            columns = labels if columns is None else columns
        else:
            columns = None
        offset += len(line)


def _labelled_cells(
    cells: list[re.Match[str]], labels: list[re.Match[str] | None], columns: list[re.Match[str] | None], offset: int
) -> Iterator[Span]:
    row_label = None
    for at, cell in enumerate(cells):
        label = (columns[at] if at < len(columns) else None) or row_label
        value = cell[0].strip().strip("`\"'").removeprefix("**").removesuffix("**")
        value = value.rpartition(" / ")[2].strip("`")  # of a user and a password
        if label and value and " " not in value and _fits_label(label, value):
            start = offset + cell.start() + cell[0].index(value)
            yield Span("table-secret", start, start + len(value))
        row_label = row_label or labels[at]


def _fits_label(label: re.Match[str], value: str) -> bool:
    if label.string.lower() == "pass":  # as likely a column of test results
        return values.is_surely_password(value)
    if _NAMES_PASSWORD.fullmatch(label[1]):
        return values.could_be_password(value) or _is_token(value)
    return _is_assigned_secret(label[1], label.string[: label.start()], value, by_machine=False, quoted=False)


def _literal(value: str, _: re.Match[str]) -> bool:
    return len(value) > 2 and values.is_literal(value) and not (value.isupper() and value.replace("_", "").isalpha())


def _link_password(value: str, match: re.Match[str]) -> bool:
    is_port = re.match(r"\d+[?#]", value)
    return _literal(value, match) and not is_port and not match[0].startswith(f"://{value}:")


def _curl_password(value: str, match: re.Match[str]) -> bool:
    command = match.string[max(0, match.start() - 400) : match.start()]
    return bool(re.search(r"\b(?:curl|wget|https?)\b", command)) and _literal(value, match) and not value.isdigit()


def _option_value(value: str, _: re.Match[str]) -> bool:
    return values.could_be_password(value) or _is_token(value)


def _authorization(value: str, match: re.Match[str]) -> bool:
    if match[0].lower().startswith("basic"):
        from binascii import a2b_base64

        try:
            user, colon, password = a2b_base64(value + "==").decode().partition(":")
            if colon and (user + password).isprintable():
                return user != "Aladdin" and values.is_literal(password or user)  # the example in RFC 7617
        except ValueError:
            pass
    in_header = "authorization" in before(match, 24).lower()
    return (in_header and _option_value(value, match)) or (match[0][:6].lower() == "bearer" and _is_token(value))


def _on_next_line(value: str, match: re.Match[str]) -> bool:
    named_as_harmless = _NOT_A_SECRET_NAME.search(before(match, 16) + match[0][:2])
    return not named_as_harmless and (values.is_surely_password(value) or _is_token(value))


def _quoted_password(value: str, _: re.Match[str]) -> bool:
    return values.is_literal(value) and not values.is_code(value) and not 1 < len(value.split()) < 4


_ARGUMENT = r"""["']?([^\s"'`]{2,200}[^\s"'`.,;)])"""

# fmt: off
FRAGMENTS = (
    Rule("connection-string", "@", r"""://[^\s:/@"'`]{0,100}:([^\s/"'`]{1,200})@(?=[\w\[$<{])""",
         "postgres://app:«a:14»@db/orders", "postgres://app:${DB_PASSWORD}@db/orders", _link_password),
    Rule("connection-string", "@tcp(", r"""\w:([^\s:"'`]{1,200})@tcp\(""",
         "app:«a:14»@tcp(db:3306)/orders", "user:password@tcp(db:3306)/orders", _literal),
    Rule("connection-string", "@", r"://([A-Za-z0-9_-]{20,200}):?(?:x-oauth-basic)?@",
         "https://«h:40»@git.internal/app.git", "ssh://git@git.internal/app.git", lambda value, _: _is_token(value)),
    Rule("command-password", "curl wget http",
         rf"""\s(?:-[a-zA-Z]{{0,3}}u|--user|--proxy-user|--auth"""
         rf"""|-a)[ =]{{0,9}}["']?[^\s:"']{{0,80}}:(?!//){_ARGUMENT}""",
         "curl -u admin:«a:14» https://ci.internal", "curl -u $CI_USER:$CI_PASSWORD https://ci.internal",
         _curl_password),
    Rule("command-password", "mysql mariadb", rf"\b(?:mysql|mariadb)\w{{0,8}} [^\n]{{0,120}}?(?<= )-p{_ARGUMENT}",
         "mysql -u app -p«a:14» orders", "mysql -u app -p orders", _literal),
    Rule("command-password", "sshpass login redis-cli mongo sqlcmd ldap",
         rf"\b(?:sshpass|login|redis-cli|mongo(?:sh|dump)?|sqlcmd|ldap\w{{1,8}}) "
         rf"(?:[^\n]{{0,120}}? )?-[paPw] ?{_ARGUMENT}",
         "sshpass -p «a:14»7 ssh build", "docker login -p $TOKEN", _option_value),
    Rule("command-password", "--", rf"--[a-z-]{{0,20}}(?:password|pass|token|secret|api-?key) {{1,9}}{_ARGUMENT}",
         "deploy --api-token «a:24»7", "deploy --password from-file", _option_value),
    Rule("command-password", "storepass keypass pass:",
         rf"(?:-(?:src|dest)?(?:store|key)pass |-pass(?:in|out)? pass:){_ARGUMENT}",
         "keytool -storepass «pw» -list", "keytool -storepass changeit -list", _option_value),
    Rule("command-password", "sudo chpasswd -stdin",
         rf"""echo ["']?(?:\w{{1,32}}:)?{_ARGUMENT}(?=["']? ?\| ?(?:sudo -S|chpasswd|[^\n]{{0,80}}password-stdin))""",
         "echo '«pw»' | sudo -S reboot", 'echo "$PASSWORD" | sudo -S reboot', _option_value),
    Rule("password", "auth", r"""(?i:auth)\w{0,12}(?: ?= ?)?\(["'][^"'\n]{1,60}["'], ?["']([^"'\n]{6,200})["']\)""",
         'auth=("ci", "«pw»")', 'auth=("user", "password")', _option_value),
    Rule("password", "root admin sqlplus", rf"(?:\b(?:root|admin)(?::| ?/ ?)|sqlplus \w{{1,30}}/){_ARGUMENT}",
         "try admin / «pw» first", "see admin/UserList2.tsx", lambda value, _: values.is_surely_password(value)),
    Rule("labelled-secret", "pass secret token key",
         r"(?i:pass(?:word|phrase)|secret|token|[a-z][_ ]key)(?: is)?[*:]{0,5}[ \r]{0,3}\n\s{0,40}"
         r"""(?:```\w{0,12}\s{1,40}|value: )?["'`]?([^\s"'`]{8,500})["'`]?(?=[ \r]{0,3}(?:\n|$))""",
         "- name: DB_PASSWORD\n  value: «pw»", "The cache key:\n«h:40»", _on_next_line),
    Rule("labelled-secret", "licen recovery backup totp 2fa mfa",
         r"(?i:(?:licen[cs]e|recovery|backup|totp|[2m]fa) (?:key|code|seed|secret))"
         r"(?: is|:)? [`*]{0,2}([A-Z0-9-]{16,80})",
         "The recovery code is «u:4»-«u:4»-«u:4»-«u:4»", "licence key XXXX-XXXX-XXXX-XXXX", _literal),
    Rule("command-password", "identified", r"(?i)identified (?:with \w{1,40} )?by '([^'\n]{1,200})'",
         "CREATE USER app IDENTIFIED BY '«a:14»'", "CREATE USER app IDENTIFIED BY '<password>'", _literal),
    Rule("authorization-header", "bearer basic authorization",
         r"(?i)\b(?:bearer|basic|token|bot|api-?key|ssws|oauth) {1,9}([\w.~+/|-]{7,}[\w~+/-]=*)",
         "Authorization: Bearer «a:40»", "Authorization: Bearer <token>", _authorization),
    Rule("password", "password passphrase passcode",
         r"""(?i)pass(?:word|phrase|code)(?: (?:for|of|on) [^\n]{1,40}?)?(?: (?:is|was|now|set"""
         r"""|to)){1,3} ["“']([^"”'\n]{5,100})["”']""",
         'the password is "«l:9»"', 'the password is "required"', _quoted_password),
    Rule("password", "pin password passcode",
         r"(?:\bPIN|(?i:pin code|passcode|password))(?: (?:for|of|on) [^\n]{1,40}?)?(?: is| was"
         r"|:) [`*]{0,2}(\d{4,12})(?=[`*]|[.,]?(?:\s*$|\s*\n)|[.,] )",
         "The PIN is «d:6».", "The PIN is 6 digits long.",
         lambda value, _: len(set(value)) > 2 and value not in "0123456789"),
)
# fmt: on
