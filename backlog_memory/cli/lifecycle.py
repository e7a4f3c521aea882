"""Moving memories."""

from backlog_memory.api import upkeep
from backlog_memory.base import console
from backlog_memory.base.errors import RefusedError
from backlog_memory.base.text import counted
from backlog_memory.cli.output import emit, emit_table
from backlog_memory.cli.parser import DRY_RUN, FORMAT, ID, Args, arg, command, flag, project_of
from backlog_memory.lifecycle import cleanup as cleanup_api
from backlog_memory.lifecycle import shard as shard_api


@command(
    "sync",
    arg("ids", "every task by default", metavar="ID", nargs="*"),
    DRY_RUN,
    flag("--check", "change nothing, and exit 1 if anything is out of step"),
    FORMAT,
)
def sync(args: Args) -> int:
    """Bring memories into step with their tasks, in the work tree."""
    rows = upkeep.sync(project_of(args), args.ids, dry_run=args.dry_run or args.check)
    emit_table(args, rows, "task_id", "action", "path")
    return int(args.check and bool(rows))


@command("archive", ID, FORMAT)
def archive(args: Args) -> None:
    """Keep a memory in the archive until its task's status changes."""
    project = project_of(args)
    place = upkeep.archive(project, args.id)
    emit(args, {"task_id": place.id, "path": project.display(place.path)}, [project.display(place.path)])


@command("restore", ID, flag("--forget", "drop the wiped notes from the journal instead"), FORMAT)
def restore(args: Args) -> None:
    """Bring a memory back, with any notes that were wiped before a commit."""
    project = project_of(args)
    if args.forget:
        forgotten = upkeep.forget_wiped(project, args.id)
        emit(args, {"forgotten": forgotten}, [f"Forgot {counted(forgotten, 'entry', 'entries')}."])
        return
    place, recovered, changed = upkeep.restore(project, args.id)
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
def delete(args: Args) -> None:
    """Remove a memory, keeping a copy in the trash."""
    project = project_of(args)
    if not args.confirm:
        raise RefusedError("This removes the memory. Add --confirm to do it.")
    place = upkeep.delete(project, args.id)
    console.say(f"Removed {project.display(place.path)}. `backlog-memory restore {place.id}` brings it back.")


@command(
    "cleanup",
    arg("--archive-older-than", "archive active memories that are idle for this long", metavar="DAYS", type=float),
    arg("--delete-archived-older-than", "move archived memories this old to the trash", metavar="DAYS", type=float),
    DRY_RUN,
    FORMAT,
)
def cleanup(args: Args) -> None:
    """Archive idle memories, delete old archived ones, and prune the local copies."""
    result = cleanup_api.cleanup(
        project_of(args), args.archive_older_than, args.delete_archived_older_than, dry_run=args.dry_run
    )
    would = "would be " if args.dry_run else ""
    emit(args, result, (f"{task_id} {would}{verb}" for verb in ("archived", "deleted") for task_id in result[verb]))


@command("resolve", FORMAT)
def resolve(args: Args) -> int:
    """Settle the memories that a merge, rebase or cherry-pick stopped at."""
    rows = upkeep.resolve(project_of(args))
    emit(args, rows, (f"{row['path']}: {'' if row['settled'] else 'not settled: '}{row['detail']}" for row in rows))
    if not rows:
        console.say("No memory is in conflict.")
    return int(not all(row["settled"] for row in rows))


@command("shard", flag("--undo", "move them back into one folder"), FORMAT)
def shard(args: Args) -> None:
    """Spread the memories over subfolders of a hundred ids."""
    moved = shard_api.shard(project_of(args), undo=args.undo)
    emit(args, {"moved": moved}, [f"Moved {counted(moved, 'memory', 'memories')}."])
