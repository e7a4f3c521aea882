"""The one picker of reasons in prose: a linear model over the words of each sentence, and a project's own cues.

`weights.tsv` is written by `training/train.py`.
"""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from backlog_memory.backlog.settings import Settings
from backlog_memory.base.lazy import regex
from backlog_memory.base.text import byte_size
from backlog_memory.notes import features, kinds
from backlog_memory.notes.note import Kind
from backlog_memory.notes.prose import Sentence

WEIGHTS_FILE = Path(__file__).with_name("weights.tsv")
# Nobody reads a task's sentence under a subject that it explains, so it has to be surer than a commit's.
THRESHOLDS = {"commit": 0.5, "task": 0.55}
TOLD_APART: tuple[Kind, ...] = ("lesson", "constraint", "rejected")  # from a decision
MAX_SENTENCES = 400

_SHORTEST = 20  # bytes, since some scripts say much in few characters
_LEANS_BACK = regex(
    r"(?i)(?:it(?! (?:is|was|turns|turned|seems|looks|appears)\b.{0,30} (?:to|that)\b)|its|they|their|he|his|she|her"
    r"|that|these|those|both|neither|such|so|instead(?! of)|otherwise|but|however|hence|therefore|thus|which|and"
    r"|the (?:same|latter|former)|this(?! (?:task|change|commit|patch|pr|file|module|project)\b)"
    r"|(?:rationale|reason|why|intentional)(?=:)|\(\d+|.{0,60}\bthis (?:issue|problem|bug))\b"
)

Weights = Mapping[str, float]


class Model(NamedTuple):
    own: Weights  # is a sentence a reason, by its own words?
    neighbours: Weights  # and in the light of those around it?
    kinds: Mapping[str, Weights]

    def chances(self, sentences: Sequence[Sentence], seen: Sequence[set[str]]) -> list[float]:
        """Tell how likely each sentence is to be a reason, given the features of each."""
        scores = [score(self.own, one) for one in seen]
        around = features.of_neighbours(sentences, list(map(chance, scores)))
        weights = self.neighbours
        return [
            chance(weights[""] + weights["[itself]"] * own + sum(weights[name] * share for name, share in near.items()))
            for own, near in zip(scores, around, strict=True)
        ]

    def kind(self, seen: set[str]) -> Kind:
        scores = {kind: score(self.kinds[kind], seen) for kind in TOLD_APART}
        best = max(scores, key=lambda kind: (scores[kind] > 0, TOLD_APART.index(kind)))
        return best if scores[best] > 0 else "decision"


class Reason(NamedTuple):
    at: int  # among the sentences
    kind: Kind
    chance: float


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
    return Model(tables.pop("reason"), tables.pop("neighbours"), tables)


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
        model, read = shipped_model(), sentences[:MAX_SENTENCES]
        seen = [features.of_sentence(sentence, source) for sentence in read]
        found = []
        for at, likely in enumerate(model.chances(read, seen)):
            text, said = read[at].text, self._kind_said(read[at])
            if (said or likely >= THRESHOLDS[source]) and byte_size(text) >= _SHORTEST and text[-1] not in ":?":
                found.append(Reason(at, said or model.kind(seen[at]), 1.0 if said else likely))
        return found

    def _kind_said(self, sentence: Sentence) -> Kind | None:
        """Return the kind that the writer has given a sentence: by a cue of the project's, a label or a heading."""
        cued = (kind for kind, cue in self._cues.items() if cue.search(sentence.text))
        labelled = kinds.split_label(sentence.text)[0] or (
            kinds.of_heading(sentence.paragraph.heading)
            if sentence.paragraph.is_item and not sentence.position
            else None
        )
        return next(cued, labelled if labelled in ("decision", *TOLD_APART) else None)
