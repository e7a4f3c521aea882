"""The answer of `why`, for a person to read."""

import sys
from collections.abc import Iterator
from typing import NamedTuple

from backlog_memory.base.text import one_line, printable
from backlog_memory.context.bullets import LABELS
from backlog_memory.recall.shelf import REUSED
from backlog_memory.recall.stories import Reason, WhyEntry
from backlog_memory.recall.why import Answer

_WIDEST = 110
_HANGING = 4
_COMMITS_SHOWN = 3


class _Line(NamedTuple):
    indent: int
    label: str = ""  # bold on a terminal
    text: str = ""
    aside: str = ""  # dim on a terminal


def show(answer: Answer) -> None:
    lines: list[_Line] = []
    for story in answer.stories:
        block = list(_story(answer, story))
        if lines and (len(block) > 1 or lines[-1].indent):
            lines.append(_Line(0))
        lines += block
    if sys.stdout.isatty():
        _draw(lines)
    else:
        sys.stdout.writelines(
            " " * indent + printable(" ".join(filter(None, parts))) + "\n" for indent, *parts in lines
        )


def _story(answer: Answer, story: WhyEntry) -> Iterator[_Line]:
    yield _Line(0, story.task_id, story.title, f"({', '.join(_facts(answer, story))})")
    for reason in story.notes:
        yield _Line(2, LABELS[reason.note.kind].strip(), one_line(reason.note.text), _provenance(reason, story))
    if story.notes or story.wrote_line:
        caution = "Possibly stale: later work has changed it. " if _is_all_stale(story) else ""
        yield _Line(2, aside=f"{caution}Read on: {_further_reading(story)}")


def _is_all_stale(story: WhyEntry) -> bool:
    return bool(story.notes) and all(reason.stale for reason in story.notes)


def _facts(answer: Answer, story: WhyEntry) -> list[str]:
    facts = [story.date or "undated"]
    if story.wrote_line:
        facts.append(f"wrote line {answer.line}")
    if story.share >= 0.005:
        facts.append(f"{story.share:.0%} of the {'changes' if answer.is_folder else 'lines'}")
    elif not story.commits:
        facts.append("names it")
    if story.commits and story.kind != "commit" and not (story.notes or story.wrote_line):
        facts.append(f"in {story.commits[0]}")
    return [*facts, REUSED] if story.reused else facts


def _provenance(reason: Reason, story: WhyEntry) -> str:
    note, marks = reason.note, []
    if note.date and note.date != story.date and note.source != "task":
        marks.append(note.date)
    if reason.superseded:
        marks.append("superseded")
    elif reason.stale and not _is_all_stale(story):
        marks.append("possibly stale")
    return f"({'; '.join(marks)}) [{note.ref}]" if marks else f"[{note.ref}]"


def _further_reading(story: WhyEntry) -> str:
    commits = f"git show {' '.join(story.commits[:_COMMITS_SHOWN])}" if story.commits else ""
    return ", ".join(filter(None, [story.path, commits]))


def _draw(lines: list[_Line]) -> None:
    """With a hanging indent. Where to read on stays on one line, so that it can be copied."""
    from rich.console import Console
    from rich.text import Text

    console = Console(highlight=False, soft_wrap=True)
    for line in lines:
        parts = ((line.label, "bold"), (line.text, ""), (line.aside, "dim"))
        text = Text(" ").join(Text(printable(part), style) for part, style in parts if part)
        width = max(min(console.width, _WIDEST) - line.indent - _HANGING, _HANGING)
        for at, row in enumerate(text.wrap(console, width) if line.text else [text]):
            row.rstrip()
            console.print(Text(" " * (line.indent + _HANGING if at else line.indent)) + row)
