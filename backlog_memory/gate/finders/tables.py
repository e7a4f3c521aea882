"""Secrets in the cells of a table."""

import re
from collections.abc import Iterator

from backlog_memory.base.lazy import regex
from backlog_memory.gate.finders import passwords
from backlog_memory.gate.finders.assignments import is_secret_for
from backlog_memory.gate.finders.columns import Cell
from backlog_memory.gate.finders.passage import Passage, Span
from backlog_memory.gate.finders.triage import names_a_credential
from backlog_memory.gate.finders.vocabulary import PASSWORD, SUFFIX, TOKEN

_LABEL = regex(rf"(?i)({PASSWORD}|{TOKEN}){SUFFIX}(?: value| +\(.{{1,30}}\))?[\s*`:]*$")


def tables(passage: Passage) -> Iterator[Span]:
    """Find the secrets in tables.

    A cell is labelled by the heading of its column, or by the first cell of its row that names a secret.
    """
    for row in passage.rows:
        row_label = None
        for cell in row:
            label = _label(passage, cell.heading) or row_label
            value = _value(cell)
            if label and len(value.split()) == 1 and _fits_label(label, value):
                start = cell.start + cell.text.index(value)
                yield Span("table-secret", start, start + len(value))
            row_label = row_label or _label(passage, cell.text[-60:])


def _label(passage: Passage, words: str) -> re.Match[str] | None:
    words = passage.in_english(words).strip()
    return _LABEL.search(words) if names_a_credential(words) else None


def _value(cell: Cell) -> str:
    value = cell.text.removeprefix("**").removesuffix("**")
    return value.rpartition(" / ")[2].strip("`")  # of a user and a password


def _fits_label(label: re.Match[str], value: str) -> bool:
    if label.string.lower() == "pass":  # as likely a column of test results
        return passwords.is_likely(value)
    return is_secret_for(label[1], label.string[: label.start()], value)
