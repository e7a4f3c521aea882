"""Secrets in a fixed setting: connection strings, commands and headers."""

import re

from backlog_memory.gate.finders import values
from backlog_memory.gate.finders.rule import Rule, before
from backlog_memory.gate.finders.vocabulary import NOT_A_SECRET_NAME


def _literal(value: str, _: re.Match[str]) -> bool:
    return len(value) > 2 and values.is_literal(value) and not (value.isupper() and value.replace("_", "").isalpha())


def _link_password(value: str, match: re.Match[str]) -> bool:
    is_port = re.match(r"\d+[?#]", value)
    return _literal(value, match) and not is_port and not match[0].startswith(f"://{value}:")


def _curl_password(value: str, match: re.Match[str]) -> bool:
    command = match.string[max(0, match.start() - 400) : match.start()]
    return bool(re.search(r"\b(?:curl|wget|https?)\b", command)) and _literal(value, match) and not value.isdigit()


def _option_value(value: str, _: re.Match[str]) -> bool:
    return values.could_be_password(value) or values.is_token(value)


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
    return (in_header and _option_value(value, match)) or (match[0][:6].lower() == "bearer" and values.is_token(value))


def _on_next_line(value: str, match: re.Match[str]) -> bool:
    named_as_harmless = NOT_A_SECRET_NAME.search(before(match, 16) + match[0][:2])
    return not named_as_harmless and (values.is_surely_password(value) or values.is_token(value))


def _quoted_password(value: str, _: re.Match[str]) -> bool:
    return values.is_literal(value) and not values.is_code(value) and not 1 < len(value.split()) < 4


_ARGUMENT = r"""["']?([^\s"'`]{2,200}[^\s"'`.,;)])"""

# fmt: off
FRAGMENTS = (
    Rule("connection-string", "@", r"""://[^\s:/@"'`]{0,100}:([^\s/"'`]{1,200})@(?=[\w\[$<{])""",
         "postgres:/«»/app:«a:14»@db/orders", "postgres://app:${DB_PASSWORD}@db/orders", _link_password),
    Rule("connection-string", "@tcp(", r"""\w:([^\s:"'`]{1,200})@tcp\(""",
         "app:«a:14»@tcp(db:3306)/orders", "user:password@tcp(db:3306)/orders", _literal),
    Rule("connection-string", "@", r"://([A-Za-z0-9_-]{20,200}):?(?:x-oauth-basic)?@",
         "https:/«»/«h:40»@git.internal/app.git", "ssh://git@git.internal/app.git",
         lambda value, _: values.is_token(value)),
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
