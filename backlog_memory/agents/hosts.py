"""How each host takes instructions and start-up context."""

from typing import Any, NamedTuple


class Host(NamedTuple):
    instructions: str  # a file that it loads at start
    settings: str  # where its start-up hook is configured
    event: str
    timeout: dict[str, int]
    output_key: str
    imports: bool = False  # whether its instructions import the generated context file

    @property
    def nests_hooks(self) -> bool:
        return self.event == "SessionStart"

    def hook(self, command: str) -> dict[str, Any]:
        """With no matcher, so that it also fires after compaction where the host can do that."""
        handler = {"type": "command", "command": command, **self.timeout} if self.timeout else {"command": command}
        return {"hooks": [handler]} if self.nests_hooks else handler

    def output(self, context: str) -> dict[str, Any]:
        if not context:
            return {}
        if self.nests_hooks:
            return {"hookSpecificOutput": {"hookEventName": self.event, self.output_key: context}}
        return {self.output_key: context}


HOSTS = {
    "claude": Host(
        "CLAUDE.md", ".claude/settings.json", "SessionStart", {"timeout": 10}, "additionalContext", imports=True
    ),
    "codex": Host("AGENTS.md", ".codex/hooks.json", "SessionStart", {"timeout": 10}, "additionalContext"),
    # Gemini counts milliseconds, and has no hook after compression: only an import survives that.
    "gemini": Host(
        "GEMINI.md", ".gemini/settings.json", "SessionStart", {"timeout": 10_000}, "additionalContext", imports=True
    ),
    "cursor": Host(".cursor/rules/backlog-memory.mdc", ".cursor/hooks.json", "sessionStart", {}, "additional_context"),
    "copilot": Host(
        ".github/copilot-instructions.md",
        ".github/hooks/backlog-memory.json",
        "sessionStart",
        {"timeoutSec": 10},
        "additionalContext",
    ),
}
IMPORT_OPENING, IMPORT_CLOSING = "<!-- backlog-memory:context:begin -->", "<!-- backlog-memory:context:end -->"
