"""Choosing the notes about a file."""

from collections.abc import Iterable
from typing import NamedTuple

from backlog_memory.backlog.project import Project
from backlog_memory.index import Database
from backlog_memory.notes.note import KINDS, Note
from backlog_memory.recall import links
from backlog_memory.recall.bearing import FLOOR, Candidate
from backlog_memory.recall.file import File, Folder
from backlog_memory.recall.trails import FileHistory

_MAX_NOTES = 20
_MAX_STALE = 5  # in a busy file nearly every note is, and most of those still hold
_MAX_SENTENCES = 4  # from tasks, where nobody wrote them for this purpose
# Under its task's title, a note needs less to show what it is about.
_FLOOR_IN_A_STORY = 0.2
_URGENCY = {"rejected": 2, "constraint": 2, "decision": 1, "lesson": 1, "question": 1, "note": 0}


class Found(NamedTuple):
    note: Note
    path: str
    stale: str  # a remark, or empty
    reused: bool = False  # it is of an archived task, whose id now means another
    surroundings: str = ""

    @property
    def whole(self) -> str:
        """What the gate should see. The text that a note was taken from may be what gives a secret in it away."""
        return "\n\n".join([self.surroundings, self.note.to_be_scanned])


def notes_about(project: Project, db: Database, paths: Iterable[str], *, unasked: bool = False) -> list[Found]:
    """The notes that still hold, most needed first. Paths are from the top of the repository."""
    trails = FileHistory(project, db)
    chosen: list[tuple[Candidate, Found]] = []
    for path in paths:
        file = (Folder if (project.top / path).is_dir() else File)(project, db, path, trails)
        chosen += _worth_giving(file, unasked)
    found: dict[str, Found] = {}
    for _, one in sorted(chosen, key=lambda pair: _need(pair[0]), reverse=True):
        found.setdefault(one.note.ref, one)
    return list(found.values())


def _worth_giving(file: File, unasked: bool) -> list[tuple[Candidate, Found]]:
    """Sentences are picked only where written notes leave room. A waiting task is not offered to agents unasked."""
    written = _judged(file.db, file.written())
    has_room = sum(not one.superseded for one in written) < _MAX_NOTES
    picked = [one for one in file.picked() if one.certainty >= FLOOR] if has_room else []
    sure = [one for one in (_judged(file.db, written + picked) if picked else written) if one.certainty >= FLOOR]
    offered = shortlist(one for one in sure if not one.superseded and not (unasked and file.is_waiting(one.home)))
    stale = [one for one in offered if file.is_stale(one)]
    return [(one, describe(file, one, is_stale=one in stale)) for one in offered if one not in stale[_MAX_STALE:]]


def reasons(
    file: File, candidates: Iterable[Candidate], *, with_superseded: bool, at_least: int = 0
) -> list[Candidate]:
    """Those that `why` may give: all that are likely to bear on the file, made up to a number with the next best."""
    standing = [one for one in _judged(file.db, candidates) if with_superseded or not one.superseded]
    standing.sort(key=lambda one: (one.certainty, one.note.strength), reverse=True)
    return [one for at, one in enumerate(standing) if at < at_least or one.certainty >= _FLOOR_IN_A_STORY]


def shortlist(candidates: Iterable[Candidate]) -> list[Candidate]:
    by_weight = sorted(candidates, key=lambda one: (one.weight, one.note.date), reverse=True)
    sentences = [one for one in by_weight if one.note.source == "task"][:_MAX_SENTENCES]
    others = [one for one in by_weight if one.note.source != "task"]
    return sorted(others + sentences, key=_need, reverse=True)[:_MAX_NOTES]


def describe(file: File, candidate: Candidate, *, is_stale: bool) -> Found:
    note, home = candidate.note, candidate.home
    remark = f"possibly stale: `{file.path}` has changed since" if is_stale else ""
    return Found(note, file.path, remark, file.shelf.is_reused(home), file.shelf.excerpt(home, note))


def _need(candidate: Candidate) -> tuple[int, float, int]:
    return _URGENCY[candidate.note.kind], candidate.weight, -KINDS.index(candidate.note.kind)


def _judged(db: Database, candidates: Iterable[Candidate]) -> list[Candidate]:
    """Each text once, marked if it no longer holds. Knowledge speaks for the note that it was made of."""
    listed = sorted(candidates, key=lambda one: (-one.bearing, one.later))
    ended = links.superseded(db, (one.note for one in listed))
    promoted = {name for one in listed if one.note.source == "knowledge" for name in one.note.names[1:]}
    by_text: dict[str, Candidate] = {}
    for one in sorted(listed, key=lambda one: one.note.ref in ended):
        if one.note.source != "memory" or one.note.names[0] not in promoted:
            by_text.setdefault(one.note.text, one._replace(superseded=one.note.ref in ended))
    return list(by_text.values())
