"""Backlog.md task files, as people save them."""

from typing import NamedTuple

from backlog_memory.backlog import ids
from backlog_memory.base import frontmatter
from backlog_memory.base.lazy import regex
from backlog_memory.base.text import one_line

FOLDERS = ("tasks", "completed", "drafts", "archive/tasks", "archive/drafts")

UNDATED = "unknown"  # as a date, so that such a task is still told from others by its title
NO_FRONTMATTER = "It has no frontmatter. Add one with its id, title and status."

_MERGETOOL = regex(r"_(?:BACKUP|BASE|LOCAL|REMOTE)_\d+\.md$")


class Task(NamedTuple):
    path: str
    id: str
    key: str
    title: str = ""
    status: str = ""
    created: str = ""
    fields: frontmatter.Fields = {}  # noqa: RUF012 - never changed
    body: str = ""
    problem: str = ""  # why it cannot be read, and what to do

    @property
    def readable(self) -> bool:
        return not self.problem

    @property
    def folder(self) -> str:
        return self.path.rpartition("/")[0]

    @property
    def live(self) -> bool:
        """An archived task has given up its id, which Backlog.md may hand out again."""
        return not self.path.startswith("archive/")

    @property
    def labels(self) -> list[str]:
        return [label.casefold() for label in frontmatter.list_of(self.fields, "labels")]

    def listed(self, key: str) -> list[str]:
        """Return a list from the frontmatter."""
        return frontmatter.list_of(self.fields, key)

    @property
    def description(self) -> str:
        from backlog_memory.backlog import task_body  # `view` and `append` read no body

        return task_body.description(self.body)


def is_task_path(path: str) -> bool:
    folder, _, name = path.rpartition("/")
    return folder in FOLDERS and name.lower().endswith(".md") and not _is_scratch_copy(name)


def _is_scratch_copy(name: str) -> bool:
    """Tell whether a name is what an editor, macOS or `git mergetool` leaves beside a file."""
    return name.startswith((".", "#", "~")) or name[-4:-3] == "~" or ("_" in name and bool(_MERGETOOL.search(name)))


def unreadable(path: str, problem: str) -> Task | None:
    """Return a task that cannot be read. A file that is named like a task still holds its id. Any other is no task."""
    named = _id_in_name(path)
    return Task(path, named, ids.key_of(named), problem=problem) if named else None


def _id_in_name(path: str) -> str:
    return ids.leading_id(path.rpartition("/")[2]).lower()


def _fault(head: str, fields: frontmatter.Fields) -> str:
    if not fields:
        return NO_FRONTMATTER
    if "\n<<<<<<<" in f"\n{head}":
        return "Its frontmatter holds conflict markers. Settle them."
    if len({value.casefold() for value in frontmatter.every_text_of(head, "status")}) > 1:
        return "It has two different `status` keys. Delete one."
    return ""


def parse_task(path: str, text: str) -> Task | None:
    """Parse a task, or return None for a file that is no task."""
    head, body = frontmatter.split(text)
    fields = frontmatter.read_flat(head or "")
    if fault := _fault(head or "", fields):
        return unreadable(path, fault)
    stated = frontmatter.text_of(fields, "id").lower()
    task_id = stated if ids.is_id(stated) else _id_in_name(path)
    if not task_id:
        return None
    title, status, created = (one_line(frontmatter.text_of(fields, key)) for key in ("title", "status", "created_date"))
    return Task(path, task_id, ids.key_of(task_id), title, status, created or UNDATED, fields, body)
