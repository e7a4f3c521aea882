"""One call of a hook: who sent it, and what that agent is known to have been given."""

import os
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from backlog_memory.agents import counts
from backlog_memory.agents.context_file import is_imported_by
from backlog_memory.agents.hosts import CLAUDE, COMPACT, COPILOT, Host
from backlog_memory.agents.payload import Payload
from backlog_memory.agents.session import Session
from backlog_memory.backlog import usage
from backlog_memory.backlog.project import Project
from backlog_memory.base.checkout import find_checkout
from backlog_memory.memory import layout


class Call:
    def __init__(self, project: Project, host: Host, payload: Payload, session: Session) -> None:
        self.project, self.host, self.payload, self.session = project, host, payload, session
        self.folder = payload.folder or Path.cwd()
        self._projects = {project.backlog_dir: project}

    def project_at(self, folder: Path) -> tuple[Project, Path] | None:
        """Find the project of a real folder, and the top of its checkout. A project is always the same object."""
        checkout = find_checkout(folder)
        if not checkout or checkout.root == self.project.top:
            return (self.project, self.project.top) if folder.is_relative_to(self.project.top) else None
        from backlog_memory.agents import checkouts  # most sessions never leave their checkout

        found = checkouts.project_at(self.project, folder)
        return (self._projects.setdefault(found[0].backlog_dir, found[0]), found[1]) if found else None

    def locate(self, path: str) -> tuple[Project, str] | None:
        """Find the project of a file, and the file's name from the top of its checkout."""
        file = Path(os.path.realpath(path))
        found = self.project_at(file.parent)
        return (found[0], file.relative_to(found[1]).as_posix()) if found and found[1] in file.parents else None

    @property
    def given(self) -> set[str]:
        return set(self.session.given.get(self.payload.agent_id, ()))

    def give(self, names: Iterable[str]) -> None:
        if new := set(names) - self.given:
            self.session.given[self.payload.agent_id] = sorted(self.given | new)

    def deliver(self, refs: Collection[str], event: str) -> None:
        """Give some notes, and count those that are new to the agent."""
        new = set(refs) - self.given
        self.give(new)
        self.count(counts.NOTES_DELIVERED[event], len(new))
        if not self.payload.is_trial:
            usage.record_deliveries(self.project, new)

    def forget(self) -> None:
        self.session.given.pop(self.payload.agent_id, None)

    def count(self, name: str, amount: int = 1) -> None:
        if amount and not self.payload.is_trial:
            usage.add(self.project, {name: amount})

    def follows_compaction(self, event: str) -> bool:
        """Tell whether the host has compacted the conversation.

        Where the host cannot be taken at its word, what it added to its transcript since the last call tells.
        """
        mark = self.host.compaction_mark
        if event == COMPACT and not (mark and self.payload.text("trigger") == "auto"):
            return True
        return bool(mark) and mark in self._new_in_transcript()

    def _new_in_transcript(self) -> bytes:
        with suppress(OSError, ValueError), open(self.payload.text("transcript_path"), "rb") as transcript:
            transcript.seek(self.session.transcript_read)
            added = transcript.read()
            self.session.transcript_read = transcript.tell()
            return added
        return b""

    def imported_context(self) -> str | None:
        """Return the context file, if the host loads it through its instructions."""
        reader = CLAUDE if self.host == COPILOT else self.host  # Copilot expands the imports in CLAUDE.md
        if not is_imported_by(self.project, reader) or (self.host == CLAUDE and self._started_beside_memory()):
            return None
        return self.project.tree.read(layout.CONTEXT)

    def _started_beside_memory(self) -> bool:
        """Tell whether the session began in a folder that does not hold the memories.

        Claude Code imports nothing from outside the folder in which it was started.
        """
        started_in = Path(os.environ.get("CLAUDE_PROJECT_DIR") or self.folder).resolve()
        return not self.project.memory_dir.is_relative_to(started_in)
