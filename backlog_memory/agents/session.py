"""What one session of an agent has been given and has done, kept between the calls of its hooks."""

import json
import os
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from backlog_memory.backlog.project import Project
from backlog_memory.base import clock
from backlog_memory.base.files import locked, read_text, write_atomic
from backlog_memory.base.text import short_hash, slug

EXPIRES_AFTER_DAYS = 14
_VERSION = 1
_MAX_EDITED = 300


class Session:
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
def opened(project: Project, host: str, session_id: str) -> Iterator[Session]:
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
        session = _parse(stored)
        session.reminded |= bool(session_id) and not is_kept  # it could not be held to once in a session
        yield session
        if is_kept:
            _save(session, file, stored)


def _file_of(project: Project, host: str, session_id: str) -> Path:
    return project.shared_state / "sessions" / f"{host}-{slug(session_id)}-{short_hash(session_id)}.json"


def _parse(stored: str) -> Session:
    """Read a session. One that is damaged, or of another version, starts afresh: at worst a note arrives again."""
    session = Session()
    with suppress(ValueError, KeyError, TypeError):
        fields: dict[str, Any] = vars(session) | json.loads(stored)  # a later release may have added some
        if fields["version"] == _VERSION and all(type(fields[key]) is type(new) for key, new in vars(session).items()):
            vars(session).update({name: fields[name] for name in vars(session)})
    return session


def _save(session: Session, file: Path, stored: str) -> None:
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
