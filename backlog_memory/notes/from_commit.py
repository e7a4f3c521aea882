"""Reading a commit's trailers. A squash leaves some in the middle of it, where git itself does not look."""

from collections.abc import Iterator
from itertools import pairwise

from backlog_memory.base import clock
from backlog_memory.base.lazy import regex
from backlog_memory.base.text import one_line, readable, short_hash
from backlog_memory.git import log
from backlog_memory.git.repo import Repo
from backlog_memory.notes import kinds
from backlog_memory.notes.anchors import citations
from backlog_memory.notes.links import Link, links_from
from backlog_memory.notes.note import Contents, Note, canonical, is_commit_id, short_commit

_RECORD_IDS = ("record-id", "lore-id")
_OURS = regex(rf"(?im)^[ \t]*(?:{'|'.join(kinds.TRAILERS)}|supersedes):")
_RECORD_ID = regex(rf"(?im)^[ \t]*(?:{'|'.join(_RECORD_IDS)}):[ \t]+(.*\S)")
_TRAILER = regex(r"([ \t]*)([A-Za-z][A-Za-z-]{1,40}):[ \t]+(\S.*)")

Block = list[tuple[str, str]]  # keys in lower case, and their values


def may_hold_notes(message: str) -> bool:
    return "\n" in message.rstrip() and bool(_OURS.search(message))


def read(commit_id: str, message: str, date: str = "", task_id: str = "") -> Contents:
    """Read a message. Each of its notes is a passage of its own."""
    commit = short_commit(commit_id)
    found = (note for block in _blocks(message) for note in _notes_in(block, commit, task_id, date))
    unique = {note.ref: note for note in found} if may_hold_notes(message) else {}
    notes = [note._replace(home=commit_id, passage=at) for at, note in enumerate(unique.values())]
    return Contents(commit, readable(message.partition("\n")[0]), [note.text for note in notes], notes)


def facets(commit_id: str, message: str) -> list[tuple[str, str]]:
    """List what a commit's notes may be looked up by, besides its hash and its files, without reading them all."""
    found = [("cited", anchor.path) for anchor in citations(readable(message.partition("\n")[2]))]
    found += [("name", canonical(readable(name))) for name in _RECORD_ID.findall(message)]
    return found + [("ends", "\n".join(link)) for link in links(commit_id, message)]


def notes_named(repo: Repo | None, name: str) -> list[Note]:
    """Ask git for the notes that a ref or a hash names, in any commit that the clone has."""
    wanted = canonical(name)
    owner = wanted.partition("#")[0]
    commit_id = repo.commit_id(owner) if repo and is_commit_id(owner) else None
    commits = log.read(repo, "-s", "-1", commit_id) if repo and commit_id else []
    return [note for commit in commits for note in read(commit.id, commit.message).notes if wanted in note.names]


def links(commit_id: str, message: str) -> list[Link]:
    """List all that a commit ends, which it can do without giving a note of its own."""
    if "supersedes:" not in message.lower():
        return []
    by_note = {link.name: link for note in read(commit_id, message).notes for link in links_from(note)}
    names = (canonical(name) for block in _blocks(message) for name in _superseded_by(block))
    return [by_note.get(name, Link(name, short_commit(commit_id))) for name in dict.fromkeys(names)]


def _notes_in(block: Block, commit: str, task_id: str, date: str) -> Iterator[Note]:
    aliases = (commit, *(value for key, value in block if key in _RECORD_IDS))
    expiry = next((clock.parse(value) for key, value in block if key == "expires"), None)
    replaced, expires = tuple(_superseded_by(block)), clock.iso(expiry)[:10] if expiry else ""
    for key, value in block:
        if kind := kinds.TRAILERS.get(key):
            text = value.replace(" | ", " — ", 1) if kind == "rejected" else value
            note = Note(f"{commit}#{short_hash(value)}", kind, text, "commit", task_id, date, tuple(citations(text)))
            yield note._replace(supersedes=replaced, aliases=aliases, expires=expires)


def _superseded_by(block: Block) -> list[str]:
    """List the names that a block supersedes.

    A name may be followed by a remark, as in `Supersedes: 1a2b3c4 (the first try)`.
    """
    listed = (item for key, value in block if key == "supersedes" for item in value.split(","))
    return [item.split()[0].strip("`.") for item in listed if item.strip()]


def _blocks(message: str) -> Iterator[Block]:
    """Yield each run of trailers after the subject. `git merge --squash` indents the messages that it gathers."""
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
    """Tell whether a line continues a trailer.

    An editor or a hosting site wraps a long trailer without indenting the rest of it.
    """
    return key in kinds.TRAILERS and not line.lstrip().startswith(("* ", "- ", "---", "(cherry picked"))
