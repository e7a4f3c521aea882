"""The agent stops: one reminder, if it changed files for a task and noted nothing."""

import os
from pathlib import Path

from backlog_memory.agents import counts, session
from backlog_memory.agents.authors import Authors
from backlog_memory.agents.call import Call
from backlog_memory.agents.changes import SessionChanges
from backlog_memory.agents.prompts import REMINDER_OPENING
from backlog_memory.backlog import current
from backlog_memory.backlog.catalog import Catalog
from backlog_memory.backlog.project import Project
from backlog_memory.backlog.tasks import Task
from backlog_memory.base.checkout import find_checkout
from backlog_memory.base.console import runnable

_MAX_TASKS_NAMED = 5
_REMINDER = """\
{opening}{task} and left no note. If you made a choice that the code does not explain, ruled an \
approach out or met a limit, keep it for whoever comes next:

- `backlog-memory append {id} "what, and why" --section "Key Decisions" --path FILE`
- `backlog-memory append {id} "the approach" --result rejected --reason "why it failed" --path FILE`

{where}Otherwise say that there is nothing worth keeping, and stop. This is not asked again.
"""


def answer(call: Call) -> str:
    state, payload = call.session, call.payload
    if not call.project.repo or not call.project.settings.remind_on_stop:
        return ""
    if state.reminded:
        written = len(_notes_written(call, _work_by_checkout(call)))
        call.count(counts.NOTES_AFTER_REMINDER, max(written - state.notes_counted, 0))
        state.notes_counted = max(written, state.notes_counted)
        return ""
    text = _reminder(call) if payload.is_free_stop and not payload.awaits_agents else ""
    if text:
        state.reminded = True
        call.count(counts.REMINDERS)
    return text


def _work_by_checkout(call: Call) -> list[SessionChanges]:
    """List the session's changes in each checkout that it worked in, the latest first, and in its own."""
    others = session.others(call.project, call.host.name, call.payload.session_id, since=call.session.began)
    authors = Authors(call.session, others)
    edited: dict[Project, set[str]] = {}
    for deed in dict.fromkeys(deed for deed, _ in reversed(call.session.deeds)):
        if deed.startswith(session.RAN_IN) and (ran := call.project_at(Path(deed.removeprefix(session.RAN_IN)))):
            edited.setdefault(ran[0], set())
        elif os.path.isabs(deed) and (file := call.locate(deed)):
            edited.setdefault(file[0], set()).add(file[1])
    edited.setdefault(call.project, set())
    return [SessionChanges(one, one.repo, call.session, authors, paths) for one, paths in edited.items() if one.repo]


def _notes_written(call: Call, everywhere: list[SessionChanges]) -> set[str]:
    """Return the session's notes. One that was written in another checkout than the work is as good."""
    keys = {task.key for work in everywhere if work.changed_files for task in _tasks_worked_on(call, work)}
    return {note for work in everywhere for note in work.notes_written(keys)}


def _reminder(call: Call) -> str:
    everywhere = _work_by_checkout(call)
    for work in everywhere:
        if work.changed_files and (tasks := _tasks_worked_on(call, work)):
            return "" if _notes_written(call, everywhere) else _worded(call, work.project, [task.id for task in tasks])
    return ""


def _worded(call: Call, project: Project, task_ids: list[str]) -> str:
    task = task_id = task_ids[0]
    if len(task_ids) > 1:
        named = ", ".join(task_ids[:_MAX_TASKS_NAMED]) + (", …" if len(task_ids) > _MAX_TASKS_NAMED else "")
        task, task_id = f"a started task ({named})", "ID"
    here = find_checkout(call.folder.resolve())
    where = "" if here and here.root == project.top else f"Run it in `{project.root}`, where the work is. "
    return runnable(_REMINDER.format(opening=REMINDER_OPENING, task=task, id=task_id, where=where))


def _tasks_worked_on(call: Call, work: SessionChanges) -> list[Task]:
    """List the tasks that the session may have worked on, as narrowly as there is evidence for."""
    project, catalog = work.project, Catalog(work.project.tree)
    started, finished = current.started_tasks(project, catalog), work.finished_tasks()
    candidates = [*finished, *started]
    of_branch = current.branch_task(project, catalog, lambda: candidates)
    return (
        [task for task in candidates if of_branch and task.key == of_branch.key]
        or [task for task in candidates if task.key in call.session.named_tasks]
        or [task for task in candidates if work.edited_task(task)]
        or finished
        or started
    )
