"""Finding documents and commits by their words. Only this needs SQLite's FTS5, and its tables are filled when asked."""

import sqlite3
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import groupby

from backlog_memory.base import console
from backlog_memory.base.clock import Deadline
from backlog_memory.base.errors import UserError
from backlog_memory.base.text import WORD_BREAK, readable, segment
from backlog_memory.history.commit_store import IS_OURS, CommitStore, LandedCommit
from backlog_memory.history.database import Database, unpack
from backlog_memory.history.document_store import Doc, DocumentStore

MARK, END_MARK = "\x02", "\x03"

_TOKENIZER = "tokenize = 'porter unicode61 remove_diacritics 2'"
_TEXTS = f"CREATE VIRTUAL TABLE IF NOT EXISTS texts USING fts5(title, body, content = '', {_TOKENIZER})"
_RANK = "-bm25({}, 3.0, 1.0)"  # a word in the title counts three times
_RANKED = f"SELECT rowid, {_RANK.format('texts')} AS score FROM texts WHERE texts MATCH ?"
_BATCH = 2_000
_SECONDS_A_TEXT = 0.001
_COUNTED_EXACTLY = 300
_MAX_MARKED_CHARS = 20_000  # SQLite's marking takes quadratic time


class NoFullTextError(UserError):
    def __init__(self) -> None:
        super().__init__(
            f"This Python's SQLite ({sqlite3.sqlite_version}) was built without FTS5, so it cannot search by "
            "words. Install backlog-memory in a Python from python.org, uv, conda or your system's packages."
        )


def quote(text: str) -> str:
    """Write a text as an FTS5 phrase, in which no character is syntax."""
    return '"' + segment(readable(text)).replace('"', " ").replace("\0", " ") + '"'


@contextmanager
def _needing_fts5() -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        raise NoFullTextError if "no such module" in str(error) else error from None


class Scratchpad:
    """A full-text table in memory, so that texts are stemmed, marked and ranked just as the stored ones are."""

    def __init__(self) -> None:
        with _needing_fts5():
            tables = f"CREATE VIRTUAL TABLE pad USING fts5(title, body, {_TOKENIZER});"
            self._db = Database(None, f"{tables} CREATE VIRTUAL TABLE terms USING fts5vocab(pad, instance)", "")

    def stems(self, words: Sequence[str]) -> dict[str, str]:
        self._fill(("", word) for word in words)
        return {words[at]: stem for stem, at in self._db.rows("SELECT term, doc FROM terms")}

    def marked(self, expression: str, texts: Sequence[str]) -> list[str]:
        """Return the texts with `MARK` before each match and `END_MARK` after it."""
        plain = [text.replace(MARK, "").replace(END_MARK, "") for text in texts]
        pieces = [(at, piece) for at, text in enumerate(plain) for piece in _pieces(text)]
        self._fill(("", piece) for _, piece in pieces)
        marking = f"SELECT rowid, highlight(pad, 1, '{MARK}', '{END_MARK}') FROM pad WHERE pad MATCH ?"
        marked, found = dict(self._db.rows(marking, expression)), [""] * len(texts)
        for number, (at, piece) in enumerate(pieces):
            found[at] += marked[number].replace(WORD_BREAK, "") if number in marked else piece
        return found

    def scores(self, expression: str, texts: Iterable[tuple[str, str]]) -> dict[int, float]:
        """Rank titles and bodies among themselves. Returns the score of each that matches, by its position."""
        self._fill(texts)
        return dict(self._db.rows(f"SELECT rowid, {_RANK.format('pad')} FROM pad WHERE pad MATCH ?", expression))

    def _fill(self, texts: Iterable[tuple[str, str]]) -> None:
        with self._db.writing():
            self._db.rows("DELETE FROM pad")
            rows = ((at, segment(title), segment(body)) for at, (title, body) in enumerate(texts))
            self._db.each("INSERT INTO pad (rowid, title, body) VALUES (?, ?, ?)", rows)


def _pieces(text: str) -> Iterator[str]:
    start = 0
    while start < len(text):
        end = text.find(" ", start + _MAX_MARKED_CHARS) + 1 or len(text)
        yield text[start:end]
        start = end


class DocumentWords:
    def __init__(self, store: DocumentStore, deadline: Deadline) -> None:
        self._store, self._db = store, store.db
        _catch_up(self._db, "contents", "title, passages", deadline)

    def matching(self, expression: str, sources: Collection[str] = (), limit: int = -1) -> Iterator[tuple[Doc, float]]:
        """Yield the documents that match, the best first. By default they are of any source."""
        # `+rowid` has SQLite filter the matches, not look each candidate up.
        slots = ", ".join("?" * len(sources))
        narrowed = f"AND +rowid IN (SELECT id FROM docs WHERE source IN ({slots}))" if sources else ""
        with _needing_fts5():
            rows = self._db.rows(f"{_RANKED} {narrowed} ORDER BY score DESC LIMIT ?", expression, *sources, limit)
        for score, tied in groupby(rows, key=lambda row: row[1]):
            yield from ((doc, score) for doc in sorted(self._store.with_row_ids(row[0] for row in tied).values()))

    @cached_property
    def total(self) -> int:
        return int(self._db.value("SELECT count(*) FROM docs"))

    def holders(self, word: str) -> int:
        """Count the documents that hold a word. For a common one, estimate from how soon a few hundred turn up."""
        first = f"SELECT rowid FROM texts WHERE texts MATCH ? LIMIT {_COUNTED_EXACTLY}"
        ((count, low, high),) = self._db.rows(f"SELECT count(*), min(rowid), max(rowid) FROM ({first})", quote(word))
        estimate = count if count < _COUNTED_EXACTLY else min(self.total, count * self.total // (high - low + 1))
        return int(max(count, estimate))


class CommitWords:
    def __init__(self, store: CommitStore, deadline: Deadline) -> None:
        self._store, self._db = store, store.db
        _catch_up(self._db, "commits", "subject, body", deadline)

    def matching(self, expression: str, limit: int, *, with_notes: bool = False) -> list[LandedCommit]:
        """List the commits behind HEAD that match best, newest first.

        No score is given, since it would depend on which other branches the clone has read.
        """
        ours = f"SELECT 1 FROM landings JOIN commits ON id = commit_id WHERE id = texts.rowid AND {IS_OURS}"
        best = f"{_RANKED} AND EXISTS ({ours} AND has_notes >= ?) ORDER BY score DESC LIMIT ?"
        with _needing_fts5():
            row_ids = self._db.column(best, expression, int(with_notes), limit)
        return self._store.with_row_ids(row_ids)


def _catch_up(db: Database, table: str, columns: str, deadline: Deadline) -> None:
    """Index the rows that were added since the last time."""
    behind = db.value(f"SELECT count(*) FROM {table} WHERE id > (SELECT coalesce(max(last), 0) FROM words_indexed)")
    deadline.require(behind * _SECONDS_A_TEXT)
    if behind or not db.value("SELECT 1 FROM words_indexed") or db.value("SELECT 1 FROM outdated LIMIT 1"):
        for _ in console.progress(range(behind // _BATCH + 1), "Indexing words", worth_it=3):
            with _needing_fts5(), db.writing():
                _index_batch(db, table, columns)


def _index_batch(db: Database, table: str, columns: str) -> None:
    db.rows(_TEXTS)
    last = db.value("SELECT last FROM words_indexed") or 0
    outdated = map(_as_indexed, db.rows("SELECT * FROM outdated"))
    db.each("INSERT INTO texts (texts, rowid, title, body) VALUES ('delete', ?, ?, ?)", outdated)
    rows = db.rows(f"SELECT id, {columns} FROM {table} WHERE id > ? ORDER BY id LIMIT {_BATCH}", last)
    db.each("INSERT INTO texts (rowid, title, body) VALUES (?, ?, ?)", map(_as_indexed, rows))
    db.rows("DELETE FROM outdated")
    db.rows("DELETE FROM words_indexed")
    db.insert("words_indexed", [(rows[-1][0] if rows else last,)])


def _as_indexed(row: tuple[int, str, str | bytes]) -> tuple[int, str, str]:
    row_id, title, body = row
    return row_id, segment(title), segment(body if isinstance(body, str) else "\n".join(unpack(body)))
