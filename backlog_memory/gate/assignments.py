"""Secrets that are given a name or a fixed place: in code, settings, tables, links, commands and headers."""

import re
from binascii import a2b_base64
from collections.abc import Iterator

from backlog_memory.base.patterns import regex
from backlog_memory.gate import values
from backlog_memory.gate.passage import (
    BREAK,
    COPULA,
    NAMES_PASSWORD,
    PASSWORD,
    SUFFIX,
    TOKEN,
    Cell,
    Detected,
    Passage,
    is_harmless_kind,
    trim,
)
from backlog_memory.gate.rule import HINTS, Candidate, Rule, apply, names_a_credential

_BARE = r"""[^\s"'`]{1,130}"""  # enough to judge by; reading on from every name in a long line would be slow
_VALUE = rf"""(?:"([^"\n]{{1,4096}})"|'([^'\n]{{1,4096}})'|`([^`\n]{{1,4096}})`|({_BARE}))"""
# Far cheaper to compile than the pattern that it guards.
_MAY_ASSIGN = regex(rf"""(?:{"|".join(HINTS)})[\w.-]{{0,30}}["'`*\]]{{0,3}}[ \t]*[:=>]""")
_ASSIGNMENT = regex(
    rf"""(?i)({PASSWORD}|{TOKEN}){SUFFIX}["'`*\]]{{0,3}}[ \t]*(:=|=>|==?|:|>)(?:\*\*(?= ))?[ \t]*(?={_VALUE})"""
)
# A name and its value as two fields: a Kubernetes variable, a Terraform default, XML attributes, a property list.
_MAY_PAIR = regex(r"""(?:pass|pw|secret|token|key)(?s:.){0,240}?(?:(?:value|default)"? {0,9}[:=]|<(?:string|value)>)""")
_PAIR = regex(
    rf"""(?i)({PASSWORD}|{TOKEN}){SUFFIX}(?:["',:{{ >]|</\w{{1,9}}>|\w{{1,20}}="\w{{1,20}}"){{0,4}}\s{{0,40}}"""
    r"(?:(?:type|description|sensitive)\b[^\n]{1,80}\n\s{0,9}){0,3}"
    r"""(?:"?\w{0,9}(?:value|default)"? {0,9}[:=] ?|<(?:string|value)>)["']?([^\s"'`<]{5,500}[^\s"'`<,}])"""
)
_SECRET_KIND = regex(r"(?i)(?:wi-?fi|wpa\d?|shared|api|access|secret|master|encryption|signing|auth\w*)[ -]$")
_RESOURCE_NAME = regex(r"[a-z0-9]+(?:[-_./][a-z0-9]+)+")
_REST_OF_WORD = regex(r"""[^\s"'`]{1,4096}""")
_DOUBLE_QUOTED, _SINGLE_QUOTED, _BACKTICKED, _UNQUOTED = 3, 4, 5, 6  # the value's groups in _ASSIGNMENT

_LABEL = regex(rf"(?i)({PASSWORD}|{TOKEN}){SUFFIX}(?: value| +\(.{{1,30}}\))?[\s*`:]*$")

_NAMES_A_PIN = regex(
    r"(?:\bPIN|(?i:pin code|passcode|password))(?: (?:for|of|on) [^\n]{1,40}?)?"
    rf"(?: is| was| ?:| ?{COPULA})\s*[`*]{{0,2}}$"
)


def assigned_secrets(passage: Passage) -> Iterator[Detected]:
    if not _MAY_ASSIGN.search(passage.lowered):
        return
    text, covered = passage.text, 0
    for match in _ASSIGNMENT.finditer(text):
        start = match.start(group := match.lastindex or 0)
        if start >= covered and _holds_a_secret(match, group, passage):
            covered = start + len(trim(_whole_word(text, start)) if group == _UNQUOTED else match[group])
            yield Detected("password" if NAMES_PASSWORD.fullmatch(match[1]) else "assigned-secret", start, covered)


def paired_secrets(passage: Passage) -> Iterator[Detected]:
    if not passage.mentions(("value", "default", "<string>")) or not _MAY_PAIR.search(passage.lowered):
        return
    for match in _PAIR.finditer(passage.text):
        if is_secret_for(match[1], Candidate(passage, *match.span(1)).before(30), match[2]):
            yield Detected("labelled-secret", *match.span(2))


def _holds_a_secret(match: re.Match[str], group: int, passage: Passage) -> bool:
    name, sign = match[1], match[2]
    lead = passage.in_english(Candidate(passage, *match.span(1)).before(30))
    is_in_reference = "arn:" in Candidate(passage, *match.span(1)).before(90).rpartition(" ")[2]
    is_no_element = sign == ">" and not ("<" in lead and "</" in match[group])
    if is_no_element or is_in_reference or is_harmless_kind(lead, name):
        return False
    value = trim(match[group]) if group == _UNQUOTED else match[group]
    # In NAME=value and NAME: "value" even a plain word is the password itself. After a bare colon it may be prose.
    tight = sign in ("=", ">") and not match.string[match.start(2) - 1].isspace() and match.start(group) == match.end(2)
    is_quoted = group in (_DOUBLE_QUOTED, _SINGLE_QUOTED)
    is_variable = name.isupper() and lead.endswith("_") and not Candidate(passage, *match.span(group)).after().strip()
    is_exact = tight or is_quoted or (is_variable and value.islower())
    return is_secret_for(name, lead, value) or (is_exact and _is_plain_password(name, lead, value, quoted=is_quoted))


def _is_plain_password(name: str, lead: str, value: str, *, quoted: bool) -> bool:
    if not NAMES_PASSWORD.fullmatch(name) or _is_bare_pass(name, lead) or len(value) < (4 if quoted else 6):
        return False
    is_passphrase = name.lower() == "passphrase" and value.islower() and len(value.split()) >= 4
    names_a_variable = not quoted and re.search(r"(?i)[a-z_](?:pass(?:word)?|pwd?|hash)$|^pass\w+$", value)
    # Two joined words, capitals or another alphabet tell the reader, in some language, what to put there.
    is_instruction = value.isupper() or not value.isascii() or "_" in value or "-" in value
    is_instruction = is_instruction and not values.has_digit(value)
    is_one_word = " " not in value and BREAK not in value and not is_instruction
    return (
        values.is_literal(value) and (is_one_word or is_passphrase) and not (values.is_code(value) or names_a_variable)
    )


def _is_bare_pass(name: str, lead: str) -> bool:
    """Tell whether a name is just `pass`. By itself the word is as often about tests."""
    return name.lower() == "pass" and not lead[-1:].strip()


def is_secret_for(name: str, lead: str, value: str) -> bool:
    """Judge a value by the name that it is given.

    `name` is the telling word, and `lead` the text before it. The vaguer they are, the more the value must show.
    """
    if is_harmless_kind(lead, name):
        return False
    if NAMES_PASSWORD.fullmatch(name):
        return values.is_possible_password(value) or values.is_token(value)
    name, ends_a_longer_name = name.lower(), lead[-1:].isalpha() or lead[-1:] in ("_", "-")
    if name == "key" and re.fullmatch(r"(?:0x)?(?:[0-9A-F]{16}|[0-9A-F]{40})", value):  # as GnuPG names a key
        return False
    if name.startswith(("session", "sig")) or (name == "key" and not lead.strip()):
        return values.is_token(value) and not values.is_uuid(value) and not values.is_hex(value)
    if values.is_token(value):
        return True
    if name in ("key", "token") and _SECRET_KIND.search(lead[-16:]):
        return values.is_likely_password(value)
    if not (name.startswith(("secret", "cred")) or ends_a_longer_name):
        return False
    is_resource_name = name == "key" or value.count(":") > 1 or _RESOURCE_NAME.fullmatch(value)
    return values.is_sure_password(value) or (
        not is_resource_name and len(value) >= 8 and values.is_possible_password(value)
    )


def _whole_word(text: str, start: int) -> str:
    word = _REST_OF_WORD.match(text, start)
    return word[0] if word else ""


def secrets_in_tables(passage: Passage) -> Iterator[Detected]:
    """Find the secrets in tables.

    A cell is labelled by the heading of its column, or by the first cell of its row that names a secret.
    """
    for row in passage.rows:
        row_label = None
        for cell in row:
            label = _label(passage, cell.heading) or row_label
            value = _value(cell)
            if label and len(value.split()) == 1 and _fits_label(label, value):
                start = cell.start + cell.text.index(value)
                yield Detected("table-secret", start, start + len(value))
            row_label = row_label or _label(passage, cell.text[-60:])


def _label(passage: Passage, words: str) -> re.Match[str] | None:
    words = passage.in_english(words).strip()
    return _LABEL.search(words) if names_a_credential(words) else None


def _value(cell: Cell) -> str:
    value = cell.text.removeprefix("**").removesuffix("**")
    return value.rpartition(" / ")[2].strip("`")  # of a user and a password


def _fits_label(label: re.Match[str], value: str) -> bool:
    if label.string.lower() == "pass":  # as likely a column of test results
        return values.is_likely_password(value)
    return is_secret_for(label[1], label.string[: label.start()], value)


def _literal(found: Candidate) -> bool:
    value = found.value
    return len(value) > 2 and values.is_literal(value) and not (value.isupper() and value.replace("_", "").isalpha())


def _link_password(found: Candidate) -> bool:
    is_port = re.match(r"\d+[?#]", found.value)
    repeats_the_user = found.before(110).endswith(f"://{found.value}:")
    return _literal(found) and not is_port and not repeats_the_user


def _curl_password(found: Candidate) -> bool:
    command = found.passage.text[max(0, found.start - 480) : found.start]
    return bool(re.search(r"\b(?:curl|wget|https?)\b", command)) and _literal(found) and not found.value.isdigit()


def _option_value(found: Candidate) -> bool:
    return values.is_possible_password(found.value) or values.is_token(found.value)


def _likely_password(found: Candidate) -> bool:
    return values.is_likely_password(found.value)


def _unquoted_password(found: Candidate) -> bool:
    is_prose = found.before(3) == "by "
    return values.is_sure_password(found.value) if is_prose else values.is_likely_password(found.value)


def _default_login(found: Candidate) -> bool:
    is_name = re.fullmatch(r"[A-Za-z]+\d{0,4}", found.value)  # of a page or a role
    return values.is_sure_password(found.value) or (values.is_likely_password(found.value) and not is_name)


def _token(found: Candidate) -> bool:
    return values.is_token(found.value)


def _authorization(found: Candidate) -> bool:
    lead = found.before(44).lower().rstrip()
    if lead.endswith("basic"):
        try:
            user, colon, password = a2b_base64(found.value + "==").decode().partition(":")
            if colon and (user + password).isprintable():
                return user != "Aladdin" and values.is_literal(password or user)  # the example in RFC 7617
        except ValueError:
            pass
    return ("authorization" in lead and _option_value(found)) or (lead.endswith("bearer") and _token(found))


def _quoted_password(found: Candidate) -> bool:
    value = found.value
    return values.is_literal(value) and not values.is_code(value) and not 1 < len(value.split()) < 4


def _one_time_code(found: Candidate) -> bool:
    value = found.value
    is_drawn = values.has_digit(value) or value.isupper() or len(set(map(len, value.split("-")))) == 1
    return is_drawn and values.is_literal(value) and not re.match(r"20\d\d-|[A-Z]+-\d+$", value)


def _pin(found: Candidate) -> bool:
    return len(set(found.value)) > 2 and found.value not in "0123456789" and bool(_NAMES_A_PIN.search(found.lead))


def _seed_phrase(found: Candidate) -> bool:
    words = found.value.split()
    return len(set(words)) > 8 and not {"the", "and", "for", "that", "with", "are", "not", "was"} & set(words)


_ARGUMENT = r"""["']?([^\s"'`]{2,200}[^\s"'`.,;)])"""

# fmt: off
FRAGMENTS = (
    Rule("connection-string", "@", r"""://[^\s:/@"'`]{0,100}:([^\s/"'`]{1,200})@(?=[\w\[$<{])""",
         "postgres:/«»/app:«a:14»@db/orders", "postgres://app:${DB_PASSWORD}@db/orders", _link_password),
    Rule("connection-string", "@tcp(", r"""\w:([^\s:"'`]{1,200})@tcp\(""",
         "app:«a:14»@tcp(db:3306)/orders", "user:password@tcp(db:3306)/orders", _literal),
    Rule("connection-string", "@", r"://([A-Za-z0-9_-]{20,200}):?(?:x-oauth-basic)?@",
         "https:/«»/«h:40»@git.internal/app.git", "ssh://git@git.internal/app.git", _token),
    Rule("command-password", "curl wget http",
         rf"""\s(?:-[a-zA-Z]{{0,3}}u|--user|--proxy-user|--auth"""
         rf"""|-a)[ =]{{0,9}}["']?[^\s:"']{{0,80}}:(?!//){_ARGUMENT}""",
         "curl -u admin:«a:14» https://ci.internal", "curl -u $CI_USER:$CI_PASSWORD https://ci.internal",
         _curl_password),
    Rule("command-password", "mysql mariadb", rf"\b(?:mysql|mariadb)[\w-]{{0,8}} [^\n]{{0,120}}?(?<= )-p{_ARGUMENT}",
         "mysql -u app -p«a:14» orders", "mysql -u app -p orders", _literal),
    Rule("command-password", "sshpass login redis-cli mongo sqlcmd ldap",
         rf"\b(?:sshpass|login|redis-cli|mongo(?:sh|dump)?|sqlcmd|ldap\w{{1,8}}) "
         rf"(?:[^\n]{{0,120}}? )?-[paPw] ?{_ARGUMENT}",
         "sshpass -p «a:14»7 ssh build", "docker login -p $TOKEN", _option_value),
    Rule("command-password", "--",
         rf"--[a-z-]{{0,20}}(?:password|pass|token|secret|api-?key) {{1,9}}{_ARGUMENT}",
         "deploy --api-token «a:24»7", "deploy --password from-file", _option_value),
    Rule("command-password", "echo printf",
         rf"""(?:echo(?: -n)?|printf(?: \S{{2,8}})?) ["']?(?:\w{{1,32}}:)?{_ARGUMENT}"""
         r"""(?=["']? ?\|(?! ?grep)[^\n]{0,80}(?:sudo -S|passw|login|kinit))""",
         "echo '«pw»' | sudo -S reboot", 'echo "$PASSWORD" | sudo -S reboot', _option_value),
    Rule("password", "auth", r"""(?i:auth)\w{0,12}(?: ?= ?)?\(["'][^"'\n]{1,60}["'], ?["']([^"'\n]{6,200})["']\)""",
         'auth=("ci", "«pw»")', 'auth=("user", "password")', _option_value),
    Rule("password", "root admin sqlplus", rf"(?:\b(?i:root|admin)(?::| ?/ ?)|sqlplus \w{{1,30}}/){_ARGUMENT}",
         "try admin / «pw» first", "see admin/UserList2.tsx", _default_login),
    Rule("labelled-secret", "licen recovery backup otp 2fa mfa activation product",
         r"(?i:(?:licen[cs]e|recovery|backup|t?otp|[2m]fa|activation|product)[ _](?:key|code|seed|secret)s?"
         r"(?: (?:for|of) [^\n:]{1,40}?)?)(?: is| are|:| ?=)[\s`*\"'-]{1,12}"
         r"([A-Z0-9-]{16,80}|[a-z0-9]{4,6}(?:-[a-z0-9]{4,6}){1,7}\b|[A-Z0-9]{4}(?: [A-Z0-9]{4}){1,7}\b)",
         "The recovery code is «u:4»-«u:4»-«u:4»-«u:4»", "licence key XXXX-XXXX-XXXX-XXXX", _one_time_code),
    Rule("password", "password app_pass",
         r"""(?i:app(?:lication)?[ _-](?:specific )?pass(?:word)?)[^\n:=]{0,30}?(?: is|:|=)[\s`*"']{0,6}"""
         r"((?:[A-Za-z0-9]{4} ){3,5}[A-Za-z0-9]{4})\b",
         "app password: q«d:1»xz kv«l:2» wz«l:2» jq«l:2»", "the app password is kept with your team lead",
         lambda found: values.wordiness(found.value) < 0.8),
    Rule("labelled-secret", "mnemonic phrase",
         r"""(?i:mnemonic|(?:seed|recovery) phrase)[^\n:=]{0,40}?(?: is|:|=)[\s`*"']{1,12}"""
         r"((?:[a-z]{3,8} ){11,23}[a-z]{3,8})",
         "seed phrase: otter maple granite velvet «»amber cliff dune ember fjord gecko lotus kayak",
         "mnemonic: the words are never shown and not kept with the wallet for long", _seed_phrase),
    Rule("link-secret", "?",
         r"(?i)[?&;~](?:[\w-]{0,20}(?:sig|signature|hmac)|s|code|appid|app_?key|key|ticket|jwt)=([\w%+/=.~-]{15,500}[\w=])",
         "https://files.internal/a.zip?Expires=60&Signature=«h:64»", "https://jira.internal/?key=PAY-1423", _token),
    Rule("link-secret", "hook reset invit magic token /v2/ /v3/",
         r"(?i)://[^\s/]{1,100}(?:/[\w.-]{1,40}){0,4}?/(?:\w{1,12}[_-])?"
         r"(?:(?:web)?hooks?|reset|reset[_-]password|invite|magic-?link|token|(?<=/)v[23](?=/[\w-]{32}))"
         r"(?:/(?!commit|tree|blob)[\w-]{1,16})?/([\w-]{20,200})(?![\w/-])",
         "https://chat.internal/hooks/«a:25»7", "https://docs.internal/hooks/writing-your-first-hook", _token),
    Rule("connection-string", ":543 :643 :*: pgpass",
         r"(?<![\w:.*-])[\w.*-]{1,100}:(?:\d{4,5}|\*):[\w*-]{1,63}:[\w.@-]{1,63}:([^\s`\"']{5,200}[^\s`\"'.,])",
         "db.internal:5432:orders:app:«pw»", "host:5432:database:username:password", _option_value),
    Rule("connection-string", "@", r"""(?<![\w/.-])[\w.-]{2,40}[:/]([^\s:/"'`@]{8,100})@/{0,2}[A-Za-z(][\w.-]{2}""",
         "jdbc:oracle:thin:scott/«a:14»7@ora1:1521/XE", "uses: actions/checkout@main", _likely_password),
    Rule("command-password", "7z rar zip",
         rf"\b(?:7z[az]?|(?:un)?(?:rar|zip)) (?:[^\n]{{0,120}}? )?-(?:h?p|P ){_ARGUMENT}",
         "7z a -p«pw» dump.7z dump.sql", "unzip -p dump.zip notes.txt", _option_value),
    Rule("command-password", "identified", r"(?i)identified (?:with \w{1,40} )?by '([^'\n]{1,200})'",
         "CREATE USER app IDENTIFIED BY '«a:14»'", "CREATE USER app IDENTIFIED BY '<password>'", _literal),
    Rule("command-password", "identified pwd={ password={",
         r"""(?i)(?:identified by "?|(?:pwd|password)=\{)([^\s"'{};]{6,200})(?=[\s"};]|$)""",
         "CREATE USER app IDENTIFIED BY «pw»;", "rows are identified by order_id2", _unquoted_password),
    Rule("authorization-header", "bearer basic authorization",
         r"(?i)\b(?:bearer|basic|token|bot|api-?key|ssws|oauth) {1,9}([\w.~+/|-]{7,}[\w~+/-]=*)",
         "Authorization: Bearer «a:40»", "Authorization: Bearer <token>", _authorization),
    Rule("password", "password passphrase passcode",
         r"""(?i)pass(?:word|phrase|code)(?: (?:for|of|on) [^\n]{1,40}?)?(?: (?:is|was|now|set"""
         r"""|to)){1,3} ["“']([^"”'\n]{5,100})["”']""",
         'the password is "«l:9»"', 'the password is "required"', _quoted_password),
    Rule("password", "pin password passcode",
         r"(?<![\w.-])\d{4,12}(?=[`*]|[.,]?(?:\s*$|\s*\n)|[.,] )",
         "The PIN is «d:6».", "The PIN is 6 digits long.", _pin),
)
# fmt: on


def secrets_in_commands(passage: Passage) -> Iterator[Detected]:
    return apply(FRAGMENTS, passage)
