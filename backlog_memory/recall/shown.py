"""Notes as they go out. Whatever shows a note takes a `MaskedNote`, so that none can go around the gate."""

from collections.abc import Callable, Iterable
from functools import cached_property
from importlib.util import source_hash
from typing import Any, NamedTuple

from backlog_memory.base import cached_method
from backlog_memory.base.text import Span, encode, printable
from backlog_memory.gate.policy import Gate, allowlist_of
from backlog_memory.history.index import Index
from backlog_memory.notes import kinds
from backlog_memory.notes.note import Kind, Note
from backlog_memory.notes.sources import SOURCES
from backlog_memory.recall.about import NoteInFile

Mask = Callable[[str], str]

_BACKGROUND = "written before that task was done"


class MaskedNote(NamedTuple):
    ref: str
    kind: Kind
    text: str
    source: str
    task_id: str
    date: str
    inferred: bool
    remarks: tuple[str, ...] = ()  # what we have to say about it, such as why it is shown
    stale: bool = False
    path: str | None = None  # the file about which it is shown
    lines: tuple[Span, ...] = ()

    @property
    def label(self) -> str:
        return kinds.label(self.kind, inferred=self.inferred)

    def as_json(self) -> dict[str, Any]:
        fields = {key: getattr(self, key) for key in ("ref", "kind", "text", "source", "date", "inferred")}
        place = {"stale": self.stale, "path": self.path, "lines": list(map(list, self.lines))}
        return fields if self.path is None else fields | place


def masked(note: Note, mask: Mask, remarks: Iterable[str] = ()) -> MaskedNote:
    """Mask a note and the remarks on it. Shorten it only afterwards: half a secret is no longer recognised."""
    name, *digest = note.ref.partition("#")
    ref = "".join([mask(name), *digest]) if SOURCES[note.source].has_named_refs else note.ref
    said = tuple(mask(remark) for remark in (*remarks, _BACKGROUND * note.is_background) if remark)
    return MaskedNote(ref, note.kind, mask(note.text), note.source, note.task_id, note.date, note.inferred, said)


class Masker:
    """Masks what the index holds. Each field is scanned alone, and a text that was found clean is not scanned again."""

    def __init__(self, index: Index) -> None:
        self._index, self._gate = index, Gate(index.project)

    def text(self, text: str) -> str:
        return self.within(text)(text)

    def note(self, note: Note, *remarks: str) -> MaskedNote:
        """Mask a note, also in the light of the text around it, which may give a value away."""
        in_context = self.within(self._index.text_around(note.source, note.home, note.passage))
        return masked(note, lambda part: self.text(in_context(part)), remarks)

    def found(self, found: NoteInFile, *remarks: str) -> MaskedNote:
        note, path, place = found
        return self.note(note, *remarks)._replace(stale=place.stale, path=self.text(path), lines=place.lines)

    @cached_method
    def within(self, whole: str) -> Mask:
        """Return the function that masks any part of a text, by what the scanner finds in the whole of it."""
        # The hash by which Python tells that a source is unchanged. hashlib would load OpenSSL in every hook.
        digest, documents = source_hash(encode(self._allowed + whole)), self._index.documents
        if not whole or documents.is_clean(digest):
            return printable
        if self._gate.findings(whole):
            return self._gate.masker(whole)
        documents.keep_clean(digest)
        return printable

    @cached_property
    def _allowed(self) -> str:
        return f"{allowlist_of(self._index.project)}\0"
