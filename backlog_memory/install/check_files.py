"""What `doctor` finds wrong in the tasks, memories and records."""

import shlex
from collections import Counter
from collections.abc import Iterator
from functools import cached_property

from backlog_memory.backlog import ids, record_names
from backlog_memory.backlog.project import Project
from backlog_memory.backlog.tasks import NO_FRONTMATTER, Task
from backlog_memory.base.errors import explain
from backlog_memory.base.text import counted, decode, some_of
from backlog_memory.gate import scanner, scans, scope
from backlog_memory.gate.policy import Gate
from backlog_memory.gate.scope import Scope
from backlog_memory.git.repo import literal
from backlog_memory.history import index
from backlog_memory.install.check_hooks import Problem
from backlog_memory.install.gate_status import FIX
from backlog_memory.lifecycle import misfiled, pending, recovery
from backlog_memory.lifecycle.plan import Copy
from backlog_memory.lifecycle.reconcile import Reconciler
from backlog_memory.memory import document, knowledge
from backlog_memory.memory.entries import entries_of
from backlog_memory.memory.union import mixes_tasks
from backlog_memory.notes.from_memory import notes_of
from backlog_memory.notes.note import Note
from backlog_memory.recall.places import Places, Remark
from backlog_memory.recall.state import HOLDING, NoteStates

_RESOLVE = "Run `backlog-memory resolve`, or edit the file."

_NAMED = 10  # records in one notice


class ContentChecks:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.work = Reconciler(project, project.tree, dry_run=True)
        self.copies = self.work.memories.survey(None)
        self.pragmas = self.scanned = self.unscanned = 0

    def problems(self) -> Iterator[Problem]:
        for check in (
            self._tasks,
            self._memories,
            self._stale,
            self._places,
            self._unmerged,
            self._knowledge,
            self._findings,
            self._history,
        ):
            yield from check()

    @cached_property
    def leftovers(self) -> list[Task]:
        """The files that are named like tasks but cannot be read as such, and on which nothing depends."""
        left_alone = {copy.place.key for copy in self.copies if not (copy.owner and copy.owner.readable)}
        return [
            task
            for task in self.work.catalog.all()
            if task.problem == NO_FRONTMATTER or not (task.readable or task.live)
            if task.key not in left_alone and not self.work.planner.is_contested(task)
        ]

    def _tasks(self) -> Iterator[Problem]:
        leftovers = {task.path for task in self.leftovers}
        for task in self.work.catalog.all():
            path = self.project.display(task.path)
            if task.path in leftovers:
                continue
            if not task.readable:
                yield Problem("unreadable", path, "The task cannot be read, so its memory is left alone.", task.problem)
            elif self.work.planner.is_contested(task):
                remedy = "Run `backlog doctor --fix` to renumber one; each memory then follows its task."
                yield Problem("duplicate", path, f"Two live tasks have the id {task.id}.", remedy)
            elif self.work.planner.state(task) == "unknown":
                command = f"run `backlog-memory init --set {shlex.quote(f'statuses.started={task.status}')}`"
                by_hand = "list it under `started` in the `statuses` setting"  # `init` needs git
                remedy = (
                    f"Use a configured status, or {command if self.project.repo else by_hand}, "
                    "with waiting, finished or retired in place of started if that fits better."
                )
                yield Problem(
                    "unknown-status",
                    path,
                    f"The status of {task.id} is not listed, so its memory is left alone.",
                    remedy,
                )

    def _memories(self) -> Iterator[Problem]:
        has_tasks = bool(self.project.config_path or self.work.catalog.all())
        for copy in self.copies:
            path, key = self.project.display(copy.place.path), copy.place.key
            if copy.frozen:
                yield self._why_frozen(copy, path)
            elif has_tasks and not copy.owner and all(task.readable for task in self.work.catalog.with_key(key)):
                remedy = f"Bring the task back, or run `backlog-memory delete {key} --confirm`."
                yield Problem("orphan", path, f"No task owns the memory {key}.", remedy)

    def _why_frozen(self, copy: Copy, path: str) -> Problem:
        text = copy.text
        if copy.unreadable:
            return Problem("unreadable", path, "The memory cannot be read.", copy.unreadable)
        if mixes_tasks(text) and not document.find_conflicts(text):
            return Problem("misfiled", path, "A merge joined the memories of two tasks.", FIX)
        lines = ", ".join(f"{found.first_line}-{found.last_line}" for found in document.find_conflicts(text))
        return Problem("conflict", path, f"It is in conflict at lines {lines}.", _RESOLVE)

    def _stale(self) -> Iterator[Problem]:
        active = [copy for copy in self.copies if not (copy.frozen or copy.place.archived)]
        notes = (
            note for copy in active for note in notes_of(entries_of(copy.text), copy.place.id, home=copy.place.path)
        )
        citing = [note for note in notes if note.paths]

        def question(opened: index.Index) -> list[tuple[Note, Remark]]:
            places, holding = Places(opened), NoteStates(opened).select(citing, HOLDING)
            return [(note, remark) for note in holding for remark in places.remarks(note)]

        for note, remark in index.query(self.project, question) if citing else ():
            if remark.stale:
                remedy = f"Check it, then run `backlog-memory append {note.task_id} TEXT --supersedes '{note.ref}'`."
                yield Problem("stale", self.project.display(note.home), f"{note.ref} is {remark.text}.", remedy)

    def _places(self) -> Iterator[Problem]:
        """Yield the memories that are out of step. A move that waits for the next commit is as it should be."""
        waiting = pending.load(self.project, "pending").keys
        for action in self.work.settle_copies(self.copies):
            path = self.project.display(action.path)
            if action.action == "merge":
                yield Problem("duplicate", path, f"{action.task_id} has more than one memory file.", FIX)
            elif action.action == "update":
                yield Problem("damaged", path, "Its header or sections are doubled or out of date.", FIX)
            elif not action.keys & waiting:
                yield Problem(
                    "out-of-step", path, f"{action.task_id} is out of step with its task ({action.action}).", FIX
                )

    def _unmerged(self) -> Iterator[Problem]:
        if repo := self.project.repo:
            rows = repo.fields("ls-files", "-z", "--unmerged", "--", literal(self.project.display("memory/")))
            for path in dict.fromkeys(row.partition("\t")[2] for row in rows):
                if not document.find_conflicts(self.project.read_or_skip(self.project.inside(path) or "") or ""):
                    yield Problem("conflict", path, "Git reports it as in conflict.", "Run `backlog-memory resolve`.")

    def _knowledge(self) -> Iterator[Problem]:
        for path, reason in knowledge.read_all(self.project).broken.items():
            yield Problem(
                "unreadable", self.project.display(path), f"It is skipped: {reason.rstrip('.')}.", "Correct the file."
            )

    def _findings(self) -> Iterator[Problem]:
        covered, hits = Scope([self.project]), []
        for file in covered.files():
            path = scope.display(file, self.project.top)
            try:
                text = decode(file.read_bytes())
            except OSError as error:
                self.unscanned += 1
                yield Problem("unreadable", path, "It cannot be scanned.", explain(error))
                continue
            self.scanned += 1
            self.pragmas += len(scanner.PRAGMA.findall(text))
            hits += covered.in_text(path, text)
        for hit in hits + scope.in_recent_messages(covered):
            if hit.blocks:
                message = f"Line {hit.finding.line} holds {scans.describe_hit(hit)}."
                yield Problem("finding", hit.path, message, scans.advice(hit))

    def _history(self) -> Iterator[Problem]:
        lost = recovery.all_lost(self.work.memories)
        for key in sorted(lost, key=ids.order):
            message = f"The journal holds {counted(lost[key], 'entry', 'entries')} of {key} that no file or commit has."
            yield Problem("lost", "", message, f"Run `backlog-memory restore {key}`, with --forget if that was meant.")
        for stray in misfiled.find(self.work.memories):
            message = f"A merge carried {stray.place.id}#{stray.entry.hash} here from {stray.task.id}."
            yield Problem("misfiled", self.project.display(stray.place.path), message, FIX)


def record_notices(project: Project) -> list[str]:
    return list(map(Gate(project).outgoing, index.query(project, lambda opened: list(_record_notices(opened)))))


def _record_notices(opened: index.Index) -> Iterator[str]:
    project, records = opened.project, opened.documents.records()
    silent = [
        f"{project.display(one.path)} (its status is {one.status or 'not given, and it has no number or decision'})"
        for one in records
        if not opened.documents.notes(one)
    ]
    if silent:
        yield f"{counted(len(silent), 'decision record')} gave no note: {some_of(silent, _NAMED)}."
    numbers = Counter((one.folder, record_names.key_of(one.name)) for one in records)
    if shared := [
        project.display(one.path) for one in records if numbers[one.folder, record_names.key_of(one.name)] > 1
    ]:
        yield f"These decision records share a number, so code must name their files: {some_of(shared, _NAMED)}."
    if project.repo and any(key.startswith("adr-") for _, key in numbers):
        found = project.repo.ask("grep", "-z", "-I", "-i", "-o", "-w", "-E", "adr-?[0-9]{1,5}", "--", ":/") or ""
        cited = {
            record_names.key_of(name): path
            for path, _, name in (row.partition("\0") for row in found.split("\n")[::-1])
            if name and "template" not in path.lower()
        }
        known = {key for _, key in numbers}
        if missing := [f"{key.upper()} in {path}" for key, path in sorted(cited.items()) if key not in known]:
            yield f"These decision records are cited and do not exist: {some_of(missing, _NAMED)}."
