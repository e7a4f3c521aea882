"""Getting git to call `run-hook`, beside whatever hooks are there already."""

import os
import re
from pathlib import Path

from backlog_memory.base import console
from backlog_memory.base.errors import GitError, RefusedError
from backlog_memory.base.files import replace
from backlog_memory.git import worktrees
from backlog_memory.git.repo import Repo
from backlog_memory.install import blocks, config, managers, route, sharing
from backlog_memory.install.blocks import EXECUTABLE, SHEBANG
from backlog_memory.install.edits import Edits
from backlog_memory.install.route import HOOKS

_OWN_SHEBANGS = (SHEBANG, "#!/bin/sh\n")  # the second is an earlier release's
_SHELL_SHEBANG = r"#! ?\S*/(?:env +)?(?:ba|da|z|k)?sh(?: -\w+)?\s*"
_CONFIGURED_HOOKS = "hook.backlog-memory-"  # an earlier release's, which would run us a second time
_CHAINED = ".before-backlog-memory"


def install(repo: Repo, edits: Edits) -> None:
    """Have git call us at each hook, through files, which every version of git runs."""
    folder = repo.hooks_folder()
    manager = managers.in_charge(repo.root, folder)
    has_blocks = any(route.calls_us(route.own_script(folder, hook)) for hook in HOOKS)
    if folder.exists() and not folder.is_dir():
        raise RefusedError(f"core.hooksPath names {folder}, which is not a folder. Unset it or point it at one.")
    sharing.join(repo, folder, edits, has_blocks=has_blocks)
    if manager == managers.HUSKY and not (folder / ".gitignore").exists():
        edits.write(folder / ".gitignore", "*")  # as husky itself will
    for hook in HOOKS:
        _install_script(edits, route.own_script(folder, hook), hook, manager)
    config.remove_sections(repo, edits, _CONFIGURED_HOOKS)


def _install_script(edits: Edits, path: Path, hook: str, manager: str | None) -> None:
    """Put our call into one hook's file.

    A shell script gets our block and keeps its name, which many dispatch on. Anything else is renamed and called.
    """
    text = edits.read(path) or ""
    if blocks.is_tracked(text):  # husky 8 has git start its tracked scripts
        return
    rest = blocks.removed(text)
    is_ours_alone = not os.path.lexists(path) or (rest != text and rest in _OWN_SHEBANGS)
    is_replaceable = is_ours_alone or managers.generator_of(path)
    block = blocks.local(
        hook,
        # lefthook also knows by this word which files it may replace without keeping a copy.
        switch=manager.upper() if manager and is_replaceable else None,
        with_lfs=is_ours_alone or blocks.stands_in_for_lfs(text),
    )
    if is_ours_alone:
        edits.write(path, SHEBANG + block, EXECUTABLE)
    elif _only_calls_chained(rest, hook):
        edits.write(path, SHEBANG + block + _call_chained(hook), EXECUTABLE)
    elif rest != text or _is_live_shell_script(path, text):
        edits.write(path, blocks.placed(text, block), None if os.access(path, os.X_OK) else EXECUTABLE)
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


def uninstall(repo: Repo, edits: Edits) -> None:
    folder = repo.hooks_folder()
    folders = {repo.common_dir / "hooks", folder}
    if managers.is_huskys_own(folder):
        folders.update(worktree.hooks_folder() for worktree in worktrees.others(repo))
    for each in sorted(folders):
        if managers.is_huskys_own(each) or sharing.leave(repo, each, edits):
            for hook in HOOKS:
                # lefthook sets a hook aside as `.old`, and brings it back when it is uninstalled.
                for name in (hook, f"{hook}.legacy", f"{hook}.old"):
                    _uninstall_script(edits, each / name, hook)
    config.remove_sections(repo, edits, _CONFIGURED_HOOKS)
    if not edits.dry_run and not (folder / "pre-push").exists() and _uses_lfs(repo):
        _hand_back_to_lfs(repo)


def _uninstall_script(edits: Edits, path: Path, hook: str) -> None:
    text = edits.read(path) or ""
    rest, chained = blocks.removed(text), path.with_name(hook + _CHAINED)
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
