"""The simple commands in a shell command line. Nothing is run or expanded, so the result is a good guess."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from backlog_memory.base.lazy import regex

LONGEST_LINE = 10_000  # characters that are read, here-documents aside

_PIECE = r"""'[^']*'|"(?:[^"\\]|\\.)*"|\\."""
_TOKEN = regex(
    r"(?s)(?P<comment>#[^\n]*)|\\\n"
    r"|(?P<redirect>\d?[<>]&[\d-]|\d?<<<|\d?<<-?|[\d&]?>[>|]?|<)"
    r"|(?P<end>[;&|()`\n])"
    rf"""|(?P<word>(?:{_PIECE}|[^\s;&|()`<>'"\\])+)"""
)
_QUOTED = regex(f"(?s){_PIECE}")
_HERE_DOCUMENT = regex(r"""<<(?<!<<<)-?[ \t]*['"\\]?([A-Za-z_]\w*)[^\n]*""")
_ASSIGNMENT = regex(r"[A-Za-z_]\w*=")
_PREFIXES = {"!", "{", "}", "command", "do", "done", "elif", "else", "env", "fi", "if", "then", "time", "while"}
_SHELLS = {"bash", "dash", "sh", "zsh"}


class ShellCommand(NamedTuple):
    program: str  # without its folder
    arguments: list[str]  # with the files that it reads through `<`
    outputs: list[str]  # the files that it writes through `>`


def commands(line: str) -> Iterator[ShellCommand]:
    words: list[str] = []
    outputs: list[str] = []
    redirect = ""
    for token in _TOKEN.finditer(_without_here_documents(line)[:LONGEST_LINE] + "\n"):
        if token["end"]:
            yield from from_words(words, outputs)
            words, outputs = [], []
        elif token["word"] and redirect.endswith((">", ">|")):
            outputs.append(_unquoted(token["word"]))
        elif token["word"] and "<<" not in redirect:
            words.append(_unquoted(token["word"]))
        redirect = token["redirect"] or ""


def from_words(words: list[str], outputs: list[str]) -> Iterator[ShellCommand]:
    """Yield one command, or those of the script that it hands to a shell."""
    first = next((at for at, word in enumerate(words) if word not in _PREFIXES and not _ASSIGNMENT.match(word)), None)
    program, *arguments = [""] if first is None else words[first:]
    program = os.path.basename(program)
    if program in _SHELLS and len(arguments) > 1 and arguments[0].startswith("-") and arguments[0].endswith("c"):
        yield from commands(arguments[1])
    elif program or outputs:
        yield ShellCommand(program, arguments, outputs)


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
