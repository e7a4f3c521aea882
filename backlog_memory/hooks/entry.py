"""The entries that pre-commit and prek run. A runner hides unstaged edits meanwhile, so these never change a file."""

import os

from backlog_memory.backlog.project import Project, known_projects, may_wire, own_projects
from backlog_memory.base import console
from backlog_memory.base.errors import UsageError
from backlog_memory.gate import scans
from backlog_memory.git.repo import Change, Repo
from backlog_memory.hooks.checks import Checks, gate_for, only_warning
from backlog_memory.install import clone, registry
from backlog_memory.lifecycle import commit, pending
from backlog_memory.lifecycle.reconcile import Reconciler, bring_into_step


def run(repo: Repo, part: str) -> int:
    if part not in ("all", *registry.PARTS):
        raise UsageError(f"There is no part {part!r}. Use one of the hook ids in .pre-commit-hooks.yaml.")
    parts = (registry.PARTS if part == "all" else frozenset({part})) - registry.skipped_parts()
    checks = Checks()
    # Git sets this for the hooks of a commit, and nothing sets it for `pre-commit run`.
    if os.environ.get("GIT_INDEX_FILE"):
        _in_commit(repo, parts, checks)
    else:
        _outside_commit(repo, parts, checks)
    return checks.report()


def _in_commit(repo: Repo, parts: frozenset[str], checks: Checks) -> None:
    changes = repo.staged()
    projects = known_projects(repo, changes) if registry.is_installed(repo) else own_projects(repo)
    if parts & {"lifecycle", "stamp"}:
        with only_warning("installing the hooks"):
            _install(repo, projects, changes, creates="lifecycle" in parts)
        changes = repo.staged()
    checks.staged(repo, projects, changes, parts)


def _install(repo: Repo, projects: list[Project], changes: list[Change], *, creates: bool) -> None:
    wanted = [project for project in projects if project.settings.wire]
    for project in projects:
        if creates and project not in wanted:
            _name_the_sync(project, pending.touched(project, changes, own=True).keys)
    was_installed = registry.is_installed(repo)
    if not may_wire(repo, projects) or not _reinstall(repo, wanted):
        return
    if not was_installed:
        clone.welcome(repo, wanted)
    # Our own hook has not run for this commit.
    if creates and repo.commits_real_index() and repo.operation() in (None, "merge"):
        for project in wanted:
            clone.stage_scaffold(project)
            commit.inside_runner(project, changes)


def _reinstall(repo: Repo, projects: list[Project]) -> bool:
    """Install again, and tell whether anything had to change. Plain hooks that work are left as they are."""
    edits = clone.new_edits(repo)
    plain_python = (
        registry.installed_python(repo) if registry.is_installed(repo) and not registry.uses_runner(repo) else None
    )
    clone.install(repo, projects, edits, None if plain_python else registry.describe_runner(repo), plain_python)
    return bool(edits.done)


def _name_the_sync(project: Project, keys: set[str] | None) -> None:
    actions = bring_into_step(Reconciler(project, project.tree, dry_run=True), keys)
    if behind := sorted({action.task_id for action in actions}):
        command = " ".join(["sync", *behind]) if len(behind) <= 10 else "sync"
        console.remark(f"warning: some memories are out of step with their tasks. Run `backlog-memory {command}`.")


def _outside_commit(repo: Repo, parts: frozenset[str], checks: Checks) -> None:
    start, end = os.environ.get("PRE_COMMIT_FROM_REF"), os.environ.get("PRE_COMMIT_TO_REF")
    revision_range = f"{start}..{end}" if start and end else None
    projects = own_projects(repo)
    if revision_range and "scan" in parts:
        checks.add_hits(scans.of_range(repo, projects, revision_range, with_former=True, gate_for=gate_for).hits)
    checks.everything(repo, projects, parts, revision_range)
    for project in projects:
        if "lifecycle" in parts:
            with only_warning("comparing memories with their tasks"):
                _name_the_sync(project, None)
