"""What the other worktrees and branches are working on."""

from collections.abc import Sequence
from typing import Any

from backlog_memory.backlog.project import Project
from backlog_memory.base.text import printable
from backlog_memory.elsewhere.branches import fetched, repo_refs
from backlog_memory.elsewhere.survey import OurChanges, survey
from backlog_memory.elsewhere.work import TaskElsewhere, without_copies
from backlog_memory.gate.policy import Gate
from backlog_memory.git.repo import require_repo
from backlog_memory.notes.kinds import is_reason
from backlog_memory.recall.shown import Mask, Shown
from backlog_memory.recall.target import repo_path


def elsewhere(project: Project, typed: Sequence[str] = (), *, remotes: bool = False) -> list[dict[str, Any]]:
    """List each task on each branch, the latest or the closest to ours first. With paths, only what changes one."""
    repo = require_repo(project.repo)
    wanted = [repo_path(project, path) for path in typed]
    refs = repo_refs(repo)
    found = survey(project, refs)
    if remotes:
        latest = repo.run("for-each-ref", "--sort=-committerdate", "--format=%(objectname)", "refs/remotes").split()
        remote = sorted(survey(project, fetched(repo, refs)), key=lambda one: latest.index(one.branch.tip))
        found += [one for one in without_copies([*found, *remote]) if one.branch.is_fetched]
    if wanted:
        found = [one for one in found if _changes_any(one, wanted)]
    ours = OurChanges(repo)
    mask = Gate(project).masker("\n".join(name for other, work in found for name in (other.name, *work.paths)))
    rows = [_row(one, ours.shared_with(one.work), mask) for one in found]
    return rows if remotes else sorted(rows, key=lambda row: not row["shared_files"])


def _changes_any(found: TaskElsewhere, wanted: list[str]) -> bool:
    changed = [change.path for change in (*found.work.files, *found.work.records)]
    return any(not place or f"{path}/".startswith(f"{place}/") for path in changed for place in wanted)


def _row(found: TaskElsewhere, shared: list[str], mask: Mask) -> dict[str, Any]:
    other, work = found
    return {
        "task_id": work.task_id,
        "title": work.title,
        "branch": mask(other.name) or None,
        "worktree": printable(other.folder) or None,
        "files": list(map(mask, work.paths)),
        "shared_files": list(map(mask, shared)),
        "notes": [note.as_json() for note in _worth_telling(found)],
    }


def _worth_telling(found: TaskElsewhere) -> list[Shown]:
    """Keep the reasons, and any plain note that is about one of the files."""
    about_files = found.notes_about(found.work.paths)
    return [note for note, _ in found.work.notes if is_reason(note.kind) or note in about_files]
