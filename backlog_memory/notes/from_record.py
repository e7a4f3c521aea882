"""Reading a decision record: its status, the decision, and each option that lost. A new form is one row."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple
from urllib.parse import unquote

from backlog_memory.backlog import record_names
from backlog_memory.backlog.project import Project
from backlog_memory.base import clock, frontmatter
from backlog_memory.base.patterns import regex
from backlog_memory.base.text import BULLET, STOP_WORDS, short_hash, shorten, words_of
from backlog_memory.notes import prose
from backlog_memory.notes.anchors import Anchor, citations
from backlog_memory.notes.note import Contents, Note

_UNDERLINED = regex(r"(?m)(?:\A|(?<=\n\n))(?:([=*#~^+-])\1{2,}\n)?[ \t]*([^\s#|>*+=`-].*)\n([=*#~^+-])\3{2,}[ \t]*$")
_FORMS = {
    ".rst": (
        (regex(r"(?m)^\.\. (?:note|warning|attention|important|caution|admonition)::"), ">"),
        (regex(r"(?m)^\.\. .*(?:\n(?:[ \t]+.*)?$)*|(?<=:):\n(?:\n[ \t]+.*|\n$)+"), "\n"),  # directives and code
        (regex(r"(?::\w+:)?`([^`<]+?)\s*<([^`>]+)>`_{0,2}"), r"[\1](\2)"),
        (regex(r"(?::\w+:`([^`]+)`|`([^`]+)`_{1,2})"), r"\1\2"),
        (regex(r"``"), "`"),
        (regex(r"(?m)^:([\w -]+):(?= )"), r"\1:"),
    ),
    ".adoc": (
        (regex(r"(?m)^(?:-{4,}|\.{4,})$"), "```"),
        (regex(r"(?m)^(=+) "), lambda heading: "#" * len(heading[1]) + " "),
        (regex(r"\[\.?line-through\]#+([^#]+)#+"), r"~~\1~~"),
        (regex(r"(?:link:|xref:|(?=https?://))([^\s\[]+)\[([^\]]*)\]"), r"[\2](\1)"),
        (regex(r"(?m)^(?:NOTE|WARNING|IMPORTANT|CAUTION): "), "> "),
        (regex(r"(?m)^:(status|date|supersedes):|^(\w+)::(?= )"), r"\1\2:"),
        (regex(r"(?m)^(?::[\w-]+:.*|//.*|\[[^\]]*\]|\|===|={4,})$"), ""),
    ),
}
_STRUCK = regex(r"(?i)</?(?:s|del|strike)>")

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
    "accepted": "accept|approv|adopt|decided|implement|active|amend|provisional|final|done|complete"
    "|akzeptiert|angenommen|acept|aceit|已?(?:通过|接受|采纳|完成)|承認",
    "proposed": "propos|draft|pending|wip\\b|vorgeschlagen|entwurf|propuest|提议|提案|讨论",
}
_STATUS_WORD = regex(
    "(?i)(?:" + "|".join(f"(?P<{name}>{words})" for name, words in _WORDS.items()) + r")\w*(?P<rest>.*)"
)
_NAME = regex(f"(?i){NAMES}")
_MARKS = regex(r"^(?:\[[xX]\]|\d+[.)] |[\W_])+")  # bullets, ticks, bold and emoji
_STRUCK_OUT = regex(r"(?s)~~.*?~~")
_STATUS_DATE = regex(
    r"\d{4}[-/.]\d\d?[-/.]\d\d?"
    r"|(?:\d\d? )?(?:Jan|Feb|Mar|Apr|May|Ju[nl]|Aug|Sep|Oct|Nov|Dec(?!id|lin))[a-z]*\.? (?:\d\d?, )?\d{4}"
)
_STATUS_FIELD = regex(rf"(?i)[\s*_|>#-]*{NAMES}[\s*_]*[:\uff1a|][\s*_|]*(.+)")
_BANNER = regex(r"(?i)(?:>|:::|!!!|\*\*|\W{1,3} )[\W_]*(?:(?:note|warning|important|caution|update)\b[\W_]*)?(.*)")
_THIS_IS = regex(
    r"(?i)^(?:this (?:adr|decision|record|document|proposal) (?:is|was|has been)|now|later|then)(?: now)? "
)
_IN_TITLE = regex(r"[\[(]([^\])]+)[\])]|^(\w+):|(?: [\u2013\u2014-] )(\w+)$")
_CLAUSE_END = regex(r"[,;.] |\s(?:→|->|=>)\s|\s\|\s")
_ABOUT_THE_RECORD = regex(
    r"(?i)[\s*_]*(?:$|[(:.\d\u2013\u2014-]|(?:by|on|in|as of|since|with|see|per|durch|par|por)\b)"
)
_IN_PART = regex(r"(?i)\b(?:part(?:ial)?ly|in part|partial|parts? of|portions? of|sections? of|only)\b")
_REPLACES = regex(
    r"(?i)(?:^|[.;,(] ?)[\W_]*(?:this \w+ )?(?:super[sc]edes|replaces|obsoletes)\b((?:\d\. |\.\S|[^.;])*)"
)
_NAMED = regex(
    r"(?i)\]\((?:[^):]*/)?([^)/#:]+?)\.\w+(?:#[^)]*)?\)"  # a link to its file
    r"|(?:\b(?:adr|decision)s?[-_ #]*|^[\s*:]*(?:by[\s*]+)?|(?<=\d), |(?<=\d) and )(\d{1,5})(?![\d.]\d)"
)
_LINK_TEXT = regex(r"\[[^\]]*(?=\]\([^):]*\))")

_DECISION_CHARS, _OPTION_CHARS = 450, 300
_MAX_OPTIONS = 8
_OPTION_STRENGTH = 0.6  # the decision comes first

_NO_RECORD = regex(r"(?i)(?:readme|index|toc|changelog|contributing|_.*|(?:.*[-_.]|0+-)?template|0+-template.*)")
_HEADING = regex(r"(#{1,6})[ \t]+(.*?)[ \t#]*")
_NUMBERING = regex(r"(?i)^(?:adr[-_ ]?\d+|decision-\d+|\d+(?:\.\d+)*(?=[.:)]| -))[\s.:)\u2013\u2014-]*")
_DATE = regex(r"(?im)^[\s*|>-]*date[\s*]*[:|][\s*|]*(.{1,10})|^\|.*?(\d{4}-\d\d-\d\d)")
_STATUS = regex(rf"(?i){NAMES}(?: *[:\u2013-] *(.+))?")
_CONTENT = regex(r"(?i)context|problem|background|decision|summary|consequences|kontext")
_FIELD = regex(r"[\s*_>-]*[\w -]{2,20}[*_]*:[*_]* \S.{0,60}|\W*\d{4}-\d\d-\d\d\W*")
_LINK = regex(r"!?\[([^\]]*)\]\([^)]*\)")
_COMMENT = regex(r"(?s)<!--.*?-->")
_PLACEHOLDER = regex(r"(?i)[\[{<].*[\]}>]|(?:number\W+)?title")
_DECISION = regex(
    r"(?:the |our )?(?:decision|outcome|resolution)(?: outcome| made| summary)?s?"
    r"|entscheidung|d[ée]cisi[oó]n|decis[aã]o|决策|決定"
)
_OPTIONS = regex(r"(?:(?:considered|rejected|other) )?(?:options|alternatives)(?: (?:considered|rejected|evaluated))?")
_CHOSEN = regex(r"(?i)chosen option\W*(.+?)(?:\Wbecause\b(?! \W)|$)")
_AGAINST = regex(r"(?i)(?:bad, because|cons?\W*:|(?:why )?rejected(?: because|\W*:))[\s*]*")
_OPTION_NUMBER = regex(r"(?i)^\W*(?:option|alternative|approach) (\d{1,2}|[a-z])\b(?:\*\*|[\s.:)\u2013\u2014-])*")
_IS_CHOSEN = regex(r"(?i)[^\w\s] *(?:chosen|selected|accepted|adopted|recommended)\b|\u2705")
_IS_REJECTED = regex(r"(?i) *[^\w\s`][\W_]*rejected\W*$")
_BEFORE_WHY = regex(r"[.:] | [\u2013\u2014-] ")


def as_markdown(name: str, text: str) -> str:
    suffix = name[name.rfind(".") :].lower().replace(".asciidoc", ".adoc")
    text = text.replace("\xa0", " ")
    for form, replacement in _FORMS.get(suffix, ()):
        text = form.sub(replacement, text)
    # In reStructuredText, a style of underlining has the level at which it first comes up.
    styles: list[tuple[str | None, str]] = [] if suffix == ".rst" else [(None, "="), (None, "-")]

    def heading(found: re.Match[str]) -> str:
        styles.extend([(found[1], found[3])] if suffix == ".rst" and (found[1], found[3]) not in styles else [])
        return (
            f"{'#' * (styles.index((found[1], found[3])) + 1)} {found[2]}"
            if (found[1], found[3]) in styles
            else found[0]
        )

    return _STRUCK.sub("~~", text if suffix == ".adoc" else _UNDERLINED.sub(heading, text.lstrip("\n")))


class Status(NamedTuple):
    name: str  # one of `_WORDS`, the record's own first words, or empty if it has none
    successor: str = ""
    replaces: tuple[str, ...] = ()


def status_of(key: str, title: str, head: Sequence[str], section: Sequence[str], replaces: str = "") -> Status:
    """Work a status out from the frontmatter's key, the title, the lines before the content, and a section on it."""
    head, section = _unstruck(head), _unstruck(section)
    fields = [
        field[1]
        for at, line in enumerate(head)
        if (field := _STATUS_FIELD.fullmatch(line)) and not _heads_columns(head, at)
    ]
    own = [_units([key]), [*fields, *_column(head)], [*_column(section)] or _units(section)]
    banners = [_THIS_IS.sub("", banner[1]) for line in _units(head) if (banner := _BANNER.fullmatch(line))]
    marks = ["deprecated" if title.startswith("~~") else "", *("".join(parts) for parts in _IN_TITLE.findall(title))]
    said = list(
        filter(None, [*(_latest(one, is_sure=True) for one in own), *(_latest([one]) for one in (*banners, *marks))])
    )
    # Whoever ends a record often says so in one place only.
    name, rest = next((one for one in said if one[0] in ENDED), said[0] if said else ("", ""))
    lines = [f"Supersedes {replaces}", *_units(head), *_units(section), key]
    old = (named[1] for line in lines if not _IN_PART.search(line) for named in _REPLACES.finditer(line))
    successor = "".join(_records_in(rest)[:1]) if name == "superseded" else ""
    return Status(name, successor, tuple(dict.fromkeys(name for text in old for name in _records_in(text))))


def _latest(units: Sequence[str], *, is_sure: bool = False) -> tuple[str, str] | None:
    """Return the latest status in some lines, with the words after it. If `is_sure`, the first line holds one."""
    found = [one for at, unit in enumerate(units) for one in _statements(unit, is_sure=is_sure and not at)]
    if found and all(date for date, _, _ in found):
        found.sort(key=lambda one: one[0])
    if found:
        return found[-1][1:]
    words = words_of(_STATUS_DATE.sub("", units[0])) if is_sure and units and not _REPLACES.search(units[0]) else []
    return (" ".join(words[: 2 if words[0] in ("on", "in", "under") else 1]), "") if words else None


def _statements(unit: str, *, is_sure: bool) -> Iterator[tuple[float, str, str]]:
    """Yield the date, the status and the rest of each clause that gives one. The first that is prose ends them."""
    starts = [0, *(end.end() for end in _CLAUSE_END.finditer(_LINK_TEXT.sub(lambda text: "_" * len(text[0]), unit)))]
    for start, end in zip(starts, [*starts[1:], len(unit)], strict=True):
        clause = unit[start:end].rstrip(",;.→>=|- ")
        date, bare = _STATUS_DATE.search(clause), _THIS_IS.sub("", _MARKS.sub("", _STATUS_DATE.sub("", clause)))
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
        if previous.strip(" >") and (
            line.lstrip(" >")[:1].islower() or previous.endswith((" by", ",")) or previous == ">"
        ):
            units[-1] += f" {line.strip(' >')}"
        elif any(map(str.isalpha, line)) or line.startswith(">"):
            units.append(line.strip())
    return [unit for unit in units if any(map(str.isalpha, unit))]


def _heads_columns(lines: Sequence[str], at: int) -> bool:
    """Tell the headings of a table from a row such as `| Status | Accepted |`."""
    cells = _cells(lines[at])
    return (
        len(cells) > 1
        and not any(_STATUS_WORD.match(_MARKS.sub("", cell)) for cell in cells)
        and "|" in "".join(lines[at + 1 : at + 2])
    )


def _column(lines: Sequence[str]) -> Iterator[str]:
    """Yield each cell under a column heading for the status, after the date in its row."""
    column = None
    for at, cells in enumerate(map(_cells, lines)):
        if len(cells) < 2 or (column is None and not _heads_columns(lines, at)):
            column = None if lines[at].strip() else column
        elif column is None:
            column = next((at for at, cell in enumerate(cells) if _NAME.fullmatch(cell.strip("*_ "))), None)
        elif cells[column:] and any(map(str.isalpha, cells[column])):
            yield " ".join([*_STATUS_DATE.findall(lines[at])[:1], cells[column]])


def _cells(line: str) -> list[str]:
    return [cell.strip() for cell in line.strip().strip("|").split("|")]


def _records_in(text: str) -> list[str]:
    """List the records that some words name, by their files if they link to them and otherwise by their numbers."""
    named = _NAMED.findall(_LINK_TEXT.sub("[", text) if "](" in text else _STATUS_DATE.sub("", text))
    kind = "decision" if "decision-" in text.lower() else "adr"
    return [unquote(stem) or f"{kind}-{int(number)}" for stem, number in named]


class _Section(NamedTuple):
    level: int
    heading: str
    lines: list[str]  # up to the next heading of any level, without fenced code

    @property
    def name(self) -> str:
        return self.heading.lower().strip(": ")

    @property
    def paragraphs(self) -> list[prose.Paragraph]:
        return prose.paragraphs([(0, "\n".join(self.lines))])


def read_file(_project: Project, path: str, text: str, _name: str) -> Contents:
    head, body = frontmatter.split(text)
    fields = {key.lower(): value for key, value in frontmatter.read_flat(head or "").items()}
    linked, stem = as_markdown(path, _COMMENT.sub("", body)), record_names.stem_of(path)
    sections = _sections(body := _LINK.sub(r"\1", linked))
    title = frontmatter.text_of(fields, "title") or next((one.heading for one in sections if one.level == 1), "")
    title = _NUMBERING.sub("", title) or stem
    if _NO_RECORD.fullmatch(stem) or _PLACEHOLDER.fullmatch(title):
        return Contents()
    status = _status(fields, title, _sections(linked))
    is_numbered = record_names.is_numbered(path) and any(one.paragraphs for one in sections)
    is_decided = is_numbered or any(_DECISION.fullmatch(one.name) for one in sections)
    state = status.name or ("accepted" if is_decided else "")
    dates = ("".join(found) for found in _DATE.findall("\n".join(line for one in sections[:3] for line in one.lines)))
    in_section = (line for one in sections if one.name == "date" for line in one.lines)
    created = next(filter(None, map(clock.parse, (frontmatter.text_of(fields, "date"), *dates, *in_section))), None)
    record_id = frontmatter.text_of(fields, "id") or record_names.id_of(path)
    names = tuple(dict.fromkeys([record_id, record_names.key_of(record_id), stem]))
    blank = Note("", "decision", "", "record", "", clock.day(created), home=path, aliases=names)
    blank = blank._replace(retired=state in ENDED, successor=status.successor)
    notes = [
        note._replace(ref=f"{record_id}#{short_hash(note.text)}", passage=at)
        for at, note in enumerate(_notes(blank, title, state, sections, body) if state in DECIDED else ())
    ]
    if notes:  # a record without a section for its decision once had a note of its title alone
        aliases = (*names, f"{record_id}#{short_hash(title)}")
        notes[0] = notes[0]._replace(aliases=aliases, supersedes=status.replaces if state == "accepted" else ())
    passages = [*(note.text for note in notes), *(one.text for section in sections for one in section.paragraphs)]
    return Contents(record_id, title, passages, notes, {"record": [name.lower() for name in names]}, state, created)


def _status(fields: frontmatter.Fields, title: str, sections: list[_Section]) -> Status:
    head = takewhile(lambda one: one.level < 2 or not _CONTENT.search(one.name), sections[:3])
    named = [(heading, one) for one in sections if (heading := _STATUS.fullmatch(one.heading.strip(": ")))]
    return status_of(
        frontmatter.text_of(fields, "status"),
        title,
        [line for one in head if not _STATUS.fullmatch(one.name) for line in one.lines],
        [line for heading, one in named[:1] for line in (heading[1] or "", *one.lines)],
        ", ".join(frontmatter.list_of(fields, "supersedes")),
    )


def _notes(blank: Note, title: str, status: str, sections: list[_Section], body: str) -> Iterator[Note]:
    """Yield the decision, or else how the record opens, and the options that lost."""
    decided = next((at for at, one in enumerate(sections) if _DECISION.fullmatch(one.name)), None)
    if decided is None:
        content = (one for one in sections if not _STATUS.fullmatch(one.name) and one.name != "date")
        own = [one._replace(lines=[line for line in one.lines if not _FIELD.fullmatch(line)]) for one in content]
    else:
        own = [sections[decided], *_below(sections, decided)]
    decision = _opening([one for section in own for one in section.paragraphs], _DECISION_CHARS)
    blank = blank._replace(anchors=_anchors(body, decision))
    yield blank._replace(
        kind="rejected" if status == "rejected" else "decision", text=f"{title} — {decision}" if decision else title
    )
    chosen = f"{title}. {decision if decided is not None else ''}"
    for option, against in _lost(sections, chosen)[:_MAX_OPTIONS] if status != "rejected" else ():
        text = f"{option}, for “{title}”" + (f" — {shorten(against, _OPTION_CHARS)}" if against else "")
        yield blank._replace(kind="rejected", text=text, strength=_OPTION_STRENGTH)


def _lost(sections: list[_Section], decision: str) -> list[tuple[str, str]]:
    """List each option other than the chosen one, with what the record holds against it."""
    at = next((at for at, one in enumerate(sections) if _OPTIONS.fullmatch(one.name)), None)
    if at is None:
        return []
    below, named = _below(sections, at), _CHOSEN.search(decision)
    options = [one.heading for one in below if one.level == below[0].level] or _items(sections[at])
    chosen = [option for option in options if _IS_CHOSEN.search(option)]
    are_all_lost = not named and not sections[at].name.endswith(("options", "options considered"))
    if not (chosen or are_all_lost or (chosen := _meant_by(named[1] if named else decision, options))):
        return []  # to call the chosen one rejected would be worse than silence
    found = []
    for option in (_OPTION_NUMBER.sub("", one) or one for one in options if one not in chosen):
        option = _IS_REJECTED.sub("", option)
        what, *why = _BEFORE_WHY.split(option, 1) if are_all_lost and not below else [option]
        found.append(
            (shorten(prose.plain(what).strip("*.: "), 120), prose.plain("".join(why)) or _against(sections[at:], what))
        )
    return found


def _meant_by(choice: str, options: list[str]) -> list[str]:
    """Find the option that a decision names, by its number or by its words."""
    numbers = [(said := _OPTION_NUMBER.match(text)) and said[1].lower() for text in (choice, *options)]
    if numbers[0] and numbers[0] in numbers[1:]:
        return [options[numbers[1:].index(numbers[0])]]
    best = max(options, key=lambda option: _likeness(option, choice), default="")
    return [best] if _likeness(best, choice) >= 0.5 else []


def _items(section: _Section) -> list[str]:
    """List a section's bullets, without those that are nested in them."""
    outer = (line for line in section.lines if line[:1].strip() or not BULLET.match(line.strip()))
    return [one.text for one in prose.paragraphs([(0, "\n".join(outer))]) if one.is_item]


def _against(sections: list[_Section], option: str) -> str:
    """Quote the drawbacks that stand under an option's own heading, or else how that section opens."""
    at = max(
        range(len(sections)), key=lambda at: (sections[at].level > 2 and _likeness(option, sections[at].heading), at)
    )
    if sections[at].level <= 2 or _likeness(option, sections[at].heading) < 0.7:
        return ""
    own = [(section.name, one) for section in (sections[at], *_below(sections, at)) for one in section.paragraphs]
    cons = [
        one.text[said.end() if said else 0 :].rstrip(".")
        for name, one in own
        if (said := _AGAINST.match(one.text)) or "cons" in (name, one.heading.lower())
    ]
    is_among_options = sections[at] in _below(sections, 0)
    return "; ".join(filter(None, cons)) or (
        _opening([one for _, one in own], _OPTION_CHARS) if is_among_options else ""
    )


def _likeness(option: str, text: str) -> float:
    """Measure how far one of two texts is in the other. Of equals, the closer in length is a little more alike."""
    own, other = (set(words_of(one)) - STOP_WORDS for one in (option, text))
    shared = len(own & other)
    return shared and shared / min(len(own), len(other)) + 0.1 * shared / len(own | other)


def _opening(paragraphs: list[prose.Paragraph], limit: int) -> str:
    """Quote whole sentences from the start, as many as fit."""
    text = ""
    for sentence in prose.sentences_in(paragraphs):
        if text and len(text) + len(sentence.text) > limit:
            break
        is_open = not text or text[-1] in ".!?:;," or text.endswith("because")
        text += f"{' ' if is_open else '; '}{sentence.text}"
    return text.strip()


def _anchors(body: str, decision: str) -> tuple[Anchor, ...]:
    """List the files that a record cites anywhere, and the folders that its decision does. Its lines are long past."""
    folders = [one.path for one in citations(decision) if "/" in one.path]
    paths = [one.path for one in citations(body) if "." in one.path.rpartition("/")[2] or one.path.endswith("file")]
    return tuple(map(Anchor, dict.fromkeys([*paths, *folders])))


def _sections(body: str) -> list[_Section]:
    found = [_Section(0, "", [])]
    for line in prose.outside_fences(body):
        if heading := _HEADING.fullmatch(line):
            level, text = len(heading[1]), prose.plain(heading[2])
            found.append(_Section(level, _NUMBERING.sub("", text) if level > 1 else text, []))
        else:
            found[-1].lines.append(line)
    return found


def _below(sections: list[_Section], at: int) -> list[_Section]:
    return list(takewhile(lambda one: one.level > sections[at].level, sections[at + 1 :]))
