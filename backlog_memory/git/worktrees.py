"""The repository's other worktrees. Looking at one takes no lock, runs none of its programs and changes nothing."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from backlog_memory.base import console
from backlog_memory.base.checkout import find_checkout
from backlog_memory.base.errors import explain
from backlog_memory.base.files import list_folder, read_text
from backlog_memory.base.text import encode
from backlog_memory.git.changes import Change
from backlog_memory.git.repo import Repo

_STATUS = ("status", "--porcelain=v2", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=all")
_PAUSED_BRANCH = ("rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START")
_FILTER_KEYS = ("clean", "process", "required")


def others(repo: Repo) -> list[Repo]:
    """Those whose folder is still there."""
    records = repo.common_dir / "worktrees"
    git_dirs = [repo.common_dir, *(records / name for name in sorted(list_folder(records)))]
    found = []
    for git_dir in git_dirs:
        try:
            if git_dir != repo.git_dir and (root := _root_of(git_dir)):
                found.append(Repo(root, git_dir))
        except OSError as error:
            console.warn_once(f"skipped a worktree: {explain(error)}")
    return found


def _root_of(git_dir: Path) -> Path | None:
    """None if the folder is gone, or has become some other repository's."""
    marker = read_text(git_dir / "gitdir").strip()
    checkout = find_checkout((git_dir / marker).resolve().parent)
    return checkout.root if checkout and checkout.git_dir == git_dir else None


def branch_of(worktree: Repo) -> str:
    """Also in a rebase or a bisection, which detach HEAD. Empty if it is on none."""
    if branch := worktree.branch():
        return branch
    paused = (read_text(worktree.git_dir / name).strip() for name in _PAUSED_BRANCH)
    return next(filter(None, paused), "").removeprefix("refs/heads/")


def uncommitted(worktree: Repo) -> list[Change]:
    """Each path that differs from HEAD, with HEAD's blob. The new side is on disk, and has none."""
    drivers = _filter_drivers(worktree)
    settings = ["core.fsmonitor=false", *(f"filter.{driver}.{key}=" for driver in drivers for key in _FILTER_KEYS)]
    rows = worktree.fields(*(word for setting in settings for word in ("-c", setting)), *_STATUS)
    states = list(_parse_status(rows))
    if worktree.operation() not in (None, "bisect"):  # what is only staged there came with the merge
        states = [(state, change) for state, change in states if not state.endswith(".")]
    doubtful = [change.path for state, change in states if state == ".M"]
    untouched = _only_unfiltered(worktree, doubtful) if drivers else set()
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
    """With its filter off, a file such as Git LFS's looks changed. It is not, unless it is newer than the index."""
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
