"""The simple commands in a shell command line. Nothing is run or expanded, so the result is a good guess."""

import os
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from backlog_memory.base.lazy import regex

LONGEST_LINE = 10_000  # characters that are read, here-documents aside
END = 10**9  # the last line of a span that runs to the end of the file

Span = tuple[int, int]  # the first and the last line, counted from 1; the last may lie beyond the file's end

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
_COUNT = regex(r"(?<!\S)(?:-n ?|--lines[= ]|-)(\+?\d{1,9})(?!\S)")
_POWERSHELL_COUNT = regex(r"(?i)(?<!\S)-(TotalCount|Head|First|Skip|Tail|Last) (\d{1,9})(?!\S)")
_WHOLE = [(1, END)]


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
        yield ShellCommand(program, arguments, outputs, tuple(_lines_printed(program, arguments)))


def _narrowed(pipeline: list[ShellCommand]) -> list[ShellCommand]:
    """Return a pipeline whose first command has just the lines that the later ones let through."""
    if len(pipeline) < 2:
        return pipeline
    spans = pipeline[0].spans
    for later in pipeline[1:]:
        if len(spans) != 1 or not later.spans:
            break
        first, last = spans[0]
        spans = tuple((first + a - 1, min(first + b - 1, last)) for a, b in later.spans if first + a - 1 <= last)
    return [pipeline[0]._replace(spans=spans), *pipeline[1:]]


def _lines_printed(program: str, arguments: list[str]) -> list[Span]:
    """List the lines of its input that a command prints, or none if that cannot be told without the input."""
    if program == "sed":
        return _printed_by_sed(arguments)
    if program in ("head", "tail"):
        return _printed_from_one_end(program, arguments)
    if program.lower() in ("get-content", "gc", "select-object", "select"):
        counts = {name.lower(): int(count) for name, count in _POWERSHELL_COUNT.findall(" ".join(arguments))}
        skipped, taken = counts.pop("skip", 0), min(counts.values(), default=END)
        return [] if counts.keys() & {"tail", "last"} or not taken else [(skipped + 1, min(skipped + taken, END))]
    return _WHOLE if program in ("cat", "nl") else []


def _printed_from_one_end(program: str, arguments: list[str]) -> list[Span]:
    found = _COUNT.search(" ".join(arguments))
    if program == "tail":
        return [(max(int(found[1]), 1), END)] if found and found[1].startswith("+") else []
    if not found:
        return [] if any(word.startswith("-") for word in arguments) else [(1, 10)]
    is_all_but = found[0] == f"-{found[1]}" and ("-n" in arguments or "-c" in arguments)  # as in `head -n -5`
    return [] if is_all_but or not int(found[1]) else [(1, int(found[1]))]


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
