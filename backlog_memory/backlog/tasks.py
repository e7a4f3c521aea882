"""Backlog.md tasks: their files as people save them, their links, and what each status means."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple
from unicodedata import normalize

from backlog_memory.backlog import ids, task_body
from backlog_memory.base import frontmatter
from backlog_memory.base.patterns import regex
from backlog_memory.base.text import one_line

FOLDERS = ("tasks", "completed", "drafts", "archive/tasks", "archive/drafts")

UNDATED = "unknown"  # as a date, so that such a task is still told from others by its title
NO_FRONTMATTER = "It has no frontmatter. Add one with its id, title and status."

_MERGETOOL = regex(r"_(?:BACKUP|BASE|LOCAL|REMOTE)_\d+\.md$")

# `asked` is a mention in the title, the description or the criteria. Notes name tasks for all sorts of reasons.
LinkKind = Literal["dependency", "parent", "asked", "mentioned"]

_COMMAND = regex(r"`[^`\n ]+ [^`\n]+`|(`[^`\n]+`)")

TaskState = Literal["retired", "abandoned", "finished", "waiting", "started", "unknown"]

CLOSED: tuple[TaskState, ...] = ("finished", "abandoned", "retired")

_DEFAULT_STATUSES = ("To Do", "In Progress", "Done")
_WELL_KNOWN: dict[TaskState, tuple[str, ...]] = {
    "retired": ("archived",),
    "finished": ("done", "closed", "completed", "cancelled", "canceled", "dropped", "wontdo"),
    "waiting": ("", "todo", "backlog", "draft", "new", "open", "planned", "notstarted", "icebox", "someday"),
    "started": ("inprogress",),
}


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


def links_of(task: Task, prefix: str, asked: str = "") -> dict[str, LinkKind]:
    """Return the key of each such task, with its firmest relation. An id in a quoted command is only an example."""
    declared: dict[LinkKind, list[str]] = {
        "parent": [frontmatter.text_of(task.fields, "parent_task_id", "parent")],
        "dependency": task.listed("dependencies"),
    }
    anywhere = "\n".join([task.title, task.body, *task.listed("references")])
    links: dict[str, LinkKind] = dict.fromkeys(ids.mentioned(anywhere, prefix), "mentioned")
    links.update(dict.fromkeys(ids.mentioned(_COMMAND.sub(r"\1", asked), prefix), "asked"))
    for relation, names in declared.items():
        links |= {key: relation for name in names if (key := ids.typed_key(name, prefix))}
    return {key: relation for key, relation in links.items() if key != task.key}


def normal_status(status: str) -> str:
    """Reduce a status to the form that we compare.

    `Won't Do`, `wont-do` and `WONT_DO` are one status. One that is only a symbol stays as it is.
    """
    if not status.isascii():
        status = normalize("NFC", status)
    return "".join(char for char in status.casefold() if char.isalnum()) or status.strip()


class Workflow:
    def __init__(
        self, statuses: Sequence[str] = (), overrides: Mapping[str, Sequence[str]] | None = None, default: str = ""
    ) -> None:
        listed = [normal_status(status) for status in statuses or _DEFAULT_STATUSES]
        # Later assignments win.
        self._states: dict[str, TaskState] = dict.fromkeys(listed, "started")
        self._states[listed[0]] = self._states[normal_status(default)] = "waiting"
        self._states |= {name: state for state, names in _WELL_KNOWN.items() for name in names}
        if self._states[listed[-1]] != "retired":
            self._states[listed[-1]] = "finished"
        for state in _WELL_KNOWN:
            self._states |= {normal_status(name): state for name in (overrides or {}).get(state, ())}

    def state(self, status: str, folder: str = "tasks") -> TaskState:
        named = self._states.get(normal_status(status), "unknown")
        if named == "retired":
            return named
        if folder.startswith("archive/"):
            return "retired" if named == "finished" else "abandoned"
        if folder == "completed" or named == "finished":
            return "finished"
        return "waiting" if folder == "drafts" else named
