"""Knowledge and rules."""

from typing import Any

from backlog_memory import index
from backlog_memory.api import knowledge
from backlog_memory.base import console
from backlog_memory.base.errors import UsageError
from backlog_memory.cli.output import emit, emit_table
from backlog_memory.cli.parser import FORMAT, Args, arg, command, flag, project_of, text_or_stdin
from backlog_memory.gate.policy import Gate
from backlog_memory.knowledge import entries, rules
from backlog_memory.knowledge import learn as learning
from backlog_memory.recall.rules import in_force

_ENTRY = arg("id", "as `knowledge list` prints it", metavar="ID")
_RANGE = arg("--range", "check the rules against what these commits add", metavar="A..B")


@command(
    "learn",
    arg("kind", ", ".join(entries.KINDS), metavar="KIND", choices=entries.KINDS, type=str.lower),
    arg("title", "it also gives the entry its id", metavar="TITLE"),
    arg("text", "the description, or - to read it from standard input", metavar="TEXT", nargs="?", default=""),
    arg(
        "--set",
        f"commas separate the items of a list. The keys are {', '.join(entries.KEYS)}",
        metavar="KEY=VALUE",
        action="append",
        default=[],
    ),
    FORMAT,
)
def learn(args: Args) -> None:
    """Write a knowledge entry, which outlives tasks."""
    learnt = learning.learn(project_of(args), args.kind, args.title, text_or_stdin(args.text), args.set)
    emit(args, learnt, [learnt["path"]])


@command("knowledge list", flag("--all", "retired and superseded entries too"), FORMAT)
def list_knowledge(args: Args) -> None:
    """List the knowledge entries, and say which may be stale."""
    rows = knowledge.listing(project_of(args), with_retired=args.all)
    shown = rows if args.format == "json" else [row | {"state": _state(row)} for row in rows]
    emit_table(args, shown, "id", "kind", "date", "state", "title")


def _state(row: dict[str, Any]) -> str:
    if row["retired"]:
        return "retired"
    return "stale" if row["stale"] else "live"


@command("knowledge view", _ENTRY, FORMAT)
def view_knowledge(args: Args) -> None:
    """Print a knowledge entry, even a retired one."""
    entry = knowledge.view(project_of(args), args.id)
    remarks = [f"Retired: {entry['reason']}"] if entry["retired"] else entry["remarks"]
    emit(args, entry, [entry["text"].rstrip(), *(f"\n> {remark}" for remark in remarks)])


@command("knowledge retire", _ENTRY, arg("--reason", "why it no longer holds", metavar="TEXT", required=True), FORMAT)
def retire_knowledge(args: Args) -> None:
    """Take an entry out of context and search, and keep it readable."""
    done = knowledge.retire(project_of(args), args.id, args.reason)
    emit(args, done, [done["retirement"] or done["path"]])
    if not done["changed"]:
        console.say("It was retired already, and keeps its first reason.")


@command("rules", flag("--staged", "check the staged changes, as by default"), _RANGE, FORMAT)
def check_rules(args: Args) -> int:
    """Check what changed against the project's rules."""
    if args.staged and args.range:
        raise UsageError("Give --staged or --range, not both.")
    project = project_of(args)
    gate, found = Gate(project), rules.check(project, args.range)
    report = index.query(project, lambda opened: in_force(opened, found))
    lines = [
        rules.explain(verdict) if verdict.places else f"passed: {verdict.rule.title}" for verdict in report.verdicts
    ]
    lines += [f"not checked, since it has no pattern: {rule.title}" for rule in report.unchecked]
    lines += [f"not checked, since its pattern takes too long: {rule.title}" for rule in report.too_slow]
    emit(args, gate.outgoing_value(rules.as_json(report)), map(gate.outgoing, lines))
    return int(report.blocks or report.has_gaps)
