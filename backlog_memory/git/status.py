"""The work tree as git sees it: what is not committed, and which line endings it expects."""

import os
import posixpath
from collections.abc import Iterator
from contextlib import suppress

from backlog_memory.base.errors import GitError
from backlog_memory.base.text import encode
from backlog_memory.git.repo import Change, Repo

_STATUS = ("status", "--porcelain=v2", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=all")
_FILTER_KEYS = ("clean", "process", "required")

LF, CRLF = "\n", "\r\n"
_OFF = ("false", "no", "off", "0")


def uncommitted(repo: Repo, *pathspecs: str, run_filters: bool = True) -> list[Change]:
    """List the staged, unstaged and untracked files, each with HEAD's blob. The new side is on disk, and has none.

    Someone else's worktree is read without `run_filters`, so that none of its programs is started.
    """
    drivers = set() if run_filters else repo.filter_drivers("clean")
    settings = [f"filter.{driver}.{key}=" for driver in drivers for key in _FILTER_KEYS]
    settings += [] if run_filters else ["core.fsmonitor=false"]
    rows = repo.fields(*(word for setting in settings for word in ("-c", setting)), *_STATUS, "--", *pathspecs)
    states = list(_parse_status(rows))
    if repo.operation() not in (None, "bisect"):  # what is only staged came with the merge
        states = [(state, change) for state, change in states if not state.endswith(".")]
    doubtful = [change.path for state, change in states if state == ".M"]
    untouched = _only_unfiltered(repo, doubtful) if drivers else set()
    changes: dict[str, Change] = {}
    for _, change in states:
        if change.path not in untouched:
            changes.setdefault(change.path, change)
    return sorted(changes.values())


def _parse_status(rows: list[str]) -> Iterator[tuple[str, Change]]:
    for row in rows:
        if row.startswith("1 "):
            _, state, _, mode, _, _, blob, _, path = row.split(" ", 8)
        elif row.startswith("u "):
            _, state, _, _, mode, _, _, _, blob, _, path = row.split(" ", 10)
        elif row.startswith("? ") and not row.endswith("/"):  # a folder is a repository, or a worktree, of its own
            state, mode, blob, path = "??", "", "", row[2:]
        else:
            continue
        yield state, Change(path, blob if mode.startswith("100") else None, None)


def _only_unfiltered(worktree: Repo, paths: list[str]) -> set[str]:
    """Find the files that only look changed.

    With its filter off, a file such as Git LFS's looks changed. It is not, unless it is newer than the index.
    """
    older = []
    for path in paths:
        with suppress(OSError):
            if (worktree.root / path).lstat().st_mtime_ns <= (worktree.git_dir / "index").stat().st_mtime_ns:
                older.append(path)
    if not older:
        return set()
    question = ("-c", "core.fsmonitor=false", "check-attr", "-z", "--stdin", "filter")
    answers = worktree.fields(*question, stdin=encode("\0".join(older)))
    values = zip(answers[::3], answers[2::3], strict=True)
    return {path for path, driver in values if driver not in ("unspecified", "unset")}


class LineEndings:
    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self._known: dict[tuple[str, str], str | None] = {}

    def model_for(self, path: str, old: bytes) -> bytes:
        """Return what `encode` should make a file like: its old bytes, or if it has no lines yet, what git expects."""
        return old if b"\n" in old or b"\r" in old else (self.expected(path) or LF).encode()

    def expected(self, path: str) -> str | None:
        """Return the ending that a checkout would give a text file, or None if git converts nothing there."""
        folder, name = posixpath.split(path)
        kind = folder, posixpath.splitext(name)[1] or name  # one `sync` can make thousands of memories
        if kind not in self._known:
            try:
                self._known[kind] = self._ask(path)
            except GitError:  # no reason to turn a note away
                self._known[kind] = None
        return self._known[kind]

    def _ask(self, path: str) -> str | None:
        answer = self._repo.begin("check-attr", "-z", "text", "eol", "--", path)
        try:
            rows = self._repo.ask("config", "--get-regexp", r"^core\.(autocrlf|eol)$") or ""
        finally:
            text, eol = answer().split("\0")[2::3]
        settings = {key: value if space else "true" for key, space, value in (r.partition(" ") for r in rows.split(LF))}
        return _ending(text, eol, settings.get("core.autocrlf", "").lower(), settings.get("core.eol", "").lower())


def _ending(text: str, eol: str, autocrlf: str, core_eol: str) -> str | None:
    """Apply git's order of precedence: the attributes, then `core.autocrlf`, then `core.eol` for declared text."""
    named = {"lf": LF, "crlf": CRLF}
    if text == "unset":
        return None
    if eol in named:
        return named[eol]
    if autocrlf and autocrlf not in _OFF:
        return LF if autocrlf == "input" else CRLF
    return named.get(core_eol, os.linesep) if text in ("set", "auto") else None
