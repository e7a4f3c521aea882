"""Choosing a command and parsing its words with argparse."""

import argparse
from difflib import get_close_matches
from typing import Any, NoReturn

from backlog_memory.base.console import PROGRAM
from backlog_memory.base.errors import UsageError
from backlog_memory.commands.help import FAMILIES, MODULES, example, load, overview
from backlog_memory.commands.options import FOLDER, Args, Command

_LITERAL = "\0"  # marks a word that only looks like an option; no real argument can hold it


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
