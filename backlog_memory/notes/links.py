"""How a note ends. Supersession is a link between refs, and so works across tasks and sources."""

from collections.abc import Iterator
from typing import NamedTuple

from backlog_memory.base.lazy import regex
from backlog_memory.notes.anchors import Anchor, place
from backlog_memory.notes.note import Note, canonical

_LINE = regex(r"\n[ \t]*(About|Supersedes): (.+)")
_CITED = regex(r"`([^`\n]+)`(?: \(code((?: [a-z]{4})+)\))?")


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


def split_links(written: str) -> tuple[str, list[Anchor], list[str]]:
    """Split an entry into its text, the code on its `About:` line and the refs on its `Supersedes:` line."""
    links = [line for line in _LINE.finditer(written) if _is_link(line[1], line[2])]
    if not links:
        return written, [], []
    cited = (one for link in links if link[1] == "About" for one in _CITED.findall(link[2]))
    return (
        _LINE.sub(lambda line: "" if _is_link(line[1], line[2]) else line[0], written),
        [place(path)._replace(marks=tuple(marks.split())) for path, marks in cited],
        [ref.strip("` \t") for link in links if link[1] == "Supersedes" for ref in link[2].split(",")],
    )


def _is_link(name: str, value: str) -> bool:
    """Tell whether a line is one of ours. Someone's own "About: five minutes" is text."""
    if name == "About":
        return not _CITED.sub("", value).strip(", \t")
    return all(len(ref.split()) == 1 for ref in value.split(","))
