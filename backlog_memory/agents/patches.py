"""The files and hunks of a patch, in Codex's format or as a unified diff."""

from backlog_memory.base.lazy import regex

_OPENING = regex(r"\*\*\* (?:(?:Add|Update|Delete) File|(Move to)): ([^\t]+)|\+\+\+ (?:b/)?([^\t]+)")


def replacements(patch: str) -> dict[str, list[tuple[str, str]]]:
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
