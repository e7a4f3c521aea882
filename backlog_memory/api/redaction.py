"""Taking findings out of files, their staged copies and our local stores. Commits are for git to rewrite."""

import json
import time
from pathlib import Path
from typing import NamedTuple

from backlog_memory import index
from backlog_memory.api.writing import changing
from backlog_memory.backlog.project import Project
from backlog_memory.backlog.trees import IndexTree
from backlog_memory.base import console
from backlog_memory.base.files import write_atomic
from backlog_memory.base.text import decode, encode
from backlog_memory.facts.working_tier import WorkingTier
from backlog_memory.gate import scanner
from backlog_memory.gate.policy import Gate
from backlog_memory.gate.scope import Scope, display, expand
from backlog_memory.memory import journal, trash

_STILL_THERE = "its journal and trash still hold the values. `backlog-memory redact` cleans them where it can write."


class Redacted(NamedTuple):
    path: str
    values: int
    staged: bool


class _Redactor:
    def __init__(self, gate: Gate) -> None:
        self.gate = gate
        self.values: dict[str, str] = {}  # a copy elsewhere may lack the context that gave the value away

    def clean(self, text: str) -> tuple[str, int]:
        findings = self.gate.findings(text)
        self.values |= {text[finding.start : finding.end]: scanner.marker(finding) for finding in findings}
        return scanner.replace(text, findings), len(findings)

    def clean_copy(self, text: str) -> str:
        text = self.gate.mask(text)
        for value, marker in self.values.items():
            text = text.replace(value, marker)
        return text

    def file(self, path: Path) -> int:
        data = path.read_bytes()
        text, count = self.clean(decode(data))
        if count:
            write_atomic(path, encode(text, like=data))
        return count


def redact(project: Project, paths: list[str]) -> list[Redacted]:
    redactor = _Redactor(Gate(project))
    scope = Scope(project, redactor.gate)
    files = [file.resolve() for file in expand(paths)] if paths else scope.files()
    with changing(project, "redact"):
        done = [Redacted(display(file, project.top), redactor.file(file), staged=False) for file in files]
        done += _redact_staged(scope, redactor, {item.path for item in done}, whole_scope=not paths)
        with console.unless_read_only(_STILL_THERE):
            _redact_local_stores(project, redactor)
    return [item for item in done if item.values]


def _redact_staged(scope: Scope, redactor: _Redactor, names: set[str], *, whole_scope: bool) -> list[Redacted]:
    repo = scope.project.repo
    if not repo:
        return []
    staged, done = IndexTree(repo, ""), []
    names |= {change.path for change in repo.staged() if whole_scope and change.new and scope.covers(change.path)}
    for name in sorted(names):
        text, count = redactor.clean(repo.text(staged.blob_id(name)))
        if count:
            staged.write(name, text)
            done.append(Redacted(name, count, staged=True))
    staged.flush()
    return done


def _redact_local_stores(project: Project, redactor: _Redactor) -> None:
    drafts = project.worktree_state.glob("draft-*/*.md")
    for path in (*(item.path for item in trash.everything(project)), *drafts):
        text = decode(path.read_bytes())
        if (clean := redactor.clean_copy(text)) != text:
            write_atomic(path, encode(clean))
    # Dropped, not masked, or `restore` would bring the entry back beside its redacted self.
    journal.rewrite(
        project,
        lambda row: (
            row._replace(title=redactor.clean_copy(row.title)) if redactor.clean_copy(row.block) == row.block else None
        ),
    )
    working = WorkingTier(project, time.time)
    for fact in working.all():
        (value,) = redactor.gate.outgoing_value({fact.key: fact.value}).values()
        if value != fact.value:
            working.put(fact._replace(json=json.dumps(value, ensure_ascii=False)))
    index.discard(project)
