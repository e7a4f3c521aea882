"""One markdown memory per Backlog.md task. The names in `__all__` are the whole public API."""

from __future__ import annotations

__version__ = "0.1.0"

TYPE_CHECKING = False  # as typing's, without importing it
if TYPE_CHECKING:
    from typing import Any

    from backlog_memory.api.classes import CleanupManager, ContextInjector, LifecycleManager, TaskMemoryStore
    from backlog_memory.facts.manager import MemoryManager
    from backlog_memory.gate.scanner import scan_for_pii, scan_text
    from backlog_memory.health.doctor import health_check
    from backlog_memory.memory.summary import parse_memory_markdown

__all__ = [
    "CleanupManager",
    "ContextInjector",
    "LifecycleManager",
    "MemoryManager",
    "TaskMemoryStore",
    "health_check",
    "parse_memory_markdown",
    "scan_for_pii",
    "scan_text",
]

_HOMES = {
    "CleanupManager": "api.classes",
    "ContextInjector": "api.classes",
    "LifecycleManager": "api.classes",
    "MemoryManager": "facts.manager",
    "TaskMemoryStore": "api.classes",
    "health_check": "health.doctor",
    "parse_memory_markdown": "memory.summary",
    "scan_for_pii": "gate.scanner",
    "scan_text": "gate.scanner",
}


def __getattr__(name: str) -> Any:
    """Import on first use, because every commit waits for whatever this package imports."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
