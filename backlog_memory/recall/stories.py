"""What `why` says of each task, commit or knowledge entry."""

from typing import Any, NamedTuple

from backlog_memory.base import clock
from backlog_memory.base.text import shorten
from backlog_memory.gate.policy import Gate
from backlog_memory.notes.masking import Mask, Masked, masked
from backlog_memory.notes.note import KINDS
from backlog_memory.recall import about
from backlog_memory.recall.file import File
from backlog_memory.recall.origins import Contributor
from backlog_memory.recall.snippets import SNIPPET_CHARS

# The reasons of a task that wrote much of a file are of interest even where no word ties them to it.
_LARGE_SHARE = 0.1
_FEWEST_REASONS = 2


class Reason(NamedTuple):
    note: Masked
    stale: bool
    superseded: bool

    def as_json(self) -> dict[str, Any]:
        return self.note.as_json() | {"stale": self.stale, "superseded": self.superseded}


class WhyEntry(NamedTuple):
    """Its texts are masked."""

    task_id: str  # or a knowledge entry's id, or a commit's short hash
    title: str
    score: float
    kind: str  # task, memory, knowledge or commit: what `path` is
    path: str  # the file in which to read on; empty for a commit
    date: str
    commits: list[str]
    share: float  # of the file's lines, or of the changes in a folder
    wrote_line: bool
    reused: bool
    notes: list[Reason]

    def as_json(self) -> dict[str, Any]:
        snippet = shorten(self.notes[0].note.text, SNIPPET_CHARS) if self.notes else ""
        figures = {"score": round(self.score, 3), "share": round(self.share, 3)}
        return self._asdict() | figures | {"snippet": snippet, "notes": [reason.as_json() for reason in self.notes]}


def tell(file: File, origins: list[Contributor], *, with_superseded: bool) -> list[WhyEntry]:
    """The gate reads them all at once, which is much quicker than one by one."""
    drafts = [_Draft(file, origin, with_superseded) for origin in origins]
    mask = Gate(file.project).masker("\n\n".join(text for draft in drafts for text in draft.texts))
    return [draft.story(mask) for draft in drafts]


class _Draft:
    def __init__(self, file: File, origin: Contributor, with_superseded: bool) -> None:
        self.origin, doc = origin, origin.doc
        candidates = [*origin.candidates, *file.of_work(doc, origin.touches)]
        at_least = _FEWEST_REASONS if origin.wrote_line or origin.share >= _LARGE_SHARE else 0
        reasons = about.reasons(file, candidates, with_superseded=with_superseded, at_least=at_least)
        self.chosen = about.shortlist(reasons)
        self.chosen.sort(key=lambda one: (one.superseded, KINDS.index(one.note.kind)))
        self.found = [about.describe(file, one, is_stale=file.is_stale(one)) for one in self.chosen]
        self.source = next((one.home for one in self.chosen if one.home.kind != "commit"), doc)
        self.name = doc.task_id if doc else origin.commits[0]
        self.title = file.shelf.title(doc) if doc else origin.touches[0].subject
        self.path = file.project.display(self.source.path) if self.source else ""
        self.reused = bool(doc and file.shelf.is_reused(doc))

    @property
    def texts(self) -> list[str]:
        return [self.name, self.title, self.path, *(found.whole for found in self.found)]

    def story(self, mask: Mask) -> WhyEntry:
        reasons = [
            Reason(masked(found.note, mask), bool(found.stale), one.superseded)
            for one, found in zip(self.chosen, self.found, strict=True)
        ]
        return WhyEntry(
            task_id=mask(self.name),
            title=mask(self.title),
            score=self.origin.score,
            kind=self.source.kind if self.source else "commit",
            path=mask(self.path),
            date=self._date(),
            commits=self.origin.commits,
            share=self.origin.share,
            wrote_line=self.origin.wrote_line,
            reused=self.reused,
            notes=reasons,
        )

    def _date(self) -> str:
        """Of its work on the file, or else of its latest note, or else of its beginning."""
        if self.origin.touches:
            return self.origin.touches[0].date
        created = self.origin.doc.created if self.origin.doc else None
        return max((one.note.date for one in self.chosen), default="") or (clock.iso(created)[:10] if created else "")
