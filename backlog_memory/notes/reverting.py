"""What a commit's message says that it reverts, in git's words or a host's. A new form is one row."""

from typing import NamedTuple

from backlog_memory.base.lazy import regex

# What stands before the word: a host's words, a tag such as `[main]`, or a type such as `fix(deps):`.
_PREFIX = r"(?:Merged PR \d+: |Pull request #\d+: |Merged in \S+ \(pull request #\d+\)\s+|\[[^\]]*\] ?|[\w/()!-]+: )*"
_SUBJECT = regex(
    rf"(?i){_PREFIX}(?P<word>revert|reapply|reland)(?:\^\d|\(.*?\)|\[.*?\])?!?(?P<colon>:)? +"
    r"""(?:["'\u201c](?P<quoted>.+)(?:["'\u201d]|…)(?: \([#!]\d+\))?|(?P<plain>.+))"""
)
_QUOTED_ANYWHERE = regex(r"""(?i)\brevert\S* ["'](.+)["']""")
_COMMITS = regex(
    r"(?im)^(?:\* )?(?:This reverts|Reverts|Reverting) (?:the )?(?:commits?:?)?((?:(?:[\s,]|and )+[0-9a-f]{7,64}\b)+)"
)
_REFS = regex(r"(?im)^Refs?:((?:[ ,]+[0-9a-f]{7,64}\b)+)")  # of Conventional Commits
_REQUESTS = regex(
    r"(?im)^(?:This reverts|Reverts) (?:(?:merge|pull) request |PR )?(?:[\w./-]*[#!]|https?://\S+/)(\d+)\b"
)
_NUMBER = regex(r" *\((?:pull request )?[#!](\d+)\)$")
_HASH = regex(r"[0-9a-f]{7,64}")
# Words of the host's, and the rest of a subject that it cut short.
_NO_REASON = regex(
    r"(?ms)^Original (?:change's|issue's|commit) (?:description|message):.*|<INSERT REASONING HERE>|^Reason for revert:"
    r"|^…[^\n]*|^(?:This reverts|Reverts) (?:(?:merge|pull) request )?\S*[#!]\d+[.,]?|^Revert \"[^\n]*"
)


class Revert(NamedTuple):
    commits: list[str]  # as it spells them
    requests: list[str]  # the numbers of pull requests
    subject: str  # of what it reverts, without a pull request's number
    first_subject: str  # of the change that a chain of reverts began with
    restores: bool  # by its subject, it reverts a revert


def revert_in(message: str) -> Revert | None:
    """Return what a message reverts. A squash that lists a revert among its commits has undone only its own work."""
    if "evert" not in message and "eapply" not in message:
        return None
    subject, _, body = message.partition("\n")
    if subject.startswith("Merged in "):  # Bitbucket has the title in the next paragraph
        subject, _, body = body.lstrip("\n").partition("\n")
    named = _SUBJECT.fullmatch(subject.strip())
    listed = [*_COMMITS.findall(body), *(_REFS.findall(body) if named else ())]
    commits, requests = _HASH.findall(" ".join(listed).lower()), _REQUESTS.findall(body)
    quoted = named["quoted"] or (named["plain"] if named["colon"] else "") if named else ""
    is_partial = "partial" in subject.lower().partition("revert")[0] or bool(
        named and (named["plain"] or "").lower().startswith("part")
    )
    if not (commits or requests or quoted) or is_partial or (not named and "\n* " in f"\n{body}"):
        return None
    quoted = quoted or "".join(_QUOTED_ANYWHERE.findall(subject)[:1])
    restores, first = (
        bool(named and named["word"].lower() != "revert"),
        quoted or (named["plain"] if named else subject),
    )
    while (inner := _SUBJECT.fullmatch(first)) and inner["quoted"]:  # as in Revert "Revert "Add a cache""
        restores, first = restores ^ (inner["word"].lower() == "revert"), inner["quoted"]
    if restores and named and named["word"].lower() == "reland" and not commits:
        return None
    return Revert(commits, [*requests, *_NUMBER.findall(quoted)], bare(quoted), bare(first), restores)


def bare(subject: str) -> str:
    """Return a subject without the number of its pull request."""
    return _NUMBER.sub("", subject)


def own_words(prose: str) -> str:
    """Return what the writer of a revert added to the words of git and the host."""
    return _NO_REASON.sub("", prose)
