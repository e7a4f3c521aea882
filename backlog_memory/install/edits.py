"""Changes to files that are not ours: previewed, made only when they differ, and reversible. And our blocks in them."""

import json
import os
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from backlog_memory.base.errors import RefusedError
from backlog_memory.base.files import data_path, read_bytes, read_text, remove, write_atomic
from backlog_memory.base.text import decode, encode, split_lines, with_final_newline
from backlog_memory.git.repo import Repo
from backlog_memory.git.status import CRLF, LineEndings

OPENING, CLOSING = "# >>> backlog-memory", "# <<< backlog-memory"
# With `/bin/sh`, pre-commit on Windows would look for a file of that name.
SHEBANG = "#!/usr/bin/env sh\n"
EXECUTABLE = 0o755
READ_INPUT = ("post-rewrite", "pre-push")

_LFS_HOOKS = ("post-checkout", "post-commit", "post-merge", "pre-push")
_LFS_FUNCTION = "backlog_memory_lfs"
_TRACKED_OPENING = f"{OPENING} (does nothing for someone who has not installed it)\n"
_LOCAL_OPENING = f"{OPENING} (does nothing in a repository where it is not installed)\n"


def portable_command(arguments: str, otherwise: str = "") -> str:
    """Return a shell command for committed settings, which hold no absolute path.

    For a teammate who has not installed us it runs `otherwise`, and by default succeeds in silence.
    """
    launch = f'[ ! -f "$launcher" ] || sh "$launcher" {arguments} || [ $? = 127 ]'
    if otherwise:
        launch = f'[ -f "$launcher" ] && {{ sh "$launcher" {arguments}; s=$?; [ $s = 127 ] || exit $s; }}; {otherwise}'
    return (
        f"if command -v backlog-memory >/dev/null 2>&1; then backlog-memory {arguments}; "
        f'else launcher="$(git rev-parse --git-common-dir 2>/dev/null)/backlog-memory/backlog-memory"; {launch}; fi'
    )


class Edits:
    """Makes or previews changes to files, and records them for the report and for `uninstall`."""

    def __init__(self, repo: Repo, record: Path, *, dry_run: bool = False, report_to: "Edits | None" = None) -> None:
        self.top = repo.root
        self.dry_run = dry_run
        self.done: list[tuple[str, str]] = []  # what was done, and to what
        self.touched_work_tree = False
        self._reporter = report_to or self
        self._record_path = record
        self._git_folder = repo.common_dir
        self._endings = LineEndings(repo)
        self._planned: dict[Path, str | None] = {}

    def read(self, path: Path) -> str | None:
        if path in self._planned:
            return self._planned[path]
        data = read_bytes(path)
        return None if data is None else decode(data)

    def note(self, verb: str, subject: str | Path) -> None:
        top, done = self._reporter.top, self._reporter.done
        if isinstance(subject, Path):
            subject = (subject.relative_to(top) if subject.is_relative_to(top) else subject).as_posix()
        if subject not in (known for _, known in done):
            done.append((verb, subject))

    def write(self, path: Path, text: str | None, mode: int | None = None) -> None:
        """Write a file. None deletes the file. One that is given a mode is a script."""
        old, was = self.read(path), read_bytes(path) or b""
        name = self._name_in_git(path)
        like = b"" if mode else self._endings.model_for(name, was) if name and text != old else was  # `sh` needs LF
        is_whole = not mode or path in self._planned or (os.access(path, os.X_OK) and b"\r\n" not in was)
        if text == old and is_whole:
            return
        self.note(_verb(old, text), path)
        self._reporter.touched_work_tree |= bool(name)
        if self.dry_run:
            self._planned[path] = text
        elif text is None:
            remove(path)
        else:
            write_atomic(path, encode(text, like), mode)
        if text is None:
            self._unpin_endings(path)
        elif mode:
            self._pin_endings(path)

    def _name_in_git(self, path: Path) -> str | None:
        """Return a file's path as git spells it, or None if it is outside the work tree."""
        is_inside = path.is_relative_to(self.top) and not path.is_relative_to(self._git_folder)
        return path.relative_to(self.top).as_posix() if is_inside else None

    def _pin_endings(self, script: Path) -> None:
        """Keep a script's LF where git would check it out with CRLF, which `sh` cannot read."""
        name, file = self._name_in_git(script), script.with_name(".gitattributes")
        if name and self._endings.expected(name) == CRLF:
            text = self.read(file) or ""
            if _pin(script) not in text.splitlines():
                self.write(file, f"{with_final_newline(text)}{_pin(script)}\n")

    def _unpin_endings(self, script: Path) -> None:
        lines = split_lines(self.read(file := script.with_name(".gitattributes")) or "")
        kept = [line for line in lines if line.rstrip() != _pin(script)]
        if kept != lines:
            self.write(file, "".join(kept) or None)

    def real(self, path: Path) -> Path:
        """Resolve a path through a link such as CLAUDE.md -> AGENTS.md, which has to stay a link."""
        real = Path(os.path.realpath(path))
        if not real.is_relative_to(self.top):
            raise RefusedError(
                f"{path} links to a place outside the repository. Make it a real file, or edit it by hand."
            )
        return real

    def change(self, path: Path, transform: Callable[[str], str], mode: int | None = None) -> None:
        """Edit one of the user's files, and remember how it was."""
        path = self.real(path)
        old = self.read(path)
        new = transform(old or "")
        if new == (old or ""):
            return
        record, name = self._record(), path.relative_to(self.top).as_posix()
        earlier = record.get(name)
        record[name] = [earlier[0] if earlier and earlier[1] == old else old, new]
        self.write(path, new, mode)
        if not self.dry_run:
            write_atomic(self._record_path, json.dumps({"version": 1, "files": record}).encode())

    def revert(self, path: Path, strip: Callable[[str], str]) -> None:
        """Put a file back as it was. If someone has edited it since, `strip` takes out just our part."""
        path = Path(os.path.realpath(path))
        text = self.read(path) if path.is_relative_to(self.top) else None
        if text is None or (stripped := strip(text)) == text:
            return
        before, after = self._record().get(path.relative_to(self.top).as_posix(), (None, None))
        is_exact = text == after and strip(before or "") == (before or "")
        remainder = stripped if stripped.strip() else None
        self.write(path, before if is_exact else remainder)
        with suppress(OSError):
            if not self.dry_run and not path.exists():
                os.removedirs(path.parent)  # those that it leaves empty

    def _record(self) -> dict[str, list[str | None]]:
        try:
            return dict(json.loads(read_text(self._record_path))["files"])
        except (ValueError, KeyError):
            return {}


def _pin(script: Path) -> str:
    return f"/{script.name} text eol=lf"


def _verb(old: str | None, new: str | None) -> str:
    if new is None:
        return "remove"
    return "create" if old is None else "update"


def block_span(text: str, opening: str, closing: str) -> tuple[int, int] | None:
    start = text.find(opening)
    end = text.find(closing, start) if start >= 0 else -1
    return (start, text.find("\n", end) + 1 or len(text)) if end >= 0 else None


def with_block(text: str, block: str, opening: str, closing: str) -> str:
    """Return the text with our block, in its old place or else at the end."""
    if span := block_span(text, opening, closing):
        return text[: span[0]] + block + text[span[1] :]
    return f"{with_final_newline(text)}\n{block}" if text else block


def without_block(text: str, opening: str, closing: str) -> str:
    span = block_span(text, opening, closing)
    if not span:
        return text
    head = text[: span[0]]
    return (head[:-1] if head.endswith("\n\n") else head) + text[span[1] :]


def template(name: str) -> str:
    return data_path("hooks", name).read_text("utf-8")


def local_block(hook: str, *, switch: str | None, with_lfs: bool) -> str:
    """Write our block for the files that git starts.

    `switch` is the variable that turns a hook manager off, and us with it.
    """
    call = template("call").replace("@HOOK@", hook)
    call = call.replace("@SWITCH@", switch) if switch else re.sub(r".*@SWITCH@.*\n", "", call)
    parts = [_LOCAL_OPENING, call, _invocation("backlog_memory", hook)]
    if with_lfs and hook in _LFS_HOOKS:
        parts += [template("call-lfs"), _invocation(_LFS_FUNCTION, hook)]
    return f"{''.join(parts)}{CLOSING}\n"


def tracked_block(hook: str) -> str:
    """Write our block for the files that a team shares. It steps aside where a local block has run before it."""
    return f"{_TRACKED_OPENING}{template('call-tracked')}{_invocation('backlog_memory', hook)}{CLOSING}\n"


def _invocation(function: str, hook: str) -> str:
    call = f'{function} {hook} "$@"'
    return template("with-input").replace("@CALL@", call) if hook in READ_INPUT else f"{call} || exit\n"


def has_tracked_block(script: str) -> bool:
    return _TRACKED_OPENING.rstrip() in script


def stands_in_for_lfs(script: str) -> bool:
    return _LFS_FUNCTION in script


def with_hook_block(script: str, block: str) -> str:
    """Put our block in its old place, or else first, ahead of any `exit` and of lint-staged's stash."""
    if span := block_span(script, OPENING, CLOSING):
        return script[: span[0]] + block + script[span[1] :]
    if not script.startswith("#!"):
        return block + script
    shebang, _, rest = script.partition("\n")
    return f"{shebang}\n{block}{rest}"


def without_hook_block(script: str) -> str:
    span = block_span(script, OPENING, CLOSING)
    return script[: span[0]] + script[span[1] :] if span else script
