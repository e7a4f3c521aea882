"""`fact`: values that programs keep under a key."""

import json
from collections.abc import Iterator
from typing import Any

from backlog_memory.backlog import usage
from backlog_memory.backlog.project import Project
from backlog_memory.base import console
from backlog_memory.base.errors import UserError
from backlog_memory.base.text import counted
from backlog_memory.commands.options import (
    FORMAT,
    Args,
    arg,
    command,
    emit,
    emit_table,
    flag,
    print_json,
    project_of,
    text_or_stdin,
)
from backlog_memory.gate.policy import Gate
from backlog_memory.memory.facts import MODES, TIERS, MemoryManager, inventory, lookup

MODE = arg("--mode", "standard by default", choices=MODES, default="standard")
_KEY = arg("key", "any text", metavar="KEY")
_VALUE = arg("value", "JSON, or else text; - reads standard input", metavar="VALUE")
_ANY_TIER = arg("--tier", "all three by default, nearest first", choices=TIERS)


def perform(project: Project, manager: MemoryManager, operation: str, key: str, **options: Any) -> dict[str, Any]:
    tier = options.get("tier") or options.get("to_tier")
    if operation == "retrieve":
        found = lookup(manager, key, tier)
        succeeded = found is not None
    elif operation == "forget":
        nearest = lookup(manager, key, tier, counts=False)
        tier, found, succeeded = nearest[0] if nearest else tier, None, manager.forget(key, tier)
    else:
        succeeded = getattr(manager, operation)(key, **options)
        found = lookup(manager, key, tier, counts=False) if succeeded else None
    if manager.mode != "privacy":
        usage.record(project, f"fact_{operation}")
    ((shown_key, value),) = Gate(project).outgoing_value({key: found[1] if found else None}).items()
    status = "success" if succeeded else "not_found"
    return {
        "operation": operation,
        "key": shown_key,
        "tier": found[0] if found else tier,
        "status": status,
        "value": value,
    }


def listed(project: Project, manager: MemoryManager) -> list[dict[str, Any]]:
    gate, rows = Gate(project), inventory(manager)
    for row in rows:
        ((row["key"], row["value"]),) = gate.outgoing_value({row["key"]: row["value"]}).items()
    return rows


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
            result = perform(project, manager, operation, args.key, **options)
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
def _store_command(args: Args) -> int:
    """Keep a value under a key."""
    return _perform(args, "store", value=_value(args.value), tier=args.tier, ttl=args.ttl, tags=args.tag)


@command("fact retrieve", _KEY, _ANY_TIER, MODE, FORMAT)
def _retrieve_command(args: Args) -> int:
    """Get a value."""
    return _perform(args, "retrieve", tier=args.tier)


@command("fact update", _KEY, _VALUE, flag("--merge", "merge mappings deeply"), MODE, FORMAT)
def _update_command(args: Args) -> int:
    """Change a value in the nearest tier that has it."""
    return _perform(args, "update", value=_value(args.value), merge=args.merge)


@command("fact forget", _KEY, _ANY_TIER, MODE, FORMAT)
def _forget_command(args: Args) -> int:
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
def _archive_command(args: Args) -> int:
    """Move a value to another tier."""
    return _perform(args, "archive", from_tier=args.source, to_tier=args.to)


@command("fact list", _ANY_TIER, MODE, FORMAT)
def _list_command(args: Args) -> None:
    """List the facts."""
    project = project_of(args)
    rows = listed(project, MemoryManager(project.backlog_dir, args.mode))
    emit_table(args, [row for row in rows if args.tier in (None, row["tier"])], "key", "tier", "value")
    if args.format == "text":
        print(*_tier_sizes(rows), sep="\n")
