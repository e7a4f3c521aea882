"""Facts by key."""

import json
from collections.abc import Iterator
from typing import Any

from backlog_memory.api import facts
from backlog_memory.base import console
from backlog_memory.base.errors import UserError
from backlog_memory.base.text import counted
from backlog_memory.cli.output import emit, emit_table, print_json
from backlog_memory.cli.parser import FORMAT, Args, arg, command, flag, project_of, text_or_stdin
from backlog_memory.facts.manager import MODES, TIERS, MemoryManager, inventory
from backlog_memory.gate.policy import Gate

MODE = arg("--mode", "standard by default", choices=MODES, default="standard")
_KEY = arg("key", "any text", metavar="KEY")
_VALUE = arg("value", "JSON, or else text; - reads standard input", metavar="VALUE")
_ANY_TIER = arg("--tier", "all three by default, nearest first", choices=TIERS)


def _value(text: str) -> Any:
    text = text_or_stdin(text)
    try:
        return json.loads(text, parse_constant=lambda _: json.loads(""))  # NaN and Infinity are not JSON
    except (ValueError, RecursionError):
        return text


def _perform(args: Args, operation: str, **options: Any) -> int:
    project = project_of(args)
    with MemoryManager(project.backlog_dir, args.mode) as manager:
        try:
            result = facts.perform(project, manager, operation, args.key, **options)
        except UserError:
            if args.format == "json":
                key = Gate(project).outgoing(args.key)
                print_json(
                    {"operation": operation, "key": key, "tier": options.get("tier"), "status": "error", "value": None}
                )
            raise
        emit(args, result, _describe(result, manager))
    if operation in ("store", "archive") and (
        args.mode == "privacy" or (result["tier"] == "session" and args.mode != "learning")
    ):
        console.remark("warning: the value was held by this process alone, and is gone now.")
    return int(result["status"] != "success")


def _describe(result: dict[str, Any], manager: MemoryManager) -> Iterator[str]:
    tier = f" ({result['tier']})" if result["tier"] else ""
    yield f"Request: {result['operation']} {result['key']}{tier}"
    yield f"Result: {result['status']}"
    if result["status"] == "success" and result["operation"] != "forget":
        yield f"Value: {json.dumps(result['value'], ensure_ascii=False)}"
    yield from _tier_sizes(inventory(manager))


def _tier_sizes(rows: list[dict[str, Any]]) -> Iterator[str]:
    for tier in TIERS:
        sizes = [row["size"] for row in rows if row["tier"] == tier]
        yield f"{tier}: {counted(len(sizes), 'entry', 'entries')}, {sum(sizes):,} bytes"


@command(
    "fact store",
    _KEY,
    _VALUE,
    arg("--tier", "working by default", choices=TIERS, default="working"),
    arg("--ttl", "how long it lasts outside the knowledge tier", metavar="SECONDS", type=float),
    arg("--tag", "may be repeated", metavar="TAG", action="append"),
    MODE,
    FORMAT,
)
def store(args: Args) -> int:
    """Keep a value under a key."""
    return _perform(args, "store", value=_value(args.value), tier=args.tier, ttl=args.ttl, tags=args.tag)


@command("fact retrieve", _KEY, _ANY_TIER, MODE, FORMAT)
def retrieve(args: Args) -> int:
    """Get a value."""
    return _perform(args, "retrieve", tier=args.tier)


@command("fact update", _KEY, _VALUE, flag("--merge", "merge mappings deeply"), MODE, FORMAT)
def update(args: Args) -> int:
    """Change a value in the nearest tier that has it."""
    return _perform(args, "update", value=_value(args.value), merge=args.merge)


@command("fact forget", _KEY, _ANY_TIER, MODE, FORMAT)
def forget(args: Args) -> int:
    """Remove a value."""
    return _perform(args, "forget", tier=args.tier)


@command(
    "fact archive",
    _KEY,
    arg("--from", "where it is", dest="source", choices=TIERS, required=True),
    arg("--to", "where it goes", choices=TIERS, required=True),
    MODE,
    FORMAT,
)
def archive(args: Args) -> int:
    """Move a value to another tier."""
    return _perform(args, "archive", from_tier=args.source, to_tier=args.to)


@command("fact list", _ANY_TIER, MODE, FORMAT)
def list_facts(args: Args) -> None:
    """List the facts."""
    project = project_of(args)
    rows = facts.listed(project, MemoryManager(project.backlog_dir, args.mode))
    emit_table(args, [row for row in rows if args.tier in (None, row["tier"])], "key", "tier", "value")
    if args.format == "text":
        print(*_tier_sizes(rows), sep="\n")
