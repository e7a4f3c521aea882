"""Walks through git history. Each is long enough that importing GitPython, which they use, does not show."""

from collections.abc import Sequence
from typing import NamedTuple

from backlog_memory.base.errors import GitError, UsageError
from backlog_memory.base.text import one_line, readable
from backlog_memory.git.repo import RAW_DIFF, Change, Repo, literal, parse_change

# Settings of the user's that would change the output that is parsed here.
PLAIN_LOG = ("--no-show-signature", "--no-color", "--no-relative", "--no-ext-diff", "--no-textconv")
_START = "\x01\x02"


class Commit(NamedTuple):
    id: str
    parents: list[str]
    changes: list[Change]


def log(repo: Repo, *args: str) -> str:
    from git import Git
    from git.exc import CommandError

    command = ["git", "-c", "log.showRoot=true", "-c", "log.follow=false", "log", *PLAIN_LOG, *args]
    try:
        output = Git(repo.root).execute(command, stdout_as_string=False, strip_newline_in_stdout=False)
    except CommandError as error:
        raise GitError(f"git log failed: {one_line(str(error.stderr))[:300]}") from None
    return bytes(output).decode("utf-8", "surrogateescape")


def commits(repo: Repo, revisions: Sequence[str], pathspecs: Sequence[str]) -> list[Commit]:
    """The commits that change these paths, oldest first. A merge is compared with its first parent."""
    options = ("--reverse", "--topo-order", "--full-history", "--diff-merges=first-parent", f"--format={_START}%H %P")
    found = []
    for record in log(repo, *options, *RAW_DIFF, *revisions, "--", *pathspecs).split(_START)[1:]:
        head, *fields = record.split("\0")
        commit_id, *parents = head.split()
        changes = [parse_change(meta, path) for meta, path in zip(fields[::2], fields[1::2], strict=False)]
        found.append(Commit(commit_id, parents, changes))
    return found


def trail(repo: Repo, path: str, limit: int = 500) -> tuple[list[str], list[str]]:
    """The messages of the commits that touched a path, newest first, and the names that a file has had."""
    if not repo.commit_id("HEAD"):
        return [], []
    follow = [] if (repo.root / path).is_dir() else ["--follow", "--name-only"]
    output = log(repo, f"-{limit}", "-z", f"--format={_START}%B", *follow, "--", literal(path))
    records = [readable(record).split("\0") for record in output.split(_START)[1:]]
    return [record[0] for record in records], [name.strip("\n") for record in records for name in record[1:] if name]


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
