"""Finding a task's earlier memory: in the trash, or in git history on a clone that never had it."""

from collections.abc import Iterator
from functools import cached_property

from backlog_memory.backlog import ids
from backlog_memory.backlog.catalog import Catalog
from backlog_memory.backlog.project import Project
from backlog_memory.backlog.tasks import Task
from backlog_memory.base import clock
from backlog_memory.lifecycle.ownership import owner_of
from backlog_memory.lifecycle.versions import changes_to_memories
from backlog_memory.memory import conflicts, header, layout, templates, trash


class MemoryRecovery:
    def __init__(self, project: Project, catalog: Catalog, since: float | None = None) -> None:
        self.project = project
        self.catalog = catalog
        self.since = since

    def earlier(self, key: str, task: Task | None) -> str | None:
        """Return the most recently updated copy. Without a task, that of whoever had the id last."""
        texts = [text for copy_key, text in self._copies(key) if self._belongs(text, copy_key, key, task)]
        return max(texts, key=lambda text: clock.parse(header.read(text).updated) or 0, default=None)

    def _belongs(self, text: str, copy_key: str, key: str, task: Task | None) -> bool:
        head = header.read(text)
        if not text or conflicts.find(text):
            return False
        if task is None:
            return copy_key == key
        if copy_key != key and head.title.casefold() != task.title.casefold():
            return False
        if not head.task_created and head.title != task.title and len(self.catalog.with_key(key)) > 1:
            return False  # it could as well be the memory of the task that had this id before
        owner = owner_of(head, copy_key, self.catalog)
        return owner is not None and owner.path == task.path

    def _copies(self, key: str) -> Iterator[tuple[str, str]]:
        """Yield each earlier copy with its key, newest first."""
        yield from self._trashed
        if repo := self.project.repo:
            committed = repo.files_at("HEAD", *map(self.project.display, layout.usual_paths(key)))
            yield from ((key, repo.text(blob)) for blob in committed.values())
            yield from ((old_key, repo.text(blob)) for old_key, blob in self._deleted.get(ids.numbers_of(key), ()))

    @cached_property
    def _trashed(self) -> list[tuple[str, str]]:
        removed = [
            item
            for item in trash.items(self.project)
            if item.reason in ("removed", "deleted") and ids.is_id(item.task_id)
        ]
        return [(ids.key_of(item.task_id), item.read()) for item in removed]

    @cached_property
    def _deleted(self) -> dict[tuple[int, ...], list[tuple[str, str]]]:
        """By number alone, so that a memory is found after the prefix has changed."""
        since = [f"--since={clock.iso(self.since)}"] if self.since else []
        deletions = changes_to_memories(self.project, "--diff-filter=D", "--diff-merges=separate", *since, "HEAD")
        found: dict[tuple[int, ...], list[tuple[str, str]]] = {}
        for _, place, change in deletions:
            if change.old:
                found.setdefault(ids.numbers_of(place.key), []).append((place.key, change.old))
        return found


def earlier_memories(project: Project, catalog: Catalog, tasks: list[Task]) -> Iterator[tuple[Task, str]]:
    # No memory is older than its task, which spares a hook the walk through years of history.
    oldest = min(clock.parse(task.created) or 0 for task in tasks)
    recovery = MemoryRecovery(project, catalog, since=max(0, oldest - clock.SLACK))
    return ((task, text) for task in tasks if (text := recovery.earlier(task.key, task)))


def earlier_or_new(project: Project, catalog: Catalog, tasks: list[Task]) -> list[tuple[Task, str]]:
    found = {task.path: text for task, text in earlier_memories(project, catalog, tasks)}
    return [(task, found.get(task.path) or templates.render(project, task.id, task)) for task in tasks]


def was_deleted_on_request(project: Project, key: str) -> bool:
    own = (item for item in trash.items(project) if ids.is_id(item.task_id) and ids.key_of(item.task_id) == key)
    return next((item.reason == "deleted" for item in own), False)
