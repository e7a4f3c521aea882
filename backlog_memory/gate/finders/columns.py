"""The cells of tables: markdown, CSV, TSV, and a command's aligned output."""

import re
from collections.abc import Iterator

from backlog_memory.base.text import split_lines

_SEPARATORS = ("\t", ";", ",", "  ")
_LONGEST_HEADING = 40


class Cell:
    def __init__(self, text: str, start: int, heading: str) -> None:
        self.text, self.start = text, start
        self.heading = heading  # empty in the first row


def rows(text: str) -> Iterator[list[Cell]]:
    offset, separator, headings = 0, "", [""]
    for line in split_lines(text):
        cells = _split(line, separator, offset) if separator and separator in line else []
        if separator and "---" in line and not line.strip("-+ \r\n"):
            pass  # a ruler under the headings
        elif cells and (separator == "|" or len(cells) == len(headings)):
            padded = headings + [""] * len(cells)
            yield [Cell(cell, start, heading) for (cell, start), heading in zip(cells, padded, strict=False)]
        elif separator := _separator_of_headings(line, text[offset + len(line) : offset + len(line) + 8]):
            cells = _split(line, separator, offset)
            headings = [cell[-_LONGEST_HEADING:] for cell, _ in cells]
            if separator == "|":  # such a row means something without a heading, too
                yield [Cell(cell, start, "") for cell, start in cells]
        offset += len(line)


def _separator_of_headings(line: str, following: str) -> str:
    if "|" in line:
        is_ruled = "--" in following or "-|" in following.replace(" ", "")
        is_names = all(name.strip().isidentifier() for name in line.split("|"))  # as sqlite3 and `psql -A` print them
        return "|" if is_ruled or is_names or line.rstrip().endswith("|") else ""  # or else it is a shell's pipe
    for separator in _SEPARATORS:
        names = line.strip().split(separator)
        if len(names) > 1 and all(len(name.split()) <= 3 and "=" not in name and ":" not in name for name in names):
            return separator
    return ""


def _split(line: str, separator: str, offset: int) -> list[tuple[str, int]]:
    """List each cell's text, without padding and quotes, and where it starts."""
    if separator == "  ":
        pattern = r"(\S+(?: \S+)*)"
    elif separator == "|":
        pattern = r"(?:^\s*(?:[->] )?\||^|\|)([^|]*)"
    else:
        pattern = rf'(?:^|{separator})( ?"[^"]*"|[^{separator}]*)'
    cells = []
    for field in re.finditer(pattern, line):
        cell = field[1].strip().strip("`\"'")
        cells.append((cell, offset + field.start(1) + field[1].index(cell)))
    return cells
