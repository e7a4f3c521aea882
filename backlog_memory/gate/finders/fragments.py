"""Secrets in a fixed setting: connection strings, commands and headers."""

import re
from binascii import a2b_base64
from collections.abc import Iterator

from backlog_memory.base.lazy import regex
from backlog_memory.gate.finders import passwords, randomness, values
from backlog_memory.gate.finders.languages import COPULA
from backlog_memory.gate.finders.passage import Passage, Span
from backlog_memory.gate.finders.rule import Candidate, Rule, apply

_NAMES_A_PIN = regex(
    r"(?:\bPIN|(?i:pin code|passcode|password))(?: (?:for|of|on) [^\n]{1,40}?)?"
    rf"(?: is| was| ?:| ?{COPULA})\s*[`*]{{0,2}}$"
)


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
    return passwords.is_possible(found.value) or values.is_token(found.value)


def _likely_password(found: Candidate) -> bool:
    return passwords.is_likely(found.value)


def _unquoted_password(found: Candidate) -> bool:
    is_prose = found.before(3) == "by "
    return passwords.is_sure(found.value) if is_prose else passwords.is_likely(found.value)


def _default_login(found: Candidate) -> bool:
    is_name = re.fullmatch(r"[A-Za-z]+\d{0,4}", found.value)  # of a page or a role
    return passwords.is_sure(found.value) or (passwords.is_likely(found.value) and not is_name)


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
    is_drawn = randomness.has_digit(value) or value.isupper() or len(set(map(len, value.split("-")))) == 1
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
         lambda found: randomness.wordiness(found.value) < 0.8),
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


def fragments(passage: Passage) -> Iterator[Span]:
    return apply(FRAGMENTS, passage)
