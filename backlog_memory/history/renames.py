"""Finding renames. Git needs the files' contents for that, which is slow, and which a partial clone lacks."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from backlog_memory.base.errors import GitError
from backlog_memory.base.text import readable
from backlog_memory.git import log
from backlog_memory.git.changes import Change
from backlog_memory.git.log import Commit
from backlog_memory.git.repo import Repo

Renames = dict[str, str]  # the old path, by the new one

_MAX_FAILURES = 30


def find(repo: Repo, commits: Sequence[Commit]) -> dict[str, Renames]:
    """Return the renames in each commit.

    Git is asked only where equal contents leave a deleted and an added file unexplained.
    """
    found: dict[str, Renames] = {}
    unclear: dict[str, list[Change]] = {}
    for commit in commits:
        if [change for change in commit.changes if change.old and not change.new]:
            found[commit.id] = moved = _paired(commit.changes, lambda change: change.old or change.new)
            explained = {*moved, *moved.values()}
            rest = [change for change in commit.changes if change.path not in explained]
            if any(change.new and not change.old for change in rest) and not all(change.new for change in rest):
                unclear[commit.id] = rest
    alike = _by_likeness(repo, list(unclear)) if unclear else {}
    for commit_id, rest in unclear.items():
        found[commit_id] |= alike[commit_id] if commit_id in alike else _paired(rest, _file_name)
    return found


def joined(changes: Sequence[Change], moved: Renames) -> list[Change]:
    """Make one change of each rename's deletion and addition."""
    before, sources = {change.path: change.old for change in changes}, set(moved.values())
    return [
        change._replace(old=before[moved[change.path]], renamed_from=moved[change.path])
        if change.path in moved
        else change
        for change in changes
        if change.path not in sources
    ]


def subtree_folder(repo: Repo, merge_id: str) -> str:
    """Return the folder, with a final slash, in which a merge holds the whole tree of its second parent, if any."""
    with suppress(GitError):  # a partial clone may lack the trees
        tree = repo.run("rev-parse", f"{merge_id}^2^{{tree}}").strip()
        rows = (row.partition("\t") for row in repo.fields("ls-tree", "-rdz", merge_id))
        return next((f"{readable(path)}/" for entry, _, path in rows if entry.endswith(tree)), "")
    return ""


def _file_name(change: Change) -> str:
    return change.path.rpartition("/")[2]


def _paired(changes: Sequence[Change], mark: Callable[[Change], str | None]) -> Renames:
    """Pair the added and deleted files that share a mark which no other has."""
    sides: dict[str | None, list[Change]] = {}
    for change in changes:
        if bool(change.old) != bool(change.new):
            sides.setdefault(mark(change), []).append(change)
    pairs = (sorted(group, key=lambda change: bool(change.new)) for group in sides.values() if len(group) == 2)
    return {added.path: deleted.path for deleted, added in pairs if deleted.old and added.new}


def _by_likeness(repo: Repo, commit_ids: list[str]) -> dict[str, Renames]:
    """Ask git for renames. A commit whose files cannot be read fails its whole batch, which is then halved."""
    found: dict[str, Renames] = {}
    batches, failures = [commit_ids], 0
    while batches and failures < _MAX_FAILURES:
        batch = batches.pop(0)
        try:
            commits = log.read(repo, "-M", "-l2000", "--no-walk", "--stdin", stdin="\n".join(batch).encode())
        except GitError:
            failures, half = failures + 1, len(batch) // 2
            batches += [batch[:half], batch[half:]] if half else []
            continue
        for commit in commits:
            found[commit.id] = {change.path: change.renamed_from for change in commit.changes if change.renamed_from}
    return found
