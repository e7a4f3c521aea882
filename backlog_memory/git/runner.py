"""Starting git. Every call has the same environment, and a failure is an error with git's own cause."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import IO, TYPE_CHECKING

from backlog_memory.base.errors import GitError
from backlog_memory.base.files import Checkout, find_checkout
from backlog_memory.base.text import decode, one_line, shorten

if TYPE_CHECKING:
    from subprocess import Popen

_VARIABLES = {
    # An editor that runs `git --literal-pathspecs push` hands that on to the hooks.
    **{f"GIT_{kind}_PATHSPECS": "0" for kind in ("LITERAL", "GLOB", "NOGLOB", "ICASE")},
    # A partial clone would reach for the network. The second stops a git that is too old to know the first.
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "none",
    "GIT_NO_REPLACE_OBJECTS": "1",  # a push sends the real commits
    "GIT_REF_PARANOIA": "1",  # an older git passes over a broken ref in silence
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_DIFF_OPTS": "",
    "GIT_FLUSH": "0",  # or a log arrives in as many pieces as it has commits
}
# Settings of the user's that would change what is parsed here, or refuse a file for its line endings.
_SETTINGS = (
    "color.ui=false",
    "core.quotePath=false",
    "core.safecrlf=false",
    "diff.autoRefreshIndex=false",  # or `git diff` locks and writes the index
    "diff.relative=false",
    "i18n.logOutputEncoding=UTF-8",
    "log.follow=false",
    "log.showRoot=true",
    "log.showSignature=false",
)


def _command(args: Sequence[str]) -> list[str]:
    return ["git", *(word for setting in _SETTINGS for word in ("-c", setting)), *args]


def _variables(checkout: Checkout) -> dict[str, str]:
    """Return the environment for git.

    Git tells a hook which repository and index it is about. Those must not reach another worktree or a submodule.
    """
    own = {"GIT_DIR": checkout.git_dir, "GIT_WORK_TREE": checkout.root, "GIT_INDEX_FILE": checkout.git_dir / "index"}
    if checkout.root == checkout.git_dir:  # for its objects alone
        return _VARIABLES | {name: str(path) for name, path in own.items()} | {"GIT_INDEX_FILE": "no-such-index"}
    if own.keys() & os.environ.keys() and find_checkout(Path.cwd().resolve()) != checkout:
        return _VARIABLES | {name: str(path) for name, path in own.items()}
    return _VARIABLES


def _failure(args: Sequence[str], complaint: str) -> GitError:
    command = next(word for word in args if not word.startswith("-") and "=" not in word)
    return GitError(f"git {command} failed: {shorten(one_line(complaint), 300) or 'it gave no reason'}")


def start(
    checkout: Checkout, args: Sequence[str], files: "tuple[IO[bytes], IO[bytes]] | None" = None
) -> "Popen[bytes]":
    """Start git with pipes, or with these files as its input and its output."""
    from subprocess import PIPE, Popen

    environment = os.environ | _variables(checkout)
    stdin, stdout = files or (PIPE, PIPE)
    try:
        return Popen(_command(args), cwd=checkout.root, env=environment, stdin=stdin, stdout=stdout, stderr=PIPE)
    except FileNotFoundError:
        cause = "git is not on PATH. Install it" if checkout.root.is_dir() else f"{checkout.root} is gone. Restore it"
        raise GitError(f"{cause}, then try again.") from None


def call(checkout: Checkout, args: Sequence[str], stdin: bytes, accepted: Sequence[int]) -> tuple[int, bytes]:
    return finish(start(checkout, args), args, stdin, accepted)


def finish(process: "Popen[bytes]", args: Sequence[str], stdin: bytes, accepted: Sequence[int]) -> tuple[int, bytes]:
    """Return the exit status, if it is one of those accepted, and the output."""
    output, complaint = process.communicate(stdin)
    if process.returncode not in accepted:
        raise _failure(args, decode(complaint))
    return process.returncode, output


def as_text(output: bytes) -> str:
    """Decode what git printed. A path may be any bytes, and has to go back to git as it came."""
    return output.decode("utf-8", "surrogateescape")


def start_long(checkout: Checkout, args: Sequence[str], stdin: bytes) -> Callable[[], bytes]:
    """Start a command whose output would fill a pipe, and so stall it, while the caller does other work.

    The caller has to call the result, which waits for the output.
    """
    from tempfile import TemporaryFile

    output = TemporaryFile()  # noqa: SIM115 - closed by `collect`
    with TemporaryFile() as given:
        given.write(stdin)
        given.seek(0)
        process = start(checkout, args, (given, output))

    def collect() -> bytes:
        with output:
            finish(process, args, b"", accepted=(0,))
            output.seek(0)
            return output.read()

    return collect


def walk(checkout: Checkout, args: Sequence[str]) -> str:
    """Run a scan of history through GitPython. These are long enough that importing it does not show."""
    from git import Git

    status, output, complaint = Git(checkout.root).execute(
        _command(args),
        env=_variables(checkout),
        with_extended_output=True,
        with_exceptions=False,
        stdout_as_string=False,
        strip_newline_in_stdout=False,
    )
    if status:
        raise _failure(args, complaint)
    return as_text(bytes(output))
