"""Whether a note still holds, and whether it may be shown. Every output asks here."""

from collections.abc import Collection, Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Literal

from backlog_memory.index import Index
from backlog_memory.index.documents import Doc
from backlog_memory.notes.links import Ending, Link, Links
from backlog_memory.notes.note import Note, canonical, is_commit_id
from backlog_memory.notes.sources import SOURCES

if TYPE_CHECKING:
    from backlog_memory.recall.boilerplate import WrittenPart

# live: it holds. waiting: its task is not begun, so nobody gets it unasked. promoted: knowledge now speaks for it.
# ended: it is superseded, expired, retired or reverted.
State = Literal["live", "waiting", "promoted", "ended"]

FOR_HOOKS: tuple[State, ...] = ("live",)
ON_REQUEST: tuple[State, ...] = ("live", "waiting")
HOLDING: tuple[State, ...] = ("live", "waiting", "promoted")


class NoteStates:
    def __init__(self, index: Index, more_links: Iterable[Link] = ()) -> None:
        """Prepare to judge notes. `more_links` are from beyond the index, such as a change that is under review."""
        self._index, self._more_links = index, more_links
        self._waiting: dict[str, bool] = {}  # by home

    def of(self, note: Note) -> State:
        if self.ending(note):
            return "ended"
        if self._knowledge_made_of(note):
            return "promoted"
        return "waiting" if self._is_waiting(note) else "live"

    def ending(self, note: Note) -> Ending | None:
        """Tell what has ended a note, or the knowledge that it became. None if it still holds."""
        return self._links.ending(note, self._knowledge_made_of(note)) or self._reverted(note)

    def _reverted(self, note: Note) -> Ending | None:
        commit = None if SOURCES[note.source].holds else self._index.history.commit(note.home)
        reverts = self._index.reverts
        by = commit and (reverts.reverted_by(commit) or (reverts.overruled_by(commit) if note.is_revert else None))
        return Ending("reverted", by.short) if by else None

    def _is_undone(self, link: Link) -> bool:
        owner = link.by.partition("#")[0]
        commits = self._index.commits.starting_with(owner) if is_commit_id(owner) else []
        return any(map(self._index.reverts.reverted_by, commits))

    def select(self, notes: Iterable[Note], states: Collection[State] = FOR_HOOKS) -> list[Note]:
        """Keep the notes that are in one of these states, without what a template put into a memory."""
        kept = (note for note in notes if self.of(note) in states)
        return list(filter(None, (self._written_part.of(note) if note.undated_text else note for note in kept)))

    def _is_waiting(self, note: Note) -> bool:
        if note.home not in self._waiting:
            home = self._index.home_of(note)
            self._waiting[note.home] = isinstance(home, Doc) and self._index.documents.state_of(home) == "waiting"
        return self._waiting[note.home]

    def _knowledge_made_of(self, note: Note) -> list[str]:
        return self._promoted.get(canonical(note.ref), []) if self._promoted else []

    @cached_property
    def _promoted(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for ref, entry_id in self._index.documents.promoted():
            found.setdefault(ref, []).append(canonical(entry_id))
        return found

    @cached_property
    def _links(self) -> Links:
        index = self._index
        return Links(
            [*index.documents.links(), *index.commits.links(), *self._more_links],
            lambda name: bool(index.notes_named(name)),
            self._is_undone,
        )

    @cached_property
    def _written_part(self) -> "WrittenPart":
        from backlog_memory.recall.boilerplate import (
            WrittenPart,  # with the templates, which an agent's file hook seldom needs
        )

        return WrittenPart(self._index)
