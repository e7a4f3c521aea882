"""The markdown that tasks and memories share: bullets, and fenced code."""

from backlog_memory.base.lazy import regex

BULLET = regex(r"(?:[-*+]|\d{1,9}[.)])(?:[ \t]+|$)")
_FENCE = regex(r"(`{3,})[^`]*$|(~{3,})")


def fence_ends(lines: list[str]) -> dict[int, int]:
    """Return, for each line that opens a fence at the margin, the line that closes it.

    An unclosed fence is plain text.
    """
    fences = [
        (at, match[1] or match[2]) for at, line in enumerate(lines) if line[0] in "`~" and (match := _FENCE.match(line))
    ]
    ends: dict[int, int] = {}
    unclosed: dict[str, int] = {}  # the shortest fence of each kind for which the search has failed already
    resume = 0
    for index, (at, fence) in enumerate(fences):
        if at < resume or len(fence) >= unclosed.get(fence[0], len(fence) + 1):
            continue
        later = (fences[other] for other in range(index + 1, len(fences)))
        end = next((line for line, mark in later if mark.startswith(fence) and lines[line].strip() == mark), None)
        if end is None:
            unclosed[fence[0]] = len(fence)
        else:
            ends[at], resume = end, end + 1
    return ends


def fenced_lines(lines: list[str]) -> set[int]:
    """Return the positions of the lines of fenced code, with its fences. These may be indented."""
    ends = fence_ends([f"{line.strip()}\n" for line in lines])
    return {at for start, end in ends.items() for at in range(start, end + 1)}
