"""The clone's store of commits. All worktrees share it, and no change of a setting has it read again.

A commit's place in the order of landing depends only on the line of first parents that leads to it. Those lines form a
tree, which is stored as `lines`: each is a run of landings that forks from an earlier one. HEAD's history is one path
through that tree, so a switch, a reset or a new worktree only looks its path up.
"""

from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from backlog_memory.backlog.project import CACHE_VERSION
from backlog_memory.git import refs
from backlog_memory.git.repo import Repo
from backlog_memory.history.commits import FileChange, LandedCommit, Removals
from backlog_memory.history.trace import Trace
from backlog_memory.index.database import FULLTEXT_TABLES, Database
from backlog_memory.index.packing import pack, pack_notes, unpack, unpack_notes
from backlog_memory.notes.links import Link
from backlog_memory.notes.note import Contents, short_commit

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
CREATE TABLE lines (id INTEGER PRIMARY KEY, parent INTEGER, fork INTEGER, last INTEGER, tip INTEGER);
CREATE TABLE landings (
    commit_id INTEGER, line INTEGER, seq INTEGER, mainline INTEGER, merge TEXT, brought INTEGER,
    PRIMARY KEY (commit_id, line)
) WITHOUT ROWID;
CREATE INDEX landings_by_merge ON landings (merge) WHERE merge != '';
-- These are worked out when somebody first asks, and kept with what else they depend on.
CREATE TABLE contents (hash TEXT, basis TEXT, title TEXT, passages BLOB, notes BLOB, PRIMARY KEY (hash, basis));
CREATE TABLE untraced (path TEXT PRIMARY KEY);
CREATE TABLE removals (hash TEXT PRIMARY KEY, lines BLOB);
CREATE TABLE traces (id INTEGER PRIMARY KEY, path TEXT, version TEXT, trace BLOB, UNIQUE (path, version));
{FULLTEXT_TABLES}
"""
_TRACES_KEPT = 6  # of each file
_COLUMNS = "seq, hash, time, subject, size, merge, brought, has_notes, has_prose, is_revert, claims"
_OURS = "our_line INTEGER PRIMARY KEY, our_last INTEGER"  # how much of each line is behind HEAD
IS_OURS = "seq <= (SELECT our_last FROM ours WHERE our_line = line)"
_LANDED = f"JOIN landings ON landings.commit_id = commits.id AND {IS_OURS}"
_COMMITS = f"SELECT {_COLUMNS} FROM commits CROSS {_LANDED}"
_CHANGE_COLUMNS = f"path, status, other, is_bulk, {_COLUMNS}"
_CHANGES_BY_PATH = (
    f"SELECT {_CHANGE_COLUMNS} FROM paths CROSS JOIN changes ON path_id = paths.id "
    f"CROSS JOIN commits ON commits.id = changes.commit_id CROSS {_LANDED}"
)
_PATH_TO_ROOT = (
    "WITH RECURSIVE path (line, last) AS (VALUES (?, ?) UNION ALL "
    "SELECT parent, fork FROM lines JOIN path ON id = line WHERE parent) SELECT line, last FROM path"
)


class Position(NamedTuple):
    line: int
    seq: int


def file_of(repo: Repo) -> Path:
    return repo.shared_state / "history.sqlite"


class CommitStore:
    """The stored commits that are behind HEAD. Lists are newest first. Until `look_from` is called there are none."""

    def __init__(self, repo: Repo | None, *, wait: bool, in_memory: bool = False) -> None:
        # Deepening a shallow clone changes what its oldest commits did.
        basis = f"{CACHE_VERSION} {refs.shallow_ends(repo) if repo else ''}"
        self.db = Database(file_of(repo) if repo and not in_memory else None, _TABLES, basis, wait=wait)
        self._unsaved: list[tuple[str, str, str, bytes, bytes]] = []
        self.db.fill_temporary("ours", _OURS, [])

    def close(self) -> None:
        try:
            if self._unsaved:
                with self.db.writing():
                    self.db.insert("contents", self._unsaved)
        finally:
            self.db.close()

    def position(self, commit_id: str) -> Position | None:
        """Return where a commit stands if its whole history is stored, and it has been on a line of first parents."""
        found = "SELECT line, seq FROM commits JOIN landings ON commit_id = id WHERE hash = ? AND mainline"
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

    def by_facet(self, facet: str, commit_ids: Collection[str]) -> dict[str, list[str]]:
        """Group those of some commits that have a facet by its values."""
        found: dict[str, list[str]] = {}
        having = "SELECT value, hash FROM facets CROSS JOIN commits ON id = commit_id WHERE facet = ? ORDER BY 1, 2"
        for value, commit_id in self.db.rows(having, facet):
            if commit_id in commit_ids:
                found.setdefault(value, []).append(commit_id)
        return found

    def links(self) -> list[Link]:
        return [Link(*value.split("\n")) for value in self.facet_values("ends")]

    def contents(self, commit_id: str, basis: str) -> Contents | None:
        rows = self.db.rows(
            "SELECT title, passages, notes FROM contents WHERE hash = ? AND basis = ?", commit_id, basis
        )
        found = (
            Contents(short_commit(commit_id), title, unpack(texts), unpack_notes(notes)) for title, texts, notes in rows
        )
        return next(found, None)

    def keep_contents(self, commit_id: str, basis: str, contents: Contents) -> None:
        self._unsaved.append(
            (commit_id, basis, contents.title, pack(list(contents.passages)), pack_notes(contents.notes))
        )

    def reverts(self, limit: int) -> list[LandedCommit]:
        having = self.db.column("SELECT DISTINCT commit_id FROM facets WHERE facet = 'reverts'")
        return self.with_row_ids(having)[:limit]

    def removals(self, commit_ids: Collection[str]) -> dict[str, Removals]:
        kept = self.db.rows_among("SELECT hash, lines FROM removals WHERE hash IN", commit_ids)
        return {commit_id: unpack(lines) for commit_id, lines in kept}

    def keep_removals(self, found: Mapping[str, Removals]) -> None:
        with self.db.writing():
            self.db.insert("removals", [(commit_id, pack(lines)) for commit_id, lines in found.items()])

    def ask_to_trace(self, paths: Iterable[str]) -> None:
        """Leave files to be traced by the next process that can wait."""
        with self.db.writing():
            self.db.insert("untraced", [(path,) for path in paths])

    def take_untraced(self) -> list[str]:
        with self.db.writing():
            paths = self.db.column("SELECT path FROM untraced")
            self.db.rows("DELETE FROM untraced")
        return paths

    def traces(self, path: str) -> list[str]:
        return self.db.column("SELECT version FROM traces WHERE path = ?", path)

    def trace(self, path: str, version: str) -> Trace | None:
        stored = self.db.value("SELECT trace FROM traces WHERE path = ? AND version = ?", path, version)
        return Trace._make(unpack(stored)) if stored else None

    def keep_trace(self, path: str, version: str, trace: Trace) -> None:
        older = "SELECT id FROM traces WHERE path = ? ORDER BY id DESC LIMIT -1 OFFSET ?"
        with self.db.writing():
            self.db.rows("INSERT OR REPLACE INTO traces VALUES (NULL, ?, ?, ?)", path, version, pack(tuple(trace)))
            self.db.rows(f"DELETE FROM traces WHERE id IN ({older})", path, _TRACES_KEPT)

    def message(self, commit_id: str) -> str:
        whole = "SELECT subject || char(10) || body FROM commits WHERE hash = ?"
        return str(self.db.value(whole, commit_id) or "")

    def author(self, commit_id: str) -> str:
        return str(self.db.value("SELECT author FROM commits WHERE hash = ?", commit_id) or "")

    def with_messages(self, *, with_prose: bool) -> list[LandedCommit]:
        """List the commits that may hold notes, the latest by date first."""
        having = f"{_COMMITS} WHERE has_notes OR has_prose >= ? ORDER BY time DESC, seq DESC"
        return list(map(LandedCommit._make, self.db.rows(having, 1 if with_prose else 2)))

    def changes_to(self, path: str, limit: int) -> list[FileChange]:
        return _changes(self.db.rows(f"{_CHANGES_BY_PATH} WHERE path = ? ORDER BY seq DESC LIMIT ?", path, limit))

    def titled(self, subject: str, path: str) -> list[LandedCommit]:
        """List the commits that changed a file and have this subject."""
        return [
            one.commit
            for one in _changes(
                self.db.rows(f"{_CHANGES_BY_PATH} WHERE path = ? AND subject = ? ORDER BY seq DESC", path, subject)
            )
        ]

    def changes_below(self, folder: str, limit: int) -> list[FileChange]:
        start = f"{folder}/" if folder else ""
        below = f"{_CHANGES_BY_PATH} WHERE path BETWEEN ? AND ? ORDER BY seq DESC, path LIMIT ?"
        return _changes(self.db.rows(below, start, start + "\U0010ffff", limit))

    def changes_in(self, commits: Iterable[LandedCommit]) -> list[FileChange]:
        by_id = {commit.id: commit for commit in commits}
        changed = (
            "SELECT path, status, other, is_bulk, hash FROM commits CROSS JOIN changes ON commit_id = commits.id "
            "CROSS JOIN paths ON paths.id = path_id WHERE hash IN"
        )
        found = [FileChange._make([*row[:4], by_id[row[4]]]) for row in self.db.rows_among(changed, by_id)]
        return sorted(found, key=lambda change: (change.seq, change.path), reverse=True)

    def busiest(self, commits: int) -> dict[str, int]:
        """Count how often each file changed in the latest commits, other than in bulk."""
        counts = (
            "SELECT path, count(*) FROM landings JOIN changes USING (commit_id) JOIN paths ON paths.id = path_id "
            f"WHERE {IS_OURS} AND seq > (SELECT max(our_last) FROM ours) - ? AND NOT is_bulk GROUP BY path"
        )
        return dict(self.db.rows(counts, commits))

    def paths_named(self, name: str) -> list[str]:
        return self.db.column("SELECT path FROM paths WHERE name = ? ORDER BY path", name)


def _commits(rows: list[Any]) -> list[LandedCommit]:
    return sorted(map(LandedCommit._make, rows), reverse=True)


def _changes(rows: list[Any]) -> list[FileChange]:
    return [FileChange._make((*row[:4], LandedCommit._make(row[4:]))) for row in rows]
