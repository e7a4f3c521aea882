"""Whether the hooks and the merge driver would really run: the gate's own check, and then a trial."""

import shlex
import string
import sys
from collections.abc import Iterator
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Literal, NamedTuple

from backlog_memory.backlog.project import Project
from backlog_memory.base.errors import RefusedError
from backlog_memory.base.files import LAUNCHER, read_text
from backlog_memory.base.text import shorten
from backlog_memory.git import refs
from backlog_memory.git.repo import Repo
from backlog_memory.install import clone, gate_status, hook_tools, registry
from backlog_memory.install.gate_status import FIX, INIT, Fault
from backlog_memory.memory import layout

_ANSWER, _FAILED = "backlog-memory-was-reached", "and-the-command-failed"


def _trial_fault(repo: Repo) -> Fault | None:
    """Try the gate in one worktree, and say what failed."""
    if (failure := launcher_failure(repo)) is not None:
        return Fault(f"the hooks' Python cannot import backlog-memory ({failure or 'it is not installed'})")
    if (failure := _scanner_failure(repo)) is not None:
        remedy = "Install backlog-memory again, then run `backlog-memory init`."
        return Fault(f"the hooks' scanner did not find a made-up token ({failure or 'it said nothing'})", remedy)
    if not registry.active_parts(repo):
        return Fault("git no longer calls the hook runner", INIT)
    folder = repo.hooks_folder()
    if unreached := [hook for hook in registry.HOOKS if not _is_reached(repo, folder, hook)]:
        remedy = f"{FIX} If that is not enough, see what comes before it in {folder.as_posix()}."
        return Fault(f"git's hooks do not reach backlog-memory at {', '.join(unreached)}", remedy)
    return None


def _is_reached(repo: Repo, folder: Path, hook: str) -> bool:
    way = registry.find_route(repo.root, folder, hook)
    if not way or hook not in registry.GATES:
        return bool(way)
    command = shlex.join([way.script.as_posix(), *way.options])
    output = _shell(repo, f"export BACKLOG_MEMORY_PROBE={_ANSWER}; {command}")
    return f"{_ANSWER} {hook}" in output and _FAILED in output


def launcher_failure(repo: Repo) -> str | None:
    """Return what the launcher says if it cannot start us, which is nothing if we are gone."""
    output = _launch(repo, "--version")
    return output.partition(_FAILED)[0].strip() if _FAILED in output else None


def _scanner_failure(repo: Repo) -> str | None:
    """Have the hooks' own Python scan a made-up token, and return what it says if it does not refuse that."""
    token = "ghp_" + "".join(Random(1).choices(string.ascii_letters + string.digits, k=36))
    with TemporaryDirectory() as folder:  # in no project, whose settings are checked apart from this
        (file := Path(folder, "trial.md")).write_text(f"- {token}\n")
        output = _launch(repo, "scan", "-C", Path(folder).as_posix(), "--format", "json", file.as_posix())
    if '"fingerprint"' in output and _FAILED in output:
        return None
    return shorten(output.partition(_FAILED)[0], 200)


def _launch(repo: Repo, *arguments: str) -> str:
    return _shell(repo, shlex.join(["sh", (repo.shared_state / LAUNCHER).as_posix(), *arguments]))


def _shell(repo: Repo, command: str) -> str:
    """Run a shell command through git, which knows where `sh` is on Windows."""
    return repo.run("-c", f"alias.probe=!({command}) 2>&1 || echo {_FAILED}", "probe")


class Problem(NamedTuple):
    kind: str
    path: str
    message: str
    remedy: str


class Check(NamedTuple):
    name: str
    result: Literal["ok", "failed", "skipped"]
    message: str


def why_untried(project: Project) -> str | None:
    """Say why no hooks are expected in this project, if none are."""
    if not project.repo:
        return "This is no git repository, so there are no hooks."
    if not project.config_path and (project.has_backlog or project.memory_dir.is_dir()):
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
    repo = project.repo
    if not repo or why_untried(project):
        if (top := gate_status.jujutsu_workspace(project.backlog_dir)) and not gate_status.ci_job(top):
            yield Problem("hooks", "", f"{gate_status.JUJUTSU_RUNS_NO_HOOK}.", gate_status.ADD_THE_JOB)
        return
    if not registry.is_installed(repo):
        yield Problem("hooks", "", "The git hooks and the merge driver are not installed in this clone.", INIT)
        return
    is_this_python = Path(registry.installed_python(repo) or "") == Path(sys.executable)
    if is_this_python and registry.are_scripts_whole(repo) and clone.has_stale_scripts(repo):
        clone.install_from_hook(repo)  # as the next hook would
    yield from _gate_problems(repo)
    yield from _git_folder_problems(project, repo)
    if not registry.uses_runner(repo):
        yield from _registration_problems(repo)


def _gate_problems(repo: Repo) -> Iterator[Problem]:
    """Yield each fault once, for the first worktree that has it."""
    faults: dict[Fault, Repo] = {}
    for worktree in (repo, *refs.other_worktrees(repo)):
        if not worktree.checkout.is_bare and (fault := gate_status.fault(worktree) or _trial_fault(worktree)):
            faults.setdefault(fault, worktree)
    if "scan" in registry.skipped_parts():
        faults[Fault("SKIP or PREK_SKIP turns the scan off in this shell", "Unset the variable.")] = repo
    for fault, worktree in faults.items():
        where, remedy = ("", fault.remedy) if worktree is repo else (worktree.root.as_posix(), f"There: {fault.remedy}")
        yield Problem("hooks", where, f"The gate is off: {fault.cause}.", remedy)


def _git_folder_problems(project: Project, repo: Repo) -> Iterator[Problem]:
    edits = clone.new_edits(repo, dry_run=True)
    clone.install_in_git_folder(repo, _backlogs(project), edits, registry.installed_python(repo))
    for _, subject in edits.done:
        if not subject.endswith(f"/{LAUNCHER}"):
            is_driver = subject.endswith((clone.DRIVER, "attributes"))
            yield Problem("driver" if is_driver else "hooks", subject, "It is missing or out of date.", FIX)
    memory = project.display(layout.path_for(f"{project.prefix}-1", archived=False, sharded=False))
    if (
        _backlogs(project)
        and not edits.done
        and repo.fields("check-attr", "-z", "merge", "--", memory)[-1] != "backlog-memory"
    ):
        yield Problem("driver", "info/attributes", "A later line overrides the merge driver.", "Remove that line.")


def _registration_problems(repo: Repo) -> Iterator[Problem]:
    edits = clone.new_edits(repo, dry_run=True)
    try:
        hook_tools.register(repo, edits)
    except RefusedError as error:
        yield Problem("hooks", "", str(error), INIT)
    if files := [subject for _, subject in edits.done]:
        message = "The hook manager's files do not call backlog-memory, so it can drop the gate when it next installs."
        yield Problem("hooks", files[0], message, INIT)


def repair(project: Project) -> None:
    repo = project.repo
    if repo and registry.is_installed(repo):
        edits = clone.new_edits(repo)
        python = registry.installed_python(repo) if launcher_failure(repo) is None else None
        clone.install(repo, _backlogs(project), edits, read_text(repo.shared_state / registry.RUNNER) or None, python)
        if project.has_backlog:
            clone.scaffold(project, edits)


def _backlogs(project: Project) -> list[Project]:
    return [project] if project.has_backlog else []
