"""What a hook mends by itself: an older release's scripts, hooks that a manager regenerated, and a new clone."""

import re
import sys
from pathlib import Path

from backlog_memory.base.files import data_path, read_text
from backlog_memory.git.repo import Repo
from backlog_memory.install import hooks_path, managers, registry, route


def is_due(repo: Repo) -> bool:
    """Tell whether the hooks need mending. Every hook that starts Python asks, so this starts no process."""
    folder = hooks_path.read(repo)
    if not registry.is_installed(repo):
        return bool(route.find(repo.root, folder, "pre-commit"))
    if is_stale(repo):
        return True
    if not managers.in_charge(repo.root, folder):
        return False
    return not all(route.calls_us(route.own_script(folder, hook)) for hook in route.HOOKS)


def is_stale(repo: Repo) -> bool:
    return _installed(repo).splitlines() != _shipped().splitlines()


def is_upgraded_in_place(repo: Repo) -> bool:
    """Tell whether the hooks start this very installation, with the scripts of an earlier release."""
    is_same_python = Path(registry.installed_python(repo) or "") == Path(sys.executable)
    return is_same_python and 0 < _version(_installed(repo)) < _version(_shipped())


def _installed(repo: Repo) -> str:
    return read_text(repo.shared_state / route.RUN_HOOK)


def _shipped() -> str:
    return read_text(data_path("hooks", route.RUN_HOOK))


def _version(script: str) -> int:
    """Return the script's version, or 0 for a file that is not our script. The first release's named no version."""
    if named := re.search(r"(?m)^# Version (\d+)", script):
        return int(named[1])
    return 1 if "# Usage: run-hook" in script else 0
