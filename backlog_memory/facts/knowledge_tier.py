"""Facts as committed knowledge files."""

import json
from contextlib import suppress
from typing import Any

from backlog_memory.backlog.project import Project
from backlog_memory.base import clock
from backlog_memory.base.errors import RefusedError
from backlog_memory.base.text import short_hash, shorten
from backlog_memory.facts.tiers import Fact
from backlog_memory.knowledge import entries


class KnowledgeTier:
    """A committed markdown file for each fact. Its name follows from the key, so no lookup reads the folder."""

    def __init__(self, project: Project) -> None:
        self._project = project

    def _paths(self, key: str) -> list[str]:
        """List the paths that a fact may have: its key if that is a safe name, and one that no other key has."""
        name = entries.file_name_for(key)
        unique = entries.path_of(f"{name or 'fact'}-{short_hash(key)}")
        return [entries.path_of(key), unique] if name == key else [unique]

    def _read(self, path: str) -> Fact | None:
        text = self._project.tree.read(path)
        if text is None:
            return None
        try:
            entry = entries.parse(path, text)
        except ValueError as error:
            raise RefusedError(entries.complaint(self._project, path, str(error)) + " Correct that file.") from None
        return _as_fact(entry) if entry.kind == "fact" else None

    def _find(self, key: str) -> tuple[str, Fact] | None:
        return next(((path, fact) for path in self._paths(key) if (fact := self._read(path)) and fact.key == key), None)

    def get(self, key: str) -> Fact | None:
        found = self._find(key)
        return found[1] if found else None

    def put(self, fact: Fact) -> None:
        fields = {"kind": "fact", "key": fact.key, "date": clock.iso(fact.created_at)[:10], "tags": list(fact.tags)}
        body = f"```json\n{json.dumps(fact.value, indent=2, ensure_ascii=False)}\n```"
        with self._project.lock():
            found = self._find(fact.key)
            free = (path for path in self._paths(fact.key) if not self._project.tree.exists(path))
            path = found[0] if found else next(free, None)
            if path is None:
                raise RefusedError("Another knowledge file has the name that this key needs. Choose another key.")
            self._project.tree.write(
                path,
                entries.render(shorten(fact.key, 100), body, {name: value for name, value in fields.items() if value}),
            )

    def delete(self, key: str) -> bool:
        if self._find(key) is None:
            return False
        with self._project.lock():
            found = self._find(key)
            if found:
                self._project.tree.remove(found[0])
        return found is not None

    def all(self) -> list[Fact]:
        return [
            _as_fact(entry) for entry in entries.load(self._project, mentioning=("fact",))[0] if entry.kind == "fact"
        ]


def _as_fact(entry: entries.Knowledge) -> Fact:
    """Read a knowledge entry as a fact. A fact written by hand may be plain prose, which is then its value."""
    value: Any = entry.description
    if entry.description.startswith("```json"):
        with suppress(ValueError):
            value = json.loads(entry.description.removeprefix("```json").rpartition("```")[0])
    created = clock.parse(entry.text("date")) or 0
    return Fact(
        entry.text("key") or entry.id, json.dumps(value, ensure_ascii=False), created, tags=tuple(entry.items("tags"))
    )
