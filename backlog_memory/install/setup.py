"""`init` and `uninstall`."""

import re
import shutil
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from backlog_memory.agents import background
from backlog_memory.backlog.project import Project, reachable_projects, without_backlog
from backlog_memory.base import console, frontmatter
from backlog_memory.base.errors import RefusedError
from backlog_memory.base.text import split_lines, with_final_newline
from backlog_memory.git.repo import Repo
from backlog_memory.install import agent_settings, clone, hook_tools, registry
from backlog_memory.install.edits import Edits, portable_command
from backlog_memory.memory import layout
from backlog_memory.memory.layout import SCAFFOLD, without_union

_COMMAND = portable_command('sync "$TASK_ID"')
_KEY = re.compile(r"(?:onStatusChange|on_status_change)\s*:")


def _set_callback(project: Project, edits: Edits) -> None:
    if not project.config_path:
        return
    current = _current(project)
    if not current and not has_shell():
        if not edits.dry_run:
            console.remark(
                "Backlog.md needs `sh` on PATH for onStatusChange, so that is left unset. A memory appears at the next "
                "commit or `backlog-memory sync`."
            )
    elif not current:
        edits.change(project.config_path, _with_callback)
    elif not has_callback(project) and not edits.dry_run:
        console.remark("onStatusChange is taken, so a memory appears at the next commit or `backlog-memory sync`.")


def has_shell() -> bool:
    """Tell whether Backlog.md can run a callback here. It starts `sh` by name, and complains each time it cannot."""
    return shutil.which("sh") is not None


def has_callback(project: Project) -> bool:
    return "backlog-memory" in _current(project)


def _current(project: Project) -> str:
    return frontmatter.text_of(project.config, "onstatuschange", "on_status_change")


def _remove_callback(project: Project, edits: Edits) -> None:
    if project.config_path:
        edits.revert(project.config_path, _without_callback)


def _with_callback(text: str) -> str:
    kept = "".join(line for line in split_lines(text) if not _KEY.match(line))
    return f"{with_final_newline(kept)}onStatusChange: '{_COMMAND}'\n"


def _without_callback(text: str) -> str:
    return "".join(line for line in split_lines(text) if not _is_ours(line))


def _is_ours(line: str) -> bool:
    return bool(_KEY.match(line)) and line.partition(":")[2].strip().strip("'") == _COMMAND


class Choices(NamedTuple):
    """What the user asked `init` for."""

    hooks: str | None = None  # plain or pre-commit
    hosts: Sequence[str] = ()
    settings: Sequence[str] = ()  # each is KEY=VALUE

    @property
    def only_sets(self) -> bool:
        return bool(self.settings) and not (self.hooks or self.hosts)


def init(here: Repo, projects: list[Project], choices: Choices, *, dry_run: bool) -> Edits:
    """Install hooks and agents' settings. A rehearsal comes first, so that a refusal leaves nothing half done.

    With no project, the hooks guard the commit messages and the decision records.
    """
    for project in projects:
        _check(here, project, choices)
    rehearsal = _install(here, projects, choices, dry_run=True)
    if dry_run:
        return rehearsal
    edits = _install(here, projects, choices, dry_run=False)
    for project in (Project(each.backlog_dir, each.repo) for each in projects):  # with the new settings
        clone.catch_up(project)
        background.keep_context_file_current(project)
    return edits


def _check(here: Repo, project: Project, choices: Choices) -> None:
    _ = project.settings  # refuses a broken file
    if not project.repo:
        raise RefusedError(
            f"The backlog is a link to {project.backlog_dir}, which is in no git repository, so no hook can guard it. "
            "Move it into this repository, or run `git init` there."
        )
    if choices.hosts and not project.root.is_relative_to(here.root):
        raise RefusedError(
            f"An agent's settings belong in the project's folder, and {project.root} is outside this repository. "
            "For a submodule, run this in the repository around it. For a link to another clone, leave out --agent."
        )


def _install(here: Repo, projects: list[Project], choices: Choices, *, dry_run: bool) -> Edits:
    edits = clone.new_edits(here, dry_run=dry_run)
    if choices.settings:
        from backlog_memory.install import settings_file  # with ruamel.yaml, which nothing else needs

        for project in projects or [without_backlog(here)]:
            settings_file.assign(project, choices.settings, clone.edits_in(project.repo or here, edits))
    if choices.only_sets:
        return edits
    for project in _as_agents_see_them(here, projects or [without_backlog(here)]):
        agent_settings.install(project, choices.hosts, edits)
    for repo, its_projects in _by_repository(here, projects):
        _install_hooks(repo, its_projects, choices, clone.edits_in(repo, edits))
    return edits


def _as_agents_see_them(here: Repo, projects: list[Project]) -> list[Project]:
    """Return the projects as parts of this repository.

    Agents' settings belong to this repository, even where the backlog is a submodule of it.
    """
    return [Project(project.backlog_dir, here) for project in projects if project.root.is_relative_to(here.root)]


def _by_repository(here: Repo, projects: list[Project]) -> list[tuple[Repo, list[Project]]]:
    """Group projects by their repository.

    A backlog that is a submodule or a link is committed in another repository, so both need the hooks.
    """
    repos = {project.top: project.repo for project in projects if project.repo} | {here.root: here}
    return [(repo, [project for project in projects if project.top == top]) for top, repo in repos.items()]


def _install_hooks(repo: Repo, projects: list[Project], choices: Choices, edits: Edits) -> None:
    for project in projects:
        clone.scaffold(project, edits)
        if project.config_path and project.config_path.is_relative_to(repo.root):
            _set_callback(project, edits)
    if choices.hooks == "pre-commit" or (choices.hooks is None and hook_tools.has_runner_entry(repo)):
        hook_tools.add_runner_entry(repo, edits)
        # The entry's own environment stays in charge, or the two would take turns at installing.
        python = registry.installed_python(repo) if registry.uses_runner(repo) else None
        clone.install(repo, projects, edits, registry.describe_runner(repo), python)
    else:
        hook_tools.register(repo, edits)
        clone.install(repo, projects, edits, None)


def uninstall(here: Repo, *, dry_run: bool) -> Edits:
    edits, projects = clone.new_edits(here, dry_run=dry_run), reachable_projects(here)
    for project in _as_agents_see_them(here, projects or [without_backlog(here)]):
        agent_settings.uninstall(project, edits)
    for repo, its_projects in _by_repository(here, projects):
        _uninstall_hooks(repo, its_projects, clone.edits_in(repo, edits))
    return edits


def _uninstall_hooks(repo: Repo, projects: list[Project], edits: Edits) -> None:
    for project in projects:
        _remove_callback(project, edits)
        _remove_scaffold(project, edits)
    hook_tools.remove_runner_entry(repo, edits)
    hook_tools.unregister(repo, edits)
    clone.uninstall(repo, edits)


def _remove_scaffold(project: Project, edits: Edits) -> None:
    """Remove our own files from a memory folder that holds nothing else."""
    names = {*project.tree.names(layout.ACTIVE), *project.tree.names(layout.ARCHIVE)}
    if names <= {"archive", ".gitattributes", ".gitignore", ".gitkeep", ".context.md"}:
        for path, text in SCAFFOLD.items():
            found = project.tree.read(path)
            if found is not None and without_union(found).splitlines() == text.splitlines():
                edits.write(project.tree.locate(path), None)
        for folder in () if edits.dry_run else (layout.ARCHIVE, layout.ACTIVE):
            with suppress(OSError):
                project.tree.locate(folder).rmdir()
