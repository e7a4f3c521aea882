"""The agent stops: one reminder, if it changed files for a task and noted nothing."""

import os

from backlog_memory.agents import hosts
from backlog_memory.agents.call import Call
from backlog_memory.agents.tools import REMINDER_OPENING
from backlog_memory.backlog import ids
from backlog_memory.backlog.catalog import Catalog, branch_task, started_tasks
from backlog_memory.backlog.project import Project
from backlog_memory.backlog.tasks import Task
from backlog_memory.base import grouped
from backlog_memory.base.console import runnable
from backlog_memory.base.files import file_versions, find_checkout
from backlog_memory.git import log
from backlog_memory.git.repo import require_repo
from backlog_memory.memory import layout, store
from backlog_memory.notes import from_commit

_MAX_TASKS_NAMED = 5
_REMINDER = """\
{opening}{task} and left no note. If you made a choice that the code does not explain, ruled an \
approach out or met a limit, keep it for whoever comes next:

- `backlog-memory append {id} "what, and why" --section "Key Decisions" --path FILE`
- `backlog-memory append {id} "the approach" --result rejected --reason "why it failed" --path FILE`

{where}Otherwise say that there is nothing worth keeping, and stop. This is not asked again.
"""


def answer(call: Call) -> str:
    session, payload = call.session, call.payload
    is_due = call.project.settings.remind_on_stop and payload.is_free_stop and not payload.awaits_agents
    if session.reminded or session.has_noted or not is_due:
        return ""
    edited = grouped(filter(None, map(call.locate, reversed(session.edited))))  # the latest checkout first
    worked = {one: _tasks_worked_on(call, one) for one, paths in edited.items() if one.repo and _is_code(one, paths)}
    keys = {task.key for tasks in worked.values() for task in tasks}
    if not keys or any(_has_note(call, one, edited.get(one, []), keys) for one in {call.project, *edited}):
        return ""
    session.reminded = True
    call.count(hosts.REMINDERS)
    return next(_worded(call, project, [task.id for task in tasks]) for project, tasks in worked.items() if tasks)


def _is_code(project: Project, paths: list[str]) -> bool:
    """Tell whether any of these files is outside the backlog, and not ignored."""
    repo = require_repo(project.repo)
    code = {path for path in paths if project.inside(path) is None}
    # Git refuses to be asked about a file in a submodule.
    own = {path for path in code if (found := find_checkout((repo.root / path).parent)) and found.root == repo.root}
    ignored = repo.ask("check-ignore", "-z", "--stdin", stdin=os.fsencode("\0".join(own))) if own else ""
    return bool(code.difference((ignored or "").split("\0")))


def _has_note(call: Call, project: Project, edited: list[str], keys: set[str]) -> bool:
    """Tell whether the session edited a memory or committed a reason, or anybody has appended to its tasks."""
    began = call.session.began
    repo = project.repo if call.session.has_committed else None
    commits = log.read(repo, "-s", f"--max-age={int(began)}", "HEAD") if repo else []
    return (
        any(path.startswith(project.display(f"{layout.ACTIVE}/")) for path in edited)
        or any(row.time >= began and ids.key_of(row.task_id) in keys for row in store.journal_rows(project))
        or any(from_commit.read(one.id, one.message, settings=project.settings).notes for one in commits)
    )


def _worded(call: Call, project: Project, task_ids: list[str]) -> str:
    task = task_id = task_ids[0]
    if len(task_ids) > 1:
        named = ", ".join(task_ids[:_MAX_TASKS_NAMED]) + (", …" if len(task_ids) > _MAX_TASKS_NAMED else "")
        task, task_id = f"a started task ({named})", "ID"
    here = find_checkout(call.folder.resolve())
    where = "" if here and here.root == project.top else f"Run it in `{project.root}`, where the work is. "
    return runnable(_REMINDER.format(opening=REMINDER_OPENING, task=task, id=task_id, where=where))


def _tasks_worked_on(call: Call, project: Project) -> list[Task]:
    """List the tasks that the session may have worked on, as narrowly as there is evidence for."""
    catalog, began = Catalog(project.tree), call.session.began * 1e9
    files = (
        f"{one}/{name}"
        for one in ("tasks", "completed")
        for name, (_, saved, _) in file_versions(project.tree.folder(one)).items()
        if saved >= began
    )
    # A new worktree has only new files, so there every finished task would count.
    is_older = (project.top / ".git").is_dir() or (project.top / ".git").stat().st_mtime_ns < began
    finished = [
        task for task in map(catalog.load, files if is_older else ()) if task and project.state_of(task) == "finished"
    ]
    started = started_tasks(project, catalog)
    candidates = [*finished, *started]
    of_branch = branch_task(project, catalog, lambda: candidates)
    return (
        [task for task in candidates if of_branch and task.key == of_branch.key]
        or [task for task in candidates if task.key in call.session.named_tasks]
        or [task for task in candidates if str(project.backlog_dir / task.path) in call.session.edited]
        or started
        or finished
    )
