"""The worktree's store of documents: each file of the backlog, with its notes, and what it can be looked up by."""

from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import Any, NamedTuple

from backlog_memory.backlog.project import Project
from backlog_memory.backlog.tasks import CLOSED, TaskState
from backlog_memory.base.clock import Deadline
from backlog_memory.history.database import FULLTEXT_TABLES, Database, unpack, unpack_notes
from backlog_memory.notes.note import Contents, Link, Note
from backlog_memory.notes.sources import KNOWLEDGE, MEMORY, RECORD, SOURCES, TASK

REUSED = "an archived task whose id was reused"

_TABLES = f"""
CREATE TABLE folders (folder TEXT PRIMARY KEY, version TEXT, stamp TEXT, size INTEGER);
-- The version of each file in a folder, in one value. 10,000 rows would take ten times as long to read.
CREATE TABLE listings (folder TEXT PRIMARY KEY, versions BLOB);
CREATE TABLE docs (
    id INTEGER PRIMARY KEY AUTOINCREMENT, folder TEXT, file TEXT, source TEXT, name TEXT, key TEXT, title TEXT,
    status TEXT, created REAL, UNIQUE (folder, file)
);
CREATE INDEX docs_by_key ON docs (key);
CREATE INDEX docs_by_time ON docs (source, created);
CREATE INDEX docs_by_status ON docs (folder, status);
CREATE TABLE contents (id INTEGER PRIMARY KEY, title TEXT, passages BLOB, notes BLOB, details BLOB);
CREATE TABLE facets (facet TEXT, value TEXT, doc INTEGER, PRIMARY KEY (facet, value, doc)) WITHOUT ROWID;
CREATE INDEX facets_by_doc ON facets (doc);
CREATE TABLE problems (path TEXT PRIMARY KEY, is_invalid INTEGER, reason TEXT);
CREATE TABLE clean (digest BLOB PRIMARY KEY) WITHOUT ROWID;
{FULLTEXT_TABLES}
"""


class Doc(NamedTuple):
    folder: str
    file: str
    source: str
    name: str  # a task's id, or a knowledge entry's
    key: str
    title: str
    status: str
    created: float | None

    @property
    def path(self) -> str:
        """Its path inside the backlog. One that opens with a slash is from the top of the repository."""
        return f"{self.folder}/{self.file}"

    @property
    def is_task(self) -> bool:
        return self.source == TASK.name

    @property
    def is_of_task(self) -> bool:
        return SOURCES[self.source].is_of_task

    @property
    def gave_up_id(self) -> bool:
        return self.folder.startswith("archive/")


_DOCS = f"SELECT {', '.join(Doc._fields)} FROM docs"


def file_of(project: Project) -> Path:
    return project.worktree_state / "index.sqlite"


class DocumentStore:
    """Lists are in the order of their paths, so that they do not depend on when a file was read."""

    def __init__(
        self, project: Project, deadline: Deadline, first_day: Callable[[str], str], *, in_memory: bool = False
    ) -> None:
        """`first_day` tells when a document was first committed."""
        self.project, self._first_day = project, first_day
        self.db = Database(None if in_memory else file_of(project), _TABLES, project.fingerprint, deadline)
        self._by_key: dict[str, list[Doc]] = {}
        self._contents: dict[str, Contents] = {}

    def forget(self) -> None:
        self._by_key.clear()
        self._contents.clear()

    def at(self, path: str) -> Doc | None:
        return next(iter(self._where("folder = ? AND file = ?", *path.rpartition("/")[::2])), None)

    def with_row_ids(self, row_ids: Iterable[int]) -> dict[int, Doc]:
        found = self.db.rows_among(f"SELECT id, {', '.join(Doc._fields)} FROM docs WHERE id IN", row_ids)
        return {row[0]: Doc._make(row[1:]) for row in found}

    def with_facet(self, facet: str, values: Collection[str]) -> list[Doc]:
        having = self.db.rows_among("SELECT doc FROM facets WHERE facet = ? AND value IN", values, facet)
        return sorted(self.with_row_ids({row_id for (row_id,) in having}).values())

    def keys_with_facet(self, facet: str, value: str) -> list[str]:
        """List the tasks that have a label, a file or a link, themselves or in their memory."""
        having = (
            "SELECT DISTINCT key FROM facets CROSS JOIN docs ON id = doc WHERE facet = ? AND value = ? AND key != ''"
        )
        return self.db.column(having, facet, value)

    def citing_below(self, folder: str) -> list[Doc]:
        citing = "SELECT doc FROM facets WHERE facet IN ('cited', 'file') AND (value = ? OR value BETWEEN ? AND ?)"
        return self._where(f"id IN ({citing})", folder, f"{folder}/", f"{folder}/\U0010ffff")

    def facet_values(self, facet: str) -> list[str]:
        return self.db.column("SELECT DISTINCT value FROM facets WHERE facet = ?", facet)

    def links(self) -> list[Link]:
        ending = "SELECT value, folder || '/' || file FROM facets CROSS JOIN docs ON id = doc WHERE facet = 'ends'"
        return [Link._make([*value.split("\n"), path]) for value, path in self.db.rows(ending)]

    def is_clean(self, digest: bytes) -> bool:
        """Tell whether the scanner has found nothing in a text before."""
        return bool(self.db.value("SELECT 1 FROM clean WHERE digest = ?", digest))

    def keep_clean(self, digest: bytes) -> None:
        self.db.later("INSERT OR IGNORE INTO clean VALUES (?)", digest)

    def contents(self, path: str) -> Contents:
        """Return a document's passages and notes, which are empty if another process has just removed it."""
        if path not in self._contents:
            stored = "SELECT name, docs.title, passages, notes FROM docs JOIN contents USING (id)"
            rows = self.db.rows(f"{stored} WHERE folder = ? AND file = ?", *path.rpartition("/")[::2])
            found = (Contents(name, title, unpack(texts), self._dated(notes)) for name, title, texts, notes in rows)
            self._contents[path] = next(found, Contents())
        return self._contents[path]

    def notes(self, doc: Doc) -> list[Note]:
        return list(self.contents(doc.path).notes)

    def promoted(self) -> set[str]:
        """Return the names of all knowledge, among them the refs of the notes that it was made of."""
        named = "SELECT value FROM docs CROSS JOIN facets ON id = doc WHERE source = ? AND facet = 'name'"
        return set(self.db.column(named, KNOWLEDGE.name))

    def knowledge(self) -> list[tuple[Note, Any, float | None]]:
        """List each knowledge entry's note, fields and date, by file name. Facts have their own commands."""
        stored = (
            "SELECT notes, details, created FROM docs JOIN contents USING (id) WHERE source = ? AND status != 'fact'"
        )
        rows = self.db.rows(f"{stored} ORDER BY file, folder", KNOWLEDGE.name)
        return [(unpack_notes(notes)[0], unpack(details), created) for notes, details, created in rows]

    def details(self, path: str) -> Any:
        stored = "SELECT details FROM docs JOIN contents USING (id) WHERE folder = ? AND file = ?"
        return next(map(unpack, self.db.column(stored, *path.rpartition("/")[::2])), None)

    def all_notes(self, *, with_inferred: bool) -> list[Note]:
        stored = "SELECT notes FROM docs JOIN contents USING (id) WHERE status != 'fact' AND source != ?"
        packed = self.db.column(f"{stored} ORDER BY folder, file", "" if with_inferred else TASK.name)
        return [note for notes in packed for note in self._dated(notes)]

    def problems(self, *, invalid: bool) -> list[tuple[str, str]]:
        """List each path with its reason: the files that are not valid, or else those that could not be read at all."""
        return self.db.rows("SELECT path, reason FROM problems WHERE is_invalid = ? ORDER BY path", invalid)

    def tasks(self, key: str) -> list[Doc]:
        """List the tasks that have had an id, beginning with the one that has it now."""
        return sorted((doc for doc in self._with_key(key) if doc.is_task), key=lambda doc: doc.gave_up_id)

    def memories(self, key: str) -> list[Doc]:
        return [doc for doc in self._with_key(key) if doc.source == MEMORY.name]

    def memories_of(self, task: Doc) -> list[Doc]:
        return [memory for memory in self.memories(task.key) if self.task_of(memory) == task]

    def memories_among(self, keys: Collection[str]) -> list[Doc]:
        return sorted(map(Doc._make, self.db.rows_among(f"{_DOCS} WHERE source = ? AND key IN", keys, MEMORY.name)))

    def with_written_notes(self) -> list[tuple[str, str, bool]]:
        """List each source and task's key that has a written note, and whether such a note cites lines."""
        having = "FROM facets CROSS JOIN docs ON id = doc WHERE facet = 'has' AND value IN ('lines', 'notes')"
        return self.db.rows(f"SELECT source, key, max(value = 'lines') {having} GROUP BY 1, 2")

    def task_of(self, doc: Doc) -> Doc | None:
        """Return the task that a memory is about, or the task itself."""
        if doc.is_task or not doc.is_of_task:
            return doc if doc.is_task else None
        tasks = self.tasks(doc.key)
        namesakes = [task for task in tasks if task.title == doc.title]
        return max(namesakes or tasks, key=lambda task: (not task.gave_up_id, task.created or 0), default=None)

    def state_of(self, doc: Doc) -> TaskState:
        """Return the state of the task that a document belongs to."""
        task = self.task_of(doc)
        return self.project.workflow.state(task.status, task.folder) if task else "unknown"

    def is_reused(self, doc: Doc) -> bool:
        """Tell whether a document is of an archived task whose id now means another."""
        task = self.task_of(doc)
        return bool(task and task.gave_up_id and not self.tasks(task.key)[0].gave_up_id)

    def tasks_before(self, moment: float, limit: int) -> list[tuple[str, float]]:
        """List the key and the date of the latest tasks that had been written by then."""
        earlier = "SELECT key, created FROM docs WHERE source = ? AND created <= ? ORDER BY created DESC LIMIT ?"
        return self.db.rows(earlier, TASK.name, moment, limit)

    def memories_with_rejections(self, since: float, limit: int) -> list[Doc]:
        """List them the latest first."""
        recent = (doc for doc in self.with_facet("has", ["rejected"]) if doc.created is None or doc.created >= since)
        return sorted(recent, key=lambda doc: -(doc.created or 0))[:limit]

    def count_finished(self, but: Collection[str]) -> int:
        """Count the finished tasks, other than those with these keys."""
        counts = "SELECT status, folder, count(*) FROM docs WHERE folder IN ('tasks', 'completed') GROUP BY 2, 1"
        state = self.project.workflow.state
        total = sum(count for status, folder, count in self.db.rows(counts) if state(status, folder) in CLOSED)
        named = (task for key in set(but) for task in self.tasks(key) if not task.gave_up_id)
        return int(total) - sum(self.state_of(task) in CLOSED for task in named)

    def _dated(self, packed: bytes) -> list[Note]:
        """Unpack notes. A record that names no date has that of its first commit."""
        notes = unpack_notes(packed)
        is_undated = notes and notes[0].source == RECORD.name and not notes[0].date
        return [note._replace(date=self._first_day(note.home)) for note in notes] if is_undated else notes

    def records(self) -> list[Doc]:
        return self._where("source = ?", RECORD.name)

    def _with_key(self, key: str) -> list[Doc]:
        if key not in self._by_key:
            self._by_key[key] = self._where("key = ?", key)
        return self._by_key[key]

    def _where(self, condition: str, *values: object) -> list[Doc]:
        return sorted(map(Doc._make, self.db.rows(f"{_DOCS} WHERE {condition}", *values)))
