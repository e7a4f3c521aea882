"""Secrets and personal data."""

import os
import sys

from backlog_memory.api import scanning
from backlog_memory.api.scanning import Scan
from backlog_memory.backlog.project import ALLOWLIST, Project
from backlog_memory.base import console
from backlog_memory.base.errors import NotFoundError, UsageError
from backlog_memory.base.text import counted, printable
from backlog_memory.cli.output import emit, print_json
from backlog_memory.cli.parser import FORMAT, Args, arg, command, flag, formats, project_of, start_of
from backlog_memory.gate import reports, scope
from backlog_memory.gate.scope import Scope
from backlog_memory.git.repo import find_repo, require_repo
from backlog_memory.install import backlogs

_PATHS = arg("paths", "files or folders; by default the backlog and the decision records", metavar="PATH", nargs="*")


@command(
    "scan",
    _PATHS,
    flag("--staged", "what the next commit would add"),
    arg("--range", "every commit in this range", metavar="A..B"),
    flag("--history", "every commit on every branch"),
    formats("text", "json", "sarif", "github"),
)
def scan(args: Args) -> int:
    """Look for secrets and personal data."""
    targets = (args.paths, args.staged, args.range is not None, args.history)
    if len([target for target in targets if target]) > 1:
        raise UsageError("Give paths, --staged, --range or --history, but only one of them.")
    done = scanning.of_paths(_project_if_any(args), args.paths) if args.paths else _scan_backlogs(args)
    hits = done.hits
    scanning.remember(find_repo(start_of(args)), hits)
    if args.format in ("json", "sarif"):
        print_json(reports.as_json(hits) if args.format == "json" else reports.as_sarif(hits))
    elif hits:
        print(printable(reports.as_text(hits) if args.format == "text" else reports.as_github(hits)), flush=True)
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
    projects = (backlogs.reachable(repo) if repo and is_top else []) or [project_of(args, needs_backlog=False)]
    if args.staged:
        return scanning.of_staged(projects)
    if args.range is not None:
        return scanning.of_range(require_repo(repo), projects, args.range, with_former=is_top)
    if args.history:
        return scanning.of_history(projects, with_former=is_top)
    return scanning.of_files(projects)


def _summary(done: Scan) -> str:
    amount = counted(done.files, "file")
    if done.commits is not None:
        amount = f"{counted(done.commits, 'commit')}, with {counted(done.files, 'changed file')}"
    where = f" in {', '.join(done.folders)}" if done.folders else ""
    return f"Scanned {amount}{where}: {counted(len(done.hits), 'finding') if done.hits else 'no findings'}."


@command("redact", _PATHS, FORMAT)
def redact(args: Args) -> None:
    """Replace findings in files, their staged copies and the local stores."""
    from backlog_memory.api import redaction

    project = project_of(args, needs_backlog=False)
    done = redaction.redact(project, args.paths)
    places = (f"{item.path} (staged)" if item.staged else item.path for item in done)
    lines = (f"{place}: {counted(item.values, 'value')} redacted" for place, item in zip(places, done, strict=True))
    emit(args, [item._asdict() for item in done], lines)
    if not done:
        console.say("Nothing to redact in the files. `backlog-memory scan --history` checks the commits.")
    for hit in () if args.paths else scope.in_recent_messages(Scope([project])):
        console.say(reports.as_line(hit))


@command(
    "allow",
    arg("fingerprint", "as `scan` prints it", metavar="FINGERPRINT"),
    arg("--reason", "why the value is harmless", metavar="TEXT", required=True),
)
def allow(args: Args) -> None:
    """Permit one value that is not really secret."""
    project = project_of(args, needs_backlog=False)
    is_new = scanning.allow(project, args.fingerprint, args.reason)
    file = project.display(project.own_file(ALLOWLIST))
    console.say(f"Recorded in {file}. Commit that file." if is_new else "It is allowed already.")
