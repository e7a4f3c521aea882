"""The table of hosts: where each takes instructions and hooks, what it calls our events, and how it is answered."""

from collections.abc import Mapping
from typing import Any, NamedTuple

START, FILE, PROMPT, STOP, COMPACT = EVENTS = ("start", "file", "prompt", "stop", "compact")
IMPORT_OPENING, IMPORT_CLOSING = "<!-- backlog-memory:context:begin -->", "<!-- backlog-memory:context:end -->"


class Host(NamedTuple):
    name: str
    instructions: str  # a file that it loads at start
    settings: str  # where its hooks are configured
    events: Mapping[str, str]  # our name for an event, and its own
    handler: Mapping[str, Any]  # what a hook holds besides its command
    context_key: str = "additionalContext"
    nests: bool = True  # hooks stand in groups, and context in `hookSpecificOutput`
    imports: bool = False  # its instructions import the generated context file
    # A host with no event for a compaction that it starts itself leaves this in its transcript.
    compaction_mark: bytes = b""

    def hook(self, event: str) -> dict[str, Any]:
        """Build an entry for the event's list in the settings."""
        handler = {"command": self.command(event), **self.handler}
        if not self.nests:
            return handler
        if event == COMPACT and self.compaction_mark:
            return {"matcher": "manual", "hooks": [handler]}
        return {"hooks": [handler]}

    def command(self, event: str) -> str:
        """Write a hook's command for committed settings: no absolute path, and silent success whichever version a
        teammate has, or none.

        The launcher's folder comes last on PATH. A version that does not know `--on` refuses it, and says nothing.
        """
        call = self.call if event == START else f"{self.call} --on {event}"
        return f'exec 2>/dev/null; PATH="$PATH:$(git rev-parse --git-common-dir)/backlog-memory" {call} || true'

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
_CLAUDE_EVENTS = {START: "SessionStart", FILE: "PostToolUse", PROMPT: "UserPromptSubmit", STOP: "Stop"}

CLAUDE = Host(
    "claude", "CLAUDE.md", ".claude/settings.json", _CLAUDE_EVENTS, {"type": "command", "timeout": 10}, imports=True
)
CODEX = Host("codex", "AGENTS.md", ".codex/hooks.json", _CLAUDE_EVENTS, {"type": "command", "timeout": 10})
GEMINI = Host(
    "gemini",
    "GEMINI.md",
    ".gemini/settings.json",
    {START: "SessionStart", FILE: "AfterTool", PROMPT: "BeforeAgent", STOP: "AfterAgent", COMPACT: "PreCompress"},
    {"type": "command", "timeout": 10_000},  # milliseconds
    imports=True,
    compaction_mark=b"<state_snapshot>",  # its automatic `PreCompress` comes before every turn, compacted or not
)
CURSOR = Host(
    "cursor",
    ".cursor/rules/backlog-memory.mdc",
    ".cursor/hooks.json",
    {START: "sessionStart", FILE: "postToolUse", STOP: "stop", COMPACT: "preCompact"},  # a prompt takes no context
    {},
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
    nests=False,
)
HOSTS = {host.name: host for host in (CLAUDE, CODEX, GEMINI, CURSOR, COPILOT)}
