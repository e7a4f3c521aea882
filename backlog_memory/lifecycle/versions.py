"""The versions of memories that git history holds."""

from collections.abc import Iterator

from backlog_memory.backlog.project import Project
from backlog_memory.git import log
from backlog_memory.git.changes import Change
from backlog_memory.git.repo import literal
from backlog_memory.memory import layout
from backlog_memory.memory.layout import Place


def changes_to_memories(project: Project, *options: str) -> Iterator[tuple[log.Commit, Place, Change]]:
    """Yield the changes to memories, newest first, from the commits that these options of `git log` select."""
    if not project.repo:
        return
    folder = literal(project.display("memory/"))
    for commit in log.read(project.repo, "--full-history", *options, pathspecs=[folder]):
        for change in commit.changes:
            if place := layout.place_of(project.inside(change.path) or ""):
                yield commit, place, change


def commit_times(project: Project) -> dict[str, int]:
    """Return when each memory file was last committed, leaving out those that have been edited since."""
    times: dict[str, int] = {}
    for commit, place, _ in changes_to_memories(project, "HEAD"):
        times.setdefault(place.path, commit.time)
    if project.repo and times:
        edited = project.repo.fields("diff", "-z", "--name-only", "HEAD", "--", literal(project.display("memory/")))
        for path in edited:
            times.pop(project.inside(path) or "", None)
    return times
