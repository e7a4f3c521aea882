"""The second header that `merge=union` has left in a memory."""

from itertools import groupby

from backlog_memory.base.markdown import fenced_lines
from backlog_memory.base.text import split_lines
from backlog_memory.memory import header


def identities(text: str) -> list[header.Header]:
    """List the title and date of each task that has left header lines in this text."""
    heads = header.header_of(text) + without_second_header(text)[1]
    titles, dates = (header.values(heads, names) or [""] for names in (header.TITLE, header.TASK_CREATED))
    return [header.Header("", *pair) for pair in dict.fromkeys([(titles[0], dates[0]), (titles[-1], dates[-1])])]


def mixes_tasks(text: str) -> bool:
    """Tell whether a file has the headers of two tasks.

    Union also joins the headers of two different tasks. That evidence stays until `doctor --fix` parts them.
    """
    return len(identities(text)) > 1


def without_second_header(text: str) -> tuple[str, str]:
    """Return the text without the header lines that union left among its sections, and those lines."""
    head = header.header_of(text)
    body = text[len(head) :]
    if not header.values(head, header.UPDATED) or "\n**Last Updated**:" not in body:
        return text, ""
    lines = split_lines(body)
    fenced = fenced_lines(lines)
    kept, strays = list[str](), list[str]()
    for is_header, group in groupby(enumerate(lines), lambda pair: pair[0] not in fenced and _fits_a_header(pair[1])):
        run = [line for _, line in group]
        if is_header and any(line.startswith("**Last Updated**:") for line in run):
            strays += run
            run = ["\n"]
        kept += run
    return head + "".join(kept), "".join(strays)


def _fits_a_header(line: str) -> bool:
    field = header.field_of(line) if line.startswith(("**", "# ")) else None
    return field[0] in header.OWN_FIELDS if field else not line.strip()
