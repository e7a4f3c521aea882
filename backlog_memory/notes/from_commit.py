"""The trailers of a commit message. A squash leaves some in the middle of it, where git itself does not look."""

from collections.abc import Iterator
from itertools import pairwise

from backlog_memory.base import clock
from backlog_memory.base.lazy import regex
from backlog_memory.base.text import one_line, readable, short_hash
from backlog_memory.notes import kinds
from backlog_memory.notes.anchors import citations
from backlog_memory.notes.note import Note, short_commit

_RECORD_IDS = ("record-id", "lore-id")
_OURS = regex(rf"(?im)^[ \t]*(?:{'|'.join(kinds.TRAILERS)}|supersedes):")
_TRAILER = regex(r"([ \t]*)([A-Za-z][A-Za-z-]{1,40}):[ \t]+(\S.*)")

Block = list[tuple[str, str]]  # keys in lower case, and their values


def may_hold_notes(message: str) -> bool:
    return "\n" in message.rstrip() and bool(_OURS.search(message))


def read(commit_id: str, message: str, date: str, task_id: str = "") -> list[Note]:
    commit = short_commit(commit_id)
    notes = [note for block in _blocks(message) for note in _notes_in(block, commit, task_id, date)]
    return list({note.ref: note for note in notes}.values())


def supersedes(message: str) -> list[str]:
    """All that a commit supersedes, which it can do without giving a note of its own."""
    blocks = _blocks(message) if "supersedes:" in message.lower() else ()
    return [name for block in blocks for name in _superseded_by(block)]


def _notes_in(block: Block, commit: str, task_id: str, date: str) -> Iterator[Note]:
    aliases = (commit, *(value for key, value in block if key in _RECORD_IDS))
    expiry = next((clock.parse(value) for key, value in block if key == "expires"), None)
    replaced, expires = tuple(_superseded_by(block)), clock.iso(expiry)[:10] if expiry else ""
    for key, value in block:
        if kind := kinds.TRAILERS.get(key):
            text = value.replace(" | ", " — ", 1) if kind == "rejected" else value
            ref, paths = f"{commit}#{short_hash(value)}", tuple(citations(text))
            yield Note(ref, kind, text, "commit", task_id, date, paths, (), replaced, aliases, expires)


def _superseded_by(block: Block) -> list[str]:
    """A name may be followed by a remark, as in `Supersedes: 1a2b3c4 (the first try)`."""
    listed = (item for key, value in block if key == "supersedes" for item in value.split(","))
    return [item.split()[0].strip("`.") for item in listed if item.strip()]


def _blocks(message: str) -> Iterator[Block]:
    """Each run of trailers after the subject. `git merge --squash` indents the messages that it gathers."""
    block: list[tuple[str, list[str]]] = []
    margin = 0
    for previous, line in pairwise([*readable(message).splitlines(), ""]):
        trailer = _TRAILER.fullmatch(line)
        if trailer and trailer[2].islower() and previous.strip() and not block:
            continue  # a sentence that was wrapped just before a word with a colon
        is_indented = len(line) - len(line.lstrip()) > margin
        if block and line.strip() and (is_indented or (not trailer and _runs_on(block[-1][0], line))):
            block[-1][1].append(line)
        elif trailer:
            block.append((trailer[2].lower(), [trailer[3]]))
            margin = len(trailer[1])
        elif block:
            yield [(key, one_line(" ".join(lines))) for key, lines in block]
            block = []


def _runs_on(key: str, line: str) -> bool:
    """An editor or a hosting site wraps a long trailer without indenting the rest of it."""
    return key in kinds.TRAILERS and not line.lstrip().startswith(("* ", "- ", "---", "(cherry picked"))
