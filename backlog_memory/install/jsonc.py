"""JSON that may hold comments and trailing commas, edited in place so that every other byte stays."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

Pointer = Sequence[str | int]  # the keys and indexes that lead to a value

_STRING = r'"(?:[^"\\]|\\.)*"'
_STRING_OR_COMMENT = re.compile(rf"{_STRING}|(//[^\n]*|/\*.*?\*/)", re.DOTALL)
_STRING_OR_TRAILING_COMMA = re.compile(rf"{_STRING}|(,)(?=\s*[\]}}])")
_BETWEEN_VALUES = re.compile(r"[\s,:]*")


class _Member(NamedTuple):
    key: str | int
    start: int  # of its key, if it has one
    value_start: int
    end: int


def load(text: str) -> Any:
    """Parse JSON with comments. Raises ValueError, with the line and column."""
    return json.loads(_plain(text))


def comments(text: str) -> list[str]:
    return [comment for comment in _STRING_OR_COMMENT.findall(text) if comment.startswith("/")]


def added(text: str, place: Pointer, value: Any, key: str | None = None) -> str:
    """Return the text with one more item at the end of the list at this place, or with `key` of the object."""
    plain, visible = _plain(text), _without_comments(text)
    container = _find(plain, place)
    items, closing = list(_items(plain, container.value_start)), container.end - 1
    label = "" if key is None else f"{json.dumps(key)}: "
    if items and "\n" not in text[container.value_start : closing]:
        return _spliced(text, items[-1].end, f", {label}{json.dumps(value)}")
    outer, unit = _indent_at(text, container.value_start), _indent_unit(plain)
    indent = _indent_at(text, items[-1].start) if items else outer + unit
    lines = f"\n{label}{json.dumps(value, indent=unit)}".replace("\n", f"\n{indent}")
    at = len(text[:closing].rstrip())  # after any comment
    if "\n" not in text[at:closing]:
        lines += f"\n{outer}"
    text = _spliced(text, at, lines)
    needs_comma = items and "," not in visible[items[-1].end : closing]
    return _spliced(text, items[-1].end, ",") if needs_comma else text


def removed(text: str, place: Pointer) -> str:
    plain, visible = _plain(text), _without_comments(text)
    item = _find(plain, place)
    before, after = visible[: item.start].rstrip(), visible[item.end :].lstrip()
    if after.startswith(","):
        text = _without_span(text, len(text) - len(after), len(text) - len(after) + 1)
    text = _without_span(text, item.start, item.end)
    if before.endswith(",") and not after.startswith(","):
        text = text[: len(before) - 1] + text[len(before) :]
    return text


def _without_span(text: str, start: int, end: int) -> str:
    """Cut a span out. The space before it goes too, unless that would pull what follows up into a comment."""
    head, tail = text[:start], text[end:]
    ends_line = not tail.partition("\n")[0].strip()
    opens_line = "\n" in head[len(head.rstrip()) :]
    return head + tail.lstrip(" ") if opens_line and not ends_line else head.rstrip() + tail


def _spliced(text: str, at: int, insertion: str) -> str:
    return text[:at] + insertion + text[at:]


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    """Put spaces in place of the pattern's group, so that every offset holds in the original too."""
    return pattern.sub(lambda found: re.sub(r"[^\n]", " ", found[1]) if found[1] else found[0], text)


def _without_comments(text: str) -> str:
    return _blanked(_STRING_OR_COMMENT, text)


def _plain(text: str) -> str:
    return _blanked(_STRING_OR_TRAILING_COMMA, _without_comments(text))


def _find(plain: str, place: Pointer) -> _Member:
    start = _next_value(plain, 0)
    item = _Member("", start, start, len(plain.rstrip()))
    for key in place:
        item = {child.key: child for child in _items(plain, item.value_start)}[key]
    return item


def _items(plain: str, opening: int) -> Iterator[_Member]:
    decode = json.JSONDecoder().raw_decode
    start, index = _next_value(plain, opening + 1), 0
    while plain[start] not in "]}":
        key, after_key = decode(plain, start) if plain[opening] == "{" else (index, start)
        value_start = _next_value(plain, after_key)
        end = decode(plain, value_start)[1]
        yield _Member(key, start, value_start, end)
        start, index = _next_value(plain, end), index + 1


def _next_value(plain: str, at: int) -> int:
    gap = _BETWEEN_VALUES.match(plain, at)
    return gap.end() if gap else at


def _indent_at(text: str, at: int) -> str:
    line = text[:at].rpartition("\n")[2]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _indent_unit(plain: str) -> str:
    found = re.search(r'\n([ \t]+)"', plain)
    return found[1] if found else "  "
