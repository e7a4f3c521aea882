"""The notes about files."""

from collections.abc import Sequence
from typing import Any

from backlog_memory import index
from backlog_memory.backlog import usage
from backlog_memory.backlog.project import Project


def file_context(project: Project, typed: Sequence[str], budget: int | None = None) -> tuple[str, dict[str, Any]]:
    """Return the notes about some files or lines, as markdown and as data."""
    from backlog_memory.context import for_file
    from backlog_memory.recall.about import Finder, Target
    from backlog_memory.recall.target import split_place

    targets = [Target(path, (span,) if span else ()) for path, span in (split_place(project, one) for one in typed)]
    paths = [target.path for target in targets]

    def question(opened: index.Index) -> for_file.FileContext:
        return for_file.render(opened, paths, for_file.notes_for(Finder(opened, is_asked=True), targets), budget=budget)

    page = index.query(project, question)
    usage.record_deliveries(project, page.refs)
    return page.text, {"path": paths[0], "notes": page.notes, "omitted": page.omitted, "elsewhere": page.overlaps}
