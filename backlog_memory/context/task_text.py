"""A task file's body, sorted into what someone needs in order to carry on with it."""

from collections.abc import Iterator
from typing import NamedTuple

from backlog_memory.base.lazy import regex
from backlog_memory.base.markdown import fence_ends
from backlog_memory.base.text import one_line, split_lines
from backlog_memory.memory.document import BULLET

_MARKER = regex(r"<!-- [A-Z_:]*?(BEGIN|END) -->\s*$")
_HEADING = regex(r"(#{1,6})[ \t]+(.*\S)")
_SCAFFOLDING = regex(r"(?:-{3,}|={3,}|<!--.*-->|created: [\d :-]+)\s*$")
_CHECKBOX = regex(r"(?:[-*+]|\d+[.)])[ \t]+\[([ xX])\][ \t]*")
_NUMBER = regex(r"^#\d+ +")
_SHORTEST_REPEAT = 40  # characters; a step such as "Run the tests" may well come twice

DESCRIPTION, CRITERIA, DONE, PLAN = "description", "acceptance criteria", "definition of done", "implementation plan"


class TaskPassage(NamedTuple):
    """A paragraph, a list item or a fenced block: the unit that a budget keeps or cuts."""

    section: str
    text: str
    after_blank: bool

    @property
    def is_ticked(self) -> bool:
        """With every box under it."""
        marks = _CHECKBOX.findall(self.text)
        return bool(marks) and " " not in marks

    @property
    def item(self) -> str:
        """The text without its bullet and its checkbox."""
        opening = _CHECKBOX.match(self.text) or BULLET.match(self.text)
        return self.text[opening.end() :] if opening else self.text

    @property
    def unnumbered(self) -> str:
        """Without Backlog.md's `#2` either, which a hosting site would link to an issue."""
        return _NUMBER.sub("", self.item)


class TaskText(NamedTuple):
    description: list[TaskPassage]
    unmet: list[TaskPassage]
    met: int
    not_done: list[TaskPassage]  # what is left of the Definition of Done
    plan: list[TaskPassage]
    notes: list[TaskPassage]  # every other section


def read(title: str, body: str) -> TaskText:
    """Whatever only repeats the title or an earlier passage is left out."""
    parts: dict[str, list[TaskPassage]] = {DESCRIPTION: [], CRITERIA: [], DONE: [], PLAN: [], "notes": []}
    said = {gist(title)}
    for passage in _passages(body):
        name = passage.section.lower() or DESCRIPTION
        part = next((known for known in parts if name.startswith(known)), "notes")
        if part == CRITERIA or gist(passage.item) not in said:
            parts[part].append(passage)
        if len(passage.item) >= _SHORTEST_REPEAT:
            said.add(gist(passage.item))
    criteria = [passage for passage in parts[CRITERIA] if _CHECKBOX.search(passage.text)] or parts[CRITERIA]
    return TaskText(
        parts[DESCRIPTION],
        [passage for passage in criteria if not passage.is_ticked],
        sum(passage.is_ticked for passage in criteria),
        [passage for passage in parts[DONE] if not passage.is_ticked],
        parts[PLAN],
        parts["notes"],
    )


def gist(text: str) -> str:
    """What two texts have in common if they say the same thing."""
    return one_line(text).strip("*.").casefold()


def _passages(body: str) -> Iterator[TaskPassage]:
    passage, after_blank = None, False
    for section, line in _lines(body):
        if not line.strip():
            after_blank = True
        elif passage and passage.section == section and _continues(line, after_blank=after_blank):
            gap = "\n\n" if after_blank else "\n"
            passage, after_blank = passage._replace(text=passage.text + gap + line), False
        else:
            if passage:
                yield passage
            passage, after_blank = TaskPassage(section, line, after_blank), False
    if passage:
        yield passage


def _continues(line: str, *, after_blank: bool) -> bool:
    return line[0] in " \t" or not (after_blank or BULLET.match(line))


def _lines(body: str) -> Iterator[tuple[str, str]]:
    """Each line with its section, and a fenced block as one line. Between Backlog.md's markers a heading is the
    writer's own, and becomes bold text, so that it cannot pass for one of the context's."""
    lines = split_lines(body.replace("\r\n", "\n"))
    fences = fence_ends(lines)
    section, is_marked, at = "", False, 0
    while at < len(lines):
        end = fences.get(at, at) + 1
        line, at = "".join(lines[at:end]).rstrip(), end
        if marker := _MARKER.match(line):
            is_marked = marker[1] == "BEGIN"
        elif heading := _HEADING.match(line):
            if len(heading[1]) == 2 and not is_marked:
                section = one_line(heading[2])
            else:
                yield from ((section, ""), (section, f"**{heading[2].strip('*')}**"))
        elif not _SCAFFOLDING.match(line):
            yield section, line
