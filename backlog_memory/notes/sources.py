"""The table of the places where notes are written. A new source is one reader and one row."""

from collections.abc import Callable
from typing import NamedTuple

from backlog_memory.backlog import ids, record_names
from backlog_memory.backlog.project import Project
from backlog_memory.backlog.tasks import is_task_path
from backlog_memory.base import clock, frontmatter
from backlog_memory.memory import layout
from backlog_memory.notes import from_memory, from_record, from_task
from backlog_memory.notes.note import Contents

DOCS_FOLDER = "docs"


def _read_doc(_project: Project, path: str, text: str, _name: str) -> Contents:
    head, body = frontmatter.split(text)
    fields, name = frontmatter.read_flat(head or ""), path.rpartition("/")[2][:-3]
    passages = [passage for passage in map(str.strip, body.split("\n\n")) if passage]
    heading = passages[0].partition("\n")[0][2:] if passages and passages[0].startswith("# ") else name
    return Contents(
        frontmatter.text_of(fields, "id") or ids.leading_id(name) or name,
        frontmatter.text_of(fields, "title") or heading,
        passages,
        created=clock.parse(frontmatter.text_of(fields, "created_date")),
    )


class Source(NamedTuple):
    name: str
    holds: Callable[[str], object] | None  # which of the backlog's files are its own; None for commits
    evidence: float  # in `why`, how much one of its notes says for the work that it came with
    is_of_task: bool = False  # each of its files belongs to a task
    is_searched_first: bool = True  # a plain `search` looks here before it turns to everything
    has_named_refs: bool = False  # its refs are someone's text, and not hashes of ours, so they pass the gate too

    def read(self, project: Project, path: str, text: str, name: str = "") -> Contents:
        """Read one of its files. Raises ValueError with the reason if the file is not valid."""
        return _READERS[self](project, path, text, name)


def _is_knowledge(path: str) -> bool:
    return layout.is_knowledge_path(path) and not path.lower().endswith("/readme.md")


def _is_record(path: str) -> bool:
    """Tell whether a file may be a decision record. Outside the backlog, only their folders are read."""
    return path.startswith(("/", f"{record_names.IN_BACKLOG}/"))


def _is_doc(path: str) -> bool:
    return path.startswith(f"{DOCS_FOLDER}/")


def _is_retirement(path: str) -> bool:
    return path.rpartition("/")[0] in layout.RETIREMENTS


MEMORY = Source("memory", layout.parse_path, evidence=1.0, is_of_task=True)
# Nobody wrote a task's sentence as a note, and a commit's comes with work that counts already.
TASK = Source("task", is_task_path, evidence=0.1, is_of_task=True, is_searched_first=False)
COMMIT = Source("commit", None, evidence=0.3)
KNOWLEDGE = Source("knowledge", _is_knowledge, evidence=1.0, has_named_refs=True)
RECORD = Source("record", _is_record, evidence=1.0, has_named_refs=True)
DOC = Source("doc", _is_doc, evidence=0)
RETIREMENT = Source("retirement", _is_retirement, evidence=0, is_searched_first=False)

_READERS = {
    MEMORY: from_memory.read_memory_file,
    TASK: from_task.read_file,
    KNOWLEDGE: from_memory.read_knowledge_file,
    RECORD: from_record.read_file,
    DOC: _read_doc,
    RETIREMENT: from_memory.read_retirement_file,
}
SOURCES = {source.name: source for source in (RETIREMENT, RECORD, DOC, MEMORY, TASK, COMMIT, KNOWLEDGE)}


def source_of(path: str) -> Source | None:
    return next((source for source in SOURCES.values() if source.holds and source.holds(path)), None)
