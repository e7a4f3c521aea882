"""The line that `doctor` gives to each thing that it tried, the gate first."""

from collections.abc import Collection, Iterator

from backlog_memory.base.text import counted
from backlog_memory.git import worktrees
from backlog_memory.git.repo import Repo
from backlog_memory.health import agents, installation
from backlog_memory.health.contents import ContentChecks
from backlog_memory.health.problem import Check, Problem
from backlog_memory.install import registry

CLONE, AGENTS, FILES = "clone", "agents", "files"  # the stages of an examination

_CHECK_OF_KIND = {"hooks": "gate", "driver": "merges", "agent": "agents", "finding": "secrets"}
_FAILURES = {
    "gate": "A secret may get into a commit or a push",
    "merges": "Git would not use the merge driver",
    "agents": "An agent may not get its notes",
    "secrets": "A file or a commit message holds a secret or personal data",
    "files": "Some tasks, memories or settings need attention",
}


def checks(examination: ContentChecks, problems: list[Problem], finished: Collection[str]) -> Iterator[Check]:
    """Yield each check's result. One whose stage did not get to its end has proved nothing."""
    failed = [_CHECK_OF_KIND.get(problem.kind, "files") for problem in problems]
    for name, stage, conclude in (
        ("gate", CLONE, _gate),
        ("merges", CLONE, _merges),
        ("agents", AGENTS, _agents),
        ("secrets", FILES, _secrets),
        ("files", FILES, _files),
    ):
        if name in failed:
            yield Check(name, "failed", f"{_FAILURES[name]}: {counted(failed.count(name), 'problem')} below.")
        elif stage not in finished:
            yield Check(name, "skipped", "The examination stopped before this was done.")
        else:
            is_proved, message = conclude(examination)
            yield Check(name, "ok" if is_proved else "skipped", message)


def _gate(examination: ContentChecks) -> tuple[bool, str]:
    repo, reason = examination.project.repo, installation.why_untried(examination.project)
    if reason or not repo:
        return False, f"Secrets are refused by our own commands. {reason}"
    return True, f"Git's commit and push hooks reach the scanner{_where(repo)}, and it refused a made-up secret."


def _where(repo: Repo) -> str:
    count = sum(not worktree.checkout.is_bare for worktree in (repo, *worktrees.others(repo)))
    return f" in {count} worktrees" if count > 1 else ""


def _merges(examination: ContentChecks) -> tuple[bool, str]:
    repo = examination.project.repo
    if not repo or not registry.is_installed(repo):
        return False, "The merge driver is not installed here."
    if reason := installation.why_untried(examination.project):
        return False, reason
    if not examination.project.has_backlog:
        return False, "There is no backlog, so there is no memory to merge."
    return True, "Git names our merge driver for the memories."


def _agents(examination: ContentChecks) -> tuple[bool, str]:
    names = ", ".join(agents.names(examination.project))
    if not names:
        how = " `backlog-memory init --agent NAME` does that." if examination.project.repo else ""
        return False, f"None is set up.{how}"
    if not examination.project.repo:
        return False, f"The hooks of {names} cannot be tried outside a git repository."
    return True, f"Each hook of {names} was started, and answered."


def _secrets(examination: ContentChecks) -> tuple[bool, str]:
    if examination.unscanned:
        return False, f"{counted(examination.unscanned, 'file')} could not be read."
    messages = " and the latest commit messages" if examination.project.repo else ""
    return True, f"Scanned {counted(examination.scanned, 'file')}{messages}, and found nothing that stops a commit."


def _files(examination: ContentChecks) -> tuple[bool, str]:
    tasks = counted(sum(task.readable for task in examination.work.catalog.all()), "task")
    return True, f"Read {tasks} and {counted(len(examination.copies), 'memory', 'memories')}, and found them in step."
