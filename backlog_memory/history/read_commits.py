"""Reading the commits that the store lacks. Each batch is stored as it comes, so a killed run keeps its progress."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext, suppress
from itertools import accumulate, repeat, takewhile
from typing import NamedTuple

from backlog_memory.backlog import record_names
from backlog_memory.base import console, grouped
from backlog_memory.base.clock import Deadline
from backlog_memory.base.errors import GitError
from backlog_memory.base.text import readable
from backlog_memory.git import log, refs
from backlog_memory.git.log import Commit
from backlog_memory.git.repo import Change, Repo
from backlog_memory.history.claims import Claims, claims_of, commit_size, renumberings
from backlog_memory.history.commit_store import INCOMPLETE, CommitStore, Position
from backlog_memory.history.commits import BULK_FILES
from backlog_memory.notes import from_commit, message
from backlog_memory.notes.anchors import citations, endings

Parents = Mapping[str, Sequence[str]]

Renames = dict[str, str]  # the old path, by the new one

_MAX_FAILURES = 30

_SECONDS_TO_READ, _SECONDS_TO_ORDER = 0.008, 0.001  # a commit, at worst
_FEW = 10
_LATEST_TIP = "SELECT hash FROM commits WHERE id = (SELECT max(tip) FROM chains)"
_BY_ID = ("--no-walk=unsorted", "--stdin")
_BATCH = 1_000
_BATCHES_WORTH_A_BAR = 5


class Landing(NamedTuple):
    id: str
    mainline: bool  # on the chain of first parents
    brought: int  # how many of the commits just before it this merge landed


def _first_parents(head: str, parents: Parents) -> list[str]:
    """List the chain of first parents, newest first, ending with the first commit whose parents are not given."""
    chain = [head]
    while parents.get(chain[-1]):
        chain.append(parents[chain[-1]][0])
    return chain


def in_landing_order(head: str, parents: Parents) -> list[Landing]:
    """List commits oldest first: a commit's first parent, then whatever else it merged, then the commit."""
    unseen = dict(parents)
    order: list[Landing] = []
    for commit in reversed(_first_parents(head, parents)):
        if commit in unseen:
            merged = unseen.pop(commit)[1:]
            brought = _side_branches(merged, unseen) if merged else []
            order += brought
            order.append(Landing(commit, True, len(brought)))
    return order


def merged_by(order: Sequence[Landing]) -> dict[str, str]:
    """Return, for each commit that a merge brought, the innermost such merge."""
    found: dict[str, str] = {}
    open_merges: list[tuple[int, str]] = []  # each with the position of the first commit that it brought
    for at in reversed(range(len(order))):
        while open_merges and open_merges[-1][0] > at:
            open_merges.pop()
        if open_merges:
            found[order[at].id] = open_merges[-1][1]
        if order[at].brought:
            open_merges.append((at - order[at].brought, order[at].id))
    return found


def _side_branches(tips: Sequence[str], unseen: dict[str, Sequence[str]]) -> list[Landing]:
    """List what a merge brought, without recursion, since a branch may be thousands of commits long."""
    order: list[Landing] = []
    marks: dict[str, int] = {}
    steps = [("visit", tip) for tip in reversed(tips)]
    while steps:
        step, commit = steps.pop()
        if step == "mark":
            marks[commit] = len(order)
        elif step == "land":
            order.append(Landing(commit, False, len(order) - marks.pop(commit)))
        elif commit in unseen:
            visits = [("visit", parent) for parent in unseen.pop(commit)]
            steps += [("land", commit), *reversed(visits[1:]), ("mark", commit), *visits[:1]]
    return order


def find_renames(repo: Repo, commits: Sequence[Commit]) -> dict[str, Renames]:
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


def with_renames_joined(changes: Sequence[Change], moved: Renames) -> list[Change]:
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
    sides = grouped((mark(change), change) for change in changes if bool(change.old) != bool(change.new))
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


def catch_up(store: CommitStore, repo: Repo, head: str, deadline: Deadline) -> Position | None:
    """Store HEAD's history and return HEAD's position."""
    reader = _CommitReader(store, repo, deadline)
    if found := reader.add_latest(head):
        return found
    with nullcontext() if deadline.is_set else store.db.building():
        return store.position(head) or reader.add_all(head)


class _CommitReader:
    def __init__(self, store: CommitStore, repo: Repo, deadline: Deadline) -> None:
        self.store, self.db, self.repo, self.deadline = store, store.db, repo, deadline
        self.shallow_ends = set(refs.shallow_ends(repo))
        self.is_new = not self.db.value("SELECT 1 FROM chains LIMIT 1")
        self.path_ids: dict[str, int] = {}
        self.row_ids: dict[str, int] = {}
        self.last_row_id = 0

    def add_latest(self, head: str) -> Position | None:
        """Handle the common case, a few new commits in a row, in one call of git."""
        if self.is_new or refs.is_partial(self.repo):
            return None
        new = []
        known = (f"^{tip}" for tip in self.db.column(_LATEST_TIP))  # which may have been pruned since
        for commit in log.read(self.repo, f"--max-count={_FEW}", "--ignore-missing", head, *known):
            if len(commit.parents) != 1:
                break
            new.append(commit)
            if self.store.position(commit.parents[0]):
                self._store(new)
                return self._land(head, {one.id: one.parents for one in new}, commit.parents[0])
        return None

    def add_all(self, head: str) -> Position | None:
        each = _SECONDS_TO_READ if self.is_new else _SECONDS_TO_ORDER
        limit = int(self.deadline.seconds_left / each) + 1 if self.deadline.is_set else -1
        base = self._last_stored(head, limit)
        revisions = [head, f"^{base}"] if base else [head]
        listed = self.repo.run("rev-list", "--parents", f"--max-count={limit}", *revisions, "--").splitlines()
        self.deadline.require(len(listed) * each)
        parents = {commit: rest for commit, *rest in map(str.split, listed)}
        self.last_row_id = self.db.value("SELECT max(id) FROM commits") or 0
        self._look_up(parents if self.last_row_id else ())
        unread = [commit for commit in parents if commit not in self.row_ids]
        self.deadline.require(len(unread) * _SECONDS_TO_READ)
        for commits in self._batches(unread):
            self._store(commits)
        return self._land(head, parents, base)

    def _last_stored(self, head: str, limit: int) -> str | None:
        """Find the latest commit on HEAD's chain of first parents whose whole history is stored."""
        for depth in (50, limit) if self.db.value("SELECT 1 FROM chains LIMIT 1") else ():
            chain = self.repo.run("rev-list", "--first-parent", f"--max-count={depth}", head, "--").split()
            if (found := next(filter(self.store.position, chain), None)) or len(chain) != depth:
                return found
        return None

    def _batches(self, commit_ids: list[str]) -> Iterator[list[Commit]]:
        """Yield the commits a batch at a time. Git works on the next batch while this one is stored."""
        batches = [commit_ids[start : start + _BATCH] for start in range(0, len(commit_ids), _BATCH)]
        if len(batches) < 2 or refs.is_partial(self.repo):
            yield from map(self._fetch, batches)
            return
        coming = (log.begin(self.repo, *_BY_ID, stdin="\n".join(batch).encode()) for batch in batches)
        following = next(coming)
        for _ in console.progress(batches, "Reading the history", _BATCHES_WORTH_A_BAR):
            current, following = following, next(coming, list)
            yield current()

    def _fetch(self, commit_ids: list[str]) -> list[Commit]:
        stdin = "\n".join(commit_ids).encode()
        try:
            return log.read(self.repo, *_BY_ID, stdin=stdin)
        except GitError:
            if not refs.is_partial(self.repo):
                raise
        with self.db.writing():
            self.db.insert("facets", [(INCOMPLETE, refs.packs(self.repo), 0)])
        return log.read(self.repo, "-s", *_BY_ID, stdin=stdin)  # a clone without old folders has messages only

    def _look_up(self, commit_ids: Iterable[str]) -> None:
        self.row_ids |= dict(self.db.rows_among("SELECT hash, id FROM commits WHERE hash IN", commit_ids))

    def _store(self, commits: list[Commit]) -> None:
        rows = _Rows(self.repo, self.shallow_ends, commits)  # before the transaction, since it may ask git
        with self.db.writing():
            last = self.db.value("SELECT max(id) FROM commits") or 0
            if last != self.last_row_id:  # another process may have stored some of these
                self._look_up(commit.id for commit in commits)
            new = [row for row in rows.commits if row[0] not in self.row_ids]
            ids = {row[0]: row_id for row_id, row in enumerate(new, last + 1)}
            paths = self._path_ids({row[1] for row in rows.changes})
            self.db.insert("commits", [(ids[row[0]], *row) for row in new])
            self.db.insert("changes", [(ids[c], paths[p], s, o, b) for c, p, s, o, b in rows.changes if c in ids])
            self.db.insert(
                "facets", [(facet, value, ids[commit]) for commit, facet, value in rows.facets if commit in ids]
            )
        self.row_ids |= ids
        self.last_row_id = last + len(new)

    def _path_ids(self, paths: set[str]) -> dict[str, int]:
        unknown = sorted(paths - self.path_ids.keys())
        self.db.insert("paths (path, name)", [(path, path.rpartition("/")[2]) for path in unknown])
        self.path_ids |= dict(self.db.rows_among("SELECT path, id FROM paths WHERE path IN", unknown))
        return self.path_ids

    def _land(self, head: str, parents: Parents, base: str | None) -> Position | None:
        """Record the order in which stored commits landed after `base`, continuing its chain or forking a new one."""
        landings = in_landing_order(head, parents)
        merges = merged_by(landings)
        prefixes = self._prefixes(landings, parents, merges)
        with self.db.writing():
            done = 0  # by another process, meanwhile
            for at, landing in enumerate(landings):
                if landing.mainline:
                    if not self.store.position(landing.id):
                        break
                    base, done = landing.id, at + 1
            if new := landings[done:]:
                chain, seq = self._chain_after(self.store.position(base) if base else None, len(new))
                rows = [
                    (self.row_ids[one], chain, at, int(mainline), merges.get(one, ""), brought, prefixes.get(one, ""))
                    for at, (one, mainline, brought) in enumerate(new, seq + 1)
                ]
                self.db.insert("landings", rows)
                self.db.rows("UPDATE chains SET tip = ? WHERE id = ?", self.row_ids[head], chain)
        return self.store.position(head)

    def _prefixes(self, landings: list[Landing], parents: Parents, merges: dict[str, str]) -> dict[str, str]:
        """Find the commits of other histories that were merged into a folder, as `git subtree` does."""
        stored = "SELECT hash, prefix FROM landings JOIN commits ON id = commit_id WHERE prefix != ''"
        found = dict(self.db.rows(stored))
        for commit in (landing.id for landing in landings if not landing.mainline):
            if parents[commit]:
                found[commit] = found.get(parents[commit][0], "")
            elif commit not in self.shallow_ends:
                outer = accumulate(repeat(""), lambda last, _: merges.get(last, ""), initial=merges[commit])
                found[commit] = "".join(subtree_folder(self.repo, one) for one in [*takewhile(bool, outer)][::-1])
        return found

    def _chain_after(self, base: Position | None, count: int) -> Position:
        chain, seq = base or (0, 0)
        if self.db.value("SELECT last FROM chains WHERE id = ?", chain) != seq:
            self.db.rows("INSERT INTO chains (parent, fork) VALUES (?, ?)", chain, seq)
            chain = self.db.value("SELECT max(id) FROM chains")
        self.db.rows("UPDATE chains SET last = ? WHERE id = ?", seq + count, chain)
        return Position(chain, seq)


class _Rows:
    """What is stored of some commits. It is all text and whole numbers, which sqlite3 binds the fastest."""

    def __init__(self, repo: Repo, shallow_ends: set[str], commits: list[Commit]) -> None:
        self.commits: list[tuple[str, int, str, int, int, int, int, str, str, str]] = []
        self.changes: list[tuple[str, str, str, str, int]] = []
        self.facets: list[tuple[str, str, str]] = []
        moved = find_renames(repo, commits)
        for commit in commits:
            changes = with_renames_joined(commit.changes, moved[commit.id]) if commit.id in moved else commit.changes
            size = commit_size(changes)
            is_cut_off = commit.id in shallow_ends  # it seems to add every file
            self._add_commit(commit, size, Claims() if is_cut_off else claims_of(repo, commit))
            self._add_changes(commit, changes, is_bulk=is_cut_off or size > BULK_FILES)
            self.facets += [(commit.id, "renumbered", paths) for paths in renumberings(changes)]

    def _add_commit(self, commit: Commit, size: int, claims: Claims) -> None:
        subject, _, body = commit.message.partition("\n")
        is_revert = bool(message.revert_in(commit.message)) and len(commit.parents) < 2
        has_notes = is_revert or from_commit.may_hold_trailers(commit.message)
        has_prose = message.has_prose(body) and not from_commit.is_bot(commit.author)
        flags = int(has_notes), int(has_prose), int(is_revert)
        summary = commit.id, commit.time, subject, size, *flags, claims.packed(subject)
        self.commits.append((*summary, commit.author, body))
        self.facets += [(commit.id, "number", number) for number in claims.numbers]
        self.facets += [(commit.id, "record", name) for name in record_names.mentioned(commit.message)]
        if has_notes:
            self.facets += [(commit.id, *facet) for facet in from_commit.facets(commit.id, commit.message)]

    def _add_changes(self, commit: Commit, changes: list[Change], *, is_bulk: bool) -> None:
        """Add a row for each path. A bulk commit explains no file that its message does not name."""
        cited = {anchor.path for anchor in citations(commit.message)} if is_bulk else set()
        for path, old, new, source in changes:
            path, other = readable(path), readable(source) if source else ""
            unexplained = 1 if is_bulk and cited.isdisjoint(endings(path)) else 0
            status = "added" if new and not old else "deleted" if old and not new else "edited"
            self.changes.append((commit.id, path, "moved" if other and old == new else status, other, unexplained))
            if (other or not old) and path.endswith(record_names.SUFFIXES) and (folder := record_names.folder_of(path)):
                self.facets.append((commit.id, "record folder", folder))
            if other:
                self.changes.append((commit.id, other, "deleted", path, unexplained))
