"""Whether the hooks, the merge driver and the agents' settings would really run."""

import subprocess
from collections.abc import Iterator

from backlog_memory.backlog.project import Project
from backlog_memory.base.checkout import LAUNCHER
from backlog_memory.base.errors import RefusedError
from backlog_memory.base.files import read_text
from backlog_memory.git.repo import Repo
from backlog_memory.health.problem import FIX, Problem
from backlog_memory.install import agents, registry, wiring
from backlog_memory.install.edits import Edits
from backlog_memory.memory import layout

_INIT = "Run `backlog-memory init`."


def _launcher_runs(repo: Repo) -> bool:
    if not wiring.wired_python(repo):
        return False
    # Through git, which knows where `sh` is on Windows.
    alias = f'alias.probe=!sh "{(repo.shared_state / LAUNCHER).as_posix()}" --version'
    return (
        subprocess.run(["git", "-c", alias, "probe"], cwd=repo.root, capture_output=True, check=False).returncode == 0
    )


def _rewire(project: Project, repo: Repo, edits: Edits, *, keep_python: bool) -> None:
    runner = read_text(repo.shared_state / registry.RUNNER) or None
    wiring.wire(repo, [project], edits, runner, wiring.wired_python(repo) if keep_python else None)


def problems(project: Project) -> Iterator[Problem]:
    for name, file, fault in agents.faults(project):
        yield Problem(
            "agent",
            file,
            f"The set-up for {name} is incomplete: {fault}.",
            f"Run `backlog-memory init --agent {name}`.",
        )
    repo = project.repo
    if not repo or not project.config_path or (not project.settings.wire and not registry.is_wired(repo)):
        return
    if not registry.is_wired(repo):
        yield Problem("hooks", "", "The git hooks and the merge driver are not wired in this clone.", _INIT)
        return
    if not _launcher_runs(repo):
        yield Problem("hooks", "", "The hooks' interpreter is gone, or no longer has backlog-memory.", FIX)
    if not registry.active_parts(repo):
        yield Problem("hooks", "", "The hooks are inert, because the runner or its entry was removed.", _INIT)
    yield from _missing_wiring(project, repo)


def _missing_wiring(project: Project, repo: Repo) -> Iterator[Problem]:
    edits = wiring.new_edits(repo, dry_run=True)
    try:
        _rewire(project, repo, edits, keep_python=True)
    except RefusedError as error:
        yield Problem("hooks", "", str(error), _INIT)
    for _, subject in edits.done:
        if not subject.endswith(f"/{LAUNCHER}"):
            is_driver = "merge" in subject.partition("git config")[2] or subject.endswith("attributes")
            yield Problem("driver" if is_driver else "hooks", subject, "It is missing or out of date.", FIX)
    probe = project.display(layout.path_for(f"{project.prefix}-1", archived=False, sharded=False))
    if not edits.done and repo.fields("check-attr", "-z", "merge", "--", probe)[-1] != "backlog-memory":
        yield Problem("driver", "info/attributes", "A later line overrides the merge driver.", "Remove that line.")


def repair(project: Project) -> None:
    repo = project.repo
    if repo and registry.is_wired(repo):
        edits = wiring.new_edits(repo)
        _rewire(project, repo, edits, keep_python=_launcher_runs(repo))
        wiring.scaffold(project, edits)
