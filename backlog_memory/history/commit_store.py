"""The clone's store of commits. All worktrees share it, and no change of a setting has it read again.

A commit's place in the order of landing depends only on the chain of first parents that leads to it. Those chains form
a tree: each row of `chains` is a run of landings that forks from an earlier one. HEAD's history is one path through
that tree, so a switch, a reset or a new worktree only looks its path up.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

from backlog_memory.backlog.project import CACHE_VERSION
from backlog_memory.base import clock
from backlog_memory.base.clock import Deadline
from backlog_memory.git import refs
from backlog_memory.git.repo import Repo, short_commit
from backlog_memory.history.claims import Claims
from backlog_memory.history.database import FULLTEXT_TABLES, Database, pack, pack_notes, unpack, unpack_notes
from backlog_memory.notes.note import Contents, Link

_TABLES = f"""
CREATE TABLE commits (
    id INTEGER PRIMARY KEY, hash TEXT UNIQUE, time INTEGER, subject TEXT, size INTEGER, has_notes INTEGER,
    has_prose INTEGER, is_revert INTEGER, claims TEXT, author TEXT, body TEXT
);
CREATE TABLE paths (id INTEGER PRIMARY KEY, path TEXT UNIQUE, name TEXT);
CREATE INDEX paths_by_name ON paths (name);
CREATE TABLE changes (
    commit_id INTEGER, path_id INTEGER, status TEXT, other TEXT, is_bulk INTEGER, PRIMARY KEY (commit_id, path_id)
) WITHOUT ROWID;
CREATE INDEX changes_by_path ON changes (path_id);
CREATE TABLE facets (facet TEXT, value TEXT, commit_id INTEGER, PRIMARY KEY (facet, value, commit_id)) WITHOUT ROWID;
CREATE TABLE chains (id INTEGER PRIMARY KEY, parent INTEGER, fork INTEGER, last INTEGER, tip INTEGER);
CREATE TABLE landings (
    commit_id INTEGER, chain INTEGER, seq INTEGER, mainline INTEGER, merge TEXT, brought INTEGER, prefix TEXT,
    PRIMARY KEY (commit_id, chain)
) WITHOUT ROWID;
CREATE INDEX landings_by_merge ON landings (merge) WHERE merge != '';
CREATE INDEX landings_by_prefix ON landings (prefix) WHERE prefix != '';
CREATE INDEX commits_by_time ON commits (time);
CREATE INDEX commits_with_notes ON commits (is_revert) WHERE has_notes;
-- These are worked out when somebody first asks, and kept with what else they depend on.
CREATE TABLE contents (hash TEXT, basis TEXT, title TEXT, passages BLOB, notes BLOB, PRIMARY KEY (hash, basis));
CREATE TABLE untraced (path TEXT PRIMARY KEY);
CREATE TABLE derived (kind TEXT, hash TEXT, value BLOB, PRIMARY KEY (kind, hash));
CREATE TABLE traces (id INTEGER PRIMARY KEY, path TEXT, version TEXT, since INTEGER, trace BLOB, UNIQUE(path, version));
{FULLTEXT_TABLES}
"""
INCOMPLETE = "lacked trees with these packs"  # a facet of no commit
_FIRST_PAGE = 500  # commits
_TRACES_KEPT = 4  # of each file
_COLUMNS = "seq, hash, time, subject, size, merge, brought, has_notes, has_prose, is_revert, claims, prefix"
_OURS = "our_chain INTEGER PRIMARY KEY, our_last INTEGER"  # how much of each chain is behind HEAD
IS_OURS = "seq <= (SELECT our_last FROM ours WHERE our_chain = chain)"
_LANDED = f"JOIN landings ON landings.commit_id = commits.id AND {IS_OURS}"
_COMMITS = f"SELECT {_COLUMNS} FROM commits CROSS {_LANDED}"
_CHANGE_COLUMNS = f"prefix || path, status, coalesce(prefix || nullif(other, ''), ''), is_bulk, {_COLUMNS}"
_CHANGES_BY_PATH = (
    f"SELECT {_CHANGE_COLUMNS} FROM paths CROSS JOIN changes ON path_id = paths.id "
    f"CROSS JOIN commits ON commits.id = changes.commit_id CROSS {_LANDED}"
)
_PATH_TO_ROOT = (
    "WITH RECURSIVE path (chain, last) AS (VALUES (?, ?) UNION ALL "
    "SELECT parent, fork FROM chains JOIN path ON id = chain WHERE parent) SELECT chain, last FROM path"
)


class LandedCommit(NamedTuple):
    seq: int  # its place in the order in which commits landed on HEAD's chain of first parents
    id: str
    time: int
    subject: str
    size: int  # how many files it changed outside the backlog
    merge: str  # the innermost merge that landed it, if any did
    brought: int  # how many commits it landed
    has_notes: bool  # trailers, or it is a revert
    has_prose: bool  # a body that no bot wrote
    is_revert: bool
    packed_claims: str
    prefix: str  # the folder into which `git subtree` merged its history, with a final slash

    @property
    def claims(self) -> Claims:
        return Claims.unpacked(self.packed_claims, self.subject)

    @property
    def date(self) -> str:
        return clock.day(self.time)

    @property
    def short(self) -> str:
        return short_commit(self.id)


class FileChange(NamedTuple):
    """One commit's change to one file."""

    path: str
    status: str  # added, edited, moved (and not edited) or deleted
    other: str  # the file's name on the other side of a rename
    is_bulk: bool  # the commit is a bulk commit, and does not name this file
    commit: LandedCommit

    @property
    def seq(self) -> int:
        return self.commit.seq

    @property
    def is_work(self) -> bool:
        return self.status in ("added", "edited") and not self.is_bulk


class Position(NamedTuple):
    chain: int
    seq: int


def file_of(repo: Repo) -> Path:
    return repo.shared_state / "history.sqlite"


class CommitStore:
    """The stored commits that are behind HEAD. Lists are newest first. Until `look_from` is called there are none."""

    def __init__(self, repo: Repo | None, deadline: Deadline, *, in_memory: bool = False) -> None:
        # Deepening a shallow clone changes what its oldest commits did.
        basis = f"{CACHE_VERSION} {refs.shallow_ends(repo) if repo else ''}"
        self.db = Database(file_of(repo) if repo and not in_memory else None, _TABLES, basis, deadline)
        self.db.fill_temporary("ours", _OURS, [])

    @property
    def lacked_trees(self) -> list[str]:
        """The packs that a treeless clone had whenever commits were stored without their changes."""
        return self.db.column("SELECT value FROM facets WHERE facet = ?", INCOMPLETE)

    def position(self, commit_id: str) -> Position | None:
        """Return where a commit stands if its whole history is stored, and it has been on a chain of first parents."""
        found = "SELECT chain, seq FROM commits JOIN landings ON commit_id = id WHERE hash = ? AND mainline"
        return next(map(Position._make, self.db.rows(found, commit_id)), None)

    def look_from(self, head: Position) -> None:
        self.db.fill_temporary("ours", _OURS, self.db.rows(_PATH_TO_ROOT, *head))

    def with_ids(self, commit_ids: Iterable[str]) -> list[LandedCommit]:
        return _commits(self.db.rows_among(f"{_COMMITS} WHERE hash IN", commit_ids))

    def with_row_ids(self, row_ids: Iterable[int]) -> list[LandedCommit]:
        return _commits(self.db.rows_among(f"{_COMMITS} WHERE commits.id IN", row_ids))

    def starting_with(self, digits: str) -> list[LandedCommit]:
        return _commits(self.db.rows(f"{_COMMITS} WHERE hash BETWEEN ? AND ?", digits, f"{digits}g"))

    def with_facet(self, facet: str, values: Collection[str]) -> list[LandedCommit]:
        having = self.db.rows_among("SELECT commit_id FROM facets WHERE facet = ? AND value IN", values, facet)
        return self.with_row_ids({row_id for (row_id,) in having})

    def brought_by(self, merge: LandedCommit) -> list[LandedCommit]:
        """List the commits that a merge landed, through any merges among them."""
        direct = f"SELECT {_COLUMNS} FROM landings JOIN commits ON id = commit_id WHERE merge != '' AND merge = ?"
        found, waiting = [], [merge]
        while waiting:
            commits = _commits(self.db.rows(f"{direct} AND {IS_OURS}", waiting.pop().id))
            found += commits
            waiting += [commit for commit in commits if commit.brought]
        return sorted(found, reverse=True)

    def facet_values(self, facet: str) -> list[str]:
        having = f"SELECT DISTINCT value FROM facets CROSS JOIN commits ON id = facets.commit_id CROSS {_LANDED}"
        return self.db.column(f"{having} WHERE facet = ?", facet)

    def with_values(self, facet: str) -> list[tuple[str, LandedCommit]]:
        """List each value of a facet with each commit that has it."""
        having = f"SELECT value, {_COLUMNS} FROM facets CROSS JOIN commits ON id = facets.commit_id CROSS {_LANDED}"
        return [(row[0], LandedCommit._make(row[1:])) for row in self.db.rows(f"{having} WHERE facet = ?", facet)]

    def links(self) -> list[Link]:
        return [Link._make([*value.split("\n"), commit.id]) for value, commit in self.with_values("ends")]

    def contents(self, commit_id: str, basis: str) -> Contents | None:
        rows = self.db.rows(
            "SELECT title, passages, notes FROM contents WHERE hash = ? AND basis = ?", commit_id, basis
        )
        found = (
            Contents(short_commit(commit_id), title, unpack(texts), unpack_notes(notes)) for title, texts, notes in rows
        )
        return next(found, None)

    def keep_contents(self, commit_id: str, basis: str, contents: Contents) -> None:
        packed = pack(list(contents.passages)), pack_notes(contents.notes)
        self.db.later(
            "INSERT OR IGNORE INTO contents VALUES (?, ?, ?, ?, ?)", commit_id, basis, contents.title, *packed
        )

    def reverts(self) -> list[LandedCommit]:
        return _commits(self.db.rows(f"{_COMMITS} WHERE has_notes AND is_revert = 1"))

    def first_noted(self, task_numbers: Collection[str], folders: Iterable[str], *, with_records: bool) -> int | None:
        """Return the `seq` of the first work with trailers, for one of these tasks or a record, or in a folder."""
        first = "SELECT min(seq - brought) FROM"
        having = f"facets CROSS JOIN commits ON id = facets.commit_id CROSS {_LANDED}"
        below = _CHANGES_BY_PATH.partition(" FROM ")[2]
        rows = [
            *self.db.rows(f"{first} commits CROSS {_LANDED} WHERE has_notes AND is_revert = 0"),
            *self.db.rows(f"{first} {having} WHERE facet = 'record' AND ?", with_records),
            *self.db.rows_among(f"{first} {having} WHERE facet = 'number' AND value IN", task_numbers),
            *(
                row
                for one in folders
                for row in self.db.rows(f"{first} {below} WHERE path BETWEEN ? AND ?", one, f"{one}\U0010ffff")
            ),
        ]
        return min((seq for (seq,) in rows if seq is not None), default=None)

    def derived(self, kind: str, commit_ids: Collection[str]) -> dict[str, Any]:
        """Return what was once worked out from the patches of some commits."""
        kept = self.db.rows_among("SELECT hash, value FROM derived WHERE kind = ? AND hash IN", commit_ids, kind)
        return {commit_id: unpack(value) for commit_id, value in kept}

    def keep_derived(self, kind: str, found: Mapping[str, Any]) -> None:
        for commit_id, value in found.items():
            self.db.later("INSERT OR IGNORE INTO derived VALUES (?, ?, ?)", kind, commit_id, pack(value))

    def ask_to_trace(self, paths: Iterable[str]) -> None:
        """Leave files to be traced in the background."""
        for path in paths:
            self.db.later("INSERT OR IGNORE INTO untraced VALUES (?)", path)

    def take_untraced(self) -> list[str]:
        with self.db.writing():
            paths = self.db.column("SELECT path FROM untraced")
            self.db.rows("DELETE FROM untraced")
        return paths

    def traces(self, path: str) -> dict[str, int]:
        """Return the versions of a file's history for which a trace is kept, each with where that begins."""
        return dict(self.db.rows("SELECT version, since FROM traces WHERE path = ?", path))

    def trace(self, path: str, version: str) -> Any:
        stored = self.db.value("SELECT trace FROM traces WHERE path = ? AND version = ?", path, version)
        return stored and unpack(stored)

    def keep_trace(self, path: str, version: str, since: int, trace: Any) -> None:
        older = "SELECT id FROM traces WHERE path = ? ORDER BY id DESC LIMIT -1 OFFSET ?"
        self.db.later("INSERT OR REPLACE INTO traces VALUES (NULL, ?, ?, ?, ?)", path, version, since, pack(trace))
        self.db.later(f"DELETE FROM traces WHERE id IN ({older})", path, _TRACES_KEPT)

    def message(self, commit_id: str) -> str:
        whole = "SELECT subject || char(10) || body FROM commits WHERE hash = ?"
        return str(self.db.value(whole, commit_id) or "")

    def author(self, commit_id: str) -> str:
        return str(self.db.value("SELECT author FROM commits WHERE hash = ?", commit_id) or "")

    def with_messages(self, *, with_prose: bool) -> Iterator[LandedCommit]:
        """Yield the commits that may hold notes, the latest by date first."""
        having = (
            f"{_COMMITS} WHERE has_notes {'OR has_prose' * with_prose} ORDER BY time DESC, seq DESC LIMIT ? OFFSET ?"
        )
        for limit, offset in ((_FIRST_PAGE, 0), (-1, _FIRST_PAGE)):
            yield from map(LandedCommit._make, self.db.rows(having, limit, offset))

    @cached_property
    def _prefixes(self) -> list[str]:
        return ["", *self.db.column("SELECT DISTINCT prefix FROM landings WHERE prefix != ''")]

    def changes_to(self, path: str, limit: int = -1) -> list[FileChange]:
        under = f"{_CHANGES_BY_PATH} WHERE path = ? AND prefix = ? ORDER BY seq DESC LIMIT ?"
        prefixes = filter(path.startswith, self._prefixes)
        return _changes([row for one in prefixes for row in self.db.rows(under, path[len(one) :], one, limit)])

    def changes_below(self, folder: str) -> list[FileChange]:
        start, below = f"{folder}/" if folder else "", f"{_CHANGES_BY_PATH} WHERE path BETWEEN ? AND ? AND prefix = ?"
        inside = {one: start[len(one) :] for one in self._prefixes if start.startswith(one) or one.startswith(start)}
        return _changes(
            [row for one in inside for row in self.db.rows(below, inside[one], f"{inside[one]}\U0010ffff", one)]
        )

    def changes_in(self, commits: Iterable[LandedCommit]) -> list[FileChange]:
        changed = (
            f"SELECT {_CHANGE_COLUMNS} FROM commits CROSS {_LANDED} "
            "CROSS JOIN changes ON changes.commit_id = commits.id CROSS JOIN paths ON paths.id = path_id WHERE hash IN"
        )
        return _changes(self.db.rows_among(changed, {commit.id for commit in commits}))

    def busiest(self, commits: int) -> dict[str, int]:
        """Count how often each file changed in the latest commits, other than in bulk."""
        counts = (
            "SELECT path, count(*) FROM landings JOIN changes USING (commit_id) JOIN paths ON paths.id = path_id "
            f"WHERE {IS_OURS} AND seq > (SELECT max(our_last) FROM ours) - ? AND NOT is_bulk GROUP BY path"
        )
        return dict(self.db.rows(counts, commits))

    def paths_named(self, name: str) -> list[str]:
        """List the paths that a file of this name may have had."""
        paths = self.db.column("SELECT path FROM paths WHERE name = ? ORDER BY path", name)
        return list(dict.fromkeys(prefix + path for prefix in self._prefixes for path in paths))


def _commits(rows: list[Any]) -> list[LandedCommit]:
    return sorted(map(LandedCommit._make, rows), reverse=True)


def _changes(rows: list[Any]) -> list[FileChange]:
    ordered = sorted(rows, key=itemgetter(4, 0), reverse=True)
    return [FileChange._make((*row[:4], LandedCommit._make(row[4:]))) for row in ordered]
