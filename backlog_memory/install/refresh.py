"""What a hook mends by itself: an older release's scripts, hooks that a manager regenerated, and a new clone."""

from backlog_memory.base.files import data_path, read_text
from backlog_memory.git.repo import Repo
from backlog_memory.install import managers, registry, route


def is_due(repo: Repo) -> bool:
    """Tell whether the hooks need mending."""
    folder = repo.hooks_folder()
    if not registry.is_installed(repo):
        return bool(route.find(repo.root, folder, "pre-commit"))
    if is_stale(repo):
        return True
    if not managers.in_charge(repo.root, folder):
        return False
    return not all(route.calls_us(route.own_script(folder, hook)) for hook in route.HOOKS)


def is_stale(repo: Repo) -> bool:
    """Tell whether `run-hook` differs from what we would write now."""
    installed, shipped = repo.shared_state / route.RUN_HOOK, data_path("hooks", route.RUN_HOOK)
    return read_text(installed).splitlines() != read_text(shipped).splitlines()
