"""A document or a commit that was found, with the passage that shows why."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from backlog_memory.base.lazy import regex
from backlog_memory.base.text import one_line, shorten
from backlog_memory.gate.policy import Gate
from backlog_memory.history.commits import LandedCommit
from backlog_memory.index import Index
from backlog_memory.index.documents import Doc
from backlog_memory.index.fulltext import END_MARK, MARK
from backlog_memory.notes.sources import COMMIT, KNOWLEDGE, RECORD
from backlog_memory.recall.state import NoteStates

_SNIPPET_CHARS = 300
_LEAD_CHARS = 80
_MAX_MATCHES = 200
_MATCH = regex(f"{MARK}([^{END_MARK}]*)")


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
        return SearchHit(
            home.name,
            home.title,
            score,
            snippet,
            home.source,
            path,
            is_reused,
            home.status if home.source == RECORD.name else "",
        )

    def _marked(self, texts: list[str]) -> list[str]:
        return self._index.scratchpad.marked(self._any_term, texts) if self._any_term else texts


def _without(passage: str, sentences: str) -> str:
    from backlog_memory.notes.prose import plain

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
