"""Knowledge, rules and pull requests."""

from pathlib import Path

from backlog_memory.api.writing import changing
from backlog_memory.base import console
from backlog_memory.base.errors import UsageError
from backlog_memory.base.text import counted, decode
from backlog_memory.cli.notes import text_or_stdin
from backlog_memory.cli.output import emit
from backlog_memory.cli.parser import CURRENT_ID, FORMAT, Args, arg, command, flag, project_of
from backlog_memory.gate.policy import Gate
from backlog_memory.knowledge import entries, rules

_RANGE = arg("--range", "check the rules against what these commits add", metavar="A..B")


@command(
    "learn",
    arg("kind", ", ".join(entries.KINDS), metavar="KIND", choices=entries.KINDS, type=str.lower),
    arg("title", "it also gives the entry its id", metavar="TITLE"),
    arg("text", "the description, or - to read it from standard input", metavar="TEXT", nargs="?", default=""),
    arg(
        "--set",
        "a frontmatter key; commas separate the items of a list",
        metavar="KEY=VALUE",
        action="append",
        default=[],
    ),
    FORMAT,
)
def learn(args: Args) -> None:
    """Write a knowledge entry, which outlives tasks."""
    from backlog_memory.knowledge import learn as learning

    project, text = project_of(args), text_or_stdin(args.text)
    with changing(project, "learn"):
        entry_id = learning.learn(project, args.kind, args.title, text, args.set)
    path = project.display(entries.path_of(entry_id))
    emit(args, {"id": entry_id, "path": path}, [path])


@command("rules", flag("--staged", "check the staged changes, as by default"), _RANGE, FORMAT)
def check_rules(args: Args) -> int:
    """Check what changed against the project's rules."""
    if args.staged and args.range:
        raise UsageError("Give --staged or --range, not both.")
    project = project_of(args)
    gate, report = Gate(project), rules.check(project, args.range)
    lines = [
        rules.explain(verdict) if verdict.places else f"passed: {verdict.rule.title}" for verdict in report.verdicts
    ]
    lines += [f"not checked, since it has no pattern: {rule.title}" for rule in report.unchecked]
    lines += [f"not checked, since its pattern takes too long: {rule.title}" for rule in report.too_slow]
    emit(args, gate.outgoing_value(rules.as_json(report)), map(gate.outgoing, lines))
    return int(report.blocks)


@command("pr-section", CURRENT_ID, _RANGE, FORMAT)
def pr_section(args: Args) -> None:
    """Print the Memory Context section for a pull request."""
    from backlog_memory.context import pull_request

    section = pull_request.pr_section(project_of(args), args.id, args.range)
    emit(args, section, [pull_request.as_markdown(section)])


@command(
    "verify",
    arg("file", "a builder's JSON or a pull request's text; - for standard input", metavar="FILE"),
    _RANGE,
    FORMAT,
)
def verify(args: Args) -> int:
    """Check that cited references exist and that no strict rule failed."""
    from backlog_memory.context import pull_request

    text = text_or_stdin("-") if args.file == "-" else decode(Path(args.file).read_bytes())
    problems = pull_request.verify(project_of(args), text, args.range)
    emit(args, {"passed": not problems, "problems": problems}, problems)
    console.say(
        f"{counted(len(problems), 'problem')}." if problems else "Every reference exists, and no strict rule failed."
    )
    return int(bool(problems))
