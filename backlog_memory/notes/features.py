"""What the picker of reasons sees of a sentence. Training and picking both read it from here."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from backlog_memory.base.lazy import regex
from backlog_memory.notes import prose
from backlog_memory.notes.prose import Sentence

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


def of_sentence(sentence: Sentence, source: str) -> set[str]:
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


def of_neighbours(sentences: Sequence[Sentence], chances: Sequence[float]) -> Iterator[dict[str, float]]:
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
