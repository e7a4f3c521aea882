"""The entries that pre-commit and prek run. A runner hides unstaged edits meanwhile, so these never change a file."""

import os

from backlog_memory.backlog.project import Project, all_projects
from backlog_memory.base import console
from backlog_memory.base.errors import UsageError
from backlog_memory.base.files import write_atomic
from backlog_memory.git.changes import Change
from backlog_memory.git.repo import Repo
from backlog_memory.hooks.checks import Checks, only_warning
from backlog_memory.install import registry, wiring
from backlog_memory.lifecycle import pending

_ANNOUNCEMENT = (
    "backlog-memory: wired its git hooks and merge driver into this clone.\n"
    "To give a coding agent the memory, run `backlog-memory init --agent claude` (or codex, gemini, cursor, copilot).\n"
)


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
    projects = registry.projects_for(repo, changes) if registry.is_wired(repo) else all_projects(repo)
    if parts & {"lifecycle", "stamp"} and projects:
        with only_warning("wiring the hooks"):
            _wire(repo, projects, changes, creates="lifecycle" in parts)
        changes = repo.staged()
    for project in projects:
        checks.staged(project, changes, parts)


def _wire(repo: Repo, projects: list[Project], changes: list[Change], *, creates: bool) -> None:
    wanted = [project for project in projects if project.settings.wire]
    for project in projects:
        if creates and project not in wanted:
            _name_the_sync(project, pending.touched(project, changes, own=True).keys)
    was_wired = registry.is_wired(repo)
    if not wanted or not _rewire(repo, wanted):
        return
    if not was_wired:
        write_atomic(repo.shared_state / "announcement", console.runnable(_ANNOUNCEMENT).encode())
    from backlog_memory.lifecycle import commit

    # Our own hook has not run for this commit.
    for project in wanted if creates and repo.commits_real_index() and repo.operation() in (None, "merge") else ():
        wiring.stage_scaffold(project)
        commit.inside_runner(project, changes)


def _rewire(repo: Repo, projects: list[Project]) -> bool:
    """Whether anything had to change. Plain hooks that work are left as they are."""
    edits = wiring.new_edits(repo)
    plain_python = wiring.wired_python(repo) if registry.is_wired(repo) and not registry.uses_runner(repo) else None
    wiring.wire(repo, projects, edits, None if plain_python else registry.describe_runner(repo), plain_python)
    return bool(edits.done)


def _name_the_sync(project: Project, keys: set[str] | None) -> None:
    from backlog_memory.lifecycle.reconcile import Reconciler
    from backlog_memory.lifecycle.sync import bring_into_step

    actions = bring_into_step(Reconciler(project, project.tree, dry_run=True), keys)
    if behind := sorted({action.task_id for action in actions}):
        named = " ".join(behind) if len(behind) <= 10 else ""
        console.remark(
            f"warning: some memories are out of step with their tasks. Run `backlog-memory {f'sync {named}'.strip()}`."
        )


def _outside_commit(repo: Repo, parts: frozenset[str], checks: Checks) -> None:
    ends = [os.environ.get(f"PRE_COMMIT_{end}_REF") for end in ("FROM", "TO")]
    for project in all_projects(repo):
        checks.everything(project, parts, f"{ends[0]}..{ends[1]}" if all(ends) else None)
        if "lifecycle" in parts:
            with only_warning("comparing memories with their tasks"):
                _name_the_sync(project, None)
