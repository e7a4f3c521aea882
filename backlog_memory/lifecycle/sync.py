"""Bringing the work tree into step on request."""

from collections.abc import Collection

from backlog_memory.backlog.tasks import Task
from backlog_memory.lifecycle.earlier_copies import earlier_or_new
from backlog_memory.lifecycle.reconcile import Action, Reconciler


def bring_into_step(work: Reconciler, keys: Collection[str] | None) -> list[Action]:
    """Bring the memories with these ids into step.

    None means every task. The caller holds the project's lock, unless this is a dry run.
    """
    return work.settle(keys) + start_memories(work, keys)


def start_memories(work: Reconciler, keys: Collection[str] | None) -> list[Action]:
    def supplier(tasks: list[Task]) -> list[tuple[Task, str]]:
        return [(task, "") for task in tasks] if work.dry_run else earlier_or_new(work.project, work.catalog, tasks)

    return work.create_missing(work.started(work.lacking(keys)), supplier)
