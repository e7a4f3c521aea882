"""Reading a retirement, which holds no note and ends one."""

from backlog_memory.backlog.project import Project
from backlog_memory.base import clock
from backlog_memory.memory import retirements
from backlog_memory.notes.links import Link
from backlog_memory.notes.note import Contents, canonical


def read_file(_project: Project, path: str, text: str, _name: str) -> Contents:
    names, date, reason = retirements.parse(text)
    ends = [Link(canonical(name), path, "retired").packed for name in names]
    return Contents(names[0], facets={"ends": ends}, created=clock.parse(date), details=reason)
