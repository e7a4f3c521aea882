"""The one parser of `git log`, and ranges of commits."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from backlog_memory.base.errors import GitError, UsageError
from backlog_memory.git import runner
from backlog_memory.git.changes import RAW_DIFF, Change, read_change
from backlog_memory.git.repo import Repo

_FORMAT = "--format=%ct %at %H %P%n%B"


class Commit(NamedTuple):
    id: str
    parents: list[str]
    time: int
    authored: int
    message: str
    changes: list[Change]

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]


def read(repo: Repo, *options: str, pathspecs: Iterable[str] = (), stdin: bytes = b"") -> list[Commit]:
    """What `git log` lists with these options and revisions. `-M` finds renames, and `-s` spares the changes."""
    if "HEAD" in options and not repo.has_commits():
        return []
    return _parse(repo.run(*_arguments(options, pathspecs), stdin=stdin))


def begin(repo: Repo, *options: str) -> Callable[[], list[Commit]]:
    """`read`, for a caller with other work to do meanwhile."""
    output = repo.begin(*_arguments(options, ()))
    return lambda: _parse(output())


def walk(repo: Repo, revisions: Sequence[str], pathspecs: Sequence[str]) -> list[Commit]:
    """Every commit that changes these paths, oldest first. A merge is compared with its first parent."""
    options = ("--reverse", "--topo-order", "--full-history", "--diff-merges=first-parent", *revisions)
    return _parse(runner.walk(repo.checkout, _arguments(options, pathspecs)))


def _arguments(options: Sequence[str], pathspecs: Iterable[str]) -> list[str]:
    changes = ("-z",) if "-s" in options else RAW_DIFF  # after --raw, git would read every tree even with -s
    return ["log", *changes, "--no-notes", _FORMAT, *options, "--", *pathspecs]


def _parse(output: str) -> list[Commit]:
    """NUL is the only separator, since it is the one character that neither a message nor a path can hold."""
    found: list[Commit] = []
    fields = iter(output.split("\0"))
    for field in fields:
        if field.startswith((":", "\n:")):
            found[-1].changes.append(read_change(field, fields))
        elif field.strip():
            head, _, message = field.lstrip("\n").partition("\n")
            time, authored, commit_id, *parents = head.split()
            found.append(Commit(commit_id, parents, int(time), int(authored), message, []))
    return found


def parse_range(repo: Repo, text: str) -> tuple[str | None, str]:
    """The two ends of `A..B` as commit ids. A start of all zeros, as CI gives for a new branch, is None."""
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
