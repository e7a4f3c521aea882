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

from backlog_memory.backlog.project import ALLOWLIST, Project
from backlog_memory.base.files import read_text, write_atomic
from backlog_memory.base.text import short_hash
from backlog_memory.elsewhere.branches import RepoRefs
from backlog_memory.git.refs import tip_of

_COARSEST_STAMP_NS = 2_000_000_000


class _Heading(NamedTuple):
    rules: str = ""  # all that decides how a text is read and gated
    layout: str = ""  # where the other branches were
    is_complete: bool = False  # a hook may have left branches unread
    seen_ns: dict[str, int] = {}  # noqa: RUF012 - by worktree; never changed


class Snapshot:
    def __init__(self, project: Project, refs: RepoRefs, name: str = "elsewhere") -> None:
        self._file = project.worktree_state / f"{name}.json"
        self.project = project
        self.refs = refs
        self._rules = f"{project.fingerprint} {short_hash(project.tree.read(ALLOWLIST) or '')}"
        self._layout = _layout(project, refs)
        self._heading, self._body = _Heading(), ""
        with suppress(OSError, ValueError, TypeError):
            # A new worktree catches up from the main checkout's snapshot, and does not read every branch again.
            stored = read_text(self._file) or read_text(project.shared_state / self._file.name)
            first, _, body = stored.partition("\n")
            heading = _Heading(*json.loads(first))
            if heading.rules == self._rules:
                self._heading, self._body = heading, body

    @property
    def is_complete(self) -> bool:
        return self._heading.is_complete

    def is_current(self, *, wait: bool) -> bool:
        """Tell whether every other branch is still at the commit where we saw it."""
        return self._heading.layout == self._layout and (self._heading.is_complete or not wait)

    def rules_out(self, paths: Collection[str], *, wait: bool) -> bool:
        """Tell whether it is certain that no other branch is changing any of these files."""
        if not self.is_current(wait=wait):
            return False
        if any(json.dumps(path) in self._body for path in paths):
            return False
        folders = (other.folder for other in self.refs.others if other.worktree)
        return not any(has_changed(folder, paths, self._heading.seen_ns.get(folder, 0)) for folder in folders)

    def load(self) -> Any:
        """Return what was saved, or None if nothing of it can be used."""
        with suppress(ValueError):
            return json.loads(self._body)
        return None

    def save(self, content: object, seen_ns: dict[str, int], *, is_complete: bool) -> None:
        self._heading, self._body = _Heading(self._rules, self._layout, is_complete, seen_ns), json.dumps(content)
        with suppress(OSError):  # as where `.git` is read-only; the next call then reads again
            write_atomic(self._file, f"{json.dumps(self._heading)}\n{self._body}".encode(), durable=False)


def _layout(project: Project, refs: RepoRefs) -> str:
    """Sum up where the other branches are.

    Our own new commits are left out, since they can only merge work. A reset, which can undo that, shows in ORIG_HEAD.
    """
    last_reset = tip_of(project.repo, "ORIG_HEAD") if project.repo else None
    others = [other.key + other.folder for other in refs.others]
    return short_hash("\n".join([refs.branch or refs.head, last_reset or "", *others]))


def has_changed(folder: str, paths: Iterable[str], since_ns: int) -> bool:
    """Tell whether any of these may have been written, made or deleted in a worktree since then."""
    return any(_last_change(Path(folder, path)) > since_ns - _COARSEST_STAMP_NS for path in paths)


def _last_change(path: Path) -> int:
    """Return when a file last changed, or if it is not there, the folder that would have lost it."""
    for place in (path, *path.parents):
        with suppress(OSError):
            status = os.lstat(place)
            return max(status.st_mtime_ns, status.st_ctime_ns)
    return 0
