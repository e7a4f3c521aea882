"""Entries whose cited files have gone or changed since, outside the task's own work."""

from functools import cached_property
from typing import NamedTuple

from backlog_memory.backlog import ids
from backlog_memory.backlog.project import Project
from backlog_memory.backlog.tasks import Task
from backlog_memory.base import clock
from backlog_memory.git import history
from backlog_memory.git.changes import Change
from backlog_memory.git.repo import Repo, literal
from backlog_memory.memory import layout
from backlog_memory.memory.entries import Entry
from backlog_memory.memory.layout import Place
from backlog_memory.recall.documents import citations

_MOST_ENTRIES = 300
_MOST_PATHS = 300
_MOST_RENAMES = 5


class Remark(NamedTuple):
    text: str
    stale: bool  # a file that was only renamed is not


class _Commit(NamedTuple):
    id: str
    parents: list[str]
    time: int
    message: str
    changes: dict[str, Change]


def remarks(project: Project, place: Place, task: Task | None, entries: list[Entry]) -> dict[str, list[Remark]]:
    """By entry hash. Git is asked only if something is cited."""
    cited = {entry: [_from_top(project, path) for path in citations(entry.text)] for entry in entries}
    cited = dict([item for item in cited.items() if item[1]][-_MOST_ENTRIES:])
    paths = sorted({path for found in cited.values() for path in found})[:_MOST_PATHS]
    if not paths or not project.repo:
        return {}
    trail, watched = _Trail(project, project.repo, place, task, paths), set(paths)
    found = {
        entry.hash: [remark for path in cited[entry] if path in watched and (remark := trail.fate(entry, path))]
        for entry in cited
    }
    return {entry_hash: listed for entry_hash, listed in found.items() if listed}


def _from_top(project: Project, path: str) -> str:
    """In a project below the top of the repository, people write paths from either."""
    if project.root == project.top or (project.top / path.partition("/")[0]).exists() > (project.root / path).exists():
        return path
    return (project.root / path).relative_to(project.top).as_posix()


class _Trail:
    def __init__(self, project: Project, repo: Repo, place: Place, task: Task | None, paths: list[str]) -> None:
        self.project, self.repo, self.place, self.task = project, repo, place, task
        self.memory_paths = {project.display(path) for path in (place.path, *layout.usual_paths(place.key))}
        self.own_paths = self.memory_paths | ({project.display(task.path)} if task else set())
        self.renames: dict[tuple[str, str], str] = {}  # commit, old path: new path
        watched = set(paths)
        for _ in range(_MOST_RENAMES):
            self.commits = self._log(watched | self.own_paths)
            self._find_renames(watched)
            if watched >= set(self.renames.values()):
                break
            watched |= set(self.renames.values())

    def _log(self, paths: set[str]) -> list[_Commit]:
        """Oldest first. With `--parents`, git rewrites each commit's parents to the ones that it lists."""
        born = clock.parse(self.task.created) if self.task else None
        since = [f"--since={clock.iso(born - 2 * clock.DAY)}"] if born else []
        options = ("--parents", "--topo-order", "--reverse", "-2000", *since, "HEAD")
        return [
            _Commit(found.id, found.parents, found.time, found.message, {one.path: one for one in found.changes})
            for found in history.log(self.repo, *options, pathspecs=map(literal, sorted(paths)))
        ]

    def _find_renames(self, watched: set[str]) -> None:
        for commit in self.commits:
            if any(path in watched and not change.new for path, change in commit.changes.items()):
                fields = self.repo.fields(
                    "diff-tree", "-r", "-z", "-M", "--diff-filter=R", "--name-status", "--no-commit-id", commit.id
                )
                self.renames |= {
                    (commit.id, old): new for old, new in zip(fields[1::3], fields[2::3], strict=True) if old in watched
                }

    @cached_property
    def _versions(self) -> list[tuple[_Commit, str]]:
        blobs = (
            (commit, change.new)
            for commit in self.commits
            for path, change in commit.changes.items()
            if path in self.memory_paths
        )
        return [(commit, self.repo.text(blob)) for commit, blob in blobs if blob]

    def _after(self, entry: Entry) -> list[_Commit]:
        """The commits that the entry's writer cannot have seen."""
        opening = entry.raw.partition("\n")[0].strip()
        introduced = next((commit for commit, text in self._versions if opening in text), None)
        if introduced is None:
            saved = self.project.tree.locate(self.place.path).stat().st_mtime
            written = min(saved, (clock.parse(entry.time) or saved) + 60)
            return [commit for commit in self.commits if commit.time > written]
        seen = {introduced.id}
        for commit in reversed(self.commits):
            seen.update(commit.parents if commit.id in seen else ())
        return [commit for commit in self.commits if commit.id not in seen]

    @cached_property
    def _own_branch(self) -> set[str]:
        """On a branch that is named after the task, the commits that no other branch has."""
        branch = self.repo.branch()
        if self.place.key not in ids.mentioned(branch, self.project.prefix):
            return set()
        others = (f"--exclude={branch}", "--branches", f"--exclude=*/{branch}", "--remotes")
        return set(self.repo.run("rev-list", "-2000", "HEAD", "--not", *others, "--").split())

    def _is_own(self, commit: _Commit) -> bool:
        if named := ids.mentioned(commit.message, self.project.prefix):
            return self.place.key in named
        return bool(self.own_paths & commit.changes.keys()) or commit.id in self._own_branch

    def fate(self, entry: Entry, cited: str) -> Remark | None:
        path, changed, gone = cited, False, False
        for commit in self._after(entry):
            if change := commit.changes.get(path):
                path = self.renames.get((commit.id, path), path)
                now = commit.changes.get(path, change).new
                gone, changed = not now, changed or (now != change.old and not self._is_own(commit))
        if gone and not (self.repo.root / path).exists():
            return Remark(f"possibly stale: `{cited}` is gone", True)
        moved = f"is now `{path}`" * (path != cited)
        if changed:
            return Remark(f"possibly stale: `{cited}` {moved + ' and ' * bool(moved)}has changed since", True)
        return Remark(f"`{cited}` {moved}", False) if moved else None
