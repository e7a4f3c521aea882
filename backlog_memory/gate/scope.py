"""Scanning files, the index and commits. In git, only what no parent already had counts."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from backlog_memory.backlog.project import Project
from backlog_memory.base import console
from backlog_memory.base.errors import GitError, NotFoundError, RefusedError
from backlog_memory.base.text import decode, encode
from backlog_memory.gate.policy import Gate
from backlog_memory.gate.push import Push
from backlog_memory.gate.scanner import Finding
from backlog_memory.git import log
from backlog_memory.git.changes import Change
from backlog_memory.git.repo import Repo, literal, require_repo

_NEVER_COMMITTED = (".git", ".local", ".context.md")


class Hit(NamedTuple):
    path: str
    finding: Finding
    blocks: bool
    commit: str | None = None


class Scope:
    """The paths that a project's gate covers: its memory folder, and whatever `scan_paths` adds."""

    def __init__(self, project: Project, gate: Gate) -> None:
        self.project = project
        self.gate = gate
        self.memory = project.display("memory/")
        self.files_read = 0

    @cached_property
    def _is_extra(self) -> Callable[[str], bool]:
        return self.project.matcher(self.gate.settings.scan_paths)

    def covers(self, repo_path: str) -> bool:
        return repo_path.startswith(self.memory) or self._is_extra(repo_path)

    @property
    def pathspecs(self) -> list[str]:
        return [] if self.gate.settings.scan_paths else [literal(self.memory)]

    def tracked_files(self, *options: str) -> list[Path]:
        repo = require_repo(self.project.repo)
        listed = dict.fromkeys(repo.fields("ls-files", "-z", "--cached", *options, "--", *self.pathspecs))
        return [repo.root / path for path in listed if self.covers(path) and _is_plain_file(repo.root / path)]

    def absent_files(self) -> dict[str, str]:
        """Return the blob of each file that a sparse checkout leaves out."""
        repo = self.project.repo
        rows = (row.partition("\t") for row in repo.fields("ls-files", "-zts", "--", *self.pathspecs)) if repo else ()
        skipped = {path: entry.split()[2] for entry, _, path in rows if entry.startswith("S 100") and self.covers(path)}
        return {path: blob for path, blob in skipped.items() if not (self.project.top / path).exists()}

    def in_blob(self, name: str, blob: str) -> list[Hit]:
        self.files_read += 1
        findings = self.gate.findings(require_repo(self.project.repo).text(blob))
        return [Hit(name, finding, self.gate.blocks(finding)) for finding in findings]

    def files(self) -> list[Path]:
        self.project.tree.locate("memory/")  # refuses a folder that links elsewhere
        found = list(_walk(self.project.memory_dir))
        if self.gate.settings.scan_paths and self.project.repo:
            found += self.tracked_files("--others", "--exclude-standard")
        return list(dict.fromkeys(found))


def _is_plain_file(path: Path) -> bool:
    return path.is_file() and not path.is_symlink()


def _walk(folder: Path) -> Iterator[Path]:
    def fail(error: OSError) -> None:
        if not isinstance(error, FileNotFoundError):  # an unread folder must never pass for a clean one
            raise error

    for parent, folders, names in os.walk(folder, onerror=fail):
        folders[:] = sorted(name for name in folders if name not in _NEVER_COMMITTED)
        files = (Path(parent, name) for name in sorted(names) if name not in _NEVER_COMMITTED)
        yield from filter(_is_plain_file, files)


def expand(paths: Iterable[str]) -> list[Path]:
    found: list[Path] = []
    for path in map(Path, paths):
        if not path.exists():
            raise NotFoundError(f"There is no file or folder {path}. Check the path.")
        if path.is_symlink():
            raise RefusedError(f"{path} is a symbolic link, which is never followed. Give the path that it points to.")
        found += _walk(path) if path.is_dir() else [path]
    return found


def display(path: Path, top: Path) -> str:
    return (path.relative_to(top) if path.is_relative_to(top) else path).as_posix()


def in_files(gate: Gate, files: Sequence[Path], top: Path) -> list[Hit]:
    return [
        Hit(display(path, top), finding, gate.blocks(finding))
        for path in console.progress(files, "Scanning")
        for finding in gate.findings(decode(path.read_bytes()))
    ]


def in_work_tree(scope: Scope, files: Sequence[Path], top: Path) -> list[Hit]:
    scope.files_read += len(files)
    absent = [hit for path, blob in scope.absent_files().items() for hit in scope.in_blob(path, blob)]
    return in_files(scope.gate, files, top) + absent


def in_changes(scope: Scope, changes: Iterable[Change], earlier: Sequence[str], commit: str | None = None) -> list[Hit]:
    """List the findings that these changes bring, leaving out any that one of the `earlier` commits holds."""
    repo, gate = require_repo(scope.project.repo), scope.gate
    covered = [change for change in changes if scope.covers(change.path)]
    scope.files_read += len([change for change in covered if change.new])
    old_blobs = {change.old for change in covered if change.old}
    inherited: set[str] | None = None
    hits = []
    for change in covered:
        text = repo.text(change.new) if change.new not in old_blobs else ""
        for finding in gate.findings(text):
            if inherited is None:
                inherited = {old.fingerprint for blob in old_blobs for old in gate.findings(repo.text(blob))}
            if finding.fingerprint not in inherited and not _held_by(scope, repo, earlier, text, finding):
                hits.append(Hit(change.path, finding, gate.blocks(finding), commit))
    return hits


def _held_by(scope: Scope, repo: Repo, commits: Sequence[str], text: str, finding: Finding) -> bool:
    needle = max(text[finding.start : finding.end].split(), key=len, default="")
    for commit, path in _places_of(needle, repo, commits, scope.pathspecs):
        blob = repo.files_at(commit, path).get(path) if scope.covers(path) else None
        if any(old.fingerprint == finding.fingerprint for old in scope.gate.findings(repo.text(blob))):
            return True
    return False


def _places_of(needle: str, repo: Repo, commits: Sequence[str], pathspecs: list[str]) -> Iterator[tuple[str, str]]:
    """Yield where an earlier commit holds a value.

    A commit that cannot be searched, as in a partial clone, excuses no finding.
    """
    for commit in commits:
        search = ("grep", "-lzF", "--no-color", "--full-name", "-f", "-", commit, "--", *pathspecs)
        try:
            found = (
                repo.ask(*search, stdin=encode(needle)) or ""
            )  # on stdin, because arguments show in the process list
        except GitError:
            console.warn_once("this clone lacks some older files, so a finding that they hold counts as new.")
            continue
        yield from ((commit, place.partition(":")[2]) for place in found.split("\0")[:-1])


def in_index(scope: Scope) -> list[Hit]:
    repo = require_repo(scope.project.repo)
    return in_changes(scope, repo.staged(), repo.parents_to_be())


def in_commits(scope: Scope, revisions: Sequence[str], published: Sequence[str] = ()) -> list[Hit]:
    """List each finding at the commit that brought it, even if a later one removed it."""
    commits = log.walk(require_repo(scope.project.repo), revisions, scope.pathspecs)
    return [
        hit
        for commit in console.progress(commits, "Scanning commits", worth_it=1)
        for hit in in_changes(scope, commit.changes, [*commit.parents, *published], commit.id)
    ]


def in_push(scope: Scope, push: Push) -> list[Hit]:
    repo, hits = require_repo(scope.project.repo), []
    # Most pushes change no memory, and finding that out spares them the import of GitPython.
    if push.revisions and repo.run("rev-list", "-1", "--full-history", *push.revisions, "--", *scope.pathspecs):
        hits += in_commits(scope, push.revisions, push.published)
    for tree in push.trees:
        hits += in_changes(scope, repo.between(repo.empty_tree(), tree), push.published)
    for blob, ref in push.blobs.items():  # with no path, nothing says that it is not a memory
        hits += [hit for hit in scope.in_blob(ref, blob) if hit.finding.category == "secret"]
    return hits
