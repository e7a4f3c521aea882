"""`init`, `uninstall`, `mcp` and `completion`: setting up git, agents and the shell."""

import sys
from collections.abc import Callable, Iterator
from importlib.util import find_spec

from backlog_memory.agents.hosts import HOSTS
from backlog_memory.backlog.project import Project, reachable_projects
from backlog_memory.base import console
from backlog_memory.base.console import PROGRAM
from backlog_memory.base.errors import NotFoundError, RefusedError, UserError
from backlog_memory.base.files import is_git_folder
from backlog_memory.commands.facts import MODE
from backlog_memory.commands.options import (
    DRY_RUN,
    FORMAT,
    Args,
    arg,
    command,
    emit,
    flag,
    project_of,
    start_of,
)
from backlog_memory.commands.parser import FAMILIES, MODULES, load
from backlog_memory.git.repo import Repo, find_repo, require_repo
from backlog_memory.install import gate_status, setup
from backlog_memory.install.edits import Edits

_BASH = """\
_backlog_memory() {{
    local command="${{COMP_WORDS[1]}}" words
    case $command in {families}) [ "$COMP_CWORD" -le 2 ] || command="$command ${{COMP_WORDS[2]}}" ;; esac
    [ "$COMP_CWORD" = 1 ] && command=
    case "$command/${{COMP_WORDS[COMP_CWORD-1]}}" in
{cases}
    esac
    COMPREPLY=($(compgen -W "$words" -- "${{COMP_WORDS[COMP_CWORD]}}"))
}}
complete -o default -F _backlog_memory {program}"""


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


def _words() -> dict[tuple[str, str], list[str]]:
    """List what may follow, by command and by the option before it. The specific come first."""
    table: dict[tuple[str, str], list[str]] = {}
    for name in MODULES:
        general: list[str] = []
        for names, options in load(name).arguments:
            is_option = names[-1].startswith("--")
            general += [names[-1]] if is_option else options.get("choices", ())
            if is_option and "choices" in options:
                table[name, names[-1]] = list(options["choices"])
        table[name, ""] = general
    for family in FAMILIES:
        table[family, ""] = [name.split()[1] for name in MODULES if name.startswith(f"{family} ")]
    table["", ""] = list(dict.fromkeys(name.split()[0] for name in MODULES))
    return table


def bash() -> str:
    cases = (
        f"""    "{name}/"{option or "*"}) words="{" ".join(words)}" ;;""" for (name, option), words in _words().items()
    )
    return _BASH.format(cases="\n".join(cases), families="|".join(FAMILIES), program=PROGRAM)


def zsh() -> str:
    return f"autoload -U +X bashcompinit && bashcompinit\n{bash()}"


def fish() -> str:
    lines = []
    for (name, option), words in _words().items():
        when = "; and ".join(f"__fish_seen_subcommand_from {word}" for word in name.split()) or "__fish_use_subcommand"
        after = f" -l {option[2:]} -x" if option else ""
        lines.append(f"complete -c {PROGRAM} -n '{when}'{after} -a '{' '.join(words)}'")
    return "\n".join(lines)


SCRIPTS: dict[str, Callable[[], str]] = {"bash": bash, "zsh": zsh, "fish": fish}


@command("completion", arg("shell", "bash, zsh or fish", metavar="SHELL", choices=tuple(SCRIPTS)))
def _completion_command(args: Args) -> None:
    """Print a script that completes commands and options."""
    print(SCRIPTS[args.shell]())
