"""What is not committed in a worktree."""

from collections.abc import Iterator
from contextlib import suppress

from backlog_memory.base.text import encode
from backlog_memory.git.changes import Change
from backlog_memory.git.repo import Repo

_STATUS = ("status", "--porcelain=v2", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=all")
_FILTER_KEYS = ("clean", "process", "required")


def uncommitted(repo: Repo, *pathspecs: str, run_filters: bool = True) -> list[Change]:
    """List the staged, unstaged and untracked files, each with HEAD's blob. The new side is on disk, and has none.

    Someone else's worktree is read without `run_filters`, so that none of its programs is started.
    """
    drivers = set() if run_filters else _filter_drivers(repo)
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


def _filter_drivers(worktree: Repo) -> set[str]:
    keys = worktree.ask("config", "-z", "--name-only", "--get-regexp", r"^filter\..*\.(clean|process)$") or ""
    return {key.removeprefix("filter.").rpartition(".")[0] for key in keys.split("\0") if key}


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
