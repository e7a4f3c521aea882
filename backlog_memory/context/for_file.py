"""What to know before reading or changing a file. For most files that is nothing."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from backlog_memory.context import overlap
from backlog_memory.index import Index
from backlog_memory.notes.sources import COMMIT
from backlog_memory.recall.about import notes_about
from backlog_memory.recall.code_notes import MAX_INFERRED, CodeNote
from backlog_memory.recall.file import Target
from backlog_memory.recall.state import FOR_HOOKS, ON_REQUEST

BUDGET_BYTES = 2_000


class FileContext(NamedTuple):
    paths: Sequence[str]
    text: str = ""
    refs: Sequence[str] = ()  # of all that the text holds
    notes: Sequence[dict[str, Any]] = ()
    overlaps: Sequence[str] = ()  # who else is changing the files
    is_complete: bool = True  # False if there was more to read than a hook can wait for

    def as_json(self) -> dict[str, Any]:
        return {"path": self.paths[0], "notes": list(self.notes), "elsewhere": list(self.overlaps)}


def for_files(
    index: Index,
    targets: Sequence[Target],
    given: Collection[str] = (),
    budget: int | None = None,
    most_inferred: int = MAX_INFERRED,
) -> FileContext:
    """Render the notes about some files or lines, without the refs already given."""
    paths = [target.path for target in targets]
    found = notes_about(index, targets, ON_REQUEST if index.wait else FOR_HOOKS, most_inferred=most_inferred)
    if not index.is_complete:  # what is unread may have ended these notes
        return FileContext(paths, is_complete=False)
    if is_untraced := index.leave_untraced():  # only what was written about a whole file can be placed without that
        found = [one for one in found if one.path not in index.tracer.postponed or _is_meant_for_a_file(one)]
    overlaps = overlap.about(index.project, paths, given=given, wait=index.wait)
    is_complete, has_news = overlaps.is_complete and not is_untraced, any(one.note.ref not in given for one in found)
    if not has_news and not overlaps.lines:
        return FileContext(paths, is_complete=is_complete)
    from backlog_memory.context.file_page import FilePage  # with the scanner, which silence does not need

    page = FilePage(index, budget or BUDGET_BYTES)
    page.add_overlaps(overlaps.lines, page.budget // 2 if has_news else page.budget)
    page.add_notes(found, given)
    return FileContext(paths, page.render(), page.refs, page.notes, page.overlaps, is_complete)


def _is_meant_for_a_file(one: CodeNote) -> bool:
    cites_no_lines = bool(one.note.anchors) and not any(anchor.lines for anchor in one.note.anchors)
    return cites_no_lines and not one.note.inferred and one.note.source != COMMIT.name
