"""`init`, `uninstall` and `mcp`."""

import sys
from collections.abc import Iterator
from importlib.util import find_spec

from backlog_memory.agents.hosts import HOSTS
from backlog_memory.backlog.project import Project, reachable_projects
from backlog_memory.base import console
from backlog_memory.base.errors import NotFoundError, RefusedError, UserError
from backlog_memory.base.files import is_git_folder
from backlog_memory.commands.facts import MODE
from backlog_memory.commands.options import DRY_RUN, FORMAT, Args, arg, command, emit, flag, project_of, start_of
from backlog_memory.git.repo import Repo, find_repo, require_repo
from backlog_memory.install import gate_status, setup
from backlog_memory.install.edits import Edits


def _repo(args: Args) -> Repo:
    start = start_of(args)
    repo = find_repo(start)
    if is_git_folder(start) or (repo and repo.checkout.is_bare):
        raise RefusedError("This is a bare repository or a git folder. Run this in one of its worktrees.")
    return require_repo(repo)


def _show(args: Args, edits: Edits) -> None:
    mood = "would " if args.dry_run else ""
    lines = (f"{mood}{verb} {subject}" for verb, subject in edits.done)
    emit(args, [{"action": verb, "path": subject} for verb, subject in edits.done], lines)
    sys.stdout.flush()  # ahead of the remarks, where both streams go to one pipe
    if not edits.done:
        console.say("Nothing to change.")


def _projects_to_set_up(args: Args, here: Repo) -> list[Project]:
    try:
        return [project_of(args)]
    except NotFoundError:
        return reachable_projects(here)


@command(
    "init",
    arg(
        "--hooks",
        "by default pre-commit if it already runs our entry, and otherwise plain (also for husky and lefthook)",
        choices=("plain", "pre-commit"),
    ),
    arg("--agent", "also set this coding agent up; may be repeated", choices=tuple(HOSTS), action="append", default=[]),
    arg(
        "--set",
        "write a setting, such as pii=warn or statuses.started=Blocked; may be repeated, and installs nothing",
        metavar="KEY=VALUE",
        action="append",
        default=[],
    ),
    flag("--hook-files", "changes nothing: the hooks are always files"),
    DRY_RUN,
    FORMAT,
)
def _init_command(args: Args) -> None:
    """Install the git hooks and the merge driver, and set coding agents up."""
    here = _repo(args)
    projects = _projects_to_set_up(args, here)
    choices = setup.Choices(args.hooks, args.agent, args.set)
    edits = setup.init(here, projects, choices, dry_run=args.dry_run)
    _show(args, edits)
    if choices.only_sets and edits.done and not args.dry_run:
        console.say("Commit the changed file.")
    elif not (choices.only_sets or args.dry_run):
        for line in _next_steps(here, edits, [Project(project.backlog_dir, project.repo) for project in projects]):
            console.say(line)


def _next_steps(here: Repo, edits: Edits, projects: list[Project]) -> Iterator[str]:
    """Yield what is left to the user. The projects are read after the edits, which can change their settings."""
    for repo in {project.top: project.repo for project in projects if project.repo}.values() or [here]:
        if warning := gate_status.warning(repo):
            yield warning
        elif edits.done:
            yield "The secret gate is on for git's commits and pushes. `backlog-memory doctor` tries it."
        yield from gate_status.gaps(repo)
    if edits.touched_work_tree:
        yield "Commit the changed files."
    if edits.done and projects:
        yield "For tasks that are started already, `backlog-memory sync` creates the memories."
    elif edits.done:
        yield "There is no backlog here, so the reasons are those in commit messages and decision records."


@command("uninstall", DRY_RUN, FORMAT)
def _uninstall_command(args: Args) -> None:
    """Take out the hooks and the agents' set-up. Notes and their local copies stay."""
    _show(args, edits := setup.uninstall(_repo(args), dry_run=args.dry_run))
    if edits.touched_work_tree and not args.dry_run:
        console.say("Commit the changed files.")


@command("mcp", MODE)
def _mcp_command(args: Args) -> None:
    """Serve the memory to an MCP client over stdio."""
    if not find_spec("mcp"):
        raise UserError(console.missing_extra("mcp"))
    from backlog_memory.commands.mcp import serve

    serve(project_of(args, needs_backlog=False).backlog_dir, args.mode)
