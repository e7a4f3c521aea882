"""What to know before reading or changing a file. For most files that is nothing."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from backlog_memory import index
from backlog_memory.backlog.project import Project
from backlog_memory.context import overlap
from backlog_memory.recall.about import notes_about

BUDGET_BYTES = 2_000


class FileContext(NamedTuple):
    paths: Sequence[str]
    text: str = ""
    refs: Sequence[str] = ()  # of all that the text holds
    notes: Sequence[dict[str, Any]] = ()
    overlaps: Sequence[str] = ()  # who else is changing the files

    def as_json(self) -> dict[str, Any]:
        return {"path": self.paths[0], "notes": list(self.notes), "elsewhere": list(self.overlaps)}


def for_files(
    project: Project, paths: Sequence[str], *, given: Collection[str] = (), wait: bool = True, budget: int | None = None
) -> FileContext:
    """Paths are from the top of the repository. Without `wait`, an index that is not ready raises NotReadyError."""
    ask = index.consult if wait else index.glance
    found = ask(project, lambda db: notes_about(project, db, paths, unasked=not wait))
    overlaps = overlap.about(project, paths, given=given, hurried=not wait)
    has_news = any(one.note.ref not in given for one in found)
    if not has_news and not overlaps:
        return FileContext(paths)
    from backlog_memory.context.file_page import FilePage  # with the scanner, which silence does not need

    page = FilePage(project, budget or BUDGET_BYTES)
    page.add_overlaps(overlaps, page.budget // 2 if has_news else page.budget)
    page.add_notes(found, given)
    return FileContext(paths, page.render(), page.refs, page.notes, page.overlaps)
