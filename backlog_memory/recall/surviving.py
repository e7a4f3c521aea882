"""Whose lines a file still has. Blame is slow, and changes only with the file's last commit, so it is kept."""

import sqlite3
from collections import Counter
from contextlib import suppress

from backlog_memory.base.text import short_hash
from backlog_memory.git.blame import blame
from backlog_memory.git.repo import Repo
from backlog_memory.recall.file import File


def lines_by_commit(repo: Repo, file: File) -> dict[str, int]:
    """At HEAD, counting the lines that say something."""
    sweeps = _sweeps(file)
    version = short_hash(" ".join([*(touch.commit for touch in file.touches), *sweeps]))
    kept = file.db.execute("SELECT lines FROM blames WHERE path = ? AND version = ?", (file.path, version)).fetchone()
    if kept:
        return {commit: int(count) for commit, count in map(str.split, kept[0].splitlines())}
    lines = blame(repo, file.path, "HEAD", ignoring=sweeps)
    counts = Counter(line.commit or "" for line in lines if any(map(str.isalnum, line.text)))
    listed = "\n".join(f"{commit} {count}" for commit, count in counts.items())
    with suppress(sqlite3.OperationalError), file.db:  # a read-only index only makes the next answer slower
        file.db.execute("INSERT OR REPLACE INTO blames VALUES (?, ?, ?)", (file.path, version, listed))
    return counts


def writer_of(repo: Repo, file: File, number: int) -> str | None:
    """The commit that wrote a line of the file as it is in the work tree, or None if none has yet."""
    revision = [] if (repo.root / file.path).exists() else ["HEAD"]  # as outside a sparse checkout
    return blame(repo, file.path, f"-L{number},{number}", *revision, ignoring=_sweeps(file))[0].commit


def _sweeps(file: File) -> list[str]:
    return [touch.commit for touch in file.touches if touch.swept and touch.status == "edited"]
