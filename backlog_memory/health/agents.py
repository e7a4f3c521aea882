"""Whether each host that is set up would really get an answer, for each of its events."""

from collections.abc import Iterator
from pathlib import Path

from backlog_memory.agents.hosts import CLAUDE, FILE, HOSTS, PROMPT, STOP, SUBAGENT, SWITCH, Host, are_switched_off
from backlog_memory.backlog.project import Project
from backlog_memory.base.files import read_text
from backlog_memory.git.repo import find_repo
from backlog_memory.health import trial
from backlog_memory.health.problem import Problem
from backlog_memory.install import agent_hooks, callback, instructions
from backlog_memory.install.agent_hooks import UnreadableSettingsError
from backlog_memory.install.agents import LOCAL_SETTINGS

_UNANSWERED = "the command finds no backlog-memory, or an older one"
_INSTALL = "Put this version of backlog-memory on PATH, or run `backlog-memory init`."
_NO_SHELL = (
    "Backlog.md finds no `sh` for onStatusChange, and complains at each change of status. Put the `bin` folder of Git "
    "for Windows on PATH. Until then a memory appears at the next commit."
)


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
    if callback.is_set(project) and not callback.has_shell():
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
    failed: dict[str, list[str]] = {}
    for event in _wired(project.root / host.settings, host):
        if fault := _try(project, host, event):
            failed.setdefault(fault, []).append(host.events[event])
    for fault, events in failed.items():
        message = f"{host.name} gets no answer to {', '.join(events)}: {fault.rstrip('.')}."
        by_hand = f"To see more, run `{host.call} --on EVENT` with the host's JSON as its input."
        yield Problem("agent", host.settings, message, _INSTALL if fault == _UNANSWERED else by_hand)


def _try(project: Project, host: Host, event: str) -> str:
    """Try one hook, and return what went wrong, if anything. A trial has no session and is not counted."""
    fields: dict[str, object] = {
        "cwd": str(project.root),
        "prompt": f"{project.prefix}-1",
        "tool_name": "Read",
        "tool_input": {"file_path": str(instructions.file_of(project, host))},
    }
    fault = trial.fault(host, host.command(event), fields, project.root)
    return _UNANSWERED if fault is None else fault
