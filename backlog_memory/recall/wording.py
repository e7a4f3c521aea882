"""Turning a task's text into the index queries that find tasks like it."""

import math
import re
import sqlite3
from collections import Counter
from itertools import pairwise
from typing import NamedTuple

from backlog_memory.index import schema
from backlog_memory.recall.search import quote

STOP_WORDS = frozenset(
    """a an and are as at be but by can do for from has have if in into is it its not of on or should so than that the
    their then there these they this to was we were when which will with""".split()  # noqa: SIM905
)
_MAX_WORDS_READ = 600
_MAX_TERMS = 60
_COUNTED_EXACTLY = 300
# A query's cost is the number of documents that hold its terms. The most telling terms are the rare ones, so this
# cuts nothing in a small backlog and little of worth in a large one.
_MAX_POSTINGS = 8000


class Queries(NamedTuple):
    words: str
    pairs: str


def words_of(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", schema.segment(text).lower())


def stems_of(db: sqlite3.Connection, words: list[str]) -> dict[str, str]:
    """By the index's own tokenizer, so that the two always agree."""
    db.execute(f"CREATE VIRTUAL TABLE IF NOT EXISTS temp.probe USING fts5(word, {schema.TOKENIZER})")
    db.execute("CREATE VIRTUAL TABLE IF NOT EXISTS temp.probe_terms USING fts5vocab(probe, instance)")
    db.execute("DELETE FROM probe")
    db.executemany("INSERT INTO probe (rowid, word) VALUES (?, ?)", enumerate(words))
    return {words[at]: stem for stem, at in db.execute("SELECT term, doc FROM probe_terms")}


def holders_of(db: sqlite3.Connection, word: str, total: int) -> int:
    """How many documents hold a word. For a common one, an estimate from how soon the first few hundred turn up."""
    first = f"SELECT rowid FROM texts WHERE texts MATCH ? LIMIT {_COUNTED_EXACTLY}"
    count, low, high = db.execute(f"SELECT count(*), min(rowid), max(rowid) FROM ({first})", (quote(word),)).fetchone()
    return int(count if count < _COUNTED_EXACTLY else max(count, min(total, count * total // (high - low + 1))))


def queries(db: sqlite3.Connection, title: str, body: str) -> Queries:
    title_words, sequence = words_of(title), words_of(f"{title}\n{body}")[:_MAX_WORDS_READ]
    stems = stems_of(db, sorted(set(sequence) - STOP_WORDS))
    spelling = {stem: word for word, stem in stems.items()}
    total = db.execute("SELECT count(*) FROM docs").fetchone()[0]
    holders = {stem: holders_of(db, word, total) for stem, word in spelling.items()}
    counts = Counter(stems[word] for word in sequence + title_words * 2 if word in stems)
    emphasis = {stem: 1 + math.log(count) for stem, count in counts.items() if holders[stem]}
    weight = {stem: emphasis[stem] * math.log((total + 1) / holders[stem]) for stem in emphasis}

    def affordable(costs: dict[str, int]) -> list[str]:
        chosen, spent = list[str](), 0
        for term, cost in costs.items():
            if spent + cost <= _MAX_POSTINGS or not chosen:
                chosen.append(term)
                spent += cost
        return chosen[:_MAX_TERMS]

    telling = affordable({stem: holders[stem] for stem in sorted(weight, key=lambda stem: -weight[stem])})
    adjacent = {
        (one, other)
        for one, other in pairwise(stems.get(word, "") for word in sequence)
        if one in weight and other in weight
    }
    ranked_pairs = sorted(adjacent, key=lambda pair: (-weight[pair[0]] - weight[pair[1]], pair))
    pairs = affordable(
        {f"{spelling[one]} {spelling[other]}": min(holders[one], holders[other]) for one, other in ranked_pairs}
    )
    # FTS5 has no weight for a term, but it counts one as often as it is given.
    repeated = [spelling[stem] for stem in telling for _ in range(round(emphasis[stem]))]
    return Queries(*(" OR ".join(map(quote, terms)) for terms in (repeated, pairs)))
