"""A task's subject: the words that tell it from others, and whether a text is plainly about it.

Unlike a ranking, this can answer that nothing is.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

from backlog_memory.backlog.tasks import Task
from backlog_memory.base import console
from backlog_memory.base.deadline import TooSlowError
from backlog_memory.base.words import VAGUE_WORDS, words_of
from backlog_memory.index import Index
from backlog_memory.index.fulltext import NoFullTextError, quote
from backlog_memory.notes import from_task

_MAX_WORDS = 300
_MAX_NAMED = 3
_UNSEEN_DOCUMENTS = 30  # so that in a small backlog a word is not common for being in three documents out of four
_RAREST = 3.0  # the logarithm at which a word is as telling as any: one document in twenty has it
_FAINT = 0.2

_IN_THE_BODY = 0.75  # what a title's word counts for if the other side has it only in its body
_SHARE = 0.45  # of one title that the other side must cover
_EVIDENCE = 1.2  # the weight of the shared words, unless a single one is the whole subject
_LONE_WORD = 0.6  # what that one must weigh
_ANCHOR = 0.4
_LIKENESS = 0.5  # of two tasks' titles, as a cosine


class Match(NamedTuple):
    score: float
    words: list[str]  # the most telling of those shared, as the task spells them

    @property
    def remark(self) -> str:
        return f"same subject: {', '.join(self.words)}"


class Text(NamedTuple):
    title: str
    body: str = ""
    tags: tuple[str, ...] = ()


def text_of(task: Task) -> Text:
    """Return what a task asks for. Its notes are left out, since they tell of everything that was met on the way."""
    passages = from_task.passages_of(task)
    asked = (
        one.item for one in passages if one.part == "description" or (one.part == "criteria" and not one.is_ticked)
    )
    return Text(task.title, "\n".join(asked), tuple(task.labels))


class Vocabulary:
    """Words as the index stems them, each weighing from 0 to 1 by how few documents have it."""

    def __init__(self, index: Index) -> None:
        self._pad, self._documents = index.scratchpad, index.document_words
        self._stems: dict[str, str] = {}
        self._spellings: dict[str, str] = {}
        self._holders: dict[str, int] = {}

    @property
    def total(self) -> int:
        return self._documents.total

    def stems_of(self, words: Iterable[str]) -> dict[str, str]:
        """Return the stem of each word. Ask for many at once, since each call with new words goes through SQLite."""
        wanted = set(words)
        if new := sorted(wanted - self._stems.keys()):
            self._stems |= dict.fromkeys(new, "") | self._pad.stems(new)
            self._spellings |= {self._stems[word]: word for word in new}
        return {word: self._stems[word] for word in wanted}

    def learn(self, texts: Iterable[str]) -> None:
        self.stems_of(word for text in texts for word in _telling_words(text))

    def stems(self, text: str) -> dict[str, str]:
        """Return the stems of a text's telling words in order, each with its first spelling there."""
        words, found = _telling_words(text), dict[str, str]()
        stems = self.stems_of(words)
        for word in words:
            found.setdefault(stems[word], word)
        return found

    def spelling(self, stem: str) -> str:
        return self._spellings[stem]

    def holders(self, stem: str) -> int:
        if stem not in self._holders:
            self._holders[stem] = self._documents.holders(self._spellings[stem])
        return self._holders[stem]

    def weight(self, stem: str) -> float:
        return min(1.0, math.log((self.total + _UNSEEN_DOCUMENTS) / max(self.holders(stem), 1)) / _RAREST)

    def weigh(self, stems: Iterable[str]) -> float:
        return math.fsum(map(self.weight, stems))


def vocabulary_if_possible(index: Index) -> Vocabulary | None:
    """Return the vocabulary, or None with a warning, for an answer that can do without words."""
    try:
        return Vocabulary(index)
    except NoFullTextError as error:
        console.warn_once(f"notes on the same subject are left out. {error}")
        return None
    except TooSlowError:
        return None


class Subject:
    def __init__(self, vocabulary: Vocabulary, task: Text) -> None:
        self._words = vocabulary
        vocabulary.learn([task.title, task.body, *task.tags])
        self._title = vocabulary.stems(task.title)
        self._labels = vocabulary.stems(" ".join(task.tags))
        self._all = vocabulary.stems(task.body) | self._labels | self._title

    def match(self, other: Text) -> Match | None:
        """Match a text if one title is largely about what the other text says, and on more than a chance word."""
        title = self._words.stems(other.title)
        tags = self._words.stems(" ".join(other.tags))
        head, whole = title | tags, title | tags | self._words.stems(other.body)
        shared = (self._title.keys() & whole.keys()) | (head.keys() & self._all.keys())
        if not shared:
            return None
        ours = self._share(self._title, head, whole)
        theirs = self._share(title, self._title | self._labels, self._all)
        evidence = self._words.weigh(shared)
        # A description has many words, so without one from the task's title it takes all of the other's.
        is_anchored = self._words.weigh(shared & self._title.keys()) >= _ANCHOR
        is_plain = evidence >= _EVIDENCE and max(ours, theirs) >= (_SHARE if is_anchored else _IN_THE_BODY)
        is_one_word = evidence >= _LONE_WORD and (min(ours, theirs) >= _SHARE or max(ours, theirs) == 1)
        is_tagged = self._words.weigh(tags.keys() & (self._title.keys() | self._labels.keys())) >= _LONE_WORD
        return Match(ours + theirs, self._named(shared)) if is_plain or is_one_word or is_tagged else None

    def match_title(self, title: str) -> Match | None:
        """Match another task if the two titles are alike. Its text is long, and shares some words with any."""
        theirs = self._words.stems(title)
        shared = self._title.keys() & theirs.keys()
        if self._words.weigh(shared) < _LONE_WORD:
            return None
        likeness = self._words.weigh(shared) / math.sqrt(self._words.weigh(self._title) * self._words.weigh(theirs))
        return Match(likeness, self._named(shared)) if likeness >= _LIKENESS else None

    def overlap(self, text: str) -> float:
        """Measure how much of a sentence is in the task's own words."""
        stems = self._words.stems(text)
        shared = stems.keys() & self._all.keys()
        in_title = self._words.weigh(shared & self._title.keys())
        return in_title * self._words.weigh(shared) / self._words.weigh(stems) if in_title else 0

    @property
    def expression(self) -> str:
        """A full-text expression for whatever is worth asking `match` about. It is empty if nothing is."""
        return " OR ".join(quote(word) for stem, word in self._title.items() if self._words.weight(stem) >= _FAINT)

    def _share(self, title: Iterable[str], other_title: Iterable[str], other_text: Iterable[str]) -> float:
        stems = set(title)
        in_title = stems.intersection(other_title)
        in_body = stems.intersection(other_text) - in_title
        covered = self._words.weigh(in_title) + _IN_THE_BODY * self._words.weigh(in_body)
        return round(covered / self._words.weigh(stems), 3) if covered else 0

    def _named(self, shared: set[str]) -> list[str]:
        in_order = [stem for stem in self._title | self._all if stem in shared]
        best = sorted(in_order, key=lambda stem: (stem not in self._title, -self._words.weight(stem)))[:_MAX_NAMED]
        return [self._all[stem] for stem in in_order if stem in best]


def _telling_words(text: str) -> list[str]:
    """List the words that say what a text is about. In some scripts a single character is one."""
    words = words_of(text[: _MAX_WORDS * 8])[:_MAX_WORDS]
    return [word for word in words if word not in VAGUE_WORDS and not (word.isascii() and _is_slight(word))]


def _is_slight(word: str) -> bool:
    return len(word) < 2 or word.isdigit()
