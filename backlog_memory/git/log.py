"""The one parser of `git log`, and ranges of commits."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from backlog_memory.base.errors import GitError, UsageError
from backlog_memory.base.text import readable
from backlog_memory.git import runner
from backlog_memory.git.changes import RAW_DIFF, Change, read_change
from backlog_memory.git.repo import Repo

_FORMAT = "--format=%H,%P,%ct,%at,%aN%n%B"
_YEAR_3000 = 32_503_680_000


class Commit(NamedTuple):
    id: str
    parents: list[str]
    time: int  # 0 if git cannot read the date
    authored: int
    message: str
    changes: list[Change]
    author: str = ""  # the name alone

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]


def read(repo: Repo, *options: str, pathspecs: Iterable[str] = (), stdin: bytes = b"") -> list[Commit]:
    """Return what `git log` lists with these options and revisions. `-M` finds renames, and `-s` spares the changes."""
    if "HEAD" in options and not repo.has_commits():
        return []
    return _parse(repo.run(*_arguments(options, pathspecs), stdin=stdin))


def begin(repo: Repo, *options: str, stdin: bytes = b"") -> Callable[[], list[Commit]]:
    """Start a long `read`, for a caller with other work to do meanwhile."""
    output = runner.start_long(repo.checkout, _arguments(options, ()), stdin)
    return lambda: _parse(output())


def walk(repo: Repo, revisions: Sequence[str], pathspecs: Sequence[str]) -> list[Commit]:
    """List every commit that changes these paths, oldest first. A merge is listed once for each parent."""
    options = ("--reverse", "--topo-order", "--full-history", "--diff-merges=separate", *revisions)
    return _parse(runner.walk(repo.checkout, _arguments(options, pathspecs)))


def _arguments(options: Sequence[str], pathspecs: Iterable[str]) -> list[str]:
    changes = ("-z",) if "-s" in options else RAW_DIFF  # after --raw, git would read every tree even with -s
    return ["log", *changes, "--no-notes", _FORMAT, *options, "--", *pathspecs]


def _parse(output: str) -> list[Commit]:
    """Parse a log.

    NUL is the only separator, since it is the one character that neither a message nor a path can hold.
    """
    found: list[Commit] = []
    fields = iter(output.split("\0"))
    for field in fields:
        if field.startswith((":", "\n:")):
            found[-1].changes.append(read_change(field, fields))
        elif field.strip():
            head, _, message = readable(field).replace("\r\n", "\n").lstrip("\n").partition("\n")
            commit_id, parents, time, authored, author = head.split(",", 4)
            found.append(Commit(commit_id, parents.split(), _seconds(time), _seconds(authored), message, [], author))
    return found


def _seconds(stamp: str) -> int:
    """Read a commit's time. Imported histories hold dates that are empty, negative or beyond any calendar."""
    return int(stamp) if stamp.isdecimal() and int(stamp) < _YEAR_3000 else 0


def parse_range(repo: Repo, text: str) -> tuple[str | None, str]:
    """Return the two ends of `A..B` as commit ids. A start of all zeros, as CI gives for a new branch, is None."""
    start, dots, end = text.replace("...", "..").partition("..")
    if not dots:
        raise UsageError("A range has the form A..B, such as origin/main..HEAD.")
    from_nothing = len(start) >= 40 and not start.strip("0")
    return None if from_nothing else _commit(repo, start), _commit(repo, end)


def _commit(repo: Repo, revision: str) -> str:
    found = repo.commit_id(revision or "HEAD")
    if not found:
        raise GitError(
            f"This clone has no commit {revision!r}. Fetch it; a shallow clone needs `git fetch --unshallow`."
        )
    return found
