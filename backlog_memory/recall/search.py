"""Ranked full-text search."""

import re
from functools import cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple

from backlog_memory.backlog import ids
from backlog_memory.backlog.workflow import CLOSED
from backlog_memory.history.commits import LandedCommit
from backlog_memory.index import Index
from backlog_memory.index.documents import Doc
from backlog_memory.index.fulltext import quote
from backlog_memory.memory import layout
from backlog_memory.notes.sources import MEMORY, SOURCES
from backlog_memory.recall.snippets import SearchHit, Snippets

if TYPE_CHECKING:
    from backlog_memory.lifecycle.memories import Memories

Scope = Literal["active", "archived", "all"]

_SOURCES_IN: dict[Scope, list[str]] = {
    "active": [source.name for source in SOURCES.values() if source.is_searched_first],
    "archived": [MEMORY.name],
    "all": [],
}
_MAX_TERMS = 64
_LOOK_AHEAD = 100  # for the memory of a task that has already matched, and among commits
_BEST_COMMIT = 0.8  # of the best file's score. The two are ranked apart, so their own scores cannot be compared.
_PLAIN_COMMIT = 0.5  # beside one with trailers

Scored = tuple[Doc | LandedCommit, float]


class Results(NamedTuple):
    hits: list[SearchHit]
    widened: bool  # active work had nothing, so these are from everything else


def find(index: Index, query: str, scope: Scope, limit: int) -> Results:
    searcher = _Searcher(index, query, limit)
    hits = searcher.hits(scope)
    if hits or scope != "active":
        return Results(hits, widened=False)
    hits = searcher.hits("all")
    return Results(hits, widened=bool(hits))


class _Searcher:
    def __init__(self, index: Index, query: str, limit: int) -> None:
        self.index, self.documents, self.query, self.limit = index, index.documents, query, limit
        pieces = [piece for piece in re.findall(r'"([^"]*)"|(\S+)', query) if any(map(str.isalnum, "".join(piece)))]
        self.phrases = [quote(phrase) for phrase, _ in pieces[:_MAX_TERMS] if phrase]
        self.words = [quote(word) + "*" * word.endswith("*") for _, word in pieces[:_MAX_TERMS] if word]
        self.snippets = Snippets(index, " OR ".join(self.phrases + self.words))

    def hits(self, scope: Scope) -> list[SearchHit]:
        """List the hits, best first. The task whose id is the query leads, in whatever state it is."""
        named = self._named()
        found = next(filter(None, (self._matching(one, scope, named) for one in self._expressions())), [])
        score = max((score for _, score in found), default=0) + 1
        first = Snippets(self.index).hits([(task, score) for task in named]) if named else []
        return [*first, *self.snippets.hits(found, needs_match=True)][: self.limit]

    def _expressions(self) -> list[str]:
        """Ask for every word first. Failing that for any, though a quoted phrase still has to be there."""
        strict = " AND ".join(self.phrases + self.words)
        loose = " AND ".join([*self.phrases, f"({' OR '.join(self.words)})"]) if len(self.words) > 1 else ""
        return [expression for expression in (strict, loose) if expression]

    def _named(self) -> list[Doc]:
        key = ids.typed_key(self.query.strip().strip('"'), self.index.project.prefix)
        return (self.documents.tasks(key) or self.documents.memories(key)) if key else []

    def _matching(self, expression: str, scope: Scope, known: list[Doc]) -> list[Scored]:
        files = self._files(expression, scope, known)
        commits = [] if scope == "archived" else self._commits(expression, scope, files)
        scale = _BEST_COMMIT * files[0][1] / commits[0][1] if files and commits else 1
        found = [
            *files,
            *((one, score * scale * (1 if one.has_notes or not files else _PLAIN_COMMIT)) for one, score in commits),
        ]
        return sorted(found, key=lambda pair: -pair[1])[: self.limit]

    def _files(self, expression: str, scope: Scope, known: list[Doc]) -> list[Scored]:
        """Find one document for each task. Its memory speaks for it if that matches too."""
        best: dict[Doc, Scored] = {}
        for seen, (doc, score) in enumerate(self.index.document_words.matching(expression, _SOURCES_IN[scope])):
            is_full = len(best) >= self.limit
            if is_full and seen > self.limit + _LOOK_AHEAD:
                break
            if is_full and not any(doc.key == holder.key for holder in best):
                continue
            holder = self.documents.task_of(doc) or doc
            is_wanted = not doc.is_task if holder in best else not is_full and holder not in known
            if is_wanted and self._is_in(scope, doc) and self.snippets.still_matches(doc):
                best[holder] = (doc, best.get(holder, (doc, score))[1])
        return list(best.values())

    def _commits(self, expression: str, scope: Scope, files: list[Scored]) -> list[tuple[LandedCommit, float]]:
        """Find commits. One that has no written note is left to the task that it belongs to, if that was found."""
        # Without a backlog there is no active work to put first.
        with_notes = scope == "active" and self.index.project.has_backlog
        found = self.index.commit_words.matching(expression, self.limit + _LOOK_AHEAD, with_notes=True)
        found += [] if with_notes else self.index.commit_words.matching(expression, 3 * self.limit)
        keys = {doc.key for doc, _ in files if isinstance(doc, Doc)}
        wanted = (
            one for one in dict.fromkeys(found) if one.has_notes or keys.isdisjoint(self.index.history.tasks_of(one))
        )
        holding = list(filter(self.snippets.still_matches, wanted))
        texts = [(commit.subject, "\n".join(self.snippets.passages(commit))) for commit in holding]
        scores = self.index.scratchpad.scores(expression, texts) if texts else {}
        return [(holding[at], scores[at]) for at in sorted(scores, key=lambda at: (-scores[at], at))]

    def _is_in(self, scope: Scope, doc: Doc) -> bool:
        """Tell whether a document is within a scope.

        A memory is where its task says, and only one whose folder says otherwise needs looking up.
        """
        if scope == "all" or not doc.is_of_task:
            return True
        is_archived = doc.folder.startswith(layout.ARCHIVE)
        if self.documents.task_of(doc) and (self.documents.state_of(doc) in CLOSED) == is_archived:
            return is_archived == (scope == "archived")
        memories = self._memories.among([doc.key])
        return any(copy.place.path == doc.path for one in memories if one.listed_as == scope for copy in one.copies)

    @cached_property
    def _memories(self) -> "Memories":
        from backlog_memory.lifecycle.memories import Memories  # with the planner, which most searches do not need

        return Memories(self.index.project)
