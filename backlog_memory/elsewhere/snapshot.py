"""What we last saw elsewhere. It is a cache that anyone may delete, and holds only text that has passed the gate.

The file has two lines of JSON. The first says what the second depends on, so that an agent's file hook can tell
without parsing the second that there is nothing to say.
"""

import json
import os
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from backlog_memory import __version__
from backlog_memory.backlog.project import ALLOWLIST, SETTINGS_FILE, Project
from backlog_memory.base.files import read_text, write_atomic
from backlog_memory.base.text import short_hash
from backlog_memory.elsewhere.sides import RepoRefs
from backlog_memory.git import refs

_FORMAT_VERSION = 1
_COARSEST_STAMP_NS = 2_000_000_000


class Heading(NamedTuple):
    rules: str = ""  # all that decides how a text is read and gated
    layout: str = ""  # where the other sides were
    is_whole: bool = False  # a hurried caller may have left branches unread
    seen_ns: dict[str, int] = {}  # noqa: RUF012 - by worktree; never changed


class Snapshot:
    def __init__(self, project: Project, around: RepoRefs, name: str = "elsewhere") -> None:
        self._file = project.worktree_state / f"{name}.json"
        self.project = project
        self.around = around
        self._rules = _rules(project)
        self._layout = _layout(project, around)
        self._heading, self._body = Heading(), ""
        with suppress(OSError, ValueError, TypeError):
            # A new worktree catches up from the main checkout's snapshot, and does not read every branch again.
            stored = read_text(self._file) or read_text(project.shared_state / self._file.name)
            first, _, body = stored.partition("\n")
            heading = Heading(*json.loads(first))
            if heading.rules == self._rules:
                self._heading, self._body = heading, body

    def is_current(self, *, hurried: bool) -> bool:
        """Whether every other side is still at the commit where we saw it."""
        return self._heading.layout == self._layout and (self._heading.is_whole or hurried)

    def rules_out(self, paths: Collection[str], *, hurried: bool) -> bool:
        """Whether it is certain that no other side is changing any of these files."""
        if not self.is_current(hurried=hurried):
            return False
        if any(json.dumps(path) in self._body for path in paths):
            return False
        folders = (side.folder for side in self.around.sides if side.worktree)
        return not any(has_changed(folder, paths, self._heading.seen_ns.get(folder, 0)) for folder in folders)

    def load(self) -> Any:
        """None if there is nothing usable."""
        with suppress(ValueError):
            return json.loads(self._body)
        return None

    def save(self, content: object, seen_ns: dict[str, int], *, is_whole: bool) -> None:
        heading, body = Heading(self._rules, self._layout, is_whole, seen_ns), json.dumps(content)
        with suppress(OSError):  # as where `.git` is read-only; the next call then reads again
            write_atomic(self._file, f"{json.dumps(heading)}\n{body}".encode(), durable=False)


def _rules(project: Project) -> str:
    texts = [project.tree.read(path) or "" for path in (SETTINGS_FILE, ALLOWLIST)]
    return f"{_FORMAT_VERSION} {__version__} {short_hash(repr([*texts, project.config, project.location]))}"


def _layout(project: Project, around: RepoRefs) -> str:
    """Our own new commits are not part of it, since they can only merge work. A reset, which can make merged work
    unmerged again, shows in ORIG_HEAD."""
    last_reset = refs.tip_of(project.repo, "ORIG_HEAD") if project.repo else None
    sides = [side.key + side.folder for side in around.sides]
    return short_hash("\n".join([around.branch or around.head, last_reset or "", *sides]))


def has_changed(folder: str, paths: Iterable[str], since_ns: int) -> bool:
    """Whether any of these may have been written, made or deleted in a worktree since then."""
    return any(_last_change(Path(folder, path)) > since_ns - _COARSEST_STAMP_NS for path in paths)


def _last_change(path: Path) -> int:
    """For a file that is not there, that of the folder which would have lost it."""
    for place in (path, *path.parents):
        with suppress(OSError):
            status = os.lstat(place)
            return max(status.st_mtime_ns, status.st_ctime_ns)
    return 0
