"""The one picker of reasons in prose: a linear model over the words of each sentence, and a project's own cues.

`weights.tsv` is written by `training/train.py`.
"""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple, cast

from backlog_memory.backlog.settings import Settings
from backlog_memory.base.patterns import regex
from backlog_memory.base.text import byte_size
from backlog_memory.notes import kinds, prose
from backlog_memory.notes.note import Kind
from backlog_memory.notes.prose import Sentence, unquoted

_MAX_CHARS = 600
_TOKEN = regex(r"https?://\S+|[\w'][\w'./\\#-]*[\w)]|\w|[,;:(?=\u2014]")
_WORD = regex(r"[a-z]+(?:['-][a-z]+)*")
_ENDINGS = ("ed", "ly", "ing")
# Words that do one job in a sentence. What is learnt of the common ones then holds for the rare ones too.
_FAMILIES = {
    "NEGATION": "not no never nothing cannot can't don't doesn't didn't isn't wasn't won't wouldn't couldn't aren't "
    "weren't hasn't neither nor without",
    "MIGHT": "would could might may can we'd it'd",
    "WAS": "was were had did wasn't weren't didn't previously formerly originally",
    "BECAUSE": "because since due hence therefore thus so otherwise why reason causing caused causes meant means",
    "BUT": "but however although though unfortunately whereas despite yet",
    "FAULT": "fail fails failed failing crash crashed crashes broke broken breaks hang hung hangs leak leaked leaks "
    "race races deadlock panic panics wrong incorrect incorrectly silently stale lost corrupt corrupted overflow "
    "bug problem impossible slow expensive confusing misleading unsafe flaky dropped drops rejects rejected times",
    "AVOID": "avoid avoids avoiding prevent prevents preventing",
    "MEANT": "deliberately intentionally deliberate intentional purpose chose chosen decided opted tried",
    "MUST": "must needs need requires required require has",
}
_FAMILY_OF = {word: family for family, words in _FAMILIES.items() for word in words.split()}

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


def sentence_features(sentence: Sentence, source: str) -> set[str]:
    """List a sentence's features. `source` is "commit" or "task"."""
    tokens = _tokens(sentence.text)
    families = [_FAMILY_OF.get(token, token) for token in tokens]
    plain = sum(token.islower() for token in tokens)
    return {
        *tokens,
        *families,
        *(f"{one} {other}" for row in (tokens, families) for one, other in pairwise(["^", *row])),
        *(f"-{ending}" for ending in _ENDINGS for token in tokens[1:] if token.endswith(ending)),
        *(f"^ -{ending}" for ending in (*_ENDINGS, "s") for token in tokens[:1] if token.endswith(ending)),
        *(f"[under {word}]" for word in _tokens(sentence.paragraph.heading)[:6]),
        f"[{source}]",
        f"[{'item' if sentence.paragraph.is_item else 'paragraph'}, sentence {min(sentence.position + 1, 3)}]",
        *(f"[over {count} words]" for count in (4, 7, 10, 14, 20, 30) if plain > count),
        f"[{min(5 * plain // max(len(tokens), 1), 4) * 20}% plain words]",
        f"[ends with {sentence.text[-1] if sentence.text[-1] in '.:?' else 'no stop'}]",
    }


def neighbour_features(sentences: Sequence[Sentence], chances: Sequence[float]) -> Iterator[dict[str, float]]:
    """Yield, for each sentence, how likely those around it are to be reasons. An explanation runs over several."""
    total = sum(chances)
    for at, sentence in enumerate(sentences):
        goes_on = at + 1 < len(sentences) and sentences[at + 1].position > 0
        yield {
            "[a reason before it]": chances[at - 1] if sentence.position else 0,
            "[a reason after it]": chances[at + 1] if goes_on else 0,
            "[reasons elsewhere]": (total - chances[at]) / max(len(sentences) - 1, 1),
            "[first]": float(not at),
            "[alone]": float(len(sentences) == 1),
            "[goes on]": float(goes_on),
        }


def _tokens(text: str) -> list[str]:
    return [_shape(token) for token in _TOKEN.findall(prose.unquoted(text[:_MAX_CHARS]).replace("\u2019", "'"))]


def _shape(token: str) -> str:
    """Return a word in lower case, and only the sort of a name, a number or an address."""
    lowered = token.lower()
    if token != "Q" and _WORD.fullmatch(lowered) and (token[1:].islower() or len(token) == 1 or token.isupper()):
        return lowered
    if len(token) == 1 and not token.isalnum():
        return token
    return "NUMBER" if token[0].isdigit() else "LINK" if "://" in token else "NAME"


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
        around = neighbour_features(sentences, list(map(chance, scores)))
        weights = self.neighbours
        return [
            chance(weights[""] + weights["[itself]"] * own + sum(weights[name] * share for name, share in near.items()))
            for own, near in zip(scores, around, strict=True)
        ]

    def reasons(self, sentences: Sequence[Sentence], source: str) -> Iterator[Reason]:
        seen = [sentence_features(sentence, source) for sentence in sentences]
        for at, likely in enumerate(self.chances(sentences, seen)):
            is_possible = likely >= _LEAST_IF_OUTRIGHT or {"^ tried", "BUT"} <= seen[at]
            outright = _OUTRIGHT.search(unquoted(sentences[at].text).strip()) if is_possible else None
            if outright or likely >= THRESHOLDS[source]:
                learnt = "lesson" if score(self.lesson, seen[at]) > 0 else "decision"
                kind = cast("Kind", (outright and outright.lastgroup) or learnt)
                yield Reason(at, kind, max(likely, THRESHOLDS[source]))


def score(weights: Weights, seen: Iterable[str]) -> float:
    return weights[""] + math.fsum(weights.get(name, 0) for name in seen)


def chance(score: float) -> float:
    return 1 / (1 + math.exp(-max(score, -30)))


def needs_previous_sentence(sentence: str) -> bool:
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
