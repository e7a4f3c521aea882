"""Reviewing a change against the notes from before it, so that a branch can neither add a note nor hide one."""

import math
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from backlog_memory.backlog import discovery, record_names
from backlog_memory.backlog.discovery import CONFIGS
from backlog_memory.backlog.project import OWN_FOLDER, SETTINGS_FILE, Project
from backlog_memory.backlog.settings import parse_settings
from backlog_memory.base import frontmatter
from backlog_memory.base.clock import Deadline
from backlog_memory.base.errors import UsageError, UserError
from backlog_memory.base.text import readable
from backlog_memory.git import log
from backlog_memory.git.log import Commit
from backlog_memory.git.patch import comparisons_for
from backlog_memory.git.repo import Change, Repo, require_repo
from backlog_memory.history import diffs, index
from backlog_memory.history.diffs import changed_files, rewrites_of
from backlog_memory.history.index import Index
from backlog_memory.memory import layout
from backlog_memory.notes import from_commit, message
from backlog_memory.notes.note import Contents, Link, Note, links_from
from backlog_memory.notes.sources import TASK, source_of
from backlog_memory.recall.about import NoteFinder, NoteInFile
from backlog_memory.recall.shown import Masker
from backlog_memory.reports import findings, review_text
from backlog_memory.reports.findings import ReviewFinding
from backlog_memory.reports.review_text import MAX_SHOWN, ReviewReport


class Diff(NamedTuple):
    base: str | None  # None if nothing came before it
    changes: Sequence[Change] = ()
    commits: Sequence[Commit] = ()


def uncommitted_diff(repo: Repo, base: str | None = None) -> Diff:
    """Compare the work tree, with its untracked files, against HEAD or an earlier commit."""
    if not (head := repo.head()):
        return Diff(None)
    return Diff(base or head, changed_files(repo, base or head), log.read(repo, "-s", head, f"^{base}") if base else ())


def staged_diff(repo: Repo) -> Diff:
    """Compare the index against HEAD. Of a merge, only the files that differ from every parent count."""
    if not (head := repo.head()):
        return Diff(None)
    changes, *others = (changed_files(repo, *comparison) for comparison in comparisons_for(repo, None))
    for changed in ({change.path for change in other} for other in others):
        changes = [change for change in changes if change.path in changed]
    return Diff(head, changes)


def range_diff(repo: Repo, revision_range: str) -> Diff:
    """Compare the end of `A..B` against where the two parted."""
    ((base, end),) = comparisons_for(repo, revision_range)
    if not repo.commit_id(base):
        return Diff(None)
    return Diff(base, changed_files(repo, base, end), log.read(repo, "-s", end, f"^{base}"))


def chosen_diff(repo: Repo, revision_range: str | None, *, is_staged: bool = False) -> Diff:
    """Return a range, what is staged, or else all that is uncommitted."""
    if is_staged and revision_range:
        raise UsageError("--staged and --range are two different changes. Ask for one or the other.")
    if revision_range:
        return range_diff(repo, revision_range)
    return staged_diff(repo) if is_staged else uncommitted_diff(repo)


def changed_since(project: Project, base: str) -> list[Change]:
    """List the documents and settings that are not in the work tree as they were at a commit."""
    pathspecs = [*(f":(icase)*{suffix}" for suffix in record_names.SUFFIXES), *(f"*{name}" for name in CONFIGS)]
    return diffs.changed_files(require_repo(project.repo), base, pathspecs=pathspecs)


def project_as_of(project: Project, base: str, changed: Sequence[Change]) -> Project:
    """Return the project with the folder, the configuration and the settings that it had at a commit."""
    repo = require_repo(project.repo)
    ours = (discovery.ROOT_CONFIG, *(f"{folder}/{name}" for name in CONFIGS for folder in ("backlog", "memory")))
    if not any(change.path.endswith(ours) or project.inside(change.path) in CONFIGS for change in changed):
        return project
    blobs, root = repo.files_at(base), project.root_prefix
    config = frontmatter.read_flat(repo.text(blobs.get(root + discovery.ROOT_CONFIG)))
    declared = frontmatter.text_of(config, "backlog_directory", "backlogdirectory")
    usual = [project.location, f"{root}backlog/", f"{root}.backlog/", "backlog/", ".backlog/"]
    configs = {folder: blobs[folder + name] for folder in usual for name in CONFIGS if folder + name in blobs}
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
        if revert := message.revert_in(commit.message):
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


def review_diff(current: Project, diff: Diff, limit: int = MAX_SHOWN, deadline: Deadline | None = None) -> ReviewReport:
    """Hold a change against the notes from before it. Raises TooSlowError if the history is not read in time."""
    if not (diff.base and (diff.changes or diff.commits)):
        return ReviewReport()
    documents = changed_since(current, diff.base)
    project = project_as_of(current, diff.base, documents)
    code = [change for change in diff.changes if not project.is_in_backlog(change.path)]
    changed = rewrites_of(list(diffs.with_renames(diffs.read(require_repo(project.repo), code))))

    def question(opened: index.Index) -> ReviewReport:
        rewind(opened, documents)
        finder = NoteFinder(opened, is_asked=False)
        found = findings.find(finder, changed, [commit.subject for commit in diff.commits])
        found = _with_endings(finder, found, list(ended_by(opened, diff)), deleted_by(opened, diff))
        masker, fails = Masker(opened), any(one.fails_check for one in found)
        items = [review_text.item_of(opened, masker, one) for one in found[:limit]]
        return ReviewReport(items, len(found[limit:]), fails, opened.unread())

    return index.query(project, question, deadline, as_of=diff.base)


def _with_endings(
    finder: NoteFinder, found: list[ReviewFinding], links: Sequence[Link], deleted: list[Note]
) -> list[ReviewFinding]:
    """Put `ends` in place of the findings whose notes the change ends.

    Deleting a note excuses nothing, and whoever reviews a revert still gets the other reasons of what it takes back.
    """
    states, listed = finder.states, {one.note for one in found}
    named = finder.holding(note for link in links for note in states.named_by(link))
    ended = {
        note: None
        for note in (*named, *listed)
        if any(states.ends(link, note) for link in links if note.is_binding or link.cause != "reverted")
    }
    told = [
        note for note in (*ended, *(one for one in finder.holding(deleted) if one not in listed)) if note.is_binding
    ]
    for note in told:
        places = finder.places.of(note).items()
        here = next((NoteInFile(note, *place) for place in places), findings.anywhere(note, ""))
        found.append(ReviewFinding(here.path or finder.index.origin_of(note), (), "ends", here))
    return findings.by_importance(one for one in found if one.relation == "ends" or one.note not in ended)
