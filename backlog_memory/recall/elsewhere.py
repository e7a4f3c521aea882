"""The work and the memories that other worktrees and branches have, and that we lack."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cached_property, partial
from itertools import dropwhile
from threading import Thread
from typing import NamedTuple

from backlog_memory.backlog import ids
from backlog_memory.backlog.catalog import Catalog
from backlog_memory.backlog.project import Project
from backlog_memory.backlog.tasks import CLOSED, parse_task
from backlog_memory.base import cached_method, console, grouped
from backlog_memory.base.errors import GitError, MissingObjectError, explain
from backlog_memory.base.patterns import regex
from backlog_memory.gate.policy import Gate
from backlog_memory.git import refs, status
from backlog_memory.git.log import Commit, Fork, commits_between, forks, net_changes, since_trunk
from backlog_memory.git.repo import Change, Repo, literal, require_repo
from backlog_memory.lifecycle.memories import joined
from backlog_memory.lifecycle.plan import owner_of
from backlog_memory.memory import header, layout
from backlog_memory.recall.branch_work import (
    BranchCommit,
    Changes,
    OtherBranch,
    RepoRefs,
    TaskElsewhere,
    TaskReader,
    UnmergedTask,
    entries_in,
    repo_refs,
    step_of,
    task_key,
    text_at,
    text_in,
)

_AT_ONCE = 8  # worktrees
_TRUNK_COMMITS = 100  # work in progress is recent, and we may be years behind
_FROM_A_SITE = regex(
    r"(?m)\A.* \((?:pull request )?[#!]\d+\)$|\A(?:Pull request #|Merged PR )\d+: |^See merge request "
)


def survey(project: Project, known: RepoRefs, about: Collection[str] = ()) -> list[TaskElsewhere]:
    """List the unmerged work. With `about`, only the branches that change one of those files are read."""
    repo = require_repo(project.repo)
    # A trunk counts only where someone may be working on it.
    others = [one for one in known.others if not one.is_trunk or one.worktree or one.is_fetched] if known.head else []
    # A branch is merged once we or a trunk have its work.
    bases = sorted({known.head, *known.trunk_tips.values()})
    narrowed = [*map(literal, [*about, project.location or "."])] if 0 < len(about) <= 100 else []
    forked = _forks(repo, others, known.head, bases)
    edits = _edits([one.worktree for one in others if one.worktree], narrowed)

    def is_wanted(other: OtherBranch) -> bool:
        committed = (change for commit in forked[other].commits for change in commit.changes)
        return not about or any(change.path in about for change in (*committed, *edits.get(other.folder, ())))

    others = list(filter(is_wanted, others))
    reader, ours, found = TaskReader(project), _Ours(project), []
    net = net_changes(repo, {one.tip: base for one in others if forked[one].commits and (base := forked[one].base)})
    on_branches = set[str]()
    for other in sorted(others, key=lambda one: one.is_trunk):
        named = ids.mentioned(other.name, project.prefix)
        steps = _steps(project, other, forked[other])
        has_task = net.get(other.tip) and (named or any(step.keys for step in steps))
        committed = reader.works(Changes(steps, net[other.tip], partial(text_at, repo), named)) if has_task else []
        unmerged = [ours.lacking(work, [known.head] if other.is_trunk else bases) for work in committed]
        left = {work.key: work for work in unmerged if work}
        if other.is_trunk:  # what is finished there, or came from a branch, is no longer in progress
            left = {key: work for key, work in left.items() if work.state == "started" and key not in on_branches}
        on_branches.update(work.key for work in committed)
        if other.worktree and (changes := edits[other.folder]):
            # Unless its branch names a task, a worktree's edits go on with the one that it worked on last.
            step = step_of(project, Commit("", [], 0, 0, "", changes))
            named = named or [one.key for one in committed[-1:]]
            for work in reader.works(Changes([step], changes, partial(text_in, other.worktree), named), committed):
                # What lies about in the worktree of a task that is finished and merged is not work on it.
                if work.key in left or work.records or (work.files and work.state not in CLOSED):
                    found.append(
                        TaskElsewhere(other, left.pop(work.key).followed_by(work) if work.key in left else work)
                    )
        found += [TaskElsewhere(other, work) for work in reversed(left.values())]
    return sorted(found, key=lambda one: not one.branch.worktree)


def _forks(repo: Repo, others: list[OtherBranch], head: str, bases: list[str]) -> dict[OtherBranch, Fork]:
    """Find where each branch parted from ours. One whose commit is missing must not hide the others."""
    tips = [other.tip for other in others if not other.is_trunk and other.tip not in bases]
    by_tip, found = forks(tips, commits_between(repo, bases, tips, "--ignore-missing")) if tips else {}, {}
    for other in others:
        found[other] = by_tip.get(other.tip, Fork(other.tip, []))
        if other.is_trunk and (
            recent := commits_between(repo, [head], [other.tip], "--first-parent", f"-{_TRUNK_COMMITS}")
        ):
            found[other] = Fork(next(iter(recent[0].parents), None), recent)
        if found[other].base is None and refs.shallow_ends(repo):
            console.warn_once("skipped a branch that is older than this shallow clone. Run `git fetch --unshallow`.")
    return found


def _steps(project: Project, other: OtherBranch, fork: Fork) -> list[BranchCommit]:
    """Read a branch's commits. What was merged into a trunk is no longer work in progress."""
    if not other.is_trunk:
        return [step_of(project, commit) for commit in fork.commits]
    direct = (one for one in fork.commits if len(one.parents) == 1 and not _FROM_A_SITE.search(one.message))
    return list(dropwhile(lambda step: not step.keys, map(partial(step_of, project), direct)))


def _edits(worktrees: list[Repo], pathspecs: list[str]) -> dict[str, list[Change]]:
    """Ask git about several worktrees at once, in plain threads: importing a pool would cost what it saves."""
    found: dict[str, list[Change]] = {str(worktree.root): [] for worktree in worktrees}

    def look_at(share: list[Repo]) -> None:
        for worktree in share:
            try:
                found[str(worktree.root)] = status.uncommitted(worktree, *pathspecs, run_filters=False)
            except (OSError, GitError) as error:
                console.warn_once(f"only the commits of the worktree {worktree.root} were read: {explain(error)}")

    threads = [Thread(target=look_at, args=[worktrees[at::_AT_ONCE]]) for at in range(min(len(worktrees), _AT_ONCE))]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    return found


class _Ours:
    """Tells what of a branch's work our commits already have. A squash or a rebase leaves no link to the branch."""

    def __init__(self, project: Project) -> None:
        self._project, self._repo = project, require_repo(project.repo)

    def lacking(self, work: UnmergedTask, bases: list[str]) -> UnmergedTask | None:
        """Return the work without what has arrived. It is merged once its notes are all here, or its task is over."""
        records = [record for base in bases for record in self._records(base, work.key)]
        as_found = {record.old for record in work.records}
        here = {
            note.ref
            for path, _, text in records
            if layout.memory_at(self._project, path)
            for note in entries_in(work.task_id, text)
        }
        # A task that was over before the branch took it up again tells nothing of that work.
        tasks = (
            parse_task(self._project.inside(path) or "", text)
            for path, blob, text in records
            if not (layout.memory_at(self._project, path) or blob in as_found)
        )
        is_over = any(self._project.state_of(task) in CLOSED for task in tasks if task and task.title == work.title)

        def lacks(change: Change) -> bool:
            return all(self._blobs(base).get(change.path) != change.new for base in bases)

        rest = work._replace(
            files=list(filter(lacks, work.files)), notes=[one for one in work.notes if one.note.ref not in here]
        )
        if is_over or (work.entries and not rest.entries):
            return None
        return rest if rest.files or rest.entries or (not work.files and any(map(lacks, work.records))) else None

    def _records(self, base: str, key: str) -> Iterator[tuple[str, str, str]]:
        """Yield the path, the blob and the text of a task's file and of its memories."""
        for path in self._paths_by_task(base).get(key, ()):
            with suppress(MissingObjectError):  # in a partial clone. The work then stays listed, which is harmless.
                yield path, (blob := self._blobs(base)[path]), self._repo.text(blob)

    @cached_method
    def _blobs(self, base: str) -> dict[str, str]:
        return self._repo.files_at(base)

    @cached_method
    def _paths_by_task(self, base: str) -> dict[str | None, list[str]]:
        return grouped((task_key(self._project, path), path) for path in self._blobs(base))


class OurChanges:
    """Tells which of the other branches' files we have changed too."""

    def __init__(self, repo: Repo) -> None:
        self._repo = repo

    def shared_with(self, work: UnmergedTask) -> list[str]:
        """List the files that we are editing, or have committed in another version than they began from."""
        return [
            change.path
            for change in work.files
            if change.path in self._uncommitted
            or (self._is_our_doing(change.path) and self._blobs.get(change.path) != change.old)
        ]

    def _is_our_doing(self, path: str) -> bool:
        """Tell whether we changed a file ourselves.

        On a branch, a file can also differ because they began from a newer or an older trunk.
        """
        return self._changed_on_branch is None or path in self._changed_on_branch

    @cached_property
    def _uncommitted(self) -> set[str]:
        return {change.path for change in status.uncommitted(self._repo)}

    @cached_property
    def _blobs(self) -> dict[str, str]:
        return self._repo.files_at("HEAD")

    @cached_property
    def _changed_on_branch(self) -> set[str] | None:
        fork = since_trunk(self._repo)
        return {change.path for commit in fork.commits for change in commit.changes} if fork else None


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
        if texts and (place := layout.memory_at(project, min(copies, key=len))):
            state = "archived" if is_closed or place.archived else "active"
            branch = Gate(project).outgoing(other.name)
            return UnmergedMemory(
                place.id, joined(texts), project.display(place.path), state, branch, other.folder or None
            )
    return None


def fetched_holder(project: Project, key: str) -> str | None:
    """Name a fetched branch that has a memory for a task. Its text is unreviewed, so it is only pointed to."""
    if not (project.repo and project.repo.head()):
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
    memories = [record for record in records if layout.memory_at(project, record.path)]
    texts = {record.path: text_in(other.worktree, record) for record in memories} if other.worktree else {}
    if not any(texts.values()):
        texts = {record.path: text_at(repo, record) for record in memories if record.new}
    return {path: text for path, text in texts.items() if text}


def _is_of_our_task(text: str, key: str, catalog: Catalog) -> bool:
    """Tell whether a memory is of the task that has its id here. Two branches can give one id to different tasks."""
    return not catalog.holders(key) or owner_of(header.read(text), key, catalog) in catalog.holders(key)
