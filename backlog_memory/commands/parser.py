"""The table of commands: choosing one, parsing its words, and printing its help."""

import argparse
from collections.abc import Iterator
from difflib import get_close_matches
from importlib import import_module
from typing import Any, NoReturn

from backlog_memory.base.console import PROGRAM
from backlog_memory.base.errors import UsageError
from backlog_memory.commands.options import COMMANDS, FOLDER, Args, Command

_LITERAL = "\0"  # marks a word that only looks like an option; no real argument can hold it

# Under each heading of the help: the module, and its commands.
GROUPS = {
    "Set up": ("setup", ("init", "uninstall", "mcp", "completion")),
    "Reading a task's memory": ("reading", ("view", "list", "templates", "export")),
    "Writing it": ("writing", ("append", "edit", "create", "clear", "import")),
    "Upkeep, which the hooks mostly do": (
        "lifecycle",
        ("sync", "archive", "restore", "delete", "cleanup", "resolve", "shard"),
    ),
    "Agents": ("context", ("context",)),
    "Finding": ("search", ("search", "related")),
    "A file's reasons": ("why", ("why",)),
    "Notes of every source": ("notes", ("notes", "retire", "browse", "elsewhere")),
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


EVERYDAY = ("init", "append", "view", "context", "why", "review", "search", "browse", "retire", "doctor")

EXAMPLES = {
    "init": "--agent claude",
    "uninstall": "--dry-run",
    "completion": "bash",
    "mcp": "-C my-project",
    "view": "task-7 --refs",
    "append": '"Token bucket, so that bursts are allowed." --section decisions --path src/limit.py:10-14',
    "edit": "task-7",
    "create": "task-7 --template bugfix",
    "clear": "task-7 --confirm",
    "list": "--all",
    "templates": "--format json",
    "export": "task-7 --format yaml",
    "import": "task-7 --from-file notes.md",
    "sync": "--dry-run",
    "archive": "task-7",
    "restore": "task-7",
    "delete": "task-7 --confirm",
    "cleanup": "--archive-older-than 90 --dry-run",
    "resolve": "--format json",
    "shard": "--undo",
    "context": "--path src/limit.py",
    "search": "rate limit --all",
    "related": "task-7",
    "why": "src/limit.py:12",
    "notes": "--kind decision --since 2025-03-01",
    "retire": '"task-7#5fddd38a" --reason "The limit is per host now."',
    "browse": "--output notes.html",
    "elsewhere": "src/limit.py",
    "learn": 'rule "No class components" --set enforcement=strict --set "forbid=extends Component"',
    "knowledge list": "--all",
    "knowledge view": "no-class-components",
    "knowledge retire": 'no-class-components --reason "Error boundaries need them."',
    "rules": "--range main..HEAD",
    "review": "--range main..HEAD",
    "pr-section": "--range main..HEAD",
    "verify": "pull-request.md",
    "fact store": "staging-port 8081 --ttl 3600",
    "fact retrieve": "staging-port",
    "fact update": "staging-port 8082",
    "fact forget": "staging-port",
    "fact archive": "staging-port --from working --to knowledge",
    "fact list": "--tier working",
    "scan": "--history",
    "redact": "backlog/memory/task-7.md",
    "allow": 'FINGERPRINT --reason "The published key of the test server."',
    "doctor": "--fix",
    "stats": "--format json",
    "metrics": "-C my-project",
}


def load(name: str) -> Command:
    import_module(f"backlog_memory.commands.{MODULES[name]}")
    return COMMANDS[name]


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
    """Mark the words that only look like options.

    Notes often start with a dash. After `--` everything is text, and so is whatever no option could look like.
    """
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


def parse(name: str, chosen: Command, words: list[str]) -> dict[str, Any] | None:
    """Parse a command's words, or return None if help was asked for, and has been printed."""
    parser, protected = _parser(name, chosen), _protect(words)
    if "-h" in protected or "--help" in protected:
        print(f"{parser.format_help()}\nexample:\n  {example(name)}")
        return None
    parser.usage = name  # or else argparse would lay out a usage message just in case
    return {key: _unprotect(value) for key, value in vars(parser.parse_intermixed_args(protected)).items()}


def _take_folder(words: list[str]) -> tuple[list[str], list[str]]:
    """Split off a `-C DIR` that stands before the command, as git takes it."""
    first = words[0] if words else ""
    if first in FOLDER.names and not words[1:]:
        raise UsageError(f"{first} needs a folder after it.")
    count = 2 if first in FOLDER.names else int(first.startswith("--project-root="))
    return words[:count], words[count:]


def run(words: list[str]) -> int:
    folder, words = _take_folder(words)
    length = 2 if words and words[0] in FAMILIES else 1
    name = " ".join(words[:length])
    if name not in MODULES:
        return _no_command(name, words)
    values = parse(name, chosen := load(name), [*folder, *words[length:]])
    return 0 if values is None else chosen.handler(Args(**values)) or 0


def _no_command(typed: str, words: list[str]) -> int:
    if words and not {"-h", "--help", "help"}.intersection(words):
        guess = "".join(f" Did you mean `{near}`?" for near in get_close_matches(typed, MODULES, 1))
        raise UsageError(f"That is not a command.{guess} `{PROGRAM} help --all` lists them.")
    print(*overview(with_all=len(words) > 1), sep="\n")
    return 0 if words else UsageError.exit_status


def example(name: str) -> str:
    return f"{PROGRAM} {name} {EXAMPLES[name]}"


def overview(*, with_all: bool) -> Iterator[str]:
    yield f"usage: {PROGRAM} [-C DIR] COMMAND [--help]\n"
    yield "Keeps each task's notes in git, and shows them to whoever is about to change that code.\n"
    yield "Everyday commands:"
    yield from map(_row, EVERYDAY)
    for heading, (_, names) in GROUPS.items():
        if with_all and (rest := [name for name in names if name not in EVERYDAY]):
            yield from (f"\n{heading}:", *map(_row, rest))
    if not with_all:
        yield f"\n`{PROGRAM} help --all` lists the rest: upkeep, secrets, knowledge, facts and more."


def _row(name: str) -> str:
    return f"  {name:<18}{load(name).summary}"
