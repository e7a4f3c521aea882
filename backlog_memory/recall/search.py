"""Ranked full-text search, with the passage that shows why each hit was found."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, Literal, NamedTuple

from backlog_memory.backlog import ids
from backlog_memory.backlog.tasks import CLOSED
from backlog_memory.base.patterns import regex
from backlog_memory.base.text import one_line, shorten
from backlog_memory.gate.policy import Gate
from backlog_memory.history.commit_store import LandedCommit
from backlog_memory.history.document_store import Doc
from backlog_memory.history.fulltext import END_MARK, MARK, quote
from backlog_memory.history.index import Index
from backlog_memory.lifecycle.memories import Memories
from backlog_memory.memory import layout
from backlog_memory.notes.prose import plain
from backlog_memory.notes.sources import COMMIT, KNOWLEDGE, MEMORY, RECORD, SOURCES
from backlog_memory.recall.state import NoteStates

_SNIPPET_CHARS = 300
_LEAD_CHARS = 80
_MAX_MATCHES = 200
_MATCH = regex(f"{MARK}([^{END_MARK}]*)")

SearchScope = Literal["active", "archived", "all"]

_SOURCES_IN: dict[SearchScope, list[str]] = {
    "active": [source.name for source in SOURCES.values() if source.is_searched_first],
    "archived": [MEMORY.name],
    "all": [],
}
_MAX_TERMS = 64
_LOOK_AHEAD = 100  # for the memory of a task that has already matched, and among commits
_BEST_COMMIT = 0.8  # of the best file's score. The two are ranked apart, so their own scores cannot be compared.
_PLAIN_COMMIT = 0.5  # beside one with trailers

Scored = tuple[Doc | LandedCommit, float]


class SearchHit(NamedTuple):
    task_id: str
    title: str
    score: float
    snippet: str
    kind: str  # the source that the snippet is from
    path: str  # empty for a commit
    reused: bool = False  # it is an archived task, whose id now means another
    status: str = ""  # of a decision record, or "reverted" for a commit


def as_rows(hits: Iterable[SearchHit]) -> list[dict[str, Any]]:
    return [hit._replace(score=float(f"{hit.score:.4g}"))._asdict() for hit in hits]


class Snippets:
    def __init__(self, index: Index, any_term: str = "") -> None:
        """Prepare for one query.

        `any_term` is a full-text expression that matches each word to be shown. It may be empty.
        """
        self._index, self._any_term, self._states = index, any_term, NoteStates(index)

    def still_matches(self, home: Doc | LandedCommit) -> bool:
        """Tell whether something was found for more than notes that have ended. Only knowledge ends with its note."""
        contents = self._index.contents(home)
        if not any(map(self._states.ending, contents.notes)):
            return True
        is_knowledge = isinstance(home, Doc) and home.source == KNOWLEDGE.name
        return not is_knowledge and MARK in "".join(self._marked([contents.title, *self.passages(home)]))

    def passages(self, home: Doc | LandedCommit) -> list[str]:
        """List the passages without the notes that have ended. An inferred note is only a part of its passage."""
        contents = self._index.contents(home)
        passages = list(contents.passages)
        if contents.notes and all(note.retired for note in contents.notes) and contents.notes[0].source == RECORD.name:
            return []  # all of a superseded record argues for what no longer holds
        for note in filter(self._states.ending, contents.notes):
            passages[note.passage] = _without(passages[note.passage], note.text) if note.inferred else ""
        return list(filter(None, passages))

    def hits(self, found: Sequence[tuple[Doc | LandedCommit, float]], *, needs_match: bool = False) -> list[SearchHit]:
        """Make masked hits. With `needs_match`, the title is the snippet where only that matches."""
        drafts = [self._unmasked(home, score, needs_match) for home, score in found]
        # The gate reads them all at once, which is much quicker than one by one.
        texts = (text for hit in drafts for text in (hit.task_id, hit.path, hit.title, _unmarked(hit.snippet)))
        mask = Gate(self._index.project).masker("\n\n".join(texts))
        return [
            hit._replace(
                task_id=mask(hit.task_id),
                title=mask(hit.title),
                snippet=_excerpt(mask(_unmarked(hit.snippet)), hit.snippet),
                path=mask(hit.path),
                status=mask(hit.status),
            )
            for hit in drafts
        ]

    def _unmasked(self, home: Doc | LandedCommit, score: float, needs_match: bool) -> SearchHit:
        contents = self._index.contents(home)
        passage = max(self._marked(self.passages(home)), key=_distinct_matches, default="")
        snippet = contents.title if needs_match and MARK not in passage else passage
        if not isinstance(home, Doc):
            snippet = passage or contents.title  # the body says why, even where only the subject matches
            status = "reverted" if self._index.reverts.reverted_by(home) else ""
            return SearchHit(contents.name, contents.title, score, snippet, COMMIT.name, "", status=status)
        path, is_reused = self._index.project.display(home.path), self._index.documents.is_reused(home)
        status = home.status if home.source == RECORD.name else ""
        return SearchHit(home.name, home.title, score, snippet, home.source, path, is_reused, status)

    def _marked(self, texts: list[str]) -> list[str]:
        return self._index.scratchpad.marked(self._any_term, texts) if self._any_term else texts


def _without(passage: str, sentences: str) -> str:
    whole = plain(passage)
    return whole.replace(sentences, "").strip() if sentences in whole else ""


def _unmarked(text: str) -> str:
    return text.replace(MARK, "").replace(END_MARK, "")


def _distinct_matches(passage: str) -> int:
    return len(set(_MATCH.findall(passage.lower())))


def _excerpt(masked: str, marked: str) -> str:
    """Cut from a little before the place where most of the matches are. Masking has moved it, so its words find it."""
    text, marked = one_line(masked), one_line(marked)
    marks = [match.start() for match in _MATCH.finditer(marked)][:_MAX_MATCHES]
    if not marks or len(text) <= _SNIPPET_CHARS:
        return shorten(text, _SNIPPET_CHARS)
    best = max(marks, key=lambda at: _distinct_matches(marked[at : at + _SNIPPET_CHARS - 2 * _LEAD_CHARS]))
    words = _unmarked(marked[best : best + _LEAD_CHARS])
    at = next((text.find(opening) for opening in (words, words.partition(" ")[0]) if opening in text), 0)
    if at < 2 * _LEAD_CHARS:
        return shorten(text, _SNIPPET_CHARS)
    start = text.find(" ", at - _LEAD_CHARS, at) + 1 or at - _LEAD_CHARS
    return "…" + shorten(text[start:], _SNIPPET_CHARS)


class Results(NamedTuple):
    hits: list[SearchHit]
    widened: bool  # active work had nothing, so these are from everything else


def find(index: Index, query: str, scope: SearchScope, limit: int) -> Results:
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

    def hits(self, scope: SearchScope) -> list[SearchHit]:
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

    def _matching(self, expression: str, scope: SearchScope, known: list[Doc]) -> list[Scored]:
        files = self._files(expression, scope, known)
        commits = [] if scope == "archived" else self._commits(expression, scope, files)
        scale = _BEST_COMMIT * files[0][1] / commits[0][1] if files and commits else 1
        found = [
            *files,
            *((one, score * scale * (1 if one.has_notes or not files else _PLAIN_COMMIT)) for one, score in commits),
        ]
        return sorted(found, key=lambda pair: -pair[1])[: self.limit]

    def _files(self, expression: str, scope: SearchScope, known: list[Doc]) -> list[Scored]:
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

    def _commits(self, expression: str, scope: SearchScope, files: list[Scored]) -> list[tuple[LandedCommit, float]]:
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

    def _is_in(self, scope: SearchScope, doc: Doc) -> bool:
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
        return Memories(self.index.project)
