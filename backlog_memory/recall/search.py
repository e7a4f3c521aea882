"""Ranked full-text search."""

import re
import sqlite3
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

from backlog_memory.backlog.project import Project
from backlog_memory.base.errors import UsageError
from backlog_memory.base.text import readable, shorten
from backlog_memory.gate.policy import Gate
from backlog_memory.lifecycle.listing import Outlook
from backlog_memory.memory import layout
from backlog_memory.recall import index
from backlog_memory.recall.index import schema

Scope = Literal["active", "archived", "all"]

SNIPPET_CHARS = 300
RANK = "-bm25(texts, 3.0, 1.0)"  # a word in the title counts three times

_MARK = "\x02"
_LONGEST_HIGHLIGHTED = 200_000
_MOST_TERMS = 64
_LOOK_AHEAD = 100  # for the memory of a task that has already matched


class Hit(NamedTuple):
    task_id: str
    title: str
    score: float
    snippet: str
    kind: str  # memory, task or knowledge: where the snippet is from
    path: str


def as_rows(hits: Iterable[Hit]) -> list[dict[str, Any]]:
    return [hit._replace(score=float(f"{hit.score:.4g}"))._asdict() for hit in hits]


def quote(text: str) -> str:
    """As an FTS5 phrase, in which no character is syntax."""
    return '"' + schema.segment(readable(text)).replace('"', " ").replace("\0", " ") + '"'


def _expressions(query: str) -> list[str]:
    """Every word first. Failing that any word, though a quoted phrase still has to be there."""
    pieces = [
        (phrase, word) for phrase, word in re.findall(r'"([^"]*)"|(\S+)', query) if re.search(r"[^\W_]", phrase + word)
    ]
    phrases = [quote(phrase) for phrase, _ in pieces[:_MOST_TERMS] if phrase]
    words = [quote(word) + "*" * word.endswith("*") for _, word in pieces[:_MOST_TERMS] if word]
    strict = " AND ".join(phrases + words)
    loose = " AND ".join([*phrases, f"({' OR '.join(words)})"]) if len(words) > 1 else ""
    return [expression for expression in (strict, loose) if expression]


def search(project: Project, query: str, scope: Scope = "active", limit: int = 10) -> list[Hit]:
    if not query.strip():
        raise UsageError("The query is empty. Give a word or a quoted phrase to look for.")

    def question(db: sqlite3.Connection) -> list[Hit]:
        for expression in _expressions(query):
            if best := _best_documents(project, db, expression, scope, limit):
                return [hit_for(project, db, doc, score, expression) for doc, score in best]
        return []

    return index.consult(project, question)


def _best_documents(
    project: Project, db: sqlite3.Connection, expression: str, scope: Scope, limit: int
) -> list[tuple[int, float]]:
    """One for each task. Its memory speaks for it if that matches too."""
    outlook = Outlook(project)
    best: dict[str, tuple[int, float]] = {}
    # `+rowid` has SQLite filter the matches, not look each candidate up.
    narrowed = "" if scope == "all" else "AND +rowid IN (SELECT id FROM docs WHERE kind IN ('memory', 'knowledge'))"
    ranked = f"SELECT rowid, {RANK} AS score FROM texts WHERE texts MATCH ? {narrowed} ORDER BY score DESC"
    for seen, (doc, score) in enumerate(db.execute(ranked, (expression,))):
        if len(best) >= limit and seen > limit + _LOOK_AHEAD:
            break
        kind, key, folder, name = db.execute("SELECT kind, key, folder, name FROM docs WHERE id = ?", (doc,)).fetchone()
        if key in best:
            best[key] = (doc, best[key][1]) if kind == "memory" else best[key]
        elif len(best) < limit and _in_scope(outlook, kind, f"{folder}/{name}", scope):
            best[key] = (doc, score)
    return list(best.values())


def _in_scope(outlook: Outlook, kind: str, path: str, scope: Scope) -> bool:
    if scope == "all" or kind != "memory":
        return scope == "all" or (kind, scope) == ("knowledge", "active")
    place = layout.place_of(path)
    return place is not None and outlook.state(place) == scope


def hit_for(project: Project, db: sqlite3.Connection, doc: int, score: float, expression: str = "") -> Hit:
    """With the passage that matches best as its snippet, and masked."""
    task_id, kind, folder, name, title, body = db.execute(
        "SELECT task_id, kind, folder, name, title, body FROM docs JOIN texts ON id = texts.rowid WHERE id = ?", (doc,)
    ).fetchone()
    marked = schema.unsegment(_marked(db, doc, body, expression) if expression else body)
    passage = max(marked.split(schema.PASSAGE_BREAK), key=_distinct_matches).strip()
    title, plain = schema.unsegment(title), passage.replace(_MARK, "")
    mask = Gate(project).masker(f"{title}\n\n{plain}")
    return Hit(
        task_id,
        mask(title),
        score,
        _excerpt(mask(plain), passage.find(_MARK)),
        kind,
        project.display(f"{folder}/{name}"),
    )


def _marked(db: sqlite3.Connection, doc: int, body: str, expression: str) -> str:
    """With a mark before each match. SQLite's own marking is exact, but takes quadratic time."""
    if len(body) > _LONGEST_HIGHLIGHTED:
        openings = {re.escape(phrase[: max(4, len(phrase) - 3)]) for phrase in re.findall(r'"([^"]+)"', expression)}
        return re.sub(f"(?i)(?={'|'.join(openings)})", _MARK, body)
    marking = f"SELECT highlight(texts, 1, '{_MARK}', '') FROM texts WHERE texts MATCH ? AND rowid = ?"
    return str((db.execute(marking, (expression, doc)).fetchone() or [body])[0])


def _distinct_matches(passage: str) -> int:
    return len({part[:5].lower() for part in passage.split(_MARK)[1:]})


def _excerpt(text: str, first_match: int) -> str:
    if first_match < SNIPPET_CHARS * 2 // 3:
        return shorten(text, SNIPPET_CHARS)
    start = text.rfind(" ", first_match - SNIPPET_CHARS // 2, first_match - SNIPPET_CHARS // 3) + 1
    return "…" + shorten(text[start or first_match - SNIPPET_CHARS // 3 :], SNIPPET_CHARS)
