"""Reading the commits that the store lacks. Each batch is stored as it comes, so a killed run keeps its progress."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from backlog_memory.base import console
from backlog_memory.base.errors import GitError
from backlog_memory.base.text import readable
from backlog_memory.git import log, refs
from backlog_memory.git.changes import Change
from backlog_memory.git.log import Commit
from backlog_memory.git.repo import Repo
from backlog_memory.history import order, renames, tasks
from backlog_memory.history.commits import BULK_FILES
from backlog_memory.history.order import Parents
from backlog_memory.index.commits import CommitStore, Position
from backlog_memory.notes import from_commit
from backlog_memory.notes.anchors import citations, endings

# What a caller who cannot wait will read itself, and how many stored commits it will put in order.
MAX_READ_AT_ONCE, _MAX_ORDERED_AT_ONCE = 100, 1_000
_BATCH = 1_000
_BATCHES_WORTH_A_BAR = 5


class _Facts(NamedTuple):
    """One commit's rows, without its row id."""

    id: str
    summary: tuple[object, ...]
    message: tuple[str, str]
    changes: list[tuple[str, str, str, int]]
    facets: list[tuple[str, str]]


def catch_up(store: CommitStore, repo: Repo, head: str, *, wait: bool) -> Position | None:
    """Store HEAD's history and return HEAD's position, or None if that is too much for a caller who cannot wait."""
    reader = _CommitReader(store, repo)
    found = reader.add_one(head) or reader.add_all(head, hurry=True)
    if found or not wait:
        return found
    with store.db.building():
        return store.position(head) or reader.add_all(head, hurry=False)


class _CommitReader:
    def __init__(self, store: CommitStore, repo: Repo) -> None:
        self.store, self.db, self.repo = store, store.db, repo
        self.shallow_ends = set(refs.shallow_ends(repo))
        self.is_new = not self.db.value("SELECT 1 FROM lines LIMIT 1")
        self.path_ids: dict[str, int] = {}

    def add_one(self, head: str) -> Position | None:
        """Handle the common case, one new commit, in one call of git."""
        if self.is_new:
            return None
        (commit,) = self._fetch([head])
        self._store([commit])
        if len(commit.parents) == 1 and self.store.position(commit.parents[0]):
            return self._land(head, {head: commit.parents}, commit.parents[0])
        return None

    def add_all(self, head: str, *, hurry: bool) -> Position | None:
        base = self._last_stored(head, hurry=hurry)
        limit = (MAX_READ_AT_ONCE if self.is_new else _MAX_ORDERED_AT_ONCE) + 1 if hurry else -1
        revisions = [head, f"^{base}"] if base else [head]
        listed = self.repo.run("rev-list", "--parents", f"--max-count={limit}", *revisions, "--").splitlines()
        parents = {commit: rest for commit, *rest in map(str.split, listed)}
        stored = self._row_ids(list(parents)) if self.db.value("SELECT 1 FROM commits LIMIT 1") else {}
        unread = [commit for commit in reversed(parents) if commit not in stored]
        if hurry and (len(listed) == limit or len(unread) > MAX_READ_AT_ONCE):
            return None
        for commits in self._batches(unread):
            self._store(commits)
        return self._land(head, parents, base)

    def _last_stored(self, head: str, *, hurry: bool) -> str | None:
        """Find the latest commit on HEAD's line of first parents whose whole history is stored."""
        for depth in () if self.is_new else (50, _MAX_ORDERED_AT_ONCE) if hurry else (-1,):
            line = self.repo.run("rev-list", "--first-parent", f"--max-count={depth}", head, "--").split()
            if (found := next(filter(self.store.position, line), None)) or len(line) != depth:
                return found
        return None

    def _batches(self, commit_ids: list[str]) -> Iterator[list[Commit]]:
        """Yield the commits a batch at a time. Git works on the next batch while this one is stored."""
        batches = [commit_ids[start : start + _BATCH] for start in range(0, len(commit_ids), _BATCH)]
        if len(batches) < 2:
            yield from map(self._fetch, batches)
            return
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(1) as pool:
            coming = pool.submit(self._fetch, batches[0])
            for at in console.progress(range(len(batches)), "Reading the history", _BATCHES_WORTH_A_BAR):
                commits = coming.result()
                if at + 1 < len(batches):
                    coming = pool.submit(self._fetch, batches[at + 1])
                yield commits

    def _fetch(self, commit_ids: list[str]) -> list[Commit]:
        options, stdin = ("--no-walk=unsorted", "--stdin"), "\n".join(commit_ids).encode()
        try:
            return log.read(self.repo, *options, stdin=stdin)
        except GitError:
            if not refs.is_partial(self.repo):
                raise
        return log.read(self.repo, "-s", *options, stdin=stdin)  # a clone without old folders has messages only

    def _row_ids(self, commit_ids: Sequence[str]) -> dict[str, int]:
        return dict(self.db.rows_among("SELECT hash, id FROM commits WHERE hash IN", commit_ids))

    def _store(self, commits: list[Commit]) -> None:
        moved = renames.find(self.repo, commits)
        facts = [self._facts(commit, moved.get(commit.id)) for commit in commits]
        with self.db.writing():
            stored = self._row_ids([commit.id for commit in commits])  # by another process, meanwhile
            first = (self.db.value("SELECT max(id) FROM commits") or 0) + 1
            new = list(enumerate((one for one in facts if one.id not in stored), first))
            self._add_paths({change[0] for _, one in new for change in one.changes})
            self.db.insert("commits", [(row_id, one.id, *one.summary) for row_id, one in new])
            self.db.insert("messages", [(row_id, *one.message) for row_id, one in new])
            path_ids = self.path_ids
            self.db.insert(
                "changes", [(row_id, path_ids[path], *rest) for row_id, one in new for path, *rest in one.changes]
            )
            self.db.insert("facets", [(*facet, row_id) for row_id, one in new for facet in one.facets])

    def _add_paths(self, paths: set[str]) -> None:
        unknown = sorted(paths - self.path_ids.keys())
        self.db.insert("paths (path, name)", [(path, path.rpartition("/")[2]) for path in unknown])
        self.path_ids |= dict(self.db.rows_among("SELECT path, id FROM paths WHERE path IN", unknown))

    def _facts(self, commit: Commit, moved: renames.Renames | None) -> _Facts:
        changes = renames.joined(commit.changes, moved) if moved else commit.changes
        size = sum(not tasks.is_bookkeeping(change.path) for change in changes)
        is_cut_off = commit.id in self.shallow_ends  # it seems to add every file
        claims = tasks.Claims() if is_cut_off else tasks.claims_of(self.repo, commit)
        subject, _, body = readable(commit.message).partition("\n")
        has_notes = from_commit.may_hold_notes(commit.message)
        facets = [("number", number) for number in claims.numbers]
        return _Facts(
            commit.id,
            (commit.time, subject, size, int(has_notes), *claims),
            (readable(commit.author), body),
            list(_change_rows(commit, changes, is_bulk=is_cut_off or size > BULK_FILES)),
            facets + list(_note_facets(commit)) if has_notes else facets,
        )

    def _land(self, head: str, parents: Parents, base: str | None) -> Position | None:
        """Put stored commits in order after `base`: on its line if that ends there, or else on one that forks there."""
        landings = order.in_order(head, parents)
        merges = order.merged_by(landings)
        with self.db.writing():
            done = 0  # by another process, meanwhile
            for at, landing in enumerate(landings):
                if landing.mainline:
                    if not self.store.position(landing.id):
                        break
                    base, done = landing.id, at + 1
            if new := landings[done:]:
                line, seq = self._line_after(self.store.position(base) if base else None, len(new))
                row_ids = self._row_ids([landing.id for landing in new])
                rows = [
                    (row_ids[commit], line, at, int(mainline), merges.get(commit, ""), brought)
                    for at, (commit, mainline, brought) in enumerate(new, seq + 1)
                ]
                self.db.insert("landings", rows)
        return self.store.position(head)

    def _line_after(self, base: Position | None, count: int) -> Position:
        line, seq = base or (0, 0)
        if self.db.value("SELECT last FROM lines WHERE id = ?", line) != seq:
            self.db.rows("INSERT INTO lines (parent, fork) VALUES (?, ?)", line, seq)
            line = self.db.value("SELECT max(id) FROM lines")
        self.db.rows("UPDATE lines SET last = ? WHERE id = ?", seq + count, line)
        return Position(line, seq)


def _change_rows(commit: Commit, changes: list[Change], *, is_bulk: bool) -> Iterator[tuple[str, str, str, int]]:
    """Yield a row for each path. A bulk commit explains no file that its message does not name."""
    cited = {anchor.path for anchor in citations(commit.message)} if is_bulk else set()
    for change in changes:
        path = readable(change.path)
        # Whole numbers and text, which sqlite3 binds several times as fast as a boolean or None.
        unexplained = 1 if is_bulk and cited.isdisjoint(endings(path)) else 0
        source = readable(change.renamed_from) if change.renamed_from else ""
        yield path, _status(change), source, unexplained
        if source:
            yield source, "deleted", path, unexplained


def _status(change: Change) -> str:
    if change.renamed_from and change.old == change.new:
        return "moved"
    if bool(change.old) == bool(change.new):
        return "edited"
    return "added" if change.new else "deleted"


def _note_facets(commit: Commit) -> Iterator[tuple[str, str]]:
    """Yield what a commit's notes can be looked up by, other than its hash and its files."""
    for note in from_commit.read(commit.id, commit.message).notes:
        yield from (("cited", path) for path in note.paths)
        yield from (("name", name) for name in note.names[2:])
    yield from (("ends", "\n".join(link)) for link in from_commit.links(commit.id, commit.message))
