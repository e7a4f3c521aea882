"""The MCP tools. A method's name, arguments and docstring are what a client sees."""

import json
from pathlib import Path
from typing import Any

from backlog_memory.api import appending, context, curation, elsewhere, facts, knowledge, reading, recall, review
from backlog_memory.api import why as why_api
from backlog_memory.api.file_notes import file_context
from backlog_memory.backlog.project import NO_BACKLOG, Project
from backlog_memory.base.errors import NotFoundError, UsageError
from backlog_memory.context.select import Request
from backlog_memory.facts.manager import MemoryManager
from backlog_memory.review.report import MAX_SHOWN

TaskId = str | int  # no float, since as numbers the subtasks 7.1 and 7.10 are the same


def _as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


class _Tools:
    def __init__(self, backlog_dir: Path) -> None:
        self._backlog_dir = backlog_dir

    @property
    def project(self) -> Project:
        return Project(self._backlog_dir)

    @property
    def backlog(self) -> Project:
        """The project, for a tool that is of no use without a backlog, or that would create one."""
        if not self._backlog_dir.is_dir():
            raise NotFoundError(NO_BACKLOG)
        return self.project


class MemoryTools(_Tools):
    def active(self) -> str:
        """The memory of the tasks in progress, with the project's rules and knowledge."""
        return context.as_markdown(self.project, Request())

    def read_task_memory(self, task_id: TaskId) -> str:
        """Read a task's whole memory: its decisions, the approaches tried, open questions and notes."""
        return reading.view(self.backlog, str(task_id), or_elsewhere=True).as_markdown(with_notice=True)

    def append_task_memory(
        self,
        task_id: TaskId,
        content: str,
        section: str | None = None,
        result: str | None = None,
        reason: str | None = None,
        supersedes: str | None = None,
        paths: list[str] | None = None,
    ) -> str:
        """Add one entry to a task's memory, and return its ref. Secrets and personal data are refused.

        `section` is Notes by default; others are Key Decisions, Open Questions and Resources. For an approach that
        was tried, give `result` (success or rejected) and `reason`. `supersedes` is the ref of an outdated note, from
        any task or source. `paths` are what the note is about: files, or lines as `PATH:FIRST-LAST`.
        """
        return appending.append(
            self.backlog,
            str(task_id),
            content,
            section,
            result=result,
            reason=reason,
            supersedes=supersedes,
            paths=paths or (),
        )

    def search_task_memory(self, query: str, limit: int = 10) -> str:
        """Search memories, tasks, knowledge, commits and decision records. Returns a JSON list, best first."""
        return _as_json(recall.search(self.project, query, "all", limit)[0])

    def get_memory_context(
        self,
        task_id: TaskId | None = None,
        builder: str | None = None,
        module: str | None = None,
        advisory: bool = False,
        format: str = "json",
    ) -> str:
        """What to know before working on a task: rules, lessons, recent issues and its memory, as json or markdown."""
        request = Request(None if task_id is None else str(task_id), builder, module, advisory)
        if format not in ("json", "markdown"):
            raise UsageError("The format is json or markdown.")
        return (
            context.as_json_text(self.project, request)
            if format == "json"
            else context.as_markdown(self.project, request)
        )


class RecallTools(_Tools):
    def why(self, path: str, limit: int = 10) -> str:
        """Why a file, a folder or some lines (`PATH:LINE`, `PATH:FIRST-LAST`) are as they are.

        Returns the tasks and commits behind it, each with its reasons, as a JSON list, best first.
        """
        return _as_json([entry.as_json() for entry in why_api.why(self.project, path, limit).entries])

    def get_file_notes(self, path: str) -> str:
        """What to know before changing a file, or its lines as `PATH:FIRST-LAST`. Empty for most files."""
        return file_context(self.project, [path])[0]

    def review(self, staged: bool = False, range: str | None = None, limit: int = MAX_SHOWN) -> str:
        """What a change is about to undo: reverted code that it restores, and the reasons for the lines it takes away.

        It reviews all that is uncommitted, or what is `staged`, or a `range` such as main..HEAD. Returns a JSON list.
        """
        return _as_json(
            [item.as_json() for item in review.review(self.project, range, staged=staged, limit=limit).items]
        )

    def notes(
        self,
        path: str | None = None,
        kind: str | None = None,
        source: str | None = None,
        task_id: TaskId | None = None,
        since: str | None = None,
        stale: bool = False,
        all: bool = False,
        limit: int = 20,
    ) -> str:
        """List the notes of every source as JSON, newest first, each with its ref, its author and its state.

        `kind` is decision, rejected, constraint, question, lesson or note. `source` is memory, task, commit, record or
        knowledge. `since` is a date. `stale` keeps those whose code was rewritten, and `all` adds those that ended.
        """
        task = None if task_id is None else str(task_id)
        filters = {"kind": kind, "source": source, "task_id": task, "since": since}
        return _as_json(curation.notes(self.project, path, **filters, stale=stale, with_ended=all, limit=limit)[0])

    def view_note(self, ref: str) -> str:
        """Look up one note by its ref, with its code, what it replaced and what ended it. Returns JSON."""
        return _as_json(curation.view(self.project, ref))

    def elsewhere(self, paths: list[str] | None = None, remotes: bool = False) -> str:
        """What other worktrees and unmerged branches are doing, and which of our files they change too.

        With `paths`, only work on those. `remotes` adds other people's unreviewed text: set it only if the user asks.
        """
        return _as_json(elsewhere.elsewhere(self.project, paths or (), remotes=remotes))

    def list_knowledge(self, all: bool = False) -> str:
        """List the project's rules, lessons and decisions, and which may be stale. `all` adds the retired ones."""
        return _as_json(knowledge.listing(self.project, with_retired=all))

    def view_knowledge(self, id: str) -> str:
        """Read one knowledge entry, even a retired one."""
        return _as_json(knowledge.view(self.project, id))

    def retire_knowledge(self, id: str, reason: str) -> str:
        """Take an entry that no longer holds out of context and search. It stays readable, with this reason."""
        return _as_json(knowledge.retire(self.backlog, id, reason))


class FactTools(_Tools):
    def __init__(self, backlog_dir: Path, manager: MemoryManager) -> None:
        super().__init__(backlog_dir)
        self._manager = manager

    def _answer(self, operation: str, key: str, **options: Any) -> str:
        return _as_json(facts.perform(self.backlog, self._manager, operation, key, **options))

    def store_fact(
        self, key: str, value: Any, tier: str = "session", ttl: float | None = None, tags: list[str] | None = None
    ) -> str:
        """Keep a JSON value for this session, in the working tier (local, expiring) or in knowledge (committed)."""
        return self._answer("store", key, value=value, tier=tier, ttl=ttl, tags=tags)

    def retrieve_fact(self, key: str, tier: str | None = None) -> str:
        """Get a value from one tier, or from the nearest that has it."""
        return self._answer("retrieve", key, tier=tier)

    def update_fact(self, key: str, value: Any, merge: bool = False) -> str:
        """Replace a value, or with `merge` merge a mapping into it deeply."""
        return self._answer("update", key, value=value, merge=merge)

    def forget_fact(self, key: str, tier: str | None = None) -> str:
        """Remove a value from one tier, or from all."""
        return self._answer("forget", key, tier=tier)

    def archive_fact(self, key: str, from_tier: str, to_tier: str) -> str:
        """Move a value between the session, working and knowledge tiers."""
        return self._answer("archive", key, from_tier=from_tier, to_tier=to_tier)

    def list_facts(self) -> str:
        """List the facts in all three tiers."""
        return _as_json(facts.listed(self.backlog, self._manager))
