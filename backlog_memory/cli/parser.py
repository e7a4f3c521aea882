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
    "Notes": ("notes", ("view", "append", "edit", "create", "clear", "list", "templates", "export", "import")),
    "Lifecycle": ("lifecycle", ("sync", "archive", "restore", "delete", "cleanup", "resolve", "shard")),
    "Agents": ("context", ("context",)),
    "Recall": ("recall", ("search", "related", "why")),
    "Side by side": ("elsewhere", ("elsewhere",)),
    "Knowledge": (
        "knowledge",
        ("learn", "knowledge list", "knowledge view", "knowledge retire", "rules"),
    ),
    "Pull requests": ("review", ("pr-section", "verify")),
    "Facts": ("facts", ("fact store", "fact retrieve", "fact update", "fact forget", "fact archive", "fact list")),
    "Secrets": ("gate", ("scan", "redact", "allow")),
    "Health": ("health", ("doctor", "stats", "metrics")),
}
MODULES = {name: module for module, names in GROUPS.values() for name in names}
FAMILIES = sorted({name.split()[0] for name in MODULES if " " in name})


class Argument(NamedTuple):
    names: tuple[str, ...]
    options: dict[str, Any]

    @property
    def is_positional(self) -> bool:
        return not self.names[0].startswith("-")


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


def project_of(args: Args) -> Project:
    if args.project_root and not args.project_root.is_dir():
        raise NotFoundError(f"There is no folder {args.project_root}. Check the path.")
    return find_project(args.project_root)


def task_of(args: Args, project: Project) -> str:
    if args.id:
        return str(args.id)
    from backlog_memory.backlog.current import current_id

    return current_id(project)


def _without_options(chosen: Command, words: list[str]) -> dict[str, Any] | None:
    """`view 7` and `append 7 TEXT` are the commonest calls, and argparse would be a tenth of their time."""
    waiting = list(words)
    spare = len(words) - sum(
        argument.is_positional and "nargs" not in argument.options for argument in chosen.arguments
    )
    if spare < 0 or any(word.startswith("-") for word in words) or any(map(_needs_argparse, chosen.arguments)):
        return None
    values = {}
    for argument in chosen.arguments:
        options, is_optional = argument.options, "nargs" in argument.options
        value = options.get("default", False if options.get("action") == "store_true" else None)
        if argument.is_positional and (spare or not is_optional):
            value = waiting.pop(0)
            spare -= is_optional
        values[argument.names[-1].lstrip("-").replace("-", "_")] = value
    return None if waiting else values


def _needs_argparse(argument: Argument) -> bool:
    options = argument.options
    is_one_free_word = options.get("nargs", "?") == "?" and "choices" not in options
    return bool(options.get("required")) or (argument.is_positional and not is_one_free_word)


def run(words: list[str]) -> int:
    length = 2 if words and words[0] in FAMILIES else 1
    name = " ".join(words[:length])
    if name not in MODULES:
        return _no_command(name, words)
    chosen = load(name)
    values = _without_options(chosen, words[length:])
    if values is None:
        from backlog_memory.cli import options

        values = options.parse(name, chosen, words[length:])
    return 0 if values is None else chosen.handler(Args(**values)) or 0


def _no_command(typed: str, words: list[str]) -> int:
    if words and words[-1] not in ("-h", "--help", "help"):
        from difflib import get_close_matches

        guess = "".join(f" Did you mean `{near}`?" for near in get_close_matches(typed, MODULES, 1))
        raise UsageError(f"That is not a command.{guess} `{PROGRAM} --help` lists them.")
    print(
        f"usage: {PROGRAM} COMMAND [--help]\n\nOne markdown memory for each Backlog.md task, kept in step by git hooks."
    )
    for heading, (_, names) in GROUPS.items():
        print(f"\n{heading}:", *(f"  {name:<18}{load(name).summary}" for name in names), sep="\n")
    return 0 if words else UsageError.exit_status
