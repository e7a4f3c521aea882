"""Whether a decision record holds, and which records it replaces or is replaced by. A new form is one row."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple
from urllib.parse import unquote

from backlog_memory.base import clock
from backlog_memory.base.patterns import regex
from backlog_memory.base.text import words_of

ENDED = ("superseded", "deprecated")
DECIDED = ("accepted", "rejected", *ENDED)
NAMES = (
    r"(?:current |adr |decision )?(?:status|state|statut|estado|stato|状态|狀態|ステータス|статус)(?: history| log)?"
)

# How the words for each status begin.
_WORDS = {
    "superseded": "super[sc]eded|replaced|ersetzt|remplacé|reemplazad|substitu[ií]d|已?被?(?:取代|替代)|置換",
    "deprecated": "deprecat|obsolet|retired|withdrawn|reverted|abandoned|veraltet|obsolèt|已?(?:弃用|废弃)|廃止",
    "rejected": "reject|declined|not accepted|abgelehnt|rejeté|rechazad|rejeitad|已?(?:拒绝|否决)|却下",
    "accepted": "accept|approv|adopt|decided|implement|active|amend|provisional|final|done|complete|agreed"
    "|akzeptiert|angenommen|acept|aceit|已?(?:通过|接受|采纳|完成)|承認",
    "proposed": "propos|draft|pending|wip\\b|vorgeschlagen|entwurf|propuest|提议|提案|讨论",
}
_STATUS_WORD = regex(
    "(?i)(?:" + "|".join(f"(?P<{name}>{words})" for name, words in _WORDS.items()) + r")\w*(?P<rest>.*)"
)
_NAME = regex(f"(?i){NAMES}")
_MARKS = regex(r"^(?:\[[xX]\]|\d+[.)] |[\W_])+")  # bullets, ticks, bold and emoji
_NUMBERED, _FIELD = regex(r"^\d\d?[.)] "), regex(r"[a-z][a-z ]{1,20}: ")
_STRUCK_OUT = regex(r"(?s)~~.*?~~")
DATE = regex(
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[/.]\d\d?[/.]\d{4}"
    r"|(?:\d\d? )?(?:Jan|Feb|Mar|Apr|May|Ju[nl]|Aug|Sep|Oct|Nov|Dec(?!id|lin))[a-z]*\.? (?:\d\d?, )?\d{4}"
)
_STATUS_FIELD = regex(rf"(?i)[\s*_|>#-]*{NAMES}[*_]*(?:\s*[:\uff1a|=]| [\u2013\u2014-] |  )[\s*_|]*(.+)")
_BANNER = regex(
    r"(?i)(?:>|:::|!!!|\*\*|[*_](?=\w)|\W{1,3} |(?=this |super[sc]eded by|replaced by))"
    r"[\W_]*(?:(?:note|warning|important|caution|update)\b[\W_]*)?(.*)"
)
_THIS_IS = regex(
    r"(?i)^(?:this (?:adr|decision|record|document|proposal) (?:is|was|has been)|now|later|then)(?: now)? "
)
_IN_TITLE = regex(r"[\[(]([^\])]+)[\])]|^(\w+):|(?: [\u2013\u2014-] )(\w+)$")
_CLAUSE_END = regex(r"[,;.] |\s(?:→|->|=>)\s|\s\|\s")
_ABOUT_THE_RECORD = regex(
    r"(?i)[\s*_\"]*(?:$|[(:.\d\u2013\u2014-]|(?:by|on|in|as of|since|with|see|per|durch|par|por)\b)"
)
_IN_PART = regex(r"(?i)\b(?:part(?:ial)?ly|in part|partial|parts? of|portions? of|sections? of|only)\b")
_REPLACES = regex(
    r"(?i)(?:^|[.;,(] ?)[\W_]*(?:this \w+ )?(?:super[sc]ed(?:es|ing)|replaces|obsoletes)\b((?:\d\. |\.\S|[^.;])*)"
)
_NAMED = regex(
    r"(?i)\]\((?:[^):]*/)?([^)/#:]+?)\.\w+(?:#[^)]*)?\)"  # a link to its file
    r"|(?:\b(?:adr|decision)s?[-_ #]*|^[\s*:]*(?:by[\s*]+)?|(?<=\d), |(?<=\d) and )(\d{1,5})(?![\d.]\d)"
)
_LINK_TEXT = regex(r"\[[^\]]*(?=\]\([^):]*\))")
_ASIDE = regex(r"\([^)]*\)")
_CONNECTING = frozenset(
    ["the", "and", "both", "our", "earlier", "previous", "decision", "decisions", "record", "made", "in", "of", "from"]
)
_SUPERSEDES = regex("(?i)super[sc]edes|replaces")

_LINKS = r"(?:super[sc]ede[sd]|replace[sd])(?: by)?"
# Other ways to say it, each with what the plain way would be.
_FORMS: tuple[tuple[re.Pattern[str], "str | Callable[[re.Match[str]], str]"], ...] = (
    (regex(r"(?i)</t[hd]>\s*<t[hd]\b[^>]*>"), " | "),
    (regex(r"(?i)(?:</?(?:table|thead|tbody|tr|t[hd])\b[^>]*>\s*)+"), "\n"),
    (regex(r"(?i)!\[[^\]]*\]\(\S*/badge/status-([a-z]+)\S*\)"), r"Status: \1"),
    (regex(r"(?<![~\w])~(\w[^~\n]*)~(?!~)"), r"~~\1~~"),
    (regex(r"(?<=\S)(?: [·•|] | +(?=\*\*))(?=[*_]*[A-Z][\w -]{1,20}[*_]*:)"), "\n"),  # several fields on a line
    (regex(r"(?m)^(?:\w+ [|/] )*\*\*(\w+)\*\*(?: [|/] \w+)*$"), r"**\1**"),  # a template's choices, one in bold
    (regex(rf"(?im)^[*_.]*({NAMES})[*_]*:?[*_]* *$"), r"## \1"),
    (
        regex(rf"(?im)^(?:#+ |[-*] )?[*_]*({_LINKS})[*_]*:?[*_]* *\n+((?: *(?:[-*] )?(?:\[|adr\W?\d).*\n)+)"),
        lambda listed: f"{listed[1]} {', '.join(listed[2].splitlines())}\n",
    ),
    (regex(rf"(?im)^[^\w\n]*{_LINKS}[*_ ]*[:|](?:[^\w\n]|n/?a|none|nothing|tbd|null)*$"), ""),  # left empty
)


class Status(NamedTuple):
    name: str  # one of `_WORDS`, the record's own first words, or empty if it has none
    successor: str = ""
    replaces: tuple[str, ...] = ()


def in_plain_forms(text: str) -> str:
    """Rewrite the ways in which a record's markdown may give its status into the few that `status_of` reads."""
    for form, replacement in _FORMS:
        text = form.sub(replacement, text)
    return text


def status_of(key: str, title: str, head: Sequence[str], section: Sequence[str]) -> Status:
    """Work a status out from the frontmatter's key, the title, the lines before the content, and a section on it."""
    head, section = _unstruck(head), _unstruck(section)
    fields = [
        field[1]
        for at, line in enumerate(head)
        if (field := _STATUS_FIELD.fullmatch(line)) and not _heads_columns(head, at)
    ]
    own = [_units([key]), [*fields, *_column(head, _NAME)], [*_column(section, _NAME)] or _units(section)]
    banners = [_THIS_IS.sub("", banner[1]) for line in _units(head) if (banner := _BANNER.fullmatch(line))]
    marks = ["deprecated" if title.startswith("~~") else "", *("".join(parts) for parts in _IN_TITLE.findall(title))]
    said = list(
        filter(None, [*(_latest(one, is_sure=True) for one in own), *(_latest([one]) for one in (*banners, *marks))])
    )
    # Whoever ends a record often says so in one place only.
    name, rest = next((one for one in said if one[0] in ENDED), said[0] if said else ("", ""))
    cells = (f"Supersedes {cell}" for cell in _column([*head, *section], _SUPERSEDES))
    lines = [*cells, *_units(head), *_units(section), key]
    old = (named[1] for line in lines if not _IN_PART.search(line) for named in _REPLACES.finditer(line))
    successor = "".join(_records_in(rest)[:1]) if name == "superseded" else ""
    return Status(name, successor, tuple(dict.fromkeys(name for text in old for name in _listed_in(text))))


def _latest(units: Sequence[str], *, is_sure: bool = False) -> tuple[str, str] | None:
    """Return the latest status in some lines, with the words after it. If `is_sure`, the first line holds one."""
    found = [one for at, unit in enumerate(units) for one in _statements(unit, is_sure=is_sure and not at)]
    if found and all(date for date, _, _ in found):
        found.sort(key=lambda one: one[0])
    if found:
        return found[-1][1:]
    words = words_of(DATE.sub("", units[0])) if is_sure and units and not _REPLACES.search(units[0]) else []
    return (" ".join(words[: 2 if words[0] in ("on", "in", "under") else 1]), "") if words else None


def _statements(unit: str, *, is_sure: bool) -> Iterator[tuple[float, str, str]]:
    """Yield the date, the status and the rest of each clause that gives one. The first that is prose ends them."""
    starts = [0, *(end.end() for end in _CLAUSE_END.finditer(_LINK_TEXT.sub(lambda text: "_" * len(text[0]), unit)))]
    for start, end in zip(starts, [*starts[1:], len(unit)], strict=True):
        clause = unit[start:end].rstrip(",;.→>=|- ")
        date, bare = DATE.search(clause), _THIS_IS.sub("", _MARKS.sub("", DATE.sub("", clause)))
        moment = clock.parse(date[0]) or 0 if date else 0
        if _IN_PART.search(clause) and any(
            word.startswith(("supers", "superc", "replac", "deprec")) for word in words_of(bare)
        ):
            yield moment, "accepted", ""
        elif (status := _STATUS_WORD.match(bare)) and (
            (is_sure and not start) or _ABOUT_THE_RECORD.match(status["rest"])
        ):
            yield moment, next(name for name in _WORDS if status[name]), status["rest"]
        elif bare:
            return


def _unstruck(lines: Sequence[str]) -> list[str]:
    """Leave out what is struck through, and the boxes that are not ticked."""
    return [line for line in _STRUCK_OUT.sub("", "\n".join(lines)).split("\n") if "[ ]" not in line[:8]]


def _units(lines: Sequence[str]) -> list[str]:
    """Join each line with those that it wraps into."""
    units: list[str] = []
    for previous, line in zip(["", *lines], lines, strict=False):
        goes_on = line.lstrip(" >")[:1].islower() and not _FIELD.match(line)
        if any(map(str.isalpha, previous)) and (goes_on or previous.endswith((" by", ","))):
            units[-1] += f" {line.strip(' >')}"
        elif any(map(str.isalpha, line)):
            units.append(_NUMBERED.sub("", line.strip()))
    return units


def _heads_columns(lines: Sequence[str], at: int) -> bool:
    """Tell the headings of a table from a row such as `| Status | Accepted |`."""
    cells = _cells(lines[at])
    return (
        len(cells) > 1
        and not any(_STATUS_WORD.match(_MARKS.sub("", cell)) for cell in cells)
        and "|" in "".join(lines[at + 1 : at + 3])
    )


def _column(lines: Sequence[str], heading: re.Pattern[str]) -> Iterator[str]:
    """Yield each cell under a column's heading, after the date in its row."""
    column = None
    for at, cells in enumerate(map(_cells, lines)):
        if len(cells) < 2 or (column is None and not _heads_columns(lines, at)):
            column = None if lines[at].strip() else column
        elif column is None:
            column = next((at for at, cell in enumerate(cells) if heading.fullmatch(cell.strip("*_ "))), None)
        elif cells[column:] and any(map(str.isalnum, cells[column])):
            yield " ".join([*DATE.findall(lines[at])[:1], cells[column]])


def _cells(line: str) -> list[str]:
    return [cell.strip() for cell in line.strip().strip("|").split("|")]


def _listed_in(text: str) -> list[str]:
    """List the records that some words open with, but not those that the sentence only goes on to mention."""
    text, end = DATE.sub("", _LINK_TEXT.sub("[", text)), 0
    for named in _NAMED.finditer(text):
        between = text[end : named.start()]
        if not (
            _CONNECTING.issuperset(words_of(_ASIDE.sub("", between))) or (end and between.rstrip("[ ").endswith(","))
        ):
            break
        end = named.end()
    return _records_in(text[:end])


def _records_in(text: str) -> list[str]:
    """List the records that some words name, by their files if they link to them and otherwise by their numbers."""
    named = _NAMED.findall(_LINK_TEXT.sub("[", text) if "](" in text else DATE.sub("", text))
    kind = "decision" if "decision-" in text.lower() else "adr"
    return [unquote(stem) or f"{kind}-{int(number)}" for stem, number in named]
