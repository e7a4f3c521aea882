"""The index's documents and their notes, looked up by what they cite, are called or belong to."""

from collections.abc import Collection
from typing import NamedTuple

from backlog_memory.base import clock
from backlog_memory.index import Database, rows
from backlog_memory.index.schema import PASSAGE_BREAK, unsegment
from backlog_memory.notes.note import Note
from backlog_memory.recall.trails import FileChange

REUSED = "an archived task whose id was reused"

# Tasks are dated in their writer's time zone, and some are written down the day after.
_DATE_SLACK = 2 * clock.DAY
_MAX_VALUES = 500


class Doc(NamedTuple):
    id: int
    kind: str  # task, memory, knowledge or commit
    task_id: str  # or a knowledge entry's id, or a commit's short hash
    key: str
    folder: str
    name: str
    status: str
    created: float | None
    seq: int | None

    @property
    def path(self) -> str:
        """Inside the backlog."""
        return f"{self.folder}/{self.name}"

    @property
    def gave_up_id(self) -> bool:
        return self.folder.startswith("archive/")


class DocumentStore:
    def __init__(self, db: Database) -> None:
        self.db = db
        self._by_key: dict[str, list[Doc]] = {}

    def where(self, condition: str, *values: object) -> list[Doc]:
        found = self.db.execute(f"SELECT {', '.join(Doc._fields)} FROM docs WHERE {condition}", values)
        return list(map(Doc._make, found))

    def with_facet(self, facet: str, values: Collection[str]) -> list[Doc]:
        listed = list(values)[:_MAX_VALUES]
        having = f"SELECT doc FROM facets WHERE facet = ? AND value IN ({', '.join('?' * len(listed))})"
        return self.where(f"id IN ({having})", facet, *listed)

    def citing_below(self, folder: str) -> list[Doc]:
        citing = "SELECT doc FROM facets WHERE facet IN ('cited', 'file') AND (value = ? OR value BETWEEN ? AND ?)"
        return self.where(f"id IN ({citing})", folder, f"{folder}/", f"{folder}/\U0010ffff")

    def of_commits(self, seqs: Collection[int | None]) -> list[Doc]:
        """Those that have notes, newest first."""
        return self.where(f"seq IN ({', '.join(map(str, seqs))}) ORDER BY seq DESC") if seqs else []

    def tasks_of_commit(self, seq: int) -> list[str]:
        return str(self.db.execute("SELECT tasks FROM commits WHERE seq = ?", (seq,)).fetchone()[0]).split()

    def files_changed(self, tasks: Collection[str]) -> int:
        """By all the commits that belong to just these tasks, counting a file each time."""
        total = f"SELECT sum(size) FROM commits WHERE tasks IN ({', '.join('?' * len(tasks))})"
        return int(self.db.execute(total, list(tasks)).fetchone()[0])

    def of_task(self, key: str, kind: str) -> list[Doc]:
        if key not in self._by_key:
            self._by_key[key] = self.where("key = ?", key)
        return [doc for doc in self._by_key[key] if doc.kind == kind]

    def notes(self, doc: Doc) -> list[Note]:
        found = self.db.execute(f"SELECT {rows.NOTE_COLUMNS} FROM notes WHERE doc = ? ORDER BY position", (doc.id,))
        return list(map(rows.note_from, found))

    def title(self, doc: Doc) -> str:
        return unsegment(self.db.execute("SELECT title FROM texts WHERE rowid = ?", (doc.id,)).fetchone()[0])

    def excerpt(self, doc: Doc, note: Note) -> str:
        """The passage that holds a note, with those on either side of it."""
        body = unsegment(self.db.execute("SELECT body FROM texts WHERE rowid = ?", (doc.id,)).fetchone()[0])
        passages = body.split(f" {PASSAGE_BREAK} ")
        at = next((at for at, passage in enumerate(passages) if note.is_in(passage)), 0)
        return "\n".join(passages[max(at - 1, 0) : at + 2])

    def tasks_behind(self, touch: FileChange) -> list[Doc]:
        return [task for task in (self._task_then(key, touch) for key in touch.tasks.split()) if task]

    def _task_then(self, key: str, touch: FileChange) -> Doc | None:
        """The task that had this id when the commit was made. Backlog.md hands out an archived task's id again."""
        born = [task for task in self.of_task(key, "task") if (task.created or 0) <= touch.time + _DATE_SLACK]
        if len(born) < 2:
            return born[0] if born else None

        def likelihood(task: Doc) -> tuple[bool, bool, bool, float]:
            is_named = self.title(task).casefold() in touch.subject.casefold()
            return is_named, (task.created or 0) <= touch.time, not task.gave_up_id, task.created or 0

        return max(born, key=likelihood)

    def task_of(self, doc: Doc) -> Doc | None:
        """The task that a memory is about, or the task itself."""
        if doc.kind != "memory":
            return doc if doc.kind == "task" else None
        tasks = self.of_task(doc.key, "task")
        namesakes = [task for task in tasks if self.title(task) == self.title(doc)] if len(tasks) > 1 else []
        return max(namesakes or tasks, key=lambda task: (not task.gave_up_id, task.created or 0), default=None)

    def memories_of(self, task: Doc) -> list[Doc]:
        return [memory for memory in self.of_task(task.key, "memory") if self.task_of(memory) == task]

    def is_reused(self, doc: Doc) -> bool:
        """Whether it is of an archived task whose id now means another."""
        task = self.task_of(doc)
        return bool(task and task.gave_up_id and any(not other.gave_up_id for other in self.of_task(task.key, "task")))
