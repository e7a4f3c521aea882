"""Writing a knowledge entry on request."""

from collections.abc import Iterator, Mapping, Sequence
from difflib import get_close_matches
from typing import Any

from backlog_memory.backlog.project import Project
from backlog_memory.base import clock, console, frontmatter
from backlog_memory.base.errors import ExistsError, UsageError
from backlog_memory.base.patterns import path_matcher
from backlog_memory.base.text import short_hash
from backlog_memory.cli.parser import changing
from backlog_memory.gate.policy import Gate
from backlog_memory.knowledge import entries
from backlog_memory.memory import layout, retirements
from backlog_memory.memory.blocks import check_entry_size


def learn(project: Project, kind: str, title: str, text: str = "", settings: Sequence[str] = ()) -> dict[str, str]:
    """Write a knowledge file, and return its id and path. Learning the same thing twice changes nothing."""
    if not title.strip():
        raise UsageError("The title is empty. Say in a few words what the entry is about.")
    fields = {"kind": kind.lower(), "date": clock.today()} | _fields(settings)
    try:
        cleaned = entries.clean_fields(fields)
    except ValueError as error:
        raise UsageError(f"Nothing was written: {error}.") from None
    if not set(map(str.lower, cleaned.get("builders", ()))) <= set(entries.BUILDERS):
        raise UsageError(f"Nothing was written: `builders` takes {', '.join(entries.BUILDERS)}.")
    content = check_entry_size(entries.render(title, text, fields))
    Gate(project).check(content)
    name = entries.file_name_for(title)
    plain = name and title.isascii()
    entry_id = name if plain else f"{name or kind.lower()}-{short_hash(title)}"
    with changing(project, "learn"):
        existing = project.tree.read(path := entries.path_of(entry_id))
        if existing is not None and existing.splitlines() != content.splitlines():
            raise ExistsError(f"{project.display(path)} exists already. Edit that file, or choose another title.")
        project.tree.write(path, content)
    for doubt in _doubts(project, entry_id, cleaned):
        console.remark(f"warning: {doubt}")
    return {"id": entries.ids(project.tree)[path], "path": project.display(path)}


def _doubts(project: Project, entry_id: str, fields: Mapping[str, Any]) -> Iterator[str]:
    """Name what would make an entry do less than its writer thinks."""
    for key in (key for key in fields if key not in entries.KEYS):
        guess = "".join(f" Did you mean `{near}`?" for near in get_close_matches(key, entries.KEYS, 1, 0.8))
        yield f"`{key}` is kept, but has no effect.{guess} `backlog-memory learn --help` lists the keys."
    yield from _idle_patterns(project, fields.get("paths", ()))
    if any(entry_id in map(str.lower, one.names) for one in retirements.read_all(project)):
        yield f"{entry_id} is retired, and stays so until its file in {project.display(layout.RETIRED)} is deleted."


def _idle_patterns(project: Project, patterns: Sequence[str]) -> Iterator[str]:
    if not (patterns and project.repo):
        return
    listed = project.repo.fields("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    files = [path.removeprefix(project.root_prefix) for path in listed if path.startswith(project.root_prefix)]
    for pattern in patterns:
        if "[" in pattern and pattern in files:
            escaped = pattern.replace("[", "\\[").replace("]", "\\]")
            yield f"as a pattern, `{pattern}` does not match the file of that name. Change it to `{escaped}`."
        elif not pattern.startswith("!") and not any(map(path_matcher([pattern]), files)):
            yield f"`{pattern}` matches no file yet. If it should, correct it in the entry's file."


def _fields(settings: Sequence[str]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for setting in settings:
        key, equals, value = setting.partition("=")
        if not equals or not key.isidentifier():
            raise UsageError("--set takes KEY=VALUE, such as --set enforcement=strict.")
        if key in entries.LIST_KEYS:
            listed = value if value.startswith("[") and value.endswith("]") else f"[{value}]"
            fields[key] = fields.get(key, []) + frontmatter.list_of(frontmatter.read_flat(f"tags: {listed}"), "tags")
        else:
            fields[key] = value
    return fields
