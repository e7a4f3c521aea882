"""Finding a backlog the way Backlog.md does, and the folders that belong to it."""

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from functools import cached_property
from pathlib import Path

from backlog_memory.backlog.settings import Settings, parse_settings
from backlog_memory.backlog.trees import WorkTree
from backlog_memory.backlog.workflow import Workflow
from backlog_memory.base import console, frontmatter
from backlog_memory.base.errors import NotFoundError, UserError, explain
from backlog_memory.base.files import locked, read_text
from backlog_memory.base.patterns import path_matcher
from backlog_memory.base.text import short_hash
from backlog_memory.git.repo import Repo, find_repo

ROOT_CONFIG = "backlog.config.yml"
SETTINGS_FILE = "memory/config.yml"
_FOLDERS = ("backlog", ".backlog")
_CONFIGS = ("config.yml", "config.yaml")


class Project:
    """One backlog. It reads its configuration once, so a long-lived caller makes a new one for each operation."""

    def __init__(self, backlog_dir: str | os.PathLike[str], repo: Repo | None = None) -> None:
        self.backlog_dir = Path(os.path.realpath(backlog_dir))
        self.memory_dir = self.backlog_dir / "memory"
        self.repo = repo or find_repo(self.backlog_dir)
        self.top = self.repo.root if self.repo else self.backlog_dir.parent
        self.tree = WorkTree(self.backlog_dir, boundary=self.repo.root if self.repo else self.backlog_dir)

    @cached_property
    def config_path(self) -> Path | None:
        for folder in self.backlog_dir.parents:
            if _declared_backlog(folder) == self.backlog_dir:
                return folder / ROOT_CONFIG
        return next((self.backlog_dir / name for name in _CONFIGS if (self.backlog_dir / name).is_file()), None)

    @property
    def root(self) -> Path:
        """The folder that Backlog.md calls the project."""
        config = self.config_path
        return config.parent if config and config.name == ROOT_CONFIG else self.backlog_dir.parent

    @cached_property
    def config(self) -> frontmatter.Fields:
        return frontmatter.read_flat(read_text(self.config_path)) if self.config_path else {}

    @property
    def prefix(self) -> str:
        return frontmatter.text_of(self.config, "task_prefix", "taskprefix").lower() or "task"

    @cached_property
    def settings(self) -> Settings:
        return parse_settings(self.tree.read(SETTINGS_FILE) or "", self.display(SETTINGS_FILE))

    @cached_property
    def workflow(self) -> Workflow:
        return Workflow(frontmatter.list_of(self.config, "statuses"), self.settings.statuses)

    @cached_property
    def location(self) -> str:
        """The backlog folder as git names it, with a final slash."""
        relative = self.backlog_dir.relative_to(self.top).as_posix()
        return "" if relative == "." else relative + "/"

    def display(self, path: str) -> str:
        """A path inside the backlog, from the top of the repository."""
        return self.location + path

    def inside(self, repo_path: str) -> str | None:
        """The inverse of `display`; None for a path outside the backlog."""
        return repo_path[len(self.location) :] if repo_path.startswith(self.location) else None

    def ignores_memory(self) -> bool:
        """Whether the team keeps its memories out of git, in which case no hook stages one."""
        probe = os.fsencode(self.display(f"memory/{self.prefix}-1.md"))
        return bool(self.repo and self.repo.ask("check-ignore", "--no-index", "-z", "--stdin", stdin=probe))

    def matcher(self, patterns: Sequence[str]) -> Callable[[str], bool]:
        """Gitignore patterns, written from the project's folder, as a test of paths from the top of the repository."""
        matches = path_matcher(patterns)
        base = "" if self.root == self.top else self.root.relative_to(self.top).as_posix() + "/"
        return lambda path: path.startswith(base) and matches(path[len(base) :])

    def read_or_skip(self, path: str) -> str | None:
        """For sweeps over many files, where one that cannot be read is named and must not hide the others."""
        try:
            return self.tree.read(path)
        except (OSError, UserError) as error:
            console.warn_once(f"skipped: {explain(error)}")
            return None

    @cached_property
    def shared_state(self) -> Path:
        """Local, uncommitted data that all worktrees share: trash, journal, working tier."""
        return self._state_in(self.repo.shared_state) if self.repo else self._state_without_git()

    @cached_property
    def worktree_state(self) -> Path:
        """Local data of this worktree alone: lock, search index."""
        return self._state_in(self.repo.worktree_state) if self.repo else self._state_without_git()

    def _state_in(self, folder: Path) -> Path:
        return folder / f"{self.backlog_dir.name.lstrip('.')}-{short_hash(self.location)}"

    def _state_without_git(self) -> Path:
        return self.tree.locate("memory/.local/lock").parent

    def lock(self) -> AbstractContextManager[None]:
        return locked(self.worktree_state / "lock")


def _declared_backlog(folder: Path) -> Path | None:
    if not (folder / ROOT_CONFIG).is_file():
        return None
    config = frontmatter.read_flat(read_text(folder / ROOT_CONFIG))
    if not frontmatter.text_of(config, "project_name", "projectname"):
        return None
    named = frontmatter.text_of(config, "backlog_directory", "backlogdirectory").replace("\\", "/")
    target = Path(os.path.normpath(folder / named))
    if not os.path.isabs(named) and folder in target.parents:
        return target
    return next((folder / name for name in _FOLDERS if (folder / name).is_dir()), folder / _FOLDERS[0])


def _backlog_in(folder: Path) -> Path | None:
    if declared := _declared_backlog(folder):
        return declared
    for signs in (_CONFIGS, ("tasks",)):
        for name in _FOLDERS:
            if any((folder / name / sign).exists() for sign in signs):
                return folder / name
    return None


def _nearest_backlog(start: Path, top: Path | None) -> Path | None:
    for folder in (start, *start.parents):
        if found := _backlog_in(folder):
            return found
        if folder == top:
            break
    return None


def find_project(start: Path | None = None) -> Project:
    """The nearest backlog at or above `start`, or else the only one in the repository."""
    start = (start or Path(os.environ.get("BACKLOG_CWD") or ".")).resolve()
    repo = find_repo(start)
    if backlog := _nearest_backlog(start, repo.root if repo else None):
        return Project(backlog)
    below = all_projects(repo) if repo else []
    if len(below) == 1:
        return below[0]
    if below:
        names = ", ".join(project.location for project in below)
        raise NotFoundError(f"This repository holds several backlogs ({names}). Change into one of their projects.")
    raise NotFoundError("No Backlog.md backlog here or above. Change into your project, or run `backlog init`.")


def projects_at(repo: Repo, folders: Iterable[str]) -> list[Project]:
    """The backlogs that govern these folders of the repository."""
    found = {_nearest_backlog(repo.root / folder, repo.root) for folder in {"", *folders}}
    real = {backlog.resolve() for backlog in found if backlog}
    return [Project(backlog, repo) for backlog in sorted(real) if repo.root in backlog.parents]


def all_projects(repo: Repo) -> list[Project]:
    patterns = [f":(glob)**/{ROOT_CONFIG}", *(f":(glob)**/{folder}/config.y*ml" for folder in _FOLDERS)]
    configs = repo.fields("ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", *patterns)
    return projects_at(repo, (path.rpartition("/")[0] for path in configs))
