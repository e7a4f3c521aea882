"""The notes as they were before a change, so that a stranger's branch cannot speak through them."""

from collections.abc import Iterator
from contextlib import suppress

from backlog_memory.backlog.project import Project
from backlog_memory.base.text import readable
from backlog_memory.git.repo import literal, require_repo
from backlog_memory.index import Index
from backlog_memory.memory import layout
from backlog_memory.notes import from_commit, message, record_names
from backlog_memory.notes.links import Link, links_from
from backlog_memory.notes.note import canonical
from backlog_memory.notes.sources import source_of
from backlog_memory.review.diff import Diff


def rewind(index: Index, diff: Diff) -> None:
    """Have the index answer with the backlog and the decision records of the change's base."""
    project, repo = index.project, require_repo(index.project.repo)
    assert diff.base
    untracked = repo.begin("ls-files", "-z", "--others", "--exclude-standard", "--", ":(icase)*.md")
    changed = repo.fields("diff", "-z", "--name-only", "--no-renames", diff.base, "--", ":(icase)*.md")
    paths = [*changed, *untracked().split("\0")[:-1]]
    homes = {home: path for path in paths if (home := _home(project, path))}
    blobs = repo.files_at(diff.base, *{literal(path.rpartition("/")[0]) for path in homes.values()}) if homes else {}
    index.replace_documents({home: repo.text(blobs[path]) if path in blobs else None for home, path in homes.items()})


def ended_by(project: Project, diff: Diff) -> Iterator[Link]:
    """Yield what the change itself supersedes, retires or reverts. Whoever did that knows of the note."""
    repo = require_repo(project.repo)
    for commit in diff.commits:
        yield from from_commit.links(commit.id, commit.message)
        revert = message.revert_in(commit.message)
        yield from (Link(canonical(name), "") for name in (revert.commits if revert else ()))
    if reverted := repo.commit_id("REVERT_HEAD") if repo.operation() == "revert" else None:
        yield Link(canonical(reverted), "")
    for file in diff.files:
        if (home := _home(project, file.path)) and (source := source_of(home)):
            tree, relative = project.tree_of(home)
            text = repo.text(diff.new_side + file.path) if diff.new_side else tree.read(relative)
            with suppress(ValueError):  # a file that is not valid ends nothing
                contents = source.read(project, home, text or "")
                yield from (link for note in contents.notes for link in links_from(note))
                yield from (Link(*value.split("\n")) for value in contents.facets.get("ends", ()))


def _home(project: Project, path: str) -> str | None:
    """Return a file's path as the index knows it, if it may hold notes."""
    if readable(path) != path or "\n" in path or not path.lower().endswith(".md"):
        return None
    if (inside := project.inside(path)) is not None:
        return inside if source_of(inside) else None
    named = (project.root_prefix + folder for folder in project.settings.decision_folders)
    folders = (*named, layout.RETIRED_WITHOUT_BACKLOG[1:])
    return f"/{path}" if record_names.folder_of(path) or path.rpartition("/")[0] in folders else None
