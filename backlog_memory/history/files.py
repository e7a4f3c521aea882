"""What happened to a file: the commits that changed it, the names that it has had, and how notes may cite it."""

import os
from collections.abc import Callable
from itertools import takewhile

from backlog_memory.base.errors import MissingObjectError
from backlog_memory.history.commits import FileChange, History
from backlog_memory.notes.anchors import FileNames, endings

_MAX_CHANGES = 1_000
_MAX_CHANGES_IN_A_FOLDER = 20_000
_MAX_RENAMES = 20


class FileHistory:
    def __init__(self, history: History) -> None:
        self._project, self._history, self._stored = history.project, history, history.stored
        self._changes: dict[str, list[FileChange]] = {}
        self._by_name: dict[str, list[FileChange]] = {}
        self._last: dict[str, FileChange | None] = {}
        self._namesakes: dict[str, dict[str, bool]] = {}

    def of(self, path: str) -> list[FileChange]:
        """List the latest changes to a file, newest first, through its renames."""
        if path not in self._changes:
            self._changes[path] = self._through_renames(path, self._under)
        return self._changes[path]

    def all_of(self, path: str) -> list[FileChange]:
        return self._through_renames(path, lambda name: self._stored.changes_to(name, -1))

    def _through_renames(self, path: str, under: Callable[[str], list[FileChange]]) -> list[FileChange]:
        changes, name, before = list[FileChange](), path, None
        for _ in range(_MAX_RENAMES):
            changes += _back_to_arrival(under(name), before)
            if not changes or changes[-1].path != name or not _is_arrival(changes[-1]):
                break
            name, before = changes[-1].other, changes[-1].seq
        return self._marked(sorted(changes, key=lambda change: -change.seq))

    def below(self, folder: str) -> list[FileChange]:
        """List the changes to all the files in a folder, newest first."""
        return self._marked(self._stored.changes_below(folder, _MAX_CHANGES_IN_A_FOLDER))

    def text_after(self, change: FileChange) -> str | None:
        """Return the file as a commit left it, or None if it was deleted or a partial clone lacks that version."""
        repo = self._project.repo
        if not repo or change.status == "deleted" or "\n" in change.path:
            return None
        try:
            return repo.text(f"{change.commit.id}:{change.path}")
        except MissingObjectError:
            return None

    def names(self, path: str) -> FileNames:
        """Return each citation that means a file: a name that it has had, whole or by an ending that no other has."""
        root = self._project.root_prefix
        found = {path, path.removeprefix(root)}
        for name in {path, *(change.path for change in self.of(path))}:
            rivals = [other for other, is_there in self._named_like(name).items() if is_there and other != path]
            found |= set(endings(name)) - {ending for rival in rivals for ending in endings(rival)}
        return FileNames(path, found, root)

    def meant_by(self, cited: str) -> str | None:
        """Return the file as it was called when it was cited, or None if history knows of none or of several."""
        known = self._named_like(cited)
        for whole in (self._project.root_prefix + cited, cited):
            if whole in known:
                return whole
        alike = [path for path in known if path.endswith(f"/{cited}")]
        alike = [path for path in alike if known[path]] or alike
        return alike[0] if len(alike) == 1 else None

    def is_file_name(self, cited: str) -> bool:
        """Tell whether a citation is some file's, as opposed to `json.loads`."""
        return any(cited in endings(path) for path in self._named_like(cited))

    def now(self, path: str) -> str | None:
        """Return a file's name today, or None if it has gone."""
        for _ in range(_MAX_RENAMES):
            if os.path.lexists(self._project.top / path):
                return path
            last = self._last_change(path)
            if last and last.status != "deleted":
                return path
            if not last or not last.other:
                break
            path = last.other
        return None

    def _marked(self, changes: list[FileChange]) -> list[FileChange]:
        ignored = self._history.ignored
        return (
            [one._replace(is_bulk=True) if one.commit.id in ignored else one for one in changes] if ignored else changes
        )

    def _named_like(self, path: str) -> dict[str, bool]:
        """Return every path in history with this last name, and whether a file has it now."""
        name = path.rpartition("/")[2]
        if name not in self._namesakes:
            lasts = {path: self._last_change(path) for path in self._stored.paths_named(name)}
            self._namesakes[name] = {path: self._is_there(path, last) for path, last in lasts.items() if last}
        return self._namesakes[name]

    def _last_change(self, path: str) -> FileChange | None:
        if path not in self._last:
            self._last[path] = next(iter(self._by_name.get(path) or self._stored.changes_to(path, 1)), None)
        return self._last[path]

    def _under(self, name: str) -> list[FileChange]:
        """List the changes to whatever had this name at the time."""
        if name not in self._by_name:
            self._by_name[name] = self._stored.changes_to(name, _MAX_CHANGES)
        return self._by_name[name]

    def _is_there(self, path: str, last: FileChange | None) -> bool:
        return bool(last and last.status != "deleted") or os.path.lexists(self._project.top / path)


def _is_arrival(change: FileChange) -> bool:
    return bool(change.other) and change.status != "deleted"


def _back_to_arrival(changes: list[FileChange], renamed_at: int | None) -> list[FileChange]:
    """Go back to the rename that gave a file its name. A branch that began before a rename edits the old name."""
    if renamed_at is not None:
        later = reversed([change for change in changes if change.seq > renamed_at])
        late_edits = list(takewhile(lambda change: change.status == "edited" and not change.other, later))
        changes = late_edits + [change for change in changes if change.seq < renamed_at]
    for at, change in enumerate(changes):
        if _is_arrival(change):
            return changes[: at + 1]
        if at and change.other and changes[at - 1].status == "added":  # an earlier file that had this name
            return changes[:at]
    return changes
