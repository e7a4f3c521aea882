"""The memory of a task that has none here, from the branch that has one."""

from collections.abc import Iterator
from typing import NamedTuple

from backlog_memory.backlog.catalog import Catalog
from backlog_memory.backlog.project import Project
from backlog_memory.backlog.workflow import CLOSED
from backlog_memory.elsewhere.branches import OtherBranch, repo_refs
from backlog_memory.elsewhere.reader import is_memory, task_key, text_at, text_in
from backlog_memory.elsewhere.survey import survey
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
    """Read it from the worktree or local branch that has written most to it since we parted."""
    if project.repo is None:
        return None
    catalog = Catalog(project.tree)
    for other, records, is_closed in _candidates(project, project.repo, key):
        copies = _copies(project, project.repo, other, records)
        texts = [text for text in copies.values() if _is_of_our_task(text, key, catalog)]
        if texts and (place := layout.place_of(project.inside(min(copies, key=len)) or "")):
            state = "archived" if is_closed or place.archived else "active"
            branch = Gate(project).outgoing(other.name)
            return UnmergedMemory(
                place.id, joined(texts), project.display(place.path), state, branch, other.folder or None
            )
    return None


def fetched_holder(project: Project, key: str) -> str | None:
    """Name a fetched branch that has a memory for a task. Its text is unreviewed, so it is only pointed to."""
    if not project.repo:
        return None
    folder = project.display(f"{layout.ACTIVE}/")
    names = [
        f":(glob,icase){folder}**/{name}.md"
        for name in {key, *(task.id for task in Catalog(project.tree).with_key(key))}
    ]
    found = project.repo.ask(
        "log", "-1", "--format=%S", "--diff-filter=A", "--source", "--remotes", "--not", "HEAD", "--", *names
    )
    return Gate(project).outgoing(found.removeprefix("refs/remotes/")) if found else None


def _candidates(project: Project, repo: Repo, key: str) -> Iterator[tuple[OtherBranch, list[Change], bool]]:
    refs = repo_refs(repo)
    found = [one for one in survey(project, refs) if one.work.key == key] if refs.others else []
    for other, work in sorted(found, key=lambda one: -len(one.work.entries)):
        yield other, work.records, work.state in CLOSED
    # What a trunk has is merged, and so no one's work elsewhere, but it is the memory that we will get from there.
    for other in refs.others:
        if other.is_trunk and refs.head and (base := repo.ask("merge-base", refs.head, other.tip)):
            changes = repo.between(base, other.tip)
            yield other, [change for change in changes if task_key(project, change.path) == key], False


def _copies(project: Project, repo: Repo, other: OtherBranch, records: list[Change]) -> dict[str, str]:
    """Read the memory's files, by path. A worktree has them as they are now, unless it is in the middle of a rebase."""
    memories = [record for record in records if is_memory(project, record.path)]
    texts = {record.path: text_in(other.worktree, record) for record in memories} if other.worktree else {}
    if not any(texts.values()):
        texts = {record.path: text_at(repo, record) for record in memories if record.new}
    return {path: text for path, text in texts.items() if text}


def _is_of_our_task(text: str, key: str, catalog: Catalog) -> bool:
    """Tell whether a memory is of the task that has its id here. Two branches can give one id to different tasks."""
    return not catalog.holders(key) or owner_of(header.read(text), key, catalog) in catalog.holders(key)
