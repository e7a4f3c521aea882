"""The last lines of a context: what there is beyond it, and how to ask for that."""

from typing import NamedTuple

from backlog_memory.base.console import runnable
from backlog_memory.base.text import counted
from backlog_memory.context.briefing import Briefing
from backlog_memory.context.escape import as_code

_MAX_NAMED = 3
_MAX_ALSO_STARTED = 8


class Cuts(NamedTuple):
    """What the budget had no room for."""

    entries: dict[str, int]  # of memories, by task
    task_files: list[str]
    tasks: int
    standing: int
    others: int

    def line(self) -> str:
        of_memories = [f"{counted(count, 'entry', 'entries')} of {task_id}" for task_id, count in self.entries.items()]
        cuts = [
            *_named(of_memories, "memories"),
            *_named([f"part of {as_code(path)}" for path in self.task_files], "task files"),
            *_some(self.tasks, "started task"),
            *_some(self.standing, "rule or requirement", "rules or requirements"),
            *_some(self.others, "other note"),
        ]
        if not cuts:
            return ""
        command = f"view {next(iter(self.entries))}" if self.entries else "context --budget 50000"
        remedy = runnable(f"`backlog-memory {command}` shows more.")
        return f"\nLeft out for space: {', '.join(cuts)}. {remedy}\n"


def closing_lines(briefing: Briefing, *, is_complete: bool) -> str:
    """Name the tasks that were not handed over, and count all that was not relevant."""
    rest = [
        *_some(briefing.other_knowledge, "knowledge entry", "knowledge entries"),
        *_some(briefing.other_tasks, "finished task"),
    ]
    lines = []
    if briefing.also_started:
        lines.append(f"Also started: {_listed(briefing.also_started)}. `backlog-memory context ID` hands one over.")
    elif not briefing.handovers and (briefing.standing or rest):
        lines.append("No task is started. `backlog-memory context ID` hands one over.")
    if not is_complete:
        lines.append("The history is still being read, so earlier commits and related notes are missing for now.")
    elif rest:
        lines.append(f"Not shown: {' and '.join(rest)}. `backlog-memory search WORDS --all` searches them.")
    return runnable("\n" + "\n".join(lines) + "\n") if lines else ""


def _some(count: int, noun: str, plural: str = "") -> list[str]:
    return [counted(count, noun, plural)] if count else []


def _named(cuts: list[str], plural: str) -> list[str]:
    return cuts if len(cuts) <= _MAX_NAMED else [f"parts of {len(cuts)} {plural}"]


def _listed(task_ids: list[str]) -> str:
    named, more = ", ".join(task_ids[:_MAX_ALSO_STARTED]), len(task_ids) - _MAX_ALSO_STARTED
    return f"{named} and {more} more" if more > 0 else named
