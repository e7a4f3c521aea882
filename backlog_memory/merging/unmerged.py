"""Settling what no merge driver sees: a memory that moved on one side and changed on the other, and the like."""

from collections import Counter
from typing import NamedTuple

from backlog_memory.backlog import ids
from backlog_memory.backlog.project import Project
from backlog_memory.backlog.tasks import Task
from backlog_memory.backlog.trees import IndexTree
from backlog_memory.git.repo import require_repo
from backlog_memory.lifecycle.memories import Memories
from backlog_memory.lifecycle.ownership import owner_of
from backlog_memory.lifecycle.promote import Promoter
from backlog_memory.lifecycle.reconcile import Reconciler
from backlog_memory.memory import conflicts, header, layout, trash
from backlog_memory.memory.layout import Place
from backlog_memory.memory.merge import belong_together, merge
from backlog_memory.merging import deleted_copy

BASE, OURS, THEIRS = 1, 2, 3


class Outcome(NamedTuple):
    path: str
    settled: bool
    detail: str


class _Case:
    """One task's memory as each side of the merge has it."""

    def __init__(self, task: Task | None, place: Place) -> None:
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
            if place := layout.place_of(path):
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
        if edited is None or conflicts.find(edited) or edited.split() in [text.split() for text in texts.values()]:
            return texts
        kept = {stage for stage in texts.keys() - {BASE} if belong_together(texts[stage], texts[stage], edited)}
        return texts | dict.fromkeys(kept, edited)

    def _sort_into_cases(self, place: Place, texts: dict[int, str]) -> None:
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

    def _owner(self, place: Place, text: str) -> Task | None:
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
            if (text := self.project.tree.read(path)) and (place := layout.place_of(path)):
                trash.put(self.project, place.id, text, "replaced")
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
        deleted_copy.note_handled(self.project, {case.place.key, ids.key_of(task_id)})
        if target is None:
            text = conflicts.without_markers(text)
            trash.put(self.project, task_id, conflicts.without_markers(case.with_unstaged_edits(text)))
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
        keys |= {place.key for place in map(layout.place_of, self.taken - self.index.unmerged.keys()) if place}
        Reconciler(self.project, self.project.tree).settle(keys)
        staged = Reconciler(
            self.project, self.index, catalog=self.files.catalog
        )  # the index may lack a conflicted task
        return [Outcome(action.path, True, f"{action.action}: staged") for action in staged.settle(keys)]


def _is_same(case: _Case, task: Task | None, text: str) -> bool:
    if task and case.task:
        return task.path == case.task.path
    return belong_together(case.texts.get(BASE, ""), next(iter(case.texts.values())), text)


def resolve(project: Project) -> list[Outcome]:
    with project.lock():
        return _Resolver(project).run()
