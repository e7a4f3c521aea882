"""Which backlogs a repository has. The hooks and `scan` both ask here, so that they cover the same ground."""

from collections.abc import Iterable

from backlog_memory.backlog.project import Project, all_projects, projects_at, without_backlog
from backlog_memory.base.checkout import find_checkout
from backlog_memory.base.files import read_text
from backlog_memory.base.lazy import regex
from backlog_memory.git.changes import Change
from backlog_memory.git.repo import Repo

REGISTER = "backlogs"

_INNER_FOLDER = regex(r"/(?:tasks|completed|drafts|memory)/")
_TRACKED_SIGNS = (":(glob)**/memory/**", ":(glob)**/backlog", ":(glob)**/.backlog")


def registered(repo: Repo) -> list[str]:
    return read_text(repo.shared_state / REGISTER).splitlines()


def known(repo: Repo, changes: Iterable[Change] = ()) -> list[Project]:
    """List the registered backlogs that this branch has, and any that these changes point at.

    This starts no process.
    """
    locations = registered(repo)
    hinted = _above_inner_folders(change.path for change in changes)
    return _own(repo, [*_standing_at(repo, locations), *projects_at(repo, {*locations, *hinted})])


def own(repo: Repo) -> list[Project]:
    """List the backlogs whose files this repository tracks."""
    return _own(repo, reachable(repo))


def reachable(repo: Repo) -> list[Project]:
    """List the backlogs of `own`, and any that a submodule or a link puts in the work tree."""
    paths = repo.fields("ls-files", "-z", "--", *_TRACKED_SIGNS)
    links = [path for path in paths if path.rpartition("/")[2] in ("backlog", ".backlog")]
    found = [
        *all_projects(repo),
        *projects_at(repo, _above_inner_folders(paths)),
        *_standing_at(repo, [*registered(repo), *links, "backlog", ".backlog"]),
    ]
    folders = sorted({project.backlog_dir for project in found})
    return [Project(folder, repo if find_checkout(folder) == repo.checkout else None) for folder in folders]


def may_wire(repo: Repo, projects: list[Project]) -> bool:
    """Tell whether the settings let a hook install the others."""
    return any(project.settings.wire for project in projects or [without_backlog(repo)])


def _above_inner_folders(paths: Iterable[str]) -> set[str]:
    return {path[: inner.start()] for path in paths for inner in _INNER_FOLDER.finditer(path)}


def _standing_at(repo: Repo, locations: Iterable[str]) -> list[Project]:
    """List the backlogs at these places.

    The target of a link can have any name, so no search from its own folder would find it.
    """
    projects = (Project(repo.root / location, repo) for location in locations)
    return [project for project in projects if (project.backlog_dir / "tasks").is_dir() or project.config_path]


def _own(repo: Repo, projects: list[Project]) -> list[Project]:
    by_folder = {project.backlog_dir: project for project in projects}
    return [by_folder[folder] for folder in sorted(by_folder) if find_checkout(folder) == repo.checkout]
