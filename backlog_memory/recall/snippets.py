"""A document that was found, with the passage that shows why."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from backlog_memory.backlog.project import Project
from backlog_memory.base.text import one_line, shorten
from backlog_memory.gate.policy import Gate
from backlog_memory.index import Database, schema
from backlog_memory.notes.note import Note
from backlog_memory.recall import links
from backlog_memory.recall.shelf import Doc, DocumentStore

SNIPPET_CHARS = 300

_MARK = "\x02"
_LONGEST_HIGHLIGHTED = 200_000
_LEAD_CHARS = 80
_MAX_MATCHES = 200


class Hit(NamedTuple):
    task_id: str
    title: str
    score: float
    snippet: str
    kind: str  # memory, task, knowledge or commit: where the snippet is from
    path: str  # empty for a commit
    reused: bool = False  # it is an archived task, whose id now means another


def as_rows(hits: Iterable[Hit]) -> list[dict[str, Any]]:
    return [hit._replace(score=float(f"{hit.score:.4g}"))._asdict() for hit in hits]


class Snippets:
    """For one full-text expression, which may be empty."""

    def __init__(self, project: Project, db: Database, expression: str = "") -> None:
        self.project, self.db, self.expression = project, db, expression
        self.shelf, self.gate = DocumentStore(db), Gate(project)

    def still_matches(self, doc: Doc) -> bool:
        """False if it was found only for notes that no longer hold."""
        ended = self._ended(doc)
        if not ended:
            return True
        if doc.kind in ("knowledge", "commit") and len(ended) == len(self.shelf.notes(doc)):
            return False
        return _MARK in "".join(self._passages(doc)) or self._title_matches(doc)

    def hits(self, found: Sequence[tuple[Doc, float]], *, needs_match: bool = False) -> list[Hit]:
        """Masked, all in one pass of the gate. With `needs_match`, the title is the snippet where only that matches."""
        drafts = [self._unmasked(doc, score, needs_match) for doc, score in found]
        texts = (text for hit in drafts for text in (hit.task_id, hit.path, hit.title, hit.snippet))
        mask = self.gate.masker("\n\n".join(texts).replace(_MARK, ""))
        return [
            hit._replace(
                task_id=mask(hit.task_id),
                title=mask(hit.title),
                snippet=_excerpt(mask(hit.snippet.replace(_MARK, "")), hit.snippet),
                path=mask(hit.path),
            )
            for hit in drafts
        ]

    def _unmasked(self, doc: Doc, score: float, needs_match: bool) -> Hit:
        title, passage = self.shelf.title(doc), max(self._passages(doc), key=_distinct_matches, default="")
        snippet = title if needs_match and _MARK not in passage else passage
        path = "" if doc.kind == "commit" else self.project.display(doc.path)
        return Hit(doc.task_id, title, score, snippet, doc.kind, path, self.shelf.is_reused(doc))

    def _ended(self, doc: Doc) -> list[Note]:
        notes = self.shelf.notes(doc)
        refs = links.superseded(self.db, notes) if notes else set()
        return [note for note in notes if note.ref in refs]

    def _passages(self, doc: Doc) -> list[str]:
        """Those that still hold, with a mark before each match."""
        outdated = [note for note in self._ended(doc) if not note.retired]  # a struck one is not indexed
        passages = [passage.strip() for passage in schema.unsegment(self._marked(doc)).split(schema.PASSAGE_BREAK)]
        return [passage for passage in passages if not any(note.is_in(passage.replace(_MARK, "")) for note in outdated)]

    def _marked(self, doc: Doc) -> str:
        """SQLite's own marking is exact, but takes quadratic time."""
        body = str(self.db.execute("SELECT body FROM texts WHERE rowid = ?", (doc.id,)).fetchone()[0])
        if not self.expression:
            return body
        if len(body) <= _LONGEST_HIGHLIGHTED:
            return self._highlighted(doc, column=1) or body
        phrases = re.findall(r'"([^"]+)"', self.expression)
        openings = {re.escape(phrase[: max(4, len(phrase) - 3)]) for phrase in phrases}
        return re.sub(f"(?i)(?={'|'.join(openings)})", _MARK, body)

    def _title_matches(self, doc: Doc) -> bool:
        return _MARK in self._highlighted(doc, column=0)

    def _highlighted(self, doc: Doc, column: int) -> str:
        marking = f"SELECT highlight(texts, {column}, '{_MARK}', '') FROM texts WHERE texts MATCH ? AND rowid = ?"
        return str((self.db.execute(marking, (self.expression, doc.id)).fetchone() or [""])[0])


def _distinct_matches(passage: str) -> int:
    return len({part[:5].lower() for part in passage.split(_MARK)[1:]})


def _excerpt(masked: str, marked: str) -> str:
    """From a little before the place where most of the matches are. Masking has moved it, so its words find it."""
    text, marked = one_line(masked), one_line(marked)
    marks = [match.start() for match in re.finditer(_MARK, marked)][:_MAX_MATCHES]
    if not marks or len(text) <= SNIPPET_CHARS:
        return shorten(text, SNIPPET_CHARS)
    best = max(marks, key=lambda at: _distinct_matches(marked[at : at + SNIPPET_CHARS - 2 * _LEAD_CHARS]))
    words = marked[best : best + _LEAD_CHARS].replace(_MARK, "")
    at = next((text.find(opening) for opening in (words, words.partition(" ")[0]) if opening in text), 0)
    if at < 2 * _LEAD_CHARS:
        return shorten(text, SNIPPET_CHARS)
    start = text.find(" ", at - _LEAD_CHARS, at) + 1 or at - _LEAD_CHARS
    return "…" + shorten(text[start:], SNIPPET_CHARS)
