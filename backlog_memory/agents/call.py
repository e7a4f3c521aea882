"""One call of a hook: who sent it, which project it is about, and what that session has been given."""

import json
import os
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from backlog_memory.agents import hosts
from backlog_memory.agents.background import is_imported_by
from backlog_memory.agents.hosts import CLAUDE, COMPACT, COPILOT, Host, Payload
from backlog_memory.backlog import discovery, usage
from backlog_memory.backlog.project import Project, find_project
from backlog_memory.base import clock
from backlog_memory.base.errors import NotFoundError
from backlog_memory.base.files import LAUNCHER, STATE_FOLDER, Checkout, find_checkout, locked, read_text, write_atomic
from backlog_memory.base.text import short_hash, slug
from backlog_memory.memory import layout

EXPIRES_AFTER_DAYS = 14
_VERSION = 1
_MAX_EDITED = 300


class Session:
    """What one session of an agent has been given and has done."""

    def __init__(self) -> None:
        self.began = time.time()
        self.given: dict[str, list[str]] = {}  # to each agent: refs, task keys and whatever else is said only once
        self.transcript_read = 0  # bytes
        self.incomplete: list[str] = []  # the keys of handovers that lacked the history, or "" for the start's
        self.named_tasks: list[str] = []
        self.edited: list[str] = []  # the real paths that its tool calls changed, the latest last
        self.has_noted = self.has_committed = self.reminded = False

    def record_edits(self, paths: Iterable[str]) -> None:
        self.edited = list(dict.fromkeys([*self.edited, *paths][::-1]))[:_MAX_EDITED][::-1]


@contextmanager
def open_session(project: Project, host: str, session_id: str) -> Iterator[Session]:
    """Open a session, and save it afterwards.

    Hooks of parallel tool calls take turns. A session without an id is not kept, nor one for which there is nowhere to
    write. A note may then arrive twice, which is better than never.
    """
    file, is_kept = _file_of(project, host, session_id), False
    with ExitStack() as stack:
        with suppress(OSError):
            if session_id and project.repo:
                stack.enter_context(locked(file.with_suffix(".lock")))
                is_kept = True
        stored = read_text(file) if is_kept else ""
        session = _parse_session(stored)
        session.reminded |= bool(session_id) and not is_kept  # it could not be held to once in a session
        yield session
        if is_kept:
            _save_session(session, file, stored)


def _file_of(project: Project, host: str, session_id: str) -> Path:
    return project.shared_state / "sessions" / f"{host}-{slug(session_id)}-{short_hash(session_id)}.json"


def _parse_session(stored: str) -> Session:
    """Read a session. One that is damaged, or of another version, starts afresh: at worst a note arrives again."""
    session = Session()
    with suppress(ValueError, KeyError, TypeError):
        fields: dict[str, Any] = vars(session) | json.loads(stored)  # a later release may have added some
        if fields["version"] == _VERSION and all(type(fields[key]) is type(new) for key, new in vars(session).items()):
            vars(session).update({name: fields[name] for name in vars(session)})
    return session


def _save_session(session: Session, file: Path, stored: str) -> None:
    text = json.dumps({"version": _VERSION, **vars(session)})
    if text != stored:
        write_atomic(file, text.encode(), durable=False)
    if not stored:
        _remove_expired(file.parent)


def _remove_expired(folder: Path) -> None:
    oldest = time.time() - EXPIRES_AFTER_DAYS * clock.DAY
    for entry in os.scandir(folder):
        with suppress(FileNotFoundError):  # another new session got there first
            if entry.stat().st_mtime < oldest:
                os.unlink(entry)


def project_at(home: Project, folder: Path) -> tuple[Project, Path] | None:
    """Find the project whose notes are about a folder, and the top from which they spell its paths.

    A submodule with no backlog belongs to the project around it. A repository that is nobody's here is never asked:
    one that the agent has merely downloaded must not get to speak to it.
    """
    for checkout, start in _enclosing(folder):
        if checkout.root == home.top:
            return home, home.top
        if home.repo and checkout.common_dir == home.repo.common_dir and not checkout.is_bare:
            return _in_worktree(home, checkout), checkout.root
        is_trusted = _is_set_up(checkout) or _is_part_of(home, checkout)
        if is_trusted and (backlog := discovery.nearest(start, checkout.root)):
            project = Project(backlog)
            return project, project.top
        if _is_set_up(checkout):
            with suppress(NotFoundError):
                return find_project(start, needs_backlog=False), checkout.root
    return (home, home.top) if folder.is_relative_to(home.top) else None


def projects_beyond(folder: Path, files: Iterable[str]) -> Iterator[Project]:
    """Yield the projects that a session may belong to if its own folder has no backlog.

    Those are the one around it, the main worktree's, the one that Claude Code began in, and that of a file it touched.
    """
    checkouts = list(_enclosing(folder.resolve()))
    starts = [start for _, start in checkouts[1:]]
    starts += [found.common_dir.parent for found, _ in checkouts if found.common_dir != found.git_dir]
    starts += [Path(began_in)] if (began_in := os.environ.get("CLAUDE_PROJECT_DIR")) else []
    starts += [start for file in files for found, start in _enclosing(Path(file).parent) if _is_set_up(found)]
    for start in dict.fromkeys(starts):
        with suppress(NotFoundError):
            yield find_project(start, needs_backlog=False)


def _enclosing(folder: Path) -> Iterator[tuple[Checkout, Path]]:
    """Yield each checkout around a folder, from the inside, with the deepest folder on the way that is its own."""
    while checkout := find_checkout(folder):
        yield checkout, folder
        if checkout.root == checkout.root.parent:
            return
        folder = checkout.root.parent


def _in_worktree(home: Project, checkout: Checkout) -> Project:
    try:
        return find_project(checkout.root / home.root_prefix, needs_backlog=home.has_backlog)
    except NotFoundError:  # git ignores the backlog, or the branch is older than it
        return home


def _is_set_up(checkout: Checkout) -> bool:
    """Tell whether the user has installed us in a clone. No repository can bring that along."""
    return (checkout.common_dir / STATE_FOLDER / LAUNCHER).is_file()


def _is_part_of(home: Project, checkout: Checkout) -> bool:
    """Tell whether a checkout is a submodule of the session's clone."""
    return bool(home.repo and checkout.common_dir.is_relative_to(home.repo.common_dir))


class Call:
    """One call of a hook, with its project, its payload and its session."""

    def __init__(self, project: Project, host: Host, payload: Payload, session: Session) -> None:
        self.project, self.host, self.payload, self.session = project, host, payload, session
        self.folder = payload.folder or Path.cwd()
        self._projects = {project.backlog_dir: project}

    def project_at(self, folder: Path) -> tuple[Project, Path] | None:
        """Find the project of a real folder, and the top of its checkout. A project is always the same object."""
        checkout = find_checkout(folder)
        if not checkout or checkout.root == self.project.top:
            return (self.project, self.project.top) if folder.is_relative_to(self.project.top) else None
        found = project_at(self.project, folder)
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
        self.count(hosts.NOTES_DELIVERED[event], len(new))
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
