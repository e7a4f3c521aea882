"""What `doctor` could not make of the decision records. These are notices, since none is a fault of ours."""

from collections import Counter
from collections.abc import Iterator

from backlog_memory import index
from backlog_memory.backlog.project import Project
from backlog_memory.base.text import counted
from backlog_memory.gate.policy import Gate
from backlog_memory.notes import record_names

_NAMED = 10


def notices(project: Project) -> list[str]:
    return list(map(Gate(project).outgoing, index.query(project, lambda opened: list(_notices(opened)))))


def _notices(opened: index.Index) -> Iterator[str]:
    project, records = opened.project, opened.documents.records()
    silent = [
        f"{project.display(one.path)} (its status is {one.status or 'not given, and it has no number or decision'})"
        for one in records
        if not opened.documents.notes(one)
    ]
    if silent:
        yield f"{counted(len(silent), 'decision record')} gave no note: {_listed(silent)}."
    numbers = Counter((one.folder, record_names.key_of(one.name)) for one in records)
    if shared := [
        project.display(one.path) for one in records if numbers[one.folder, record_names.key_of(one.name)] > 1
    ]:
        yield f"These decision records share a number, so code has to name them by their files: {_listed(shared)}."
    if project.repo and any(key.startswith("adr-") for _, key in numbers):
        found = project.repo.ask("grep", "-z", "-I", "-i", "-o", "-w", "-E", "adr-?[0-9]{1,5}", "--", ":/") or ""
        cited = {
            record_names.key_of(name): path
            for path, _, name in (row.partition("\0") for row in found.split("\n")[::-1])
            if name and "template" not in path.lower()
        }
        known = {key for _, key in numbers}
        if missing := [f"{key.upper()} in {path}" for key, path in sorted(cited.items()) if key not in known]:
            yield f"These decision records are cited and do not exist: {_listed(missing)}."


def _listed(names: list[str]) -> str:
    return ", ".join(names[:_NAMED]) + (f", and {len(names) - _NAMED} more" if names[_NAMED:] else "")
