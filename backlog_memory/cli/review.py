"""Reviewing a change, and pull requests."""

from pathlib import Path

from backlog_memory.api import review
from backlog_memory.base import console
from backlog_memory.base.text import counted, decode
from backlog_memory.cli.output import emit
from backlog_memory.cli.parser import FORMAT, Args, arg, command, flag, formats, positive, project_of
from backlog_memory.review.report import MAX_SHOWN


@command(
    "review",
    flag("--staged", "only what is staged; by default all that is uncommitted"),
    arg("--range", "these commits", metavar="A..B"),
    flag("--check", "exit 1 if it restores reverted code or changes the lines of a written constraint, or cannot tell"),
    arg("--limit", "at most this many; 10 by default", metavar="N", type=positive, default=MAX_SHOWN),
    formats("text", "json", "markdown", "github"),
)
def review_change(args: Args) -> int:
    """Tell which earlier decisions and fixes a change may undo."""
    report = review.review(project_of(args, needs_backlog=False), args.range, staged=args.staged, limit=args.limit)
    emit(
        args,
        [item.as_json() for item in report.items],
        () if args.format == "json" else review.FORMS[args.format](report),
    )
    for remark in {"text": report.unread, "json": [*report.rest, *report.unread]}.get(args.format, ()):
        console.say(remark)
    return int(args.check and (report.fails_check or bool(report.unread)))


@command(
    "pr-section",
    arg("id", "by default the branch's task, or else those that its commits work on", metavar="ID", nargs="?"),
    arg("--range", "the commits to describe; by default the branch and the work tree", metavar="A..B"),
    FORMAT,
)
def pr_section(args: Args) -> None:
    """Print the Memory Context section for a pull request."""
    found, markdown = review.pr_section(project_of(args), args.id, args.range)
    emit(args, found, [markdown])


@command(
    "verify",
    arg("file", "a builder's JSON or a pull request's text; - for standard input", metavar="FILE"),
    arg("--range", "also check the rules against what these commits add", metavar="A..B"),
    FORMAT,
)
def verify(args: Args) -> int:
    """Check that cited references exist and that no strict rule failed."""
    from backlog_memory.cli.parser import text_or_stdin

    text = text_or_stdin("-") if args.file == "-" else decode(Path(args.file).read_bytes())
    problems = review.verify(project_of(args), text, args.range)
    emit(args, {"passed": not problems, "problems": problems}, problems)
    console.say(
        f"{counted(len(problems), 'problem')}." if problems else "Every reference exists, and no strict rule failed."
    )
    return 1 if problems else 0
