"""The two places where a backlog's files are read and changed: the work tree and git's index.

Paths are relative to the backlog folder and use forward slashes.
"""

import os
import posixpath
import stat
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Protocol

from backlog_memory.base import console
from backlog_memory.base.errors import RefusedError
from backlog_memory.base.files import list_folder, read_bytes, remove, replace, write_atomic
from backlog_memory.base.text import decode, encode, readable
from backlog_memory.git.repo import Repo, literal
from backlog_memory.git.status import LineEndings

MAX_FILE_BYTES = 5 * 1024 * 1024
NOT_TEXT = "is neither UTF-8 nor UTF-16 with a byte order mark. Save it as UTF-8."
_NEVER_COMMITTED = ("memory/.context.md", "memory/.local/")


class Tree(Protocol):
    """What the work tree and the index have in common."""

    def names(self, folder: str) -> list[str]:
        """List the files and folders directly in a folder."""

    def exists(self, path: str) -> bool: ...

    def read(self, path: str) -> str | None:
        """Read a file, or return None if absent. Raises RefusedError for a link or an oversized file."""

    def write(self, path: str, text: str) -> None: ...

    def move(self, source: str, target: str) -> None: ...

    def remove(self, path: str) -> None: ...


def check_size(path: str, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise RefusedError(f"{path} is over the limit of 5 MB. Move the bulk to another file and cite its path.")


def is_wide(text: str) -> bool:
    return "\0" in text[:4]


def text_of(path: str, data: bytes) -> str:
    """Decode one of the backlog's files, and name it if it is not valid."""
    check_size(path, len(data))
    if is_wide(text := decode(data)):
        raise RefusedError(f"{path} {NOT_TEXT}")
    if readable(text) != text:
        console.warn_once(f"{path} is not valid UTF-8. Its bytes are kept, and shown as \ufffd. Save it as UTF-8.")
    return text


def _link_refusal(path: str) -> RefusedError:
    return RefusedError(f"{path} is a symbolic link, which is never followed. Replace it with a real file.")


class WorkTree:
    """A backlog's files on disk. No link is followed out of the repository."""

    def __init__(self, base: Path, boundary: Path, endings: LineEndings | None = None) -> None:
        """`boundary` is the top of the repository, wherever `endings` is given."""
        self.base = base
        self._endings = endings
        self._boundary = boundary
        self._folders: dict[str, Path | None] = {}

    def folder(self, folder: str) -> Path | None:
        """Return where a folder really is, or None if a link leads out of the repository or into `.git`."""
        if folder not in self._folders:
            real = Path(os.path.realpath(self.base / folder))
            safe = real.is_relative_to(self._boundary) and ".git" not in real.relative_to(self._boundary).parts
            self._folders[folder] = real if safe else None
        return self._folders[folder]

    def locate(self, path: str) -> Path:
        return Path(self._locate(path))

    def _locate(self, path: str) -> str:
        """Locate a file as text, because making a Path costs as much as reading a small file."""
        folder, _, name = path.rpartition("/")
        real = self.folder(folder)
        if real is None:
            raise self._outside(folder)
        return f"{real}/{name}"

    def _outside(self, folder: str) -> RefusedError:
        linked = PurePosixPath(folder)
        while linked.name and self.folder(str(linked.parent)) is None:
            linked = linked.parent
        return RefusedError(f"{self.base / linked} links to a place outside the project. Make it a real folder.")

    def names(self, folder: str) -> list[str]:
        real = self.folder(folder)
        if real is None:
            console.warn_once(f"skipped: {self._outside(folder)}")
        return list_folder(real) if real else []

    def exists(self, path: str) -> bool:
        return os.path.lexists(f"{self.base}/{path}")

    def is_checked_out(self, path: str) -> bool:
        """Tell whether a file is on disk: false for a file that a sparse checkout leaves in the index."""
        return True

    def read(self, path: str) -> str | None:
        try:
            file = self._locate(path)
            status = os.lstat(file)
            if stat.S_ISLNK(status.st_mode):
                raise _link_refusal(path)
            check_size(path, status.st_size)
            if not stat.S_ISREG(status.st_mode):
                return None
            with open(file, "rb", buffering=0) as stream:
                return text_of(path, stream.read())
        except (FileNotFoundError, NotADirectoryError):
            return None

    def write(self, path: str, text: str) -> None:
        file = self.locate(path)
        if file.is_symlink():
            raise _link_refusal(path)
        old = read_bytes(file) or b""
        if self._endings and not path.startswith(_NEVER_COMMITTED):
            old = self._endings.model_for(file.relative_to(self._boundary).as_posix(), old)
        write_atomic(file, encode(text, like=old))

    def move(self, source: str, target: str) -> None:
        destination = self.locate(target)
        destination.parent.mkdir(parents=True, exist_ok=True)
        replace(self.locate(source), destination)

    def remove(self, path: str) -> None:
        remove(self.locate(path))


class IndexTree:
    """Changes gather in memory and reach the index in one step, at `flush`."""

    def __init__(self, repo: Repo, location: str) -> None:
        self.repo = repo
        self._location = location
        self._entries: dict[str, dict[str, str]] = {}  # folder, name: "mode blob stage"
        self._updates: list[str] = []
        self.unmerged: dict[str, dict[int, str]] = {}  # path, stage: blob
        self._load(repo.fields("ls-files", "-z", "--stage", "--", literal(location or ".")))

    def _load(self, rows: list[str]) -> None:
        """Read the index's rows.

        Every commit of a task waits for this loop, so it looks a folder up only when the folder changes.
        """
        current, entries = None, dict[str, str]()
        for row in rows:
            entry, _, path = row.partition("\t")
            folder, _, name = path.rpartition("/")
            if entry[-1] != "0":
                self.unmerged.setdefault(path[len(self._location) :], {})[int(entry[-1])] = entry.split()[1]
                continue
            if folder != current:
                current, entries = folder, self._folder(folder[len(self._location) :])
            entries[name] = entry

    def _folder(self, folder: str) -> dict[str, str]:
        if folder not in self._entries:
            self._entries[folder] = {}
            if folder:
                self._put(folder, "")
        return self._entries[folder]

    def _put(self, path: str, entry: str) -> None:
        folder, _, name = path.rpartition("/")
        self._folder(folder)[name] = entry

    def _entry(self, path: str) -> str:
        folder, _, name = path.rpartition("/")
        return self._entries.get(folder, {}).get(name, "")

    def names(self, folder: str) -> list[str]:
        return list(self._entries.get(folder, ()))

    def exists(self, path: str) -> bool:
        return bool(self._entry(path))

    def blob_id(self, path: str) -> str | None:
        return self._entry(path).split()[1] if self.exists(path) else None

    def _bytes(self, path: str) -> bytes | None:
        blob = self.blob_id(path)
        return self.repo.blob(blob) if blob else None

    def read(self, path: str) -> str | None:
        if self._entry(path).startswith("120"):
            raise _link_refusal(path)
        data = self._bytes(path)
        return None if data is None else text_of(path, data)

    def write(self, path: str, text: str) -> None:
        old = self._bytes(path)
        # A new file passes through git's filters, such as autocrlf. An edited blob has already.
        filters = "--no-filters" if old is not None else f"--path={self._location}{path}"
        like = read_bytes(self.repo.root / self._location / path) if old is None else old
        blob = self._store(encode(text, like=like or b""), filters)
        self._set(path, f"{self._entry(path)[:6] or '100644'} {blob} 0")

    def _store(self, data: bytes, filters: str) -> str:
        return self.repo.run("hash-object", "-w", "--stdin", filters, stdin=data).strip()

    def move(self, source: str, target: str) -> None:
        self._set(target, self._entry(source))
        self.remove(source)

    def remove(self, path: str) -> None:
        blob = self.blob_id(path) or next(iter(self.unmerged.pop(path, {}).values()), None)
        if blob:
            folder, _, name = path.rpartition("/")
            self._entries.get(folder, {}).pop(name, None)
            self._updates.append(f"0 {'0' * len(blob)} 0\t{self._location}{path}")

    def mark_conflict(self, path: str, stages: dict[int, str]) -> None:
        self.remove(path)
        for stage, text in stages.items():
            blob = self.unmerged.setdefault(path, {})[stage] = self._store(
                encode(text), f"--path={self._location}{path}"
            )
            self._updates.append(f"100644 {blob} {stage}\t{self._location}{path}")

    def _set(self, path: str, entry: str) -> None:
        self._put(path, entry)
        self.unmerged.pop(path, None)
        self._updates.append(f"{entry}\t{self._location}{path}")

    def flush(self) -> None:
        if self._updates:
            rows = "".join(row + "\0" for row in self._updates)
            self.repo.run("update-index", "-z", "--index-info", stdin=encode(rows))
            self._refresh()
            self._updates.clear()

    def _refresh(self) -> None:
        """Give the new entries their files' times and sizes, without which `git diff-index` calls them changed.

        Git stages nothing here: a file that differs from its entry stays unstaged.
        """
        paths = (row.partition("\t")[2] for row in self._updates)
        folders = [path.rpartition("/")[0] for path in paths if self.exists(path[len(self._location) :])]
        if folders:  # the status is 1 where a sparse checkout leaves the folder out
            self.repo.ask("add", "--refresh", "--", literal(posixpath.commonpath(folders) or "."))


class SparseWorkTree(WorkTree):
    def __init__(self, base: Path, repo: Repo) -> None:
        super().__init__(base, repo.root, LineEndings(repo))
        self._repo = repo

    @cached_property
    def _skipped(self) -> dict[str, str]:
        """The blob of each file that is in the index only."""
        rows = self._repo.fields("ls-files", "-z", "-t", "--stage", "--", literal(self._repo.relative(self.base)))
        entries = (row.partition("\t") for row in rows if row.startswith("S 100"))
        return {
            (self._repo.root / path).relative_to(self.base).as_posix(): meta.split()[2] for meta, _, path in entries
        }

    def is_checked_out(self, path: str) -> bool:
        return path not in self._skipped or super().exists(path)

    def names(self, folder: str) -> list[str]:
        below = (path[len(folder) + 1 :] for path in self._skipped if path.startswith(folder + "/"))
        return list({*super().names(folder), *(path.partition("/")[0] for path in below)})

    def exists(self, path: str) -> bool:
        return path in self._skipped or super().exists(path)

    def read(self, path: str) -> str | None:
        if self.is_checked_out(path):
            return super().read(path)
        return text_of(path, self._repo.blob(self._skipped[path]))

    def move(self, source: str, target: str) -> None:
        """Move a file. The file is checked out first, or git would take its new name for a deleted file."""
        if not self.is_checked_out(source):
            write_atomic(self.locate(source), self._repo.blob(self._skipped[source]))
        super().move(source, target)
        self._skipped.pop(source, None)

    def remove(self, path: str) -> None:
        super().remove(path)
        self._skipped.pop(path, None)
