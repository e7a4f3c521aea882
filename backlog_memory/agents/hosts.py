"""The table of hosts: where each takes instructions and hooks, what it sends, and how it is answered."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from backlog_memory.base.patterns import regex

START, FILE, PROMPT, STOP, COMPACT, SUBAGENT = EVENTS = ("start", "file", "prompt", "stop", "compact", "subagent")
SWITCH = "BACKLOG_MEMORY_AGENT"
IMPORT_OPENING, IMPORT_CLOSING = "<!-- backlog-memory:context:begin -->", "<!-- backlog-memory:context:end -->"

# The shell is the host's choice, and all that `sh` and PowerShell 5.1 have in common is one program with plain or
# single-quoted arguments. So the logic is an alias, which git runs in its own `sh` on every system. It must hold no
# quote of either kind, and no variable of the environment: Gemini CLI expands those when it loads its settings.
_ALIAS = (
    "alias.backlog-memory=!exec 2>/dev/null; IFS=; ours=backlog-memory; "
    "command -v $ours >&2 || ours=$(git rev-parse --git-common-dir)/$ours/$ours; "
    "run() { $ours $@ || true; }; run"
)
# MCP tools, behind whatever prefix a host gives them: those for files, and ours that writes a note.
_MCP_TOOLS = ".*_file.*|.*append_task_memory"

NOTES_DELIVERED = {event: f"agent:notes:{event}" for event in (START, PROMPT, FILE)}
REMINDERS = "agent:reminders"
NOTES_AFTER_REMINDER = "agent:notes-after-reminder"

TRIAL = "backlog_memory_trial"  # `doctor` sets this key

_REF = regex(r"(?<![\w.-])[\w.-]{1,80}#[0-9a-f]{8}\b")


def are_switched_off() -> bool:
    """Tell whether the environment turns every host's hooks off for this run."""
    return os.environ.get(SWITCH, "").strip().lower() == "off"


class Host(NamedTuple):
    """One coding agent's host: its files, its events and its form of reply."""

    name: str
    instructions: str  # a file that it loads at start
    settings: str  # where its hooks are configured
    events: Mapping[str, str]  # our name for an event, and its own
    handler: Mapping[str, Any]  # what a hook holds besides its command
    tools: str  # a pattern for those of its tools that can name a file
    windows_key: str = ""  # the field for a command on Windows, if it has one
    context_key: str = "additionalContext"
    nests: bool = True  # hooks stand in groups, and context in `hookSpecificOutput`
    imports: bool = False  # its instructions import the generated context file
    # A host with no event for a compaction that it starts itself leaves this in its transcript.
    compaction_mark: bytes = b""

    def hook(self, event: str) -> dict[str, Any]:
        """Build an entry for the event's list in the settings."""
        handler = {**self.commands(event), **self.handler}
        matcher = {"matcher": pattern} if (pattern := self.matcher(event)) else {}
        return {**matcher, "hooks": [handler]} if self.nests else {**matcher, **handler}

    def matcher(self, event: str) -> str:
        if event == FILE:
            return f"{self.tools}|{_MCP_TOOLS}"
        return "manual" if event == COMPACT and self.compaction_mark else ""

    def commands(self, event: str) -> dict[str, str]:
        """Return the command under each field in which the host looks for one."""
        return dict.fromkeys(filter(None, ("command", self.windows_key)), self.command(event))

    def command(self, event: str) -> str:
        """Write a hook's command for committed settings.

        It has no absolute path, and succeeds in silence for a teammate with any version or none. It is one simple
        command, so a here-document after it or a pipe before it reaches us.
        """
        return f"git -c '{_ALIAS}' {self.call_for(event)}"

    def call_for(self, event: str) -> str:
        """Return our own command line for an event. A version that does not know `--on` refuses it."""
        return self.call if event == START else f"{self.call} --on {event}"

    @property
    def call(self) -> str:
        """What every command of ours for this host holds, in any version."""
        return f"backlog-memory context --host {self.name}"

    def reply(self, event: str, text: str) -> dict[str, Any]:
        if not text:
            return {}
        if event == STOP:
            return {"followup_message": text} if self.name == "cursor" else {"decision": "block", "reason": text}
        if self.nests:
            return {"hookSpecificOutput": {"hookEventName": self.events[event], self.context_key: text}}
        return {self.context_key: text}


# These two start the session again after a compaction, so they need no hook for it.
_CLAUDE_EVENTS = {
    START: "SessionStart",
    FILE: "PostToolUse",
    PROMPT: "UserPromptSubmit",
    STOP: "Stop",
    SUBAGENT: "SubagentStart",
}

CLAUDE = Host(
    "claude",
    "CLAUDE.md",
    ".claude/settings.json",
    _CLAUDE_EVENTS,
    {"type": "command", "timeout": 10},
    # No group around the names: Cursor splits this at each bar, and turns a bare `Bash` into its own `Shell`.
    "^Read$|^Write$|Edit|Grep|Bash|PowerShell",
    imports=True,
)
CODEX = Host(
    "codex",
    "AGENTS.md",
    ".codex/hooks.json",
    _CLAUDE_EVENTS,
    {"type": "command", "timeout": 10},
    "Bash|apply_patch",
    windows_key="commandWindows",
)
GEMINI = Host(
    "gemini",
    "GEMINI.md",
    ".gemini/settings.json",
    {START: "SessionStart", FILE: "AfterTool", PROMPT: "BeforeAgent", STOP: "AfterAgent", COMPACT: "PreCompress"},
    {"type": "command", "timeout": 10_000},  # milliseconds
    "replace|run_shell_command",  # the names of its other file tools are like those of MCP's
    imports=True,
    compaction_mark=b"<state_snapshot>",  # its automatic `PreCompress` comes before every turn, compacted or not
)
CURSOR = Host(
    "cursor",
    ".cursor/rules/backlog-memory.mdc",
    ".cursor/hooks.json",
    {START: "sessionStart", FILE: "postToolUse", STOP: "stop", COMPACT: "preCompact"},  # a prompt takes no context
    {},
    "^(Read|Write|Edit|StrReplace|Delete|Grep|Shell)$",
    context_key="additional_context",
    nests=False,
)
COPILOT = Host(
    "copilot",
    ".github/copilot-instructions.md",
    ".github/hooks/backlog-memory.json",
    {
        START: "sessionStart",
        FILE: "postToolUse",
        PROMPT: "userPromptSubmitted",
        STOP: "agentStop",
        COMPACT: "preCompact",
    },
    {"type": "command", "timeoutSec": 10},
    "view|create|edit|str_replace_editor|apply_patch|grep|rg|bash|powershell",
    windows_key="powershell",
    nests=False,
)
HOSTS = {host.name: host for host in (CLAUDE, CODEX, GEMINI, CURSOR, COPILOT)}


class Payload:
    """What a host sends to a hook. Any field may be missing, or of another type than its docs say."""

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
