"""Starting a hook's command in the way that its host does on this system."""

import json
import os
import shutil
import subprocess
from pathlib import Path

from backlog_memory.agents.hosts import CLAUDE, CURSOR, GEMINI, SWITCH, Host
from backlog_memory.agents.payload import TRIAL, Payload

_PATIENCE_SECONDS = 60


def fault(host: Host, command: str, fields: dict[str, object], folder: Path) -> str | None:
    """Run a hook with a trial payload, and return what it says is wrong: empty if nothing, None if it did not answer.

    The hooks are switched off for all but a trial, so one whose payload goes astray changes nothing either.
    """
    arguments, stdin = launch(host, command, json.dumps({TRIAL: True, **fields}), _powershell_of(host))
    try:
        done = subprocess.run(
            arguments,
            input=stdin.encode(),
            cwd=folder,
            env=os.environ | {SWITCH: "off"},
            capture_output=True,
            timeout=_PATIENCE_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        return f"it was still running after {_PATIENCE_SECONDS} seconds"
    except FileNotFoundError:
        return f"`{arguments[0]}` is not on PATH"
    answer = Payload(done.stdout).fields.get(TRIAL)
    return None if answer is None else str(answer)


def launch(host: Host, command: str, payload: str, powershell: str | None = None) -> tuple[list[str], str]:
    """Return the program that a host starts for a hook, with its arguments, and what it writes to its input."""
    if powershell:
        shell = [powershell, "-NoProfile", "-NonInteractive", "-Command"]
        if host == CURSOR:
            return [*shell, f"@'\n{payload}\n'@ | & {command}"], ""
        passed_on = "; if ($LASTEXITCODE -ne 0) { exit $LASTEXITCODE }" if host == GEMINI else ""
        return [*shell, command + passed_on], payload
    if host == CURSOR:
        return ["sh", "-c", f"{command} <<'CURSOR_HOOK_EOF'\n{payload}\nCURSOR_HOOK_EOF"], ""
    if os.name == "nt":  # only git knows where its `sh` is
        return ["git", "-c", f"alias.trial=!{command}", "trial"], payload
    return ["sh", "-c", command], payload


def _powershell_of(host: Host) -> str | None:
    if os.name != "nt" or host == CLAUDE:
        return None
    return "pwsh" if shutil.which("pwsh") else "powershell"
