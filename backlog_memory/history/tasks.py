"""Which task a commit belongs to."""

from backlog_memory.backlog import ids
from backlog_memory.backlog.project import Project
from backlog_memory.backlog.tasks import is_task_path, parse_task
from backlog_memory.base.errors import MissingObjectError
from backlog_memory.base.lazy import regex
from backlog_memory.git.log import Commit
from backlog_memory.git.repo import Repo

# A hosting site lists the subjects of a squash as bullets, and `git merge --squash` indents them under their dates.
_SQUASHED_SUBJECT = regex(r"(?m)^(?:\* |Date: .*\n\n {4})(.*)")
_PULL_REQUEST = regex(r"\([#!]\d+\)$")
_TASK_TRAILER = regex(r"(?im)^(?:task|task-id|refs?|closes|fixes|resolves|implements):? +(\S+)$")


def named_by(commit: Commit, prefix: str) -> list[str]:
    """The keys in its subject. A merge speaks of what it brings, and a hosting site puts that in the next paragraph."""
    if len(commit.parents) < 2:
        return ids.mentioned(commit.subject, prefix)
    subject, *body = commit.message.split("\n\n", 2)
    brought = subject.partition(" into ")[0] if subject.startswith("Merge ") else subject
    title = body[0].partition("\n")[0] if body and subject.startswith("Merge pull request") else ""
    return ids.mentioned(brought, prefix) or ids.mentioned(title, prefix)


def implied_by(project: Project, repo: Repo, commit: Commit) -> list[str]:
    """For a commit that names no task: those of the commits that it squashed, or the one whose files it carries."""
    body = commit.message.partition("\n")[2]
    lines = [*_SQUASHED_SUBJECT.findall(body), *_TASK_TRAILER.findall(body)] if body.strip() else []
    return ids.mentioned("\n".join(lines), project.prefix) or _carried(project, repo, commit)


def _carried(project: Project, repo: Repo, commit: Commit) -> list[str]:
    """Code that is committed together with the end of one task is that task's work. So is all of a squashed branch."""
    inside = {project.inside(change.path) or "": change.new for change in commit.changes}
    tasks = [(path, blob) for path, blob in inside.items() if blob and is_task_path(path)]
    if "" not in inside or len(tasks) != 1 or not commit.parents:
        return []
    try:
        task = parse_task(tasks[0][0], repo.text(tasks[0][1]))
    except MissingObjectError:
        return []
    states = ("started", "finished") if _PULL_REQUEST.search(commit.subject) else ("finished",)
    return [task.key] if task and project.workflow.state(task.status, task.folder) in states else []
