"""Telling whether a text speaks of an approach that was rejected."""

from collections.abc import Iterable

from backlog_memory.base.lazy import regex
from backlog_memory.base.words import VAGUE_WORDS, words_of
from backlog_memory.notes.note import Note

_MAX_WORDS = 6  # more than that is a sentence, which nobody repeats
_HUMP = regex(r"(?<=[a-z])(?=[A-Z])")
_END = regex(r" \u2014 |, for \u201c|[.;:] |,? (?:because|since|as it|but)\b")
_PATH = regex(r"\S+/\S+|\S+\.[a-z]{1,4}\b")


def name_of(note: Note) -> str:
    """Return the words that name a written rejection's approach, or nothing if it has no short name."""
    if note.kind != "rejected" or note.inferred:
        return ""
    words = telling_words(_PATH.sub(" ", _END.split(note.text, 1)[0]))
    return " ".join(sorted(set(words))) if len(words) <= _MAX_WORDS else ""


def telling_words(text: str) -> list[str]:
    words = words_of(_HUMP.sub(" ", text))
    return [word.removesuffix("s") for word in words if len(word) > 2 and word not in VAGUE_WORDS]


class Approaches:
    def __init__(self, names: Iterable[str]) -> None:
        self._by_word: dict[str, list[str]] = {}
        for name in names:
            self._by_word.setdefault(max(name.split(), key=len), []).append(name)

    def spoken_of(self, line: str, fewest_words: int = 2) -> list[str]:
        """List the approaches whose words all stand close together in a line."""
        lowered = line.lower()
        words, found = telling_words(line) if any(map(lowered.__contains__, self._by_word)) else [], []
        for at, word in enumerate(words):
            for name in self._by_word.get(word, ()):
                wanted = name.split()
                windows = (words[max(start, 0) : start + len(wanted) + 1] for start in range(at - len(wanted), at + 1))
                if len(wanted) >= fewest_words and any(set(wanted) <= set(window) for window in windows):
                    found.append(name)
        return found
