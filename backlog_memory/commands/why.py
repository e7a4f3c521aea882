"""`why`: the reasons behind a file, some lines or a folder."""

import sys
from collections.abc import Iterator
from typing import NamedTuple

from backlog_memory.backlog import usage
from backlog_memory.backlog.project import Project
from backlog_memory.base import console
from backlog_memory.base.text import counted, one_line, printable
from backlog_memory.commands.options import (
    FORMAT,
    LIMIT,
    Args,
    arg,
    command,
    flag,
    print_json,
    project_of,
    repo_path,
    split_place,
)
from backlog_memory.history import index
from backlog_memory.history.document_store import REUSED
from backlog_memory.notes.anchors import in_words
from backlog_memory.recall.about import Target
from backlog_memory.recall.why import Question, WhyAnswer, WhyEntry, WhyNote

_WIDEST = 110
_HANGING = 4
_COMMITS_SHOWN = 3


def why(project: Project, typed: str, limit: int = 10, *, with_ended: bool = False) -> WhyAnswer:
    target, here = Target(*split_place(project, typed)), repo_path(project, ".")
    answer = index.answer(project, lambda opened: Question(opened, target, here, with_ended=with_ended).answer(limit))
    usage.record(project, "why")
    return answer


def say_remarks(answer: WhyAnswer, *, counts_all: bool = False) -> None:
    """Say what the entries do not. Those beyond the limit are counted if they hold a written note."""
    for remark in answer.remarks:
        console.say(remark)
    if answer.more and (counts_all or answer.more_written):
        written = f", with {counted(answer.more_written, 'written note')}" if answer.more_written else ""
        console.say(f"\n{answer.more} more{written}; --limit {len(answer.entries) + answer.more} shows them all.")


class _Line(NamedTuple):
    indent: int
    label: str = ""  # bold on a terminal
    text: str = ""
    aside: str = ""  # dim on a terminal


def show(answer: WhyAnswer) -> None:
    lines: list[_Line] = []
    for entry in answer.entries:
        block = list(_entry(answer, entry))
        if lines and (len(block) > 1 or lines[-1].indent):
            lines.append(_Line(0))
        lines += block
    if sys.stdout.isatty():
        _draw(lines)
    else:
        sys.stdout.writelines(
            " " * indent + printable(" ".join(filter(None, parts))) + "\n" for indent, *parts in lines
        )


def _entry(answer: WhyAnswer, entry: WhyEntry) -> Iterator[_Line]:
    yield _Line(0, entry.task_id, entry.title, f"({', '.join(_facts(answer, entry))})")
    for reason in entry.notes:
        yield _Line(2, reason.note.label.strip(), _text(reason, entry), _provenance(reason, entry))
    if entry.body:
        yield _Line(2, text=entry.body)
    if entry.notes or entry.wrote_line:
        caution = "Possibly stale: its lines have been rewritten. " if _is_all_stale(entry) else ""
        yield _Line(2, aside=f"{caution}Read on: {_further_reading(entry)}")


def _text(reason: WhyNote, entry: WhyEntry) -> str:
    """Return a note as one line, without the commit's subject if that is the heading above it."""
    subject, dash, rest = (text := one_line(reason.note.text)).partition(" — ")
    return rest if dash and reason.note.inferred and entry.title.startswith(subject) else text


def _is_all_stale(entry: WhyEntry) -> bool:
    return bool(entry.notes) and all(reason.note.stale for reason in entry.notes)


def _facts(answer: WhyAnswer, entry: WhyEntry) -> list[str]:
    facts = [entry.date or "undated"]
    if entry.wrote_line:
        facts.append(f"changed {in_words(entry.wrote)}")
    if entry.share >= 0.005:
        facts.append(f"{entry.share:.0%} of the {'changes' if answer.is_folder else 'file'}")
    elif not entry.commits:
        facts.append("names it")
    if entry.commits and entry.path and not (entry.notes or entry.wrote_line):
        facts.append(f"in {entry.commits[0]}")
    return [*facts, REUSED] if entry.reused else facts


def _provenance(reason: WhyNote, entry: WhyEntry) -> str:
    note, marks = reason.note, [in_words(reason.note.lines)] if reason.note.lines else []
    if note.inferred:
        marks.append("inferred")
    if note.date and note.date != entry.date and not note.inferred:
        marks.append(note.date)
    if reason.ended:
        marks.append(reason.ended)
    elif reason.note.stale and not _is_all_stale(entry):
        marks.append("possibly stale")
    return f"({'; '.join(marks)}) [{note.ref}]" if marks else f"[{note.ref}]"


def _further_reading(entry: WhyEntry) -> str:
    commits = f"git show {' '.join(entry.commits[:_COMMITS_SHOWN])}" if entry.commits else ""
    return ", ".join(filter(None, [entry.path, entry.url, commits]))


def _draw(lines: list[_Line]) -> None:
    """Print lines with a hanging indent. Where to read on stays on one line, so that it can be copied."""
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


@command(
    "why",
    arg("path", "a file, some of its lines, or a folder", metavar="PATH[:LINE[-LINE]]"),
    flag("--all", "stale, superseded, reverted and retired notes too"),
    LIMIT,
    FORMAT,
)
def _why_command(args: Args) -> int:
    """Tell why a file or a line is as it is: the tasks and commits, and their reasons."""
    project = project_of(args, needs_backlog=False)
    answer = why(project, args.path, args.limit, with_ended=args.all)
    if args.format == "json":
        print_json([entry.as_json() for entry in answer.entries])
    else:
        show(answer)
        sys.stdout.flush()
    say_remarks(answer, counts_all=args.format == "text")
    return int(not answer.is_known)
