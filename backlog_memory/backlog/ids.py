"""Task ids. A key is the one spelling that we compare: `TASK-007.01` has the key `task-7.1`."""

import re
from functools import lru_cache

from backlog_memory.base import grouped
from backlog_memory.base.errors import UsageError
from backlog_memory.base.patterns import regex

NUMBER = r"[0-9]{1,18}(?:\.[0-9]{1,9}){0,9}"
ID = rf"[A-Za-z][A-Za-z0-9_]{{0,30}}(?:-[A-Za-z][A-Za-z0-9_]{{0,30}}){{0,3}}-{NUMBER}"

_ID = regex(ID)
_FIRST_NUMBER = regex(r"-0*([0-9]+)")
_INDEX_AFTER_LOOKUPS = 10
_ARTICLE = regex(r"(?i)\b(?:an?|the|each|every|any|per|this|that|same) $")
_UNIT = regex(r"(?i)(?:%|x\b| ?(?:times|more|ms|s|secs?|seconds?|mins?|minutes?|hours?|days?|weeks?|[kmg]b)\b)")


def is_id(text: str) -> bool:
    return bool(_ID.fullmatch(text))


def leading_id(text: str) -> str:
    """Return the id that a file name opens with, or an empty string."""
    match = _ID.match(text)
    return match[0] if match else ""


@lru_cache(maxsize=1024)
def key_of(task_id: str) -> str:
    prefix, _, number = task_id.lower().rpartition("-")
    return f"{prefix}-{'.'.join(str(int(part)) for part in number.split('.'))}"


def prefix_of(key: str) -> str:
    return key.rpartition("-")[0]


def numbers_of(key: str) -> tuple[int, ...]:
    return tuple(int(part) for part in key.rpartition("-")[2].split("."))


def order(task_id: str) -> tuple[str, tuple[int, ...]]:
    return prefix_of(task_id), numbers_of(task_id)


def qualify(text: str, prefix: str) -> str:
    """Return what someone typed as a full, lower-case id that is safe to put in a path."""
    typed = str(text).strip()
    full = f"{prefix}-{typed}" if typed[:1].isdigit() else typed
    if not is_id(full):
        raise UsageError(f"That is not a task id. Give one such as {prefix}-7, or just 7.")
    return full.lower()


def mentioned(text: str, prefix: str) -> list[str]:
    """List the keys of the tasks that a text, a commit message or a branch name speaks of."""
    if "task" not in (lowered := text.lower()) and prefix.lower() not in lowered:
        return []
    found = (match for match in _mention(prefix).finditer(text) if match[1] != " " or not _is_count(match))
    return list(dict.fromkeys([key_of(f"{prefix}-{match[2]}") for match in found]))


def _is_count(mention: re.Match[str]) -> bool:
    """Tell "retry the task 3 times" from "finish task 3"."""
    before = mention.string[max(mention.start() - 10, 0) : mention.start()]
    return bool(_ARTICLE.search(before) or _UNIT.match(mention.string, mention.end()))


@lru_cache(maxsize=8)
def _mention(prefix: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![A-Za-z0-9])(?:{re.escape(prefix)}|task)([-_ ]?)({NUMBER})(?![0-9])", re.IGNORECASE)


def typed_key(text: str, prefix: str) -> str | None:
    """Return the key that an id or a bare number stands for, or None if the text is neither."""
    full = f"{prefix}-{text}" if text[:1].isdigit() else text
    return key_of(full) if is_id(full) else None


def numbered(names: list[str], key: str) -> list[str]:
    """List the file names that may belong to a key. A substring search sifts 10,000 of them in a millisecond."""
    digits = str(numbers_of(key)[0])
    holds_number = re.compile(rf"-0*{digits}(?![0-9])").search
    return [name for name in names if digits in name and holds_number(name)]


class NameFinder:
    """Sifts one folder's file names for a key, and indexes them once it has been asked often enough for that to pay."""

    def __init__(self, names: list[str]) -> None:
        self.names = names
        self._asked = 0
        self._by_number: dict[str, list[str]] = {}

    def named(self, key: str) -> list[str]:
        self._asked += 1
        if self._asked == _INDEX_AFTER_LOOKUPS:
            self._by_number = grouped((found[1], name) for name in self.names if (found := _FIRST_NUMBER.search(name)))
        is_indexed = self._asked >= _INDEX_AFTER_LOOKUPS
        likely = self._by_number.get(str(numbers_of(key)[0]), []) if is_indexed else numbered(self.names, key)
        return [name for name in likely if (named := leading_id(name)) and key_of(named) == key]
