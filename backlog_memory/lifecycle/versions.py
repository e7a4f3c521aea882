"""The versions of memories that git history holds."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from backlog_memory.backlog.project import Project
from backlog_memory.base.errors import MissingObjectError
from backlog_memory.git import log, status
from backlog_memory.git.changes import Change
from backlog_memory.git.repo import literal
from backlog_memory.memory import header, layout
from backlog_memory.memory.layout import Place


class _Step(NamedTuple):
    time: float
    old: str | None  # blobs
    new: str | None


def changes_to_memories(project: Project, *options: str) -> Iterator[tuple[log.Commit, Place, Change]]:
    """Yield the changes to memories, newest first, from the commits that these options of `git log` select."""
    if not project.repo:
        return
    folder = literal(project.display("memory/"))
    for commit in log.read(project.repo, "--full-history", *options, pathspecs=[folder]):
        for change in commit.changes:
            if place := layout.place_of(project.inside(change.path) or ""):
                yield commit, place, change


class EditTimes:
    """When memories were last edited, as far as git can tell."""

    def __init__(self, project: Project, since: float = 0) -> None:
        """Commits from before `since` are not read."""
        self._project, self.since = project, since
        self._commits: dict[str, dict[str, _Step]] = {}
        self._uncommitted: dict[str, str | None] = {}  # the blob that HEAD has of each memory that differs from it
        options = [f"--max-age={int(since)}"] if since > 0 else []
        for commit, place, change in changes_to_memories(project, *options, "HEAD"):
            steps = self._commits.setdefault(place.key, {})
            known = steps.get(commit.id, _Step(commit.time, None, None))  # a move is a deletion and an addition
            steps[commit.id] = _Step(commit.time, change.old or known.old, change.new or known.new)
        if project.repo:
            for change in status.uncommitted(project.repo, literal(project.display("memory/"))):
                if place_now := layout.place_of(project.inside(change.path) or ""):
                    self._uncommitted[place_now.key] = change.old or self._uncommitted.get(place_now.key)

    def last(self, place: Place) -> float:
        """Return the time of a file's last commit, or its own if it has changed since."""
        steps = self._commits.get(place.key)
        return next(iter(steps.values())).time if steps and place.key not in self._uncommitted else self._mtime(place)

    def last_unstamped(self, place: Place, text: str) -> float:
        """Return when a memory's notes last changed under the stamp that it has now, or 0 if they never did."""
        repo, stamp = self._project.repo, header.read(text).updated
        steps = list(self._commits.get(place.key, {}).values())
        if place.key in self._uncommitted:
            steps.insert(0, _Step(self._mtime(place), self._uncommitted[place.key], None))
        with suppress(MissingObjectError):  # a partial clone goes by the stamp
            for step in steps:
                old = repo.text(step.old) if repo else ""
                if header.read(old).updated != stamp:
                    break
                if repo and header.notes_differ(old, repo.text(step.new) or text):
                    return step.time
        return 0

    def _mtime(self, place: Place) -> float:
        return (self._project.backlog_dir / place.path).lstat().st_mtime
