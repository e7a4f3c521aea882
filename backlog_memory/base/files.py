"""Files: reading, atomic writes, a lock between processes, and finding the checkout that holds one."""

import errno
import os
import sys
import time
from _thread import get_ident
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from backlog_memory.base.errors import BusyError, FileInUseError
from backlog_memory.base.text import decode

LOCK_PATIENCE_SECONDS = 120
READER_PATIENCE_SECONDS = 3
_WINDOWS_IN_USE = (5, 32, 33)  # access denied, which is what an open target gives; a sharing and a lock violation
_SETTLED_NS = 2_000_000_000  # the coarsest time stamps in use, on FAT

FileVersion = tuple[int, int, int]  # change time, modification time and size
_VERSION_OF = attrgetter("st_ctime_ns", "st_mtime_ns", "st_size")

_held_locks: set[tuple[Path, int]] = set()
_listings: dict[Path, tuple[tuple[int, int], list[str]]] = {}

STATE_FOLDER = "backlog-memory"
LAUNCHER = "backlog-memory"


def data_path(*parts: str) -> Path:
    """Locate a file that ships with the package.

    A wheel carries `hooks/` and `templates/` under `_data/`; a checkout has them at its root.
    """
    package = Path(__file__).parents[1]
    return (package / "_data" if (package / "_data").is_dir() else package.parent).joinpath(*parts)


def read_bytes(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return None


def read_text(path: Path) -> str:
    """Return the file's text, or an empty string if there is no such file."""
    return decode(read_bytes(path) or b"")


def write_atomic(path: Path, data: bytes, mode: int | None = None, *, durable: bool = True) -> None:
    """Replace a file in one step.

    Readers see the old file or the new one, whatever happens to this process or the disk's free space.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    with suppress(FileNotFoundError):
        mode = mode or path.stat().st_mode & 0o777
    scratch = path.with_name(f".{path.name}.{os.getpid()}.{get_ident()}.tmp")
    try:
        scratch.unlink(missing_ok=True)
        with scratch.open("xb") as file:
            file.write(data)
            file.flush()
            if durable:  # through a power cut too, which costs a millisecond or more
                os.fsync(file.fileno())
        if mode is not None:
            scratch.chmod(mode)
        replace(scratch, path)
    except FileInUseError:
        raise
    except OSError as error:
        error.filename = str(path)
        raise
    finally:
        with suppress(OSError):
            scratch.unlink()


def replace(source: Path, target: Path) -> None:
    """Rename a file, over the target if there is one."""
    _once_closed(lambda: os.replace(source, target), lambda: target if target.exists() else source)


def remove(path: Path) -> None:
    """Delete a file, if it is there."""
    _once_closed(lambda: path.unlink(missing_ok=True), lambda: path)


def _once_closed(change: Callable[[], None], culprit: Callable[[], Path]) -> None:
    """Make a change, and wait out the readers for which Windows refuses it: an editor, a virus scanner, or us.

    Python raises that as a PermissionError, which callers would take for a read-only folder.
    """
    for _ in _attempts(READER_PATIENCE_SECONDS):
        try:
            return change()
        except PermissionError as error:
            if getattr(error, "winerror", None) not in _WINDOWS_IN_USE:
                raise
    raise FileInUseError(
        f"{culprit()} is open in another program, or is marked read-only. Close it or clear the mark, then try again."
    )


def _attempts(patience: float) -> Iterator[None]:
    """Yield at once, and then after ever longer pauses until the time is up."""
    deadline, pause = time.monotonic() + patience, 0.001
    yield
    while time.monotonic() <= deadline:
        time.sleep(pause)
        pause = min(pause * 2, 0.1)
        yield


def append_line(path: Path, line: str) -> int:
    """Add a line to a log and return the log's size. The leading newline ends a line that a crash tore."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab", buffering=0) as file:
        file.write(f"\n{line}".encode())
        return file.tell()


def is_settled(changed_ns: int) -> bool:
    """Tell whether another change would be sure to get a different time stamp."""
    return time.time_ns() - changed_ns > _SETTLED_NS


def list_folder(folder: Path) -> list[str]:
    """List the names in a folder, remembered for as long as its time stamp vouches for them."""
    try:
        status = folder.stat()
        version = (status.st_mtime_ns, status.st_ctime_ns)
        known = _listings.get(folder)
        if known and known[0] == version:
            return known[1]
        settled = is_settled(max(version))
        names = os.listdir(folder)
    except (FileNotFoundError, NotADirectoryError):
        return []
    if settled:
        _listings[folder] = (version, names)
    return names


def file_versions(folder: Path | None) -> dict[str, FileVersion]:
    """Return the times and the size of each file in a folder, since an edit in place leaves the folder's own as it was.

    In a large backlog this is most of a search's time, hence the relative lookups.
    """
    if not folder or not folder.is_dir():
        return {}
    descriptor = os.open(folder, os.O_RDONLY) if os.stat in os.supports_dir_fd else None
    base, names = "" if descriptor is not None else f"{folder}{os.sep}", list_folder(folder)
    try:
        return {name: _VERSION_OF(os.lstat(base + name, dir_fd=descriptor)) for name in names}
    except FileNotFoundError:  # one was moved meanwhile
        return {name: version for name in names if (version := version_of(folder / name))}
    finally:
        if descriptor is not None:
            os.close(descriptor)


def version_of(path: Path | None) -> FileVersion | None:
    """Return a file's or a folder's own version, or None if it is not there."""
    try:
        return _VERSION_OF(path.lstat()) if path else None
    except (FileNotFoundError, NotADirectoryError):
        return None


def is_read_only(error: OSError) -> bool:
    return error.errno in (errno.EROFS, errno.EACCES, errno.EPERM)


@contextmanager
def locked(path: Path, patience: float = LOCK_PATIENCE_SECONDS, *, creates: bool = True) -> Iterator[None]:
    """Hold an exclusive, re-entrant lock. The kernel holds it, so a killed process leaves none behind."""
    if creates:
        path.parent.mkdir(parents=True, exist_ok=True)
    with _holding(path, os.O_RDWR | (os.O_CREAT if creates else 0), patience):
        yield


@contextmanager
def locked_folder(folder: Path, stand_in: Path) -> Iterator[None]:
    """Lock the folder itself, which writes nothing, so that processes in and out of a sandbox exclude each other."""
    with ExitStack() as stack:
        try:
            stack.enter_context(_holding(folder, os.O_RDONLY, LOCK_PATIENCE_SECONDS))
        except OSError:  # Windows and NFS lock only files, and do so for every process alike
            stack.enter_context(locked(stand_in))
        yield


@contextmanager
def _holding(path: Path, flags: int, patience: float) -> Iterator[None]:
    holder = (path, get_ident())
    if holder in _held_locks:
        yield
        return
    descriptor = os.open(path, flags, 0o666)
    try:
        _wait_for_lock(descriptor, path, patience)
        _held_locks.add(holder)
        yield
    finally:
        _held_locks.discard(holder)
        os.close(descriptor)


def _wait_for_lock(descriptor: int, path: Path, patience: float) -> None:
    if not any(_try_lock(descriptor) for _ in _attempts(patience)):
        raise BusyError(f"Another process has held {path} for two minutes. Let it finish, then try again.")


def _try_lock(descriptor: int) -> bool:
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    return True


class Checkout(NamedTuple):
    root: Path
    git_dir: Path

    @property
    def common_dir(self) -> Path:
        """The git folder that all worktrees share."""
        common = read_text(self.git_dir / "commondir").strip()
        return (self.git_dir / common).resolve() if common else self.git_dir

    @property
    def is_bare(self) -> bool:
        """True also for a folder whose `.git` only points at a bare repository, beside its worktrees."""
        settings = ("".join(line.split()) for line in read_text(self.git_dir / "config").splitlines())
        return "bare=true" in settings


def is_git_folder(folder: Path) -> bool:
    return (folder / "HEAD").is_file() and (folder / "objects").is_dir()


def find_checkout(start: Path) -> Checkout | None:
    for folder in (start, *start.parents):
        marker = folder / ".git"
        if marker.is_file():
            return Checkout(folder, (folder / read_text(marker).partition("gitdir:")[2].strip()).resolve())
        if (marker / "HEAD").exists():
            return Checkout(folder, marker)
    return None
