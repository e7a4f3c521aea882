"""What the other worktrees and branches are working on."""

from collections.abc import Sequence
from typing import Any

from backlog_memory.backlog.project import Project
from backlog_memory.base.text import printable
from backlog_memory.elsewhere import paths, sides
from backlog_memory.elsewhere.ours import OurChanges
from backlog_memory.elsewhere.seen import TaskElsewhere, without_copies
from backlog_memory.elsewhere.snapshot import Snapshot
from backlog_memory.elsewhere.survey import survey
from backlog_memory.gate.policy import Gate
from backlog_memory.git.repo import require_repo
from backlog_memory.notes.masking import Mask, Masked
from backlog_memory.recall.target import repo_path


def elsewhere(project: Project, typed: Sequence[str] = (), *, remotes: bool = False) -> list[dict[str, Any]]:
    """A row for each task on each side, those that share files with us first. With paths, only what changes one."""
    repo = require_repo(project.repo)
    wanted = [repo_path(project, path) for path in typed]
    around = sides.repo_refs(repo)
    found = survey(Snapshot(project, around))
    if remotes:  # in a snapshot of their own, which nothing that speaks to an agent reads
        fetched = survey(Snapshot(project, sides.fetched(repo, around), "elsewhere-fetched"))
        found += [one for one in without_copies([*found, *fetched]) if one.side.is_fetched]
    if wanted:
        found = [one for one in found if _changes_any(one, wanted)]
    ours = OurChanges(repo, around)
    mask = Gate(project).masker("\n".join(name for side, work in found for name in (side.branch, *work.paths)))
    rows = [_row(one, ours.shared_with(one.work), mask) for one in found]
    return sorted(rows, key=lambda row: not row["shared_files"])


def _changes_any(found: TaskElsewhere, wanted: list[str]) -> bool:
    changed = [change.path for change in (*found.work.files, *found.work.records)]
    return any(paths.is_within(path, place) for path in changed for place in wanted)


def _row(found: TaskElsewhere, shared: list[str], mask: Mask) -> dict[str, Any]:
    side, work = found
    return {
        "task_id": work.task_id,
        "title": work.title,
        "branch": mask(side.branch) or None,
        "worktree": printable(side.folder) or None,
        "files": list(map(mask, work.paths)),
        "shared_files": list(map(mask, shared)),
        "notes": [note.as_json() for note in _worth_telling(found)],
    }


def _worth_telling(found: TaskElsewhere) -> list[Masked]:
    """A plain note is mostly a report of progress, unless it is about one of the files."""
    about_files = found.notes_about(found.work.paths)
    return [note for note, _ in found.work.notes if note.kind != "note" or note in about_files]
