"""Which files a tool call read or changed, whether it named them in a field, a patch or a shell command."""

import os
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

from backlog_memory.agents import shell
from backlog_memory.agents.payload import first_text
from backlog_memory.base.console import PROGRAM
from backlog_memory.base.lazy import regex

MAX_FILES = 20

_PATH_FIELDS = ("file_path", "filePath", "path", "absolute_path", "notebook_path", "target_file")
_PATH_LISTS = ("paths", "include", "files")
_FOLDER_FIELDS = ("workdir", "dir_path", "directory", "working_directory", "cwd")
_EDITING_WORDS = ("edit", "write", "replace", "create", "patch", "delete")
# These programs say nothing of what is in a file.
_NAMING = {"", "[", "backlog", PROGRAM, "echo", "export", "find", "ls", "printf", "pwd", "stat", "test", "wc", "which"}
_READING = {"bat", "cat", "cut", "diff", "grep", "head", "jq", "less", "nl", "rg", "sed", "sort", "tail", "true"}
_GIT_NAMING = {"add", "branch", "commit", "fetch", "ls-files", "push", "rev-parse", "status"}
_GIT_READING = {"blame", "diff", "grep", "log", "show"}
_IN_PLACE = regex(r"-[Enpr0]*i|--in-place")
_PATCHED = regex(r"\n(?:\*\*\* (?:(?:Add|Update|Delete) File|Move to): |\+\+\+ (?:b/)?)([^\t\r\n]+)")


class ToolCall:
    def __init__(self, tool: str, given: Mapping[str, Any], folder: Path) -> None:
        self.touched: list[str] = []  # absolute, and not known to exist
        self.edited: list[str] = []
        self.may_have_edited = False  # it ran a program that could have changed any file
        self.ran_us = False
        self._folder = os.path.join(folder, first_text(given, *_FOLDER_FIELDS))
        self._read_fields(tool.lower(), given)

    def files(self, top: Path) -> list[str]:
        """List the files that it touched and that exist, from the top of the repository."""
        return list(islice(_inside(top, filter(os.path.isfile, self.touched)), MAX_FILES))

    def edited_files(self, top: Path) -> list[str]:
        return list(islice(_inside(top, self.edited), MAX_FILES))

    def _read_fields(self, tool: str, given: Mapping[str, Any]) -> None:
        command = given.get("command") or given.get("cmd")
        names = [first_text(given, *_PATH_FIELDS)]
        for field in _PATH_LISTS:
            names += _texts(given.get(field))
        if any(names):  # some editors are one tool, and take what to do as a command
            self._add(names, edited=command != "view" and any(word in tool for word in _EDITING_WORDS))
        elif "patch" in tool or "edit" in tool:
            self._add_patched(first_text(given, "patch", "input", "command"))
        elif isinstance(command, str):
            self._add_commands(shell.commands(command), command)
        elif words := _texts(command):
            self._add_commands(shell.from_words(words, []), "\n".join(words))

    def _add(self, names: Iterable[str], *, edited: bool = False) -> None:
        paths = [os.path.join(self._folder, name) for name in names if name and "\0" not in name]
        self.touched += paths
        if edited:
            self.edited += paths

    def _add_patched(self, patch: str) -> None:
        self._add((name.strip() for name in _PATCHED.findall(patch)), edited=True)

    def _add_commands(self, commands: Iterable[shell.ShellCommand], line: str) -> None:
        for command in commands:
            program, arguments = command.program, command.arguments
            self.ran_us |= program == PROGRAM
            self._add(command.outputs, edited=True)
            if program in ("cd", "pushd"):
                self._enter(arguments[-1] if arguments else "")
            elif program in ("apply_patch", "patch") or (program == "git" and "apply" in arguments[:1]):
                self._add_patched(line)
                self.may_have_edited = True
            elif not _is_one_of(command, _NAMING, _GIT_NAMING):
                self._add_arguments(command)

    def _add_arguments(self, command: shell.ShellCommand) -> None:
        names = (name for argument in command.arguments for name in self._meant_by(argument))
        files = [name for name in names if os.path.isfile(os.path.join(self._folder, name))]
        in_place = _edits_in_place(command)
        self._add(files, edited=in_place)
        self.may_have_edited |= in_place or not _is_one_of(command, _READING, _GIT_READING)

    def _enter(self, name: str) -> None:
        """Follow a `cd`. A host that reports the folder in which the command ended has entered it already."""
        folder = os.path.join(self._folder, name)
        if os.path.isdir(folder):
            self._folder = folder

    def _meant_by(self, argument: str) -> Iterable[str]:
        """List the paths that an argument may stand for.

        A path may be a pattern, or part of a word: `--file=a.py`, `HEAD:a.py`, `a.py::test`.
        """
        if "*" in argument and " " not in argument and "/" not in argument[argument.index("*") :]:
            from glob import iglob

            return list(islice(iglob(argument, root_dir=self._folder), MAX_FILES))
        return dict.fromkeys([argument, *argument.rpartition("=")[2].split(":")[:2]])


def _texts(value: object) -> list[str]:
    return [item for item in value if isinstance(item, str)] if isinstance(value, list) else []


def _is_one_of(command: shell.ShellCommand, programs: set[str], git_commands: set[str]) -> bool:
    if command.program != "git":
        return command.program in programs
    return next((word for word in command.arguments if not word.startswith("-")), "") in git_commands


def _edits_in_place(command: shell.ShellCommand) -> bool:
    if command.program in ("sed", "perl"):
        return any(map(_IN_PLACE.match, command.arguments))
    return command.program == "tee"


def _inside(top: Path, paths: Iterable[str]) -> Iterator[str]:
    """Yield each path that lies in the repository, once."""
    prefix = os.path.join(top, "")
    seen = set()
    for real in map(os.path.realpath, paths):
        if real.startswith(prefix) and real not in seen:
            seen.add(real)
            yield real.removeprefix(prefix).replace(os.sep, "/")
