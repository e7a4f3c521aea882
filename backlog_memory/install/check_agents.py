"""Whether each host that is set up would really get an answer, for each of its events."""

import json
import os
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from backlog_memory.agents.hosts import (
    CLAUDE,
    CURSOR,
    FILE,
    GEMINI,
    HOSTS,
    PROMPT,
    STOP,
    SUBAGENT,
    SWITCH,
    TRIAL,
    Host,
    Payload,
    are_switched_off,
)
from backlog_memory.backlog.project import Project
from backlog_memory.base import grouped
from backlog_memory.base.files import read_text
from backlog_memory.git.repo import find_repo
from backlog_memory.install import agent_settings, setup
from backlog_memory.install.agent_settings import LOCAL_SETTINGS, UnreadableSettingsError
from backlog_memory.install.check_hooks import Problem

_PATIENCE_SECONDS = 60

_UNANSWERED = "the command finds no backlog-memory, or an older one"
_INSTALL = "Put this version of backlog-memory on PATH, or run `backlog-memory init`."
_NO_SHELL = (
    "Backlog.md finds no `sh` for onStatusChange, and complains at each change of status. Put the `bin` folder of Git "
    "for Windows on PATH. Until then a memory appears at the next commit."
)


def _run_trial(host: Host, command: str, fields: dict[str, object], folder: Path) -> str | None:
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


def problems(project: Project) -> Iterator[Problem]:
    for host in _hosts_set_up(project):
        yield from _missing_parts(project, host)
        if find_repo(project.root):  # not the backlog's own, where that is a submodule
            yield from _failed_trials(project, host)


def notices(project: Project) -> Iterator[str]:
    """Yield what works, but could do more."""
    hosts = list(_hosts_set_up(project))
    yield from _local_settings_notices(project)
    if hosts and are_switched_off():
        yield f"{SWITCH} is `off`, so an agent that is started from here gets nothing from its hooks."
    if setup.has_callback(project) and not setup.has_shell():
        yield _NO_SHELL


def _local_settings_notices(project: Project) -> Iterator[str]:
    repo, shared = find_repo(project.root), _wired(project.root / CLAUDE.settings, CLAUDE)
    if repo and not {*shared} <= {*_wired(repo.root / LOCAL_SETTINGS, CLAUDE)}:
        yield (
            f"{LOCAL_SETTINGS} lacks our current hooks, which Claude Code needs when it is started in a subfolder. "
            "`backlog-memory init` mends that."
        )


def names(project: Project) -> list[str]:
    """List the hosts whose hooks are tried."""
    return [host.name for host in _hosts_set_up(project)]


def _hosts_set_up(project: Project) -> Iterator[Host]:
    for host in HOSTS.values():
        if host.call in read_text(project.root / host.settings) or agent_settings.has_own_block(project, host):
            yield host


def _wired(file: Path, host: Host) -> list[str]:
    try:
        return agent_settings.current_events(read_text(file), host)
    except UnreadableSettingsError:
        return []


def _missing_parts(project: Project, host: Host) -> Iterator[Problem]:
    faults = {
        project.root / host.settings: _settings_fault(project, host),
        agent_settings.instructions_file(project, host): agent_settings.instructions_fault(project, host),
    }
    for file, fault in faults.items():
        if fault:
            message = f"The set-up for {host.name} is incomplete: {fault}."
            remedy = f"Run `backlog-memory init --agent {host.name}`."
            yield Problem("agent", file.relative_to(project.root).as_posix(), message, remedy)


def _settings_fault(project: Project, host: Host) -> str | None:
    text, settings = read_text(project.root / host.settings), project.settings
    try:
        present = agent_settings.current_events(text, host)
    except UnreadableSettingsError as error:
        return str(error)
    switches = {
        FILE: settings.notes_on_files,
        PROMPT: settings.handover_on_prompt,
        STOP: settings.remind_on_stop,
        SUBAGENT: settings.handover_to_subagents,
    }
    missing = [name for event, name in host.events.items() if switches.get(event, True) and event not in present]
    return f"the hook for {', '.join(missing)} is missing or was changed" if missing else None


def _failed_trials(project: Project, host: Host) -> Iterator[Problem]:
    """Try each hook, and yield those that fail.

    Only a command that `init` writes is run: the settings may have come with someone else's branch.
    """
    tried = ((_try(project, host, event), host.events[event]) for event in _wired(project.root / host.settings, host))
    for fault, events in grouped(pair for pair in tried if pair[0]).items():
        message = f"{host.name} gets no answer to {', '.join(events)}: {fault.rstrip('.')}."
        by_hand = f"To see more, run `{host.call} --on EVENT` with the host's JSON as its input."
        yield Problem("agent", host.settings, message, _INSTALL if fault == _UNANSWERED else by_hand)


def _try(project: Project, host: Host, event: str) -> str:
    """Try one hook, and return what went wrong, if anything. A trial has no session and is not counted."""
    fields: dict[str, object] = {
        "cwd": str(project.root),
        "prompt": f"{project.prefix}-1",
        "tool_name": "Read",
        "tool_input": {"file_path": str(agent_settings.instructions_file(project, host))},
    }
    fault = _run_trial(host, host.command(event), fields, project.root)
    return _UNANSWERED if fault is None else fault
