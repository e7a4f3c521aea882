"""Spreading a large memory folder over subfolders of a hundred ids, and back."""

from contextlib import suppress

from backlog_memory.backlog.project import Project
from backlog_memory.base import console
from backlog_memory.cli.parser import changing
from backlog_memory.lifecycle.reconcile import Reconciler
from backlog_memory.memory import layout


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
