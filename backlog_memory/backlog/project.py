"""One backlog, with its configuration, its files and its local state, and which backlogs a repository has."""

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, suppress
from functools import cached_property
from pathlib import Path

from backlog_memory import __version__
from backlog_memory.backlog import discovery
from backlog_memory.backlog.settings import Settings, parse_settings
from backlog_memory.backlog.tasks import Task, TaskState, Workflow
from backlog_memory.backlog.trees import SparseWorkTree, WorkTree
from backlog_memory.base import console, frontmatter
from backlog_memory.base.errors import NotFoundError, UserError, explain
from backlog_memory.base.files import find_checkout, is_read_only, locked_folder, read_text, version_of, write_atomic
from backlog_memory.base.patterns import path_matcher, regex
from backlog_memory.base.text import short_hash
from backlog_memory.git.repo import Change, Repo, find_repo
from backlog_memory.git.status import LineEndings

# Raise the number when a table changes, or what a reader makes of a file or a commit: every cache is then rebuilt.
CACHE_VERSION = f"{__version__}/16"
SETTINGS_FILE = "memory/config.yml"
ALLOWLIST = "memory/allowlist.txt"
OWN_FOLDER = ".backlog-memory"  # stands in for `memory/` in a repository that has no backlog
NO_BACKLOG = (
    "No Backlog.md backlog here or above, and this needs one. Run `backlog init`, or put the note in your commit "
    "message: a trailer such as `Decision: what, and why` does the same job."
)

REGISTER = "backlogs"

_INNER_FOLDER = regex(r"/(?:tasks|completed|drafts|memory)/")
_TRACKED_SIGNS = (":(glob)**/memory/**", ":(glob)**/backlog", ":(glob)**/.backlog")


class Project:
    """One backlog. It reads its configuration once, so a long-lived caller makes a new one for each operation."""

    def __init__(self, backlog_dir: str | os.PathLike[str], repo: Repo | None = None) -> None:
        self.backlog_dir = Path(os.path.realpath(backlog_dir))
        self.memory_dir = self.backlog_dir / "memory"
        self.repo = repo or find_repo(self.backlog_dir)
        self.top = self.repo.root if self.repo else self.backlog_dir.parent

    @cached_property
    def tree(self) -> WorkTree:
        if self.repo and (self.repo.git_dir / "info/sparse-checkout").exists():
            return SparseWorkTree(self.backlog_dir, self.repo)
        if self.repo:
            return WorkTree(self.backlog_dir, self.repo.root, LineEndings(self.repo))
        return WorkTree(self.backlog_dir, boundary=self.backlog_dir)

    @cached_property
    def config_path(self) -> Path | None:
        return discovery.config_of(self.backlog_dir)

    @property
    def root(self) -> Path:
        """The folder that Backlog.md calls the project."""
        config = self.config_path
        return config.parent if config and config.name == discovery.ROOT_CONFIG else self.backlog_dir.parent

    @cached_property
    def config(self) -> frontmatter.Fields:
        return frontmatter.read_flat(read_text(self.config_path)) if self.config_path else {}

    @property
    def name(self) -> str:
        return discovery.project_name(self.config)

    @property
    def prefix(self) -> str:
        return frontmatter.text_of(self.config, "task_prefix", "taskprefix").lower() or "task"

    @cached_property
    def settings(self) -> Settings:
        tree, path = self.tree_of(self.own_file(SETTINGS_FILE))
        return parse_settings(tree.read(path) or "", self.display(self.own_file(SETTINGS_FILE)))

    def own_file(self, path: str) -> str:
        """Return where SETTINGS_FILE or ALLOWLIST is kept, as `tree_of` and `display` take it.

        Without a backlog that is OWN_FOLDER, where the file stays in use if a backlog is made later.
        """
        outside = f"/{OWN_FOLDER}/{path.rpartition('/')[2]}"
        if not self.repo or self.tree.exists(path):
            return path
        is_outside = self._whole_tree.exists(outside[1:]) or not (self.memory_dir.is_dir() or self.has_backlog)
        return outside if is_outside else path

    @cached_property
    def workflow(self) -> Workflow:
        default = frontmatter.text_of(self.config, "default_status", "defaultstatus")
        return Workflow(frontmatter.list_of(self.config, "statuses"), self.settings.statuses, default)

    @cached_property
    def fingerprint(self) -> str:
        """What a cache of anything that we read from this backlog is good for: our version, and all the settings."""
        return short_hash(repr([CACHE_VERSION, self.location, self.config, self.settings]))

    def state_of(self, task: Task | None) -> TaskState:
        return self.workflow.state(task.status, task.folder) if task and task.readable else "unknown"

    @cached_property
    def location(self) -> str:
        """The backlog folder as git names it, with a final slash."""
        relative = self.backlog_dir.relative_to(self.top).as_posix()
        return "" if relative == "." else relative + "/"

    def display(self, path: str) -> str:
        """Spell a path inside the backlog, from the top of the repository. One with a leading slash is already."""
        return path[1:] if path.startswith("/") else self.location + path

    def tree_of(self, path: str) -> tuple[WorkTree, str]:
        """Return the tree that holds a path, which `display` would take, and the path within it."""
        return (self._whole_tree, path[1:]) if path.startswith("/") else (self.tree, path)

    @cached_property
    def _whole_tree(self) -> WorkTree:
        return WorkTree(self.top, boundary=self.top)

    @cached_property
    def has_backlog(self) -> bool:
        return bool(self.config_path) or (self.backlog_dir / "tasks").is_dir()

    def inside(self, repo_path: str) -> str | None:
        """Spell a path from the top of the repository as one inside the backlog, or return None if it is outside."""
        return repo_path[len(self.location) :] if repo_path.startswith(self.location) else None

    def is_in_backlog(self, repo_path: str) -> bool:
        """Tell a file of the backlog from code. Where there is no backlog, a folder of that name holds code."""
        return self.inside(repo_path) is not None and self.has_backlog

    def ignores_memory(self) -> bool:
        """Tell whether the team keeps its memories out of git, in which case no hook stages one."""
        probe = os.fsencode(self.display(f"memory/{self.prefix}-1.md"))
        return bool(self.repo and self.repo.ask("check-ignore", "--no-index", "-z", "--stdin", stdin=probe))

    @cached_property
    def root_prefix(self) -> str:
        """The project's folder as git names it, with a final slash. It is empty at the top of the repository."""
        return self.root.relative_to(self.top).as_posix() + "/" if self.top in self.root.parents else ""

    def matcher(self, patterns: Sequence[str]) -> Callable[[str], bool]:
        """Turn gitignore patterns, written from the project's folder, into a test of git's paths."""
        matches, base = path_matcher(patterns), self.root_prefix
        return lambda path: path.startswith(base) and matches(path[len(base) :])

    def read_or_skip(self, path: str) -> str | None:
        """Read one of many files. One that cannot be read is named in a warning, and must not hide the others."""
        try:
            return self.tree.read(path)
        except (OSError, UserError) as error:
            console.warn_once(f"skipped: {explain(error)}")
            return None

    @cached_property
    def shared_state(self) -> Path:
        """Local, uncommitted data that all worktrees share: trash, journal, working tier."""
        if not self.repo:
            return self._state_in_tree
        return self.repo.shared_state / discovery.state_folder_for(self.repo, self.backlog_dir, self.name)

    @cached_property
    def worktree_state(self) -> Path:
        """Local data of this worktree alone: pending work, search index."""
        return self.repo.worktree_state / self.shared_state.name if self.repo else self._state_in_tree

    @property
    def _state_in_tree(self) -> Path:
        return self.tree.locate("memory/.local/lock").parent

    @property
    def state_folders(self) -> list[Path]:
        """The folders that `keep` may have written to."""
        has_own = self.repo and self.tree.names("memory/.local")
        return [self.shared_state, self._state_in_tree] if has_own else [self.shared_state]

    def keep(self, write_into: Callable[[Path], object]) -> None:
        """Write to the shared state or, where a sandbox makes `.git` read-only, to a folder that git ignores."""
        try:
            write_into(self.shared_state)
        except OSError as error:
            if not (self.repo and is_read_only(error)):
                raise
            self.tree.write("memory/.local/.gitignore", "*\n")
            write_into(self._state_in_tree)

    def may_use_state_of(self, worktree: str) -> bool:
        """Tell whether what a worktree left in the shared state is ours to use: it is this one, or it is gone."""
        return not self.repo or worktree == self.repo.worktree or not self.repo.has_worktree(worktree)

    def lock(self) -> AbstractContextManager[None]:
        if self.repo:
            with suppress(OSError):  # it only spares a search, and tells projects apart after a move
                discovery.remember_state_folder(self.repo, self.backlog_dir, self.name, self.shared_state.name)
        self.backlog_dir.mkdir(parents=True, exist_ok=True)
        return locked_folder(self.backlog_dir, stand_in=self.worktree_state / "lock")


def find_project(start: Path | None = None, *, needs_backlog: bool = True) -> Project:
    """Find the nearest backlog at or above `start`, or else the only one in the repository.

    What only reads history and decision records needs none, and gets a project whose backlog is empty and not there.
    """
    start = (start or Path(os.environ.get("BACKLOG_CWD") or ".")).resolve()
    repo = find_repo(start)
    if backlog := discovery.nearest(start, repo.root if repo else None):
        return Project(backlog)
    below = [] if not repo else all_projects(repo) if needs_backlog else _projects_unless_known_absent(repo)
    if len(below) == 1:
        return below[0]
    if below:
        names = ", ".join(project.location for project in below)
        raise NotFoundError(f"This repository holds several backlogs ({names}). Change into one of their projects.")
    if repo and not needs_backlog:
        return without_backlog(repo)
    raise NotFoundError(
        NO_BACKLOG if repo else "No Backlog.md backlog here or above. Change into your project, or run `backlog init`."
    )


def without_backlog(repo: Repo) -> Project:
    folder = repo.root / "backlog"
    is_another_repository = folder.is_symlink() or (folder / ".git").exists()
    return Project(repo.root / OWN_FOLDER if is_another_repository else folder, repo)


def _projects_unless_known_absent(repo: Repo) -> list[Project]:
    """List all projects. Where there is none, that holds until git's index changes, which spares each hook a search."""
    record, version = repo.worktree_state / "no-backlog", str(version_of(repo.git_dir / "index"))
    if read_text(record) == version:
        return []
    if not (found := all_projects(repo)):
        with suppress(OSError):
            write_atomic(record, version.encode(), durable=False)
    return found


def projects_at(repo: Repo, folders: Iterable[str]) -> list[Project]:
    return [Project(backlog, repo) for backlog in discovery.governing(repo, folders)]


def all_projects(repo: Repo) -> list[Project]:
    return [Project(backlog, repo) for backlog in discovery.everywhere_in(repo)]


def registered_backlogs(repo: Repo) -> list[str]:
    return read_text(repo.shared_state / REGISTER).splitlines()


def known_projects(repo: Repo, changes: Iterable[Change] = ()) -> list[Project]:
    """List the registered backlogs that this branch has, and any that these changes point at.

    This starts no process.
    """
    locations = registered_backlogs(repo)
    hinted = _above_inner_folders(change.path for change in changes)
    return _own(repo, [*_standing_at(repo, locations), *projects_at(repo, {*locations, *hinted})])


def own_projects(repo: Repo) -> list[Project]:
    """List the backlogs whose files this repository tracks."""
    return _own(repo, reachable_projects(repo))


def reachable_projects(repo: Repo) -> list[Project]:
    """List the backlogs of `own`, and any that a submodule or a link puts in the work tree."""
    paths = repo.fields("ls-files", "-z", "--", *_TRACKED_SIGNS)
    links = [path for path in paths if path.rpartition("/")[2] in ("backlog", ".backlog")]
    found = [
        *all_projects(repo),
        *projects_at(repo, _above_inner_folders(paths)),
        *_standing_at(repo, [*registered_backlogs(repo), *links, "backlog", ".backlog"]),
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
