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

    @property
    def is_positional(self) -> bool:
        return not self.names[0].startswith("-")

    @property
    def key(self) -> str:
        return str(self.options.get("dest") or self.names[-1].lstrip("-").replace("-", "_"))

    @property
    def default(self) -> Any:
        return self.options.get("default", False if self.options.get("action") == "store_true" else None)

    def read(self, word: str) -> Any:
        """Convert a word to this argument's type, or return None if it is no plain value for it."""
        if word.startswith("-") or word not in self.options.get("choices", [word]):
            return None
        try:
            return self.options.get("type", str)(word)
        except ValueError:
            return None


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


def parse_plainly(chosen: Command, words: list[str]) -> dict[str, Any] | None:
    """Parse a call that is spelt in the usual way, since loading argparse takes a tenth of most commands' time.

    Anything else, and every mistake, gives None and is left to argparse.
    """
    values = {argument.key: argument.default for argument in chosen.arguments}
    options = {name: one for one in chosen.arguments if not one.is_positional for name in one.names}
    free, rest = [], iter(words)
    for word in rest:
        option, action = options.get(word), options[word].options.get("action") if word in options else None
        if not option:
            free.append(word)
        elif action == "store_true":
            values[option.key] = True
        elif (value := option.read(next(rest, "-"))) is None:
            return None
        else:
            values[option.key] = [*(values[option.key] or []), value] if action == "append" else value
    if any(one.options.get("required") for one in chosen.arguments):
        return None
    positional = _positional([one for one in chosen.arguments if one.is_positional], free)
    return None if positional is None else values | positional


def _positional(arguments: list[Argument], words: list[str]) -> dict[str, Any] | None:
    spare, values = len(words) - sum(one.options.get("nargs") in (None, "+") for one in arguments), {}
    for one in arguments if spare >= 0 else ():
        nargs = one.options.get("nargs")
        extra = spare if nargs in ("*", "+") else min(spare, 1) if nargs else 0
        count, spare = extra + (nargs in (None, "+")), spare - extra
        taken, words = [one.read(word) for word in words[:count]], words[count:]
        if None in taken:
            return None
        values[one.key] = taken if nargs in ("*", "+") else next(iter(taken), one.default)
    return None if spare else values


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
    chosen, rest = load(name), [*folder, *words[length:]]
    values = parse_plainly(chosen, rest)
    if values is None:
        from backlog_memory.cli import options

        values = options.parse(name, chosen, rest)
    return 0 if values is None else chosen.handler(Args(**values)) or 0


def _no_command(typed: str, words: list[str]) -> int:
    if words and words[-1] not in ("-h", "--help", "help"):
        from difflib import get_close_matches

        guess = "".join(f" Did you mean `{near}`?" for near in get_close_matches(typed, MODULES, 1))
        raise UsageError(f"That is not a command.{guess} `{PROGRAM} --help` lists them.")
    from backlog_memory.cli.help import overview

    print(*overview(), sep="\n")
    return 0 if words else UsageError.exit_status
