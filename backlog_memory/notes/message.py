"""The parts of a commit's message: its trailers, its prose, and what it says that it reverts."""

from collections.abc import Iterator
from typing import NamedTuple

from backlog_memory.base.patterns import regex
from backlog_memory.base.text import fenced_lines, one_line
from backlog_memory.notes import kinds

_TRAILER = regex(r"([ \t]*)([A-Za-z][A-Za-z-]{1,40}):[ \t]+(\S.*)")
_OURS = frozenset({*kinds.TRAILERS, "supersedes", "expires"})
_LOG_LEVELS = frozenset({"trace", "debug", "info", "error", "fatal"})
_REFERENCE = regex(
    r"(?i)[ \t]*(?:(?:fix(?:e[sd])?|close[sd]?|resolve[sd]?|updates|refs?|see|follow-up to) +[\w/.:-]*[#\d]\S*[ \t]*$"
    r"|\(cherry picked from |(?:\W{1,3} )?generated (?:with|by) |(?:author|date): |commit [0-9a-f]{40}"
    r"|reverts \S*#\d+$)"
)
_REVERTS = regex(r"(?im)^This reverts commit ([0-9a-f]{7,64})\b(?:,\s+reversing\s+changes made to \w+| \(.*\))?[.,]?")
_NO_SIGN_OFF = regex(r"(?m)^(?![A-Z]\w*(?:-\w+)*-(?:[Bb]y|[Ii]d|on): )[ \t]*\S")
_SQUASH = "Squashed commit of the following"

Trailers = list[tuple[str, str]]  # keys in lower case, and their values

# What stands before the word: a host's words, a tag, a type such as `fix(deps):`, an issue's key or an emoji.
_PREFIX = (
    r"(?:Merged PR \d+: |Pull request #\d+: |Merged in \S+ \(pull request #\d+\)\s+|\[[^\]]*\] ?|[\w/()!-]+: "
    r"|(?-i:[A-Z]+)-\d+ |:\w+: |[^\w\x00-\x7f]{1,2} )*"
)
_BEFORE_THE_WORDS = regex(rf"(?i)^{_PREFIX}")
_SUBJECT = regex(
    rf"(?i){_PREFIX}(?P<word>revert|reapply|reland)(?:\^\d|\(.*?\)|\[.*?\])?!?(?P<colon>:)? +"
    r"""(?:["'\u201c](?P<quoted>.+)(?:["'\u201d]|…)(?: \([#!]\d+\))?|(?P<plain>.+))"""
)
_QUOTED_ANYWHERE = regex(r"""(?i)\brevert\S* ["'](.+)["']""")
_COMMITS = regex(
    r"(?im)(?:^(?:\* )?(?:This reverts|Revert(?:s|ed|ing)?)|(?<=\. )This reverts)(?: the)?(?:\s+commits?:?)?"
    r"((?:(?:[\s,`]|and )+[0-9a-f]{7,64}\b)+)"
)
_REFS = regex(r"(?im)^Refs?:((?:[ ,]+(?:[0-9a-f]{7,64}|#\d+)\b)+)")  # of Conventional Commits
_REQUESTS = regex(
    r"(?im)^(?:This reverts|Reverts?) (?:(?:merge|pull) request |PR )?(?:[\w./-]*[#!]|https?://\S+/)(\d+)\b"
)
_NUMBER = regex(r" *\((?:pull request )?[#!](\d+)\)$")
_HASH = regex(r"[0-9a-f]{7,64}")
# Words of the host's, and the rest of a subject that it cut short.
_NO_REASON = regex(
    r"(?ms)^Original (?:change's|issue's|commit) (?:description|message):.*|<INSERT REASONING HERE>|^Reason for revert:"
    r"|^…[^\n]*|^(?:This reverts|Reverts) (?:(?:merge|pull) request )?\S*[#!]\d+[.,]?|^Revert \"[^\n]*"
    r"|^(?:This reverts|Reverts?)(?: commit)? [0-9a-f]{7,64}(?: #\d+)?\.?$"
)


class Message(NamedTuple):
    subject: str
    blocks: list[Trailers]  # each run of trailers. A squash leaves some in the middle, where git itself does not look.
    prose: str  # the body without trailers, references, and what git or a tool wrote
    identity: str  # the words that the ref of its inferred note is made of. Stored refs depend on just these.


def parse(message: str) -> Message:
    subject, *lines = message.splitlines() or [""]
    if subject.startswith(_SQUASH) or any(line.startswith(_SQUASH) for line in lines[:3]):
        lines = [line.removeprefix("    ") for line in lines if not line.startswith(_SQUASH)]
    blocks = []
    for first, last, trailers in list(_runs(lines)):
        if not _is_pasted(trailers, lines[:first], is_last=not any(map(str.strip, lines[last:]))):
            blocks.append([(key.lower(), one_line(value)) for key, value in trailers])
            if any(key.lower() in _OURS or "-" in key or " " not in value.strip() for key, value in trailers):
                lines[first:last] = [""] * (last - first)
    plain = ["" if _REFERENCE.match(line) else line for line in lines]
    own = [
        line if _goes_on(before, line) else kept for before, line, kept in zip(["", *lines], lines, plain, strict=False)
    ]
    prose, identity = (_REVERTS.sub("", "\n".join(some)).strip("\n") for some in (own, plain))
    return Message(subject, blocks, prose, one_line(f"{subject} {identity}"))


def _goes_on(before: str, line: str) -> bool:
    """Tell whether a line is the rest of a wrapped sentence, though it may open like a reference: `commit 1a2b…`."""
    return line[:1].islower() and before[-1:].islower() and not _REFERENCE.match(before)


def has_prose(body: str) -> bool:
    """Tell quickly whether a body holds more than sign-offs and the like."""
    return bool(_NO_SIGN_OFF.search(body))


def _runs(lines: list[str]) -> Iterator[tuple[int, int, Trailers]]:
    """Yield each run of `Key: value` lines, with where it begins and ends. Fenced code has none."""
    block: Trailers = []
    first = margin = 0
    fenced = fenced_lines(lines)
    for at, line in enumerate([*lines, ""]):
        trailer = None if at in fenced else _TRAILER.fullmatch(line)
        if trailer and trailer[2].islower() and at and lines[at - 1].strip() and not block:
            continue  # a sentence that was wrapped just before a word with a colon
        is_indented = len(line) - len(line.lstrip()) > margin
        if block and line.strip() and (is_indented or (not trailer and _runs_on(block[-1][0], line))):
            block[-1] = block[-1][0], f"{block[-1][1]} {line}"
        elif trailer:
            first, margin = first if block else at, len(trailer[1])
            block.append((trailer[2], trailer[3]))
        elif block:
            yield first, at, block
            block = []


def _runs_on(key: str, line: str) -> bool:
    """Tell whether a line continues a trailer.

    An editor or a hosting site wraps a long trailer without indenting the rest of it.
    """
    return key.lower() in kinds.TRAILERS and not line.lstrip().startswith(("* ", "- ", "---", "```", "(cherry picked"))


def _is_pasted(block: Trailers, before: list[str], *, is_last: bool) -> bool:
    """Tell whether lines that look like trailers are a log or some settings."""
    keys = [key for key, _ in block]
    if any(key[0].isupper() and not key.isupper() and key.lower() in _OURS for key in keys):
        return False
    is_announced = next((line for line in reversed(before) if line.strip()), "").rstrip().endswith(":")
    is_log = not _LOG_LEVELS.isdisjoint(map(str.lower, keys)) or ("WARN" in keys and not is_last)
    is_settings = all(" " not in value.strip() for key, value in block if key.lower() in kinds.TRAILERS)
    return is_announced or is_log or (is_settings and not kinds.TRAILERS.keys().isdisjoint(map(str.lower, keys)))


class Revert(NamedTuple):
    commits: list[str]  # as it spells them
    requests: list[str]  # the numbers of pull requests
    subject: str  # of what it reverts, as `gist_of` gives it
    first_subject: str  # of the change that a chain of reverts began with. Both are empty if it quotes none.
    restores: bool  # by its subject, it reverts a revert


def revert_in(message: str) -> Revert | None:
    """Return what a message reverts. A squash that lists a revert among its commits has undone only its own work."""
    if "evert" not in message and "eapply" not in message:
        return None
    subject, _, body = message.partition("\n")
    if subject.startswith("Merged in "):  # Bitbucket has the title in the next paragraph
        subject, _, body = body.lstrip("\n").partition("\n")
    named = _SUBJECT.fullmatch(subject.strip())
    said, refs = f"{bare(subject)}\n{body}", " ".join(_REFS.findall(body) if named else ())
    commits = _HASH.findall(" ".join([*_COMMITS.findall(said), refs]).lower())
    requests = [*_REQUESTS.findall(said), *(ref[1:] for ref in refs.replace(",", " ").split() if ref[0] == "#")]
    quoted = named["quoted"] or (named["plain"] if named["colon"] else "") if named else ""
    is_partial = "partial" in subject.lower().partition("revert")[0] or bool(
        named and (named["plain"] or "").lower().startswith("part")
    )
    if not (commits or requests or quoted) or is_partial or (not named and "\n* " in f"\n{body}"):
        return None
    quoted = quoted or "".join(_QUOTED_ANYWHERE.findall(subject)[:1])
    restores = bool(named and named["word"].lower() != "revert")
    first = quoted
    while (inner := _SUBJECT.fullmatch(first)) and inner["quoted"]:  # as in Revert "Revert "Add a cache""
        restores, first = restores ^ (inner["word"].lower() == "revert"), inner["quoted"]
    if restores and named and named["word"].lower() == "reland" and not commits:
        return None
    return Revert(commits, [*requests, *_NUMBER.findall(quoted)], gist_of(quoted), bare(first), restores)


def bare(subject: str) -> str:
    """Return a subject without the number of its pull request."""
    return _NUMBER.sub("", subject)


def gist_of(subject: str) -> str:
    """Return what a subject keeps when a revert quotes it: neither its prefix nor the number of its pull request."""
    return _BEFORE_THE_WORDS.sub("", bare(subject))


def without_host_words(prose: str) -> str:
    """Return what the writer of a revert added to the words of git and the host."""
    return _NO_REASON.sub("", prose)
