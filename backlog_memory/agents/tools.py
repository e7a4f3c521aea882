"""Which files and lines a prompt attached, or a tool call read or changed. No shell command is run or expanded."""

import os
from collections.abc import Iterable, Iterator, Mapping
from glob import iglob
from itertools import islice, pairwise
from pathlib import Path
from typing import Any, NamedTuple

from backlog_memory.agents.hosts import first_text
from backlog_memory.base.console import PROGRAM
from backlog_memory.base.patterns import regex
from backlog_memory.base.text import Span

LONGEST_LINE = 10_000  # characters that are read, here-documents aside
END = 10**9  # the last line of a span that runs to the end of the file


_PIECE = r"""'[^']*'|"(?:[^"\\]|\\.)*"|\\."""
_TOKEN = regex(
    r"(?s)(?P<comment>#[^\n]*)|\\\n"
    r"|(?P<redirect>\d?[<>]&[\d-]|\d?<<<|\d?<<-?|[\d&]?>[>|]?|<)"
    r"|(?P<end>\|\||[;&|()`\n])"
    rf"""|(?P<word>(?:{_PIECE}|[^\s;&|()`<>'"\\])+)"""
)
_QUOTED = regex(f"(?s){_PIECE}")
_HERE_DOCUMENT = regex(r"""<<(?<!<<<)-?[ \t]*['"\\]?([A-Za-z_]\w*)[^\n]*""")
_ASSIGNMENT = regex(r"[A-Za-z_]\w*=")
_PREFIXES = {"!", "{", "}", "command", "do", "done", "elif", "else", "env", "fi", "if", "then", "time", "while"}
_SHELLS = {"bash", "dash", "sh", "zsh"}
_SED_PRINT = regex(r"(\d{1,9})(?:,(\$|\+?\d{1,9}))?p")

_OPENING = regex(r"\*\*\* (?:(?:Add|Update|Delete) File|(Move to)): ([^\t]+)|\+\+\+ (?:b/)?([^\t]+)")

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

REMINDER_OPENING = "This session changed files for "

# A host wraps its own words in a tag, such as <task-notification> or <system_reminder>.
_NOTICE = regex(
    r"(?s)<((?:[a-z]+[-_])+(?:notification|reminder)|(?:teammate|agent)-message|hook_(?:context|prompt))"
    r"(?: [^<>]{0,500})?>.*?(?:</\1>|\Z)"
    r"|--- Content from referenced files ---.*"  # Gemini CLI puts the attached files after the prompt
)
_ATTACHED = regex(r"""(?<![\w@./-])@(?:"([^"\n]+)"|((?:\\ |\S)+))""")
_LINES = regex(r"(.+?)(?:#L?|:)(\d{1,9})(?:-L?(\d{1,9}))?")


class ShellCommand(NamedTuple):
    program: str  # without its folder
    arguments: list[str]  # with the files that it reads through `<`
    outputs: list[str]  # the files that it writes through `>`
    spans: tuple[Span, ...] = ()  # the lines of its input that its pipeline prints, if it is known to be just those


def shell_commands(line: str) -> Iterator[ShellCommand]:
    words: list[str] = []
    outputs: list[str] = []
    pipeline: list[ShellCommand] = []
    redirect = ""
    for token in _TOKEN.finditer(_without_here_documents(line)[:LONGEST_LINE] + "\n"):
        if token["end"]:
            found = list(from_words(words, outputs))
            yield from found[:-1]  # those of a script, which do not feed each other
            pipeline += found[-1:]
            words, outputs = [], []
            if token["end"] != "|":
                yield from _narrowed(pipeline)
                pipeline = []
        elif token["word"] and redirect.endswith((">", ">|")):
            outputs.append(_unquoted(token["word"]))
        elif token["word"] and "<<" not in redirect:
            words.append(_unquoted(token["word"]))
        redirect = token["redirect"] or ""
    yield from _narrowed(pipeline)


def from_words(words: list[str], outputs: list[str]) -> Iterator[ShellCommand]:
    """Yield one command, or those of the script that it hands to a shell."""
    first = next((at for at, word in enumerate(words) if word not in _PREFIXES and not _ASSIGNMENT.match(word)), None)
    program, *arguments = [""] if first is None else words[first:]
    program = os.path.basename(program).removesuffix(".exe")
    if program in _SHELLS and len(arguments) > 1 and arguments[0].startswith("-") and arguments[0].endswith("c"):
        yield from shell_commands(arguments[1])
    elif program or outputs:
        yield ShellCommand(program, arguments, outputs, tuple(_printed_by_sed(arguments) if program == "sed" else ()))


def _narrowed(pipeline: list[ShellCommand]) -> list[ShellCommand]:
    """Give a command that prints a whole file the lines that a `sed` after it lets through."""
    if len(pipeline) < 2 or pipeline[0].program not in ("cat", "nl"):
        return pipeline
    return [pipeline[0]._replace(spans=pipeline[1].spans), *pipeline[1:]]


def _printed_by_sed(arguments: list[str]) -> list[Span]:
    if not {"-n", "-ne", "-nE", "-En", "--quiet"}.intersection(arguments):
        return []
    scripts = [word for flag, word in pairwise(arguments) if flag in ("-e", "-ne")]
    scripts = scripts or [word for word in arguments if not word.startswith("-")][:1]
    parts = [_SED_PRINT.fullmatch(part) for part in ";".join(scripts).replace(" ", "").split(";") if part]
    return [_sed_span(int(part[1]), part[2]) for part in parts if part] if all(parts) else []


def _sed_span(first: int, last: str | None) -> Span:
    if last == "$":
        return first, END
    return first, first + int(last) if last and last.startswith("+") else max(first, int(last or 0))


def _unquoted(word: str) -> str:
    def bare(piece: str) -> str:
        if not piece.startswith("\\"):
            return piece[1:-1]
        return piece if os.sep == "\\" else piece[1:]  # on Windows it parts folders

    return _QUOTED.sub(lambda piece: bare(piece[0]), word)


def _without_here_documents(line: str) -> str:
    kept = ""
    while len(kept) < LONGEST_LINE and (opening := _HERE_DOCUMENT.search(line)):
        kept += line[: opening.end()]
        closing = f"{line}\n".find(f"\n{opening[1]}\n", opening.end())
        line = "" if closing < 0 else line[closing + len(opening[1]) + 1 :]
    return kept + line


def patch_replacements(patch: str) -> dict[str, list[tuple[str, str]]]:
    """Return the old and the new text of each hunk, by file. Both hold the hunk's context, which places it."""
    files: dict[str, list[list[str]]] = {}
    hunks: list[list[str]] = []
    lines = patch.replace("\r\n", "\n").rstrip("\n").split("\n")
    for before, line, after in zip(["", *lines], lines, [*lines[1:], ""], strict=False):
        # A changed line that starts with `++ ` or `-- ` looks like one half of a diff's heading, but not like both.
        if (opening := _OPENING.match(line)) and (not opening[3] or before.startswith("--- ")):
            name = (opening[2] or opening[3]).strip()
            name = before[4:].partition("\t")[0].removeprefix("a/") if name == "/dev/null" else name
            hunks = files.setdefault(name, hunks if opening[1] else [])
            hunks.append([])
        elif line.startswith("@@"):
            hunks.append([])
        elif line[:1] not in " +-\\" or (line.startswith("--- ") and after.startswith("+++ ")):
            hunks = []  # what follows belongs to no file
        elif hunks:
            hunks[-1].append(line or " ")
    return {
        name: [(_side(hunk, " -"), _side(hunk, " +")) for hunk in found if any(line[0] in "+-" for line in hunk)]
        for name, found in files.items()
    }


def _side(hunk: list[str], marks: str) -> str:
    return "".join(f"{line[1:]}\n" for line in hunk if line[0] in marks)


class Mention(NamedTuple):
    """One file in a tool call or a prompt. A call that reads several parts of a file mentions it once for each."""

    path: str  # absolute, and not known to exist
    is_edit: bool = False
    lines: Span | None = None  # of a read; None for the whole file, or where the call does not say
    replacements: tuple[tuple[str, str], ...] = ()  # of an edit: old and new text; none where the call does not say


class ToolCall:
    """The files that one tool call read or changed, and whether it wrote a note or committed."""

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
            self._add_commands(shell_commands(command), command)
        elif words := _texts(command):
            self._add_commands(from_words(words, []), "\n".join(words))

    def _add(self, names: Iterable[str], **details: Any) -> None:
        paths = (os.path.join(self._folder, name) for name in names if name)
        self.mentions += [Mention(path, **details) for path in paths if _can_be_a_path(path)]

    def _add_patched(self, patch: str) -> None:
        for name, pairs in patch_replacements(patch).items():
            self._add([name], is_edit=True, replacements=tuple(pairs))

    def _add_commands(self, commands: Iterable[ShellCommand], line: str) -> None:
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

    def _add_git(self, command: ShellCommand, line: str) -> None:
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

    def _add_arguments(self, command: ShellCommand) -> None:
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


def _edits_in_place(command: ShellCommand) -> bool:
    if command.program in ("sed", "perl"):
        return any(map(_IN_PLACE.match, command.arguments))
    return command.program == "tee"


def own_words(prompt: str) -> str:
    """Return a prompt without the host's notices. Some hosts also send our reminder back as a prompt."""
    return "" if prompt.lstrip().startswith(REMINDER_OPENING) else _NOTICE.sub(" ", prompt).strip()


def attached(words: str, folder: Path) -> list[Mention]:
    """List the files that exist and are named as `@path`, `@"a path"` or `@path#L3-9`."""
    names = (quoted or bare.replace("\\ ", " ") for quoted, bare in _ATTACHED.findall(words))
    return [mention for name in dict.fromkeys(names) if (mention := _file_named(name, folder))][:MAX_FILES]


def _file_named(name: str, folder: Path) -> Mention | None:
    for spelling in (name, name.rstrip(".,;:!?)]}'\"`").removesuffix("'s")):
        if os.path.isfile(path := os.path.join(folder, spelling)):
            return Mention(path)
        if (part := _LINES.fullmatch(spelling)) and os.path.isfile(path := os.path.join(folder, part[1])):
            first = max(int(part[2]), 1)
            return Mention(path, lines=(first, max(first, int(part[3] or 0))))
    return None
