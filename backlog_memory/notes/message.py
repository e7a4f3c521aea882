"""The parts of a commit's message: its trailers and its prose."""

from collections.abc import Iterator
from typing import NamedTuple

from backlog_memory.base.lazy import regex
from backlog_memory.base.markdown import fenced_lines
from backlog_memory.base.text import one_line
from backlog_memory.notes import kinds

_TRAILER = regex(r"([ \t]*)([A-Za-z][A-Za-z-]{1,40}):[ \t]+(\S.*)")
_OURS = frozenset({*kinds.TRAILERS, "supersedes", "expires"})
_LOG_LEVELS = frozenset({"trace", "debug", "info", "error", "fatal"})
_REFERENCE = regex(
    r"(?i)[ \t]*(?:(?:fix(?:e[sd])?|close[sd]?|resolve[sd]?|updates|refs?|see|follow-up to) +[\w/.:-]*[#\d]\S*[ \t]*$"
    r"|\(cherry picked from |(?:\W{1,3} )?generated (?:with|by) |(?:author|date): |commit [0-9a-f]{40}"
    r"|reverts \S*#\d+$)"
)
_REVERTS = regex(r"(?im)^This reverts commit ([0-9a-f]{7,64})\b(?:,\s+reversing\s+changes made to \w+| \(.*\))?[.,]?")
_SQUASH = "Squashed commit of the following"

Block = list[tuple[str, str]]  # keys in lower case, and their values


class Message(NamedTuple):
    subject: str
    blocks: list[Block]  # each run of trailers. A squash leaves some in the middle, where git itself does not look.
    prose: str  # the body without trailers, references, and what git or a tool wrote


def parse(message: str) -> Message:
    subject, *lines = message.splitlines() or [""]
    if subject.startswith(_SQUASH) or any(line.startswith(_SQUASH) for line in lines[:3]):
        lines = [line.removeprefix("    ") for line in lines if not line.startswith(_SQUASH)]
    blocks = []
    for first, last, trailers in list(_runs(lines)):
        if not _is_pasted(trailers, lines[:first], is_last=not any(map(str.strip, lines[last:]))):
            blocks.append([(key.lower(), one_line(value)) for key, value in trailers])
            if any(key.lower() in _OURS or "-" in key or " " not in value.strip() for key, value in trailers):
                lines[first:last] = [""] * (last - first)
    prose = "\n".join("" if _REFERENCE.match(line) else line for line in lines)
    return Message(subject, blocks, _REVERTS.sub("", prose).strip("\n"))


def _runs(lines: list[str]) -> Iterator[tuple[int, int, Block]]:
    """Yield each run of `Key: value` lines, with where it begins and ends. Fenced code has none."""
    block: Block = []
    first = margin = 0
    fenced = fenced_lines(lines)
    for at, line in enumerate([*lines, ""]):
        trailer = None if at in fenced else _TRAILER.fullmatch(line)
        if trailer and trailer[2].islower() and at and lines[at - 1].strip() and not block:
            continue  # a sentence that was wrapped just before a word with a colon
        is_indented = len(line) - len(line.lstrip()) > margin
        if block and line.strip() and (is_indented or (not trailer and _runs_on(block[-1][0], line))):
            block[-1] = block[-1][0], f"{block[-1][1]} {line}"
        elif trailer:
            first, margin = first if block else at, len(trailer[1])
            block.append((trailer[2], trailer[3]))
        elif block:
            yield first, at, block
            block = []


def _runs_on(key: str, line: str) -> bool:
    """Tell whether a line continues a trailer.

    An editor or a hosting site wraps a long trailer without indenting the rest of it.
    """
    return key.lower() in kinds.TRAILERS and not line.lstrip().startswith(("* ", "- ", "---", "```", "(cherry picked"))


def _is_pasted(block: Block, before: list[str], *, is_last: bool) -> bool:
    """Tell whether lines that look like trailers are a log or some settings."""
    keys = [key for key, _ in block]
    if any(key[0].isupper() and not key.isupper() and key.lower() in _OURS for key in keys):
        return False
    is_announced = next((line for line in reversed(before) if line.strip()), "").rstrip().endswith(":")
    is_log = not _LOG_LEVELS.isdisjoint(map(str.lower, keys)) or ("WARN" in keys and not is_last)
    is_settings = all(" " not in value.strip() for key, value in block if key.lower() in kinds.TRAILERS)
    return is_announced or is_log or (is_settings and not kinds.TRAILERS.keys().isdisjoint(map(str.lower, keys)))
