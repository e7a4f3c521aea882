"""The entry point of the hosts' hooks: `context --host NAME [--on EVENT]`. It prints JSON, whatever goes wrong."""

import json
import os
import sys
from _thread import allocate_lock, start_new_thread
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from backlog_memory.agents.hosts import HOSTS, START, are_switched_off
from backlog_memory.agents.payload import TRIAL, Payload
from backlog_memory.api import agents
from backlog_memory.backlog.project import find_project
from backlog_memory.base.errors import UserError, explain

# A start needs no payload, and people try it by hand, so an input that stays open is not waited for.
_START_PATIENCE_SECONDS, _PATIENCE_SECONDS = 0.3, 3


def run(host: str, event: str, request: Sequence[Any], budget: int | None, folder: Path | None) -> None:
    """Answer one event. `request` has the fields of a `Request`, and with `budget` shapes the context at the start."""
    _leave_alias()
    payload = Payload(_read_input(_START_PATIENCE_SECONDS if event == START else _PATIENCE_SECONDS))
    reply: dict[str, Any] = {}
    fault = "it ran into a bug of ours"
    try:
        if payload.is_trial or not are_switched_off():
            project = find_project(folder, needs_backlog=False) if folder else agents.project_for(payload)
            reply = agents.answer(project, HOSTS[host], event, payload, request, budget)
        fault = ""
    except (UserError, OSError) as error:
        fault = explain(error)
        raise
    finally:
        # In ASCII, since PowerShell may read our output in the console's code page.
        print(json.dumps({TRIAL: fault} if payload.is_trial else reply))


def _leave_alias() -> None:
    """Undo what git does for the alias in a hook's command: it moves to the top of the checkout, and pins that one."""
    if "alias.backlog-memory" in os.environ.get("GIT_CONFIG_PARAMETERS", ""):
        with suppress(OSError):
            os.chdir(os.environ.pop("GIT_PREFIX", "") or ".")
        for name in ("GIT_DIR", "GIT_WORK_TREE"):
            os.environ.pop(name, None)


def _read_input(patience: float) -> bytes:
    """Read all of standard input, or what came before the sender fell silent."""
    if not sys.stdin or sys.stdin.isatty():
        return b""
    chunks: list[bytes] = []
    reading = allocate_lock()

    def read() -> None:
        with suppress(OSError):
            while chunk := os.read(0, 1 << 20):
                chunks.append(chunk)
        reading.release()

    reading.acquire()
    start_new_thread(read, ())
    seen = 0
    while not reading.acquire(timeout=patience) and len(chunks) > seen:
        seen = len(chunks)
    return b"".join(chunks)
