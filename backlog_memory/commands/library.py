"""The public names of the package. Each class calls the functions that the commands call."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from backlog_memory.agents import background
from backlog_memory.backlog.project import Project
from backlog_memory.base.clock import Deadline
from backlog_memory.commands import lifecycle, reading, writing
from backlog_memory.commands.handover import as_json
from backlog_memory.gate.scanner import scan_for_pii as scan_for_pii
from backlog_memory.gate.scanner import scan_text as scan_text
from backlog_memory.install.doctor import health_check as health_check
from backlog_memory.lifecycle.memories import Memories
from backlog_memory.memory import layout
from backlog_memory.memory.entries import parse_memory_markdown as parse_memory_markdown
from backlog_memory.memory.facts import MemoryManager as MemoryManager
from backlog_memory.memory.layout import SCAFFOLD
from backlog_memory.reports import Request


class _ForBacklog:
    def __init__(self, backlog_dir: str | os.PathLike[str]) -> None:
        self._backlog_dir = Path(backlog_dir).absolute()

    @property
    def _project(self) -> Project:
        """A new one each time, so that changed settings and tasks are always seen."""
        return Project(self._backlog_dir)


class TaskMemoryStore(_ForBacklog):
    """One memory for each task. It also works on a bare folder, with no git and no tasks."""

    def __init__(self, backlog_dir: str | os.PathLike[str]) -> None:
        super().__init__(backlog_dir)
        self.memory_dir = self._backlog_dir / "memory"
        self.archive_dir = self.memory_dir / "archive"
        with suppress(OSError, ValueError):  # a read-only backlog can still be read
            self._project.tree.locate("memory/archive").mkdir(parents=True, exist_ok=True)

    def create(self, task_id: str, template: str = "default") -> Path:
        """Start a memory, and return its path.

        Raises FileExistsError. "default" stands for whichever template the settings pick.
        """
        return (
            self._backlog_dir / writing.create(self._project, task_id, None if template == "default" else template).path
        )

    def read(self, task_id: str) -> str:
        """Return the file's text, active or archived, with LF line endings. Raises FileNotFoundError."""
        return reading.view(self._project, task_id).text

    def append(self, task_id: str, content: str, section: str | None = None) -> str:
        """Add one entry, to Notes by default, and return its ref. Raises ValueError for a secret or personal data."""
        return writing.append(self._project, task_id, content, section)

    def archive(self, task_id: str) -> Path:
        return self._backlog_dir / lifecycle.archive(self._project, task_id).path

    def restore(self, task_id: str) -> Path:
        return self._backlog_dir / lifecycle.restore(self._project, task_id).place.path

    def delete(self, task_id: str, archived: bool = False) -> None:
        """Delete a memory. A copy stays in the trash."""
        lifecycle.delete(self._project, task_id, archived)

    def list_active(self) -> list[str]:
        return self._ids("active")

    def list_archived(self) -> list[str]:
        return self._ids("archived")

    def _ids(self, state: str) -> list[str]:
        return list(dict.fromkeys(memory.task_id for memory in reading.in_state(Memories(self._project), state)))


class LifecycleManager(_ForBacklog):
    def sync(self) -> list[dict[str, str]]:
        """Bring every memory into step with its task. Returns `[{task_id, action, path}]`."""
        return lifecycle.sync(self._project)

    def on_state_change(self, task_id: str, old_state: str | None, new_state: str) -> list[dict[str, str]]:
        """Move a memory for a caller that has an event, even before it saves the task. Only the new state decides."""
        return lifecycle.apply_status(self._project, task_id, new_state)


class CleanupManager(_ForBacklog):
    def cleanup(
        self,
        archive_older_than_days: float | None = None,
        delete_archived_older_than_days: float | None = None,
        dry_run: bool = False,
    ) -> dict[str, Any]:
        """Archive and delete old memories. Returns `{archived, deleted, dry_run}`, the first two as lists of ids."""
        return lifecycle.cleanup(
            self._project, archive_older_than_days, delete_archived_older_than_days, dry_run=dry_run
        )


class ContextInjector(_ForBacklog):
    def compile(
        self, task_id: str | None = None, builder: str | None = None, module: str | None = None
    ) -> dict[str, Any]:
        """Return the memory context, as `context --format json` prints it."""
        return as_json(self._project, Request(task_id, builder, module))

    def refresh(self) -> Path:
        """Write `.context.md`, which later writes and hooks then keep current."""
        project = self._project
        if not project.tree.exists("memory/.gitignore"):
            project.tree.write("memory/.gitignore", SCAFFOLD["memory/.gitignore"])
        background.refresh_context_file(project, Deadline())
        return project.backlog_dir / layout.CONTEXT
