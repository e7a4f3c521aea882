"""Settling what no merge driver sees: a memory that moved on one side and changed on the other, and the like."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from backlog_memory.backlog import ids
from backlog_memory.backlog.project import Project
from backlog_memory.backlog.tasks import Task
from backlog_memory.backlog.trees import IndexTree, Tree
from backlog_memory.base.files import read_text, write_atomic
from backlog_memory.git.repo import Repo, literal, require_repo
from backlog_memory.lifecycle.memories import Memories
from backlog_memory.lifecycle.plan import owner_of
from backlog_memory.lifecycle.promote import Promoter
from backlog_memory.lifecycle.reconcile import Reconciler
from backlog_memory.memory import document, entries, header, layout, store
from backlog_memory.memory.entries import entries_of
from backlog_memory.memory.layout import MemoryPath
from backlog_memory.memory.merge import belong_together, merge

_INCOMING = {"merge": "MERGE_HEAD", "cherry-pick": "CHERRY_PICK_HEAD"}

BASE, OURS, THEIRS = 1, 2, 3


class Rescued(NamedTuple):
    path: str
    entries: int


class _ChangedMemory(NamedTuple):
    path: str
    base: str
    text: str


def _occasion(repo: Repo) -> str:
    incoming = _INCOMING.get(repo.operation() or "")
    # With the file's time, so that a merge that was aborted and begun again is a new occasion.
    began = (repo.git_dir / "MERGE_MSG").stat().st_mtime_ns if (repo.git_dir / "MERGE_MSG").exists() else 0
    return f"{incoming and repo.commit_id(incoming)}:{began}"


def _handled(project: Project) -> set[str]:
    occasion, *keys = read_text(project.worktree_state / "handled").split() or [""]
    return set(keys) if occasion == _occasion(require_repo(project.repo)) else set()


def note_handled(project: Project, keys: set[str]) -> None:
    """Record that these memories were looked at.

    From here on, whatever the person deletes from these memories stays deleted.
    """
    words = [_occasion(require_repo(project.repo)), *sorted(keys | _handled(project))]
    write_atomic(project.worktree_state / "handled", " ".join(words).encode())


def _changed_copies(project: Project, repo: Repo, base: str, side: str) -> dict[str, _ChangedMemory]:
    changes = [(place, one) for one in repo.between(base, side) if (place := layout.memory_at(project, one.path))]
    before = {place.key: change.old for place, change in changes if change.old}
    return {
        place.key: _ChangedMemory(place.path, repo.text(before.get(place.key)), repo.text(change.new))
        for place, change in changes
        if change.new
    }


def _unpaired_keys(project: Project, repo: Repo) -> set[str]:
    """Return the ids where git reported modify/delete, or paired two tasks.

    The index remembers that after the conflict is gone.
    """
    conflicted: dict[str, dict[str, str]] = {}
    for row in repo.fields("ls-files", "-z", "--resolve-undo", "--", literal(project.display("memory/"))):
        meta, _, path = row.partition("\t")
        conflicted.setdefault(project.inside(path) or "", {})[meta[-1]] = repo.text(meta.split()[1])
    keys = set()
    for path, stages in conflicted.items():
        base, ours, theirs = (stages.get(stage, "") for stage in "123")
        if (place := layout.parse_path(path)) and not (ours and theirs and belong_together(base, ours, theirs)):
            keys |= {ids.key_of(header.read(text).task_id or place.id) for text in stages.values()}
    return keys


def _home_of(tree: Tree, key: str, copy: _ChangedMemory) -> str | None:
    """Find the file in which the same task's memory lives on."""
    places = sorted(layout.places_of(tree, key), key=lambda place: place.path != copy.path)
    return next((at.path for at in places if belong_together(copy.base, copy.text, tree.read(at.path) or "")), None)


def _deleted_copies(project: Project, repo: Repo, index: IndexTree) -> Iterator[tuple[str, _ChangedMemory]]:
    incoming = _INCOMING[repo.operation() or ""]
    is_merge = incoming == "MERGE_HEAD"
    base = repo.ask("merge-base", "HEAD", incoming) if is_merge else repo.commit_id(f"{incoming}^")
    ours, theirs = (_changed_copies(project, repo, base or repo.empty_tree(), side) for side in ("HEAD", incoming))
    unpaired = _unpaired_keys(project, repo)
    for key in sorted((ours.keys() | theirs.keys()) - _handled(project)):
        copies = [side[key] for side in (ours, theirs) if key in side]
        if key in unpaired or (len(copies) == 2 and not any(copy.base for copy in copies)):
            yield from ((key, copy) for copy in copies if _home_of(index, key, copy) != copy.path)


def _keep(tree: Tree, key: str, copy: _ChangedMemory) -> Rescued | None:
    """Save a deleted copy's entries, or return None if no memory with this id is left at all."""
    old = {entry.hash for entry in entries_of(copy.base)}
    new = [entry for entry in entries_of(copy.text) if entry.hash not in old]
    path = _home_of(tree, key, copy)
    if path:
        text = tree.read(path) or ""
        present = {entry.hash for entry in entries_of(text)}
        if new := [entry for entry in new if entry.hash not in present]:
            tree.write(path, entries.add_blocks(text, ((entry.section, entry.raw) for entry in new)))
    elif layout.places_of(tree, key):  # another task has the same id
        tree.write(path := layout.aside(copy.path, copy.text), copy.text)
    return Rescued(path, len(new)) if path else None


def rescue(project: Project) -> list[Rescued]:
    repo = require_repo(project.repo)
    if repo.operation() not in _INCOMING:
        return []
    rescued = []
    with project.lock():
        index = IndexTree(repo, project.location)
        for key, copy in list(_deleted_copies(project, repo, index)):
            _keep(project.tree, key, copy)
            staged = _keep(index, key, copy)
            if staged is None:
                store.put_in_trash(project, key, copy.text)
            elif staged.entries:
                rescued.append(staged)
            note_handled(project, {key})
        index.flush()
    return rescued


class Outcome(NamedTuple):
    path: str
    settled: bool
    detail: str


class _Case:
    """One task's memory as each side of the merge has it."""

    def __init__(self, task: Task | None, place: MemoryPath) -> None:
        self.task = task
        self.place = place
        self.texts: dict[int, str] = {}
        self.unstaged: list[tuple[str, str]] = []  # a copy as it is staged, and as it is in the work tree

    def with_unstaged_edits(self, merged: str) -> str:
        for staged, edited in self.unstaged:
            merged = merge(staged, merged, edited).text
        return merged


class _Resolver:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.repo = require_repo(project.repo)
        self.index = IndexTree(self.repo, project.location)
        self.files = Memories(project)
        self.cases: list[_Case] = []
        self.consumed: set[str] = set()
        self.taken: set[str] = set()

    def run(self) -> list[Outcome]:
        outcomes = []
        for path, stages in sorted(self.index.unmerged.items()):
            texts = {stage: self.repo.text(blob) for stage, blob in stages.items()}
            if place := layout.parse_path(path):
                self._sort_into_cases(place, self._with_hand_edits(path, texts))
            elif layout.is_knowledge_path(path):
                outcomes.append(self._settle_knowledge(path, self._with_hand_edits(path, texts)))
        self.cases = [case for case in self.cases if case.texts.keys() - {BASE}]
        for case in self.cases:
            self._add_moved_copy(case)
        outcomes += self._settle_cases()
        outcomes += self._join_duplicates()
        self.index.flush()
        return outcomes

    def _with_hand_edits(self, path: str, texts: dict[int, str]) -> dict[int, str]:
        """Return the sides of a conflict.

        What someone has written into the file since git stopped counts, if no markers are left in it.
        """
        edited = self.project.tree.read(path)
        sides = [text.split() for text in texts.values()]
        if edited is None or document.find_conflicts(edited) or edited.split() in sides:
            return texts
        kept = {stage for stage in texts.keys() - {BASE} if belong_together(texts[stage], texts[stage], edited)}
        return texts | dict.fromkeys(kept, edited)

    def _sort_into_cases(self, place: MemoryPath, texts: dict[int, str]) -> None:
        """Group the unmerged files by task.

        Git pairs files by likeness, so the stages of one path may belong to different tasks.
        """
        self.consumed.add(place.path)
        for stage, text in texts.items():
            task = self._owner(place, text)
            case = next((case for case in self.cases if _is_same(case, task, text)), None)
            if not case:
                self.cases.append(case := _Case(task, place))
            if stage in case.texts and case.texts[stage] != text:
                text = merge("", case.texts[stage], text).text
            case.texts[stage] = text

    def _owner(self, place: MemoryPath, text: str) -> Task | None:
        head = header.read(text)
        return owner_of(head, ids.key_of(head.task_id or place.id), self.files.catalog)

    def _add_moved_copy(self, case: _Case) -> None:
        """Add the copy that one side moved. The side that git thinks deleted the memory has often moved it."""
        known = [header.read(text).task_id or case.place.id for text in case.texts.values()]
        keys = {*map(ids.key_of, known), *([case.task.key] if case.task else [])}
        for place in (place for key in sorted(keys) for place in layout.places_of(self.index, key)):
            text = self.index.read(place.path) or ""
            if place.path not in self.consumed and _is_same(case, self._owner(place, text), text):
                stage = next((side for side in (OURS, THEIRS) if side not in case.texts), OURS)
                case.texts[stage] = merge("", case.texts.get(stage, ""), text).text
                case.unstaged.append((text, self.project.tree.read(place.path) or text))
                case.place = place
                self.consumed.add(place.path)

    def _settle_cases(self) -> list[Outcome]:
        for path in self.consumed:
            if (text := self.project.tree.read(path)) and (place := layout.parse_path(path)):
                store.put_in_trash(self.project, place.id, text, "replaced")
        outcomes = [self._settle(case) for case in self.cases]
        for path in self.consumed - self.taken:
            self.project.tree.remove(path)
            self.index.remove(path)
        return outcomes

    def _settle(self, case: _Case) -> Outcome:
        survivor = case.texts.get(OURS) or case.texts.get(THEIRS, "")
        base = case.texts.get(BASE, "")
        text, clashes = merge(base, case.texts.get(OURS, survivor), case.texts.get(THEIRS, survivor))
        task_id = case.task.id if case.task else header.read(text).task_id or case.place.id
        target = self._target(case, task_id, text)
        note_handled(self.project, {case.place.key, ids.key_of(task_id)})
        if target is None:
            text = document.without_markers(text)
            store.put_in_trash(self.project, task_id, document.without_markers(case.with_unstaged_edits(text)))
            if case.task:
                Promoter(self.project, self.index).promote(case.task, text)
            detail = f"its task is retired, so it went to the trash; `backlog-memory restore {task_id}` brings it back"
            return Outcome(case.place.path, True, detail)
        staged, on_disk = (header.with_id(version, task_id) for version in (text, case.with_unstaged_edits(text)))
        outcome = self._store(target, staged, on_disk, case.texts if clashes else None)
        if case.task and self.files.planner.is_contested(case.task) and outcome.settled:
            detail = (
                f"two tasks have the id {task_id}; both memories are kept until `backlog doctor --fix` renumbers one"
            )
            return outcome._replace(detail=detail)
        return outcome

    def _target(self, case: _Case, task_id: str, text: str) -> str | None:
        if case.task:
            target = self.files.planner.home(case.task, header.read(text), case.place)
        elif ids.key_of(task_id) == case.place.key:
            target = case.place.path
        else:
            target = layout.new_path(self.project.tree, task_id, archived=case.place.archived)
        if target and (target in self.taken or (self.project.tree.exists(target) and target not in self.consumed)):
            head = header.read(text)
            return layout.aside(target, head.title + head.task_created)
        return target

    def _store(self, path: str, staged: str, on_disk: str, clashing: dict[int, str] | None) -> Outcome:
        self.taken.add(path)
        self.project.tree.write(path, on_disk)
        if clashing:
            self.index.mark_conflict(path, clashing)
            return Outcome(
                path, False, "both sides changed one entry; choose between the markers, then `git add` the file"
            )
        self.index.remove(path)
        self.index.write(path, staged)
        return Outcome(path, True, "merged and staged")

    def _settle_knowledge(self, path: str, texts: dict[int, str]) -> Outcome:
        if not {OURS, THEIRS} <= texts.keys():
            return Outcome(path, False, "one side deleted it and the other changed it; run `git add` or `git rm` on it")
        text, clashes = merge(texts.get(BASE, ""), texts[OURS], texts[THEIRS])
        return self._store(path, text, text, texts if clashes else None)

    def _join_duplicates(self) -> list[Outcome]:
        """Join the files that belong to one task.

        Git sees no conflict in an active and an archived copy, nor in a clash of ids since renumbered.
        """
        places = layout.all_places(self.index)
        copies = Counter(place.key for place in places)
        keys = {place.key for place in places if place.aside or copies[place.key] > 1}
        keys |= {place.key for place in map(layout.parse_path, self.taken - self.index.unmerged.keys()) if place}
        Reconciler(self.project, self.project.tree).settle(keys)
        staged = Reconciler(self.project, self.index, self.files.catalog)  # the index may lack a conflicted task
        return [Outcome(action.path, True, f"{action.action}: staged") for action in staged.settle(keys)]


def _is_same(case: _Case, task: Task | None, text: str) -> bool:
    if task and case.task:
        return task.path == case.task.path
    return belong_together(case.texts.get(BASE, ""), next(iter(case.texts.values())), text)


def resolve(project: Project) -> list[Outcome]:
    with project.lock():
        return _Resolver(project).run()
