"""Operations on facts, with their outcome as the data that the command line and MCP return."""

from typing import Any

from backlog_memory.backlog import usage
from backlog_memory.backlog.project import Project
from backlog_memory.facts.manager import MemoryManager, inventory, lookup
from backlog_memory.gate.policy import Gate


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
