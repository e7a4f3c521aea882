"""`sync`, `archive`, `restore`, `delete`, `cleanup`, `resolve` and `shard`: moving memories."""

import time
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from typing import Any

from backlog_memory.backlog import ids
from backlog_memory.backlog.project import Project
from backlog_memory.backlog.tasks import Task
from backlog_memory.base import clock, console
from backlog_memory.base.errors import NotFoundError, RefusedError, UsageError
from backlog_memory.base.text import counted, one_line, shorten
from backlog_memory.commands.options import (
    DRY_RUN,
    FORMAT,
    ID,
    Args,
    arg,
    command,
    emit,
    emit_table,
    flag,
    key_for,
    project_of,
    require_task,
)
from backlog_memory.commands.writing import changing, open_existing
from backlog_memory.gate.policy import Gate
from backlog_memory.lifecycle import moves, recovery, unmerged
from backlog_memory.lifecycle.memories import Memories, Memory
from backlog_memory.lifecycle.moves import Restored
from backlog_memory.lifecycle.reconcile import Action, Reconciler, bring_into_step
from backlog_memory.lifecycle.recovery import lost_entries, prune
from backlog_memory.memory import header, layout, store
from backlog_memory.memory.layout import MemoryPath
from backlog_memory.notes import from_memory
from backlog_memory.notes.kinds import KINDS

_QUOTED_CHARS = 100


def _rows(project: Project, actions: list[Action]) -> list[dict[str, str]]:
    return [
        {"task_id": action.task_id, "action": action.action, "path": project.display(action.path)} for action in actions
    ]


def sync(project: Project, typed: Sequence[str] = (), *, dry_run: bool = False) -> list[dict[str, str]]:
    keys = {key_for(project, one) for one in typed} or None
    with nullcontext() if dry_run else changing(project, "sync"):
        work = Reconciler(project, project.tree, dry_run=dry_run)
        for key in sorted(keys or ()):
            if memory := work.memories.find(key):
                keys = {*(keys or ()), *(copy.place.key for copy in memory.copies)}
            elif not layout.places_of(project.tree, key):
                require_task(project, work.catalog, key)
        actions = bring_into_step(work, keys)
        if keys is None and not dry_run:
            prune(project)
    for task in work.catalog.loaded():
        if not task.readable and (keys is None or task.key in keys):
            console.remark(
                f"warning: {project.display(task.path)} cannot be read, so any memory of {task.id} is left alone. "
                + task.problem
            )
    return _rows(project, actions)


def apply_status(project: Project, typed: str, status: str) -> list[dict[str, str]]:
    key = key_for(project, typed)
    with changing(project, "sync"):
        work = Reconciler(project, project.tree)
        task = require_task(project, work.catalog, key) or _stand_in(project, ids.qualify(typed, project.prefix))
        work.catalog.assume(task._replace(status=status, path=f"tasks/{task.path.rpartition('/')[2]}"), instead_of=task)
        return _rows(project, bring_into_step(work, {key}))


def _stand_in(project: Project, task_id: str) -> Task:
    """Make up a task. In a bare folder, the task is whatever its memory says."""
    memory = Memories(project).find(ids.key_of(task_id))
    head = header.read(memory.read() if memory else "")
    return Task(f"tasks/{task_id}.md", task_id, ids.key_of(task_id), head.title, created=head.task_created)


def resolve(project: Project) -> list[dict[str, Any]]:
    with changing(project, "resolve"):
        outcomes = unmerged.resolve(project)
    return [
        {"path": project.display(path), "settled": settled, "detail": console.runnable(detail)}
        for path, settled, detail in outcomes
    ]


def archive(project: Project, typed: str) -> MemoryPath:
    key = key_for(project, typed)
    with changing(project, "archive"):
        return moves.park(project, open_existing(project, key))


def restore(project: Project, typed: str) -> Restored:
    key = key_for(project, typed)
    with changing(project, "restore"):
        return moves.restore(Memories(project), key)


def forget_wiped(project: Project, typed: str) -> int:
    """Forget entries that someone deleted on purpose before any commit, which look just like wiped ones."""
    key = key_for(project, typed)
    with changing(project, "forget"):
        memories = Memories(project)
        memory = memories.find(key)
        lost = lost_entries(project, memories.catalog, key, memory.read() if memory else "")
        blocks = {(row.task_id, row.block) for row in lost}
        store.drop_from_journal(project, lambda row: (row.task_id, row.block) in blocks)
    return len(lost)


def delete(project: Project, typed: str, archived: bool | None = None) -> MemoryPath:
    """Move a memory to the trash.

    With `archived` set, only if the memory is in that state, or has a copy in that folder.
    """
    key = key_for(project, typed)
    with changing(project, "delete"):
        memory = open_existing(project, key)
        copies = [copy for copy in memory.copies if archived in (None, copy.place.archived)]
        if not copies and archived != (memory.listed_as == "archived"):
            raise NotFoundError(
                f"{key} has no {'archived' if archived else 'active'} memory. Pass archived={not archived}."
            )
        copies = copies or list(memory.copies)
        moves.discard(project, copies, "deleted")
    return copies[0].place


def cleanup(
    project: Project, archive_after: float | None, delete_after: float | None, *, dry_run: bool
) -> dict[str, Any]:
    if any(days is not None and not days >= 0 for days in (archive_after, delete_after)):
        raise UsageError("A number of days cannot be negative.")
    with nullcontext() if dry_run else changing(project, "cleanup"):
        idle, old = _choose(Memories(project), archive_after, delete_after)
        for memory in old:
            _name_reasons(project, memory)
        if not dry_run:
            recovery.prune(project)
            _archive_and_delete(project, idle, old)
    return {
        "archived": [memory.task_id for memory in idle],
        "deleted": [memory.task_id for memory in old],
        "dry_run": dry_run,
    }


def _choose(
    memories: Memories, archive_after: float | None, delete_after: float | None
) -> tuple[list[Memory], list[Memory]]:
    """Return the memories to archive, and those to delete."""
    idle, old = [], []
    for memory in memories.all():
        if memory.file.frozen:
            console.warn_once(f"{memory.task_id} is left alone. `backlog-memory doctor` says what is wrong with it.")
        elif memory.state == "closed" and _is_idle(memories, memory, delete_after):
            old.append(memory)
        elif _is_in_the_way(memory) and _is_idle(memories, memory, archive_after):
            idle.append(memory)
    return idle, old


def _name_reasons(project: Project, memory: Memory) -> None:
    """Say what `why` loses with a memory. Its lessons and constraints live on as knowledge."""
    text = memory.read()
    notes = from_memory.read(memory.task_id, text)
    if lost := [note for note in notes if note.kind in ("decision", "rejected") and not note.retired]:
        mask = Gate(project).masker(text)
        console.say(f"Without the memory of {memory.task_id}, `why` no longer gives {counted(len(lost), 'reason')}:")
        for note in lost:
            console.say(f"  {KINDS[note.kind].label}{shorten(one_line(mask(note.text)), _QUOTED_CHARS)}")


def _is_in_the_way(memory: Memory) -> bool:
    return memory.state == "active" or not memory.file.place.archived


def _is_idle(memories: Memories, memory: Memory, days: float | None) -> bool:
    """Tell whether a memory is old, by the memory's own stamp, since a checkout resets file times.

    One that cannot be dated is left alone.
    """
    updated = None if days is None else clock.parse(memories.updated(memory))
    return days is not None and updated is not None and updated <= time.time() - days * clock.DAY


def _archive_and_delete(project: Project, idle: list[Memory], old: list[Memory]) -> None:
    """Archive and delete the chosen memories.

    Settling comes first: it joins copies, and turns a closed task's lessons into knowledge.
    """
    keys = {copy.place.key for memory in (*idle, *old) for copy in memory.copies}
    Reconciler(project, project.tree).settle(keys)
    settled = Memories(project)
    parked, deleted = ({ids.key_of(memory.task_id) for memory in chosen} for chosen in (idle, old))
    for memory in settled.among(parked | deleted):
        if memory.file.frozen:
            continue
        if ids.key_of(memory.task_id) in parked:
            moves.park(project, memory)
        elif memory.state == "closed":
            moves.discard(project, list(memory.copies), "removed")


def shard(project: Project, *, undo: bool = False) -> int:
    """Move the memories into folders of a hundred, or back.

    Returns how many files moved. Both layouts are always read, so stopping half-way is harmless.
    """
    tree, moved, doubled = project.tree, 0, set()
    with changing(project, "shard"):
        if undo:
            tree.remove(layout.SHARDED)
        else:
            tree.write(layout.SHARDED, "New memories go into subfolders of a hundred ids while this file exists.\n")
        for place in console.progress(layout.all_places(tree), "Moving memories"):
            folder = layout.path_for(place.id, archived=place.archived, sharded=not undo).rpartition("/")[0]
            target = f"{folder}/{place.path.rpartition('/')[2]}"
            if not tree.exists(target):
                tree.move(place.path, target)
                moved += 1
            elif target != place.path:
                doubled.add(place.key)
        if doubled:
            Reconciler(project, tree).settle(doubled)
        for base in (layout.ACTIVE, layout.ARCHIVE):
            for folder in layout.folders(tree, base)[1:]:
                with suppress(OSError):  # unless it is empty
                    tree.locate(folder).rmdir()
    return moved


@command(
    "sync",
    arg("ids", "every task by default", metavar="ID", nargs="*"),
    DRY_RUN,
    flag("--check", "change nothing, and exit 1 if anything is out of step"),
    FORMAT,
)
def _sync_command(args: Args) -> int:
    """Bring memories into step with their tasks, in the work tree."""
    rows = sync(project_of(args), args.ids, dry_run=args.dry_run or args.check)
    emit_table(args, rows, "task_id", "action", "path")
    return int(args.check and bool(rows))


@command("archive", ID, FORMAT)
def _archive_command(args: Args) -> None:
    """Keep a memory in the archive until its task's status changes."""
    project = project_of(args)
    place = archive(project, args.id)
    emit(args, {"task_id": place.id, "path": project.display(place.path)}, [project.display(place.path)])


@command("restore", ID, flag("--forget", "drop the wiped notes from the journal instead"), FORMAT)
def _restore_command(args: Args) -> None:
    """Bring a memory back, with any notes that were wiped before a commit."""
    project = project_of(args)
    if args.forget:
        forgotten = forget_wiped(project, args.id)
        emit(args, {"forgotten": forgotten}, [f"Forgot {counted(forgotten, 'entry', 'entries')}."])
        return
    place, recovered, changed = restore(project, args.id)
    if not changed:
        console.say(f"There was nothing to bring back: the memory of {place.id} is in place, and no note is missing.")
    if recovered:
        console.say(f"Recovered {counted(recovered, 'entry', 'entries')} from the journal.")
    if changed and place.archived:
        console.say(f"{place.id} is closed, so its memory is in the archive. Reopen the task to make it active.")
    emit(
        args,
        {"task_id": place.id, "path": project.display(place.path), "recovered": recovered, "changed": changed},
        [project.display(place.path)],
    )


@command("delete", ID, flag("--confirm", "really do it"))
def _delete_command(args: Args) -> None:
    """Remove a memory, keeping a copy in the trash."""
    project = project_of(args)
    if not args.confirm:
        raise RefusedError("This removes the memory. Add --confirm to do it.")
    place = delete(project, args.id)
    console.say(f"Removed {project.display(place.path)}. `backlog-memory restore {place.id}` brings it back.")


@command(
    "cleanup",
    arg("--archive-older-than", "archive active memories that are idle for this long", metavar="DAYS", type=float),
    arg("--delete-archived-older-than", "move archived memories this old to the trash", metavar="DAYS", type=float),
    DRY_RUN,
    FORMAT,
)
def _cleanup_command(args: Args) -> None:
    """Archive idle memories, delete old archived ones, and prune the local copies."""
    result = cleanup(project_of(args), args.archive_older_than, args.delete_archived_older_than, dry_run=args.dry_run)
    would = "would be " if args.dry_run else ""
    emit(args, result, (f"{task_id} {would}{verb}" for verb in ("archived", "deleted") for task_id in result[verb]))


@command("resolve", FORMAT)
def _resolve_command(args: Args) -> int:
    """Settle the memories that a merge, rebase or cherry-pick stopped at."""
    rows = resolve(project_of(args))
    emit(args, rows, (f"{row['path']}: {'' if row['settled'] else 'not settled: '}{row['detail']}" for row in rows))
    if not rows:
        console.say("No memory is in conflict.")
    return int(not all(row["settled"] for row in rows))


@command("shard", flag("--undo", "move them back into one folder"), FORMAT)
def _shard_command(args: Args) -> None:
    """Spread the memories over subfolders of a hundred ids."""
    moved = shard(project_of(args), undo=args.undo)
    emit(args, {"moved": moved}, [f"Moved {counted(moved, 'memory', 'memories')}."])
