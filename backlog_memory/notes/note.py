"""The `Note` type, the refs by which notes are told apart, and the links by which one ends another."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from backlog_memory.backlog import ids
from backlog_memory.git.repo import is_commit_id, short_commit
from backlog_memory.notes.anchors import Anchor, FileNames, Reach

Kind = Literal["rejected", "constraint", "decision", "lesson", "question", "note"]


class Note(NamedTuple):
    """One thing that someone learnt, wherever it was written down."""

    ref: str
    kind: Kind
    text: str  # as written: it has yet to pass the gate
    source: str  # a key of `SOURCES`
    task_id: str = ""
    date: str = ""  # YYYY-MM-DD, or empty if nothing says
    anchors: tuple[Anchor, ...] = ()  # what it cites
    home: str = ""  # where it is written: a file's path inside the backlog, or a commit's id
    passage: int = 0  # which of its home's passages holds it
    inferred: bool = False  # we picked it out of prose
    strength: float = 1.0  # below 1 for a sentence that may be no reason after all
    supersedes: tuple[str, ...] = ()
    aliases: tuple[str, ...] = ()  # what else supersedes it: its commit, its record's id, its knowledge file's id
    expires: str = ""  # YYYY-MM-DD, the last day on which it holds
    retired: bool = False  # struck through, retired or deprecated where it is written
    successor: str = ""  # the record by which it says that it is superseded
    has_time: bool = False  # its ref comes of the minute too, so no other task's note has the same digest
    undated_text: str = ""  # of an entry that has no time, and so may have come with the memory's template
    is_opening: bool = False  # it stands where a new memory has a copy of the task's description
    is_background: bool = False  # of a finished task's description, so it tells how things were before that work
    is_revert: bool = False  # it is about what its commit took out, and so about no lines

    @property
    def names(self) -> list[str]:
        """Every name by which it can be superseded."""
        return [canonical(name) for name in (self.ref, *self.aliases)]

    @property
    def is_binding(self) -> bool:
        """Whether it is a written constraint or rejection."""
        return self.kind in ("constraint", "rejected") and not self.inferred

    def is_named(self, name: str, *, by_ref: bool = False) -> bool:
        """Tell whether a canonical name means it. Its commit may be spelt with any number of digits."""
        owner, mark, digest = name.partition("#")
        if is_commit_id(owner) and self.home.startswith(owner):
            name = short_commit(owner) + mark + digest
        return name in self.names[: 1 if by_ref else None]

    @property
    def paths(self) -> list[str]:
        """The files and folders that it cites, as it spells them."""
        return list(dict.fromkeys(anchor.path for anchor in self.anchors if not anchor.is_pattern))

    def reach(self, file: FileNames) -> Reach | None:
        """Tell whether it cites a file. A folder that prose mentions in passing does not count for every file in it."""
        found = {anchor.reach(file) for anchor in self.anchors}
        return "file" if "file" in found else "many" if "many" in found and not self.inferred else None


class Contents(NamedTuple):
    """What a source's reader makes of one file or commit."""

    name: str = ""  # a task's id, a knowledge entry's, or a commit's short hash; empty if the file holds nothing
    title: str = ""
    passages: Sequence[str] = ()  # what search looks in
    notes: Sequence[Note] = ()
    facets: Mapping[str, Sequence[str]] = {}  # what else it can be looked up by, such as its labels
    status: str = ""
    created: float | None = None
    details: object = None  # plain values that only this source's own users read


def canonical(ref: str) -> str:
    """Return the one spelling that we compare: `TASK-007#AB12` is `task-7#ab12`."""
    owner, mark, digest = ref.strip().strip("`").lower().partition("#")
    return (ids.key_of(owner) if mark and ids.is_id(owner) else owner) + mark + digest


class Link(NamedTuple):
    name: str  # of what is ended, in its canonical spelling
    by: str  # the ref or the commit that ends it, or the path of a retirement
    cause: str = "superseded"
    home: str = ""  # where the link is written, as for a note

    @property
    def packed(self) -> str:
        return "\n".join(self[:3])


def links_from(note: Note) -> Iterator[Link]:
    """Yield what a note ends. A retired one takes along the note that it was made of, or the knowledge it became."""
    yield from (Link(canonical(name), note.ref) for name in note.supersedes)
    if note.retired:
        cause = "superseded" if note.successor else "retired"
        yield from (Link(name, note.successor, cause) for name in note.names if "#" in name)
