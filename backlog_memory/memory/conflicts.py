"""Git's conflict markers in a memory."""

from typing import NamedTuple

from backlog_memory.base.lazy import regex
from backlog_memory.base.markdown import fence_ends
from backlog_memory.base.text import split_lines, with_final_newline

_MARKER = regex(r"(<{7,}|>{7,}|\|{7,})(?: (.*?))?\s*$|(={7,})\s*$")


class Conflict(NamedTuple):
    first_line: int
    last_line: int
    ours: str
    theirs: str


def find(text: str) -> list[Conflict]:
    """Find whole conflicts, and markers left over from one. An underline, or an example in a code fence, is neither."""
    if "<<<<<<<" not in text and ">>>>>>>" not in text:
        return []
    lines = split_lines(text)
    fences, found, at = fence_ends(lines), [], 0
    while at < len(lines):
        marker = _MARKER.match(lines[at])
        if marker and lines[at][0] == "<":
            found.append(_conflict_from(lines, at))
            at = found[-1].last_line - 1
        elif marker and lines[at][0] == ">" and marker[2]:
            found.append(Conflict(at + 1, at + 1, "", ""))
        at = fences.get(at, at) + 1
    return found


def _conflict_from(lines: list[str], start: int) -> Conflict:
    sides: dict[str, list[str]] = {"<": [], "|": [], "=": []}
    side = "<"
    for at in range(start + 1, len(lines)):
        mark = lines[at][0] if _MARKER.match(lines[at]) else ""
        if mark == "<":
            break
        if mark == ">":
            return Conflict(start + 1, at + 1, "".join(sides["<"]), "".join(sides["="]))
        if mark and side != "=":
            side = mark
        else:
            sides[side].append(lines[at])
    return Conflict(start + 1, start + 1, "", "")


def without_markers(text: str, *, keep_sides: bool = True) -> str:
    lines = split_lines(text)
    for conflict in reversed(find(text)):
        lines[conflict.first_line - 1 : conflict.last_line] = [conflict.ours, conflict.theirs] if keep_sides else []
    return "".join(lines)


def marked(ours: str, theirs: str, size: int = 7) -> str:
    return (
        f"{'<' * size} ours\n{with_final_newline(ours)}{'=' * size}\n{with_final_newline(theirs)}{'>' * size} theirs\n"
    )
