"""The lines above a memory's first section: whose memory it is, and when it was written."""

from typing import NamedTuple

from backlog_memory.backlog import ids
from backlog_memory.base import clock, grouped
from backlog_memory.base.patterns import regex
from backlog_memory.base.text import one_line, readable, split_lines, with_final_newline

# Our bold lines, and the frontmatter keys that flowspec uses for the same things.
CREATED = ("created",)
UPDATED = ("last updated", "updated")
TITLE = ("task",)
TASK_CREATED = ("task created",)
PARKED = ("parked",)
TASK_ID = ("task memory", "task_id")
OWN_FIELDS = (*CREATED, *UPDATED, *TITLE, *TASK_CREATED, *PARKED, *TASK_ID)

_FRONTMATTER = regex(r"\s*---[ \t]*\n(?:[^\n]*\n)*?---[ \t]*(?:\n|\Z)")
_FIELD = regex(r"((?:\*\*([^*\n]{1,40}?)(?:\*\*:|:\*\*)|# +((?i:Task Memory)):|([A-Za-z_][\w-]{0,40}):)[ \t]*)([^\n]*)")


class Header(NamedTuple):
    task_id: str = ""
    title: str = ""
    task_created: str = ""
    created: str = ""
    updated: str = ""
    parked: str | None = None  # the task's status at the time


def header_of(text: str) -> str:
    """Return a memory's frontmatter, the `#` heading, and the bold lines that follow it."""
    frontmatter = _FRONTMATTER.match(text)
    end = frontmatter.end() if frontmatter else 0
    may_be_title = False
    while line := _next_line(text, end):
        content, is_heading = line[0].strip(), line[0].startswith("# ")
        is_bold_field = content.startswith("**") and _FIELD.match(content)
        if not (is_heading or is_bold_field or (may_be_title and content[0] not in "#-*<")):
            break
        may_be_title = bool(is_heading and frontmatter and "task_id:" in frontmatter[0])
        end = line[1]
    return text[:end]


def _next_line(text: str, position: int) -> tuple[str, int] | None:
    """Return the next line that is not blank, and where it ends."""
    while position < len(text):
        end = text.find("\n", position) + 1 or len(text)
        if text[position:end].strip():
            return text[position:end], end
        position = end
    return None


def field_of(line: str) -> tuple[str, str] | None:
    """Return a header line's name, in lower case, and its value."""
    match = _FIELD.match(line)
    if not match:
        return None
    value = match[5].strip()
    return (match[2] or match[3] or match[4]).lower(), value.strip("'\"") if match[4] else value


def values(head: str, names: tuple[str, ...]) -> list[str]:
    return [field[1] for line in split_lines(head) if (field := field_of(line)) and field[0] in names]


def read(text: str) -> Header:
    lines = split_lines(readable(header_of(text)))
    fields = grouped(filter(None, map(field_of, lines)))

    def found(names: tuple[str, ...]) -> list[str]:
        return [value for name in names for value in fields.get(name, ())]

    bare_title = lines[-1] if "task_id" in fields and lines[-1][0] not in "#-*" else ""
    return Header(
        task_id=next(filter(None, map(ids.leading_id, found(TASK_ID))), "").lower(),
        title=one_line(next(iter(found(TITLE)), bare_title)),
        task_created=next(iter(found(TASK_CREATED)), ""),
        created=earliest(found(CREATED)),
        updated=latest(found(UPDATED)),
        parked=next(iter(found(PARKED)), None),
    )


def earliest(stamps: list[str]) -> str:
    return min(stamps, key=lambda stamp: (clock.parse(stamp) or float("inf"), stamp)) if stamps[1:] else "".join(stamps)


def latest(stamps: list[str]) -> str:
    return max(stamps, key=lambda stamp: (clock.parse(stamp) or 0, stamp)) if stamps[1:] else "".join(stamps)


def with_field(text: str, names: tuple[str, ...], value: str | None) -> str:
    """Change the value of the header lines with these names, or with None drop them. No line is added."""
    head = header_of(text)
    lines = split_lines(head)
    for at, line in enumerate(lines):
        if (field := field_of(line)) and field[0] in names and field[1] != value:
            lines[at] = "" if value is None else _with_value(line, field[1], value)
    return "".join(lines) + text[len(head) :]


def _with_value(line: str, old: str, new: str) -> str:
    if old:
        lead, _, rest = line.rpartition(old)
        return lead + new + rest
    return f"{line.rstrip()} {new}" + "\n" * line.endswith("\n")


def stamped(text: str, now: str) -> str:
    return with_field(text, UPDATED, now)


def notes_differ(one: str, other: str) -> bool:
    """Tell whether two versions of a memory differ in more than their headers and their white space."""
    return one[len(header_of(one)) :].split() != other[len(header_of(other)) :].split()


def with_id(text: str, task_id: str) -> str:
    old = read(text).task_id
    if not old or ids.key_of(old) == ids.key_of(task_id):
        return text
    head = header_of(text)
    lines = [
        _with_value(line, field[1], task_id + field[1][len(old) :])
        if (field := field_of(line)) and field[0] in TASK_ID
        else line
        for line in split_lines(head)
    ]
    return "".join(lines) + text[len(head) :]


def parked(text: str, status: str) -> str:
    text = unparked(text)
    head = header_of(text)
    # Beside the stamp, it would conflict with a new one on a hosting site.
    above, created, below = with_final_newline(head).partition("**Created**")
    return f"{above}**Parked**: {status or '-'}\n{created}{below}{text[len(head) :]}"


def unparked(text: str) -> str:
    return with_field(text, PARKED, None)


def same_task(one: Header, other: Header) -> bool:
    """Tell whether two memories are one task's: two of id, title and date agree, or without dates the id does."""
    same_id = not (one.task_id and other.task_id) or ids.key_of(one.task_id) == ids.key_of(other.task_id)
    same_title = one.title.casefold() == other.title.casefold()
    if not (one.task_created and other.task_created):
        return same_id or (same_title and bool(one.title) and one.created == other.created)
    return same_id + same_title + clock.same_time(one.task_created, other.task_created) >= 2
