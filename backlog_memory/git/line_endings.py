"""The line endings that git expects in the work tree. With `core.safecrlf` it refuses to add a file that has others."""

import os
import posixpath

from backlog_memory.base.errors import GitError
from backlog_memory.git.repo import Repo

LF, CRLF = "\n", "\r\n"
_OFF = ("false", "no", "off", "0")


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
