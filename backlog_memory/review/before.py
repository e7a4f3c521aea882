"""The project as it was before a change, so that a stranger's branch can neither add a note nor hide one."""

import math
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress

from backlog_memory.backlog import discovery
from backlog_memory.backlog.project import OWN_FOLDER, SETTINGS_FILE, Project
from backlog_memory.backlog.settings import parse_settings
from backlog_memory.base import frontmatter
from backlog_memory.base.errors import UserError
from backlog_memory.base.text import readable
from backlog_memory.git.changes import Change
from backlog_memory.git.repo import require_repo
from backlog_memory.history import diffs
from backlog_memory.index import Index
from backlog_memory.memory import layout
from backlog_memory.notes import from_commit, record_names, reverting
from backlog_memory.notes.links import Link, links_from
from backlog_memory.notes.note import Contents, Note
from backlog_memory.notes.sources import TASK, source_of
from backlog_memory.review.diff import Diff

_CONFIGS = ("config.yml", "config.yaml")


def since(project: Project, base: str) -> list[Change]:
    """List the documents and settings that are not in the work tree as they were at a commit."""
    pathspecs = [*(f":(icase)*{suffix}" for suffix in record_names.SUFFIXES), *(f"*{name}" for name in _CONFIGS)]
    return diffs.changed_files(require_repo(project.repo), base, pathspecs=pathspecs)


def project_at(project: Project, base: str, changed: Sequence[Change]) -> Project:
    """Return the project with the folder, the configuration and the settings that it had at a commit."""
    repo = require_repo(project.repo)
    ours = (discovery.ROOT_CONFIG, *(f"{folder}/{name}" for name in _CONFIGS for folder in ("backlog", "memory")))
    if not any(change.path.endswith(ours) or project.inside(change.path) in _CONFIGS for change in changed):
        return project
    blobs, root = repo.files_at(base), project.root_prefix
    config = frontmatter.read_flat(repo.text(blobs.get(root + discovery.ROOT_CONFIG)))
    declared = frontmatter.text_of(config, "backlog_directory", "backlogdirectory")
    usual = [project.location, f"{root}backlog/", f"{root}.backlog/", "backlog/", ".backlog/"]
    configs = {folder: blobs[folder + name] for folder in usual for name in _CONFIGS if folder + name in blobs}
    folder = root + declared if declared else next(iter(configs), f"{root}backlog/")
    before = Project(os.path.normpath(repo.root / folder), repo)
    if not before.backlog_dir.is_relative_to(repo.root):
        return project
    before.config = config or frontmatter.read_flat(repo.text(configs.get(folder)))
    before.has_backlog = bool(before.config) or any(path.startswith(before.display("tasks/")) for path in blobs)
    name = next((name for name in (before.display(SETTINGS_FILE), f"{OWN_FOLDER}/config.yml") if name in blobs), "")
    before.settings = parse_settings(repo.text(blobs.get(name)), name)
    before.worktree_state = project.worktree_state / "before"  # an index of its own, so that ours is not rebuilt
    return before


def rewind(index: Index, changed: Sequence[Change]) -> None:
    """Have the index answer with the backlog and the decision records that these changes began from."""
    project, repo = index.project, require_repo(index.project.repo)
    homes = {home: change.old for change in changed if (home := _home(project, change.path))}
    index.replace_documents({home: repo.text(blob) if blob else None for home, blob in homes.items()})
    index.doubts_templates = any("templates/" in change.path for change in changed)


def ended_by(index: Index, diff: Diff) -> Iterator[Link]:
    """Yield what the change itself supersedes, retires or reverts."""
    project, repo = index.project, require_repo(index.project.repo)
    for commit in diff.commits:
        yield from from_commit.links(commit.id, commit.message)
        if revert := reverting.revert_in(commit.message):
            targets = index.reverts.named_by(revert, [change.path for change in diff.changes], math.inf)
            yield from (
                Link(one.id, "", "reverted") for target in targets for one in {target, *index.history.work_of(target)}
            )
    if reverted := repo.commit_id("REVERT_HEAD"):
        yield Link(reverted, "", "reverted")
    for contents in _new_contents(project, diff):
        yield from (link for note in contents.notes for link in links_from(note))
        yield from (Link(note.names[0], "", "retired") for note in contents.notes if note.retired)
        yield from (Link(*value.split("\n")) for value in contents.facets.get("ends", ()))


def deleted_by(index: Index, diff: Diff) -> list[Note]:
    """List the notes of the documents that a change edits or deletes, which none of its documents has afterwards."""
    homes = filter(None, (_home(index.project, change.path) for change in diff.changes))
    notes = [note for home in homes for note in index.documents.contents(home).notes if note.is_binding]
    kept = {(one.kind, one.text) for new in _new_contents(index.project, diff) for one in new.notes} if notes else ()
    return [note for note in notes if (note.kind, note.text) not in kept]


def _new_contents(project: Project, diff: Diff) -> Iterator[Contents]:
    for change in diff.changes:
        if change.new and (home := _home(project, change.path)) and (source := source_of(home)) and source is not TASK:
            tree, relative = project.tree_of(home)
            with suppress(ValueError, UserError):  # a file that is not valid ends nothing
                text = require_repo(project.repo).text(change.new) if change.new.strip("0") else tree.read(relative)
                yield source.read(project, home, text or "")


def _home(project: Project, path: str) -> str | None:
    """Return a file's path as the index knows it, if it may hold notes."""
    if readable(path) != path or "\n" in path or not path.lower().endswith(record_names.SUFFIXES):
        return None
    if (inside := project.inside(path)) is not None:
        return inside if source_of(inside) else None
    named = (project.root_prefix + folder for folder in project.settings.decision_folders)
    folders = (*named, layout.RETIRED_WITHOUT_BACKLOG[1:])
    return f"/{path}" if record_names.folder_of(path) or path.rpartition("/")[0] in folders else None
