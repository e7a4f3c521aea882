"""Frontmatter and settings: a tolerant reader of flat keys, and PyYAML with bounds."""

import re
from functools import lru_cache
from typing import Any

from backlog_memory.base.patterns import regex
from backlog_memory.base.text import readable

Fields = dict[str, "str | list[str]"]

MAX_ALIASES = 10  # each can double the document

_CLOSING = regex(r"^(?:---|\.\.\.)[ \t]*$\n?", re.MULTILINE)
_ODD_BLANKS = regex("^[ \t\xa0]+|(?<=[:-])\xa0", re.MULTILINE)
_KEY = regex(r"""["']?([A-Za-z_][\w-]*)["']?[ \t]*:(.*)""")
_SINGLE_QUOTED = regex(r"'((?:[^']|'')*)'\s*(?:#.*)?")
_DOUBLE_QUOTED = regex(r'"((?:[^"\\]|\\.)*)"\s*(?:#.*)?')
_FLOW_ITEM = regex(r"""'(?:[^']|'')*'|"(?:[^"\\]|\\.)*"|[^,\s][^,]*""")
_LIST_KEYS = frozenset(
    {"statuses", "labels", "dependencies", "modified_files", "references", "documentation", "tags", "subtasks"}
)


def split(text: str) -> tuple[str | None, str]:
    """Return the frontmatter, or None if there is none, and the body."""
    text = readable(text)
    first, _, rest = text.lstrip().partition("\n")
    closing = _CLOSING.search(rest) if first.rstrip() == "---" else None
    return (rest[: closing.start()], rest[closing.end() :]) if closing else (None, text)


def read_flat(text: str) -> Fields:
    """Read top-level keys in lower case, with their values as text.

    This takes what YAML rejects and people write anyway (`@name`, `[P1] title`, `a: b`), and costs no import.
    """
    return {key: _value(key, first, rest) for key, (first, *rest) in _keyed_lines(text)}


def every_text_of(text: str, wanted: str) -> list[str]:
    """List the values of a key that may be given more than once."""
    return [str(_value(key, first, rest)) for key, (first, *rest) in _keyed_lines(text) if key == wanted]


@lru_cache(maxsize=1)
def _keyed_lines(text: str) -> list[tuple[str, list[str]]]:
    keyed: list[tuple[str, list[str]]] = []
    for line in readable(text).split("\n"):
        if match := _KEY.match(line):
            keyed.append((match[1].lower(), [match[2].strip()]))
        elif keyed and line.strip() and not line.startswith("#"):
            keyed[-1][1].append(line.strip())
    return keyed


def text_of(fields: Fields, *keys: str) -> str:
    return next((value for key in keys if isinstance(value := fields.get(key), str) and value), "")


def list_of(fields: Fields, key: str) -> list[str]:
    value = fields.get(key) or []
    return [part.strip() for part in value.split(",")] if isinstance(value, str) else value


def _value(key: str, first: str, rest: list[str]) -> str | list[str]:
    if first[:1] in (">", "|") and len(first) <= 3:
        return " ".join(rest)
    if first[:1] in ("", "#"):
        if any(line.startswith("- ") for line in rest):
            return [str(_value("", opening, more)) for opening, *more in _items(rest)]
        first = ""
    joined = " ".join([first, *rest]).strip()
    if key in _LIST_KEYS and joined.startswith("["):
        return [_scalar(item.strip()) for item in _FLOW_ITEM.findall(joined[1:].rpartition("]")[0] or joined[1:-1])]
    return _scalar(joined)


def _items(lines: list[str]) -> list[list[str]]:
    """Group the lines of a list by item. Backlog.md folds a long item onto further lines."""
    items: list[list[str]] = []
    for line in lines:
        if line.startswith("- "):
            items.append([line[2:].strip()])
        elif items and (not line.startswith("#") or _is_unfinished(items[-1])):
            items[-1].append(line)
    return items


def _is_unfinished(item: list[str]) -> bool:
    """Tell whether a line that opens with `#` would be part of an item, and so no comment."""
    return item[0][:1] in (">", "|") or (item[0][:1] in ("'", '"') and not " ".join(item)[1:].endswith(item[0][0]))


def _scalar(text: str) -> str:
    if text[:1] == "'" and (match := _SINGLE_QUOTED.fullmatch(text)):
        return match[1].replace("''", "'")
    if text[:1] == '"' and (match := _DOUBLE_QUOTED.fullmatch(text)):
        return _unescape(match[1]) if "\\" in match[1] else match[1]
    plain = text.partition(" #")[0].strip()
    return "" if plain in ("~", "null") else plain


def _unescape(text: str) -> str:
    try:
        return readable(load_yaml('v: "' + text.replace("\\ \\ ", " ") + '"')["v"])
    except ValueError:
        return text


def load_yaml(text: str) -> dict[str, Any]:
    """Parse a YAML mapping whose dates stay text. Raises ValueError, which never quotes the document."""
    import yaml

    class Loader(yaml.SafeLoader):
        pass

    Loader.add_constructor("tag:yaml.org,2002:timestamp", lambda _, node: node.value)
    # Editors and web pages put tabs and no-break spaces where YAML wants spaces.
    text = _ODD_BLANKS.sub(lambda blanks: " " * len(blanks[0]), readable(text))
    try:
        if "*" in text and sum(isinstance(token, yaml.AliasToken) for token in yaml.scan(text)) > MAX_ALIASES:
            raise ValueError(f"it uses more than {MAX_ALIASES} YAML aliases")
        value = yaml.load(text, Loader)
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        raise ValueError("it is not valid YAML" + (f" at line {mark.line + 1}" if mark else "")) from None
    if not isinstance(value, dict | None):
        raise ValueError("it is not a list of `key: value` lines")
    return {str(key): item for key, item in (value or {}).items()}


def dump_yaml(value: object, *, compact: bool = False) -> str:
    import yaml

    flow = None if compact else False
    return yaml.safe_dump(value, sort_keys=False, allow_unicode=True, default_flow_style=flow, width=100)
