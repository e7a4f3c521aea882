"""`init` and `uninstall`."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from backlog_memory.agents import context_file
from backlog_memory.backlog.project import Project, without_backlog
from backlog_memory.base.errors import RefusedError
from backlog_memory.git.repo import Repo
from backlog_memory.install import agents, backlogs, callback, clone, registration, registry, runners
from backlog_memory.install.edits import Edits
from backlog_memory.memory import layout
from backlog_memory.memory.scaffold import SCAFFOLD, without_union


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
        context_file.keep_current(project)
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
        agents.install(project, choices.hosts, edits)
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
            callback.install(project, edits)
    if choices.hooks == "pre-commit" or (choices.hooks is None and runners.has_entry(repo)):
        runners.install(repo, edits)
        # The entry's own environment stays in charge, or the two would take turns at installing.
        python = registry.installed_python(repo) if registry.uses_runner(repo) else None
        clone.install(repo, projects, edits, registry.describe_runner(repo), python)
    else:
        registration.register(repo, edits)
        clone.install(repo, projects, edits, None)


def uninstall(here: Repo, *, dry_run: bool) -> Edits:
    edits, projects = clone.new_edits(here, dry_run=dry_run), backlogs.reachable(here)
    for project in _as_agents_see_them(here, projects or [without_backlog(here)]):
        agents.uninstall(project, edits)
    for repo, its_projects in _by_repository(here, projects):
        _uninstall_hooks(repo, its_projects, clone.edits_in(repo, edits))
    return edits


def _uninstall_hooks(repo: Repo, projects: list[Project], edits: Edits) -> None:
    for project in projects:
        callback.uninstall(project, edits)
        _remove_scaffold(project, edits)
    runners.uninstall(repo, edits)
    registration.unregister(repo, edits)
    clone.uninstall(repo, edits)


def _remove_scaffold(project: Project, edits: Edits) -> None:
    """Remove our own files, only from a folder that holds nothing else: memories stay, and teammates' merges rely on
    these files.
    """
    names = {*project.tree.names(layout.ACTIVE), *project.tree.names(layout.ARCHIVE)}
    if names <= {"archive", ".gitattributes", ".gitignore", ".gitkeep", ".context.md"}:
        for path, text in SCAFFOLD.items():
            if (found := project.tree.read(path)) is not None and without_union(
                found
            ).splitlines() == text.splitlines():
                edits.write(project.tree.locate(path), None)
        for folder in () if edits.dry_run else (layout.ARCHIVE, layout.ACTIVE):
            with suppress(OSError):
                project.tree.locate(folder).rmdir()
