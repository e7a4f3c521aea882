"""Keeping the new entries of a copy that someone deleted whole in order to get past a conflict.

Only memories that git could not pair up are looked at. Where it did, a missing entry was deleted on purpose.
"""

from collections.abc import Iterator
from typing import NamedTuple

from backlog_memory.backlog import ids
from backlog_memory.backlog.project import Project
from backlog_memory.backlog.trees import IndexTree, Tree
from backlog_memory.base.files import read_text, write_atomic
from backlog_memory.git.repo import Repo, literal, require_repo
from backlog_memory.memory import blocks, header, layout, trash
from backlog_memory.memory.entries import entries_of
from backlog_memory.memory.merge import belong_together

_INCOMING = {"merge": "MERGE_HEAD", "cherry-pick": "CHERRY_PICK_HEAD"}


class Rescued(NamedTuple):
    path: str
    entries: int


class _Copy(NamedTuple):
    path: str
    base: str
    text: str


def _occasion(repo: Repo) -> str:
    incoming = _INCOMING.get(repo.operation() or "")
    # With the file's time, so that a merge that was aborted and begun again is a new occasion.
    began = (repo.git_dir / "MERGE_MSG").stat().st_mtime_ns if (repo.git_dir / "MERGE_MSG").exists() else 0
    return f"{incoming and repo.commit_id(incoming)}:{began}"


def _handled(project: Project) -> set[str]:
    occasion, *keys = read_text(project.worktree_state / "handled").split() or [""]
    return set(keys) if occasion == _occasion(require_repo(project.repo)) else set()


def note_handled(project: Project, keys: set[str]) -> None:
    """Record that these memories were looked at.

    From here on, whatever the person deletes from these memories stays deleted.
    """
    words = [_occasion(require_repo(project.repo)), *sorted(keys | _handled(project))]
    write_atomic(project.worktree_state / "handled", " ".join(words).encode())


def _changed_copies(project: Project, repo: Repo, base: str, side: str) -> dict[str, _Copy]:
    changes = [
        (place, change)
        for change in repo.between(base, side)
        if (place := layout.place_of(project.inside(change.path) or ""))
    ]
    before = {place.key: change.old for place, change in changes if change.old}
    return {
        place.key: _Copy(place.path, repo.text(before.get(place.key)), repo.text(change.new))
        for place, change in changes
        if change.new
    }


def _unpaired_keys(project: Project, repo: Repo) -> set[str]:
    """Return the ids where git reported modify/delete, or paired two tasks.

    The index remembers that after the conflict is gone.
    """
    conflicted: dict[str, dict[str, str]] = {}
    for row in repo.fields("ls-files", "-z", "--resolve-undo", "--", literal(project.display("memory/"))):
        meta, _, path = row.partition("\t")
        conflicted.setdefault(project.inside(path) or "", {})[meta[-1]] = repo.text(meta.split()[1])
    keys = set()
    for path, stages in conflicted.items():
        base, ours, theirs = (stages.get(stage, "") for stage in "123")
        if (place := layout.place_of(path)) and not (ours and theirs and belong_together(base, ours, theirs)):
            keys |= {ids.key_of(header.read(text).task_id or place.id) for text in stages.values()}
    return keys


def _home_of(tree: Tree, key: str, copy: _Copy) -> str | None:
    """Find the file in which the same task's memory lives on."""
    places = sorted(layout.places_of(tree, key), key=lambda place: place.path != copy.path)
    return next((at.path for at in places if belong_together(copy.base, copy.text, tree.read(at.path) or "")), None)


def _deleted_copies(project: Project, repo: Repo, index: IndexTree) -> Iterator[tuple[str, _Copy]]:
    incoming = _INCOMING[repo.operation() or ""]
    is_merge = incoming == "MERGE_HEAD"
    base = repo.ask("merge-base", "HEAD", incoming) if is_merge else repo.commit_id(f"{incoming}^")
    ours, theirs = (_changed_copies(project, repo, base or repo.empty_tree(), side) for side in ("HEAD", incoming))
    unpaired = _unpaired_keys(project, repo)
    for key in sorted((ours.keys() | theirs.keys()) - _handled(project)):
        copies = [side[key] for side in (ours, theirs) if key in side]
        if key in unpaired or (len(copies) == 2 and not any(copy.base for copy in copies)):
            yield from ((key, copy) for copy in copies if _home_of(index, key, copy) != copy.path)


def _keep(tree: Tree, key: str, copy: _Copy) -> Rescued | None:
    """Save a deleted copy's entries, or return None if no memory with this id is left at all."""
    old = {entry.hash for entry in entries_of(copy.base)}
    new = [entry for entry in entries_of(copy.text) if entry.hash not in old]
    path = _home_of(tree, key, copy)
    if path:
        text = tree.read(path) or ""
        present = {entry.hash for entry in entries_of(text)}
        if new := [entry for entry in new if entry.hash not in present]:
            tree.write(path, blocks.add_blocks(text, ((entry.section, entry.raw) for entry in new)))
    elif layout.places_of(tree, key):  # another task has the same id
        tree.write(path := layout.aside(copy.path, copy.text), copy.text)
    return Rescued(path, len(new)) if path else None


def rescue(project: Project) -> list[Rescued]:
    repo = require_repo(project.repo)
    if repo.operation() not in _INCOMING:
        return []
    rescued = []
    with project.lock():
        index = IndexTree(repo, project.location)
        for key, copy in list(_deleted_copies(project, repo, index)):
            _keep(project.tree, key, copy)
            staged = _keep(index, key, copy)
            if staged is None:
                trash.put(project, key, copy.text)
            elif staged.entries:
                rescued.append(staged)
            note_handled(project, {key})
        index.flush()
    return rescued
