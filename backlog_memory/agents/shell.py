"""The simple commands in a shell command line. Nothing is run or expanded, so the result is a good guess."""

import os
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from backlog_memory.base.lazy import regex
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


class ShellCommand(NamedTuple):
    program: str  # without its folder
    arguments: list[str]  # with the files that it reads through `<`
    outputs: list[str]  # the files that it writes through `>`
    spans: tuple[Span, ...] = ()  # the lines of its input that its pipeline prints, if it is known to be just those


def commands(line: str) -> Iterator[ShellCommand]:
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
        yield from commands(arguments[1])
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
