"""Finding the notes about a folder."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from backlog_memory.history.commits import FileChange, LandedCommit
from backlog_memory.index.documents import Doc
from backlog_memory.notes.anchors import Reach
from backlog_memory.notes.note import Note
from backlog_memory.recall.code_notes import CodeNote
from backlog_memory.recall.file import RECENT, File
from backlog_memory.recall.places import Place


class Folder(File):
    """All the files below it, taken as one. It has no lines."""

    @cached_property
    def changes(self) -> list[FileChange]:
        inside = self.index.project.inside
        is_in_backlog = inside(f"{self.path}/") is not None
        return [one for one in self.index.files.below(self.path) if is_in_backlog or inside(one.path) is None]

    @property
    def lines(self) -> None:
        return None

    def mentioned_in(self) -> list[Doc]:
        return self.index.documents.citing_below(self.path)

    def _inferred(self) -> Iterator[list[CodeNote]]:
        by_task: dict[Doc | None, list[FileChange]] = {}
        for change in self.work[:RECENT]:
            by_task.setdefault(next(iter(self.index.tasks_behind(change.commit)), None), []).append(change)
        return ([one for one in self.of_work(*pair) if one.note.inferred] for pair in by_task.items())

    def _relevance(self, changes: Sequence[FileChange], size: int) -> float:
        return min(len({change.path for change in changes}) / max(size, 1), 1)

    def _citing_homes(self) -> list[Doc | LandedCommit]:
        names = {change.path.rpartition("/")[2] for change in self.changes}
        return [*super()._citing_homes(), *self.mentioned_in(), *self.index.documents.with_facet("cited", names)]

    def _reach(self, note: Note) -> Reach | None:
        meant = (self.index.files.meant_by(cited) or cited for cited in note.paths)
        return "file" if any(f"{path}/".startswith(f"{self.path}/") for path in meant) else super()._reach(note)

    def _place_of_citation(self, note: Note) -> Place:
        return Place(stale=any(remark.stale for remark in self.places.remarks(note)), is_whole_file=True)

    def _place_of_work(self, note: Note, changes: list[FileChange]) -> Place:
        """Go by whether the work's files are still there. Tracing each of them would take too long."""
        return Place(stale=not any(self.index.files.now(change.path) for change in changes[:20]), is_whole_file=True)
