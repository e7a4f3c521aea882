"""`init --set`: changing one setting in `memory/config.yml`, with its comments and its other lines kept."""

import json
from collections.abc import Iterable
from functools import partial

import yaml
from yaml import MappingNode, Node, SequenceNode

from backlog_memory.backlog.project import SETTINGS_FILE, Project
from backlog_memory.backlog.settings import STATUS_GROUPS, Settings, parse_settings
from backlog_memory.base.errors import RefusedError, UsageError, UserError
from backlog_memory.base.text import BOM, newline_of
from backlog_memory.install.edits import Edits, with_final_newline

_SINGLE_VALUED = [key for key, default in Settings()._asdict().items() if not isinstance(default, tuple | dict)]
_STATUS_LISTS = [f"statuses.{group}" for group in STATUS_GROUPS]


def assign(project: Project, assignments: Iterable[str], edits: Edits) -> None:
    """Write each KEY=VALUE. A status is added to its list, and any other value replaces the old one."""
    file = project.own_file(SETTINGS_FILE)
    tree, path = project.tree_of(file)
    for assignment in assignments:
        name, _, value = assignment.partition("=")
        key, value = _normal(name), value.strip()
        if not value or key not in (*_SINGLE_VALUED, *_STATUS_LISTS):
            raise UsageError(
                f"--set takes KEY=VALUE, with one of these keys: {', '.join([*_SINGLE_VALUED, *_STATUS_LISTS])}. "
                f"For any other setting, edit {project.display(file)}."
            )
        change = partial(with_setting, key=key, value=value, where=project.display(file))
        edits.change(tree.locate(path), change)


def with_setting(text: str, key: str, value: str, where: str) -> str:
    """Return the settings with one change. The result is read back, so a layout that misleads us is refused."""
    before = parse_settings(text, where)
    wanted = _expected(before, key, value)
    if wanted == before:
        return text
    mark, body = BOM if text.startswith(BOM) else "", text.removeprefix(BOM)
    try:
        changed = mark + _edited(body, yaml.compose(body, yaml.SafeLoader), key.split("."), value)
        if parse_settings(changed, where) == wanted:
            return changed
    except (yaml.YAMLError, UserError):
        pass
    raise RefusedError(f"Cannot edit {where} safely. Set `{key}` there by hand.")


def _expected(before: Settings, key: str, value: str) -> Settings:
    group = key.partition(".")[2]
    if not group:
        try:
            alone = parse_settings(f"{key}: {_spelled(value)}", "--set")
        except UserError as error:
            raise UsageError(f"{str(error).partition(' Correct it')[0]} Give it such a value.") from None
        return before._replace(**{key: getattr(alone, key)})
    for other, names in before.statuses.items():
        if value in names and other != group:
            raise RefusedError(f"{value} is under `statuses.{other}` already. Take it out there first.")
    names = before.statuses.get(group, ())
    return before if value in names else before._replace(statuses={**before.statuses, group: (value, *names)})


def _normal(key: object) -> str:
    return str(key).strip().lower().replace("-", "_")


def _spelled(value: str) -> str:
    """Spell a value for YAML. A plain word stays bare, since a file of those is read without PyYAML."""
    is_plain = value.isascii() and value.replace(".", "").replace("-", "").isalnum() and value[0].isalnum()
    return value if is_plain else _quoted(value)


def _quoted(value: str) -> str:
    return json.dumps(value, ensure_ascii=False)


def _edited(text: str, top: Node | None, keys: list[str], value: str) -> str:
    node = _child(top, keys[0])
    if len(keys) == 1:
        value = _spelled(value)
        return _replaced(text, node, value) if node else _appended(text, f"{keys[0]}: {value}")
    value = _quoted(value)  # a status may be called No
    entry = f"{keys[1]}: [{value}]"
    if not node:
        return _appended(text, f"{keys[0]}:", f"  {entry}")
    if not isinstance(node, MappingNode):
        return _replaced(text, node, f"{{{entry}}}")
    names = _child(node, keys[1])
    if not names:
        return _inserted(text, node, entry, entry)
    if isinstance(names, SequenceNode):
        return _inserted(text, names, value, f"- {value}")
    return _replaced(text, names, f"[{value}, {_quoted(names.value)}]")


def _child(mapping: Node | None, key: str) -> Node | None:
    pairs = mapping.value if isinstance(mapping, MappingNode) else []
    return next((node for name, node in reversed(pairs) if _normal(name.value) == key), None)


def _appended(text: str, *lines: str) -> str:
    return with_final_newline(text) + "".join(line + newline_of(text) for line in lines)


def _replaced(text: str, node: Node, value: str) -> str:
    start, end = node.start_mark.index, node.end_mark.index
    return f"{text[:start]}{' ' if start == end else ''}{value}{text[end:]}"


def _inserted(text: str, collection: Node, inline: str, line: str) -> str:
    """Put an item first in a list or a mapping: `inline` if that is in brackets, and otherwise `line`."""
    start = collection.start_mark.index
    if text[start] in "[{":
        return f"{text[: start + 1]}{inline}{', ' if collection.value else ''}{text[start + 1 :]}"
    return f"{text[:start]}{line}{newline_of(text)}{' ' * collection.start_mark.column}{text[start:]}"
