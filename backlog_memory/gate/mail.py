"""People's e-mail addresses, told apart from the many other things that are written with an `@`."""

import re
from collections.abc import Iterator

from backlog_memory.base.patterns import regex
from backlog_memory.gate import values
from backlog_memory.gate.passage import Detected, Passage
from backlog_memory.gate.rule import Candidate, Rule, apply

_IMPERSONAL_MAILBOX = regex(
    r"(?i).*(?:no[-_.]?reply|do[-_.]?not[-_.]?reply|\[bot\]).*|(?:svc|service)[-_.].*|your[-_.]?\w*"
    r"|(?:.*[-_.])?(?:bot|ci|team|ops|devops|devel|users|announce|alerts?|notifications?|oncall|support|security|admin)"
    r"|git|hg|root|ubuntu|centos|debian|ec2-user|azureuser|vagrant|deploy|postgres|jenkins"
    r"|builds?|releases?|actions?|dev|sre|engineering|maintainers"
    r"|help(?:desk)?|info|hello|contact|sales|billing|privacy|abuse|legal|press|jobs|careers|hr|office|feedback|orders"
    r"|accounts|invoices|news(?:letter)?|bounces?|dmarc[\w-]*|(?:post|web|host)master|mailer-daemon|administrator"
    r"|you|user(?:name)?|name|email|someone|somebody|foo|test|first(?:name)?[._]last(?:name)?"
)
_IMPERSONAL_DOMAIN = regex(
    r"(?i)(?:^|\.)(?:(?:example|ejemplo|exemplo|exemple|beispiel)(?:\.[a-z]{2,3}){0,2}|test|invalid|localhost|local"
    r"|localdomain|internal|lan|svc|service|ingest\.[\w.]+|lists\.[\w.-]+|vger\.kernel\.org|calendar\.google\.com"
    r"|(?:your-?\w+|my(?:domain|company)|domain|openssh|libssh|gserviceaccount|amazonaws|googlegroups)\.\w+"
    r"|png|jpe?g|gif|svg|webp|avif|ico|css|[mc]?js|jsx|tsx?|json|ya?ml|md|txt|tgz|patch|lock|timer|socket)$|no-?reply"
)
# Any two letters are a country. What ends in none of these is more often an attribute, a file or a host.
_COMMON_ENDINGS = "com org net edu gov mil int info biz name pro dev app xyz email mail cloud tech online site eus cat"
_NAMES_MAIL = regex(r"(?i)mail|address|contact|from:|to:|cc:|writ|reach|customer|<$")
_NAMES_SOMETHING_ELSE = regex(
    r"://[^\s/]*$|\b(?:ssh|scp|sftp|rsync|mosh|ssh-copy-id)(?: -\S+(?: [^\s-]\S*)?)* (?:\S+ )?$|@$|\bsips?:$"
    r"|\b(?:GRANT .* TO|(?:CREATE|ALTER|DROP) USER) $"
    r"|(?i:message[-_ ]?id|msg-?id|in-reply-to|references|content-id|\bcid|\buid|call-id)"
    r"\W{0,5}(?:is \W?)?(?:<\S+> <?)*$"
    r"|(?:\bssh-\w+|ecdsa-\S+) \S+ $"
)
_MACHINE = regex(
    r"(?i)(?!m[ax])(?:[a-z][\w-]*\d|(?:bastion|jump|prod|staging|stg|db|vm|host|server|ssh|s?ftp|gw|ci|build)\b[\w-]*)"
    r"\.[\w-]{4,}\.|[\w-]+\.(?:prod|staging|k8s)\."
)
_NAMES_PRINCIPAL = regex(r"(?i)kinit|klist|keytab|kerberos|principal|realm|spn|\w/$")


def _is_personal(found: Candidate) -> bool:
    mailbox, domain = found.value.split("@")
    if _IMPERSONAL_MAILBOX.fullmatch(mailbox.partition("+")[0]) or _IMPERSONAL_DOMAIN.search(domain):
        return False
    if _NAMES_SOMETHING_ELSE.search(found.before(200)) or _is_generated(mailbox):
        return False
    return not (_is_host(found, mailbox, domain) or _is_code(found, mailbox, domain))


def _is_host(found: Candidate, mailbox: str, domain: str) -> bool:
    """Tell whether an address is a login on a machine, as in `ada@build01.acme.io` and `ada@files.acme.io:/srv`."""
    is_remote_path = re.match(r":[\w~/]", found.after(2)) and "/" in found.after().partition(" ")[0]
    is_realm = domain.isupper() and not mailbox.isupper() and "." not in mailbox
    is_principal = domain.isupper() and _NAMES_PRINCIPAL.search(found.before())
    return bool(is_remote_path or is_realm or is_principal or _MACHINE.match(domain))


def _is_code(found: Candidate, mailbox: str, domain: str) -> bool:
    """Tell whether an address is code, as in `weights@inputs.sum(axis=0)`, `this@Outer.field` and `left-pad@1.3.x`."""
    if mailbox in ("this", "super", "return") or domain.startswith("self.") or re.match(r"v?\d+\.[\dx]", domain):
        return True
    ending, is_called = domain.rpartition(".")[2].lower(), found.after(1) in ("(", "[")
    if ending in _COMMON_ENDINGS.split() or len(ending) == 2:
        return len(mailbox) == 1 and (is_called or domain[1] == ".")
    is_persons_name = re.fullmatch(r"(?!self\.)[a-z]{2,}\.[a-z]{2,}\d*", mailbox) and not mailbox.endswith(".git")
    return is_called or not (is_persons_name or _NAMES_MAIL.search(found.label[-40:]))


def _is_generated(mailbox: str) -> bool:
    """Tell whether a name was made by a program, as the left side of a message id is."""
    return len(mailbox) >= 20 and (sum(map(str.isdigit, mailbox)) >= 12 or values.looks_random(mailbox, 24))


def _is_spelled_out(found: Candidate) -> bool:
    mailbox, *domain = re.split(r"(?i) ?[\[({](?:at|dot)[\])}] ?| at | dot ", found.value)
    return not (_IMPERSONAL_MAILBOX.fullmatch(mailbox) or _IMPERSONAL_DOMAIN.search(".".join(domain)))


# Underscores around an address are emphasis.
_MAILBOX = r"(?<![\w.+%-])(?:_{1,2}(?=\S{1,200}?[a-z]_{1,2}(?!\w)))?(\w[\w.+%'-]{0,63}"
_DOMAIN = r"(?:[\w-]{1,63}\.){1,6}[A-Za-z]{2,24})(?=_{0,2}(?![\w-]))"
_DOT = r"(?: ?[\[({]dot[\])}] ?| dot )"

# fmt: off
ADDRESSES = (
    Rule("email", "@", rf"{_MAILBOX}@{_DOMAIN}",
         "«l:8»@«l:6».org", "git@github.com:acme/app.git, lodash@4.17.21, ada@example.com", _is_personal),
    Rule("email", "[at] (at) {at} dot",
         rf"(?i)(?<![\w.+-])[\w.+-]{{2,64}}(?: ?[\[({{]at[\])}}] ?(?:[\w-]{{1,63}}(?:\.|{_DOT})){{1,4}}"
         rf"| at (?:[\w-]{{1,63}}{_DOT}){{1,4}}(?=(?:com|org|net|edu|io|de|uk)\b))[a-z]{{2,6}}\b",
         "«l:8» [at] «l:6» [dot] org", "ada [at] example [dot] com", _is_spelled_out),
)
# fmt: on


def addresses(passage: Passage) -> Iterator[Detected]:
    return apply(ADDRESSES, passage)
