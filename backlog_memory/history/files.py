"""What happened to a file: the commits that changed it, the names that it has had, and how notes may cite it."""

import os
from functools import cached_property
from itertools import takewhile

from backlog_memory.base.errors import MissingObjectError
from backlog_memory.git.repo import literal, require_repo
from backlog_memory.history import source
from backlog_memory.history.commits import FileChange, History, LandedCommit
from backlog_memory.notes.anchors import FileNames, endings

_WORTH_ONE_LISTING = 3  # files


class FileHistory:
    """The files as they are in the work tree, or in the commit from which the history is looked at."""

    def __init__(self, history: History) -> None:
        self._project, self._history, self._stored = history.project, history, history.stored
        self._changes: dict[str, list[FileChange]] = {}
        self._by_name: dict[str, list[FileChange]] = {}
        self._namesakes: dict[str, dict[str, bool]] = {}
        self._last_names: dict[tuple[str, str], str] = {}
        self._blobs: dict[str, str] = {}
        self._is_listed = not history.head

    def of(self, path: str) -> list[FileChange]:
        """List the changes to a file, newest first, through its renames."""
        if path not in self._changes:
            changes = found = _back_to_arrival(self._under(path), None)
            while found and _is_arrival(found[-1]):
                changes = changes + (found := _back_to_arrival(self._under(found[-1].other), found[-1].seq))
            self._changes[path] = self._marked(sorted(changes, key=lambda change: -change.seq))
        return self._changes[path]

    def below(self, folder: str) -> list[FileChange]:
        """List the changes to all the files in a folder, newest first."""
        return self._marked(self._stored.changes_below(folder))

    @cached_property
    def blobs(self) -> source.Blobs:
        return source.Blobs(require_repo(self._project.repo))

    def blob(self, path: str) -> str:
        """Return the id of a file as it is committed, or an empty string."""
        if path not in self._blobs and not self._is_listed:
            self._is_listed = len(self._blobs) >= _WORTH_ONE_LISTING
            paths = [] if self._is_listed else [literal(path)]
            self._blobs |= {path: ""} | require_repo(self._project.repo).files_at(self._history.head, *paths)
        return self._blobs.get(path, "")

    def exists(self, path: str) -> bool:
        return os.path.lexists(self._project.top / path) if self._history.is_checked_out else bool(self.blob(path))

    def content(self, path: str) -> bytes | None:
        """Read a file, or return None if it is not there."""
        if self._history.is_checked_out:
            return source.read_file(self._project.top / path)
        return self.blobs.read(path, self.blob(path)) if self.blob(path) else None

    def content_after(self, change: FileChange) -> bytes:
        """Read a file as a commit left it. It is empty if it was deleted, or a partial clone lacks that version."""
        if change.status == "deleted" or "\n" in change.path:
            return b""
        try:
            return self.blobs.read(change.path, f"{change.commit.id}:{change.path.removeprefix(change.commit.prefix)}")
        except MissingObjectError:
            return b""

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

    def last_name(self, path: str, commit: LandedCommit | None = None) -> str:
        """Return the last name of the file that a commit changed under this one, or else of the last to have had it."""
        key = path, commit.id if commit else ""
        if key not in self._last_names:
            names = [path]
            for name in names:  # which grows meanwhile
                names += [one.other for one in self._under(name) if _is_departure(one) and one.other not in names]
            staying = [name for name in names if self.exists(name) or not self._was_renamed(name)]
            if commit and staying[1:]:
                staying = [name for name in staying if any(one.seq == commit.seq for one in self.of(name))]
            self._last_names[key] = next(iter(staying), path)
        return self._last_names[key]

    def _was_renamed(self, path: str) -> bool:
        """Tell whether a name was last given up in a rename. A branch that began earlier may have edited it since."""
        last = next((one for one in self._under(path) if one.status != "edited" or one.other), None)
        return bool(last and _is_departure(last))

    def is_gone(self, path: str) -> bool:
        return not self.exists(path) and any(change.status == "deleted" for change in self._under(path)[:1])

    def _marked(self, changes: list[FileChange]) -> list[FileChange]:
        ignored = self._history.ignored
        return (
            [one._replace(is_bulk=True) if one.commit.id in ignored else one for one in changes] if ignored else changes
        )

    def _named_like(self, path: str) -> dict[str, bool]:
        """Return every path in history with this last name, and whether a file has it now."""
        name = path.rpartition("/")[2]
        if name not in self._namesakes:
            lasts = {path: self._stored.changes_to(path, 1) for path in self._stored.paths_named(name)}
            self._namesakes[name] = {
                path: self.exists(path) or not (last[0].status == "deleted" or self._was_renamed(path))
                for path, last in lasts.items()
                if last
            }
        return self._namesakes[name]

    def _under(self, name: str) -> list[FileChange]:
        """List the changes to whatever had this name at the time."""
        if name not in self._by_name:
            self._by_name[name] = self._stored.changes_to(name)
        return self._by_name[name]


def _is_arrival(change: FileChange) -> bool:
    return bool(change.other) and change.status != "deleted"


def _is_departure(change: FileChange) -> bool:
    return bool(change.other) and change.status == "deleted"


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
