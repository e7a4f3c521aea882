"""Secrets in the cells of a markdown table."""

import re
from collections.abc import Iterator

from backlog_memory.base.lazy import regex
from backlog_memory.base.text import split_lines
from backlog_memory.gate.finders import values
from backlog_memory.gate.finders.assignments import is_secret_for
from backlog_memory.gate.finders.rule import Span
from backlog_memory.gate.finders.vocabulary import PASSWORD, SUFFIX, TOKEN, mentions_a_credential

_CELL = regex(r"[^|]+")
_LABEL = regex(rf"(?i)({PASSWORD}|{TOKEN}){SUFFIX}(?: value| \(.{{1,30}}\))?[\s*`:]*$")
_RULER = regex(r"[\s|:-]*")


def tables(text: str, lowered: str) -> Iterator[Span]:
    """A cell is labelled by the heading of its column, or by the first cell of its row that names a secret."""
    if "|" not in text or not mentions_a_credential(lowered):
        return
    offset, columns, ruled = 0, None, False
    for line in split_lines(text):
        if "|" in line:
            cells = list(_CELL.finditer(line, line.index("|") if line.lstrip()[:1] in "|-" else 0))
            labels = [_LABEL.search(cell[0].strip()[-60:]) for cell in cells]
            ruled = ruled or bool(_RULER.fullmatch(line))
            if ruled or line.rstrip().endswith("|"):  # or else it is a shell's pipe
                yield from _labelled_cells(cells, labels, columns or [], offset)
            columns = labels if columns is None else columns
        else:
            columns, ruled = None, False
        offset += len(line)


def _labelled_cells(
    cells: list[re.Match[str]], labels: list[re.Match[str] | None], columns: list[re.Match[str] | None], offset: int
) -> Iterator[Span]:
    row_label = None
    for at, cell in enumerate(cells):
        label = (columns[at] if at < len(columns) else None) or row_label
        value = cell[0].strip().strip("`\"'").removeprefix("**").removesuffix("**")
        value = value.rpartition(" / ")[2].strip("`")  # of a user and a password
        if label and value and " " not in value and _fits_label(label, value):
            start = offset + cell.start() + cell[0].index(value)
            yield Span("table-secret", start, start + len(value))
        row_label = row_label or labels[at]


def _fits_label(label: re.Match[str], value: str) -> bool:
    if label.string.lower() == "pass":  # as likely a column of test results
        return values.is_surely_password(value)
    return is_secret_for(label[1], label.string[: label.start()], value)
