"""The words by which a sentence shows that it gives a reason, a limit or a failure."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from backlog_memory.base.lazy import regex
from backlog_memory.notes.kinds import KINDS
from backlog_memory.notes.note import Kind

SURE, LIKELY, POSSIBLE = 1.0, 0.8, 0.35


class Cue(NamedTuple):
    kind: Kind
    strength: float
    pattern: re.Pattern[str]


def _cue(kind: Kind, strength: float, *expressions: str) -> Cue:
    return Cue(kind, strength, regex(rf"(?<![a-z-])(?:{'|'.join(expressions)})(?![a-z-])"))


# Whole words, in lower case. The first row that fits decides. Programs reject things too, and "instead of" mostly
# reports a change, so such words count only in company.
CUES = (
    _cue(
        "rejected",
        SURE,
        r"^(?:rejected|ruled[ -]out|abandoned):",
        r"(?:ruled out|decided against|gave up on|dead end)",
        r"(?:^|we |i |first |also |initially )(?:tried|attempted|considered|evaluated) .*(?:but|however|;|because|:).*",
        r"(?:was|were) (?:tried|abandoned|considered,? but)",
        r"(?:was|were) (?:rejected|reverted|rolled back|backed out) (?:after|as|because|since|in favou?r)",
        r"(?:^|we |i )(?:abandoned|reverted|rolled back|backed out|rejected) .*(?:because|since|in favou?r of)",
        r"(?:approach|option|alternative|idea|design|attempt) (?:was |is )?(?:rejected|dropped|failed)",
        r"(?:did not|didn't) (?:work|help|scale)",
    ),
    _cue(
        "constraint",
        SURE,
        r"^(?:constraint|limit|rule|warning|important):",
        r"known (?:issue|gap|limit|limitation)s?|caveats?|gotchas?|beware|not fixed|left unfixed",
        r"(?:^|a |an? \w+ |the |one )limitations?|limitations?(?= of| is|:)",
        r"(?:must|has to|have to|needs to) (?:not|never|always|stay|remain|keep|match|run|come|be kept)",
        r"(?:^|: )(?:do not|don't|never) (?:\w+ ){2}\w+",
        r"(?:does not|doesn't|do not|don't) (?:yet )?(?:support|work)",
        r"(?:is|are) not (?:yet )?supported|only works",
    ),
    _cue(
        "lesson",
        SURE,
        r"^(?:lesson|cause)(?: learn\w+)?:",
        r"root[ -]causes?(?: \w+)?(?::| was| is| were)",
        r"(?:was|were|is) caused by|(?:turned|turns) out|the (?:cause|culprit|problem|bug) was",
        r"(?:failed|broke|crashed|hung|timed out|happened|occurred) because",
    ),
    _cue(
        "decision",
        SURE,
        r"^(?:(?:design |key )?decision|rationale|reason|why|trade-?off|intentional):",
        r"because|chose|(?:was|were) chosen|decided|opted|settled on",
        r"deliberately|intentionally|on purpose|by design|(?:is|was) (?:deliberate|intentional)",
        r"otherwise [^,;]*would|would (?:otherwise|have|break|make|add|require|need|lose)",
        r"(?:instead of|rather than) .*\b(?:since|as it|due to|to (?:avoid|keep|prevent))",
    ),
    _cue("constraint", LIKELY, r"must|out of scope|is limited to|(?:allows?|accepts?) (?:only|at most)"),
    _cue(
        "decision",
        LIKELY,
        r"so that|(?<=, )since|due to|to (?:avoid|prevent)|work(?:s|ed)? ?around|trade-?off",
        r"(?:^|we |i )(?:use|used|using|kept|went with|picked|prefer|preferred) .*(?:instead of|rather than)",
    ),
    _cue("constraint", LIKELY, r"(?:cannot|can't|does not|doesn't|has no|ignores|lacks) .*, so"),
    _cue("lesson", LIKELY, r"(?<=, )so .{1,100} (?:crashed|failed|broke|hung|dropped|aborted|leaked|overwrote|missed)"),
    _cue("constraint", POSSIBLE, r"cannot|can't"),
    _cue("decision", POSSIBLE, r"(?<=, )so|in favou?r of"),
)
# Under a heading with one of these words, the first sentence of each item needs no cue of its own.
HEADINGS = (
    _cue("rejected", LIKELY, r"rejected|alternatives"),
    _cue("constraint", LIKELY, r"(?:known )?(?:limitations?|caveats?|constraints?|gotchas?)|known issues"),
    _cue("lesson", LIKELY, r"lessons?"),
    _cue("lesson", POSSIBLE, r"root causes?"),
    _cue("decision", POSSIBLE, r"decisions|rationale|trade-?offs?"),
)
# A report on the work as a process says nothing of the code, whatever reason it gives.
PROCESS = regex(
    r"(?<![a-z-])(?:"
    r"^(?:re-?)?(?:verified|validated|validation|verification|confirmed|ran|tests?|testing|tested|evidence|coverage)"
    r"|^(?:rebased|merged|pushed|committed|reopened|closed|closing|marked|filed|opened|reproduced)"
    r"|\d+ (?:\w+ )?(?:pass|passed|passing|fail|failed|failures?|tests)|(?:tests?|suites?|checks?|ci) (?:\w+ )?pass\w*"
    r"|(?:regression|unit|integration|new) (?:tests?|coverage)|(?:full|whole)[ -](?:test )?(?:suite|run)"
    r"|ran q|q (?:passes|passed|is clean|clean)|(?:npm|bun|yarn|pnpm|cargo|go|make) (?:run|test)|reruns?"
    r"|this (?:live )?(?:worktree|clone|sandbox|session)|maintainer permissions|on this branch"
    r"|before merg(?:e|ing)|staged or committed|task[ -]record|the claimed|prevent (?:regressions?|recurrence)"
    r"|pre-?existing (?:\w+ )?(?:failures?|flakes?|warnings?)|unrelated"
    r"|(?:this|the|that|a separate|a follow-up) (?:pr|pull request)|pr ?#?\d+|pr (?:branch|body|title|creation)"
    r"|rebas(?:e|ed|ing) (?:on|onto)|cherry-pick\w*|merge conflicts?|unpushed|co-authored\S*"
    r"|(?:current|latest|on|from|with|origin/) ?(?:main|master)"
    r"|acceptance criteri\w+ (?:#?\d|is|are|was|were)\w*|acs? ?#?\d+|dod|definition of done"
    r")(?![a-z-])"
)


# An item in a list of changes needs more than a hint to count.
_CHANGE = regex(r"(?:also )?(?:added|updated|extended|implemented|fixed|completed|created|renamed|modified|routed)\b")


class Cues:
    def __init__(self, own: Mapping[str, Sequence[str]] | None = None) -> None:
        """Compile the cues. A project's own cues are plain words, by kind, and come before ours."""
        listed = {kind: [re.escape(word.lower()) for word in (own or {}).get(kind, ()) if word] for kind in KINDS}
        self._own = [_cue(kind, SURE, *words) for kind, words in listed.items() if words]

    def in_sentence(self, prose: str) -> Cue | None:
        lowered = prose.lower().replace("\u2019", "'")
        return _first(self._own, lowered) or _unless_report(_first(CUES, lowered), lowered)

    def in_heading(self, heading: str, prose: str) -> Cue | None:
        return _unless_report(_first(HEADINGS, heading.lower()), prose.lower())


def _unless_report(cue: Cue | None, lowered: str) -> Cue | None:
    is_report = cue and (PROCESS.search(lowered) or (cue.strength == POSSIBLE and _CHANGE.match(lowered)))
    return None if is_report else cue


def _first(cues: Sequence[Cue], lowered: str) -> Cue | None:
    return next((cue for cue in cues if cue.pattern.search(lowered)), None)
