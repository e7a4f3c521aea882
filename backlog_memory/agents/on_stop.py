"""The agent stops: one reminder, if it changed files for a task and noted nothing."""

from backlog_memory.agents import counts
from backlog_memory.agents.call import Call
from backlog_memory.agents.changes import SessionChanges
from backlog_memory.agents.session import Session
from backlog_memory.backlog import current
from backlog_memory.backlog.catalog import Catalog
from backlog_memory.backlog.project import Project
from backlog_memory.backlog.tasks import Task
from backlog_memory.base.console import runnable

_MAX_TASKS_NAMED = 5
_REMINDER = """\
This session changed files for {task} and left no note. If you made a choice that the code does not explain, ruled an \
approach out or met a limit, keep it for whoever comes next:

- `backlog-memory append {id} "what, and why" --section "Key Decisions" --path FILE`
- `backlog-memory append {id} "the approach" --result rejected --reason "why it failed" --path FILE`

Otherwise say that there is nothing worth keeping, and stop. This is not asked again.
"""


def answer(call: Call) -> str:
    project, session = call.project, call.session
    if not project.repo or not project.settings.remind_on_stop:
        return ""
    work = SessionChanges(project, project.repo, session)
    if session.reminded:
        written = work.notes_written()
        call.count(counts.NOTES_AFTER_REMINDER, max(written - session.notes_counted, 0))
        session.notes_counted = max(written, session.notes_counted)
        return ""
    text = _reminder(project, session, work) if call.payload.is_free_stop else ""
    if text:
        session.reminded = True
        call.count(counts.REMINDERS)
    return text


def _reminder(project: Project, session: Session, work: SessionChanges) -> str:
    if not work.changed_files() or work.notes_written():
        return ""
    task_ids = [task.id for task in _tasks_worked_on(project, session, work)]
    if len(task_ids) > 1:
        named = ", ".join(task_ids[:_MAX_TASKS_NAMED]) + (", …" if len(task_ids) > _MAX_TASKS_NAMED else "")
        return runnable(_REMINDER.format(task=f"a started task ({named})", id="ID"))
    return runnable(_REMINDER.format(task=task_ids[0], id=task_ids[0])) if task_ids else ""


def _tasks_worked_on(project: Project, session: Session, work: SessionChanges) -> list[Task]:
    """List the tasks that the session may have worked on, as narrowly as there is evidence for."""
    catalog = Catalog(project.tree)
    started, finished = current.started_tasks(project, catalog), work.finished_tasks()
    candidates = [*finished, *started]
    of_branch = current.branch_task(project, catalog, lambda: candidates)
    return (
        [task for task in candidates if of_branch and task.key == of_branch.key]
        or [task for task in candidates if task.key in session.named_tasks]
        or finished
        or started
    )
