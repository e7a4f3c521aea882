"""Entries of the catalogue as data that has passed the gate, with a few lines of their code."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from backlog_memory.backlog import ids
from backlog_memory.base.text import decode
from backlog_memory.gate.policy import Gate
from backlog_memory.history import lines
from backlog_memory.history.sources import read_source
from backlog_memory.index import Index
from backlog_memory.notes.anchors import Span
from backlog_memory.notes.links import Ending
from backlog_memory.notes.masking import Mask, masked, to_be_scanned
from backlog_memory.recall.catalogue import Entry

Row = dict[str, Any]

_BATCH = 40  # the gate is quicker on many texts at once, and masking is quicker with few findings
_CODE_LINES, _CODE_CHARS = 6, 160
_AROUND = 3  # lines on each side, which may give a value away


class Excerpt(NamedTuple):
    first: int
    lines: list[str]


def rows(index: Index, entries: Sequence[Entry]) -> list[Row]:
    gate, found = Gate(index.project), []
    for start in range(0, len(entries), _BATCH):
        batch = entries[start : start + _BATCH]
        mask = gate.masker("\n\n".join(text for entry in batch for text in _texts(index, entry)))
        found += [_row(index, entry, mask) for entry in batch]
    return found


def excerpts(index: Index, path: str, spans: Sequence[Span]) -> list[Excerpt]:
    """Quote the first lines of each range of a file. A generated or binary file has none to give."""
    content = read_source(index.project.top / path) if spans else None
    if not content or not lines.is_traceable(path, content):
        return [Excerpt(first, []) for first, _ in spans]
    text = decode(content).replace("\r\n", "\n").split("\n")
    cut = [(first, min(last, first + _CODE_LINES - 1)) for first, last in spans]
    near = sorted(
        {at for first, last in cut for at in range(max(first - 1 - _AROUND, 0), min(last + _AROUND, len(text)))}
    )
    # The middle of a private key is known only by its first line, however far up that is.
    mask = Gate(index.project).masker("\n".join(text if b"-----BEGIN" in content else [text[at] for at in near]))
    return [
        Excerpt(first, [mask(line)[:_CODE_CHARS].rstrip() for line in text[first - 1 : last]]) for first, last in cut
    ]


def _texts(index: Index, entry: Entry) -> list[str]:
    note, said = entry.note, [entry.author, index.origin_of(entry.note), *entry.places]
    return [index.text_around(note), to_be_scanned(note), *said, *(_ending(index, entry.ending) or {}).values()]


def _row(index: Index, entry: Entry, mask: Mask) -> Row:
    places: list[Row] = [
        {"path": mask(path), "lines": list(map(list, one.lines)), "stale": one.stale}
        for path, one in entry.places.items()
    ]
    first: Row = max(places, key=lambda place: bool(place["lines"]), default={"path": None, "lines": []})
    ending = _ending(index, entry.ending)
    return masked(entry.note, mask).as_json() | {
        "stale": entry.stale,
        "path": first["path"],
        "lines": first["lines"],
        "task_id": ids.key_of(entry.task_id) if entry.task_id else None,
        "author": mask(entry.author),
        "state": entry.state,
        "delivered": entry.delivered,
        "origin": mask(index.origin_of(entry.note)),
        "places": places,
        "supersedes": list(map(mask, entry.note.supersedes)),
        "ended": ending and {key: mask(value) for key, value in ending.items()},
    }


def _ending(index: Index, ending: Ending | None) -> dict[str, str] | None:
    """Say how a note ended, and quote the retirement's reason or the note that replaced it."""
    if not ending:
        return None
    if ending.cause == "retired" and ending.by:
        return {
            "cause": ending.cause,
            "by": index.project.display(ending.by),
            "reason": index.documents.details(ending.by) or "",
        }
    later = index.notes_named(ending.by) if ending.by else []
    return {"cause": ending.cause, "by": ending.by, "reason": later[0].text if later else ""}
