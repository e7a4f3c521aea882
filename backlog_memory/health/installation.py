"""Whether the hooks and the merge driver would really run."""

from collections.abc import Iterator

from backlog_memory.backlog.project import Project
from backlog_memory.base.checkout import LAUNCHER
from backlog_memory.base.errors import RefusedError
from backlog_memory.base.files import read_text
from backlog_memory.git import worktrees
from backlog_memory.git.repo import Repo
from backlog_memory.health import probe
from backlog_memory.health.problem import FIX, Problem
from backlog_memory.install import clone, hooks_path, refresh, registration, registry
from backlog_memory.memory import layout

_INIT = "Run `backlog-memory init`."


def problems(project: Project) -> Iterator[Problem]:
    repo = project.repo
    if not repo or not project.config_path or (not project.settings.wire and not registry.is_installed(repo)):
        return
    if not registry.is_installed(repo):
        yield Problem("hooks", "", "The git hooks and the merge driver are not installed in this clone.", _INIT)
        return
    if refresh.is_upgraded_in_place(repo):
        clone.install_from_hook(repo)  # an earlier release's scripts cannot answer the probe
    yield from _launcher_problems(repo)
    yield from _git_folder_problems(project, repo)
    if not refresh.is_stale(repo):
        for worktree in (repo, *worktrees.others(repo)):
            if not worktree.checkout.is_bare:
                yield from _worktree_problems(worktree, is_here=worktree is repo)
    if not registry.uses_runner(repo):
        yield from _registration_problems(repo)


def _launcher_problems(repo: Repo) -> Iterator[Problem]:
    failure = probe.launcher_failure(repo)
    if failure is not None:
        message = "The hooks' interpreter is gone, or cannot import backlog-memory."
        yield Problem("hooks", "", f"{message} {failure}".strip(), FIX)


def _git_folder_problems(project: Project, repo: Repo) -> Iterator[Problem]:
    edits = clone.new_edits(repo, dry_run=True)
    clone.install_in_git_folder(repo, [project], edits, registry.installed_python(repo))
    for _, subject in edits.done:
        if not subject.endswith((f"/{LAUNCHER}", f"/{hooks_path.CORRECTION}")):
            is_driver = subject.endswith((clone.DRIVER, "attributes"))
            yield Problem("driver" if is_driver else "hooks", subject, "It is missing or out of date.", FIX)
    memory = project.display(layout.path_for(f"{project.prefix}-1", archived=False, sharded=False))
    if not edits.done and repo.fields("check-attr", "-z", "merge", "--", memory)[-1] != "backlog-memory":
        yield Problem("driver", "info/attributes", "A later line overrides the merge driver.", "Remove that line.")


def _worktree_problems(worktree: Repo, *, is_here: bool) -> Iterator[Problem]:
    where = "" if is_here else worktree.root.as_posix()
    if not registry.active_parts(worktree):
        remedy = _INIT if is_here else "Run `backlog-memory init` in that worktree."
        yield Problem("hooks", where, "The hooks are inert, because the runner or its entry was removed.", remedy)
    elif hooks := probe.unreached(worktree):
        message = f"Git's hooks do not reach backlog-memory at {', '.join(hooks)}."
        fix = FIX if is_here else "Run `backlog-memory doctor --fix` in that worktree."
        folder = hooks_path.ask(worktree).as_posix()
        yield Problem("hooks", where, message, f"{fix} If that is not enough, see what comes before it in {folder}.")
    if is_here and "scan" in registry.skipped_parts():
        yield Problem("hooks", "", "SKIP or PREK_SKIP turns the scan off in this shell.", "Unset the variable.")


def _registration_problems(repo: Repo) -> Iterator[Problem]:
    edits = clone.new_edits(repo, dry_run=True)
    try:
        registration.register(repo, edits)
    except RefusedError as error:
        yield Problem("hooks", "", str(error), _INIT)
    if files := [subject for _, subject in edits.done]:
        message = "The hook manager's files do not call backlog-memory, so it can drop the gate when it next installs."
        yield Problem("hooks", files[0], message, _INIT)


def repair(project: Project) -> None:
    repo = project.repo
    if repo and registry.is_installed(repo):
        edits = clone.new_edits(repo)
        python = registry.installed_python(repo) if probe.launcher_failure(repo) is None else None
        clone.install(repo, [project], edits, read_text(repo.shared_state / registry.RUNNER) or None, python)
        clone.scaffold(project, edits)
