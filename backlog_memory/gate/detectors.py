"""detect-secrets' detectors, behind a prefilter.

Only their patterns are used: the library's scanning functions read process-wide settings, may call a provider to
verify a candidate, and report just the prefix of some tokens. Several patterns take quadratic or cubic time, so each
runs on a short window around a trigger, and the library is imported only when a trigger fires.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache
from importlib import import_module
from typing import NamedTuple

from backlog_memory.gate import values
from backlog_memory.gate.passage import Detected, Passage

# These flag placeholders, hashes, addresses and mere mentions. Our own rules stand in for them.
REPLACED = (
    "Base64HighEntropyString",
    "HexHighEntropyString",
    "IPPublicDetector",
    "KeywordDetector",
    "PrivateKeyDetector",
)

_LEAD, _TAIL = 120, 1100
_ASSIGNED = r"""(?i)(?:key|pwd|pw|password|pass|token)["'\]:=> ]+"""
_ASSIGNED_HINTS = "key pw pass token"


class Detector(NamedTuple):
    module: str
    name: str
    hints: str
    trigger: str  # must match inside whatever the detector matches


# fmt: off
DETECTORS = (
    Detector("artifactory", "ArtifactoryDetector", "akc ap",
             r"A(?<!\wA)(?:KC[a-zA-Z0-9]{10}|P[\dA-F][a-zA-Z0-9]{8})[a-zA-Z0-9]*"),
    Detector("aws", "AWSKeyDetector", "a3t abia acca akia asia", r"(?:A3T[A-Z0-9]|ABIA|ACCA|AKIA|ASIA)[0-9A-Z]{16}"),
    Detector("aws", "AWSKeyDetector", "aws", r"""(?<=['"])[0-9a-zA-Z/+]{40}(?=['"])"""),
    Detector("azure_storage_key", "AzureStorageKeyDetector", "accountkey=", r"(?<=AccountKey=)[a-zA-Z0-9+/=]{88}"),
    Detector("basic_auth", "BasicAuthDetector", "@", r"://[^:/@\s]+:([^:/@\s]+)@"),
    Detector("cloudant", "CloudantDetector", _ASSIGNED_HINTS, _ASSIGNED + r"([0-9a-f]{64}|[a-z]{24})"),
    Detector("cloudant", "CloudantDetector", ".cloudant.com", r"(?i):([0-9a-z]{24,64})@"),
    Detector("discord", "DiscordBotTokenDetector", ".", r"\.[\w-]{6}\.[\w-]{27}"),
    Detector("github_token", "GitHubTokenDetector", "ghp_ gho_ ghu_ ghs_ ghr_", r"gh[pousr]_\w{36}"),
    Detector("gitlab_token", "GitLabTokenDetector",
             "glpat gldt glft glsoat glrt gr1348941 glcbt glimt glptt glagent gloas",
             r"(?:gl[a-z]{2,5}-|GR1348941)[\w-]{20,}"),
    Detector("ibm_cloud_iam", "IbmCloudIamDetector", _ASSIGNED_HINTS, _ASSIGNED + r"([\w-]{44})(?![a-z0-9_-])"),
    Detector("ibm_cos_hmac", "IbmCosHmacDetector", "secret", _ASSIGNED + r"([a-f0-9]{48})"),
    Detector("jwt", "JwtTokenDetector", "eyj", r"eyJ[\w=-]+(?:\.[\w.=-]+)?"),
    Detector("mailchimp", "MailchimpDetector", "-us", r"-us(?<=[0-9a-z]{32}-us)\d"),
    Detector("npm", "NpmDetector", ":_authtoken=", r"/:_authToken=\s*(npm_\S+|[A-Fa-f0-9-]{36})"),
    Detector("openai", "OpenAIDetector", "t3blbkfj", r"T3BlbkFJ[A-Za-z0-9]{20}"),
    Detector("pypi_token", "PypiTokenDetector", "pypi-age", r"pypi-AgE[\w-]{70,}"),
    Detector("sendgrid", "SendGridDetector", "sg.", r"SG\.[\w-]{22}\.[\w-]{43}"),
    Detector("slack", "SlackDetector", "xox hooks.slack.com",
             r"(?i)xox[abposr]-\d[\w-]+|hooks\.slack\.com/services/(T[\w/]+)"),
    Detector("softlayer", "SoftlayerDetector", _ASSIGNED_HINTS, _ASSIGNED + r"([a-z0-9]{64})"),
    Detector("softlayer", "SoftlayerDetector", "softlayer", r"(?i)/soap/v3(?:.1)?/([a-z0-9]{64})"),
    Detector("square_oauth", "SquareOAuthDetector", "sq0csp-", r"sq0csp-[\w\\-]{43}"),
    Detector("stripe", "StripeDetector", "k_live_", r"[rs]k_live_[0-9a-zA-Z]{24}"),
    Detector("telegram_token", "TelegramBotTokenDetector", ":", r":(?<=\d{8}:)[\w-]{35}"),
    Detector("twilio", "TwilioKeyDetector", "ac sk", r"(?:AC|SK)[a-z0-9]{32}"),
)
# fmt: on


@cache
def patterns_of(detector: Detector) -> list[re.Pattern[str]]:
    return list(getattr(import_module(f"detect_secrets.plugins.{detector.module}"), detector.name)().denylist)


def candidates(passage: Passage, worth_a_look: Callable[[int, int], bool]) -> Iterator[Detected]:
    """Yield what the detectors match, wherever `worth_a_look` accepts the trigger."""
    text = passage.text
    has_long_run = bool(re.search(r"[\w+/=\\-]{20}", text))
    for detector in DETECTORS:
        needs_long_run = detector.module not in ("artifactory", "basic_auth", "jwt", "npm", "slack")
        if (has_long_run or not needs_long_run) and passage.mentions(detector.hints.split()):
            for trigger in re.finditer(detector.trigger, text):
                start, end = trigger.span(trigger.lastindex or 0)
                if worth_a_look(start, end):
                    yield from _confirmed(detector, trigger)


def _confirmed(detector: Detector, trigger: re.Match[str]) -> Iterator[Detected]:
    text, (start, end) = trigger.string, trigger.span(trigger.lastindex or 0)
    lead = text[max(0, trigger.start() - _LEAD) : trigger.start()].rpartition("\n")[2] + text[trigger.start() : start]
    lead = re.sub(" {2,}", " ", lead)
    window = lead + re.sub(" {2,}", " ", text[start : start + _TAIL].partition("\n")[0])
    for pattern in patterns_of(detector):
        for match in pattern.finditer(window):
            if match.start() < len(lead) + end - start and match.end() > len(lead):
                yield Detected(detector.module.replace("_", "-"), *_whole_value(trigger))
                return


def _whole_value(trigger: re.Match[str]) -> tuple[int, int]:
    """Widen a match to its whole token.

    A trigger may be only part of a token, and a fingerprint must cover all of it.
    """
    if trigger.lastindex:
        return trigger.span(trigger.lastindex)
    head = re.split(r"[^\w-]", trigger.string[max(0, trigger.start() - _LEAD) : trigger.start()])[-1]
    tail = re.split(r"[^\w-]", trigger.string[trigger.end() : trigger.end() + _TAIL])[0]
    return trigger.start() - len(head), trigger.end() + len(tail)


def detected(passage: Passage) -> Iterator[Detected]:
    def worth_a_look(start: int, end: int) -> bool:
        value = passage.text[start:end]
        is_unsigned_jwt = value.startswith("eyJ") and value.count(".") < 2  # which grants nothing
        if passage.is_claimed(start, end) or is_unsigned_jwt:
            return False
        return values.looks_random(value, 12) and values.is_literal(value) and not values.is_documented_jwt(value)

    return candidates(passage, worth_a_look)
