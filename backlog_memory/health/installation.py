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
from backlog_memory.install import (
    clone,
    gate_status,
    hooks_path,
    jujutsu,
    refresh,
    registration,
    registry,
)
from backlog_memory.memory import layout

_INIT = "Run `backlog-memory init`."


def why_untried(project: Project) -> str | None:
    """Say why no hooks are expected in this project, if none are."""
    if not project.repo:
        return "This is no git repository, so there are no hooks."
    if not project.backlog_dir.is_dir():
        return "There is no backlog, so there is no memory for a hook to guard."
    if not project.config_path:
        return "This backlog has no config.yml, so the hooks were not tried."
    if not project.settings.wire and not registry.is_installed(project.repo):
        return (
            "With `wire: false` no hooks are installed. Only the entry in your hook tool scans, and it was not tried."
        )
    return None


def notices(project: Project) -> Iterator[str]:
    if project.repo:
        yield from gate_status.gaps(project.repo)


def problems(project: Project) -> Iterator[Problem]:
    if (top := jujutsu.workspace(project.backlog_dir)) and not jujutsu.ci_job(top):
        yield Problem("hooks", "", f"{jujutsu.NO_HOOKS}.", jujutsu.ADD_THE_JOB)
    repo = project.repo
    if not repo or why_untried(project):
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
    if not registry.are_scripts_whole(repo):
        yield Problem("hooks", "", "One of the hooks' scripts in the git folder is gone, empty or cut short.", FIX)
    elif (failure := probe.launcher_failure(repo)) is not None:
        message = "The hooks' interpreter is gone, or cannot import backlog-memory."
        yield Problem("hooks", "", f"{message} {failure}".strip(), FIX)
    elif (failure := probe.scanner_failure(repo)) is not None:
        message = f"The hooks' scanner did not find a made-up token. {failure}".strip()
        yield Problem("hooks", "", message, "Install backlog-memory again, then run `backlog-memory init`.")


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
    if not (parts := registry.active_parts(worktree)):
        remedy = _INIT if is_here else "Run `backlog-memory init` in that worktree."
        yield Problem("hooks", where, "The hooks are inert, because the runner or its entry was removed.", remedy)
    elif hooks := probe.unreached(worktree):
        fix = FIX if is_here else "Run `backlog-memory doctor --fix` in that worktree."
        message, more = _why_unreached(worktree, hooks)
        yield Problem("hooks", where, message, f"{fix} {more}")
    if parts and "scan" not in parts:
        remedy = "Add the id `backlog-memory-scan` to its config, or use `backlog-memory` in place of the parts."
        yield Problem("hooks", where, "None of the hook runner's entries scans for secrets.", remedy)
    if is_here and "scan" in registry.skipped_parts():
        yield Problem("hooks", "", "SKIP or PREK_SKIP turns the scan off in this shell.", "Unset the variable.")


def _why_unreached(worktree: Repo, hooks: list[str]) -> tuple[str, str]:
    """Return the cause, and what there is to know about its repair."""
    folder = hooks_path.ask(worktree).as_posix()
    message = f"Git's hooks do not reach backlog-memory at {', '.join(hooks)}."
    return message, f"If that is not enough, see what comes before it in {folder}."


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
