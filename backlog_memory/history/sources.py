"""Reading source files from the work tree."""

import os
from collections.abc import Iterator
from pathlib import Path

from backlog_memory.base.text import readable
from backlog_memory.git.repo import Repo
from backlog_memory.history import lines

_MAX_BYTES = 2_000_000
_MAX_UNTRACKED = 2_000


def read_source(file: Path) -> bytes | None:
    """Read a file of the work tree, or return None if no plain file is there. A link is never followed."""
    if os.path.islink(file) or not os.path.isfile(file):
        return None
    with open(file, "rb") as opened:
        return opened.read(_MAX_BYTES)


def untracked_sources(repo: Repo) -> Iterator[tuple[str, bytes]]:
    """Yield the path and the content of each source file that git neither tracks nor ignores."""
    for path in repo.fields("ls-files", "-z", "--others", "--exclude-standard")[:_MAX_UNTRACKED]:
        if (content := read_source(repo.root / path)) and lines.is_traceable(path, content):
            yield readable(path), content
