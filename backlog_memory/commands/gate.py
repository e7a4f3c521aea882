"""`scan`, `redact` and `allow`: secrets and personal data."""

import json
import os
import sys
import time
from contextlib import nullcontext
from pathlib import Path
from typing import NamedTuple

from backlog_memory.backlog.project import ALLOWLIST, Project, reachable_projects
from backlog_memory.backlog.trees import NOT_TEXT, IndexTree, is_wide
from backlog_memory.base import console
from backlog_memory.base.errors import NotFoundError, RefusedError, UsageError
from backlog_memory.base.files import remove, write_atomic
from backlog_memory.base.patterns import regex
from backlog_memory.base.text import counted, decode, encode, printable
from backlog_memory.commands.options import (
    FORMAT,
    Args,
    arg,
    command,
    emit,
    flag,
    formats,
    print_json,
    project_of,
    start_of,
)
from backlog_memory.commands.writing import changing
from backlog_memory.gate import scanner, scans, scope
from backlog_memory.gate.policy import Gate
from backlog_memory.gate.scans import LAST_SCAN, Scan
from backlog_memory.gate.scope import MESSAGE, Scope, display, expand
from backlog_memory.git.repo import Repo, find_repo, literal, require_repo
from backlog_memory.history import index
from backlog_memory.memory import store
from backlog_memory.memory.fact_tiers import WorkingTier

_STILL_THERE = "its journal and trash still hold the values. `backlog-memory redact` cleans them where it can write."

_MARKER = regex(r"\[REDACTED:[^\]]*\]")  # whose colon Windows allows in no name

_PATHS = arg("paths", "files or folders; by default the backlog and the decision records", metavar="PATH", nargs="*")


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

    def rename(self, path: Path) -> Redacted:
        """Take the values out of a file's name, since a task's file is named after its title."""
        name = scanner.replace(path.name, findings := self.gate.findings(path.name, pii=False))
        target = path.with_name(_MARKER.sub("REDACTED", self.without_values(name)))
        if target.name == path.name:
            return Redacted("", 0, staged=False)
        old, new, repo = display(path, self.scope.top), display(target, self.scope.top), self.scope.repo
        if target.exists():
            raise RefusedError(f"A file cannot be given the name {new}, which another has. Rename it by hand.")
        if repo and path.is_relative_to(repo.root) and repo.fields("ls-files", "-z", "--", literal(old)):
            repo.run("mv", "--", old, new)
        else:
            path.rename(target)
        return Redacted(new, max(len(findings), 1), staged=False)


def redact(project: Project, paths: list[str]) -> list[Redacted]:
    redactor = _Redactor(project)
    files = [file.resolve() for file in expand(paths)] if paths else redactor.scope.files()
    with changing(project, "redact") if project.backlog_dir.is_dir() else nullcontext():
        done = [redactor.file(file, display(file, project.top)) for file in files]
        if project.repo:
            done += _redact_staged(project.repo, redactor, {item.path for item in done}, whole_scope=not paths)
        done += map(redactor.rename, files)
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
    for path in (*(item.path for item in store.all_trash(project)), *drafts):
        text = decode(path.read_bytes())
        if (clean := redactor.clean_copy(text)) != text:
            write_atomic(path, encode(clean))
    # Dropped, not masked, or `restore` would bring the entry back beside its redacted self.
    store.rewrite_journal(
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


@command(
    "scan",
    _PATHS,
    flag("--staged", "what the next commit would add"),
    arg("--range", "every commit in this range", metavar="A..B"),
    flag("--history", "every commit on every branch"),
    formats("text", "json", "sarif", "github"),
)
def _scan_command(args: Args) -> int:
    """Look for secrets and personal data."""
    targets = (args.paths, args.staged, args.range is not None, args.history)
    if len([target for target in targets if target]) > 1:
        raise UsageError("Give paths, --staged, --range or --history, but only one of them.")
    done = scans.of_paths(_project_if_any(args), args.paths) if args.paths else _scan_backlogs(args)
    hits = done.hits
    scans.remember(find_repo(start_of(args)), hits)
    if args.format in ("json", "sarif"):
        print_json(scans.as_json(hits) if args.format == "json" else scans.as_sarif(hits))
    elif hits:
        print(printable(scans.as_text(hits) if args.format == "text" else scans.as_github(hits)), flush=True)
    if sys.stderr.isatty() or os.environ.get("CI", "").lower() not in ("", "0", "false"):
        console.say(_summary(done))
    return int(any(hit.blocks for hit in hits))


def _project_if_any(args: Args) -> Project | None:
    """Find the project, if there is one. Paths can be scanned outside a repository too, with the default settings."""
    try:
        return project_of(args, needs_backlog=False)
    except NotFoundError:
        return None


def _scan_backlogs(args: Args) -> Scan:
    """Scan every backlog from the top of a repository, and the nearest one from a folder inside it."""
    start = start_of(args)
    repo = find_repo(start)
    is_top = repo is not None and repo.root == start
    projects = (reachable_projects(repo) if repo and is_top else []) or [project_of(args, needs_backlog=False)]
    if args.staged:
        return scans.of_staged(projects)
    if args.range is not None:
        return scans.of_range(require_repo(repo), projects, args.range, with_former=is_top)
    if args.history:
        return scans.of_history(projects, with_former=is_top)
    return scans.of_files(projects)


def _summary(done: Scan) -> str:
    amount = counted(done.files, "file")
    if done.commits is not None:
        amount = f"{counted(done.commits, 'commit')}, with {counted(done.files, 'changed file')}"
    where = f" in {', '.join(done.folders)}" if done.folders else ""
    return f"Scanned {amount}{where}: {counted(len(done.hits), 'finding') if done.hits else 'no findings'}."


@command("redact", _PATHS, FORMAT)
def _redact_command(args: Args) -> None:
    """Replace findings in files, their staged copies and the local stores."""
    project = project_of(args, needs_backlog=False)
    done = redact(project, args.paths)
    places = (f"{item.path} (staged)" if item.staged else item.path for item in done)
    lines = (f"{place}: {counted(item.values, 'value')} redacted" for place, item in zip(places, done, strict=True))
    emit(args, [item._asdict() for item in done], lines)
    if not done:
        console.say("Nothing to redact in the files. `backlog-memory scan --history` checks the commits.")
    for hit in () if args.paths else scope.in_recent_messages(Scope([project])):
        console.say(scans.as_line(hit))


@command(
    "allow",
    arg("fingerprint", "as `scan` prints it", metavar="FINGERPRINT"),
    arg("--reason", "why the value is harmless", metavar="TEXT", required=True),
)
def _allow_command(args: Args) -> None:
    """Permit one value that is not really secret."""
    project = project_of(args, needs_backlog=False)
    is_new = scans.allow(project, args.fingerprint, args.reason)
    file = project.display(project.own_file(ALLOWLIST))
    console.say(f"Recorded in {file}. Commit that file." if is_new else "It is allowed already.")
