"""The blocks of a memory that someone wrote, as opposed to a template's placeholders."""

import re
from typing import NamedTuple

from backlog_memory.base.lazy import regex
from backlog_memory.base.markdown import BULLET
from backlog_memory.base.text import one_line, readable, short_hash
from backlog_memory.memory.document import DATED, Document, parse

REJECTED, SUCCESS = "❌ Rejected", "✓ Success"

_EMPTY_LINE = regex(
    r"(?:(?:[-*+]|\d+[.)]) *)?(?:\[ \] *)?(?:\*\*[^*]{1,60}(?:\*\*:|:\*\*)|AC ?#?\d+:)? *"  # a bare bullet or label
    r"|[-*_]{3,}|[|: -]+|`{3}\w*|#{3,6} .*|# Task Memory:.*|\*Imported from .*\*"
    r"|.{0,20}[Aa]s an?\W{1,3}\[[\w /]{1,30}\].*|.{0,8}(?:I want|[Ss]o that).{0,6}\[[\w /]{1,30}\]\W{0,3}"
)
_STOCK_CHECKBOX = regex(
    r"(?i)- \[ \] (?=.*(?:tests?|testing|documentation|docs|review(?:ed)?|verified|identified|implemented|reproduced"
    r"|regression|added|updated|written|passing|complete)\b)[a-z /-]{1,45}"
)
_RESULT = regex(r"(?im)^\W{0,4}Result\W{1,6}(?:❌|rejected|failed)")
_LINK = regex(r"\n[ \t]*(About|Supersedes): (.+)")
_CITED = regex(r"`([^`\n]+)`(?: \(code((?: [a-z]{4})+)\))?")


class Entry(NamedTuple):
    section: str
    raw: str  # as in the file
    text: str  # without the bullet, the indent and placeholder lines
    is_twin: bool = False  # an earlier section has the same text

    @property
    def hash(self) -> str:
        return short_hash(one_line(self.raw) + (f"\n{self.section}" if self.is_twin else ""))

    @property
    def unstruck(self) -> "Entry":
        return (
            self._replace(raw=self.raw.replace("~~", ""), text=self.text.replace("~~", "")) if self.superseded else self
        )

    @property
    def time(self) -> str:
        return time_of(self.raw)

    @property
    def note(self) -> str:
        """The text without its time."""
        dated = DATED.match("- " + self.text)
        return self.text[dated.end() - 2 :] if dated and self.time else self.text

    @property
    def superseded(self) -> bool:
        first = self.text.partition("\n")[0].lstrip("# ").rstrip()
        return first.startswith("~~") and first.endswith("~~") and len(first) > 4

    @property
    def rejected(self) -> bool:
        return bool(_RESULT.search(self.text))


def time_of(raw: str) -> str:
    dated = DATED.match(raw)
    return dated[1].replace("T", " ") if dated else ""


def entries_of(text: str) -> list[Entry]:
    document = parse(text)
    found = (entry_of(document, section.name, block.text) for section in document.sections for block in section.blocks)
    entries, first_in = [], dict[str, str]()
    for entry in filter(None, found):
        is_twin = first_in.setdefault(one_line(entry.unstruck.raw), entry.section) != entry.section
        entries.append(entry._replace(is_twin=True) if is_twin else entry)
    return entries


def entry_of(document: Document, section: str, raw: str) -> Entry | None:
    text = readable(raw).strip("\n")
    if not DATED.match(text) and not text.startswith("### Approach:"):
        text = _without_placeholders(text, from_flowspec_template="\ntemplate:" in document.header)
    if bullet := BULLET.match(text):
        text = re.sub(r"\n {1,2}", "\n", text[bullet.end() :])
    return Entry(section, raw, text.rstrip()) if text.strip() else None


def _without_placeholders(text: str, *, from_flowspec_template: bool) -> str:
    lines = _without_comments(text).split("\n")
    empty = [
        len(line) < 200
        and bool(_EMPTY_LINE.fullmatch(line.strip()) or (from_flowspec_template and _STOCK_CHECKBOX.fullmatch(line)))
        for line in lines
    ]
    for at in range(1, len(lines)):
        if lines[at].startswith("|") and empty[at] and "--" in lines[at]:
            empty[at - 1] = True  # a table's heading says nothing without rows
    if all(empty):
        # A heading that stands alone is a note, unless it is one of a template's prompts.
        return text if text.startswith("###") and len(lines) == 1 and len(text.split()) > 7 else ""
    kept = [line for line in lines if not (BULLET.match(line) and _EMPTY_LINE.fullmatch(line[:200].strip()))]
    return re.sub(r"\n{3,}", "\n\n", "\n".join(kept)).strip("\n")


def _without_comments(text: str) -> str:
    """Strip a template's comments.

    Comments that open a line are a template's hints. One inside a line, such as a pragma, is the writer's.
    """
    first, *others = ("\n" + text).split("\n<!--")
    rests = (part.partition("-->")[2] if "-->" in part else "\n<!--" + part for part in others)
    return "".join([first, *rests]).removeprefix("\n")


def split_links(written: str) -> tuple[str, list[tuple[str, str]], list[str]]:
    """Split an entry into its text, each path and its marks on the `About:` line, and the refs that it supersedes."""
    links = [line for line in _LINK.finditer(written) if _is_link(line[1], line[2])]
    if not links:
        return written, [], []
    return (
        _LINK.sub(lambda line: "" if _is_link(line[1], line[2]) else line[0], written),
        [cited for link in links if link[1] == "About" for cited in _CITED.findall(link[2])],
        [ref.strip("` \t") for link in links if link[1] == "Supersedes" for ref in link[2].split(",")],
    )


def _is_link(name: str, value: str) -> bool:
    """Tell whether a line is one of ours. Someone's own "About: five minutes" is text."""
    if name == "About":
        return not _CITED.sub("", value).strip(", \t")
    return all(len(ref.split()) == 1 for ref in value.split(","))
