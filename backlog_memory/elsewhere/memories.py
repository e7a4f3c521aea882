"""The memory of a task that has none here, from the side that has one."""

from collections.abc import Iterator
from typing import NamedTuple

from backlog_memory.backlog.catalog import Catalog
from backlog_memory.backlog.project import Project
from backlog_memory.backlog.workflow import CLOSED
from backlog_memory.elsewhere import paths
from backlog_memory.elsewhere.sides import OtherBranch, repo_refs
from backlog_memory.elsewhere.snapshot import Snapshot
from backlog_memory.elsewhere.survey import survey
from backlog_memory.elsewhere.texts import text_at, text_in
from backlog_memory.gate.policy import Gate
from backlog_memory.git.changes import Change
from backlog_memory.git.repo import Repo
from backlog_memory.lifecycle.memories import joined
from backlog_memory.lifecycle.ownership import owner_of
from backlog_memory.memory import header, layout


class UnmergedMemory(NamedTuple):
    task_id: str
    text: str  # as written: it has yet to pass the gate
    path: str  # from the top of the repository
    state: str  # active or archived
    branch: str  # gated; empty for a detached worktree
    worktree: str | None

    @property
    def origin(self) -> str:
        if not self.worktree:
            return f"the branch {self.branch}"
        return f"the worktree {self.worktree} ({f'branch {self.branch}' if self.branch else 'detached'})"


def borrow(project: Project, key: str) -> UnmergedMemory | None:
    """From a worktree or a local branch that has written to it since we parted. The one with most new notes wins."""
    if project.repo is None:
        return None
    catalog = Catalog(project.tree)
    for side, records, is_closed in _candidates(project, project.repo, key):
        copies = _copies(project, project.repo, side, records)
        texts = [text for text in copies.values() if _is_of_our_task(text, key, catalog)]
        if texts and (place := layout.place_of(project.inside(min(copies, key=len)) or "")):
            state = "archived" if is_closed or place.archived else "active"
            branch = Gate(project).outgoing(side.branch)
            return UnmergedMemory(
                place.id, joined(texts), project.display(place.path), state, branch, side.folder or None
            )
    return None


def _candidates(project: Project, repo: Repo, key: str) -> Iterator[tuple[OtherBranch, list[Change], bool]]:
    around = repo_refs(repo)
    found = [one for one in survey(Snapshot(project, around)) if one.work.key == key] if around.sides else []
    for side, work in sorted(found, key=lambda one: -len(one.work.entries)):
        yield side, work.records, work.state in CLOSED
    # What a trunk has is merged, and so no one's work elsewhere, but it is the memory that we will get from there.
    for side in around.sides:
        if side.is_trunk and around.head and (base := repo.ask("merge-base", around.head, side.tip)):
            changes = repo.between(base, side.tip)
            yield side, [change for change in changes if paths.task_key(project, change.path) == key], False


def _copies(project: Project, repo: Repo, side: OtherBranch, records: list[Change]) -> dict[str, str]:
    """By path. A worktree has them as they are now, unless it is in the middle of a rebase."""
    memories = [record for record in records if paths.is_memory(project, record.path)]
    texts = {record.path: text_in(side.worktree, record) for record in memories} if side.worktree else {}
    if not any(texts.values()):
        texts = {record.path: text_at(repo, record) for record in memories if record.new}
    return {path: text for path, text in texts.items() if text}


def _is_of_our_task(text: str, key: str, catalog: Catalog) -> bool:
    """Two branches can give one id to different tasks."""
    return not catalog.holders(key) or owner_of(header.read(text), key, catalog) in catalog.holders(key)
