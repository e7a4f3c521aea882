"""A fresh `Last Updated` for memories that were edited by hand."""

import time
from collections.abc import Iterator
from contextlib import suppress

from backlog_memory.backlog.project import Project
from backlog_memory.backlog.trees import IndexTree
from backlog_memory.base import clock
from backlog_memory.base.errors import RefusedError
from backlog_memory.git.changes import Change
from backlog_memory.git.repo import require_repo
from backlog_memory.memory import conflicts, header, layout, store
from backlog_memory.memory.layout import Place


def _edited(project: Project, changes: list[Change]) -> Iterator[tuple[Place, str, str]]:
    """Yield each memory whose notes differ from its earlier version, wherever that was. A new file has none."""
    repo = require_repo(project.repo)
    placed = [(place, change) for change in changes if (place := layout.place_of(project.inside(change.path) or ""))]
    earlier = {place.key: change.old for place, change in placed if change.old}
    for place, change in placed:
        if change.new and earlier.get(place.key) not in (None, change.new):
            old, new = repo.text(change.old or earlier[place.key]), repo.text(change.new)
            if header.notes_differ(old, new) and not conflicts.find(new):
                yield place, old, new


def missed(project: Project, changes: list[Change]) -> set[str]:
    return {
        place.key
        for place, old, new in _edited(project, changes)
        if header.read(old).updated == header.read(new).updated != "" and not _is_fresh(new)
        if store.may_stamp(project, place.path)
    }


def _is_fresh(text: str) -> bool:
    return header.read(text).updated[:16] == clock.iso()[:16]


def _just_stamped(old: str, new: str) -> bool:
    """Tell whether a memory was stamped by an `append` in the last second, as from a script that goes straight on to
    commit.
    """
    stamp = header.read(new).updated
    return stamp in (clock.iso(), clock.iso(time.time() - 1)) and stamp != header.read(old).updated


def stamp_edited(project: Project, index: IndexTree, changes: list[Change], overdue: set[str]) -> None:
    """Stamp the memories that were edited by hand.

    The blob and the file are stamped apart, so that unstaged edits stay unstaged.
    """
    merging = require_repo(project.repo).operation() is not None  # a merge keeps the later of its two stamps
    edited = (
        set()
        if merging
        else {place.key for place, old, new in _edited(project, changes) if not _just_stamped(old, new)}
    )
    now = clock.iso()
    for key in sorted(edited | overdue):
        staged = layout.places_of(index, key)
        for tree in (index, project.tree) if staged and store.may_stamp(project, staged[0].path) else ():
            for place in layout.places_of(tree, key):
                with suppress(RefusedError):
                    text = tree.read(place.path) or ""
                    if (stamped := header.stamped(text, now)) != text:
                        tree.write(place.path, stamped)
