"""Whether each host that is set up would really get an answer, for each of its events."""

import json
from collections.abc import Iterator
from pathlib import Path

from backlog_memory.agents.hosts import CLAUDE, FILE, HOSTS, PROMPT, STOP, Host
from backlog_memory.agents.payload import TRIAL, Payload
from backlog_memory.backlog.project import Project
from backlog_memory.base.files import read_text
from backlog_memory.git.repo import Repo, find_repo
from backlog_memory.health.problem import Problem
from backlog_memory.install import agent_hooks, instructions
from backlog_memory.install.agent_hooks import UnreadableSettingsError
from backlog_memory.install.agents import LOCAL_SETTINGS

_UNANSWERED = "the command finds no backlog-memory, or an older one"
_INSTALL = "Put this version of backlog-memory on PATH, or run `backlog-memory init`."


def problems(project: Project) -> Iterator[Problem]:
    repo = find_repo(project.root)  # not the backlog's own, where that is a submodule
    for host in _hosts_set_up(project):
        yield from _missing_parts(project, host)
        if repo:
            yield from _failed_trials(project, repo, host)


def notices(project: Project) -> Iterator[str]:
    """Yield what works, but would do more after another `init`."""
    for host in _hosts_set_up(project):
        if agent_hooks.is_first_release(read_text(project.root / host.settings), host):
            yield f"{host.name} gets notes only at its start. `backlog-memory init --agent {host.name}` adds more."
    repo, shared = find_repo(project.root), _wired(project.root / CLAUDE.settings, CLAUDE)
    if repo and set(shared) - set(_wired(repo.root / LOCAL_SETTINGS, CLAUDE)):
        yield "Claude Code runs no hook when it is started in a subfolder. `backlog-memory init` mends that."


def _hosts_set_up(project: Project) -> Iterator[Host]:
    for host in HOSTS.values():
        if host.call in read_text(project.root / host.settings) or instructions.has_own_block(project, host):
            yield host


def _wired(file: Path, host: Host) -> list[str]:
    try:
        return agent_hooks.current_events(read_text(file), host)
    except UnreadableSettingsError:
        return []


def _missing_parts(project: Project, host: Host) -> Iterator[Problem]:
    faults = {
        project.root / host.settings: _settings_fault(project, host),
        instructions.file_of(project, host): instructions.fault(project, host),
    }
    for file, fault in faults.items():
        if fault:
            message = f"The set-up for {host.name} is incomplete: {fault}."
            remedy = f"Run `backlog-memory init --agent {host.name}`."
            yield Problem("agent", file.relative_to(project.root).as_posix(), message, remedy)


def _settings_fault(project: Project, host: Host) -> str | None:
    text, settings = read_text(project.root / host.settings), project.settings
    try:
        present = agent_hooks.current_events(text, host)
    except UnreadableSettingsError as error:
        return str(error)
    switches = {FILE: settings.notes_on_files, PROMPT: settings.handover_on_prompt, STOP: settings.remind_on_stop}
    missing = [name for event, name in host.events.items() if switches.get(event, True) and event not in present]
    if not missing or agent_hooks.is_first_release(text, host):
        return None
    return f"the hook for {', '.join(missing)} is missing or was changed"


def _failed_trials(project: Project, repo: Repo, host: Host) -> Iterator[Problem]:
    """Try each hook, and yield those that fail.

    Only a command that `init` writes is run: the settings may have come with someone else's branch.
    """
    failed: dict[str, list[str]] = {}
    for event in _wired(project.root / host.settings, host):
        if fault := _try(project, repo, host, event):
            failed.setdefault(fault, []).append(host.events[event])
    for fault, events in failed.items():
        message = f"{host.name} gets no answer to {', '.join(events)}: {fault.rstrip('.')}."
        by_hand = f"To see more, run `{host.call} --on EVENT` with the host's JSON as its input."
        yield Problem("agent", host.settings, message, _INSTALL if fault == _UNANSWERED else by_hand)


def _try(project: Project, repo: Repo, host: Host, event: str) -> str:
    """Try one hook, and return what went wrong, if anything. A trial has no session and is not counted."""
    payload = {
        TRIAL: True,
        "cwd": str(project.root),
        "prompt": f"{project.prefix}-1",
        "tool_name": "Read",
        "tool_input": {"file_path": str(instructions.file_of(project, host))},
    }
    # Through git, which knows where `sh` is on Windows.
    output = repo.run("-c", f"alias.trial=!{host.command(event)}", "trial", stdin=json.dumps(payload).encode())
    return str(Payload(output.encode(errors="replace")).fields.get(TRIAL, _UNANSWERED))
