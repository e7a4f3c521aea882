"""What a host sends to a hook. Any field may be missing, or of another type than its docs say."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from backlog_memory.agents.hosts import CLAUDE, COPILOT, CURSOR, Host
from backlog_memory.base.lazy import regex

TRIAL = "backlog_memory_trial"  # `doctor` sets this key

_REF = regex(r"(?<![\w.-])[\w.-]{1,80}#[0-9a-f]{8}\b")


class Payload:
    def __init__(self, data: bytes) -> None:
        self.fields = _as_object(data.decode("utf-8", "replace").lstrip("\ufeff"))  # PowerShell may add a second

    def text(self, *names: str) -> str:
        return first_text(self.fields, *names)

    @property
    def session_id(self) -> str:
        return self.text("session_id", "sessionId", "conversation_id")

    @property
    def agent_id(self) -> str:
        """A subagent shares the session, but has a context of its own. Empty for the main agent."""
        return self.text("agent_id", "agentId")

    @property
    def folder(self) -> Path | None:
        roots = self.fields.get("workspace_roots")
        named = [self.text("cwd"), *(roots if isinstance(roots, list) else [])]
        # On Windows, Cursor spells a folder as in a URL: `/c:/project`.
        names = (name.removeprefix("/") if name[2:3] == ":" else name for name in named if isinstance(name, str))
        return next((Path(name) for name in names if os.path.isdir(name)), None)

    @property
    def tool(self) -> str:
        return self.text("tool_name", "toolName")

    @property
    def tool_input(self) -> Mapping[str, Any]:
        """It comes as an object, as JSON in a string, or as the bare text of a patch."""
        given = self.fields.get("tool_input", self.fields.get("toolArgs"))
        if isinstance(given, str):
            return _as_object(given) or {"patch": given}
        return given if isinstance(given, dict) else {}

    @property
    def overwritten(self) -> str | None:
        """The text that a file had before a tool wrote it. Claude Code and Gemini CLI report it."""
        result = self.fields.get("tool_response")
        result = result.get("returnDisplay", result) if isinstance(result, dict) else None
        if not isinstance(result, dict):
            return None
        is_new = result.get("type") == "create" or result.get("isNewFile") is True
        return "" if is_new else first_text(result, "originalFile", "originalContent") or None

    def refs_in_result(self) -> list[str]:
        results = [self.fields.get(name) for name in ("tool_response", "tool_result", "toolResult", "tool_output")]
        return _REF.findall(json.dumps(results).replace("\\n", " "))

    @property
    def is_free_stop(self) -> bool:
        """The main agent ended its turn itself: no hook had sent it back, and nobody interrupted it."""
        was_sent_back = self.fields.get("stop_hook_active") or self.fields.get("loop_count")
        return not was_sent_back and not self.agent_id and self.text("status") in ("", "completed")

    @property
    def awaits_agents(self) -> bool:
        """Other agents are still at work for this one. A server or a watcher may never end, so it does not count."""
        tasks = self.fields.get("background_tasks")
        return any(
            task.get("status") in (None, "running", "pending") and task.get("type") not in ("shell", "monitor")
            for task in (tasks if isinstance(tasks, list) else [])
            if isinstance(task, dict)
        )

    @property
    def is_trial(self) -> bool:
        return self.fields.get(TRIAL) is True

    def sender(self, addressed: Host) -> Host:
        """Tell which host really sent this. Cursor and Copilot also run the hooks that are meant for Claude Code."""
        if addressed != CLAUDE:
            return addressed
        if "cursor_version" in self.fields:
            return CURSOR
        # The variable alone would not do: a Claude Code that Copilot started inherits it.
        if "timestamp" in self.fields and ("COPILOT_CLI" in os.environ or "transcript_path" not in self.fields):
            return COPILOT
        return CLAUDE


def first_text(fields: Mapping[str, Any], *names: str) -> str:
    values = (fields.get(name) for name in names)
    return next((value for value in values if value and isinstance(value, str)), "")


def _as_object(text: str) -> dict[str, Any]:
    try:
        value = json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}
