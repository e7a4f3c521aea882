"""Setting hosts up, and taking that away again, around the user's own settings and text."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from backlog_memory.agents.hosts import CLAUDE, CODEX, HOSTS, IMPORT_OPENING, Host
from backlog_memory.backlog.project import Project
from backlog_memory.base import console
from backlog_memory.base.errors import RefusedError
from backlog_memory.base.files import read_text
from backlog_memory.git.repo import Repo
from backlog_memory.install import agent_hooks, instructions
from backlog_memory.install.agent_hooks import UnreadableSettingsError
from backlog_memory.install.edits import Edits, with_block, without_block
from backlog_memory.memory import layout

# Started in a subfolder, Claude Code reads no settings of the project's but these, at the top of the repository.
# Where it reads both files, it runs a command that stands in both once.
LOCAL_SETTINGS = ".claude/settings.local.json"

_EXCLUDE_MARKERS = ("# backlog-memory:agents:begin", "# backlog-memory:agents:end")


def install(project: Project, names: Sequence[str], edits: Edits) -> None:
    """Set the named hosts up, and renew the set-up of the others where it differs from what we would write."""
    hosts = [host for host in HOSTS.values() if host.name in names or _is_outdated(project, host)]
    for host in hosts:
        file = project.root / host.settings
        # A hook that the user took out stays out, unless they name the host.
        events = list(host.events) if host.name in names else agent_hooks.hooked_events(read_text(file), host)
        _add_hooks(file, host, events, edits)
    # Codex first: once AGENTS.md has the instructions, a CLAUDE.md that imports it needs no copy.
    claude = read_text(project.root / CLAUDE.instructions)
    if CODEX in hosts and CLAUDE not in hosts and IMPORT_OPENING in claude and instructions.imports_agents_file(claude):
        hosts.append(CLAUDE)
    for host in sorted(hosts, key=lambda host: host != CODEX):
        write = partial(instructions.with_instructions, project=project, host=host, edits=edits)
        edits.change(instructions.file_of(project, host), write)
    if project.repo:
        _copy_to_local_settings(project, project.repo, edits)
    if project.repo and not edits.dry_run:
        _warn_of_ignored_files(project, project.repo, hosts)


def _is_outdated(project: Project, host: Host) -> bool:
    text = read_text(project.root / host.settings)
    try:
        hooked, current = agent_hooks.hooked_events(text, host), agent_hooks.current_events(text, host)
    except UnreadableSettingsError:  # `doctor` names it
        return False
    return hooked != current or (bool(hooked) and instructions.predate_backlog(project, host))


@contextmanager
def _naming(file: Path) -> Iterator[None]:
    try:
        yield
    except UnreadableSettingsError as error:
        raise RefusedError(f"Cannot edit {file}: {error}. Correct it, then try again.") from None


def _add_hooks(file: Path, host: Host, events: list[str], edits: Edits) -> None:
    with _naming(file):
        edits.change(file, partial(agent_hooks.with_hooks, host=host, events=events))


def _remove_hooks(file: Path, host: Host, edits: Edits) -> None:
    with _naming(file):
        edits.revert(file, partial(agent_hooks.without_hooks, host=host))


def _copy_to_local_settings(project: Project, repo: Repo, edits: Edits) -> None:
    """Copy our hooks into Claude Code's local settings.

    Nobody asked for this file, so a fault in it does not stop `init`.
    """
    try:
        events = agent_hooks.current_events(edits.read(project.root / CLAUDE.settings) or "", CLAUDE)
        if events:
            _add_hooks(repo.root / LOCAL_SETTINGS, CLAUDE, events, edits)
            _exclude_local_settings(repo, edits)
    except RefusedError as error:
        console.warn_once(f"Claude Code will run no hook when it is started in a subfolder. {error}")


def _exclude_local_settings(repo: Repo, edits: Edits) -> None:
    if not _ignored(repo, [repo.root / LOCAL_SETTINGS], "--no-index"):
        exclude, (opening, closing) = _exclude_file(repo), _EXCLUDE_MARKERS
        block = f"{opening}\n/{LOCAL_SETTINGS}\n{closing}\n"
        edits.write(exclude, with_block(edits.read(exclude) or "", block, opening, closing))


def _exclude_file(repo: Repo) -> Path:
    return repo.common_dir / "info/exclude"


def _ignored(repo: Repo, files: list[Path], *options: str) -> list[str]:
    names = dict.fromkeys(repo.relative(Path(os.path.realpath(file))) for file in files)
    found = repo.ask("check-ignore", *options, "-z", "--stdin", stdin=os.fsencode("\0".join(names))) if names else None
    return found.split("\0")[:-1] if found else []


def _warn_of_ignored_files(project: Project, repo: Repo, hosts: list[Host]) -> None:
    files = [file for host in hosts for file in (project.root / host.settings, instructions.file_of(project, host))]
    for name in _ignored(repo, files):
        console.remark(f"git ignores {name}, so teammates will not get it. To share it, run `git add -f {name}`.")


def uninstall(project: Project, edits: Edits) -> None:
    for host in HOSTS.values():
        _remove_hooks(project.root / host.settings, host, edits)
    for file in (*(host.instructions for host in HOSTS.values()), instructions.CODEX_OVERRIDE):
        edits.revert(project.root / file, instructions.without_instructions)
    if project.repo:
        _leave_local_settings(project.repo, edits)
    edits.write(project.tree.locate(layout.CONTEXT), None)


def _leave_local_settings(repo: Repo, edits: Edits) -> None:
    """Take our hooks out of Claude Code's local settings.

    If the user has settings of their own there, the file stays out of git.
    """
    local, exclude = repo.root / LOCAL_SETTINGS, _exclude_file(repo)
    _remove_hooks(local, CLAUDE, edits)
    excluded = edits.read(exclude)
    if excluded and edits.read(local) is None:
        edits.write(exclude, without_block(excluded, *_EXCLUDE_MARKERS))
