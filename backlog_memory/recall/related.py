"""The other tasks that have to do with one: all of them as a ranking, or only those that plainly do."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from backlog_memory.backlog import ids
from backlog_memory.backlog.tasks import CLOSED, LinkKind, Task, links_of
from backlog_memory.base import cached_method, clock, console
from backlog_memory.base.clock import TooSlowError
from backlog_memory.base.text import STOP_WORDS, VAGUE_WORDS, words_of
from backlog_memory.history.document_store import Doc
from backlog_memory.history.fulltext import NoFullTextError, quote
from backlog_memory.history.index import Index
from backlog_memory.notes import from_task
from backlog_memory.notes.note import Note
from backlog_memory.recall.search import SearchHit, Snippets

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

Scores = dict[str, float]  # by task key, from 0 to 1

# A link is the authors' own word, so it outweighs everything that we infer.
WEIGHTS = {
    "links": 4.0,
    "backlinks": 1.0,
    "words": 1.0,
    "pairs": 0.5,
    "files": 0.5,
    "labels": 0.2,
    "recency": 0.7,
    "opener": 0.4,
}
_FIRMNESS: dict[LinkKind, float] = {"dependency": 1.0, "parent": 1.0, "asked": 0.75, "mentioned": 0.75}
_REMARKS: dict[LinkKind, str] = {
    "dependency": "this task depends on it",
    "parent": "this task's parent",
    "asked": "named in this task",
}
_BY_TIME_ALONE = ("recency", "opener")
_RECENT_TASKS = 1000
_SITTING_GAP_SECONDS = 1800
_MAX_ALIKE, _MAX_ALIKE_TITLES, _MAX_BY_SUBJECT = 300, 40, 3
_MAX_WORDS_READ, _MAX_TERMS = 600, 60
# A query's cost is the number of documents that hold its terms. The most telling terms are the rare ones, so this
# cuts nothing in a small backlog and little of worth in a large one.
_MAX_POSTINGS = 8000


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
        self.stems_of(word for text in texts for word in _subject_words(text))

    def stems(self, text: str) -> dict[str, str]:
        """Return the stems of a text's telling words in order, each with its first spelling there."""
        words, found = _subject_words(text), dict[str, str]()
        stems = self.stems_of(words)
        for word in words:
            found.setdefault(stems[word], word)
        return found

    def spelling(self, stem: str) -> str:
        return self._spellings[stem]

    @cached_method
    def holders(self, stem: str) -> int:
        return self._documents.holders(self._spellings[stem])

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
    """What a task is about, in words, against which other texts are matched."""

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


def _subject_words(text: str) -> list[str]:
    """List the words that say what a text is about. In some scripts a single character is one."""
    words = words_of(text[: _MAX_WORDS * 8])[:_MAX_WORDS]
    return [word for word in words if word not in VAGUE_WORDS and not (word.isascii() and _is_slight(word))]


def _is_slight(word: str) -> bool:
    return len(word) < 2 or word.isdigit()


class RelatedTasks:
    def __init__(self, index: Index, task: Task, vocabulary: Vocabulary | None) -> None:
        """Prepare for one task. Without a vocabulary, as where SQLite lacks FTS5, words count for nothing."""
        self._index, self._documents, self._task, self._words = index, index.documents, task, vocabulary
        self._text = text_of(task)

    def ranked(self, limit: int, *, by_time_alone: bool = True) -> list[SearchHit]:
        """List the earlier tasks most worth reading first."""
        task, (words, pairs) = self._task, self._queries()
        signals = {
            "links": {key: _FIRMNESS[relation] for key, relation in self._links.items()},
            "backlinks": self._sharing("link", [task.key]),
            "files": self._sharing("file", [*from_task.files_of(task), *(p for n in self._notes for p in n.paths)]),
            "labels": self._sharing("label", task.labels),
            "words": self._alike(words, _MAX_ALIKE),
            "pairs": self._alike(pairs, _MAX_ALIKE),
            **self._by_time(),
        }
        counting = (scores for name, scores in signals.items() if by_time_alone or name not in _BY_TIME_ALONE)
        keys = {key for scores in counting for key in scores} - {task.key}
        totals = {key: sum(WEIGHTS[name] * scores.get(key, 0) for name, scores in signals.items()) for key in keys}
        best: list[tuple[Doc, float]] = []
        for key in sorted(totals, key=lambda key: (-totals[key], key)):
            if len(best) >= limit:
                break
            if doc := self._worth_reading(key):
                best.append((doc, totals[key]))
        return Snippets(self._index, words).hits(best)

    def plainly(self) -> Iterator[tuple[Doc, str]]:
        """Yield the tasks that are linked to this one or have a similar title, each with which of the two it is."""
        for wanted, remark in _REMARKS.items():
            linked = self._tasks([key for key, relation in self._links.items() if relation == wanted])
            yield from ((doc, remark) for doc in linked if wanted != "asked" or self.has_begun(doc))
        if not self._words:
            return
        subject = Subject(self._words, self._text)
        # A task's notes name others for all sorts of reasons, such as having used one as test data.
        for doc in filter(self.has_begun, self._tasks(list(self._sharing("link", [self._task.key])))):
            if subject.match(Text(doc.title)):
                yield doc, "it names this task"
        alike = list(filter(self.has_begun, self._tasks(list(self._alike(subject.expression, _MAX_ALIKE_TITLES)))))
        self._words.learn(doc.title for doc in alike)
        matches = {doc: match for doc in alike if (match := subject.match_title(doc.title))}
        closest = sorted(matches, key=lambda doc: (matches[doc].score, doc.created or 0), reverse=True)
        yield from ((doc, matches[doc].remark) for doc in closest[:_MAX_BY_SUBJECT])

    def has_begun(self, task: Doc) -> bool:
        return self._documents.state_of(task) != "waiting"

    @cached_property
    def _notes(self) -> list[Note]:
        written = (
            note for memory in self._documents.memories(self._task.key) for note in self._documents.notes(memory)
        )
        return [note for note in written if not note.retired]

    @cached_property
    def _links(self) -> dict[str, LinkKind]:
        asked = "\n".join([self._text.title, self._text.body, *(note.text for note in self._notes)])
        return links_of(self._task, self._index.project.prefix, asked)

    def _tasks(self, keys: list[str]) -> list[Doc]:
        """List the tasks that have these ids now, the latest first."""
        return [doc for key in sorted(keys, key=ids.order, reverse=True) for doc in self._documents.tasks(key)[:1]]

    def _worth_reading(self, key: str) -> Doc | None:
        """Choose a task's memory if that has notes, or else the task itself once work on it has begun."""
        documents = self._documents
        noted = (memory for memory in documents.memories(key) if any(documents.contents(memory.path).passages))
        begun = (
            doc for doc in documents.tasks(key) if key in self._links or documents.state_of(doc) in ("started", *CLOSED)
        )
        return next(noted, None) or next(begun, None)

    def _alike(self, expression: str, limit: int) -> Scores:
        scores: Scores = {}
        for doc, score in self._index.document_words.matching(expression, limit=limit) if expression else ():
            if doc.is_of_task and doc.key != self._task.key:
                scores.setdefault(doc.key, score)
        top = max(scores.values(), default=0)
        return {key: score / top for key, score in scores.items()} if top > 0 else {}

    def _sharing(self, facet: str, values: Sequence[str]) -> Scores:
        """Score each task by its share of these labels, files or links. One that many tasks have counts for less."""
        scores: Scores = {}
        for value in dict.fromkeys(values[:100]):
            keys = self._documents.keys_with_facet(facet, value)
            for key in keys:
                scores[key] = scores.get(key, 0) + 1 / math.log2(max(len(keys), 2))
        return {key: min(1, score / math.sqrt(len(set(values)))) for key, score in scores.items()}

    def _by_time(self) -> dict[str, Scores]:
        """Score by how many tasks came between, which unlike days means the same at any team's pace.

        Tasks are also written in sittings, and the one that opens a sitting tends to be what the others are part of.
        """
        created = clock.parse(self._task.created)
        if created is None:
            return {}
        earlier = (row for row in self._documents.tasks_before(created, _RECENT_TASKS) if row[0] != self._task.key)
        rows = sorted(earlier, key=lambda row: (row[1], ids.order(row[0])))
        spaced = zip(rows, [-math.inf, *(moment for _, moment in rows)], strict=False)
        openers = (row for row, previous in spaced if row[1] - previous > _SITTING_GAP_SECONDS)
        return {
            "recency": {key: 1 - math.log(since, _RECENT_TASKS) for since, (key, _) in enumerate(reversed(rows), 1)},
            "opener": {key: 1 / (1 + (created - moment) / clock.DAY) for key, moment in openers},
        }

    def _queries(self) -> tuple[str, str]:
        """Return full-text expressions for the task's most telling words, and for its most telling pairs of words."""
        if not (words := self._words):
            return "", ""
        passages = [passage.unnumbered for passage in from_task.passages_of(self._task)]
        texts = [self._task.title, *passages, *(note.text for note in self._notes)]
        sequence = words_of("\n".join(texts))[:_MAX_WORDS_READ]
        stems = words.stems_of(set(sequence) - STOP_WORDS)
        counts = Counter(stems[word] for word in sequence + words_of(self._task.title) * 2 if word in stems)
        emphasis = {stem: 1 + math.log(count) for stem, count in counts.items() if words.holders(stem)}
        weight = {stem: emphasis[stem] * math.log((words.total + 1) / words.holders(stem)) for stem in emphasis}
        singles = self._affordable([(stem,) for stem in sorted(weight, key=lambda stem: -weight[stem])], words)
        adjacent = {pair for pair in pairwise(stems.get(word, "") for word in sequence) if weight.keys() >= {*pair}}
        pairs = self._affordable(sorted(adjacent, key=lambda pair: (-weight[pair[0]] - weight[pair[1]], pair)), words)
        # FTS5 has no weight for a term, but it counts one as often as it is given.
        repeated = [term for term in singles for _ in range(round(emphasis[term[0]]))]
        one, two = (
            " OR ".join(quote(" ".join(map(words.spelling, term))) for term in terms) for terms in (repeated, pairs)
        )
        return one, two

    @staticmethod
    def _affordable(terms: Sequence[tuple[str, ...]], words: Vocabulary) -> list[tuple[str, ...]]:
        chosen, spent = list[tuple[str, ...]](), 0
        for term in terms:
            cost = min(map(words.holders, term))
            if spent + cost <= _MAX_POSTINGS or not chosen:
                chosen.append(term)
                spent += cost
        return chosen[:_MAX_TERMS]
