"""The change that a pull request proposes: its tasks, its commits and its files."""

from typing import NamedTuple

from backlog_memory.backlog.project import Project
from backlog_memory.base.text import readable
from backlog_memory.context.select import Chosen, Sources
from backlog_memory.git import log, status
from backlog_memory.git.branches import since_trunk
from backlog_memory.git.log import Commit
from backlog_memory.git.repo import Repo, require_repo
from backlog_memory.history.tasks import claims_of, tasks_of
from backlog_memory.memory import layout
from backlog_memory.notes import from_memory
from backlog_memory.notes.note import Note

_MAX_TASKS = 5


class ProposedChange(NamedTuple):
    tasks: list[Chosen]
    commits: list[Commit]  # oldest first
    files: list[str]  # outside the backlog, from the top of the repository
    backlog_paths: set[str]  # inside the backlog
    checked: list[str | None]  # the ranges to check the rules against; None is what is staged

    def notes_before(self, project: Project) -> list[Note]:
        """List the notes of its tasks' memories as they were before its first commit."""
        repo = require_repo(project.repo)
        blobs = [(chosen.task_id, blob) for chosen in self.tasks for blob in self._first_blobs(project, chosen.key)]
        return [note for task_id, blob in blobs for note in from_memory.read(task_id, repo.text(blob))]

    def _first_blobs(self, project: Project, key: str) -> list[str | None]:
        for commit in self.commits:
            if blobs := [change.old for change in commit.changes if _memory_key(project, change.path) == key]:
                return blobs
        return []


def change_of(sources: Sources, task_id: str | None, revision_range: str | None) -> ProposedChange:
    """Find the change. Without a range it is the branch and the work tree; on the trunk, the work on the task."""
    project, repo = sources.project, require_repo(sources.project.repo)
    fork = None if revision_range else since_trunk(repo, "-s")
    span = revision_range or (f"{fork.base}..HEAD" if fork and fork.commits else None)
    commits = _commits_in(repo, span) if span else []
    tasks = _tasks(sources, task_id, commits)
    paths = [] if revision_range else [change.path for change in status.uncommitted(repo)]
    if not span:
        commits, paths = _own_commits(sources, repo, tasks), paths + _knowledge_since_start(sources, tasks)
    paths += [change.path for commit in reversed(commits) for change in commit.changes]
    files = [readable(path) for path in dict.fromkeys(paths) if project.inside(path) is None]
    checked: list[str | None] = [span] if revision_range else [None, *filter(None, [span])]
    return ProposedChange(tasks, commits, files, set(filter(None, map(project.inside, paths))), checked)


def _commits_in(repo: Repo, span: str) -> list[Commit]:
    start, end = log.parse_range(repo, span)
    return log.read(repo, "--reverse", end, *([f"^{start}"] if start else []))


def _tasks(sources: Sources, task_id: str | None, commits: list[Commit]) -> list[Chosen]:
    """Choose the change's tasks. The branch's counts also when the branch has finished it."""
    if task_id:
        return [sources.look_up(task_id)]
    is_checked_out = not commits or commits[-1].id == require_repo(sources.project.repo).head()
    if sources.branch_task and is_checked_out:
        return [sources.look_up(sources.branch_task.id)]
    worked_on = filter(sources.memories.catalog.find, _keys_in(sources.project, commits))
    return [sources.look_up(key) for key in worked_on][:_MAX_TASKS] or sources.choose(None).tasks[:_MAX_TASKS]


def _keys_in(project: Project, commits: list[Commit]) -> list[str]:
    """List the tasks that the commits belong to, or whose memories they write to."""
    repo = require_repo(project.repo)
    named = [key for commit in commits for key in tasks_of(project, claims_of(repo, commit))]
    written = (_memory_key(project, path) for commit in commits for path in _written_by(commit))
    return list(dict.fromkeys([*named, *filter(None, written)]))


def _written_by(commit: Commit) -> list[str]:
    """List the paths that a commit writes, and not those that it only moves, as our hooks do with memories."""
    moved = {change.old for change in commit.changes if not change.new}
    return [change.path for change in commit.changes if change.new and change.new not in moved]


def _memory_key(project: Project, path: str) -> str | None:
    place = layout.place_of(project.inside(path) or "")
    return place.key if place else None


def _own_commits(sources: Sources, repo: Repo, tasks: list[Chosen]) -> list[Commit]:
    own = [commit.id for chosen in tasks for commit in sources.changes_of(chosen.task).commits]
    return log.read(repo, "--no-walk=unsorted", "--stdin", stdin="\n".join(own).encode()) if own else []


def _knowledge_since_start(sources: Sources, tasks: list[Chosen]) -> list[str]:
    """List the knowledge that commits of no task have added since these began. The trunk has no better sign."""
    display, index = sources.project.display, sources.index
    versions = [index.files.of(display(chosen.memory.file.place.path)) for chosen in tasks if chosen.memory]
    start = min((changes[-1].seq for changes in versions if changes), default=None)
    later = (one for one in index.files.below(display(layout.KNOWLEDGE)) if start and one.seq > start)
    return [one.path for one in later if one.status == "added" and not index.history.tasks_of(one.commit)]
