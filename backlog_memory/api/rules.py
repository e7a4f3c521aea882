"""Checking a change against the project's rules."""

from backlog_memory.backlog.project import Project
from backlog_memory.base.deadline import GIT_HOOK_SECONDS, Deadline
from backlog_memory.knowledge import rules


def check(project: Project, revision_range: str | None = None, *, in_a_hook: bool = False) -> rules.Report:
    """Check the rules that still hold. A hook asks the index only about one that is broken, and waits for nothing."""
    report = rules.check(project, revision_range, with_prose=not in_a_hook)
    if in_a_hook and not any(verdict.places for verdict in report.verdicts):
        return report
    from backlog_memory import index
    from backlog_memory.recall.rules import in_force

    deadline = Deadline(GIT_HOOK_SECONDS) if in_a_hook and not revision_range else None
    return index.query(project, lambda opened: in_force(opened, report), deadline, partly=True)
