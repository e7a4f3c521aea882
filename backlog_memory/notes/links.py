"""How a note ends. Supersession is a link between refs, and so works across tasks and sources."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from backlog_memory.base import clock
from backlog_memory.notes.note import Note, canonical


class Link(NamedTuple):
    name: str  # of what is ended, in its canonical spelling
    by: str  # the ref or the commit that ends it, or the path of a retirement
    cause: str = "superseded"


class Ending(NamedTuple):
    cause: str  # retired, expired, superseded or reverted
    by: str = ""


def links_from(note: Note) -> Iterator[Link]:
    """Yield what a note ends. A retired one takes along the note that it was made of, or the knowledge it became."""
    yield from (Link(canonical(name), note.ref) for name in note.supersedes)
    if note.retired:
        yield from (Link(name, "", "retired") for name in note.names if "#" in name)


class Links:
    def __init__(
        self,
        links: Iterable[Link],
        is_known: Callable[[str], bool] = lambda _: False,
        is_undone: Callable[[Link], bool] = lambda _: False,
    ) -> None:
        """Index the links. `is_known` tells whether some note has a name, `is_undone` whether a link was reverted."""
        self._is_known, self._is_undone, self._today = is_known, is_undone, clock.today()
        self._by_digest: dict[str, list[Link]] = {}
        for link in sorted(links, reverse=True):
            self._by_digest.setdefault(_digest(link.name), []).append(link)

    def ending(self, note: Note, other_names: Iterable[str] = ()) -> Ending | None:
        """Tell what has ended a note, or None if it still holds."""
        # A record that is written again under its old id replaces the old one, and not itself.
        own = set(map(canonical, note.supersedes))
        names = (name for name in (*note.names, *other_names) if name not in own) if self._by_digest else ()
        standing = (link for name in names for link in self._to(name) if not self._is_undone(link))
        if link := max(standing, key=lambda link: bool(link.by), default=None):
            return Ending(link.cause, link.by)
        if note.retired or "" < note.expires < self._today:
            return Ending("retired" if note.retired else "expired")
        return None

    def _to(self, name: str) -> list[Link]:
        """List the links that end a name.

        A squash changes a commit's hash, and a task can be renumbered. Such a ref is still known by its digest.
        """
        alike = self._by_digest.get(_digest(name), ())
        return [link for link in alike if link.name == name or not self._is_known(link.name)]


def _digest(name: str) -> str:
    return name[name.find("#") :] if "#" in name else name
