"""The table of commands. Only the chosen command's module is imported."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

from backlog_memory.backlog.project import Project, find_project
from backlog_memory.base.console import PROGRAM
from backlog_memory.base.errors import NotFoundError, UsageError

Args = SimpleNamespace
Handler = Callable[[Args], "int | None"]

# Under each heading: the module, and its commands.
GROUPS = {
    "Set up": ("setup", ("init", "uninstall", "completion", "mcp")),
    "A task's memory": (
        "notes",
        ("view", "append", "edit", "create", "clear", "list", "templates", "export", "import"),
    ),
    "Upkeep, which the hooks mostly do": (
        "lifecycle",
        ("sync", "archive", "restore", "delete", "cleanup", "resolve", "shard"),
    ),
    "Agents": ("context", ("context",)),
    "Finding": ("recall", ("search", "related", "why")),
    "Notes of every source": ("curation", ("notes", "retire", "browse")),
    "Other worktrees and branches": ("elsewhere", ("elsewhere",)),
    "Knowledge and rules, which outlive tasks": (
        "knowledge",
        ("learn", "knowledge list", "knowledge view", "knowledge retire", "rules"),
    ),
    "Pull requests": ("review", ("review", "pr-section", "verify")),
    "Facts, which are values that programs keep under a key": (
        "facts",
        ("fact store", "fact retrieve", "fact update", "fact forget", "fact archive", "fact list"),
    ),
    "Secrets": ("gate", ("scan", "redact", "allow")),
    "Health": ("health", ("doctor", "stats", "metrics")),
}
MODULES = {name: module for module, names in GROUPS.values() for name in names}
FAMILIES = sorted({name.split()[0] for name in MODULES if " " in name})


class Argument(NamedTuple):
    names: tuple[str, ...]
    options: dict[str, Any]


class Command(NamedTuple):
    handler: Handler
    arguments: tuple[Argument, ...]

    @property
    def summary(self) -> str:
        return (self.handler.__doc__ or "").partition("\n")[0]


_commands: dict[str, Command] = {}


def arg(name: str, help: str, **options: Any) -> Argument:
    return Argument(tuple(name.split()), {"help": help, **options})


def flag(name: str, help: str) -> Argument:
    return arg(name, help, action="store_true")


def formats(*choices: str) -> Argument:
    return arg("--format", f"{choices[0]} by default", choices=choices, default=choices[0])


def positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise UsageError("A limit or a budget is a whole number above zero.")
    return int(text)


ID = arg("id", "such as task-7, TASK-007 or 7", metavar="ID")
CURRENT_ID = arg("id", "by default the branch's task, or else the only started one", metavar="ID", nargs="?")
FORMAT = formats("text", "json")
DRY_RUN = flag("--dry-run", "only say what would change")
_FOLDER = arg("-C --project-root", "start from this folder", metavar="DIR", type=Path)


def command(name: str, *arguments: Argument) -> Callable[[Handler], Handler]:
    def register(handler: Handler) -> Handler:
        _commands[name] = Command(handler, (*arguments, _FOLDER))
        return handler

    return register


def load(name: str) -> Command:
    import_module(f"backlog_memory.cli.{MODULES[name]}")
    return _commands[name]


def project_of(args: Args, *, needs_backlog: bool = True) -> Project:
    if args.project_root and not args.project_root.is_dir():
        raise NotFoundError(f"There is no folder {args.project_root}. Check the path.")
    return find_project(args.project_root, needs_backlog=needs_backlog)


def task_of(args: Args, project: Project) -> str:
    if args.id:
        return str(args.id)
    from backlog_memory.backlog.current import current_id

    return current_id(project)


def _take_folder(words: list[str]) -> tuple[list[str], list[str]]:
    """Split off a `-C DIR` that stands before the command, as git takes it."""
    first = words[0] if words else ""
    if first in _FOLDER.names and not words[1:]:
        raise UsageError(f"{first} needs a folder after it.")
    count = 2 if first in _FOLDER.names else int(first.startswith("--project-root="))
    return words[:count], words[count:]


def run(words: list[str]) -> int:
    folder, words = _take_folder(words)
    length = 2 if words and words[0] in FAMILIES else 1
    name = " ".join(words[:length])
    if name not in MODULES:
        return _no_command(name, words)
    from backlog_memory.cli import options

    values = options.parse(name, chosen := load(name), [*folder, *words[length:]])
    return 0 if values is None else chosen.handler(Args(**values)) or 0


def _no_command(typed: str, words: list[str]) -> int:
    if words and not {"-h", "--help", "help"}.intersection(words):
        from difflib import get_close_matches

        guess = "".join(f" Did you mean `{near}`?" for near in get_close_matches(typed, MODULES, 1))
        raise UsageError(f"That is not a command.{guess} `{PROGRAM} help --all` lists them.")
    from backlog_memory.cli.help import overview

    print(*overview(with_all=len(words) > 1), sep="\n")
    return 0 if words else UsageError.exit_status
