"""The one picker of reasons in prose: a linear model over the words of each sentence, and a project's own cues.

`weights.tsv` is written by `training/train.py`.
"""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple, cast

from backlog_memory.backlog.settings import Settings
from backlog_memory.base.lazy import regex
from backlog_memory.base.text import byte_size
from backlog_memory.notes import features, kinds
from backlog_memory.notes.note import Kind
from backlog_memory.notes.prose import Sentence, unquoted

WEIGHTS_FILE = Path(__file__).with_name("weights.tsv")
# Nobody reads a task's sentence under a subject that it explains, so it has to be surer than a commit's.
THRESHOLDS = {"commit": 0.5, "task": 0.6}
MAX_SENTENCES = 400

SHORTEST = 20  # bytes, since some scripts say much in few characters
_LEANS_BACK = regex(
    r"(?i)(?:it(?! (?:is|was|turns|turned|seems|looks|appears)\b.{0,30} (?:to|that)\b)|its|they|their|he|his|she|her"
    r"|that|these|those|both|neither|such|so|instead(?! of)|otherwise|but|however|hence|therefore|thus|which|and"
    r"|the (?:same|latter|former)|this(?! (?:task|change|commit|patch|pr|file|module|project)\b)"
    r"|(?:rationale|reason|why|intentional)(?=:)|\(\d+|.{0,60}\bthis (?:issue|problem|bug))\b"
)

# The model underrates a short sentence. One that says outright what it is needs less of a chance, and has that kind:
# rejections and constraints are too rare to learn, and calling a decision rejected would turn it round.
_LEAST_IF_OUTRIGHT = 0.18
_OUTRIGHT = regex(
    r"(?i)(?P<rejected>^(?:we |i )?(?:first |also |initially )?(?:tried|attempted|considered) "
    r"|\b(?:ruled out|decided against|(?:was|were) (?:rejected|abandoned|tried),? (?:because|since|in favou?r|but))\b)"
    r"|\b(?:(?P<constraint>must (?:not|never|always|stay|remain|keep|match)|known limitation"
    r"|(?:not|\w+n.t) (?:yet )?support)"
    r"|(?P<lesson>root cause|caused by)|because)\b"
)

Weights = Mapping[str, float]


class Reason(NamedTuple):
    at: int  # among the sentences
    kind: Kind
    chance: float


class Model(NamedTuple):
    own: Weights  # is a sentence a reason, by its own words?
    neighbours: Weights  # and in the light of those around it?
    lesson: Weights  # does a reason say what went wrong, as opposed to what was chosen?

    def chances(self, sentences: Sequence[Sentence], seen: Sequence[set[str]]) -> list[float]:
        """Tell how likely each sentence is to be a reason, given the features of each."""
        scores = [score(self.own, one) for one in seen]
        around = features.of_neighbours(sentences, list(map(chance, scores)))
        weights = self.neighbours
        return [
            chance(weights[""] + weights["[itself]"] * own + sum(weights[name] * share for name, share in near.items()))
            for own, near in zip(scores, around, strict=True)
        ]

    def reasons(self, sentences: Sequence[Sentence], source: str) -> Iterator[Reason]:
        seen = [features.of_sentence(sentence, source) for sentence in sentences]
        for at, likely in enumerate(self.chances(sentences, seen)):
            outright = _OUTRIGHT.search(unquoted(sentences[at].text).strip()) if likely >= _LEAST_IF_OUTRIGHT else None
            if outright or likely >= THRESHOLDS[source]:
                learnt = "lesson" if score(self.lesson, seen[at]) > 0 else "decision"
                kind = cast("Kind", (outright and outright.lastgroup) or learnt)
                yield Reason(at, kind, max(likely, THRESHOLDS[source]))


def score(weights: Weights, seen: Iterable[str]) -> float:
    return weights[""] + math.fsum(weights.get(name, 0) for name in seen)


def chance(score: float) -> float:
    return 1 / (1 + math.exp(-max(score, -30)))


def leans_back(sentence: str) -> bool:
    """Tell whether a sentence cannot be understood without the one before it."""
    return bool(_LEANS_BACK.match(sentence))


@cache
def shipped_model() -> Model:
    tables: dict[str, dict[str, float]] = {}
    for part in WEIGHTS_FILE.read_text("utf-8").split("\n## ")[1:]:
        name, *rows = part.strip("\n").split("\n")
        tables[name] = {feature: float(weight) for weight, _, feature in (row.partition("\t") for row in rows)}
    return Model(tables["reason"], tables["neighbours"], tables["lesson"])


class Picker:
    def __init__(self, settings: Settings) -> None:
        self._is_on = settings.inferred_notes
        listed = {
            kind: "|".join(re.escape(word) for word in settings.cues.get(kind, ()) if word) for kind in kinds.KINDS
        }
        self._cues = {kind: regex(rf"(?i)(?<![a-z-])(?:{words})(?![a-z-])") for kind, words in listed.items() if words}

    def pick(self, sentences: Sequence[Sentence], source: str) -> list[Reason]:
        """List the reasons among some sentences, in their order. `source` is "commit" or "task"."""
        if not (self._is_on and sentences):
            return []
        read = sentences[:MAX_SENTENCES]
        found = {reason.at: reason for reason in shipped_model().reasons(read, source)}
        found |= {at: Reason(at, kind, 1.0) for at, one in enumerate(read) if (kind := self._kind_said(one))}
        return [
            found[at] for at in sorted(found) if byte_size(read[at].text) >= SHORTEST and read[at].text[-1] not in ":?"
        ]

    def _kind_said(self, sentence: Sentence) -> Kind | None:
        """Return the kind that the writer has given a sentence: by a cue of the project's, a label or a heading."""
        cued = (kind for kind, cue in self._cues.items() if cue.search(sentence.text))
        labelled = kinds.split_label(sentence.text)[0] or (
            kinds.of_heading(sentence.paragraph.heading)
            if sentence.paragraph.is_item and not sentence.position
            else None
        )
        return next(cued, None if labelled in ("question", "note") else labelled)
