"""The optional `memory/config.yml`."""

import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

from backlog_memory.base import frontmatter
from backlog_memory.base.errors import UserError
from backlog_memory.base.patterns import path_matcher, regex

STATUS_GROUPS = ("waiting", "started", "finished", "retired")
CUE_GROUPS = ("decision", "rejected", "constraint", "question", "lesson")

_WORD_SETTING = regex(r"(\w+): +([\w.-]+)(?: +#.*)?")
_SWITCHES = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


class Settings(NamedTuple):
    wire: bool = True
    eager: bool = False
    stamp: bool | None = None  # by default, only where it cannot conflict
    template: str = "default"
    label_templates: Mapping[str, str] = {}
    statuses: Mapping[str, tuple[str, ...]] = {}
    pii: str = "block"
    patterns: Mapping[str, str] = {}
    scan_paths: tuple[str, ...] = ()
    working_ttl_hours: float = 48
    retention_days: float = 90
    cues: Mapping[str, tuple[str, ...]] = {}
    notes_on_files: bool = True
    handover_on_prompt: bool = True
    handover_to_subagents: bool = True
    remind_on_stop: bool = True
    inferred_notes: bool = True
    decision_folders: tuple[str, ...] = ()
    unknown_keys: tuple[str, ...] = ()


def parse_settings(text: str, where: str) -> Settings:
    try:
        raw = {key.lower().replace("-", "_"): value for key, value in _load(text).items() if value is not None}
        known = {key: _convert(key, value) for key, value in raw.items() if key in _READERS}
    except ValueError as error:
        raise UserError(f"Cannot use {where}: {error}. Correct it, or delete the file for the defaults.") from None
    return Settings(**known, unknown_keys=tuple(key for key in raw if key not in _READERS))


def _load(text: str) -> dict[str, Any]:
    """Parse the settings. Most files hold a few `key: word` lines, and those are not worth importing PyYAML for."""
    lines = [line.rstrip() for line in text.splitlines() if line.strip() and not line.startswith("#")]
    simple = [match for line in lines if (match := _WORD_SETTING.fullmatch(line))]
    return {match[1]: match[2] for match in simple} if len(simple) == len(lines) else frontmatter.load_yaml(text)


def _convert(key: str, value: object) -> Any:
    read, expected = _READERS[key]
    try:
        return read(value)
    except (ValueError, TypeError, KeyError, AttributeError, re.error):
        raise ValueError(f"`{key}` must be {expected}") from None


def _switch(value: object) -> bool:
    return _SWITCHES[str(value).lower()]


def _word(value: object) -> str:
    if not isinstance(value, str | int):
        raise TypeError
    return str(value).strip()


def _words(value: Any) -> tuple[str, ...]:
    return tuple(map(_word, value if isinstance(value, list) else [value]))


def _positive(value: Any) -> float:
    if not 0 < float(value) < float("inf"):
        raise ValueError
    return float(value)


def _pii(value: object) -> str:
    return {"block": "block", "warn": "warn", "off": "off", "false": "off"}[str(value).lower()]


def _groups(value: Any, allowed: tuple[str, ...]) -> dict[str, tuple[str, ...]]:
    groups = {group.lower(): _words(names) for group, names in value.items()}
    if not set(groups) <= set(allowed):
        raise ValueError
    return groups


def _path_patterns(value: Any) -> tuple[str, ...]:
    path_matcher(_words(value))
    return _words(value)


def _folders(value: Any) -> tuple[str, ...]:
    folders = tuple(word.replace("\\", "/").removeprefix("./").strip("/") for word in _words(value))
    if any({"", ".", ".."} & set(folder.split("/")) for folder in folders):
        raise ValueError
    return folders


def _patterns(value: Any) -> dict[str, str]:
    named = {f"custom-{at}": item for at, item in enumerate(value, 1)} if isinstance(value, list) else value
    return {str(name): re.compile(_word(pattern)).pattern for name, pattern in named.items()}


def _label_templates(value: Any) -> dict[str, str]:
    return {str(label).casefold(): _word(name) for label, name in value.items()}


_READERS: dict[str, tuple[Callable[[Any], Any], str]] = {
    "wire": (_switch, "true or false"),
    "eager": (_switch, "true or false"),
    "stamp": (_switch, "true or false"),
    "template": (_word, "a template's name"),
    "label_templates": (_label_templates, "a mapping from label to template"),
    "statuses": (partial(_groups, allowed=STATUS_GROUPS), f"a mapping from {', '.join(STATUS_GROUPS)} to status names"),
    "pii": (_pii, "block, warn or off"),
    "patterns": (_patterns, "a mapping from name to valid regular expression"),
    "scan_paths": (_path_patterns, "a list of gitignore patterns"),
    "working_ttl_hours": (_positive, "a positive number"),
    "retention_days": (_positive, "a positive number"),
    "cues": (partial(_groups, allowed=CUE_GROUPS), f"a mapping from {', '.join(CUE_GROUPS)} to words"),
    "notes_on_files": (_switch, "true or false"),
    "handover_on_prompt": (_switch, "true or false"),
    "handover_to_subagents": (_switch, "true or false"),
    "remind_on_stop": (_switch, "true or false"),
    "inferred_notes": (_switch, "true or false"),
    "decision_folders": (_folders, "a list of folders inside the project"),
}
