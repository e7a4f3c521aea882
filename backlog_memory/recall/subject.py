"""Whether a text is plainly about a task's subject. Unlike a ranking, this can answer that nothing is."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from backlog_memory.index import Database
from backlog_memory.recall.search import RANK, quote
from backlog_memory.recall.shelf import Doc, DocumentStore
from backlog_memory.recall.wording import STOP_WORDS, holders_of, stems_of, words_of

# They say that something is to be done, and not to what. A large backlog shows that by itself, but a small one cannot.
_EMPTY_WORDS = STOP_WORDS | frozenset(
    """about across add adding after again all allow also always any avoid before better both change check create do
    does don during each enable ensure every fix get how implement improve instead just keep let make may more most
    must need never new no now off once one only other our out over own per prefer prevent refactor remove same set
    show some still support task them too two under until up update upgrade use used uses using via what where while
    why without work you your""".split()  # noqa: SIM905
)
_MAX_WORDS = 300
_MAX_CANDIDATES = 40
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


class Text(NamedTuple):
    title: str
    body: str = ""
    tags: tuple[str, ...] = ()


class Vocabulary:
    """Words as the index stems them, each weighing from 0 to 1 by how few documents have it."""

    def __init__(self, db: Database) -> None:
        self.db = db
        self._total = int(db.execute("SELECT count(*) FROM docs").fetchone()[0])
        self._stems: dict[str, str] = {}
        self._spellings: dict[str, str] = {}
        self._weights: dict[str, float] = {}

    def learn(self, texts: Iterable[str]) -> None:
        """Many texts at once, since each call goes through SQLite."""
        if new := sorted({word for text in texts for word in _telling_words(text) if word not in self._stems}):
            self._stems |= dict.fromkeys(new, "") | stems_of(self.db, new)
            self._spellings |= {self._stems[word]: word for word in new}

    def stems(self, text: str) -> dict[str, str]:
        """In order, each with its first spelling in this text."""
        self.learn([text])
        found: dict[str, str] = {}
        for word in _telling_words(text):
            found.setdefault(self._stems[word], word)
        return found

    def weight(self, stem: str) -> float:
        if stem not in self._weights:
            holders = max(holders_of(self.db, self._spellings[stem], self._total), 1)
            self._weights[stem] = min(1.0, math.log((self._total + _UNSEEN_DOCUMENTS) / holders) / _RAREST)
        return self._weights[stem]

    def weigh(self, stems: Iterable[str]) -> float:
        return sum(map(self.weight, stems))


class Subject:
    def __init__(self, vocabulary: Vocabulary, task: Text) -> None:
        self._words = vocabulary
        vocabulary.learn([task.title, task.body, *task.tags])
        self._title = vocabulary.stems(task.title)
        self._labels = vocabulary.stems(" ".join(task.tags))
        self._all = vocabulary.stems(task.body) | self._labels | self._title

    def match(self, other: Text) -> Match | None:
        """One title must be largely about what the other text says, and on more than a chance word."""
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
        """For another task, which is long and shares some words with any: the two titles must be alike."""
        theirs = self._words.stems(title)
        shared = self._title.keys() & theirs.keys()
        if self._words.weigh(shared) < _LONE_WORD:
            return None
        likeness = self._words.weigh(shared) / math.sqrt(self._words.weigh(self._title) * self._words.weigh(theirs))
        return Match(likeness, self._named(shared)) if likeness >= _LIKENESS else None

    def overlap(self, text: str) -> float:
        """How much of a sentence is in the task's own words, for choosing among the notes of a related task."""
        stems = self._words.stems(text)
        shared = stems.keys() & self._all.keys()
        in_title = self._words.weigh(shared & self._title.keys())
        return in_title * self._words.weigh(shared) / self._words.weigh(stems) if in_title else 0

    def candidates(self) -> list[Doc]:
        """The tasks, memories and commits that are worth asking `match` about."""
        telling = [word for stem, word in self._title.items() if self._words.weight(stem) >= _FAINT]
        if not telling:
            return []
        best = f"SELECT rowid FROM texts WHERE texts MATCH ? ORDER BY {RANK} DESC LIMIT {_MAX_CANDIDATES}"
        return DocumentStore(self._words.db).where(
            f"id IN ({best}) AND +kind != 'knowledge'", " OR ".join(map(quote, telling))
        )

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
    """A single character is a word in the scripts that the index reads by character."""
    words = words_of(text[: _MAX_WORDS * 8])[:_MAX_WORDS]
    return [word for word in words if word not in _EMPTY_WORDS and not (word.isascii() and _is_slight(word))]


def _is_slight(word: str) -> bool:
    return len(word) < 2 or word.isdigit()
