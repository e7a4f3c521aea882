"""Ranked full-text search."""

import re
from functools import cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple

from backlog_memory import index
from backlog_memory.backlog import ids
from backlog_memory.backlog.project import Project
from backlog_memory.backlog.workflow import CLOSED
from backlog_memory.base.errors import UsageError
from backlog_memory.base.text import readable
from backlog_memory.index import schema
from backlog_memory.memory import layout
from backlog_memory.recall.shelf import Doc, DocumentStore
from backlog_memory.recall.snippets import Hit, Snippets, as_rows

if TYPE_CHECKING:
    from backlog_memory.lifecycle.memories import Memories

__all__ = ["RANK", "Results", "Scope", "as_rows", "look_up", "quote", "search"]

Scope = Literal["active", "archived", "all"]

RANK = "-bm25(texts, 3.0, 1.0)"  # a word in the title counts three times

_KINDS_IN = {"active": "'memory', 'knowledge', 'commit'", "archived": "'memory'"}
_MAX_TERMS = 64
_LOOK_AHEAD = 100  # for the memory of a task that has already matched


class Results(NamedTuple):
    hits: list[Hit]
    widened: bool  # active work had nothing, so these are from everything else


def quote(text: str) -> str:
    """As an FTS5 phrase, in which no character is syntax."""
    return '"' + schema.segment(readable(text)).replace('"', " ").replace("\0", " ") + '"'


def search(project: Project, query: str, scope: Scope = "active", limit: int = 10) -> list[Hit]:
    return look_up(project, query, scope, limit).hits


def look_up(project: Project, query: str, scope: Scope = "active", limit: int = 10) -> Results:
    if not query.strip():
        raise UsageError("The query is empty. Give a word or a quoted phrase to look for.")

    def question(db: index.Database) -> Results:
        searcher = _Searcher(project, db, query, limit)
        hits = searcher.hits(scope)
        if hits or scope != "active":
            return Results(hits, widened=False)
        hits = searcher.hits("all")
        return Results(hits, widened=bool(hits))

    return index.consult(project, question)


def _expressions(query: str) -> list[str]:
    """Every word first. Failing that any word, though a quoted phrase still has to be there."""
    pieces = [piece for piece in re.findall(r'"([^"]*)"|(\S+)', query) if any(map(str.isalnum, "".join(piece)))]
    phrases = [quote(phrase) for phrase, _ in pieces[:_MAX_TERMS] if phrase]
    words = [f"{quote(word)}*" if word.endswith("*") else quote(word) for _, word in pieces[:_MAX_TERMS] if word]
    strict = " AND ".join(phrases + words)
    loose = " AND ".join([*phrases, f"({' OR '.join(words)})"]) if len(words) > 1 else ""
    return [expression for expression in (strict, loose) if expression]


class _Searcher:
    def __init__(self, project: Project, db: index.Database, query: str, limit: int) -> None:
        self.project, self.db, self.query, self.limit = project, db, query, limit
        self.shelf = DocumentStore(db)

    def hits(self, scope: Scope) -> list[Hit]:
        """The task whose id is the query comes first, in whatever state it is."""
        named = self._named()
        matching = next(filter(None, (self._matching(one, scope, named) for one in _expressions(self.query))), [])
        score = max((hit.score for hit in matching), default=0) + 1
        first = Snippets(self.project, self.db).hits([(task, score) for task in named]) if named else []
        return [*first, *matching][: self.limit]

    def _named(self) -> list[Doc]:
        typed = self.query.strip().strip('"')
        if not ids.is_id(typed) and not ids.is_id(f"{self.project.prefix}-{typed}"):
            return []
        key = ids.key_of(typed if ids.is_id(typed) else f"{self.project.prefix}-{typed}")
        found = self.shelf.of_task(key, "task") or self.shelf.of_task(key, "memory")
        return sorted(found, key=lambda doc: doc.gave_up_id)

    def _matching(self, expression: str, scope: Scope, known: list[Doc]) -> list[Hit]:
        """One for each task. Its memory speaks for it if that matches too."""
        snippets = Snippets(self.project, self.db, expression)
        best: dict[Doc, tuple[Doc, float]] = {}
        # `+rowid` has SQLite filter the matches, not look each candidate up.
        narrowed = "" if scope == "all" else f"AND +rowid IN (SELECT id FROM docs WHERE kind IN ({_KINDS_IN[scope]}))"
        ranked = f"SELECT rowid, {RANK} AS score FROM texts WHERE texts MATCH ? {narrowed} ORDER BY score DESC"
        for seen, (doc_id, score) in enumerate(self.db.execute(ranked, (expression,))):
            is_full = len(best) >= self.limit
            if is_full and seen > self.limit + _LOOK_AHEAD:
                break
            (doc,) = self.shelf.where("id = ?", doc_id)
            if is_full and not any(doc.key == holder.key for holder in best):
                continue
            holder = self.shelf.task_of(doc) or doc
            is_wanted = doc.kind == "memory" if holder in best else not is_full and holder not in known
            if is_wanted and self._is_in(scope, doc) and snippets.still_matches(doc):
                best[holder] = (doc, best.get(holder, (doc, score))[1])
        return snippets.hits(list(best.values()), needs_match=True)

    def _is_in(self, scope: Scope, doc: Doc) -> bool:
        """A memory is where its task says, and only one whose folder says otherwise needs looking up."""
        if scope == "all" or doc.kind != "memory":
            return True
        task, is_archived = self.shelf.task_of(doc), doc.folder.startswith(layout.ARCHIVE)
        if task and (self.project.workflow.state(task.status, task.folder) in CLOSED) == is_archived:
            return is_archived == (scope == "archived")
        memories = self._memories.among([doc.key])
        return any(copy.place.path == doc.path for one in memories if one.listed_as == scope for copy in one.copies)

    @cached_property
    def _memories(self) -> "Memories":
        from backlog_memory.lifecycle.memories import Memories  # with the planner, which most searches do not need

        return Memories(self.project)
