"""Noticing that a gate which was installed has gone. `append` and `context` ask, so this starts no process."""

from backlog_memory.base.errors import explain
from backlog_memory.git.repo import Repo
from backlog_memory.install import hooks_path, registry, route


def warning(repo: Repo | None) -> str | None:
    """Return a line that says why the gate is off, or None if it is in place or was never installed."""
    try:
        cause = _cause(repo) if repo else None
    except OSError as error:
        return f"warning: cannot tell whether the secret gate is on: {explain(error)}"
    return cause and f"warning: the secret gate is off here: {cause}. Run `backlog-memory doctor`."


def _cause(repo: Repo) -> str | None:
    config = hooks_path.visible_config(repo)
    if not registry.is_installed(repo):
        return "its hook script was deleted" if '[merge "backlog-memory"]' in config else None
    folder = hooks_path.read(repo)
    gates: tuple[str, ...] = route.GATES
    if registry.uses_runner(repo):
        if not registry.configured_ids(repo):
            return "the hook runner's entry was removed"
        if route.is_runner(folder / "pre-commit") or "hook-impl" in config:
            gates = ("pre-push",)  # the entry guards the commit, and installs whatever is missing
        elif registry.was_runner_installed(repo):
            return "git no longer calls the hook runner"
    for hook in gates:
        if f'[hook "backlog-memory-{hook}"]' not in config and not route.find(repo.root, folder, hook):
            return f"git's {hook} hook no longer reaches it"
    if not registry.installed_python(repo):
        return "the Python that its hooks start is gone"
    return None
