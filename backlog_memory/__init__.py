"""One markdown memory per Backlog.md task. The names in `__all__` are the whole public API."""

from __future__ import annotations

__version__ = "0.2.0"

TYPE_CHECKING = False  # as typing's, without importing it
if TYPE_CHECKING:
    from typing import Any

    from backlog_memory.commands.library import (
        CleanupManager,
        ContextInjector,
        LifecycleManager,
        MemoryManager,
        TaskMemoryStore,
        health_check,
        parse_memory_markdown,
        scan_for_pii,
        scan_text,
    )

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


def __getattr__(name: str) -> Any:
    """Import on first use, because every commit waits for whatever this package imports."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from backlog_memory.commands import library

    return getattr(library, name)
