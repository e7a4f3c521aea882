"""The one parser of a task's body: its sections, and the passages in them."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from backlog_memory.base.patterns import regex
from backlog_memory.base.text import BULLET, fence_ends, one_line, split_lines

# `notes` is all that is written during and after the work: implementation notes, the final summary and comments.
Part = Literal["description", "criteria", "done", "plan", "notes", "other"]

_MARKED: dict[str, Part] = {
    "SECTION:DESCRIPTION": "description",
    "AC": "criteria",
    "DOD": "done",
    "SECTION:PLAN": "plan",
    "SECTION:NOTES": "notes",
    "SECTION:FINAL_SUMMARY": "notes",
    "COMMENTS": "notes",
}
_HEADED: dict[str, Part] = {
    "description": "description",
    "acceptance criteria": "criteria",
    "definition of done": "done",
    "implementation plan": "plan",
    "plan": "plan",
    "implementation notes": "notes",
    "notes": "notes",
    "final summary": "notes",
    "comments": "notes",
}
_BEGIN = regex(rf"<!-- ({'|'.join(_MARKED)}):BEGIN -->")
_HEADING = regex(r"(#{1,6})[ \t]+(.*\S)")
_SCAFFOLDING = regex(r"(?:-{3,}|={3,}|<!--.*-->|created: [\d :-]+)\s*$")
_CHECKBOX = regex(r"(?:[-*+]|\d+[.)])[ \t]+\[([ xX])\][ \t]*")


class TaskSection(NamedTuple):
    part: Part
    name: str  # its `##` heading
    text: str
    is_marked: bool = False  # it stands between Backlog.md's markers, where any heading is the writer's own


class TaskPassage(NamedTuple):
    """A paragraph, a list item with all that is nested in it, a fenced block, or a heading within a section."""

    part: Part
    section: str
    text: str  # a heading is bold text, so that it cannot pass for one of the page that it is shown on
    after_blank: bool
    is_heading: bool = False

    @property
    def checkboxes(self) -> list[bool]:
        """Whether each of its boxes is ticked."""
        return [mark != " " for mark in _CHECKBOX.findall(self.text)]

    @property
    def is_ticked(self) -> bool:
        return bool(self.checkboxes) and all(self.checkboxes)

    @property
    def item(self) -> str:
        """The text without its bullet and its checkbox."""
        opening = _CHECKBOX.match(self.text) or BULLET.match(self.text)
        return self.text[opening.end() :] if opening else self.text

    @property
    def unnumbered(self) -> str:
        """The item without Backlog.md's `#2`, which a hosting site would link to an issue."""
        return re.sub(r"^#\d+ +", "", self.item)


def sections(body: str) -> list[TaskSection]:
    """Split a body at Backlog.md's markers and, outside those, at its `##` headings."""
    found = [TaskSection("description", "", "")]
    for marked, text in _between_markers(body):
        if marked:
            found.append(TaskSection(marked, found[-1].name, text, is_marked=True))
        else:
            found += _under_headings(text, found[-1])
    return [section for section in found if section.text.strip()]


def description(body: str) -> str:
    """Return what stands between the description's markers, or under its heading, or else before any heading."""
    candidates = (section for section in sections(body) if section.part == "description")
    best = max(candidates, key=lambda section: (section.is_marked, bool(section.name)), default=None)
    return best.text.strip() if best else ""


def passages(body: str) -> list[TaskPassage]:
    return [passage for section in sections(body) for passage in _passages_in(section)]


def _between_markers(body: str) -> Iterator[tuple[Part | None, str]]:
    position, unclosed = 0, set()
    for begin in _BEGIN.finditer(body):
        if begin.start() < position or begin[1] in unclosed or body[begin.start() - 1 : begin.start()].strip():
            continue
        closing = f"<!-- {begin[1]}:END -->"
        if (end := body.find(closing, begin.end())) < 0:
            unclosed.add(begin[1])
            continue
        yield None, body[position : begin.start()]
        yield _MARKED[begin[1]], body[begin.end() : end]
        position = end + len(closing)
    yield None, body[position:]


def _under_headings(text: str, previous: TaskSection) -> Iterator[TaskSection]:
    """Split a text at its `##` headings.

    Older files have no markers, and there a heading that Backlog.md does not know may be part of the notes.
    """
    part: Part = "other" if previous.part == "notes" else previous.part
    name, lines = previous.name, list[str]()
    for line in _lines(text):
        if line.startswith("## ") and line[3:].strip():
            yield TaskSection(part, name, "\n".join(lines))
            name, lines = one_line(line[3:]), []
            part = _part_named(name) or ("notes" if part == "notes" else "other")
        else:
            lines.append(line)
    yield TaskSection(part, name, "\n".join(lines))


def _part_named(heading: str) -> Part | None:
    name = heading.partition("(")[0].strip(" :").lower()
    return _HEADED.get(name) or next(
        (part for known, part in _HEADED.items() if " " in known and name.startswith(known)), None
    )


def _lines(text: str) -> Iterator[str]:
    """Yield each line, and a fenced block as one."""
    lines = split_lines(text)
    fences, at = fence_ends(lines), 0
    while at < len(lines):
        end = fences.get(at, at) + 1
        yield "".join(lines[at:end]).rstrip()
        at = end


def _passages_in(section: TaskSection) -> Iterator[TaskPassage]:
    groups: list[tuple[list[str], bool, bool]] = []
    after_blank, is_open = True, False
    for line in _lines(section.text):
        if not line:
            after_blank = True
        elif heading := _HEADING.match(line):
            groups.append(([f"**{heading[2].strip('*')}**"], True, True))
            after_blank = is_open = False
        elif _SCAFFOLDING.match(line):
            is_open = False
        else:
            if is_open and (line[0] in " \t" or not (after_blank or BULLET.match(line))):
                groups[-1][0].extend(["", line] if after_blank else [line])
            else:
                groups.append(([line], after_blank, False))
            after_blank, is_open = False, True
    return (TaskPassage(section.part, section.name, "\n".join(lines), *flags) for lines, *flags in groups)
