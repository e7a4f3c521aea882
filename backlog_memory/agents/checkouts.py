"""Which project a folder belongs to, when it is not simply in the session's own checkout."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from backlog_memory.backlog import discovery
from backlog_memory.backlog.project import Project, find_project
from backlog_memory.base.checkout import LAUNCHER, STATE_FOLDER, Checkout, find_checkout
from backlog_memory.base.errors import NotFoundError


def project_at(home: Project, folder: Path) -> tuple[Project, Path] | None:
    """Find the project whose notes are about a folder, and the top from which they spell its paths.

    A submodule with no backlog belongs to the project around it. A repository that is nobody's here is never asked:
    one that the agent has merely downloaded must not get to speak to it.
    """
    for checkout, start in _enclosing(folder):
        if checkout.root == home.top:
            return home, home.top
        if home.repo and checkout.common_dir == home.repo.common_dir and not checkout.is_bare:
            return _in_worktree(home, checkout), checkout.root
        is_trusted = _is_set_up(checkout) or _is_part_of(home, checkout)
        if is_trusted and (backlog := discovery.nearest(start, checkout.root)):
            project = Project(backlog)
            return project, project.top
        if _is_set_up(checkout):
            with suppress(NotFoundError):
                return find_project(start, needs_backlog=False), checkout.root
    return (home, home.top) if folder.is_relative_to(home.top) else None


def projects_beyond(folder: Path, files: Iterable[str]) -> Iterator[Project]:
    """Yield the projects that a session may belong to if its own folder has no backlog.

    Those are the one around it, the main worktree's, the one that Claude Code began in, and that of a file it touched.
    """
    checkouts = list(_enclosing(folder.resolve()))
    starts = [start for _, start in checkouts[1:]]
    starts += [found.common_dir.parent for found, _ in checkouts if found.common_dir != found.git_dir]
    starts += [Path(began_in)] if (began_in := os.environ.get("CLAUDE_PROJECT_DIR")) else []
    starts += [start for file in files for found, start in _enclosing(Path(file).parent) if _is_set_up(found)]
    for start in dict.fromkeys(starts):
        with suppress(NotFoundError):
            yield find_project(start, needs_backlog=False)


def _enclosing(folder: Path) -> Iterator[tuple[Checkout, Path]]:
    """Yield each checkout around a folder, from the inside, with the deepest folder on the way that is its own."""
    while checkout := find_checkout(folder):
        yield checkout, folder
        if checkout.root == checkout.root.parent:
            return
        folder = checkout.root.parent


def _in_worktree(home: Project, checkout: Checkout) -> Project:
    try:
        return find_project(checkout.root / home.root_prefix, needs_backlog=home.has_backlog)
    except NotFoundError:  # git ignores the backlog, or the branch is older than it
        return home


def _is_set_up(checkout: Checkout) -> bool:
    """Tell whether the user has installed us in a clone. No repository can bring that along."""
    return (checkout.common_dir / STATE_FOLDER / LAUNCHER).is_file()


def _is_part_of(home: Project, checkout: Checkout) -> bool:
    """Tell whether a checkout is a submodule of the session's clone."""
    return bool(home.repo and checkout.common_dir.is_relative_to(home.repo.common_dir))
