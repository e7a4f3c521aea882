"""The answer of `why`, for a person to read."""

import sys
from collections.abc import Iterator
from typing import NamedTuple

from backlog_memory.base.text import one_line, printable
from backlog_memory.recall.about import REUSED, Found
from backlog_memory.recall.why import Answer, Story

_WIDEST = 110
_COMMITS_SHOWN = 3


class _Line(NamedTuple):
    indent: int
    label: str = ""  # bold on a terminal
    text: str = ""
    aside: str = ""  # dim on a terminal


def show(answer: Answer) -> None:
    lines = [line for story in answer.stories for line in _story(answer, story)][:-1]
    if sys.stdout.isatty():
        _draw(lines)
    else:
        sys.stdout.writelines(
            " " * indent + printable(" ".join(filter(None, parts))) + "\n" for indent, *parts in lines
        )


def _story(answer: Answer, story: Story) -> Iterator[_Line]:
    yield _Line(0, story.task_id, story.title, f"({', '.join(_facts(answer, story))})")
    for found in story.notes:
        yield _Line(2, f"{found.note.kind.capitalize()}:", one_line(found.note.text), _provenance(found, story))
    if story.notes or story.wrote_line:
        yield _Line(2, aside=f"Read on: {_further_reading(story)}")
    yield _Line(0)


def _facts(answer: Answer, story: Story) -> list[str]:
    facts = [story.date or "undated"]
    if story.wrote_line:
        facts.append(f"wrote line {answer.line}")
    if story.share >= 0.005:
        facts.append(f"{story.share:.0%} of the {'changes' if answer.is_folder else 'lines'}")
    elif not story.commits:
        facts.append("names it")
    return [*facts, REUSED] if story.reused else facts


def _provenance(found: Found, story: Story) -> str:
    marks = ["superseded" if found.superseded else "possibly stale" if found.stale else ""]
    if found.note.date != story.date and found.note.source != "task":
        marks.insert(0, found.note.date)
    remarks = ", ".join(filter(None, marks))
    return f"[{found.note.ref}] ({remarks})" if remarks else f"[{found.note.ref}]"


def _further_reading(story: Story) -> str:
    commits = f"git show {' '.join(story.commits[:_COMMITS_SHOWN])}" if story.commits else ""
    return ", ".join(filter(None, [story.path, commits]))


def _draw(lines: list[_Line]) -> None:
    from rich.console import Console
    from rich.padding import Padding
    from rich.text import Text

    console = Console(highlight=False)
    for indent, *parts in lines:
        styled = [Text(printable(part), style) for part, style in zip(parts, ("bold", "", "dim"), strict=True) if part]
        console.print(
            Padding(Text(" ").join(styled), (0, 0, 0, indent), expand=False), width=min(console.width, _WIDEST)
        )
