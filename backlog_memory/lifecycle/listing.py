"""What commands and agents see: each memory in the state that its task gives it, even while its move is pending."""

from functools import cached_property
from typing import NamedTuple

from backlog_memory.backlog.project import Project
from backlog_memory.base import clock
from backlog_memory.base.errors import RefusedError
from backlog_memory.git.repo import literal
from backlog_memory.lifecycle import pending
from backlog_memory.memory import conflicts, header, layout
from backlog_memory.memory.layout import Place


class Listed(NamedTuple):
    place: Place
    task_id: str
    state: str  # "active" or "archived"
    title: str
    updated: str | None
    problem: str = ""


class Outlook:
    def __init__(self, project: Project) -> None:
        self.project = project

    @cached_property
    def _destinations(self) -> dict[str, Place | None]:
        if not pending.exists(self.project, "pending"):
            return {}
        from backlog_memory.lifecycle.reconcile import Reconciler

        work = pending.load(self.project, "pending")
        files = Reconciler(self.project, self.project.tree, dry_run=True)
        goals = files.planner.goals(files.memories.survey(work.keys))
        return {source.place.path: layout.place_of(goal.target or "") for goal in goals for source in goal.sources}

    def destination(self, place: Place) -> Place | None:
        """Where a file is about to go. None is the trash."""
        return self._destinations.get(place.path, place)

    def find(self, key: str) -> Place | None:
        """The file that holds this task's memory now, whatever name it still has."""
        arriving = (path for path, target in self._destinations.items() if target and target.key == key)
        if path := next(arriving, None):
            return layout.place_of(path)
        place = layout.find(self.project.tree, key)
        return place if place and place.path not in self._destinations else None

    def state(self, place: Place) -> str:
        target = self.destination(place)
        return "active" if target and not target.archived else "archived"

    def updated(self, place: Place, head: header.Header) -> str | None:
        """The stamp; or where there is none to trust, the last commit; or for an uncommitted file, its time."""
        if head.updated and self.project.settings.stamp:
            return head.updated
        committed = self._commit_times.get(self.project.display(place.path))
        return clock.iso(committed or self.project.tree.locate(place.path).stat().st_mtime)

    @cached_property
    def _commit_times(self) -> dict[str, float]:
        from backlog_memory.git import history

        repo, folder = self.project.repo, literal(self.project.display("memory/"))
        commits = history.log(repo, "HEAD", pathspecs=[folder]) if repo else []
        edited = repo.fields("diff", "-z", "--name-only", "HEAD", "--", folder) if repo and commits else []
        times = {change.path: commit.time for commit in reversed(commits) for change in commit.changes}
        return {path: moment for path, moment in times.items() if path not in edited}

    def places(self, state: str | None = None) -> list[Place]:
        bases: tuple[str, ...] = (layout.ACTIVE, layout.ARCHIVE)
        if state and not self._destinations:
            bases = (layout.ACTIVE if state == "active" else layout.ARCHIVE,)
        places = layout.all_places(self.project.tree, bases)
        return [place for place in places if self.destination(place) and state in (None, self.state(place))]

    def describe(self, place: Place) -> Listed:
        task_id, state = (self.destination(place) or place).id, self.state(place)
        try:
            text = self.project.tree.read(place.path) or ""
        except (OSError, RefusedError):
            return Listed(place, task_id, state, "", None, "unreadable")
        head = header.read(text)
        return Listed(
            place, task_id, state, head.title, self.updated(place, head), "in conflict" * bool(conflicts.find(text))
        )


def listing(project: Project, state: str | None = None) -> list[Listed]:
    outlook = Outlook(project)
    return [outlook.describe(place) for place in outlook.places(state)]
