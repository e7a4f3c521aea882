"""The earlier tasks most worth reading before this one."""

import math
import sqlite3
from collections.abc import Iterator

from backlog_memory import index
from backlog_memory.backlog import ids
from backlog_memory.backlog.project import Project
from backlog_memory.backlog.tasks import Task
from backlog_memory.backlog.workflow import CLOSED
from backlog_memory.base import clock
from backlog_memory.index import documents
from backlog_memory.notes.anchors import citations
from backlog_memory.recall import wording
from backlog_memory.recall.search import RANK
from backlog_memory.recall.shelf import Doc, DocumentStore
from backlog_memory.recall.snippets import Hit, Snippets

Scores = dict[str, float]  # by task key, from 0 to 1

# A link is the authors' own word, so it outweighs everything that we infer.
_WEIGHTS = {
    "links": 4.0,
    "backlinks": 1.0,
    "words": 1.0,
    "pairs": 0.5,
    "files": 0.5,
    "labels": 0.2,
    "recency": 0.7,
    "opener": 0.4,
}
_BY_TIME_ALONE = ("recency", "opener")
_OF_A_TASK = "+kind IN ('task', 'memory')"
_RECENT_TASKS = 1000
_CANDIDATES = 300
_SITTING_GAP_SECONDS = 1800


def related(project: Project, task: Task, limit: int = 5) -> list[Hit]:
    return index.consult(project, lambda db: rank(project, db, task, limit))


def rank(project: Project, db: sqlite3.Connection, task: Task, limit: int, *, by_time_alone: bool = True) -> list[Hit]:
    shelf = DocumentStore(db)
    written = [note for memory in shelf.of_task(task.key, "memory") for note in shelf.notes(memory)]
    notes = "\n".join(note.text for note in written)
    links = dict.fromkeys(ids.mentioned(notes, project.prefix), 0.75) | documents.links_of(task, project.prefix)
    queries = wording.queries(db, task.title, "\n".join([*documents.passages_of(task), notes]))
    signals = {
        "links": links,
        "backlinks": _sharing(db, "link", [task.key]),
        "files": _sharing(db, "file", documents.files_of(task) + citations(notes)),
        "labels": _sharing(db, "label", task.labels),
        **{name: _alike(db, expression, task.key) for name, expression in queries._asdict().items()},
        **_by_time(db, task),
    }
    keys = {key for name, scores in signals.items() if by_time_alone or name not in _BY_TIME_ALONE for key in scores}
    totals = {
        key: sum(_WEIGHTS[name] * scores.get(key, 0) for name, scores in signals.items()) for key in keys - {task.key}
    }
    best: list[tuple[Doc, float]] = []
    for key in sorted(totals, key=lambda key: (-totals[key], key)):
        if len(best) >= limit:
            break
        if doc := _worth_reading(project, db, key, linked=key in links):
            best.append((shelf.where("id = ?", doc)[0], totals[key]))
    return Snippets(project, db, queries.words).hits(best)


def _worth_reading(project: Project, db: sqlite3.Connection, key: str, *, linked: bool) -> int | None:
    """Its memory if it has notes, or else the task itself once work on it has begun."""
    # `+kind` keeps SQLite from choosing the index on kind, which would walk every task.
    rows = db.execute(
        "SELECT id, kind, status, folder, length(body) FROM docs CROSS JOIN texts ON id = texts.rowid"
        " WHERE key = ? AND +kind IN ('memory', 'task') ORDER BY kind, folder LIKE 'archive/%'",
        (key,),
    )
    for doc, kind, status, folder, length in rows:
        if length if kind == "memory" else linked or project.workflow.state(status, folder) in ("started", *CLOSED):
            return int(doc)
    return None


def _normalised(scores: Scores) -> Scores:
    top = max(scores.values(), default=0)
    return {key: score / top for key, score in scores.items()} if top > 0 else {}


def _alike(db: sqlite3.Connection, expression: str, own_key: str) -> Scores:
    best = (
        f"SELECT rowid AS doc, {RANK} AS score FROM texts WHERE texts MATCH ? ORDER BY score DESC LIMIT {_CANDIDATES}"
    )
    by_task = f"SELECT key, max(score) FROM ({best}) JOIN docs ON id = doc WHERE {_OF_A_TASK} AND key != ? GROUP BY key"
    return _normalised(dict(db.execute(by_task, (expression, own_key)))) if expression else {}


def _sharing(db: sqlite3.Connection, facet: str, values: list[str]) -> Scores:
    """The share of these labels or files that each task has too. One that many tasks have counts for less."""
    holders = f"SELECT DISTINCT key FROM facets JOIN docs ON id = doc WHERE facet = ? AND value = ? AND {_OF_A_TASK}"
    scores: Scores = {}
    for value in set(values[:100]):
        keys = [key for (key,) in db.execute(holders, (facet, value))]
        for key in keys:
            scores[key] = scores.get(key, 0) + 1 / math.log2(max(len(keys), 2))
    return {key: min(1, score / math.sqrt(len(set(values)))) for key, score in scores.items()}


def _by_time(db: sqlite3.Connection, task: Task) -> dict[str, Scores]:
    """Recency counts tasks, not days, so that it means the same at any team's pace.

    Tasks are also written in sittings, and the one that opens a sitting tends to be what the others are part of.
    """
    created = clock.parse(task.created)
    if created is None:
        return {}
    recent = (
        "SELECT key, created FROM docs WHERE kind = 'task' AND created <= ? AND key != ? ORDER BY created DESC LIMIT ?"
    )
    rows = sorted(db.execute(recent, (created, task.key, _RECENT_TASKS)), key=lambda row: (row[1], ids.order(row[0])))
    return {
        "recency": {key: 1 - math.log(since, _RECENT_TASKS) for since, (key, _) in enumerate(reversed(rows), 1)},
        "opener": {key: 1 / (1 + (created - moment) / clock.DAY) for key, moment in _openers(rows)},
    }


def _openers(rows: list[tuple[str, float]]) -> Iterator[tuple[str, float]]:
    previous = -math.inf
    for key, moment in rows:
        if moment - previous > _SITTING_GAP_SECONDS:
            yield key, moment
        previous = moment
