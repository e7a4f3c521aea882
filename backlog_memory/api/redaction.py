"""Taking findings out of files, their staged copies and our local stores. Commits are for git to rewrite."""

import json
import time
from contextlib import nullcontext
from pathlib import Path
from typing import NamedTuple

from backlog_memory import index
from backlog_memory.api.scanning import LAST_SCAN
from backlog_memory.backlog.project import Project
from backlog_memory.backlog.trees import NOT_TEXT, IndexTree, is_wide
from backlog_memory.base import console
from backlog_memory.base.errors import RefusedError
from backlog_memory.base.files import remove, write_atomic
from backlog_memory.base.text import decode, encode
from backlog_memory.cli.parser import changing
from backlog_memory.facts.working_tier import WorkingTier
from backlog_memory.gate import scanner
from backlog_memory.gate.policy import Gate
from backlog_memory.gate.scope import MESSAGE, Scope, display, expand
from backlog_memory.git.repo import Repo
from backlog_memory.memory import journal, trash

_STILL_THERE = "its journal and trash still hold the values. `backlog-memory redact` cleans them where it can write."


class Redacted(NamedTuple):
    path: str
    values: int
    staged: bool


class _Redactor:
    def __init__(self, project: Project) -> None:
        self.gate, self.scope = Gate(project), Scope([project])
        self.values: dict[str, str] = {}  # a copy elsewhere may lack the context that gave the value away

    def clean(self, name: str, text: str) -> tuple[str, int]:
        """Redact what the gate would find at this path. A file that it does not cover is taken for a memory."""
        if name == MESSAGE:
            findings = self.gate.findings(text, pii=False)
        else:
            findings = self.scope.findings(name, text) if self.scope.covers(name) else self.gate.findings(text)
        self.values |= {text[finding.start : finding.end]: scanner.marker(finding) for finding in findings}
        return scanner.replace(text, findings), len(findings)

    def clean_copy(self, text: str) -> str:
        return self.without_values(self.gate.mask(text))

    def without_values(self, text: str) -> str:
        for value, marker in self.values.items():
            text = text.replace(value, marker)
        return text

    def file(self, path: Path, name: str) -> Redacted:
        data = path.read_bytes()
        text, count = self.clean(name, decode(data))
        if count and is_wide(text):
            raise RefusedError(f"{display(path, self.scope.top)} {NOT_TEXT} Then redact it again.")
        if count:
            write_atomic(path, encode(text, like=data))
        return Redacted(display(path, self.scope.top), count, staged=False)


def redact(project: Project, paths: list[str]) -> list[Redacted]:
    redactor = _Redactor(project)
    files = [file.resolve() for file in expand(paths)] if paths else redactor.scope.files()
    with changing(project, "redact") if project.backlog_dir.is_dir() else nullcontext():
        done = [redactor.file(file, display(file, project.top)) for file in files]
        if project.repo:
            done += _redact_staged(project.repo, redactor, {item.path for item in done}, whole_scope=not paths)
        with console.unless_read_only(_STILL_THERE):
            if project.repo:
                remove(project.repo.worktree_state / LAST_SCAN)
                done += [] if paths else _redact_refused_message(project.repo, redactor)
            _redact_local_stores(project, redactor)
    return [item._replace(path=redactor.without_values(item.path)) for item in done if item.values]


def _redact_staged(repo: Repo, redactor: _Redactor, names: set[str], *, whole_scope: bool) -> list[Redacted]:
    staged, done = IndexTree(repo, ""), []
    if whole_scope:
        names |= {change.path for change in repo.staged() if change.new and redactor.scope.covers(change.path)}
    for name in sorted(names):
        text, count = redactor.clean(name, repo.text(staged.blob_id(name)))
        if count:
            staged.write(name, text)
            done.append(Redacted(name, count, staged=True))
    staged.flush()
    return done


def _redact_refused_message(repo: Repo, redactor: _Redactor) -> list[Redacted]:
    files = (repo.git_dir / name for name in ("COMMIT_EDITMSG", "MERGE_MSG"))
    return [redactor.file(file, MESSAGE) for file in files if file.is_file()]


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
