"""Noticing that a gate which was installed is off, and naming what it cannot cover.

`append` and `context` ask, so this reads files. It starts no process.
"""

from collections.abc import Iterator

from backlog_memory.base.errors import GitError, explain
from backlog_memory.git.repo import Repo
from backlog_memory.install import hooks_path, jujutsu, registry, route


def warning(repo: Repo | None) -> str | None:
    """Return a line that says why the gate is off, or None if it is in place or was never installed."""
    try:
        cause = _cause(repo) if repo else None
    except (OSError, GitError) as error:
        return f"warning: cannot tell whether the secret gate is on: {explain(error)}"
    return cause and f"warning: the secret gate is off here: {cause}. Run `backlog-memory doctor`."


def gaps(repo: Repo) -> Iterator[str]:
    """Yield the ways to commit that pass by a gate which is on."""
    if jujutsu.workspace(repo.root) and (job := jujutsu.ci_job(repo.root)):
        yield f"{jujutsu.NO_HOOKS}. The CI job in {job} finds a secret only once it is pushed."


def _cause(repo: Repo) -> str | None:
    config = hooks_path.visible_config(repo)
    if not registry.is_installed(repo):
        return "its hook script was deleted" if '[merge "backlog-memory"]' in config else None
    if not registry.are_scripts_whole(repo):
        return "one of its scripts in the git folder is empty or cut short"
    if cause := _route_fault(repo, config):
        return cause
    if not registry.installed_python(repo):
        return "the Python that its hooks start is gone"
    if jujutsu.workspace(repo.root) and not jujutsu.ci_job(repo.root):
        return f"{jujutsu.NO_HOOKS}, and no CI job makes up for that"
    return None


def _route_fault(repo: Repo, config: str) -> str | None:
    """Say why git would not get to the scanner, if it would not."""
    folder = hooks_path.read(repo)
    gates: tuple[str, ...] = route.GATES
    if registry.uses_runner(repo):
        if "scan" not in registry.configured_parts(repo):
            return "the hook runner's entry was removed, or does not scan"
        if route.is_runner(folder / "pre-commit") or "hook-impl" in config:
            gates = ("pre-push",)  # the entry guards the commit, and installs whatever is missing
        elif registry.was_runner_installed(repo):
            return "git no longer calls the hook runner"
    missing = [hook for hook in gates if not route.find(repo.root, folder, hook)]
    return f"git's {missing[0]} hook no longer reaches it" if missing else None
