"""What ties one clone to us: the launchers in the git folder, the hooks, and the merge driver."""

import os
import re
import shlex
import sys
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from backlog_memory.backlog.project import REGISTER, Project, may_wire, own_projects, registered_backlogs
from backlog_memory.backlog.trees import IndexTree
from backlog_memory.base import console
from backlog_memory.base.errors import GitError, RefusedError
from backlog_memory.base.files import LAUNCHER, read_text, replace, write_atomic
from backlog_memory.git import refs
from backlog_memory.git.repo import Repo, require_repo
from backlog_memory.install import gate_status, registry
from backlog_memory.install.edits import (
    CLOSING,
    EXECUTABLE,
    OPENING,
    SHEBANG,
    Edits,
    has_tracked_block,
    local_block,
    stands_in_for_lfs,
    template,
    with_block,
    with_hook_block,
    without_block,
    without_hook_block,
)
from backlog_memory.install.registry import HOOKS, RUN_HOOK, RUNNER
from backlog_memory.lifecycle import misfiled, pending
from backlog_memory.memory.layout import ATTRIBUTES, SCAFFOLD, TASK_MEMORIES, without_union

_USERS = "backlog-memory-users"
_HEADING = "# The clones that backlog-memory's blocks in this folder serve. Version 1."
_UNRECORDED = "(clones that an earlier release wired)"

_OWN_SHEBANGS = (SHEBANG, "#!/bin/sh\n")  # the second is an earlier release's
_SHELL_SHEBANG = r"#! ?\S*/(?:env +)?(?:ba|da|z|k)?sh(?: -\w+)?\s*"
_CONFIGURED_HOOKS = "hook.backlog-memory-"  # an earlier release's, which would run us a second time
_CHAINED = ".before-backlog-memory"

DRIVER = "merge.backlog-memory"
# Any status but our two means that we are uninstalled or crashed, and git's own markers are the safe answer.
DRIVER_COMMAND = (
    'sh "$(git rev-parse --git-common-dir)/backlog-memory/backlog-memory" hook merge %O %A %B %L %P; '
    "case $? in 0) ;; 10) exit 1 ;; *) git merge-file --marker-size=%L -L ours -L base -L theirs %A %O %B ;; esac"
)
_EDIT_RECORD = "edited.json"
_ANNOUNCEMENT = (
    "backlog-memory: installed its git hooks and merge driver into this clone.\n"
    "To give a coding agent the memory, run `backlog-memory init --agent claude` (or codex, gemini, cursor, copilot).\n"
)


def is_shared(repo: Repo, folder: Path) -> bool:
    return not any(folder.resolve().is_relative_to(own) for own in (repo.common_dir, repo.root))


def _join_shared_folder(repo: Repo, folder: Path, edits: Edits, *, has_blocks: bool) -> None:
    if is_shared(repo, folder):
        users = _users(folder, edits)
        if has_blocks and not users:
            users.add(_UNRECORDED)
        _save(folder, edits, users | {repo.common_dir.as_posix()})


def _leave_shared_folder(repo: Repo, folder: Path, edits: Edits) -> bool:
    """Take this repository off the shared folder's list, and tell whether the blocks may go."""
    users = _users(folder, edits)
    others = users - {repo.common_dir.as_posix()}
    _save(folder, edits, others)
    is_last = not others and (bool(users) or not is_shared(repo, folder))
    if not is_last and not edits.dry_run and registry.calls_us(registry.own_script(folder, "pre-commit")):
        console.remark(f"Its blocks stay in {folder}, for the other repositories that use it. They do nothing here.")
    return is_last


def _users(folder: Path, edits: Edits) -> set[str]:
    return set((edits.read(folder / _USERS) or "").splitlines()) - {_HEADING}


def _save(folder: Path, edits: Edits, users: set[str]) -> None:
    edits.write(folder / _USERS, "\n".join([_HEADING, *sorted(users), ""]) if users else None)


def _set_config(repo: Repo, edits: Edits, section: str, name: str, value: str) -> None:
    if repo.config(f"{section}.{name}") != value:
        edits.note("set", f"git config {section}")
        if not edits.dry_run:
            repo.run("config", "--local", f"{section}.{name}", value)


def _remove_config(repo: Repo, edits: Edits, prefix: str) -> None:
    """Remove each section whose name starts with this."""
    keys = repo.ask("config", "--local", "--name-only", "--get-regexp", f"^{re.escape(prefix)}") or ""
    for section in dict.fromkeys(key.rpartition(".")[0] for key in keys.splitlines()):
        edits.note("remove", f"git config {section}")
        if not edits.dry_run:
            repo.run("config", "--local", "--remove-section", section)


def _install_scripts(repo: Repo, edits: Edits) -> None:
    """Have git call us at each hook, through files, which every version of git runs."""
    folder = repo.hooks_folder()
    manager = registry.manager_in_charge(repo.root, folder)
    has_blocks = any(registry.calls_us(registry.own_script(folder, hook)) for hook in HOOKS)
    if folder.exists() and not folder.is_dir():
        raise RefusedError(f"core.hooksPath names {folder}, which is not a folder. Unset it or point it at one.")
    _join_shared_folder(repo, folder, edits, has_blocks=has_blocks)
    if manager == registry.HUSKY and not (folder / ".gitignore").exists():
        edits.write(folder / ".gitignore", "*")  # as husky itself will
    for hook in HOOKS:
        _install_script(edits, registry.own_script(folder, hook), hook, manager)
    _remove_config(repo, edits, _CONFIGURED_HOOKS)


def _install_script(edits: Edits, path: Path, hook: str, manager: str | None) -> None:
    """Put our call into one hook's file.

    A shell script gets our block and keeps its name, which many dispatch on. Anything else is renamed and called.
    """
    text = edits.read(path) or ""
    if has_tracked_block(text):  # husky 8 has git start its tracked scripts
        return
    rest = without_hook_block(text)
    is_ours_alone = not os.path.lexists(path) or (rest != text and rest in _OWN_SHEBANGS)
    is_replaceable = is_ours_alone or registry.generator_of(path)
    block = local_block(
        hook,
        # lefthook also knows by this word which files it may replace without keeping a copy.
        switch=manager.upper() if manager and is_replaceable else None,
        with_lfs=is_ours_alone or stands_in_for_lfs(text),
    )
    if is_ours_alone:
        edits.write(path, SHEBANG + block, EXECUTABLE)
    elif _only_calls_chained(rest, hook):
        edits.write(path, SHEBANG + block + _call_chained(hook), EXECUTABLE)
    elif rest != text or _is_live_shell_script(path, text):
        edits.write(path, with_hook_block(text, block), None if os.access(path, os.X_OK) else EXECUTABLE)
    else:
        edits.note("update", path)
        if not edits.dry_run:
            replace(path, path.with_name(hook + _CHAINED))
            edits.write(path, SHEBANG + block + _call_chained(hook), EXECUTABLE)


def _is_live_shell_script(path: Path, text: str) -> bool:
    is_shell = re.fullmatch(_SHELL_SHEBANG, text.partition("\n")[0])
    return bool(is_shell) and not path.is_symlink() and os.access(path, os.X_OK)


def _call_chained(hook: str) -> str:
    return f'earlier=$(dirname "$0")/{hook}{_CHAINED}\n[ ! -x "$earlier" ] || exec "$earlier" "$@"\n'


def _only_calls_chained(rest: str, hook: str) -> bool:
    return any(rest == shebang + _call_chained(hook) for shebang in _OWN_SHEBANGS)


def _uses_lfs(repo: Repo) -> bool:
    return any(repo.common_dir.glob("lfs/objects/*")) or bool(repo.config("lfs.storage"))


def _uninstall_scripts(repo: Repo, edits: Edits) -> None:
    folder = repo.hooks_folder()
    folders = {repo.common_dir / "hooks", folder}
    if registry.is_huskys_own(folder):
        folders.update(worktree.hooks_folder() for worktree in refs.other_worktrees(repo))
    for each in sorted(folders):
        if registry.is_huskys_own(each) or _leave_shared_folder(repo, each, edits):
            for hook in HOOKS:
                # lefthook sets a hook aside as `.old`, and brings it back when it is uninstalled.
                for name in (hook, f"{hook}.legacy", f"{hook}.old"):
                    _uninstall_script(edits, each / name, hook)
    _remove_config(repo, edits, _CONFIGURED_HOOKS)
    if not edits.dry_run and not (folder / "pre-push").exists() and _uses_lfs(repo):
        _hand_back_to_lfs(repo)


def _uninstall_script(edits: Edits, path: Path, hook: str) -> None:
    text = edits.read(path) or ""
    rest, chained = without_hook_block(text), path.with_name(hook + _CHAINED)
    if rest == text:
        return
    if _only_calls_chained(rest, hook) and os.path.lexists(chained):
        edits.note("restore", path)
        if not edits.dry_run:
            replace(chained, path)
    else:
        edits.write(path, None if rest in _OWN_SHEBANGS else rest)


def _hand_back_to_lfs(repo: Repo) -> None:
    try:
        repo.run("lfs", "update")
    except GitError:
        console.remark(
            "warning: Git LFS may lack its hooks, and then a push sends no large file. Run `git lfs update`."
        )


def new_edits(repo: Repo, *, dry_run: bool = False) -> Edits:
    return Edits(repo, repo.shared_state / _EDIT_RECORD, dry_run=dry_run)


def edits_in(repo: Repo, outer: Edits) -> Edits:
    """Return the edits for the repository that holds a backlog, reported together with those of the one around it."""
    if repo.root == outer.top:
        return outer
    return Edits(repo, repo.shared_state / _EDIT_RECORD, dry_run=outer.dry_run, report_to=outer)


def install(repo: Repo, projects: list[Project], edits: Edits, runner: str | None, python: str | None = None) -> None:
    """Install everything in one clone. `runner` is what `registry.describe_runner` says, or None for plain hooks."""
    edits.write(repo.shared_state / RUNNER, runner)
    install_in_git_folder(repo, projects, edits, python)
    _install_scripts(repo, edits)


def install_in_git_folder(repo: Repo, projects: list[Project], edits: Edits, python: str | None) -> None:
    """Install everything but the hook files."""
    install_launcher(repo, edits, python)
    edits.write(repo.shared_state / RUN_HOOK, template(RUN_HOOK), EXECUTABLE)
    register(repo, (project.location for project in projects), edits)
    _set_config(repo, edits, DRIVER, "driver", DRIVER_COMMAND)


def install_launcher(repo: Repo, edits: Edits, python: str | None = None) -> None:
    interpreter = shlex.quote(Path(python or sys.executable).as_posix())
    edits.write(repo.shared_state / LAUNCHER, template("launcher").replace("@PYTHON@", interpreter), EXECUTABLE)


def install_from_hook(repo: Repo) -> None:
    """Install from inside a hook, where no tracked file may change."""
    is_new = not registry.is_installed(repo)
    present = own_projects(repo) if is_new else []
    if is_new and not may_wire(repo, present):
        return
    projects = [project for project in present if project.settings.wire]
    edits, folder = new_edits(repo), repo.hooks_folder().resolve()
    is_in_work_tree = folder.is_relative_to(repo.root) and not folder.is_relative_to(repo.common_dir)
    # First, so that the scripts stay due for as long as these cannot be written.
    if not is_in_work_tree or registry.is_huskys_own(folder):
        _install_scripts(repo, edits)
    install_in_git_folder(repo, projects, edits, registry.installed_python(repo))
    if is_new:
        welcome(repo, projects)


def welcome(repo: Repo, projects: list[Project]) -> None:
    """Finish the set-up of a clone that installed itself.

    Post-commit says so, since runners hide a passing hook's output.
    """
    for project in projects:
        catch_up(project)
    announcement = _ANNOUNCEMENT + "".join(f"{gap}\n" for gap in gate_status.gaps(repo))
    write_atomic(repo.shared_state / "announcement", console.runnable(announcement).encode())


def catch_up(project: Project) -> None:
    """Have the next commit mend what merges did before any hook could see them."""
    pending.schedule_joins(project)
    misfiled.schedule(project)


def register(repo: Repo, locations: Iterable[str], edits: Edits) -> None:
    """Record the backlogs, and name the merge driver for their memories.

    That is done in `info/attributes`, so only clones that have the driver name it.
    """
    known = sorted({*registered_backlogs(repo), *locations})
    edits.write(repo.shared_state / REGISTER, "".join(f"{location}\n" for location in known))
    folders = ["/" + re.sub(r'[][*?\\" #!]', "?", location) + "memory/" for location in known]
    merged = [folder + pattern for folder in folders for pattern in (*TASK_MEMORIES, "knowledge/**/*.md")]
    _write_info(repo, edits, "attributes", [f"{pattern} merge=backlog-memory" for pattern in merged])
    # Also ignored on a branch from before memory/.gitignore.
    _write_info(repo, edits, "exclude", [f"{folder}.context.md" for folder in folders])


def _write_info(repo: Repo, edits: Edits, name: str, lines: list[str]) -> None:
    path, block = repo.common_dir / "info" / name, "\n".join([OPENING, *lines, CLOSING, ""])
    edits.write(path, with_block(edits.read(path) or "", block, OPENING, CLOSING))


def uninstall(repo: Repo, edits: Edits) -> None:
    """Take everything out of one clone.

    The trash, the journal and the working tier stay: they may hold the only copy of a note.
    """
    _uninstall_scripts(repo, edits)
    _remove_config(repo, edits, f"{DRIVER}.")
    for name in ("attributes", "exclude"):
        if OPENING in (text := edits.read(repo.common_dir / "info" / name) or ""):
            edits.write(repo.common_dir / "info" / name, without_block(text, OPENING, CLOSING) or None)
    for name in (RUN_HOOK, LAUNCHER, RUNNER, REGISTER, "announcement", _EDIT_RECORD):
        edits.write(repo.shared_state / name, None)


def scaffold(project: Project, edits: Edits) -> None:
    for path, text in SCAFFOLD.items():
        file = project.tree.locate(path)
        if edits.read(file) is None:
            edits.write(file, text)
        else:
            edits.change(file, partial(_with_lines_of, wanted=text))


def _with_lines_of(text: str, wanted: str) -> str:
    text = without_union(text)
    missing = [line for line in wanted.splitlines() if line not in text and not line.startswith("#")]
    return "\n".join([*text.splitlines(), *missing, ""]) if missing else text


def replace_union(project: Project) -> None:
    """Renew our `.gitattributes` in the commit being made. The blob and the file are changed apart."""
    if "merge=union" in (project.tree.read(ATTRIBUTES) or ""):
        index = IndexTree(require_repo(project.repo), project.location)
        for tree in (index, project.tree):
            if (text := tree.read(ATTRIBUTES) or "") != without_union(text):
                tree.write(ATTRIBUTES, without_union(text))
        index.flush()


def stage_scaffold(project: Project) -> None:
    """Add those that git lacks to the commit being made. A file that exists is never changed here."""
    index = IndexTree(require_repo(project.repo), project.location)
    absent = [path for path in SCAFFOLD if not index.exists(path)]
    if absent and not project.ignores_memory():
        for path in absent:
            if not project.tree.exists(path):
                project.tree.write(path, SCAFFOLD[path])
            index.write(path, project.tree.read(path) or "")
        index.flush()


def needs_refresh(repo: Repo) -> bool:
    """Tell whether the hooks need mending."""
    folder = repo.hooks_folder()
    if not registry.is_installed(repo):
        return bool(registry.find_route(repo.root, folder, "pre-commit"))
    if has_stale_scripts(repo):
        return True
    if not registry.manager_in_charge(repo.root, folder):
        return False
    return not all(registry.calls_us(registry.own_script(folder, hook)) for hook in registry.HOOKS)


def has_stale_scripts(repo: Repo) -> bool:
    """Tell whether `run-hook` differs from what we would write now."""
    return read_text(repo.shared_state / registry.RUN_HOOK) != template(registry.RUN_HOOK)
