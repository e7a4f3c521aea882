"""Reading another branch's changes: the tasks that it works on, each with its files and its notes."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from backlog_memory.backlog import ids
from backlog_memory.backlog.catalog import Catalog
from backlog_memory.backlog.project import Project
from backlog_memory.backlog.tasks import CLOSED, Task, TaskState, is_task_path, parse_task
from backlog_memory.backlog.trees import WorkTree, check_size
from backlog_memory.base import clock, console, grouped
from backlog_memory.base.errors import UserError, explain
from backlog_memory.base.text import decode
from backlog_memory.gate.policy import Gate
from backlog_memory.git import refs
from backlog_memory.git.log import Commit
from backlog_memory.git.repo import Change, Repo, require_repo
from backlog_memory.history.claims import claims_of, tasks_of
from backlog_memory.history.reverts import without_reverted
from backlog_memory.memory import header, layout
from backlog_memory.notes import from_commit, from_memory, from_task, kinds
from backlog_memory.notes.anchors import Anchor, FileNames, endings
from backlog_memory.notes.note import Note
from backlog_memory.notes.sources import MEMORY
from backlog_memory.recall.shown import MaskedNote, masked


class OtherBranch(NamedTuple):
    name: str  # empty for a detached worktree
    tip: str
    worktree: Repo | None = None
    is_trunk: bool = False
    is_fetched: bool = False

    @property
    def folder(self) -> str:
        return str(self.worktree.root) if self.worktree else ""


class RepoRefs(NamedTuple):
    others: list[OtherBranch]  # worktrees first
    branch: str
    head: str
    trunks: list[str]  # the names
    trunk_tips: dict[str, str]  # local and fetched


def repo_refs(repo: Repo) -> RepoRefs:
    tips, _, trunks = branches = refs.branches(repo)
    ours = refs.branch_of(repo)
    others = []
    for worktree in refs.other_worktrees(repo):
        branch = refs.branch_of(worktree)
        if branch in tips:
            others.append(OtherBranch(branch, tips[branch], worktree, branch in trunks))
        elif detached := worktree.head():
            others.append(OtherBranch("", detached, worktree))
    taken = {ours, *(other.name for other in others)}
    others += [
        OtherBranch(branch, tips[branch], None, branch in trunks) for branch in sorted(tips) if branch not in taken
    ]
    head = tips.get(ours) or repo.head() or ""
    return RepoRefs(others, ours, head, trunks, branches.trunk_tips)


def fetched(repo: Repo, local: RepoRefs) -> RepoRefs:
    """Put the fetched branches in place of the local ones."""
    tips = sorted(refs.branches(repo).fetched.items())
    others = [OtherBranch(name, tip, None, name in local.trunk_tips, is_fetched=True) for name, tip in tips]
    return local._replace(others=others)


class BranchNote(NamedTuple):
    note: MaskedNote
    paths: list[str]  # what it cites, and the files of its commit

    def is_about(self, path: str) -> bool:
        file = FileNames(path, endings(path))
        return any(Anchor(cited).reach(file) for cited in self.paths)


class UnmergedTask(NamedTuple):
    """One task's work on another branch. A file or a note leaves it once that has reached our branch."""

    key: str
    task_id: str
    title: str
    state: TaskState
    files: list[Change]
    notes: list[BranchNote]
    records: list[Change]  # of the task's own file and its memory
    withdrawn: list[str]  # the refs of notes that it has struck or deleted

    @property
    def paths(self) -> list[str]:
        return [change.path for change in self.files]

    @property
    def entries(self) -> list[str]:
        """The refs of its memory's notes."""
        return [cited.note.ref for cited in self.notes if cited.note.source == MEMORY.name]

    def followed_by(self, later: "UnmergedTask") -> "UnmergedTask":
        """Join committed work with the edits on top of it."""
        files = {change.path: change for change in (*later.files, *self.files)}
        notes = {cited.note.ref: cited for cited in (*self.notes, *later.notes)}
        return later._replace(
            files=sorted(files.values()),
            notes=[cited for ref, cited in notes.items() if ref not in later.withdrawn],
            records=[*self.records, *later.records],
        )


class TaskElsewhere(NamedTuple):
    branch: OtherBranch
    work: UnmergedTask

    def notes_about(self, paths: Collection[str]) -> list[MaskedNote]:
        """List the notes about some files, the most needed first, and of one kind the newest."""
        notes = [cited.note for cited in reversed(self.work.notes) if any(map(cited.is_about, paths))]
        return sorted(notes, key=lambda note: kinds.KINDS[note.kind].rank)


def without_copies(found: list[TaskElsewhere]) -> list[TaskElsewhere]:
    """Drop repeats. A branch has the work of one that it was made from, and a fetched one that of its local twin."""
    first: dict[tuple[object, ...], TaskElsewhere] = {}
    for one in found:
        first.setdefault((one.work.key, one.branch.folder, *one.work.files, *one.work.entries), one)
    in_worktrees = {(key, "", *rest) for key, folder, *rest in first if folder}
    return [one for content, one in first.items() if content not in in_worktrees]


class BranchCommit(NamedTuple):
    """One commit of another branch, with the tasks that it may be for."""

    commit: Commit
    files: list[str]  # without tasks and memories
    owner: str | None
    touched_keys: list[str]

    @property
    def keys(self) -> list[str]:
        return [self.owner, *self.touched_keys] if self.owner else self.touched_keys


def step_of(project: Project, commit: Commit) -> BranchCommit:
    changed = [change.path for change in commit.changes]
    files = [path for path in changed if not _is_task_or_memory(project, path)]
    # A commit such as "Create task-9" names a task without working on it.
    owners = tasks_of(project, claims_of(require_repo(project.repo), commit)) if files and commit.id else []
    touched = filter(None, (task_key(project, path) for path in changed))
    return BranchCommit(commit, files, next(iter(owners), None), list(dict.fromkeys(touched)))


def by_task(steps: list[BranchCommit], worked_on: Collection[str], named: list[str]) -> dict[str, list[BranchCommit]]:
    """Group a branch's commits by task, the latest task last. A commit that names none joins the one before."""
    signs = [_among(worked_on, [step.owner]) or _among(worked_on, [*step.touched_keys, *named]) for step in steps]
    found: dict[str, list[BranchCommit]] = {key: [] for key in worked_on}
    owners = next(filter(None, signs), [])
    for step, sign in zip(steps, signs, strict=True):
        owners = sign or owners
        for key in owners:
            found[key] = found.pop(key)
            found[key].append(step)
    return found


def _among(worked_on: Collection[str], keys: Iterable[str | None]) -> list[str]:
    return [key for key in dict.fromkeys(keys) if key and key in worked_on]


class Changes(NamedTuple):
    """A branch's commits, or a worktree's edits as one commit that is yet to be made."""

    steps: list[BranchCommit]
    net: list[Change]
    text_of: Callable[[Change], str]  # a file as it is there now
    named: list[str]  # the keys of the tasks that the branch is known to be for


class _Versions(NamedTuple):
    """A task's file and its memories, on one side of a diff."""

    task: Task | None
    memories: list[str]


class TaskReader:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._repo = require_repo(project.repo)
        self._gate = Gate(project)
        self._catalog = Catalog(project.tree)

    def works(self, changes: Changes, earlier: Sequence[UnmergedTask] = ()) -> list[UnmergedTask]:
        """List the tasks that the changes work on.

        `earlier` is the committed work beneath a worktree's edits, which knows its tasks better than we do.
        """
        records = grouped((task_key(self._project, change.path), change) for change in changes.net)
        claimed = {*changes.named, *(step.owner for step in changes.steps)}
        known = {work.key: work for work in earlier}
        works = {}
        for key in dict.fromkeys([*(key for step in changes.steps for key in step.keys), *changes.named]):
            try:
                work = self._work(key, records.get(key, []), changes, known.get(key), is_claimed=key in claimed)
            except (OSError, UserError) as error:
                console.warn_once(f"skipped the notes of {key} on another branch: {explain(error)}")
                work = self._work(key, [], changes, known.get(key), is_claimed=key in claimed)
            if work:
                works[key] = work
        steps = by_task(changes.steps, works, changes.named)
        return [self._with_steps(works[key], own, changes.net) for key, own in steps.items()]

    def _work(
        self, key: str, records: list[Change], changes: Changes, known: UnmergedTask | None, *, is_claimed: bool
    ) -> UnmergedTask | None:
        """Read the work on one task. None if it was only planned, moved or tidied there."""
        old = self._versions(records, lambda change: self._repo.text(change.old))
        new = self._versions(records, changes.text_of)
        identity = self._identity(key, new, known)
        if identity is None:
            return None
        task_id, title, state = identity
        is_worked_on = is_claimed or self._has_moved_on(old, new)
        if not is_worked_on and not new.memories:
            return None
        added, withdrawn = self._changed_notes(task_id, old, new)
        work = UnmergedTask(key, task_id, self._gate.outgoing(title), state, [], added, records, withdrawn)
        return work if is_worked_on or work.entries else None

    def _changed_notes(self, task_id: str, old: _Versions, new: _Versions) -> tuple[list[BranchNote], list[str]]:
        """Return the notes that were added, and the refs of those that were taken back."""
        before = {note.ref for _, notes in self._notes(task_id, old) for note in notes}
        added, kept = [], set()
        for text, notes in self._notes(task_id, new):
            added += self._gated(text, [note for note in notes if note.ref not in before])
            kept |= {note.ref for note in notes}
        return added, sorted(before - kept)

    def _versions(self, records: list[Change], text_of: Callable[[Change], str]) -> _Versions:
        task, memories = None, []
        for change in records:
            text = text_of(change)
            if text and layout.memory_at(self._project, change.path):
                memories.append(text)
            elif text and not (task and task.live):
                task = parse_task(self._project.inside(change.path) or "", text)
        return _Versions(task, memories)

    def _identity(self, key: str, new: _Versions, known: UnmergedTask | None) -> tuple[str, str, TaskState] | None:
        """Return the id, the title and the state, from whatever says it best. None if there is no such task."""
        if new.task and new.task.readable:
            return new.task.id, new.task.title, self._project.state_of(new.task)
        if known:
            return known.task_id, known.title, known.state
        ours = max(self._catalog.with_key(key), key=lambda task: task.live, default=new.task)
        head = header.read(new.memories[0]) if new.memories else header.Header()
        if not ours and not new.memories:
            return None
        title = head.title or (ours.title if ours else "")
        return ours.id if ours else head.task_id or key, title, self._project.state_of(ours)

    def _has_moved_on(self, old: _Versions, new: _Versions) -> bool:
        before, now = self._project.state_of(old.task), self._project.state_of(new.task)
        has_new_memory = bool(new.memories) and not old.memories
        is_edited = bool(old.task and new.task and old.task.body != new.task.body)
        if now == "started":
            return before != "started" or is_edited or has_new_memory
        return (now == "finished" and before not in CLOSED) or (has_new_memory and not new.task)

    def _notes(self, task_id: str, versions: _Versions) -> Iterator[tuple[str, list[Note]]]:
        """Yield each text with its live notes."""
        for memory in versions.memories:
            yield memory, [note for note in entries_in(task_id, memory) if not note.retired]
        if versions.task:
            yield versions.task.body, from_task.read(self._project, versions.task)

    def _gated(self, whole: str, notes: list[Note], also_about: Sequence[str] = ()) -> list[BranchNote]:
        if not notes:
            return []
        mask = self._gate.masker(whole)
        return [BranchNote(masked(note, mask), [*map(mask, note.paths), *also_about]) for note in notes]

    def _with_steps(self, work: UnmergedTask, steps: list[BranchCommit], net: list[Change]) -> UnmergedTask:
        """Add the files and the trailers of a task's commits to its work."""
        files = {path for step in steps for path in step.files}
        return work._replace(
            files=[change for change in net if change.path in files],
            notes=[*work.notes, *self._trailers(work.task_id, steps)],
        )

    def _trailers(self, task_id: str, steps: list[BranchCommit]) -> Iterator[BranchNote]:
        kept = without_reverted({step.commit.id: step.commit.message for step in steps})
        standing = [step for step in steps if step.commit.id in kept]
        ended = [link.name for step in standing for link in from_commit.links(step.commit.id, step.commit.message)]
        for commit, files, *_ in standing:
            notes = from_commit.read(commit.id, commit.message, clock.day(commit.authored)).notes
            holding = [note._replace(task_id=task_id) for note in notes if not any(map(note.is_named, ended))]
            yield from self._gated(commit.message, holding, files)


def text_at(repo: Repo, change: Change) -> str:
    """Read a file as it was committed, within the limits that hold for our own."""
    data = repo.blob(change.new) if change.new else b""
    check_size(change.path, len(data))
    return decode(data)


def text_in(worktree: Repo, change: Change) -> str:
    """Read a file as it is on disk. No link is followed."""
    return WorkTree(worktree.root, boundary=worktree.root).read(change.path) or ""


def entries_in(task_id: str, memory: str) -> list[Note]:
    """List a memory's notes, without the description that it opens with."""
    return [note for note in from_memory.read(task_id, memory) if not note.is_opening]


def task_key(project: Project, path: str) -> str | None:
    """Return the key of the task whose file or memory this is."""
    inside = project.inside(path)
    if inside is None:
        return None
    if place := layout.parse_path(inside):
        return place.key
    named = ids.leading_id(inside.rpartition("/")[2]) if is_task_path(inside) else ""
    return ids.key_of(named) if named else None


def _is_task_or_memory(project: Project, path: str) -> bool:
    """Tell whether a path is a task's file or a memory.

    Every branch changes tasks and memories, so they are not among the files that it works on.
    """
    inside = project.inside(path)
    return inside is not None and (inside.startswith(f"{layout.ACTIVE}/") or is_task_path(inside))
