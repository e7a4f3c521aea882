"""Secrets and personal data."""

from pathlib import Path

from backlog_memory.base import console
from backlog_memory.base.errors import NotFoundError, UsageError
from backlog_memory.base.text import counted, printable
from backlog_memory.cli.output import emit, print_json
from backlog_memory.cli.parser import FORMAT, Args, arg, command, flag, formats, project_of
from backlog_memory.gate import policy, reports
from backlog_memory.gate.policy import Gate
from backlog_memory.gate.scope import Hit, Scope, expand, in_commits, in_files, in_index, in_range
from backlog_memory.git.repo import require_repo

_PATHS = arg("paths", "files or folders; the memory folder by default", metavar="PATH", nargs="*")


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
    if sum(map(bool, (args.paths, args.staged, args.range, args.history))) > 1:
        raise UsageError("Give paths, --staged, --range or --history, but only one of them.")
    hits = _scan_paths(args) if args.paths else _scan_project(args)
    if args.format in ("json", "sarif"):
        print_json(reports.as_json(hits) if args.format == "json" else reports.as_sarif(hits))
    elif hits:
        print(printable(reports.as_text(hits) if args.format == "text" else reports.as_github(hits)))
    return int(any(hit.blocks for hit in hits))


def _scan_paths(args: Args) -> list[Hit]:
    """This works outside a backlog too, with the default settings."""
    try:
        project = project_of(args)
    except NotFoundError:
        project = None
    files = [file.absolute() for file in expand(args.paths)]
    return in_files(Gate(project), files, project.top if project else Path.cwd())


def _scan_project(args: Args) -> list[Hit]:
    project = project_of(args)
    scope = Scope(project, Gate(project))
    if args.staged:
        return in_index(scope)
    if not (args.range or args.history):
        return in_files(scope.gate, scope.files(), project.top)
    if (require_repo(project.repo).common_dir / "shallow").exists():
        console.remark(
            "warning: this clone is shallow, so its older commits are not scanned. Run `git fetch --unshallow`."
        )
    return in_range(scope, args.range) if args.range else in_commits(scope, ["--all"])


@command("redact", _PATHS, FORMAT)
def redact(args: Args) -> None:
    """Replace findings in files, their staged copies and the local stores."""
    from backlog_memory.api import redaction

    done = redaction.redact(project_of(args), args.paths)
    lines = (f"{item.path}{' (staged)' * item.staged}: {counted(item.values, 'value')} redacted" for item in done)
    emit(args, [item._asdict() for item in done], lines)
    if not done:
        console.say("Nothing to redact in the files. `backlog-memory scan --history` checks the commits.")


@command(
    "allow",
    arg("fingerprint", "as `scan` prints it", metavar="FINGERPRINT"),
    arg("--reason", "why the value is harmless", metavar="TEXT", required=True),
)
def allow(args: Args) -> None:
    """Permit one value that is not really secret."""
    project = project_of(args)
    is_new = policy.allow(project, args.fingerprint, args.reason)
    console.say(
        f"Recorded in {project.display(policy.ALLOWLIST)}. Commit that file." if is_new else "It is allowed already."
    )
