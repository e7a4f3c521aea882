"""Remarks on stderr, progress bars, GitHub's annotations, and the name by which this user can run us."""

import os
import shlex
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import TypeVar

from backlog_memory.base.files import LAUNCHER, STATE_FOLDER, find_checkout, is_read_only
from backlog_memory.base.text import printable

PROGRAM = "backlog-memory"
_WORTH_A_BAR = 200

T = TypeVar("T")

_warned: set[str] = set()
_collected: ContextVar[list[str] | None] = ContextVar("collected", default=None)


def command_name() -> str:
    """Return the command that runs us here.

    Someone who installed us through pre-commit has no `backlog-memory` on PATH.
    """
    folders = os.get_exec_path()
    if os.environ.get("PRE_COMMIT"):  # the runner put our private environment on PATH, for this process only
        folders = [folder for folder in folders if Path(folder) != Path(sys.executable).parent]
    script = f"{PROGRAM}.exe" if os.name == "nt" else PROGRAM  # `shutil.which` would load three compressors
    if any(os.path.isfile(f"{folder}/{script}") and os.access(f"{folder}/{script}", os.X_OK) for folder in folders):
        return PROGRAM
    checkout = find_checkout(Path.cwd())
    if checkout and (launcher := checkout.common_dir / STATE_FOLDER / LAUNCHER).is_file():
        return shlex.quote(launcher.as_posix())
    return f"{shlex.quote(Path(sys.executable).as_posix())} -m backlog_memory"


def runnable(message: str) -> str:
    """Return our message, with each quoted command spelled so that it works here."""
    quoted = f"`{PROGRAM} "
    return message.replace(quoted, f"`{command_name()} ") if quoted in message else message


def say(message: str) -> None:
    line, lines = printable(runnable(message)), _collected.get()
    if lines is None:
        print(line, file=sys.stderr)
    elif line not in lines:
        lines.append(line)


@contextmanager
def collecting() -> Iterator[list[str]]:
    """Keep what this thread says for a caller that cannot see stderr, with the warnings that others have had."""
    lines: list[str] = []
    token = _collected.set(lines)
    try:
        yield lines
    finally:
        _collected.reset(token)


def remark(message: str) -> None:
    """Print a message under our name, as hooks and errors need, where other programs speak too."""
    say(f"{PROGRAM}: {message}")


def warn_once(message: str) -> None:
    if message not in _warned or _collected.get() is not None:
        _warned.add(message)
        remark(f"warning: {message}")


@contextmanager
def unless_read_only(warning: str = "") -> Iterator[None]:
    """Skip upkeep of the git folder where an agent's sandbox forbids it."""
    try:
        yield
    except OSError as error:
        if not is_read_only(error):
            raise
        if warning:
            warn_once(f"the git folder is read-only here, so {warning}")


def missing_extra(extra: str) -> str:
    return (
        f'This needs the [{extra}] extra. Install it from a checkout with `pip install ".[{extra}]"`, '
        f'or with `pip install "backlog-memory[{extra}] @ git+URL"`.'
    )


def progress(items: Sequence[T], label: str, worth_it: int = _WORTH_A_BAR) -> Iterable[T]:
    if len(items) < worth_it or not sys.stderr.isatty():
        return items
    from rich.console import Console
    from rich.progress import track

    return track(items, description=label, console=Console(stderr=True), transient=True)


def annotation(level: str, message: str, **properties: object) -> str:
    said = ",".join(f"{name}={_escaped(str(value), ':,')}" for name, value in properties.items())
    return f"::{level}{' ' if said else ''}{said}::{_escaped(message)}"


def _escaped(text: str, special: str = "") -> str:
    return "".join(f"%{ord(char):02X}" if char in "%\r\n" + special else char for char in text)
