"""What to know before reading or changing a file. For most files that is nothing."""

from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple

from backlog_memory.backlog.project import Project
from backlog_memory.base.text import byte_size, shorten
from backlog_memory.recall import index
from backlog_memory.recall.about import REUSED, Found, notes_about

BUDGET_BYTES = 2_000

_NOTE_CHARS = 600


class FileContext(NamedTuple):
    paths: Sequence[str]
    text: str
    notes: list[Found]  # masked: exactly those in the text

    @property
    def refs(self) -> list[str]:
        return [found.note.ref for found in self.notes]

    def as_json(self) -> dict[str, Any]:
        return {"path": self.paths[0], "notes": [found.as_json() for found in self.notes]}


def for_files(
    project: Project, paths: Sequence[str], *, given: Collection[str] = (), wait: bool = True, budget: int | None = None
) -> FileContext:
    """Paths are from the top of the repository. Without `wait`, an index that is not ready raises NotReadyError."""
    ask = index.consult if wait else index.glance
    found = ask(project, lambda db: notes_about(project, db, paths, unasked=not wait))
    if all(one.note.ref in given for one in found):
        return FileContext(paths, "", [])
    from backlog_memory.gate.policy import Gate

    gate = Gate(project)
    room = min(budget or BUDGET_BYTES, BUDGET_BYTES)
    return _fit(paths, [one for one in found if one.note.ref not in given], gate.outgoing, room)


def _fit(paths: Sequence[str], found: list[Found], mask: Callable[[str], str], room: int) -> FileContext:
    lines: dict[str, list[str]] = {}
    shown = []
    for one in found:
        one = one._replace(note=one.note._replace(text=shorten(mask(one.note.text), _NOTE_CHARS)))
        new = [_line(one)] if one.path in lines else [f"Notes about `{one.path}`:\n", _line(one)]
        if byte_size("".join(new)) <= room:
            room -= byte_size("".join(new))
            lines.setdefault(one.path, []).extend(new)
            shown.append(one)
    return FileContext(paths, "".join(line for listed in lines.values() for line in listed), shown)


def _line(found: Found) -> str:
    from backlog_memory.context.markdown import inert

    note = found.note
    remarks = [note.date, "possibly stale" if found.stale else "", REUSED if found.reused else ""]
    return f"- {note.kind.capitalize()}: {inert(note.text)} [{note.ref}] ({', '.join(filter(None, remarks))})\n"
