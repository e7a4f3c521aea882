"""Which files and lines a tool call read or changed, whether it named them in a field, a patch or a shell command."""

import os
from collections.abc import Iterable, Mapping
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from backlog_memory.agents import shell
from backlog_memory.agents.payload import first_text
from backlog_memory.agents.shell import END
from backlog_memory.base.console import PROGRAM
from backlog_memory.base.lazy import regex
from backlog_memory.base.text import Span

MAX_FILES = 20

_PATH_FIELDS = ("file_path", "filePath", "path", "absolute_path", "notebook_path", "target_file")
_PATH_LISTS = ("paths", "include", "files")
_FOLDER_FIELDS = ("workdir", "dir_path", "directory", "working_directory", "cwd")
_EDITING_WORDS = ("edit", "write", "replace", "create", "patch", "delete")
# These programs say nothing of what is in a file.
_NAMING = {"", "[", "backlog", "echo", "export", "find", "ls", "printf", "pwd", "stat", "test", "wc", "which"}
_NAMING |= {"dir", "get-childitem", "get-location", "test-path", "write-output"}  # PowerShell's
_GIT_NAMING = {"add", "branch", "commit", "fetch", "ls-files", "push", "rev-parse", "status"}
_IN_PLACE = regex(r"-[Enpr0]*i|--in-place")
_TASK_NOTES = regex(r"(?i)--(?:append-)?(?:notes|final-summary|comment)\b|## (?:Implementation Notes|Final Summary)")


class Mention(NamedTuple):
    """One file in a tool call or a prompt. A call that reads several parts of a file mentions it once for each."""

    path: str  # absolute, and not known to exist
    is_edit: bool = False
    lines: Span | None = None  # of a read; None for the whole file, or where the call does not say
    replacements: tuple[tuple[str, str], ...] = ()  # of an edit: old and new text; none where the call does not say


class ToolCall:
    def __init__(self, tool: str, given: Mapping[str, Any], folder: Path, overwritten: str | None = None) -> None:
        """`overwritten` is the text that the file had, if the host reports it."""
        self.mentions: list[Mention] = []
        self.ran_us = tool.endswith(("append_task_memory", "get_file_notes"))
        self.has_noted = tool.endswith("append_task_memory") or bool(_TASK_NOTES.search(str(given)))
        self.has_committed = False
        self._folder = os.path.join(folder, first_text(given, *_FOLDER_FIELDS))
        self._read_fields(tool.lower(), given, overwritten)

    def _read_fields(self, tool: str, given: Mapping[str, Any], overwritten: str | None) -> None:
        command = given.get("command") or given.get("cmd")
        names = [first_text(given, *_PATH_FIELDS)]
        for field in _PATH_LISTS:
            names += _texts(given.get(field))
        # Some editors are one tool, and take what to do as a command.
        if any(names) and command != "view" and any(word in tool for word in _EDITING_WORDS):
            self._add(names, is_edit=True, replacements=_replacements(given, overwritten))
        elif any(names):
            self._add(names, lines=_lines_read(tool, given))
        elif "patch" in tool or "edit" in tool:
            self._add_patched(first_text(given, "patch", "input", "command"))
        elif isinstance(command, str):
            self._add_commands(shell.commands(command), command)
        elif words := _texts(command):
            self._add_commands(shell.from_words(words, []), "\n".join(words))

    def _add(self, names: Iterable[str], **details: Any) -> None:
        paths = (os.path.join(self._folder, name) for name in names if name)
        self.mentions += [Mention(path, **details) for path in paths if _can_be_a_path(path)]

    def _add_patched(self, patch: str) -> None:
        from backlog_memory.agents import patches  # most calls hold none

        for name, pairs in patches.replacements(patch).items():
            self._add([name], is_edit=True, replacements=tuple(pairs))

    def _add_commands(self, commands: Iterable[shell.ShellCommand], line: str) -> None:
        for command in commands:
            self._add(command.outputs, is_edit=True)
            if command.program.lower() in ("cd", "pushd", "set-location"):
                self._enter(command.arguments[-1] if command.arguments else "")
            elif command.program == "git":
                self._add_git(command, line)
            elif command.program in ("apply_patch", "patch"):
                self._add_patched(line)
            elif command.program == PROGRAM:
                self.ran_us = True
                self.has_noted |= "".join(command.arguments[:1]) in ("append", "import", "learn")
            elif command.program in ("rm", "touch", "mv"):
                self._add((word for word in command.arguments if not word.startswith("-")), is_edit=True)
            elif command.program.lower() not in _NAMING:
                self._add_arguments(command)

    def _add_git(self, command: shell.ShellCommand, line: str) -> None:
        outer, words = self._folder, iter(command.arguments)
        while (verb := next(words, "")).startswith("-"):
            value = next(words, "") if verb in ("-C", "-c") else ""
            self._enter(value if verb == "-C" else "")
        if verb == "apply":
            self._add_patched(line)
        elif verb == "commit":
            self.has_committed = True
        elif verb in ("rm", "mv"):
            self._add((word for word in words if not word.startswith("-")), is_edit=True)
        elif verb not in _GIT_NAMING:
            self._add_arguments(command)
        self._folder = outer

    def _add_arguments(self, command: shell.ShellCommand) -> None:
        names = (name for argument in command.arguments for name in self._meant_by(argument))
        files = [name for name in names if os.path.isfile(os.path.join(self._folder, name))]
        in_place = _edits_in_place(command)
        # Of several files, some programs number the lines through.
        spans = command.spans if len(files) == 1 and not in_place else ()
        for span in spans or [(1, END)]:
            self._add(files, is_edit=in_place, lines=None if span == (1, END) else span)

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


def _can_be_a_path(name: str) -> bool:
    try:
        return b"\0" not in os.fsencode(name)
    except UnicodeEncodeError:  # JSON can hold half of a surrogate pair
        return False


def _texts(value: object) -> list[str]:
    return [item for item in value if isinstance(item, str)] if isinstance(value, list) else []


def _lines_read(tool: str, given: Mapping[str, Any]) -> Span | None:
    """Return the lines that a reading tool asked for, under any host's names for them."""
    if "read" not in tool and "view" not in tool and given.get("command") != "view":
        return None  # a search has an offset and a limit too, which count its hits
    ends = given.get("view_range")
    if not isinstance(ends, list) or len(ends) != 2:
        ends = [given.get("start_line", given.get("offset")), given.get("end_line")]
    first, last, limit = (_count(value) for value in (*ends, given.get("limit")))
    if first < 0:  # counted from the end
        return None
    from_zero = tool == "read_file" and "offset" in given  # Gemini CLI, before it had `start_line`
    first = max(first + from_zero, 1)
    span = first, last if last >= first else first + limit - 1 if limit > 0 else END
    return None if span == (1, END) else span


def _count(value: object) -> int:
    if isinstance(value, str) and value.isdecimal():
        return int(value[:9])
    return value if isinstance(value, int) else 0


def _replacements(given: Mapping[str, Any], overwritten: str | None) -> tuple[tuple[str, str], ...]:
    """List the old and new text of an editing tool's changes. Writing a whole file is one change."""
    edits = given.get("edits")
    pairs = [
        (edit.get(old), edit.get(new))
        for edit in (edits if isinstance(edits, list) else [given])
        for old, new in (("old_string", "new_string"), ("old_str", "new_str"), ("oldText", "newText"))
        if isinstance(edit, Mapping)
    ]
    pairs += [(overwritten, given.get("content")), ("", given.get("file_text"))]  # the latter only creates
    return tuple((old, new) for old, new in pairs if isinstance(old, str) and isinstance(new, str))


def _edits_in_place(command: shell.ShellCommand) -> bool:
    if command.program in ("sed", "perl"):
        return any(map(_IN_PLACE.match, command.arguments))
    return command.program == "tee"
