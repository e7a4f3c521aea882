"""What the index knows of a file: its names, the commits that changed it, and the ways in which notes cite it."""

import os
from collections.abc import Collection
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

from backlog_memory.backlog.project import Project
from backlog_memory.base import clock
from backlog_memory.base.files import read_text
from backlog_memory.index import Database
from backlog_memory.index.schema import SWEEP_FILES
from backlog_memory.notes.anchors import endings

IGNORED_COMMITS = ".git-blame-ignore-revs"

_MAX_TOUCHES = 1_000
_MAX_COMMITS_BY_ID = 900
_MAX_RENAMES = 20
_TOUCHES = (
    "SELECT path, seq, status, other, swept, blob, id, time, subject, tasks, size "
    "FROM changes JOIN commits USING (seq) WHERE"
)


class FileChange(NamedTuple):
    """One commit's change to one file."""

    path: str
    seq: int
    status: str  # added, edited, moved (and not edited), deleted, or landed (by a merge that has notes)
    other: str  # the file's name on the other side of a rename
    swept: bool
    blob: str  # for the backlog's own files
    commit: str
    time: int
    subject: str
    tasks: str  # keys, with spaces between them
    size: int  # how many files the commit changed outside the backlog

    @property
    def date(self) -> str:
        return clock.iso(self.time)[:10]

    @property
    def is_work(self) -> bool:
        return self.status in ("added", "edited") and not self.swept


class FileHistory:
    def __init__(self, project: Project, db: Database) -> None:
        self.project, self.db = project, db
        self._trails: dict[str, list[FileChange]] = {}
        self._namesakes: dict[str, dict[str, bool]] = {}

    def of(self, path: str) -> list[FileChange]:
        """Newest first, and through its renames."""
        if path not in self._trails:
            touches, name, before = list[FileChange](), path, None
            for _ in range(_MAX_RENAMES):
                touches += self._under_one_name(name, before)
                if not touches or touches[-1].path != name or not _is_arrival(touches[-1]):
                    break
                name, before = touches[-1].other, touches[-1].seq
            self._trails[path] = sorted(touches, key=lambda touch: -touch.seq)
        return self._trails[path]

    def below(self, folder: str) -> list[FileChange]:
        start = f"{folder}/" if folder else ""
        return self._touches("path BETWEEN ? AND ?", start, start + "\U0010ffff", most=20 * _MAX_TOUCHES)

    def by_commits(self, path: str, commits: Collection[str]) -> list[FileChange]:
        """Commits as if they had edited a file."""
        listed = list(commits)[:_MAX_COMMITS_BY_ID]
        columns = f"?, seq, 'edited', '', size > {SWEEP_FILES}, '', id, time, subject, tasks, size"
        rows = f"SELECT {columns} FROM commits WHERE id IN ({', '.join('?' * len(listed))})"
        return list(map(FileChange._make, self.db.execute(rows, (path, *listed)))) if listed else []

    def _under_one_name(self, name: str, renamed_at: int | None) -> list[FileChange]:
        """Back to the rename that gave it this name. A branch that began before a rename still edits the old name."""
        touches = self._touches("path = ?", name)
        if renamed_at is not None:
            later = reversed([touch for touch in touches if touch.seq > renamed_at])
            late_edits = list(takewhile(lambda touch: touch.status == "edited" and not touch.other, later))
            touches = late_edits + [touch for touch in touches if touch.seq < renamed_at]
        for at, touch in enumerate(touches):
            if _is_arrival(touch):
                return touches[: at + 1]
            if at and touch.other and touches[at - 1].status == "added":  # an earlier file that had this name
                return touches[:at]
        return touches

    def _touches(self, condition: str, *values: str, most: int = _MAX_TOUCHES) -> list[FileChange]:
        rows = self.db.execute(f"{_TOUCHES} {condition} ORDER BY seq DESC LIMIT {most}", values)
        ignored = self.ignored
        return [
            touch._replace(swept=True) if touch.commit in ignored else touch for touch in map(FileChange._make, rows)
        ]

    @cached_property
    def ignored(self) -> set[str]:
        """The commits that the project has declared to be mere formatting."""
        lines = read_text(self.project.top / IGNORED_COMMITS).lstrip("\ufeff").lower().splitlines()
        return {line.partition("#")[0].strip() for line in lines}

    def names(self, path: str) -> list[str]:
        return list(dict.fromkeys([path, *(touch.path for touch in self.of(path))]))

    def spellings(self, path: str) -> set[str]:
        """Each citation that means this file: a name that it has had, whole or by an ending that no other file has."""
        found = set()
        for name in self.names(path):
            rivals = [other for other, is_there in self._named_like(name).items() if is_there and other != path]
            taken = {ending for rival in rivals for ending in endings(rival)}
            found |= set(endings(name)) - taken
        return found | {path, path.removeprefix(self._root)}

    def meant_by(self, cited: str) -> str | None:
        """The file as it was called when it was cited, or None if history knows of none or of several."""
        known = self._named_like(cited)
        for whole in (self._root + cited, cited):
            if whole in known:
                return whole
        alike = [path for path in known if path.endswith(f"/{cited}")]
        alike = [path for path in alike if known[path]] or alike
        return alike[0] if len(alike) == 1 else None

    def is_file_name(self, cited: str) -> bool:
        """Whether it is some file's, as opposed to `json.loads`."""
        return any(cited in endings(path) for path in self._named_like(cited))

    def now(self, path: str) -> str | None:
        """A file's name today, or None if it has gone."""
        for _ in range(_MAX_RENAMES):
            status, other = self._last_change(path)
            if self._is_there(path, status):
                return path
            if not other:
                break
            path = other
        return None

    @cached_property
    def _root(self) -> str:
        """In a project below the top of the repository, people write paths from either."""
        root, top = self.project.root, self.project.top
        return f"{root.relative_to(top).as_posix()}/" if top in root.parents else ""

    def _named_like(self, path: str) -> dict[str, bool]:
        """Every path in history with this last name, and whether a file has it now."""
        name = path.rpartition("/")[2]
        if name not in self._namesakes:
            paths = [path for (path,) in self.db.execute("SELECT path FROM paths WHERE name = ?", (name,))]
            statuses = {path: self._last_change(path)[0] for path in paths}
            self._namesakes[name] = {path: self._is_there(path, status) for path, status in statuses.items() if status}
        return self._namesakes[name]

    def _last_change(self, path: str) -> tuple[str, str]:
        last = "SELECT status, other FROM changes WHERE path = ? AND status != 'landed' ORDER BY seq DESC LIMIT 1"
        return self.db.execute(last, (path,)).fetchone() or ("", "")

    def _is_there(self, path: str, last_status: str) -> bool:
        return last_status not in ("deleted", "") or os.path.lexists(self.project.top / path)


def _is_arrival(touch: FileChange) -> bool:
    return bool(touch.other) and touch.status != "deleted"
