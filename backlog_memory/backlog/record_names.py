"""Where decision records are kept, and the names by which code and commits refer to them."""

from backlog_memory.base.patterns import regex

IN_BACKLOG = "decisions"
SUFFIXES = (".md", ".rst", ".adoc", ".asciidoc")
USUAL_FOLDERS = ("docs/adr", "doc/adr", "docs/decisions", "adr")  # looked at even before anything there is committed

_FOLDER = regex(
    r"(?i)((?:.*/)?(?:adrs?|decisions|(?:architecture[-_])?decision[-_](?:records|log)|architecture[-_]decisions)(?:/[^/]+)?)/[^/]+"
)
_NOT_OURS = regex(
    r"(?i)(?:^|[/_.-])(?:tests?|testdata|fixtures?|e2e|examples?|samples?|templates?|node_modules|vendor|third[-_]party)"
    r"(?:[/_]|$)"
)
_NUMBERED = regex(r"(?i)(?:(adr|decision)[-_ ]?)?(\d{1,5})(?![\d]|-\d\d-\d\d)")
_MENTION = regex(r"(?i)(?<![a-z0-9])(?:(adr)s?[-_ /#]{0,2}|(decision)-|decisions/(?=\d))(\d{1,5})(?!\d|-\d\d-\d\d)")
_FILE = regex(r"(?<![\w-])((?:adr-?)?\d{1,5}[-_][\w-]+)\.(?:md|rst|adoc)\b")
_DATED = regex(r"(?i)(?<![\w-])(\d{4}-?\d\d-?\d\d-[a-z][a-z0-9_-]*[a-z0-9])")


def folder_of(path: str) -> str | None:
    """Return the folder of records that holds a file, going by their names. A test's fixtures are no records."""
    lowered = path.lower()
    found = (
        _FOLDER.fullmatch(path) if lowered.endswith(SUFFIXES) and ("adr" in lowered or "decision" in lowered) else None
    )
    return found[1] if found and not _NOT_OURS.search(found[1]) else None


def stem_of(path: str) -> str:
    return path.rpartition("/")[2].rpartition(".")[0]


def is_numbered(path: str) -> bool:
    return bool(_NUMBERED.match(stem_of(path)) or _DATED.match(stem_of(path)))


def id_of(path: str) -> str:
    """Return a record's id: `ADR-0012` or `decision-3` if its file is numbered, and otherwise the file's name."""
    stem = stem_of(path)
    if not (numbered := _NUMBERED.match(stem)):
        return "-".join(stem.replace("#", " ").replace(",", " ").split())
    return f"decision-{numbered[2]}" if (numbered[1] or "").lower() == "decision" else f"ADR-{numbered[2]}"


def key_of(record_id: str) -> str:
    return next(iter(mentioned(record_id)), record_id.lower())


def mentioned(text: str) -> list[str]:
    """List the keys of the records that a text names, as in "see ADR-0012" or by their files."""
    lowered = text.lower()
    if "adr" not in lowered and "decision" not in lowered:
        return list(dict.fromkeys(_FILE.findall(lowered))) if any(map(lowered.__contains__, SUFFIXES)) else []
    numbered = (f"{decision or 'adr'}-{int(number)}" for _, decision, number in _MENTION.findall(lowered))
    return list(dict.fromkeys([*numbered, *_FILE.findall(lowered), *_DATED.findall(lowered)]))
