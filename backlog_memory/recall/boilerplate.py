"""Telling what someone noted in a memory from what its template, or the task's description, put there."""

from collections.abc import Iterator

from backlog_memory.backlog import ids
from backlog_memory.backlog.catalog import Catalog
from backlog_memory.backlog.tasks import Task, parse_task
from backlog_memory.base.text import decode, one_line
from backlog_memory.base.words import words_of
from backlog_memory.index import Index
from backlog_memory.memory.templates import Boilerplate, is_copy_of
from backlog_memory.notes.anchors import citations
from backlog_memory.notes.note import Note

_MAX_VERSIONS = 30
_REWORDED = 0.7  # the share of a copy's words that a description still has after an edit


class WrittenPart:
    def __init__(self, index: Index) -> None:
        self._index = index
        self._stock, self._catalog = Boilerplate(index.project), Catalog(index.project.tree)
        self._tasks: dict[str, tuple[Task, str] | None] = {}

    def of(self, note: Note) -> Note | None:
        """Return what someone wrote of an undated entry, if anything.

        A new memory gets a copy of the description as one line. What stands under that line is a note.
        """
        if self._stock.is_stock(note.undated_text) and not self._index.doubts_templates:
            return None
        line, _, below = note.undated_text.partition("\n")
        if (note.is_binding and not note.is_opening) or not (found := self._task_of(note)):
            return note
        task, description = found
        if not is_copy_of(description, line) and not (note.is_opening and self._is_old_copy(line, task, description)):
            return note
        return note._replace(text=below.strip(), anchors=tuple(citations(below))) if below.strip() else None

    def _task_of(self, note: Note) -> tuple[Task, str] | None:
        if note.task_id not in self._tasks:
            task = max(self._catalog.with_key(ids.key_of(note.task_id)), key=lambda task: task.live, default=None)
            self._tasks[note.task_id] = (task, one_line(task.description)) if task else None
        return self._tasks[note.task_id]

    def _is_old_copy(self, line: str, task: Task, description: str) -> bool:
        """Tell whether a line is the copy of a description that has since been edited or rewritten."""
        if description and line.startswith(description):
            return False  # someone has added to it
        words = set(words_of(line))
        if words and len(words.intersection(words_of(description))) >= _REWORDED * len(words):
            return True
        return any(is_copy_of(version.description, line) for version in self._versions(task))

    def _versions(self, task: Task) -> Iterator[Task]:
        files = self._index.files
        texts = map(decode, map(files.content_after, files.of(self._index.project.display(task.path))[:_MAX_VERSIONS]))
        return filter(None, (parse_task(task.path, text) for text in texts if text))
