"""Reading a decision record in any markup: the decision, and each option that lost. A new form is one row."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from backlog_memory.backlog import record_names
from backlog_memory.backlog.project import Project
from backlog_memory.base import clock, frontmatter
from backlog_memory.base.patterns import regex
from backlog_memory.base.text import BULLET, STOP_WORDS, short_hash, shorten, words_of
from backlog_memory.notes import prose, record_status
from backlog_memory.notes.anchors import Anchor, citations
from backlog_memory.notes.note import Contents, Note
from backlog_memory.notes.record_status import DECIDED, ENDED, NAMES, Status, status_of

_UNDERLINED = regex(r"(?m)(?:\A|(?<=\n\n))(?:([=*#~^+-])\1{2,}\n)?[ \t]*([^\s#|>*+=`-].*)\n([=*#~^+-])\3{2,}[ \t]*$")
_FORMS = {
    ".rst": (
        (regex(r"(?m)^\.\. list-table::.*(?:\n +:.*)*"), ""),
        (regex(r"(?m)^ +\* - (.*)\n +- (.*)"), r"| \1 | \2 |"),
        (regex(r"(?m)^\.\. deprecated::.*"), "> Deprecated."),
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
        (regex(r"(?m)^(\|[^|\n=]+)\n(\|[^|\n=]+)$"), r"\1 \2"),  # a cell on each line
        (regex(r"(?m)^(?:NOTE|WARNING|IMPORTANT|CAUTION): "), "> "),
        (regex(r"(?m)^:(status|date|supersedes):|^(\w+)::(?= )"), r"\1\2:"),
        (regex(r"(?m)^(?::[\w-]+:.*|//.*|\[[^\]]*\]|\|===|={4,})$"), ""),
    ),
}
_STRUCK = regex(r"(?i)</?(?:s|del|strike)>")

_DECISION_CHARS, _OPTION_CHARS = 450, 300
_MAX_OPTIONS = 8
_OPTION_STRENGTH = 0.6  # the decision comes first

_NO_RECORD = regex(r"(?i)(?:readme|index|toc|changelog|contributing|_.*|(?:.*[-_.]|0+-)?template|0+-template.*)")
_HEADING = regex(r"(#{1,6})[ \t]+(.*?)[ \t#]*")
_DECORATION = regex(r"^[^\w\[(]+|\s*\{#.*\}$")
_NUMBERING = regex(r"(?i)^(?:adr[-_ ]?\d+|decision-\d+|\d+(?:\.\d+)*(?=[.:)]| -))[\s.:)\u2013\u2014-]*")
_DATE = regex(r"(?im)^[\s*|>-]*date[\s*]*[:|][\s*|]*(.+)|^\|.*?(\d{4}-\d\d-\d\d)")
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


class _RecordSection(NamedTuple):
    level: int
    heading: str
    lines: list[str]  # up to the next heading of any level, without fenced code

    @property
    def name(self) -> str:
        return self.bare.lower()

    @property
    def bare(self) -> str:
        """The heading without an emoji before it or an anchor after it."""
        return _DECORATION.sub("", self.heading).strip(": ")

    @property
    def paragraphs(self) -> list[prose.Paragraph]:
        return prose.paragraphs([(0, "\n".join(self.lines))])


def read_file(_project: Project, path: str, text: str, _name: str) -> Contents:
    head, body = frontmatter.split(text)
    fields = frontmatter.read_flat(head or "")
    linked, stem = as_markdown(path, _COMMENT.sub("", body)), record_names.stem_of(path)
    sections = _sections(body := _LINK.sub(r"\1", linked))
    title = frontmatter.text_of(fields, "title") or next((one.heading for one in sections if one.level == 1), "")
    title = _NUMBERING.sub("", title) or stem
    if _NO_RECORD.fullmatch(stem) or _PLACEHOLDER.fullmatch(title):
        return Contents()
    status = _status(fields, title, linked)
    is_numbered = record_names.is_numbered(path) and any(one.paragraphs for one in sections)
    is_decided = is_numbered or any(_DECISION.fullmatch(one.name) for one in sections)
    state = status.name or ("accepted" if is_decided else "")
    dated = _DATE.findall("\n".join(line for one in sections[:3] for line in one.lines))
    dates = (date for found in dated for date in record_status.DATE.findall("".join(found))[:1])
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


def _status(fields: frontmatter.Fields, title: str, text: str) -> Status:
    keys = {key.replace("_", " ").replace("-", " "): ", ".join(frontmatter.list_of(fields, key)) for key in fields}
    links = "".join(f"{key}: {value}\n\n" for key, value in keys.items() if key.startswith(("super", "replace")))
    sections = _sections(record_status.in_plain_forms(f"{links}{text}\n"))
    head = takewhile(lambda one: one.level < 2 or not _CONTENT.search(one.name), sections[:3])
    named = [(heading, one) for one in sections if (heading := _STATUS.fullmatch(one.bare))]
    return status_of(
        next((value for key, value in keys.items() if _STATUS.fullmatch(key)), ""),
        title,
        [line for one in head if not _STATUS.fullmatch(one.name) for line in one.lines],
        [line for heading, one in named[:1] for line in (heading[1] or "", *one.lines)],
    )


def _notes(blank: Note, title: str, status: str, sections: list[_RecordSection], body: str) -> Iterator[Note]:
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


def _lost(sections: list[_RecordSection], decision: str) -> list[tuple[str, str]]:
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


def _items(section: _RecordSection) -> list[str]:
    """List a section's bullets, without those that are nested in them."""
    outer = (line for line in section.lines if line[:1].strip() or not BULLET.match(line.strip()))
    return [one.text for one in prose.paragraphs([(0, "\n".join(outer))]) if one.is_item]


def _against(sections: list[_RecordSection], option: str) -> str:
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


def _sections(body: str) -> list[_RecordSection]:
    found = [_RecordSection(0, "", [])]
    for line in prose.outside_fences(body):
        if heading := _HEADING.fullmatch(line):
            level, text = len(heading[1]), prose.plain(heading[2])
            found.append(_RecordSection(level, _NUMBERING.sub("", text) if level > 1 else text, []))
        else:
            found[-1].lines.append(line)
    return found


def _below(sections: list[_RecordSection], at: int) -> list[_RecordSection]:
    return list(takewhile(lambda one: one.level > sections[at].level, sections[at + 1 :]))
