"""The three things that may stop a commit: a finding, a conflict marker and a strict rule."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

from backlog_memory.backlog.project import Project, without_backlog
from backlog_memory.backlog.settings import Settings
from backlog_memory.base import console
from backlog_memory.base.clock import GIT_HOOK_SECONDS, Deadline
from backlog_memory.base.errors import UserError, explain
from backlog_memory.base.text import shorten
from backlog_memory.gate import scans
from backlog_memory.gate.policy import Gate
from backlog_memory.gate.scope import Hit, Scope, in_changes, in_work_tree
from backlog_memory.git.repo import Change, Repo, require_repo
from backlog_memory.memory import document, layout, rules


@contextmanager
def only_warning(what: str) -> Iterator[None]:
    """Turn a failure into a warning. Whatever of ours fails, other than the scanner, git goes on."""
    try:
        yield
    except (UserError, OSError) as error:
        console.remark(f"warning: {what} was skipped. {explain(error)}")
    except Exception as error:
        console.remark(f"warning: {what} failed ({type(error).__name__}). `backlog-memory sync` makes up for it.")


def gate_for(project: Project) -> Gate:
    """Return a project's gate. Broken settings neither stop a commit nor open the gate."""
    try:
        return Gate(project)
    except (UserError, OSError):
        return Gate(project, Settings())


def scope_for(repo: Repo, projects: list[Project]) -> Scope:
    return Scope(projects or [without_backlog(repo)], gate_for)


class Checks:
    def __init__(self) -> None:
        self.refusals: list[str] = []
        self.warnings: list[str] = []

    def report(self) -> int:
        for message in dict.fromkeys(self.warnings + self.refusals):
            console.say(message)
        return int(bool(self.refusals))

    def add_hits(self, hits: list[Hit]) -> None:
        for hit in hits:
            self._add(scans.as_line(hit), blocks=hit.blocks)

    def staged(self, repo: Repo, projects: list[Project], changes: list[Change], parts: Collection[str]) -> None:
        if "scan" in parts:
            self.add_hits(in_changes(scope_for(repo, projects), changes, repo.parents_to_be()))
        for project in projects:
            if "conflicts" in parts:
                with only_warning("the check for conflict markers"):
                    self._new_markers(project, changes)
            if "rules" in parts:
                self.rules(project)

    def everything(
        self, repo: Repo, projects: list[Project], parts: Collection[str], revision_range: str | None
    ) -> None:
        """Check every tracked file, whoever brought it. This is for outside a commit, as in CI."""
        scope = scope_for(repo, projects)
        files = scope.tracked_files()
        if "scan" in parts:
            self.add_hits(in_work_tree(scope, files))
        for project in projects:
            paths = (project.inside(repo.relative(file)) or "" for file in files if "conflicts" in parts)
            for path in filter(_is_note, paths):
                marked = document.find_conflicts(project.tree.read(path) or "")
                self.refusals += (describe_conflict(project, path, conflict) for conflict in marked)
            if "rules" in parts:
                self.rules(project, revision_range)

    def rules(self, project: Project, revision_range: str | None = None) -> None:
        if not project.tree.names(layout.KNOWLEDGE):
            return
        with only_warning("the check of rules"):
            report = rules.check(project, revision_range, with_prose=False)
            if any(verdict.places for verdict in report.verdicts):
                from backlog_memory.history import index
                from backlog_memory.recall.state import rules_in_force  # with SQLite, which most commits do without

                deadline = None if revision_range else Deadline(GIT_HOOK_SECONDS)
                report = index.query(project, lambda opened: rules_in_force(opened, report), deadline, partly=True)
            for verdict in report.verdicts:
                if verdict.places:
                    self._add(gate_for(project).outgoing(rules.explain(verdict)), blocks=verdict.blocks)

    def _new_markers(self, project: Project, changes: list[Change]) -> None:
        repo = require_repo(project.repo)
        notes = [change for change in changes if _is_note(project.inside(change.path) or "")]
        for change in notes:
            marked = document.find_conflicts(repo.text(change.new))
            inherited = _earlier_conflicts(repo, change, notes) if marked else set()
            for conflict in marked:
                if (conflict.ours, conflict.theirs) not in inherited:
                    self.refusals.append(describe_conflict(project, project.inside(change.path) or "", conflict))

    def _add(self, message: str, *, blocks: bool) -> None:
        (self.refusals if blocks else self.warnings).append(message)


def _earlier_conflicts(repo: Repo, change: Change, notes: list[Change]) -> set[tuple[str, str]]:
    """Return the sides of the conflicts that a parent commit had, in this file or in one that may have moved here."""
    blobs = [note.old for note in notes]
    blobs += (repo.files_at(parent, change.path).get(change.path) for parent in repo.parents_to_be())
    return {(old.ours, old.theirs) for blob in blobs for old in document.find_conflicts(repo.text(blob))}


def _is_note(path: str) -> bool:
    return bool(layout.parse_path(path)) or layout.is_knowledge_path(path)


def describe_conflict(project: Project, path: str, conflict: document.Conflict) -> str:
    gate, file = gate_for(project), project.display(path)
    ours, theirs = (
        f"says: {shorten(gate.outgoing(side), 300)}" if side.strip() else "has nothing here" for side in conflict[2:]
    )
    return (
        f"{file}:{conflict.first_line}: conflict markers on lines {conflict.first_line}-{conflict.last_line}.\n"
        f"  One side {ours}\n  The other {theirs}\n"
        "  Keep what is true and delete the markers, or run `backlog-memory resolve`. Then `git add` the file."
    )
