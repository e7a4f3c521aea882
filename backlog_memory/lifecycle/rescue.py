"""Keeping the new entries of a copy that someone deleted whole in order to get past a conflict.

Only memories that git could not pair up are looked at. Where it did, a missing entry was deleted on purpose.
"""

from collections.abc import Iterator
from typing import NamedTuple

from backlog_memory.files import read_text, write_atomic
from backlog_memory.git import Repo, literal, require_repo
from backlog_memory.memory import edit, header, layout, trash
from backlog_memory.memory.entries import Entry, entries_of
from backlog_memory.project import Project
from backlog_memory.trees import IndexTree, Tree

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
    """From here on, whatever the person deletes from these memories stays deleted."""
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


def _unpaired_paths(project: Project, repo: Repo) -> set[str]:
    """Paths for which git reported modify/delete. The index remembers that after the conflict is gone."""
    stages: dict[str, set[str]] = {}
    for row in repo.fields("ls-files", "-z", "--resolve-undo", "--", literal(project.display("memory/"))):
        meta, _, path = row.partition("\t")
        stages.setdefault(project.inside(path) or "", set()).add(meta[-1])
    return {path for path, present in stages.items() if not {"2", "3"} <= present}


def _deleted_copies(project: Project, repo: Repo, index: IndexTree) -> Iterator[tuple[str, _Copy]]:
    incoming = _INCOMING[repo.operation() or ""]
    base = repo.run("merge-base", "HEAD", incoming, check=False).strip() if incoming == "MERGE_HEAD" else f"{incoming}^"
    ours, theirs = (_changed_copies(project, repo, base, side) for side in ("HEAD", incoming))
    unpaired = _unpaired_paths(project, repo)
    for key in sorted((ours.keys() | theirs.keys()) - _handled(project)):
        copies = [side[key] for side in (ours, theirs) if key in side]
        both_created = len(copies) == 2 and not any(copy.base for copy in copies)
        if both_created or unpaired & {copy.path for copy in copies}:
            yield from ((key, copy) for copy in copies if not index.exists(copy.path))


def _add(tree: Tree, key: str, entries: list[Entry], owner: header.Header) -> Rescued | None:
    for place in layout.places_of(tree, key):
        text = tree.read(place.path) or ""
        if header.same_task(header.read(text), owner):
            present = {entry.hash for entry in entries_of(text)}
            missing = [entry for entry in entries if entry.hash not in present]
            if missing:
                tree.write(place.path, edit.add_blocks(text, ((entry.section, entry.raw) for entry in missing)))
            return Rescued(place.path, len(missing))
    return None


def rescue(project: Project) -> list[Rescued]:
    repo = require_repo(project.repo)
    if repo.operation() not in _INCOMING:
        return []
    rescued = []
    with project.lock():
        index = IndexTree(repo, project.location)
        for key, copy in list(_deleted_copies(project, repo, index)):
            old = {entry.hash for entry in entries_of(copy.base)}
            new = [entry for entry in entries_of(copy.text) if entry.hash not in old]
            _add(project.tree, key, new, header.read(copy.text))
            staged = _add(index, key, new, header.read(copy.text))
            if staged is None:
                trash.put(project, key, copy.text)
            elif staged.entries:
                rescued.append(staged)
            note_handled(project, {key})
        index.flush()
    return rescued
