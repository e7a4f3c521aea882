"""`init --set`: changing one setting in `memory/config.yml`, with its comments kept."""

from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from io import StringIO

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.scalarstring import DoubleQuotedScalarString
from ruamel.yaml.util import load_yaml_guess_indent

from backlog_memory.backlog.project import SETTINGS_FILE, Project
from backlog_memory.backlog.settings import STATUS_GROUPS, Settings, parse_settings
from backlog_memory.base.errors import RefusedError, UsageError, UserError
from backlog_memory.base.text import with_final_newline
from backlog_memory.install.edits import Edits

_SINGLE_VALUED = [key for key, default in Settings()._asdict().items() if not isinstance(default, tuple | dict)]
_NEVER_WRAP = 10_000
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
    with suppress(YAMLError, UserError):
        changed = _edited(text, key, value)
        if parse_settings(changed, where) == wanted:
            return changed
    raise RefusedError(f"Cannot edit {where} safely. Set `{key}` there by hand.")


def _expected(before: Settings, key: str, value: str) -> Settings:
    group = key.partition(".")[2]
    if not group:
        try:
            alone = parse_settings(f"{key}: {value}", "--set")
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


def _edited(text: str, key: str, value: str) -> str:
    yaml, output = YAML(), StringIO()
    yaml.preserve_quotes, yaml.width = True, _NEVER_WRAP
    settings, offset = load_yaml_guess_indent(text, yaml=yaml)[::2]
    yaml.indent(sequence=(offset or 0) + 2, offset=offset or 0)
    if settings is None:  # ruamel.yaml drops the comments of a file that has nothing else
        settings = {}
        output.write(with_final_newline(text))
    name, _, group = key.partition(".")
    written = _spelling_in(settings, name)
    if group:
        groups = settings[written] = settings.get(written) or {}
        names = groups.setdefault(_spelling_in(groups, group), [])
        if not isinstance(names, list):
            names = groups[_spelling_in(groups, group)] = [names]
        names.insert(0, DoubleQuotedScalarString(value))  # a status may be called No
    else:
        settings[written] = yaml.load(value)
    yaml.dump(settings, output)
    return output.getvalue()


def _spelling_in(mapping: Iterable[object], key: str) -> object:
    return next((written for written in mapping if _normal(written) == key), key)
