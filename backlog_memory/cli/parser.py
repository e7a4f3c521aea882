"""The table of commands. Only the chosen command's module is imported and only its parser is built."""

from __future__ import annotations

import argparse
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

from backlog_memory.console import PROGRAM
from backlog_memory.errors import NotFoundError, UsageError
from backlog_memory.project import Project, find_project

Args = argparse.Namespace
Handler = Callable[[Args], "int | None"]

# Under each heading: the module, and its commands.
GROUPS = {
    "Set up": ("setup", ("init", "uninstall", "completion", "mcp")),
    "Notes": ("notes", ("view", "append", "edit", "create", "clear", "list", "templates", "export", "import")),
    "Lifecycle": ("lifecycle", ("sync", "archive", "restore", "delete", "cleanup", "resolve", "shard")),
    "Recall": ("recall", ("context", "search", "related", "why")),
    "Knowledge": ("knowledge", ("learn", "rules", "pr-section", "verify")),
    "Facts": ("facts", ("fact store", "fact retrieve", "fact update", "fact forget", "fact archive", "fact list")),
    "Secrets": ("gate", ("scan", "redact", "allow")),
    "Health": ("health", ("doctor", "stats", "metrics")),
}
MODULES = {name: module for module, names in GROUPS.values() for name in names}

_LITERAL = "\0"  # marks a word that only looks like an option; no real argument can hold it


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
        raise argparse.ArgumentTypeError("expected a whole number above zero")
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
    from backlog_memory.recall.current import current_id

    return current_id(project)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message.replace(_LITERAL, '')}. See `{self.prog} --help`.")


def _formatter(prog: str) -> argparse.HelpFormatter:
    return argparse.HelpFormatter(prog, width=100)  # asking the terminal for its width imports shutil


def _parser(name: str, chosen: Command) -> _Parser:
    parser = _Parser(
        f"{PROGRAM} {name}", description=chosen.handler.__doc__, formatter_class=_formatter, allow_abbrev=False
    )
    for names, options in chosen.arguments:
        parser.add_argument(*names, **options)
    return parser


def _protect(words: list[str]) -> list[str]:
    """Notes often start with a dash. After `--` everything is text, and so is whatever no option could look like."""
    end = words.index("--") if "--" in words else len(words)

    def is_text(word: str) -> bool:
        name = word.partition("=")[0].removeprefix("-").removeprefix("-")
        return (
            word.startswith("-")
            and not (name[:1].isalpha() and name.replace("-", "").isalnum())
            and not word[1:2].isdigit()
        )

    return [_LITERAL * is_text(word) + word for word in words[:end]] + [_LITERAL + word for word in words[end + 1 :]]


def _unprotect(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_unprotect, value))
    return value.removeprefix(_LITERAL) if isinstance(value, str) else value


def run(words: list[str]) -> int:
    length = 2 if words[:1] == ["fact"] else 1
    name = " ".join(words[:length])
    if name not in MODULES:
        return _no_command(words)
    chosen, rest = load(name), _protect(words[length:])
    parser = _parser(name, chosen)
    if "-h" in rest or "--help" in rest:
        parser.print_help()
        return 0
    parser.usage = name  # or else argparse would lay out a usage message just in case
    parsed = parser.parse_intermixed_args(rest)
    return chosen.handler(Args(**{key: _unprotect(value) for key, value in vars(parsed).items()})) or 0


def _no_command(words: list[str]) -> int:
    if words and words[-1] not in ("-h", "--help", "help"):
        from difflib import get_close_matches

        typed = " ".join(words[: 2 if words[0] == "fact" else 1])
        guess = "".join(f" Did you mean `{near}`?" for near in get_close_matches(typed, MODULES, 1))
        raise UsageError(f"That is not a command.{guess} `{PROGRAM} --help` lists them.")
    print(
        f"usage: {PROGRAM} COMMAND [--help]\n\nOne markdown memory for each Backlog.md task, kept in step by git hooks."
    )
    for heading, (_, names) in GROUPS.items():
        print(f"\n{heading}:", *(f"  {name:<15}{load(name).summary}" for name in names), sep="\n")
    return 0 if words else UsageError.exit_status
